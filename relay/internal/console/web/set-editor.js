// From rows to one stored change set. The rule, as in the editor: only a preview of exactly what the form holds can be signed.
import { hush, play } from "./aloud.js";
import { passing, patientPath, refused } from "./api.js";
import { h, patch } from "./dom.js";
import { follow } from "./follow.js";
import { count, day, idOf, now, topicName } from "./format.js";
import { doubtPage } from "./live.js";
import { href, redraw } from "./navigation.js";
import { forPatient } from "./patient.js";
import { listenerSpeech } from "./preview.js";
import { deliver, settled } from "./publish.js";
import { checkSet, DAY_NUMBER, existing, signSet, standing } from "./rows.js";
import { faultText, remarks } from "./table.js";
import { topicCard } from "./topic-card.js";
import { actions, button, choice, field, hint, input, notice, reason } from "./widgets.js";

/** @import { Group, Sheet } from "./rows.js" */

const TYPING_PAUSE_MS = 300;
const REFRESH_MS = 3000;

/** @param {Wire.SetPreview} preview */
function tally({ changes, unchanged }) {
  const stopped = changes.filter(({ claims }) => claims.action === "withdraw").length;
  const fresh = changes.filter(({ current }) => !current).length;
  return Object.entries({ new: fresh, changed: changes.length - fresh - stopped, withdrawn: stopped, "left as now": unchanged.length })
    .filter(([, n]) => n > 0).map(([what, n]) => `${n} ${what}`).join(", ");
}

/**
 * @param {{sheet: Sheet, plan: Wire.Plan, author: import("./session.js").Identity, signal: AbortSignal, adders: HTMLElement, done: () => void}} options
 */
