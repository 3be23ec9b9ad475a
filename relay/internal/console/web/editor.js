// From a draft to a published revision. The rule: only a preview of exactly what the form holds can be signed.
import { hush, play } from "./aloud.js";
import { passing, patientPath, refused } from "./api.js";
import { checkClaims } from "./claims.js";
import { divergence } from "./delivery.js";
import { conflictNotice, differenceList, differences, summary } from "./differences.js";
import { h, patch } from "./dom.js";
import { drafts } from "./drafts.js";
import { follow } from "./follow.js";
import { authorName, patientName } from "./format.js";
import { sign } from "./jws.js";
import { doubtPage } from "./live.js";
import { href, redraw } from "./navigation.js";
import { dates, forPatient, instruction } from "./patient.js";
import { findingList, speech } from "./preview.js";
import { deliver, settled } from "./publish.js";
import { timeline } from "./timeline.js";
import { action, actions, blame, button, choice, hint, notice, reveal } from "./widgets.js";

/** @import { DraftForm } from "./draft-form.js" */
/** @import { Identity } from "./session.js" */

const TYPING_PAUSE_MS = 250;
const REFRESH_MS = 2000;
const EFFECTS = { new: "replace", edit: "replace", confirm: "re-confirm", withdraw: "withdraw" };
const CHECKING = "Checking these words…";

