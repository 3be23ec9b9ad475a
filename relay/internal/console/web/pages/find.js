// Finds who has certain words in their plan, and changes them for all of those patients at once.
import { hold } from "../access.js";
import { h, patch } from "../dom.js";
import { follow } from "../follow.js";
import { count, patientName, topicName } from "../format.js";
import { doubtPage } from "../live.js";
import { phoneLink } from "../patient.js";
import { byPatient, Recall } from "../recall.js";
import { doneCase, openCase, tally } from "../recall-view.js";
import { remarks } from "../table.js";
import { TellChoice } from "../tell.js";
import { stagesToCome } from "../timeline.js";
import { actions, button, choice, field, heading, hint, input, notice, unseen } from "../widgets.js";

/** @import { Case } from "../recall.js" */
/** @import { Session } from "../session.js" */

const REFRESH_MS = 3000;
const MAX_SEARCH = 200;
/** While patients come in one after another, the page is drawn no more often than this. */
const DRAW_MS = 200;

/** It outlives the page, so that a look at one plan neither stops a run nor loses its ticks. @type {Recall | undefined} */
let kept;
/** The member whose search it is. @type {string | undefined} */
let searcher;
hold({
  patients: () => (kept ? [...kept.cases.map(({ patient }) => patient), ...kept.unreadable].map(({ id }) => id) : []),
  drop(patient) {
    kept?.drop(patient);
    if (kept?.cases.length === 0 && !kept.busy) kept = undefined;
  },
});
addEventListener("beforeunload", (event) => kept?.pending.length && event.preventDefault());

/** @param {Recall} recall */
function findings({ busy, searched, total, complete, stopped, cases, unreadable, inactive }) {
  if (busy === "searching") return [h("p", {}, total ? `Searched ${searched} of ${count(total, "patient")}…` : "Searching…"), h("progress", { max: total || 1, value: searched, "aria-label": "Patients searched" })];
  const open = byPatient(cases.filter(({ done }) => !done)).length;
  const done = byPatient(cases).length - open;
  // New words may name the same drug, so "done" never says that nobody has them.
  const result = open > 0 ? `${open} ${open > 1 ? "have" : "has"} these words in force or to come${done > 0 ? `; ${done} done` : ""}.`
    : done > 0 ? `${done} found, and done.` : `None ${unreadable.length > 0 ? "that could be read " : ""}has these words in force or to come.`;
  return [
    complete ? h("p", {}, `Searched ${count(total, "patient")}. `, h("strong", {}, result))
      : notice("danger", "The search did not finish, so patients may be missing below", h("p", {}, `${stopped} Search again.`)),
    remarks("danger", "These patients’ records could not be read. Check with them yourself.", unreadable.map((patient) => (patient.id ? patientName(patient) : "A patient whose name and ID cannot be read"))),
    complete && hint("Discharged patients are not searched."),
    complete && cases.length === 0 && hint("Check the spelling, and search for any brand name too."),
    inactive > 0 && hint(`Not listed: ${count(inactive, "instruction")} with these words that ended or were withdrawn earlier.`),
  ];
}

