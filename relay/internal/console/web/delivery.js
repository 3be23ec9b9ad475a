// How far a change has got, in words that claim no more than the receipts do.
import { patientPath } from "./api.js";
import { ask } from "./dialog.js";
import { h } from "./dom.js";
import { listenerName, moment, topicName } from "./format.js";
import { forPatient, instruction } from "./patient.js";
import { badge, field, hint, notice } from "./widgets.js";

/** @import { Session } from "./session.js" */
/** @import { Child } from "./dom.js" */
/** @import { Tone } from "./widgets.js" */

/** @type {Record<Wire.Status, [Tone, string, string]>} */
const statuses = {
  diverged: ["danger", "Device disagrees", "A device holds words that the relay has lost, and will not move on until an author decides."],
  no_device: ["warn", "No device", "This patient has no device, so Unsay cannot tell them."],
  not_received: ["warn", "Not received", "A device has not received this. It may be switched off or offline, and may still give earlier words."],
  owed: ["warn", "Not corrected yet", "The patient may still be following the earlier words."],
  not_told: ["plain", "Not told yet", "It is on the device, but nobody has asked about it."],
  delivered: ["good", "Delivered", ""],
  superseded: ["plain", "Replaced", ""],
};

/** @type {Record<Wire.ReceiptState, string>} */
const receipts = {
  pending: "Pending: not received",
  received: "Received, not said yet",
  not_told: "Received, never asked about",
  not_needed: "Already had these words",
  given: "Given to the assistant, which does not report playback",
  played: "Played to the end",
  interrupted: "Cut short while playing",
  superseded: "Replaced before it was said",
  diverged: "Holds different words",
};

/** @param {Wire.Delivery} delivery @returns {[Tone, string, string]} */
export function standing(delivery) {
  const [tone, name, meaning] = statuses[delivery.status] ?? ["warn", delivery.status, ""];
  if (delivery.overdue) return ["danger", name, meaning];
  const states = delivery.receipts.map((receipt) => receipt.state);
  if (delivery.status === "delivered" && states.includes("given") && !states.includes("played")) return [tone, "Given to the assistant", ""];
  return [delivery.handled && tone === "warn" ? "plain" : tone, name, meaning];
}

/** Who was told, and when. @param {Wire.Delivery} delivery @param {string} zone */
export function receiptList({ receipts: states, handled }, zone) {
  return (states.length > 0 || handled) && h("ul", { class: "receipts" },
    states.map((receipt) => h("li", {},
      h("strong", {}, listenerName(receipt)), " ",
      h("span", {}, receipts[receipt.state] ?? receipt.state, receipt.owed && ". A correction is owed"), " ",
      receipt.at && h("span", { class: "hint" }, moment(receipt.at, zone)))),
    handled && h("li", {},
      h("strong", {}, handled.by), " ",
      h("span", {}, "Told the patient directly", handled.note && `: “${handled.note}”`), " ",
      h("span", { class: "hint" }, moment(handled.at, zone))));
}

/** @param {Wire.Delivery | undefined} delivery Absent while the receipts lag the plan. @param {string} zone @param {Child} [remedy] */
export function deliveryPanel(delivery, zone, remedy) {
  const [tone, name, meaning] = delivery ? standing(delivery) : /** @type {const} */ (["plain", "Delivery not known yet", ""]);
  return h("div", { class: `delivery ${tone}`, "data-key": "delivery" },
    h("p", { role: "status", class: "standing" },
      delivery?.overdue && badge("danger", "Overdue: telephone the patient"), " ",
      badge(tone, name), " ",
      delivery?.handled && badge("good", "Handled"), " ",
      h("span", { "data-key": "meaning" }, meaning)),
    delivery && receiptList(delivery, zone),
    remedy);
}

/** Both wordings. @param {Wire.Divergence[]} diverged @param {Wire.Revision | undefined} current @param {string} zone */
export function divergence(diverged, current, zone) {
  /** @param {string} holder @param {Wire.Revision} revision */
  const wording = (holder, revision) => h("div", {},
    h("p", {}, h("strong", {}, `${holder} has this`)), instruction(revision), hint(`${revision.author}, ${moment(revision.writtenAt, zone)}`));
  return notice("danger", "The device and the relay hold different words",
    hint("This follows a restored backup or a failover. The patient is being told to ask their care team."),
    h("div", { class: "sides" },
      diverged.map(({ label, held }) => wording(label, held)),
      current ? wording("The relay", current) : h("p", {}, h("strong", {}, "The relay"), " has nothing on this topic.")));
}

/**
 * Records that the patient was told by other means. It names the revision on the screen, so
 * the relay refuses it if the words have changed since.
 * @param {Session} session @param {Wire.Patient} patient @param {Wire.Revision} revision @param {() => unknown} done
 */
export function askHandled(session, patient, revision, done) {
  const note = h("textarea", { name: "note", rows: 2 });
  const client = session.authorFor(patient.id)?.client ?? session.client;
  ask({
    title: `Told them yourself: ${topicName(revision.topic)}`,
    body: [
      instruction(revision),
      field("Note (optional)", note, "For example: telephoned, spoke to her son."),
      hint("This stops the change being overdue. The device still gives any correction that it owes."),
      hint("A device that has not received the change can still give earlier words, so warn the patient."),
      forPatient(patient),
    ],
    verb: "Mark as handled",
    act: () => client.post(patientPath(patient.id, "topics", revision.topic, "handled"), { hash: revision.hash, note: note.value.trim() }),
    done,
  });
}
