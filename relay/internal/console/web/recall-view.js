// Draws a recall's patients, and counts who has been told without claiming more than the relay knows.
import { askHandled, deliveryPanel } from "./delivery.js";
import { h } from "./dom.js";
import { late, standing } from "./evidence.js";
import { ago, count, listenerName, now, patientName, topicName } from "./format.js";
import { whileFresh } from "./live.js";
import { href } from "./navigation.js";
import { dates, instruction, phoneLink, stateBadges } from "./patient.js";
import { findingList } from "./preview.js";
import { byPatient } from "./recall.js";
import { byline, vouchesFor } from "./revision.js";
import { timeline } from "./timeline.js";
import { action, actions, badge, button, hint, notice, words } from "./widgets.js";

/** @import { Case } from "./recall.js" */
/** @import { Session } from "./session.js" */

const SLOW_TURN_MS = 10_000;

/** What a patient's count rests on, weakest first. */
const GROUNDS = {
  call: "to telephone",
  unknown: "not known yet",
  waiting: "not told yet",
  given: "given to an assistant that does not report whether it spoke",
  announced: "announced, with nothing to show that it played to the end",
  handled: "told by the care team",
  played: "played to the end or acknowledged",
};

/** @param {Case} one */
const deliveryOf = ({ delivery, revision }) => (delivery && vouchesFor(delivery, revision) ? delivery : undefined);

/** @param {Case} one @returns {keyof typeof GROUNDS} */
function ground(one) {
  const delivery = deliveryOf(one);
  if (!delivery) return one.delivery && late(one.delivery) ? "call" : "unknown";
  const { status, evidence = "given", handled, tell } = delivery;
  if (late(delivery) || (status === "no_device" && !handled)) return "call";
  if (status === "delivered" && (evidence === "played" || evidence === "acknowledged")) return "played";
  if (handled) return "handled";
  if (status !== "delivered") return "waiting";
  return tell === "now" ? "call" : evidence === "announced" ? "announced" : "given";
}

/** @param {Case} one */
const planOf = ({ patient, revision }) => href("patients", patient.id, "at", revision.topic);

/** "Told 31 of 40". A patient counts as their least-told instruction does. @param {Case[]} cases */
export function tally(cases) {
  const order = Object.keys(GROUNDS);
  const spoken = cases.filter(({ revision }) => revision.audience === "user");
  const patients = byPatient(spoken).filter((own) => own.some(({ done }) => done)).map((own) => {
    const [weakest] = own.filter(({ done }) => done).sort((a, b) => order.indexOf(ground(a)) - order.indexOf(ground(b)));
    return { one: weakest, ground: ground(weakest) };
  });
  const open = byPatient(cases.filter(({ done }) => !done)).length;
  const calls = patients.filter((it) => it.ground === "call");
  const told = patients.filter((it) => order.indexOf(it.ground) >= order.indexOf("given")).length;
  const oldest = spoken.reduce((least, { checkedAt = least }) => Math.min(least, checkedAt), now());
  return [
    h("div", { role: "status", "data-key": "count" },
      whileFresh(h("p", { class: "told" }, `Told ${told} of ${patients.length}`), h("p", { class: "told", "data-key": "unknown" }, "Not known now")),
      open > 0 && h("p", { "data-key": "open" }, h("strong", {}, `${count(open, "patient")} not done`), `: still with these words, and listed below.`)),
    ...whileFresh(h("ul", { class: "remarks", "data-key": "grounds" }, Object.entries(GROUNDS).reverse().map(([name, meaning]) => {
      const n = patients.filter((it) => it.ground === name).length;
      return n > 0 && h("li", {}, `${n} ${meaning}`);
    }))),
    now() - oldest > SLOW_TURN_MS && hint(`Patients are checked in turn. The oldest check was ${Math.round((now() - oldest) / 1000)} seconds ago.`),
    calls.length > 0 && h("div", { "data-key": "calls" }, notice("danger", "Telephone these patients", h("ul", { class: "calls" }, calls.map(({ one }) =>
      h("li", { "data-key": one.patient.id }, h("a", { href: planOf(one) }, patientName(one.patient)), " ", phoneLink(one.patient), " ",
        one.delivery && h("span", { class: "hint" }, standing(one.delivery)[1])))))),
  ];
}

/** @param {Case} one @param {import("./dom.js").Child[]} marks */
function title({ revision }, ...marks) {
  return h("p", { class: "badges", "data-key": "title" }, h("strong", {}, topicName(revision.topic, revision.title)), stateBadges(revision), ...marks);
}

/** @param {Wire.Preview} preview @param {string} zone */
function outcome({ claims, findings, blocked, listeners, answer }, zone) {
  const heard = listeners.filter(({ speech }) => speech);
  return h("div", { class: "stack result", "data-key": "outcome" },
    findingList(findings, !blocked),
    claims.audience === "assistant" ? hint("A note for the assistant. It is never spoken.") : [
      listeners.length === 0 && h("p", {}, badge("warn", "No device"), " You will have to tell them yourself."),
      ...heard.flatMap((listener) => [hint(`${listenerName(listener)} will say:`), words(listener.speech ?? "", "speech retraction")]),
      ...(heard.length > 0 ? [] : [hint("Anyone who asks will hear:"), words(answer, "speech")]),
    ],
    dates(claims, zone).map((date) => hint(`${date} is kept.`)));
}

/** An instruction that still has the words. @param {Case} one @param {boolean} signable */
export function openCase(one, signable) {
  const { patient: { timezone: zone }, revision, where, before, preview, signed, problem } = one;
  return [
    h("div", { class: "stack", "data-key": "present" },
      title(one, where === "stage" && badge("warn", "Only a later stage has these words, but today’s would go too"), where === "name" && badge("warn", "Only its name has these words"),
        !!before && badge("plain", "Changed lately, and still has these words")),
      instruction(revision),
      timeline(revision, zone, { onward: true }),
      byline(revision, ago(revision.writtenAt), zone),
      !signable && h("p", {}, "You cannot publish for this patient."),
      problem && notice("danger", "Left as it is", h("p", {}, problem)),
      signed && notice("warn", signed.tried ? "Sent, with no answer yet: it is not known whether this is done" : "Signed, and not sent yet"),
      actions(action("Open the plan", planOf(one), { kind: "quiet", about: `of ${patientName(one.patient)}` }))),
    preview && outcome(preview, zone),
  ];
}

/** An instruction that has been changed. @param {Case} one @param {Session} session @param {() => unknown} refresh */
export function doneCase(one, session, refresh) {
  const { patient, revision, before, where } = one;
  const delivery = deliveryOf(one);
  return [
    h("div", { class: "stack", "data-key": "present" },
      title(one, where === "text" && badge("warn", "Its words still match: read them")),
      instruction(revision),
      before && hint("Before: ", h("q", {}, before)),
      byline(revision, ago(revision.writtenAt), patient.timezone)),
    revision.audience === "user" && (one.delivery && !delivery
      ? notice("warn", "This has changed again since", actions(action("Open the plan", planOf(one), { about: `of ${patientName(patient)}` })))
      : deliveryPanel(delivery, patient.timezone, delivery && !["played", "handled"].includes(ground(one))
        && actions(button("I told them myself", () => askHandled(session, patient, revision, delivery, refresh), { about: patientName(patient) })))),
  ];
}