export function setEditor({ sheet, plan, author, signal, adders, done }) {
  const { patient } = plan;
  let { topics } = plan;
  /** The last preview, with the draft that it is of. @type {{draft: string, preview: Wire.SetPreview} | undefined} */
  let shown;
  /** @type {unknown} */
  let previewError;
  let refusal = "";
  let sending = false;
  let asked = 0;
  let pause = 0;
  /** @type {Map<Group, ReturnType<typeof topicCard>>} */
  const cards = new Map();

  const start = input("start", { value: sheet.start });
  const [weighed, acceptWording, dropStages] = ["weighed", "acceptWording", "dropStages"].map((name) => input(name, { type: "checkbox" }));
  const ticks = {
    weighed: choice("I have read the warnings about the file, and these instructions are for this patient.", weighed),
    wording: choice("I have read the warnings, and want the blocked wording published anyway.", acceptWording),
    stages: choice("Drop the later stages that these rows leave out.", dropStages),
  };
  const dated = h("div", { class: "narrow" }, field("Start date", start, "This is day 0, by the patient’s calendar. Each topic’s first words apply at once, even if it is later."));
  const overview = h("div", { class: "stack", role: "status" });
  const list = h("div", { class: "stack" });
  const said = h("div", { class: "stack" });
  const silence = h("p", { class: "hint", role: "status" });
  const trouble = h("div", { class: "stack", role: "alert" });
  const waiting = h("p", { class: "hint", id: "waiting" });
  const submit = h("button", { type: "button", class: "primary", "aria-describedby": "waiting", onclick: publish });
  const fields = h("fieldset", { class: "stack bare", "aria-label": "Your rows" }, dated, overview, list, adders,
    h("section", { class: "card stack heard" }, h("h2", {}, "What will be said unasked"), said, silence), Object.values(ticks));
  const element = h("div", { class: "stack" }, fields, h("div", { class: "card stack sign" }, trouble, forPatient(patient), actions(submit), waiting));

  const playAloud = (/** @type {string} */ spoken) => play(spoken, (problem) => patch(silence, problem));
  /** @returns {Wire.SetDraft} */
  const draft = () => ({ rows: sheet.rows, start: sheet.start.trim().replace(/^today$/i, day(now(), sheet.zone)), protocol: sheet.protocol, acceptWording: acceptWording.checked, dropStages: dropStages.checked });
  const fresh = () => (shown?.draft === JSON.stringify(draft()) ? shown.preview : undefined);

  /** @param {Group} group @returns {import("./topic-card.js").Verdict} */
  function verdict(group) {
    const { changes = [], unchanged = [], faults = [] } = shown?.preview ?? {};
    const lines = group.lines.map(({ row }) => row.line);
    const [change, skip] = [changes.find((it) => it.lines.some((line) => lines.includes(line))), unchanged.find((it) => it.lines.some((line) => lines.includes(line)))];
    const judged = change ?? skip;
    const current = judged ? judged.current : existing(group.lines[0].row.topic, topics);
    const read = existing(change?.claims.topic ?? group.lines[0].row.topic, sheet.seen);
    return { change, skip, current, faults: faults.filter(({ line }) => lines.includes(line)), moved: !group.out && !skip && standing(current) !== standing(read) };
  }

  const troubled = () => [...cards].filter(([group]) => verdict(group).moved || verdict(group).faults.length > 0);

  /** A withdrawal that is left out, though its replacement is not. */
  function halfSwap() {
    const kept = sheet.rows;
    return sheet.groups.flatMap(({ lines }) => lines.map(({ row }) => row)).find((row) => !kept.includes(row) && !!row.replacedBy?.trim()
      && existing(row.topic, topics)?.state === "active" && kept.some(({ topic = "", title = "" }) => [topic, title].map(idOf).includes(idOf(row.replacedBy ?? ""))));
  }

  /** Why the rows cannot be signed yet, or "" if they can. */
  function obstacle() {
    if (sending) return "Publishing…";
    if (sheet.sent) return "";
    if (sheet.rows.length === 0) return "There are no rows to publish.";
    if (previewError) return "This cannot be published until it has been previewed.";
    const preview = fresh();
    if (!preview) return "Checking these rows…";
    if (sheet.groups.some((group) => verdict(group).moved)) return "Read the other change first.";
    if (preview.faults.some(({ code }) => code === "blank")) return "Fill in every blank first, or leave its row out.";
    if (preview.faults.length > 0) return `Mend ${count(preview.faults.length, "fault")} first, or leave those rows out.`;
    const half = halfSwap();
    if (half) return `${half.topic} is left out, so it would stay in force beside ${half.replacedBy}. Put it back or leave both out; if both are meant, empty its “Replaced by”.`;
    if (preview.changes.length === 0) return "The plan already says all of this, so there is nothing to sign.";
    if (sheet.warnings.length > 0 && !weighed.checked) return "Read the warnings about the file, then tick the box above.";
    return "";
  }

  function draw() {
    const preview = shown?.preview;
    const busy = !fresh();
    const faults = preview?.faults ?? [];
    const general = remarks("danger", "The table cannot be published", faults.filter(({ line }) => !sheet.rows.some((row) => row.line === line)).map(faultText));
    for (const [group, card] of cards) card.draw(verdict(group), busy);
    const stuck = troubled();
    const failure = !!previewError && notice("danger", "Could not preview this", h("p", {}, reason(previewError)));
    patch(overview, preview && h("p", {}, h("strong", {}, tally(preview))), failure, general,
      stuck.length > 0 && notice("danger", `${count(stuck.length, "instruction")} to see to before signing`,
        actions(stuck.map(([, { title }]) => button(`Go to ${title.textContent}`, () => title.focus())))));
    patch(said, !preview || faults.length > 0 ? hint("The exact speech appears here once the rows have no faults.")
      : preview.changes.some(({ claims }) => claims.audience === "user") ? listenerSpeech(preview.listeners, playAloud) : hint("Nothing."));
    patch(trouble, sheet.sent && !sending
      ? notice("danger", "It is not known whether this was published",
        h("p", {}, `${refusal} Sending it again is safe: it is stored whole, and only once. If it cannot wait, telephone the patient.`))
      : refusal && notice("danger", "Nothing was published", h("p", {}, refusal)));
    patch(submit, sheet.sent && !sending ? "Send it again" : `Sign and publish${preview?.changes.length ? ` ${count(preview.changes.length, "instruction")}` : ""}`);
    patch(waiting, obstacle() || `Signed in this browser as ${author.member.label}. All are stored together, or none is.`);
    submit.ariaDisabled = String(obstacle() !== "");
    fields.disabled = sending || !!sheet.sent;
    said.ariaBusy = String(busy);
    dated.hidden = !sheet.protocol && !sheet.rows.some((row) => [row.from, row.until, row.review].some((cell = "") => DAY_NUMBER.test(cell.trim())));
    ticks.weighed.hidden = sheet.warnings.length === 0;
    ticks.wording.hidden = !acceptWording.checked && !faults.some(({ code }) => code === "wording");
    ticks.stages.hidden = !dropStages.checked && !faults.some(({ code }) => code === "drops_stages");
  }

  async function preview() {
    if (sending || sheet.sent || signal.aborted) return;
    const sentDraft = structuredClone(draft());
    const mine = ++asked;
    try {
      /** @type {[Wire.Plan, Wire.SetPreview | false]} */
      const [present, answer] = await Promise.all([author.client.plan(patient.id),
        sheet.rows.length > 0 && author.client.post(patientPath(patient.id, "changesets", "preview"), sentDraft)]);
      if (mine !== asked || signal.aborted) return;
      if (answer) checkSet(answer, sentDraft, patient, [...sheet.seen, ...present.topics]);
      ({ topics } = present);
      shown = answer ? { draft: JSON.stringify(sentDraft), preview: answer } : undefined;
      previewError = undefined;
    } catch (error) {
      if (mine !== asked || signal.aborted) return;
      if (refused(error, "revoked", "unauthorized")) return redraw();
      [shown, previewError] = [undefined, error];
    }
    draw();
  }

  function changed() {
    hush();
    asked++;
    [previewError, refusal] = [undefined, ""];
    clearTimeout(pause);
    pause = setTimeout(preview, TYPING_PAUSE_MS);
    draw();
  }

  /** A tick covers the rows that were on the screen, and no others. */
  function edited() {
    acceptWording.checked = dropStages.checked = false;
    changed();
  }

  /** Puts a group on the page, or draws its rows afresh. @param {Group} group */
  function place(group) {
    const old = cards.get(group);
    const card = topicCard(group, {
      zone: patient.timezone,
      edited,
      addStage() {
        sheet.addRows(group, [{ topic: group.lines[0].row.topic }]);
        begin(group);
      },
      accept(afresh) {
        sheet.rebase(group, verdict(group).current, afresh);
        const { title } = place(group);
        edited();
        title.focus();
      },
    });
    cards.set(group, card);
    if (old) old.element.replaceWith(card.element);
    else list.append(card.element);
    return card;
  }

  /** Starts the author on a group's last row. @param {Group} group */
  function begin(group) {
    const last = [...place(group).element.querySelectorAll(".row")].at(-1);
    edited();
    /** @type {HTMLElement | null | undefined} */ (last?.querySelector("input, textarea"))?.focus();
  }

  async function publish() {
    if (sending) return;
    if (obstacle()) {
      refusal = obstacle() === "Checking these rows…" ? "Your last edit was still being checked. Read what will be said, then sign." : "";
      draw();
      return fresh() && troubled()[0]?.[1].title.focus();
    }
    const changes = fresh()?.changes ?? [];
    asked++;
    [sending, refusal] = [true, ""];
    draw();
    try {
      sheet.sent ??= await signSet(changes, author);
      /** @type {Wire.PublishedSet} */
      const { revisions: [{ topic, version }] } = await deliver(author.client, patientPath(patient.id, "changesets"), sheet.sent);
      done();
      if (!signal.aborted) location.replace(href("patients", patient.id, "at", topic, "published", String(version)));
    } catch (error) {
      if (settled(error)) sheet.sent = shown = undefined;
      const topic = refused(error, "conflict", "drops_stages", "diverged", "wording", "device_too_old", "invalid_revision") && error.problem.topic;
      [sending, refusal] = [false, `${topic ? `${topicName(topic)}: ` : ""}${reason(error)}`];
      draw();
      await preview();
    }
  }

  start.addEventListener("input", () => {
    sheet.start = start.value;
    edited();
  });
  weighed.addEventListener("input", draw);
  for (const tick of [acceptWording, dropStages]) tick.addEventListener("input", changed);
  signal.addEventListener("abort", hush);
  sheet.groups.forEach(place);
  draw();
  const read = () => preview().then(() => passing(previewError) && Promise.reject(previewError));
  follow(signal, { intervalMs: REFRESH_MS, read, show() {}, judge: doubtPage }).first.catch(() => {}); // judge has been told
  return { element, begin };
}
