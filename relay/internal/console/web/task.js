// One thing to telephone a patient about. The rule: words that have been on the screen may have been
// read out, so they are never replaced until the clinician says so, and a call is recorded against them.
import { patientPath, refused } from "./api.js";
import { CALL_COUNTS } from "./delivery.js";
import { h } from "./dom.js";
import { calls } from "./drafts.js";
import { authorName, deadline, lasted, listenerName, moment, topicName } from "./format.js";
import { whileFresh } from "./live.js";
import { href } from "./navigation.js";
import { forPatient } from "./patient.js";
import { action, actions, badge, button, hint, notice, reason, words } from "./widgets.js";

/** @import { Child } from "./dom.js" */
/**
 * @typedef {object} Desk What a task needs of the page.
 * @property {import("./session.js").Session} session
 * @property {() => void} draw
 * @property {() => Promise<void>} refresh
 * @property {boolean} complete Whether the last answer held every row, so that what it lacks is settled.
 */

/** @type {Record<Wire.WorklistItem["reason"], [tone: import("./widgets.js").Tone, name: string, meaning: string]>} */
const reasons = {
  urgent: ["danger", "Urgent", "They were to be told at once, and nothing shows that they have heard it."],
  callback: ["danger", "Asked for a call", ""],
  unreadable: ["danger", "Cannot be read", ""],
  diverged: ["danger", "Device disagrees", ""],
  owed: ["warn", "Not corrected yet", "The old words have not been taken back."],
  not_received: ["warn", "Not received", "A device has not reported this change. It may be off or offline."],
  not_told: ["warn", "Not told yet", "It is on their device, but they have not heard all of it."],
  no_device: ["warn", "No device", "They can be told only by telephone."],
};

const UNREADABLE = "The relay cannot read this patient’s records, so a change may not have reached them. Check their instructions with them, and tell whoever runs the relay.";

/** @param {Wire.WorklistRow} row @returns {Wire.Patient} */
export function patientOf({ patient, patientName, born, phone, timezone }) {
  return { id: patient, name: patientName, born, phone, timezone };
}

/** Tells an item from the others in its row. @param {Wire.WorklistItem} item */
export function taskKey({ callback, topic, detail }) {
  return callback ? "callback" : topic ? `topic ${topic}` : `other ${detail}`;
}

/** All that a caller would pass on, and to whom. @param {Wire.WorklistItem} item */
function script({ state, text, endsAt, replacement, callback, held = [] }) {
  return JSON.stringify([state, text, endsAt, replacement, callback?.id, held.map((old) => [old.text, old.state, old.for])]);
}

/** @param {Child} label @param {Child[]} children */
function wording(label, ...children) {
  return h("div", {}, h("p", { class: "label" }, label), ...children);
}

/** @param {Wire.HeldWords} old @param {string | undefined} zone */
function oldWords({ text, state, label = "", listener, for: whose, call, at }, zone) {
  return wording(h("span", { class: "was" }, whose === "carer" ? "Old words, given to the carer" : "Old words"),
    state === "ended" && hint("That this had ended:"),
    state === "withdrawn" && hint(text ? "That it was withdrawn, and in the meantime:" : "That it was withdrawn."),
    text ? words(text, "old") : state !== "withdrawn" && hint("Other words, which the relay cannot show."),
    hint([call ? "By telephone" : listenerName({ label, listener }), at && moment(at, zone)].filter(Boolean).join(", ")));
}

/** @param {Wire.WorklistItem} item @param {string | undefined} zone @param {boolean} [replaced] */
function newWords({ state, text, endsAt, replacement, author = "", authorName: name }, zone, replaced) {
  return [
    state === "ended" && h("p", {}, h("strong", {}, "This has ended and no longer applies:")),
    state === "withdrawn" && h("p", {}, h("strong", {}, text ? "Withdrawn. In the meantime:" : replacement ? "Withdrawn." : "Withdrawn and not replaced.")),
    text && words(text, replaced || state === "ended" ? "void" : ""),
    replacement && h("p", {}, h("strong", {}, `Instead, follow ${topicName(replacement.topic, replacement.title)}:`)),
    replacement && words(replacement.text, replaced ? "void" : ""),
    hint([authorName({ author, authorName: name }), endsAt && state !== "withdrawn" && `End date ${deadline(endsAt, zone)}`].filter(Boolean).join(" · ")),
  ];
}

