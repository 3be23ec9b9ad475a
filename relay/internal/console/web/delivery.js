// Shows how far a change has got, and records a call.
import { patientPath } from "./api.js";
import { ask } from "./dialog.js";
import { h } from "./dom.js";
import { lapses, late, rowMeaning, standing, whomToCall } from "./evidence.js";
import { listenerName, memberName, moment, topicName } from "./format.js";
import { whileFresh } from "./live.js";
import { dates, forPatient, instruction } from "./patient.js";
import { byline } from "./revision.js";
import { timeline } from "./timeline.js";
import { badge, field, hint, notice, words } from "./widgets.js";

/** @import { Session } from "./session.js" */
/** @import { Child } from "./dom.js" */

/** For a call to a carer, since the relay has one kind of call. */
export const CALL_COUNTS = "The call counts as telling the patient too, so make sure that they know. A device that is offline can still give earlier words.";

/** @param {{for?: string}} device */
export function carerBadge(device) {
  return device.for === "carer" && badge("plain", "Carer’s device");
}

/** Who was told, and when: by each device, then in each call. @param {Wire.Delivery} delivery @param {string} zone */
export function receiptList({ receipts, handled, calls = [] }, zone) {
  // In a history, the call that stands may be listed under the version that was re-confirmed.
  /** @type {Wire.Call[]} */
  const told = handled && !calls.some((call) => call.at === handled.at) ? [handled, ...calls] : calls;
  return receipts.length + told.length > 0 && h("ul", { class: "receipts" },
    receipts.map((row) => h("li", {},
      h("strong", {}, listenerName(row)), " ", carerBadge(row), " ",
      !!row.stage && badge("plain", `Stage ${row.stage}`), " ",
      h("span", {}, rowMeaning(row)), " ",
      row.at && h("span", { class: "hint" }, moment(row.at, zone)))),
    told.map((call) => h("li", {},
      h("strong", {}, memberName({ label: call.by, name: call.byName })), " ",
      h("span", {}, "Told the patient directly", call.note && `: “${call.note}”`), " ",
      h("span", { class: "hint" }, moment(call.at, zone)), " ",
      call.lapsed && h("em", {}, `No longer counts: ${lapses[call.lapsed] ?? call.lapsed}.`))));
}

/** @param {Wire.Delivery | undefined} delivery Absent while the receipts lag the plan. @param {string} zone @param {Child} [remedy] */
export function deliveryPanel(delivery, zone, remedy) {
  const [tone, name, meaning] = delivery ? standing(delivery) : /** @type {const} */ (["plain", "Delivery not known yet", ""]);
  const caveats = [
    delivery?.tell === "now" && (delivery.status === "delivered" ? "It is urgent, so that is not enough: telephone." : "It is urgent: they are to be told now."),
    delivery?.unconfirmed && "The relay was restored from a backup, and a device has not reported since, so the patient may have been told something else. Have it switched on, or telephone.",
    delivery?.overdue && delivery.handled && delivery.status !== "diverged" && "The end date has changed since the call. Tell them the new one.",
  ];
  const state = h("p", { role: "status", class: "standing" },
    delivery && late(delivery) && badge("danger", `Overdue: telephone ${whomToCall(delivery)}`), " ",
    badge(tone, name), " ",
    delivery?.handled && !delivery.overdue && badge("good", "Handled"), " ",
    h("span", { "data-key": "meaning" }, [meaning, ...caveats].filter(Boolean).join(" ")));
  const receipts = delivery && receiptList(delivery, zone);
  const unknown = h("p", { "data-key": "unknown" }, badge("warn", "Not known now"), " These words may have changed since this page last heard from the relay.");
  return h("div", { class: `delivery ${tone}`, "data-key": "delivery" },
    tone === "warn" || tone === "danger" ? [state, receipts] : [...whileFresh(state, unknown), ...(receipts ? whileFresh(receipts) : [])],
    remedy);
}

/** Warns of each device whose home was found running twice. @param {Wire.Delivery[]} deliveries @param {string} zone @param {Child} [remedy] */
export function copyWarnings(deliveries, zone, remedy) {
  const copied = new Map(deliveries.flatMap(({ receipts }) => receipts).filter((row) => row.copiedAt && !row.revoked).map((row) => [row.device, row]));
  if (copied.size === 0) return false;
  return h("div", { "data-key": "copies" }, notice("danger", "Two copies of one device were found running",
    [...copied.values()].map(({ label, copiedAt = "" }) => h("p", {}, h("strong", {}, label), `, on ${moment(copiedAt, zone)}.`)),
    h("p", {}, "Its folder was copied, so someone else may have the plan, and a copy that is offline can give old words unseen. Revoke it, then give each real device an invite of its own."),
    remedy));
}

/** Both wordings. @param {Wire.Divergence[]} diverged @param {Wire.Revision | undefined} current @param {string} zone */
export function divergence(diverged, current, zone) {
  /** @param {string} holder @param {Wire.Revision} revision */
  const wording = (holder, revision) => h("div", {},
    h("p", {}, h("strong", {}, `${holder} has this`)), instruction(revision), timeline(revision, zone, { onward: true }),
    byline(revision, moment(revision.writtenAt, zone), zone));
  return notice("danger", "The device and the relay hold different words",
    hint("This follows a restored backup or a failover. The patient is being told to ask their care team."),
    h("div", { class: "sides" },
      diverged.map(({ label, held }) => wording(label, held)),
      current ? wording("The relay", current) : h("p", {}, h("strong", {}, "The relay"), " has nothing on this topic.")));
}

/**
 * Records that the patient was told by other means. It names the revision and the words on the screen, so
 * the relay refuses it if the words have changed since.
 * @param {Session} session @param {Wire.Patient} patient @param {Wire.Revision} revision @param {Wire.Delivery} delivery @param {() => unknown} done
 * @param {Wire.Revision[]} [topics] The plan, for the words that replace a withdrawn instruction.
 */
export function askHandled(session, patient, revision, delivery, done, topics = []) {
  const instead = topics.find(({ topic, state }) => topic === revision.replacedBy && state === "active");
  const whom = whomToCall(delivery);
  const note = h("textarea", { name: "note", rows: 2 });
  const client = session.authorFor(patient.id)?.client ?? session.client;
  ask({
    title: `Told them yourself: ${topicName(revision.topic, revision.title)}`,
    body: [
      instruction(revision, topics),
      instead && [hint("Tell them to follow this instead, and record that call on its own card too:"), words(instead.text)],
      dates(revision, patient.timezone).map((date) => hint(date)),
      whom !== "the patient" && h("p", {}, h("strong", {}, `Telephone ${whom}`), ": a carer’s device gave the old words."),
      field("Note (optional)", note, "For example: telephoned, spoke to her son."),
      hint("This stops the change being overdue. The device still gives any correction that it owes."),
      hint(whom === "the patient" ? "A device that has not received the change can still give earlier words, so warn the patient." : CALL_COUNTS),
      forPatient(patient),
    ],
    verb: "Mark as handled",
    act: () => client.post(patientPath(patient.id, "topics", revision.topic, "handled"), { hash: revision.hash, text: revision.text, note: note.value.trim() }),
    done,
  });
}
