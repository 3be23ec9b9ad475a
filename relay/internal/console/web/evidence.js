// What a delivery and its rows mean, in words that claim no more than the relay knows.
// unsayctl's evidence.go says the same at a terminal.

/** @import { Tone } from "./widgets.js" */
/** @typedef {[tone: Tone, name: string, meaning: string]} Headline */
/** @typedef {NonNullable<Wire.Delivery["evidence"]>} Evidence */

const IF_URGENT = "If it cannot wait, telephone.";

/** @type {Record<Evidence, Headline>} */
const delivered = {
  given: ["plain", "Given to the assistant", "It rests on an assistant that does not report whether it spoke. If it matters, check with the patient."],
  announced: ["plain", "Announced", "It was sent to a loudspeaker while they were near. Nothing shows that it played to the end. If it matters, check with the patient."],
  played: ["good", "Delivered: played to the end", ""],
  acknowledged: ["good", "Delivered: acknowledged", "The listener said that they heard it."],
};

/** @type {Record<Evidence, string>} */
const grounds = {
  given: "given to the assistant, which does not report playback",
  announced: "announced while they were near",
  played: "played to the end",
  acknowledged: "acknowledged by the listener",
};

/** @type {Record<Wire.ReceiptState, string>} */
const states = {
  pending: "pending: has not received this version",
  received: "received, not said yet",
  not_told: "received, never asked about",
  not_needed: "already had these words",
  given: grounds.given,
  playing: "playing now",
  played: grounds.played,
  interrupted: "cut short, never reported as finished, or said to a room that may have been empty",
  superseded: "replaced before it was said",
  diverged: "holds different words",
};

/** @type {Record<NonNullable<Wire.Call["lapsed"]>, string>} */
export const lapses = {
  words_changed: "the words have changed since",
  ended: "the end date has passed since",
  other_words: "a device has since reported giving other words",
  device_ended: "a device that missed the new end date has since ended it",
  device_moved_on: "a device that missed a change has since started an old stage",
};

/** Whether what a row's listener hears counts as telling the patient. @param {Wire.DeviceState} row */
const toPatient = (row) => !row.for || (row.for === "patient" && (row.listener ?? "default") === "default");

/** Whether a row is of a device that can still report. @param {Wire.DeviceState} row */
const enrolled = (row) => !!row.device && !row.revoked;

/** @param {Wire.Delivery} delivery */
const patientTold = ({ receipts, handled }) => !!handled || receipts.some((row) => toPatient(row) && row.evidence);

/** Who needs the call. @param {Wire.Delivery} delivery */
export function whomToCall(delivery) {
  const owing = delivery.receipts.filter((row) => row.owed);
  if (!owing.some((row) => row.for === "carer")) return "the patient";
  const behind = delivery.receipts.some((row) => row.for !== "carer" && (row.owed || row.state === "pending" || row.state === "diverged"));
  return patientTold(delivery) && !behind && !delivery.tell && !delivery.unconfirmed ? "the carer" : "the patient and the carer";
}

/** @param {Wire.Delivery} delivery @returns {Headline} */
function owed(delivery) {
  const { receipts, handled } = delivery;
  const owing = receipts.filter((row) => row.owed);
  if (handled && owing.length === 0) return ["plain", "Corrected by the care team", "The call alone put this right. Nothing more is needed."];
  if (owing.length === 0 || owing.some((row) => row.for !== "carer")) {
    return ["warn", "Not corrected yet", handled ? "The patient was told directly, but a device’s earlier words have not been taken back."
      : `The patient may still be following the earlier words. ${IF_URGENT}`];
  }
  return ["warn", patientTold(delivery) ? "Carer not corrected yet" : "Patient not told, carer not corrected", `A carer may still be following the earlier words. ${IF_URGENT}`];
}

/** @param {Wire.Delivery} delivery @returns {Headline} */
function untold({ receipts, handled, tell }) {
  const own = receipts.filter(toPatient).map((row) => row.state);
  const others = receipts.filter((row) => !toPatient(row) && row.evidence);
  if (own.includes("playing")) return ["plain", "Playing now", "The device has yet to report that it finished."];
  if (handled) return ["plain", "Told by the care team", "No device has told the patient all of it."];
  if (own.includes("interrupted")) return ["warn", "Heard in part", `The answer was cut short, never reported as finished, or said to a room that may have been empty, so they may have missed some or all of it. ${IF_URGENT}`];
  if (others.length > 0) return ["warn", "Patient not told", `Only ${others.every((row) => row.for === "carer") ? "a carer’s device" : "another listener"} has had it. ${IF_URGENT}`];
  if (tell === "asked") return ["plain", "Not told yet", "It is on the device, and waits for the patient to ask."];
  return ["plain", "Not told yet", "It is on the device, but has not been said to the patient."];
}

/** @param {Wire.Delivery} delivery @returns {Headline} */
function headline(delivery) {
  switch (delivery.status) {
    case "diverged": return ["danger", "Device disagrees", "A device holds words that the relay has lost, and will not move on until an author decides."];
    case "no_device": return ["warn", "No device", "This patient has no device, so Unsay cannot tell them."];
    case "not_received":
      if (delivery.unconfirmed && !delivery.receipts.some((row) => enrolled(row) && row.state === "pending")) return ["warn", "Unconfirmed", ""];
      return ["warn", "Not received", `A device has not received these words, or their latest dates. It may be off or offline, and may still give earlier words or keep to earlier dates. ${IF_URGENT}`];
    case "owed": return owed(delivery);
    case "not_told": return untold(delivery);
    case "delivered": return delivered[delivery.evidence ?? "given"] ?? delivered.given;
    case "superseded": return ["plain", "Replaced", ""];
    default: return ["warn", delivery.status, ""];
  }
}

/** Whether someone should telephone. Words that can wait for a question are on no worklist, however long they wait. @param {Wire.Delivery} delivery */
export const late = ({ overdue, routine }) => overdue && !routine;

/** @param {Wire.Delivery} delivery @returns {Headline} */
export function standing(delivery) {
  const [tone, name, meaning] = headline(delivery);
  return [late(delivery) ? "danger" : delivery.handled && tone === "warn" ? "plain" : tone, name, meaning];
}

/** What one row shows, and for words that no device will take back, what to do. @param {Wire.DeviceState} row */
export function rowMeaning(row) {
  if (row.call) return "The care team told the patient other words. Telephone again, unless a device corrects them first.";
  if (!row.device) return "The patient may hold other words that it does not show. Tell them yourself, and record it.";
  if (row.revoked && row.owed) return `Gave other words, and can no longer take them back. Tell ${row.for === "carer" ? "the carer" : "the patient"} yourself, and record it.`;
  let text = states[row.state] ?? row.state;
  const rests = row.evidence && (grounds[row.evidence] ?? row.evidence);
  if (rests && rests !== text) {
    if (row.state === "not_needed") text += `: ${rests}`;
    else if (row.state !== "given" && row.state !== "played") text += `. Before that: ${rests}`;
    else if (row.evidence === "given") text += `, but the correction was only ${rests}`;
    else text = row.state === "given" && row.evidence === "played" ? `${text}. Before that: ${rests}` : rests;
  }
  if (row.ended) text = `news that it has ended: ${text}`;
  return text.charAt(0).toUpperCase() + text.slice(1) + (row.owed ? ". A correction is owed" : "");
}