/** @param {Wire.Callback} callback @param {string | undefined} zone */
export function askedBy({ by = [], topics = [], askedAt }, zone) {
  return by.length > 0 && h("p", { "data-key": "asked" },
    `Asked through ${by.map((device) => (device.for === "carer" ? `${device.label} (a carer’s device)` : device.label)).join(" and ")}`,
    topics.length > 0 && `, about ${topics.map((topic) => topicName(topic)).join(", ")}`, askedAt && `, on ${moment(askedAt, zone)}`, ".");
}

/** The row's number is the patient's, so it must say when that is not whom to ring. @param {Wire.WorklistItem} item */
function carerLine({ reason, held = [], callback }) {
  const sources = callback ? callback.by ?? [] : held;
  const carers = sources.filter((source) => source.for === "carer");
  if (carers.length === 0) return false;
  const alone = carers.length === sources.length && (reason === "owed" || reason === "callback");
  const devices = [...new Set(carers.map(({ label }) => label))].join(" and ");
  return h("p", { "data-key": "carer" }, h("strong", {}, alone ? "Telephone the carer" : "Telephone the patient and the carer"),
    `: ${callback ? "they asked through" : "the old words came from"} ${devices}. Unsay has no number for a carer.`);
}

let tasks = 0;

export class Task {
  id = `task-${++tasks}`;
  /** The relay's latest. Absent once it no longer lists this. @type {Wire.WorklistItem | undefined} */
  latest;
  /** What has been typed. Absent while the form is closed. @type {string | undefined} */
  note;
  sending = false;
  recorded = false;
  failure = "";

  /** @param {Wire.WorklistRow} row @param {Wire.WorklistItem} item */
  constructor(row, item) {
    this.row = row;
    this.shown = this.latest = item;
  }

  /** @param {Wire.WorklistItem | undefined} item */
  update(item) {
    if (item && !this.latest) this.recorded = false; // it is waiting afresh
    this.latest = item;
    if (item && !this.changed) this.shown = item;
  }

  get changed() {
    return !!this.latest && script(this.latest) !== script(this.shown);
  }

  /** Whether a call can settle it. */
  get callable() {
    const { callback, hash, state, reason } = this.shown;
    return !!this.row.patient && !!(callback ?? (hash && state && reason !== "diverged"));
  }