/** @param {Recall} recall @param {Session} session @param {AbortSignal} signal */
function results(recall, session, signal) {
  const { change } = recall;
  const { author } = session;
  const [withdraw, reword] = ["withdraw", "set"].map((value) => input("action", { type: "radio", value, checked: change.action === value }));
  const text = h("textarea", { name: "text", rows: 2, dir: "auto", autocomplete: "off" }, change.text);
  const textField = field("Words", text);
  const tell = new TellChoice();
  tell.value = change.tell;
  const acceptWording = input("acceptWording", { type: "checkbox", checked: change.acceptWording });
  const dropStages = input("dropStages", { type: "checkbox" });
  const ticks = [choice("I have read the warnings, and want these exact words published anyway.", acceptWording), choice("Drop the later stages that are named above.", dropStages)];
  const status = h("div", { class: "stack", role: "status" });
  const told = h("div", { class: "stack" });
  const [openList, doneList] = [h("ul", { class: "card cases" }), h("ul", { class: "card cases" })];
  const picks = h("div", { class: "actions" });
  const trouble = h("div", { class: "stack", role: "alert", tabindex: -1 });
  const waiting = h("p", { id: "waiting", role: "status" });
  const submit = h("button", { type: "button", "aria-describedby": "waiting", onclick: sign });
  const review = h("button", { type: "button", class: "primary", onclick: look });
  const next = h("span");
  const form = h("fieldset", { class: "card stack", "aria-label": "The change" },
    h("fieldset", { class: "choices" }, h("legend", {}, "For the patients that you tick"),
      choice("Withdraw the instruction.", withdraw), choice("Change its words. All of its present words, and any later stages, are replaced. Say in them what to stop: a patient who never asked hears only the new words.", reword)),
    textField, tell.element, picks, actions(review, next));
  const watchTitle = h("h2", { tabindex: -1 }, "Who has been told");
  const watch = h("section", { class: "card stack tally" }, watchTitle, told);
  const open = h("section", { class: "stack", "data-key": "open" }, h("h2", {}, "Not done"), author && form, openList,
    author && h("div", { class: "card stack sign" }, trouble, ticks, waiting, actions(submit)));
  const done = h("section", { class: "stack", "data-key": "done" }, h("h2", {}, "Done"), doneList);

  /** @type {Map<Case, {element: HTMLElement, box: HTMLInputElement, body: HTMLElement, done: boolean}>} */
  const rows = new Map();
  const signable = (/** @type {Case} */ { patient }) => !!session.authorFor(patient.id);
  const locked = () => recall.busy === "publishing" || recall.pending.length > 0;
  const losing = () => recall.ticked.filter(({ preview, revision }) => preview && stagesToCome(revision).length > 0);

  /** @param {Case} one */
  function makeRow(one) {
    const { patient, revision } = one;
    const box = input("patient", { type: "checkbox" });
    box.addEventListener("input", () => tick([one], box.checked));
    const who = one.done || !signable(one) ? h("p", {}, patientName(patient)) : choice(patientName(patient), box);
    who.append(unseen(`: ${topicName(revision.topic, revision.title)}`));
    const body = h("div", { class: "halves" });
    return { box, body, done: one.done, element: h("li", { "data-patient": patient.id }, h("div", { class: "heading" }, who, phoneLink(patient)), body) };
  }

  /** @param {Case[]} cases @param {boolean} on */
  function tick(cases, on) {
    for (const one of cases.filter(signable)) [one.ticked, one.preview] = [on, on ? one.preview : undefined];
    if (on) dropStages.checked = false;
    draw(...cases);
  }

  /** Why the ticked cannot be signed yet, or "" if they can. */
  function obstacle() {
    const { busy, ticked, pending } = recall;
    if (busy === "publishing") return `Publishing: ${count(byPatient(pending).length, "patient")} to go…`;
    if (busy === "reviewing") return `Reviewed ${ticked.filter(({ preview }) => preview).length} of ${ticked.length}…`;
    if (pending.length > 0) return "";
    if (ticked.length === 0) return "Tick at least one patient.";
    if (change.action === "set" && !change.text.trim()) return "Write the new words first.";
    if (ticked.some(({ preview }) => !preview)) return "Review the change first.";
    if (hasBlank()) return "Fill in every blank first.";
    if (ticked.some(({ preview }) => preview?.blocked)) return "Fix the blocked wording, or tick the box above.";
    if (losing().length > 0 && !dropStages.checked) return `Later stages would be dropped for ${count(byPatient(losing()).length, "patient")}. Read them, then tick the box above.`;
    return "";
  }

  const hasBlank = () => recall.ticked.some(({ preview }) => preview?.findings.some(({ rule, level }) => rule === "blank" && level === "block"));

  /** @param {Case[]} changed */
  function draw(...changed) {
    const { cases, ticked, pending, busy, stopped } = recall;
    const listed = new Set(busy === "searching" ? [] : cases);
    const stale = new Set(changed);
    for (const [one, row] of rows) {
      if (listed.has(one) && row.done === one.done) continue;
      row.element.remove();
      rows.delete(one);
    }
    const frozen = locked();
    for (const [list, isDone] of /** @type {const} */ ([[openList, false], [doneList, true]])) {
      let last;
      for (const one of [...listed].filter((it) => it.done === isDone)) {
        const row = rows.get(one) ?? makeRow(one);
        if (!rows.has(one) || stale.has(one)) patch(row.body, isDone ? doneCase(one, session, refresh) : openCase(one, signable(one)));
        if (!rows.has(one)) list.insertBefore(row.element, last ? last.nextSibling : list.firstChild);
        rows.set(one, row);
        [row.box.checked, row.box.disabled, last] = [!!one.ticked, frozen, row.element];
      }
    }
    const patients = count(byPatient(ticked).length, "patient");
    const warned = byPatient(ticked.filter(({ preview }) => preview?.findings.length)).length;
    const refusals = byPatient(cases.filter(({ problem, done: over }) => problem && !over)).length;
    const unticked = byPatient(cases.filter((one) => !one.done && !one.ticked)).length;
    patch(status, findings(recall));
    patch(told, tally(cases));
    patch(/** @type {Element} */ (textField.firstElementChild), change.action === "set" ? "New words" : "What to do in the meantime (optional)");
    patch(picks, button("Tick all", () => tick(cases.filter((one) => !one.done), true)), button("Tick none", () => tick(ticked, false)), h("span", { class: "hint" }, `${patients} ticked`));
    patch(review, `Review for ${patients}`);
    patch(next, busy === "reviewing" ? obstacle() : (stopped || ticked.some(({ preview }) => preview)) && button("Read them below, then go to signing", () => submit.focus(), { kind: "quiet" }));
    patch(submit, pending.length > 0 && !busy ? "Send the rest" : `Sign and ${change.action === "set" ? "change" : "withdraw"} for ${patients}`);
    patch(trouble,
      !busy && pending.length > 0 ? notice("danger", `The run was cut short: ${count(byPatient(pending).length, "patient")} not known to be done`,
        h("p", {}, `${stopped} Sending the rest is safe: each change is stored only once. If it cannot wait, telephone them.`))
        : recall.complete && stopped && notice("danger", "The review did not finish", h("p", {}, stopped)),
      refusals > 0 && notice("danger", `${count(refusals, "patient")} could not be included`, h("p", {}, "The list above says why.")));
    patch(waiting, obstacle() || [warned > 0 && `There are warnings above for ${count(warned, "patient")}.`, unticked > 0 && `Not ticked, and left as they are: ${count(unticked, "patient")}.`,
      `Signed in this browser as ${author?.member.label}.`].filter(Boolean).join(" "));
    submit.className = change.action === "set" ? "primary" : "destroy";
    submit.ariaDisabled = String(obstacle() !== "");
    review.ariaDisabled = String(!reviewable());
    form.disabled = acceptWording.disabled = dropStages.disabled = frozen;
    ticks[0].hidden = hasBlank() || (!acceptWording.checked && !ticked.some(({ preview }) => preview?.blocked));
    ticks[1].hidden = losing().length === 0;
    open.hidden = !openList.hasChildNodes();
    done.hidden = !doneList.hasChildNodes();
    watch.hidden = done.hidden || !cases.some((one) => one.done && one.revision.audience === "user");
  }

  const reviewable = () => !recall.busy && !locked() && recall.ticked.length > 0 && (change.action === "withdraw" || !!change.text.trim());

  async function look() {
    if (author && reviewable()) await recall.review(author.client);
    if (recall.stopped || recall.ticked.length === 0) (open.hidden ? watchTitle : trouble).focus();
    await refresh();
  }

  async function sign() {
    if (!author || obstacle()) return;
    await recall.publish(author);
    (recall.pending.length > 0 || watch.hidden ? trouble : watchTitle).focus();
    await refresh();
  }

  form.addEventListener("input", () => {
    // An override is given for particular words.
    acceptWording.checked = dropStages.checked = false;
    Object.assign(change, { action: reword.checked ? "set" : "withdraw", text: text.value, tell: tell.value, acceptWording: false });
    recall.unreview();
  });
  acceptWording.addEventListener("input", () => {
    change.acceptWording = acceptWording.checked;
    recall.unreview();
    void look();
  });
  dropStages.addEventListener("input", () => draw());

  const { first, refresh } = follow(signal, { intervalMs: REFRESH_MS, read: () => recall.watch(session.client), show() {}, judge: doubtPage });
  first.catch(() => {}); // judge has been told
  /** @type {Case[]} */
  const undrawn = [];
  const flush = () => signal.aborted || draw(...undrawn.splice(0));
  recall.notify = (...changed) => {
    const due = undrawn.length > 0;
    undrawn.push(...changed);
    if (!recall.busy || changed.length === 0) flush();
    else if (!due) setTimeout(flush, DRAW_MS);
  };
  draw();
  return { refresh, element: h("div", { class: "stack" }, status, watch, open, done) };
}