/** @param {{form: DraftForm, diverged: Wire.Divergence[], author: Identity, verb: string, signal: AbortSignal}} options */
export function editor({ form, diverged, author, verb, signal }) {
  const address = location.hash;
  const { patient } = form;
  const zone = patient.timezone;
  const kept = drafts.get(address);
  if (kept) form.restore(kept.form);
  form.rescue(diverged);

  /** The last preview, with the draft that it is of. @type {{draft: string, preview: Wire.Preview} | undefined} */
  let shown;
  /** Someone else's revision, or a new stage, which the author has yet to acknowledge. @type {{current?: Wire.Revision} | undefined} */
  let conflict;
  /** @type {unknown} */
  let previewError;
  /** @type {unknown} */
  let publishError;
  /** Why the last press of the button published nothing. */
  let refusedPress = "";
  /** The trouble that was last scrolled to, so that the same one does not interrupt typing again. */
  let revealed = "";
  let sent = kept?.sent;
  let sending = false;
  let asked = 0;
  let pause = 0;

  const present = h("div", { class: "present" });
  const findings = h("div", { class: "stack", "aria-live": "polite" });
  const stageFindings = h("div", { class: "stack", "aria-live": "polite" });
  const trouble = h("div", { class: "stack", role: "alert" });
  const besideField = h("p", { class: "fault" });
  const disagreement = h("div", { class: "stack" });
  const changes = h("div", { class: "card stack changes" });
  const said = h("div", { class: "stack" });
  const silence = h("p", { class: "hint", role: "status" });
  const override = choice("I have read the warnings, and want these exact words published anyway.", form.acceptWording);
  const resolve = choice("I have compared both, and what I am publishing is right.", form.resolve);
  const keep = choice("Keep these stages: they still apply after my new words.", form.keepStages);
  const waiting = h("p", { class: "hint", id: "waiting" });
  const pressed = h("p", { class: "fault", role: "alert" });
  const submit = h("button", { type: "button", class: form.mode === "withdraw" ? "destroy" : "primary", "aria-describedby": "waiting" });
  const leave = button("Discard draft", discard);
  const fields = h("fieldset", { class: "stack card", "aria-label": "Your draft" },
    kept && !sent && notice("plain", "This is your unpublished draft."), present, disagreement, resolve, form.fields([findings, override], [stageFindings, keep]));
  const element = h("form", { class: "editor" },
    fields,
    h("section", { class: "card preview", "aria-labelledby": "preview-title" }, h("h2", { id: "preview-title" }, "What will be said"), said, silence),
    h("div", { class: "sign" }, changes, trouble,
      h("div", { class: "card signing" }, pressed, h("div", {}, forPatient(patient), waiting), actions(submit, leave))));

  const fresh = () => (shown && shown.draft === JSON.stringify(form.draft()) ? shown.preview : undefined);
  const hasBlank = () => !!shown?.preview.findings.some(({ rule, level }) => rule === "blank" && level === "block");
  const firstBlock = () => (findings.querySelector(".danger") ? findings : stageFindings);
  const faulty = () => /** @type {HTMLElement | null} */ (element.querySelector("[aria-invalid=true]"));

  /** @param {string} spoken */
  function playAloud(spoken) {
    patch(silence, "");
    play(spoken, (problem) => patch(silence, problem));
  }

  /** Why the draft cannot be published yet, and where to see to it. @returns {[string, HTMLElement?] | undefined} */
  function obstacle() {
    if (sending) return ["Publishing…"];
    if (sent) return undefined;
    if (conflict) return ["Read the other change first.", trouble];
    if (form.gap) return form.gap;
    if (previewError) return ["This cannot be published until it has been previewed.", faulty() ?? trouble];
    if (!fresh()) return [CHECKING];
    if (hasBlank()) return ["Fill in every blank first.", firstBlock()];
    if (fresh()?.blocked) return ["Fix the blocked wording, or tick the box under the warnings.", firstBlock()];
    if (form.tells && !form.tell.value) return ["Choose when the patient should be told.", form.tell.element];
    if (form.inheritsStages && !form.keepStages.checked) return ["Later stages would replace your new words. Remove them, or tick the box under them.", form.keepStages];
    if (diverged.length > 0 && !form.resolve.checked) return ["Compare both wordings, then tick the box under them.", form.resolve];
  }

  /** @param {Wire.Revision | undefined} current */
  function offerMerge(current) {
    const clashes = form.clashes(current);
    return conflictNotice(form.base, current, zone,
      h("p", {}, `Your draft is kept, and has not been published. If you go on, you will ${EFFECTS[form.mode]} this newer version. What you have not touched will follow it.`),
      clashes.length > 0 && h("p", {}, h("strong", {}, `Your draft overrules this change in: ${clashes.join(", ")}.`)),
      actions(button("I have read this: continue with my draft", () => {
        form.rebase(current);
        conflict = undefined;
        changed();
        reveal(changes);
      })));
  }

  /** The versions that the draft would replace, each with its holder if there is more than one. @returns {[string, Wire.Revision][]} */
  function versions() {
    const lost = new Map(diverged.map(({ label, held }) => [held.hash, /** @type {[string, Wire.Revision]} */ ([label, held])]));
    return form.base ? [...lost.values(), ["the relay", form.base]] : [...lost.values()];
  }

  function drawVersions() {
    const { base } = form;
    const claims = shown?.preview.claims;
    const facts = base ? dates(base, zone).join(" · ") : "";
    patch(present, base && diverged.length === 0 && [
      h("h2", {}, `${conflict ? "You started from" : "Now:"} version ${base.version} · ${authorName(base)}`), ...instruction(base),
      facts && hint(facts), !form.writes && timeline(base, zone, { onward: true })]);
    patch(disagreement, diverged.length > 0 && [divergence(diverged, base, zone), form.writes && h("div", { class: "stack" },
      hint("A new draft starts with any dates and stages that the device has. Check those below before you publish."),
      actions(versions().map(([holder, revision]) => revision.action === "set" && button(`Use what ${holder} has`, () => {
        form.take(revision);
        changed();
      }))))]);
    const compared = claims ? versions().map(([holder, revision]) => ({ holder, found: differences(revision, claims, zone) })) : [];
    patch(changes, compared.flatMap(({ holder, found }) => [
      h("h2", {}, diverged.length > 0 ? `What changes from what ${holder} has` : "What changes"),
      found.length > 0 ? differenceList(found) : h("p", {}, "Nothing: the words and dates stay as they are.")]));
    return summary(compared.flatMap(({ found }) => found)) + (form.acceptWording.checked ? " It overrides a wording check." : "");
  }

  function drawFindings() {
    const { findings: found = [], blocked = true } = shown?.preview ?? {};
    const ofStages = found.filter(({ stage, rule }) => form.writes && (stage || rule === "stages_dropped"));
    patch(findings, findingList(found.filter((finding) => !ofStages.includes(finding)), !blocked));
    patch(stageFindings, findingList(ofStages, !blocked));
    // Not while a preview is awaited, or the box would vanish from under the focus.
    if (shown && !fresh()) return;
    override.hidden = hasBlank() || (!shown?.preview.blocked && !form.acceptWording.checked);
    // It covers them all, so it stands under the last.
    const last = ofStages.some(({ level }) => level === "block") ? stageFindings : findings;
    if (last.nextSibling !== override) last.after(override);
  }

  function drawTrouble() {
    const error = publishError ?? previewError;
    const why = blame(element, error ?? "");
    const atFault = faulty();
    patch(besideField, why);
    if (!atFault) besideField.remove();
    else if (atFault.nextSibling !== besideField) atFault.after(besideField);
    patch(trouble,
      conflict && offerMerge(conflict.current),
      sent && !sending
        ? notice("danger", "It is not known whether this was published",
          h("p", {}, `${why} Sending it again is safe: it is stored only once. If it cannot wait, telephone the patient.`))
        : !!error && notice("danger", publishError ? "Not published" : "Could not preview this", h("p", {}, why)));
    // A relay that is out of reach has a notice of its own, which is always in view.
    const news = conflict ? `${conflict.current?.hash} ${conflict.current?.stage}` : publishError || !passing(error) ? why : "";
    if (news && news !== revealed) (atFault ? besideField : trouble).scrollIntoView({ block: "nearest" });
    revealed = news || (fresh() || sending ? "" : revealed);
  }

  function draw() {
    const [why] = obstacle() ?? [];
    const changing = drawVersions();
    form.explain();
    drawFindings();
    patch(said, shown ? speech(shown.preview, zone, playAloud)
      : hint(!form.spoken ? "Nothing: an internal note is never spoken." : conflict || previewError || publishError ? "Nothing, until this can be previewed." : "The exact speech appears here as you write."));
    patch(submit, sent && !sending ? "Send it again" : verb);
    patch(waiting, why ?? [changing && h("strong", {}, `${changing} `), `Signed in this browser as ${author.member.label}.`]);
    patch(pressed, refusedPress);
    said.ariaBusy = changes.ariaBusy = String(!!shown && !fresh());
    submit.ariaDisabled = String(!!why);
    // Once it is sent, discarding would not call it back.
    fields.disabled = leave.hidden = sending || !!sent;
    form.tell.element.hidden = !form.tells;
    keep.hidden = !form.inheritsStages;
    resolve.hidden = diverged.length === 0;
    drawTrouble();
  }

  /** Deals with the refusals that change the page, and returns any other. @param {unknown} error */
  function absorb(error) {
    if (refused(error, "revoked", "unauthorized")) return redraw();
    if (!refused(error, "conflict")) return error;
    conflict = { current: error.problem.current };
  }

  async function preview() {
    if (sending || sent || element.hidden || signal.aborted) return;
    const draft = form.draft();
    const mine = ++asked;
    const overtaken = () => mine !== asked || signal.aborted;
    try {
      /** @type {Wire.Preview | undefined} */
      const answer = draft && await author.client.post(patientPath(patient.id, "preview"), draft);
      if (overtaken()) return;
      // Their details were corrected: the name beside the button and the zone of the dates must follow.
      if (answer?.patient.id === patient.id && (answer.patient.timezone !== zone || patientName(answer.patient) !== patientName(patient))) return redraw();
      if (draft && answer) checkClaims(answer, draft, patient, form.base);
      shown = answer && { draft: JSON.stringify(draft), preview: answer };
      conflict = previewError = undefined;
      if (answer) diverged = answer.diverged ?? [];
      if (form.rescue(diverged)) return changed();
    } catch (error) {
      if (overtaken()) return;
      shown = conflict = undefined;
      previewError = absorb(error);
    }
    draw();
  }

  function changed() {
    hush();
    asked++;
    publishError = previewError = undefined;
    refusedPress = "";
    drafts.set(address, { form: form.save() });
    clearTimeout(pause);
    pause = setTimeout(preview, TYPING_PAUSE_MS);
    draw();
  }

  function discard() {
    const plan = href("patients", patient.id);
    if (!drafts.delete(address)) return location.assign(plan);
    hush();
    asked++;
    const undo = button("Undo", () => {
      gone.remove();
      element.hidden = false;
      changed();
      reveal(leave);
    });
    const gone = notice("plain", "Draft discarded. Nothing was published.", actions(undo, action("Back to the care plan", plan, { kind: "primary" })));
    element.hidden = true;
    element.after(gone);
    reveal(gone);
  }

  /** A press is never queued, since that would sign what the author has not seen; it is answered. */
  function press() {
    const [why, where] = obstacle() ?? [];
    if (sending) return;
    refusedPress = !why ? "" : why === CHECKING ? `Not published: it was still being checked. Read what will be said, then press “${verb}” again.` : `Not published. ${why}`;
    if (!why) return void publish();
    draw();
    if (where) reveal(where);
  }

  async function publish() {
    const previewed = fresh();
    asked++;
    sending = true;
    publishError = undefined;
    draw();
    try {
      if (!sent && previewed) {
        const { claims, tellBeside, dropStages } = previewed;
        const query = new URLSearchParams({ ...(tellBeside && { tell: tellBeside }), ...(dropStages && { dropStages: "true" }) });
        sent = { jws: await sign(claims, author.member.id, author.key), topic: claims.topic, query: String(query) };
      }
      if (!sent) return;
      drafts.set(address, { form: form.save(), sent });
      /** @type {Wire.Published} */
      const { version } = await deliver(author.client, `${patientPath(patient.id, "revisions")}?${sent.query}`, sent.jws);
      drafts.delete(address);
      if (!signal.aborted) location.replace(href("patients", patient.id, "at", sent.topic, "published", String(version)));
    } catch (error) {
      if (settled(error)) {
        sent = shown = undefined;
        // Unless it has been cleared meanwhile, with its patient.
        if (drafts.has(address)) drafts.set(address, { form: form.save() });
      }
      sending = false;
      if (signal.aborted) return;
      publishError = absorb(error);
      draw();
    }
  }

  // The second half of a double click could land just as a preview arrives.
  submit.addEventListener("click", ({ detail }) => detail > 1 || press());
  element.addEventListener("input", ({ target }) => {
    if (target === form.topic) {
      form.followTopic();
      diverged = [];
    }
    // A tick is given for particular words and dates.
    if (target === form.text || target === form.title || (target instanceof Node && form.stages.element.contains(target))) form.untick();
    if (target === form.endsAt || target === form.staleAfter) form.resolve.checked = false;
    changed();
  });
  // Only the button publishes: Enter in a date or topic box must not send a half-written instruction.
  element.addEventListener("submit", (event) => event.preventDefault());
  signal.addEventListener("abort", hush);
  draw();
  const read = () => preview().then(() => passing(previewError) && Promise.reject(previewError));
  follow(signal, { intervalMs: REFRESH_MS, read, show() {}, judge: doubtPage }).first.catch(() => {}); // judge has been told
  return element;
}