  /** @param {Desk} desk @param {string | undefined} note Absent to close the form. */
  #form(desk, note) {
    [this.note, this.failure] = [note, ""];
    if (note === undefined) calls.delete(this);
    else calls.add(this);
    desk.draw();
    document.getElementById(note === undefined ? `${this.id}-call` : `${this.id}-note`)?.focus({ preventScroll: note === undefined });
  }

  /** @param {Desk} desk */
  async #record(desk) {
    if (this.sending || this.changed) return;
    const { row: { patient }, shown: { callback, topic, hash, text } } = this;
    const client = desk.session.authorFor(patient)?.client ?? desk.session.client;
    const note = this.note?.trim();
    [this.sending, this.failure] = [true, ""];
    desk.draw();
    try {
      await (callback ? client.post(patientPath(patient, "callbacks", "handled"), { id: callback.id, note })
        : client.post(patientPath(patient, "topics", topic, "handled"), { hash, text, note }));
    } catch (error) {
      this.failure = refused(error, "conflict") ? "The words have changed since you read them. Tell them the new ones." : reason(error);
    }
    if (!this.failure) calls.delete(this);
    await desk.refresh();
    this.sending = false;
    if (this.failure) return desk.draw();
    const stayed = document.getElementById(this.id)?.contains(document.activeElement);
    [this.note, this.recorded] = [undefined, true];
    desk.draw();
    if (stayed) document.getElementById(`${this.id}-outcome`)?.focus({ preventScroll: true });
  }

  /** @param {Desk} desk */
  #noteForm(desk) {
    const { callback, held = [] } = this.shown;
    const note = h("textarea", { id: `${this.id}-note`, rows: 2 }, this.note);
    note.addEventListener("input", () => (this.note = note.value));
    const save = button("Mark as handled", () => this.#record(desk), { kind: "primary" });
    save.ariaDisabled = String(this.sending || this.changed);
    return h("div", { class: "stack call", "data-key": "form" },
      h("div", { class: "field" }, h("label", { for: note.id }, "Note (optional)"), note),
      hint(callback ? "This answers the request. It does not record that they were told any words."
        : held.some((old) => old.for === "carer") ? CALL_COUNTS : "A device that is offline can still give earlier words, so warn them."),
      this.row.patientName && forPatient(patientOf(this.row)),
      actions(save, button("Cancel", () => this.sending || this.#form(desk, undefined))));
  }

  /** What has happened since it was drawn. It comes last, so that nothing moves to make room. @param {Desk} desk @param {string | undefined} zone */
  #news(desk, zone) {
    const { latest } = this;
    if (latest && this.changed) {
      const accept = () => {
        [this.shown, this.recorded, this.failure] = [latest, false, ""];
        desk.draw();
        document.getElementById(`${this.id}-${this.note === undefined ? "title" : "note"}`)?.focus();
      };
      const read = button("I have read this", accept);
      read.dataset.key = script(latest); // a further change must not take over the focused button
      return notice("danger", latest.callback?.id === this.shown.callback?.id ? "This has changed since it was shown" : "They have asked again",
        latest.callback && askedBy(latest.callback, zone),
        h("div", { class: "sides" }, latest.held?.map((old) => oldWords(old, zone)), latest.state && wording("The words now", ...newWords(latest, zone))),
        actions(read));
    }
    if (this.recorded) return notice(latest ? "warn" : "good", "Your call is recorded", latest && h("p", {}, "This is still on the worklist. Their plan shows what else it needs."));
    if (latest || this.sending) return false;
    return notice("plain", desk.complete ? "No longer waiting" : "No longer on this page",
      h("p", {}, desk.complete && "A colleague has called, a device has caught up, or the instruction has changed. ", "The words above are no longer kept up to date."));
  }

  /** @param {Desk} desk */
  draw(desk) {
    const { shown, latest, row } = this;
    const zone = row.timezone || undefined;
    const { reason: why, since, detail } = latest ?? shown;
    const [tone, name, meaning] = reasons[why] ?? ["warn", why, ""];
    const title = shown.callback ? "Call them back" : shown.topic ? topicName(shown.topic, shown.title) : "Their records";
    const about = `about ${title}, for ${row.patientName || row.patient}`;
    const replaced = !!latest && (latest.text !== shown.text || latest.state !== shown.state || latest.replacement?.text !== shown.replacement?.text);
    const present = shown.callback ? `Their plan says, on ${topicName(shown.topic, shown.title)}` : why === "diverged" ? "The relay has" : "Tell them";
    const call = button("I told them myself", () => this.changed || this.#form(desk, ""), { about });
    [call.id, call.ariaDisabled] = [`${this.id}-call`, String(this.changed)];
    return h("section", { class: `stack task ${latest ? "" : "settled"}`, id: this.id, "data-key": this.id },
      h("header", { class: "badges" }, h("h3", { id: `${this.id}-title`, tabindex: -1 }, title), badge(latest ? tone : "plain", name),
        h("span", { class: "wait" }, latest ? Date.parse(since) > 0 && `Waiting ${lasted(since)}` : "Off the list")),
      h("p", { "data-key": "meaning" }, [meaning, detail || (why === "unreadable" && UNREADABLE)].filter(Boolean).join(" ")),
      shown.callback && askedBy(shown.callback, zone),
      carerLine(shown),
      h("div", { class: "sides", "data-key": "words" },
        shown.held?.map((old) => oldWords(old, zone)),
        shown.before && wording(h("span", { class: "was" }, "Before, the plan said"), words(shown.before, "old")),
        shown.state && wording(replaced ? "Replaced: do not pass on" : !latest ? "When last listed"
          : whileFresh(h("span", {}, present), h("span", {}, "When last checked")), ...newWords(shown, zone, replaced))),
      this.note !== undefined ? this.#noteForm(desk) : actions(
        this.callable && !this.recorded && call,
        row.patient && shown.topic && action("Open the plan", href("patients", row.patient, "at", shown.topic), { about, kind: "quiet" })),
      h("div", { role: "alert", "data-key": "failure" }, this.failure && notice("danger", "Not recorded", h("p", {}, this.failure))),
      h("div", { role: "status", id: `${this.id}-outcome`, tabindex: -1, "data-key": "outcome" }, this.#news(desk, zone)));
  }
}
