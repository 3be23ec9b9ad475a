// From a draft to a published revision. The rule: only a preview of exactly what the form holds can be signed.
import { hush, play } from "./aloud.js";
import { passing, patientPath, refused } from "./api.js";
import { checkClaims } from "./claims.js";
import { divergence } from "./delivery.js";
import { h, patch } from "./dom.js";
import { drafts } from "./drafts.js";
import { follow } from "./follow.js";
import { ago } from "./format.js";
import { sign } from "./jws.js";
import { doubtPage } from "./live.js";
import { href, redraw } from "./navigation.js";
import { dates, forPatient, instruction } from "./patient.js";
import { findingList, speech } from "./preview.js";
import { deliver, settled } from "./publish.js";
import { actions, blame, button, choice, hint, notice } from "./widgets.js";

/** @import { DraftForm } from "./draft-form.js" */
/** @import { Identity } from "./session.js" */

const TYPING_PAUSE_MS = 250;
const REFRESH_MS = 2000;
const EFFECTS = { new: "replace", edit: "replace", confirm: "re-confirm", withdraw: "withdraw" };

/**
 * @param {{form: DraftForm, patient: Wire.Patient, author: Identity, verb: string, signal: AbortSignal}} options
 */
export function editor({ form, patient, author, verb, signal }) {
  const address = location.hash;
  const zone = patient.timezone;
  const kept = drafts.get(address);
  if (kept) form.restore(kept);

  /** The last preview, with the draft that it is of. @type {{draft: string, preview: Wire.Preview} | undefined} */
  let shown;
  /** Someone else's revision, which the author has yet to acknowledge. @type {{current?: Wire.Revision} | undefined} */
  let conflict;
  /** @type {unknown} */
  let previewError;
  /** @type {unknown} */
  let publishError;
  /** @type {Wire.Divergence[]} */
  let diverged = [];
  let sent = kept?.sent;
  let sending = false;
  let asked = 0;
  let pause = 0;

  const present = h("div", { class: "present" });
  const findings = h("div", { class: "stack", "aria-live": "polite" });
  const trouble = h("div", { class: "stack", role: "alert" });
  const disagreement = h("div");
  const said = h("div", { class: "stack" });
  const silence = h("p", { class: "hint", role: "status" });
  const override = choice("I have read the warnings, and want these exact words published anyway.", form.acceptWording);
  const resolve = choice("I have compared both, and what I am publishing is right.", form.resolve);
  const waiting = h("p", { class: "hint", id: "waiting" });
  const submit = h("button", { type: "button", class: form.mode === "withdraw" ? "destroy" : "primary", "aria-describedby": "waiting", onclick: publish });
  const leave = button("Discard draft", discard);
  const fields = h("fieldset", { class: "stack card", "aria-label": "Your draft" },
    kept && !sent && notice("plain", "This is your unpublished draft."), present, disagreement, resolve, form.fields(findings, override));
  const element = h("form", { class: "editor" },
    fields,
    h("section", { class: "card preview", "aria-labelledby": "preview-title" }, h("h2", { id: "preview-title" }, "What will be said"), said, silence),
    h("div", { class: "card stack sign" }, trouble, forPatient(patient), actions(submit, leave), waiting));

  const fresh = () => (shown && shown.draft === JSON.stringify(form.draft()) ? shown.preview : undefined);
  const hasBlank = () => !!shown?.preview.findings.some(({ rule, level }) => rule === "blank" && level === "block");

  /** @param {string} spoken */
  function playAloud(spoken) {
    patch(silence, "");
    play(spoken, (problem) => patch(silence, problem));
  }

  /** Why the draft cannot be published yet, or "" if it can. */
  function obstacle() {
    if (sending) return "Publishing…";
    if (sent) return "";
    if (conflict) return "Read the other change first.";
    if (!form.draft()) return form.mode === "new" ? "Write a topic and an instruction first." : "Write the instruction first.";
    if (previewError) return "This cannot be published until it has been previewed.";
    if (!fresh()) return "Checking these words…";
    if (hasBlank()) return "Fill in every blank first.";
    if (fresh()?.blocked) return "Fix the blocked wording, or tick the box under the warnings.";
    if (form.tells && !form.tell.value) return "Choose when the patient should be told.";
    if (diverged.length > 0 && !form.resolve.checked) return "Compare both wordings, then tick the box under them.";
    return "";
  }

  /** @param {Wire.Revision | undefined} current */
  function conflictNotice(current) {
    const carryOn = button("I have read this: continue with my draft", () => {
      form.rebase(current);
      conflict = undefined;
      changed();
      submit.focus();
    });
    return notice("warn", current ? `${current.author} changed this ${ago(current.writtenAt)}` : "The relay no longer has this instruction",
      current && [...instruction(current), hint([`Version ${current.version}`, ...dates(current, zone)].join(" · "))],
      h("p", {}, `Your draft is kept, and has not been published. If you go on, you will ${EFFECTS[form.mode]} this newer version.`),
      actions(carryOn));
  }

  function draw() {
    const { base } = form;
    const error = publishError ?? previewError;
    const why = blame(element, error ?? "");
    patch(present, base && [h("h2", {}, `${conflict ? "You started from" : "Now:"} version ${base.version} · ${base.author}`), ...instruction(base)]);
    patch(disagreement, diverged.length > 0 && divergence(diverged, base, zone));
    patch(findings, findingList(shown?.preview.findings ?? []));
    patch(said, shown ? speech(shown.preview, zone, playAloud) : hint(conflict || error ? "Nothing, until this can be previewed." : "The exact speech appears here as you write."));
    patch(trouble,
      conflict && conflictNotice(conflict.current),
      sent && !sending
        ? notice("danger", "It is not known whether this was published",
          h("p", {}, `${why} Sending it again is safe: it is stored only once. If it cannot wait, telephone the patient.`))
        : !!error && notice("danger", publishError ? "Not published" : "Could not preview this", h("p", {}, why)));
    patch(submit, sent && !sending ? "Send it again" : verb);
    patch(waiting, obstacle() || `Signed in this browser as ${author.member.label}.`);
    said.ariaBusy = String(!!shown && !fresh());
    submit.ariaDisabled = String(obstacle() !== "");
    // Once it is sent, discarding would not call it back.
    fields.disabled = leave.hidden = sending || !!sent;
    override.hidden = hasBlank() || (!shown?.preview.blocked && !form.acceptWording.checked);
    form.tell.element.hidden = !form.tells;
    resolve.hidden = diverged.length === 0;
  }

  /** Deals with the refusals that change the page, and returns any other. @param {unknown} error */
  function absorb(error) {
    if (refused(error, "revoked", "unauthorized")) return redraw();
    if (!refused(error, "conflict")) return error;
    conflict = { current: error.problem.current };
  }

  async function preview() {
    if (sending || sent || signal.aborted) return;
    const draft = form.draft();
    const mine = ++asked;
    const overtaken = () => mine !== asked || signal.aborted;
    try {
      /** @type {Wire.Preview | undefined} */
      const answer = draft && await author.client.post(patientPath(patient.id, "preview"), draft);
      if (overtaken()) return;
      if (draft && answer) checkClaims(answer, draft, patient, form.base);
      shown = answer && { draft: JSON.stringify(draft), preview: answer };
      conflict = previewError = undefined;
      // A tick covers the wordings that were on the screen, and no others.
      if (answer?.claims.resolves?.some((hash) => !diverged.some(({ held }) => held.hash === hash))) form.resolve.checked = false;
      if (answer) diverged = answer.diverged ?? [];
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
    drafts.set(address, form.save());
    clearTimeout(pause);
    pause = setTimeout(preview, TYPING_PAUSE_MS);
    draw();
  }

  function discard() {
    drafts.delete(address);
    location.assign(href("patients", patient.id));
  }

  async function publish() {
    const { claims, tellBeside } = fresh() ?? {};
    if (obstacle()) return;
    asked++;
    sending = true;
    publishError = undefined;
    draw();
    try {
      sent ??= claims && { jws: await sign(claims, author.member.id, author.key), topic: claims.topic, tellBeside };
      if (!sent) return;
      drafts.set(address, { ...form.save(), sent });
      /** @type {Wire.Published} */
      const { version } = await deliver(author.client, patientPath(patient.id, "revisions") + (sent.tellBeside ? `?tell=${sent.tellBeside}` : ""), sent.jws);
      drafts.delete(address);
      if (!signal.aborted) location.replace(href("patients", patient.id, "at", sent.topic, "published", String(version)));
    } catch (error) {
      if (settled(error)) {
        sent = shown = undefined;
        drafts.set(address, form.save());
      }
      sending = false;
      if (signal.aborted) return;
      publishError = absorb(error);
      draw();
    }
  }

  element.addEventListener("input", ({ target }) => {
    // An override is given for particular words.
    if (target === form.text || target === form.title) form.acceptWording.checked = form.resolve.checked = false;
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
