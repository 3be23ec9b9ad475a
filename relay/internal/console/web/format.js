// Names, dates and ages, as a clinician reads them.

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** Milliseconds by which the relay's clock is ahead of this computer's. */
let skew = 0;

/** @param {string} relayTime */
export function setClock(relayTime) {
  skew = Date.parse(relayTime) - Date.now();
}

/** The relay's time. */
export function now() {
  return Date.now() + skew;
}

const ID = /^[a-z0-9][a-z0-9_-]{0,63}$/;
const ID_WORD = /[a-z0-9]+(?:-[a-z0-9]+)*/g;

/** The id that the relay makes of a typed name, as record.TopicID does. @param {string} typed */
export function idOf(typed) {
  // Letter by letter, as Go does it.
  const lower = Array.from(typed.trim().split(/\s+/).join(" "), (letter) => [...letter.toLowerCase()][0]).join("");
  if (!lower || ID.test(lower.replaceAll(" ", "_"))) return lower.replaceAll(" ", "_");
  const name = lower.normalize("NFD").replace(/([0-9])\.([0-9])/g, "$1 point $2");
  const plain = name.replaceAll("&", " and ").replaceAll("+", " plus ").replaceAll("%", " percent ").replace(/[\u0300-\u036f'‘’ʼ\p{Cf}]/gu, "");
  const id = plain.match(ID_WORD)?.join("_") ?? "";
  if (ID.test(id) && !/[\p{L}\p{N}\p{S}]/u.test(plain.replace(ID_WORD, ""))) return id;
  const fnv = new TextEncoder().encode(name).reduce((sum, byte) => Math.imul(sum ^ byte, 0x01000193) >>> 0, 0x811c9dc5);
  return `${(id || "topic").slice(0, 55)}_${fnv.toString(16).padStart(8, "0")}`;
}

/** @param {string} id @param {string} [title] */
export function topicName(id, title) {
  return title || id.charAt(0).toUpperCase() + id.slice(1).replaceAll("_", " ");
}

/** @param {number} n @param {string} noun */
export function count(n, noun) {
  return `${n} ${noun}${n === 1 ? "" : "s"}`;
}

/** "25 September 2026". @param {string | number} time @param {string} [timeZone] */
export function day(time, timeZone) {
  return new Date(time).toLocaleDateString("en-GB", { day: "numeric", month: "long", year: "numeric", timeZone });
}

/** "25 September 2026 at 14:05 BST". @param {string | number} time @param {string} [timeZone] */
export function moment(time, timeZone) {
  const clock = new Date(time).toLocaleTimeString("en-GB", { hour: "2-digit", minute: "2-digit", timeZoneName: "short", timeZone });
  return `${day(time, timeZone)} at ${clock}`;
}

/** A review or end date. A bare date is stored as its last second. @param {string} time @param {string} [timeZone] */
export function deadline(time, timeZone) {
  const bare = new Date(time).toLocaleTimeString("en-GB", { timeZone }) === "23:59:59";
  return bare ? day(time, timeZone) : moment(time, timeZone);
}

/** "20 minutes". @param {string} since */
export function lasted(since) {
  const age = now() - Date.parse(since);
  if (age < MINUTE) return "under a minute";
  if (age < 2 * HOUR) return count(Math.floor(age / MINUTE), "minute");
  if (age < 2 * DAY) return count(Math.floor(age / HOUR), "hour");
  return count(Math.floor(age / DAY), "day");
}

/** @param {string} time */
export function ago(time) {
  return now() - Date.parse(time) < MINUTE ? "just now" : `${lasted(time)} ago`;
}

/** Orders text as people do: "Exercise 2" before "Exercise 10", whatever the case and accents. */
export const natural = new Intl.Collator("en-GB", { numeric: true }).compare;

/** @param {Wire.Patient} a @param {Wire.Patient} b */
export function byName(a, b) {
  return natural(a.name, b.name) || natural(a.id, b.id);
}

/** @typedef {{topic: string, title?: string}} Titled */

/** @param {Titled} a @param {Titled} b */
export function byTopic(a, b) {
  return natural(topicName(a.topic, a.title), topicName(b.topic, b.title));
}

/** @param {Wire.Patient} patient */
export function born(patient) {
  return patient.born ? `born ${day(patient.born, "UTC")}` : "date of birth not recorded";
}

/** Always with the ID: two people can share a name, and a birthday too. @param {Wire.Patient} patient */
export function patientName(patient) {
  return patient.name ? `${patient.name}, ${born(patient)}, ID ${patient.id}` : `Patient ${patient.id}`;
}

/** Who they are, then what the patient hears: "Priya Shah (Your physio)". @param {{label: string, name?: string}} member */
export function memberName({ label, name }) {
  return name && name !== label ? `${name} (${label})` : label;
}

/** @param {{author: string, authorName?: string}} revision */
export function authorName({ author, authorName: name }) {
  return memberName({ label: author, name });
}

/** @param {{label: string, listener?: string}} who */
export function listenerName({ label, listener }) {
  return listener && listener !== "default" ? `${label} (${listener})` : label;
}
