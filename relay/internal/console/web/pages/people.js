// Everyone with access, and every invite that would give it.
import { h } from "../dom.js";
import { listing } from "../finder.js";
import { askInvite } from "../invite.js";
import { Roster } from "../roster.js";
import { button, heading, hint } from "../widgets.js";

const TITLES = { invite: "Unused invites", admin: "Admins", author: "Authors", device: "Devices", revoked: "Revoked" };

/** @param {import("../main.js").Visit} visit */
export async function peoplePage({ session, signal }) {
  const { client, admin } = session;

  /** @param {string} show */
  async function read(show) {
    const staffOnly = admin && (show === "admin" || show === "author");
    const [invites, members] = await Promise.all([client.invites(), show === "invite" ? [] : client.members(staffOnly ? { staff: "true" } : undefined)]);
    return Object.fromEntries(Object.entries(TITLES).filter(([kind]) => !show || kind === show).map(([kind, title]) =>
      [title, kind === "invite" ? invites : members.filter(({ role, revokedAt }) => kind === (revokedAt ? "revoked" : role))]));
  }

  const { element, again } = await listing(signal, { ...new Roster(session).list(read), choices: { "": "Everyone", ...TITLES } });
  return h("div", { class: "stack" },
    heading("People and devices",
      admin && [button("Invite an author", () => askInvite(session, { role: "author" }, again)), button("Invite an admin", () => askInvite(session, { role: "admin" }, again))]),
    hint("To invite a device, or to grant one patient, open that patient and choose Devices."),
    element);
}