/** @param {import("../main.js").Visit} visit */
export async function findPage({ session, signal }) {
  const { id } = (session.admin ?? session.author)?.member ?? {};
  if (id !== searcher) [kept, searcher] = [undefined, id];
  // No name, or the browser would offer these words in other forms.
  const words = h("input", { type: "search", autocomplete: "off", maxlength: MAX_SEARCH, required: true, value: kept?.text });
  const busy = h("p", { role: "alert" });
  const form = h("form", { class: "card stack", role: "search" },
    h("div", { class: "inline" },
      field("Words to find", words, "Such as a drug’s name. It searches your patients’ present and scheduled words, and their instructions’ names."),
      actions(h("button", { class: "primary" }, "Search"))),
    hint("To finish a recall that was cut short, search for the same words again within a week: it shows who is done and who is not."), busy);
  const body = h("div", { class: "stack" });
  let showing = new AbortController();

  /** @param {Recall} recall */
  function show(recall) {
    showing.abort();
    showing = new AbortController();
    const { element, refresh } = results(recall, session, AbortSignal.any([signal, showing.signal]));
    body.replaceChildren(element);
    return refresh;
  }

  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    patch(busy, kept?.busy === "publishing" && "Wait until the changes below have been sent.");
    if (kept?.busy === "publishing") return;
    const recall = new Recall(words.value.trim());
    if (kept?.text === recall.text) recall.change = { ...kept.change, acceptWording: false };
    kept = recall;
    const search = recall.search(session.client, () => kept === recall);
    const refresh = show(recall);
    await search;
    await refresh();
  });
  if (kept) show(kept);
  return h("div", { class: "stack" }, heading("Find and recall"), form, body);
}
