// Ending a membership, with what that would leave undone or still working.
import { ask } from "./dialog.js";
import { h } from "./dom.js";
import { count, memberName, topicName } from "./format.js";
import { href } from "./navigation.js";
import { wayBackIn } from "./pages/account.js";
import { forPatient } from "./patient.js";
import { hint, notice, reason } from "./widgets.js";

/** @import { Client } from "./api.js" */

/** @type {Record<Wire.Role, string>} */
const afterRevoking = {
  device: "Once it is online it deletes the plan, and sends the patient to their care team. Until then it can still repeat what it holds, so tell the patient. It can no longer take back any words that it has already given.",
  author: "They can no longer read or publish anything. What they published still stands.",
  admin: "They can no longer read or manage anything.",
};

/** What revoking a device would leave undone. @param {Client} client @param {Wire.Member} device */
async function debts(client, device) {
  let deliveries;
  try {
    deliveries = await client.deliveries(device.patients[0] ?? "");
  } catch (error) {
    return [notice("warn", "Could not check what it still owes", h("p", {}, `${reason(error)} Look at the care plan afterwards.`))];
  }
  /** @param {(row: Wire.DeviceState) => boolean} is */
  const topics = (is) => deliveries.filter(({ receipts }) => receipts.some((row) => row.device === device.id && is(row))).map(({ title, topic }) => title ?? topicName(topic));
  const owed = topics((row) => row.owed);
  const behind = topics((row) => row.state === "pending" || row.state === "diverged").filter((topic) => !owed.includes(topic));
  return [
    owed.length > 0 && notice("danger", `It still owes a correction on: ${owed.join(", ")}`,
      h("p", {}, `Once revoked it cannot give it. Let it speak first, or tell the ${device.for ?? "patient"} yourself.`)),
    behind.length > 0 && notice("warn", `It does not have the latest version of: ${behind.join(", ")}`,
      h("p", {}, "It may have given earlier words that it has not reported.")),
  ];
}

/** What outlasts a membership, in words. @param {Wire.Review} review */
export function leftWorking({ spares, devices, staff }) {
  return [
    spares.length > 0 && `${count(spares.length, "unused invite")} that may let them back in`,
    devices.length > 0 && `${count(devices.length, "device")} that they invited`,
    staff.length > 0 && `${count(staff.length, "colleague")} whom they invited`,
  ].filter(Boolean).join(", ");
}

/**
 * A failure to find out what it would leave never stops a revocation.
 * @param {import("./session.js").Session} session @param {Wire.Member} member @param {Wire.Patient | undefined} patient A device's. @param {() => unknown} done
 */
export async function askRevoke(session, member, patient, done) {
  const { client } = session;
  const address = location.href;
  const [review, owed] = await Promise.all([client.review(member.id).catch(() => undefined), member.role === "device" && debts(client, member)]);
  // A second click, or a change of page, while that was fetched.
  if (document.querySelector("dialog[open]") || location.href !== address) return;
  const left = review && leftWorking(review);
  const self = session.admin?.member.id === member.id;
  ask({
    title: `Revoke ${memberName(member)}?`,
    body: [
      hint(`Member ${member.id}`),
      review?.lastAdmin ? notice("danger", "This is the last admin",
        h("p", {}, "Nobody will be able to add patients, invite staff or revoke them. Invite another admin first, and wait until they have joined."), wayBackIn())
        : self && notice("warn", "This is you", h("p", {}, "This browser loses its access at once. Another admin can invite you again.")),
      h("p", {}, `${afterRevoking[member.role]} Coming back takes a new invite.`),
      !!review?.own.length && h("p", {}, `They also publish as ${review.own.map(({ label }) => label).join(" and ")}, which is revoked with them.`),
      !!review?.likelyOwn?.length && notice("danger", "Their browser may go on publishing",
        h("p", {}, "An author that they invited is probably their own, but is not recorded as such. Revoke it as well.")),
      left && notice("warn", `Still working afterwards: ${left}`, h("p", {}, self ? "Review those first, or ask another admin to." : "You can review those next.")),
      !review && notice("warn", "Could not check what they leave behind",
        h("p", {}, "Look afterwards for unused invites and the devices that they invited."), member.role === "admin" && wayBackIn()),
      owed,
      patient && forPatient(patient),
    ],
    verb: "Revoke access",
    danger: true,
    act: () => client.post("members", { member: member.id, action: "revoke" }),
    done: () => (left && !self && location.hash !== `#/people/${member.id}` ? location.assign(href("people", member.id)) : done()),
  });
}
