// One patient's devices and authors.
import { copyWarnings } from "../delivery.js";
import { askErase } from "../details.js";
import { dischargeButton, dischargedNotice } from "../discharge.js";
import { h } from "../dom.js";
import { askGrant } from "../grant.js";
import { askInvite } from "../invite.js";
import { live } from "../live.js";
import { href, redraw } from "../navigation.js";
import { patientBanner } from "../patient.js";
import { byMember, group, Roster } from "../roster.js";
import { action, actions, button, heading, notice, reason } from "../widgets.js";

const REFRESH_MS = 3000;

/** @param {import("../main.js").Visit} visit */
export function devicesPage({ session, signal, params: { patient: id } }) {
  const { client, admin } = session;
  return live(signal, REFRESH_MS, async (refresh) => {
    const [members, invites, [patient], deliveries] = await Promise.all([
      client.members({ patient: id }), client.invites(id), client.directory([id]), client.deliveries(id).catch(reason)]);
    if (!patient) return [];
    const copies = typeof deliveries === "string" ? notice("warn", "Could not check for copied devices", h("p", {}, deliveries)) : copyWarnings(deliveries, patient.timezone);
    const roster = new Roster(session, patient);
    /** @param {import("../roster.js").Person[]} people */
    const rows = (people) => people.toSorted(byMember).map((person) => roster.row(person, refresh));
    /** @param {Wire.Role} role @param {string} label */
    const invite = (role, label) => !patient.dischargedAt && button(label, () => askInvite(session, { role, patients: [patient] }, refresh));
    return [
      patientBanner(patient, "Devices"),
      heading(admin ? "Devices and authors" : "Their devices"),
      dischargedNotice(patient) || (!members.some((member) => member.role === "device" && !member.revokedAt)
        && notice("warn", "No device", h("p", {}, "Until one joins, nothing that you publish reaches this patient."))),
      copies,
      group("Devices", rows(members.filter(({ role }) => role === "device")), actions(invite("device", "Invite a device"))),
      admin && group("Authors", rows(members.filter(({ role }) => role === "author")),
        actions(invite("author", "Invite an author"), button("Grant to an author", () => askGrant(client, patient, refresh)))),
      invites.length > 0 && group("Unused device invites", rows(invites)),
      admin && actions(
        action("Read their audit trail", href("audit", id)),
        dischargeButton(session, patient, redraw),
        button("Erase this patient", () => askErase(client, patient), { kind: "caution" })),
    ];
  });
}
