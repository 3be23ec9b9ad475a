// One member: their name and patients, and what they brought in that would outlast them.
import { ask } from "../dialog.js";
import { h } from "../dom.js";
import { listing, patientLink } from "../finder.js";
import { byName, count, day, memberName, patientName, topicName } from "../format.js";
import { askCover, askRemove } from "../grant.js";
import { askInvite } from "../invite.js";
import { href, redraw } from "../navigation.js";
import { askRevoke, leftWorking } from "../revoke.js";
import { group, Roster } from "../roster.js";
import { findable } from "../search.js";
import { actions, badge, button, field, heading, hint, input, notice } from "../widgets.js";

/** @import { Entry } from "../roster.js" */

/** Each read looks through every member. */
const REFRESH_MS = 120_000;

/** @param {import("../api.js").Client} client @param {Wire.Member} member */
function askName(client, member) {
  const name = input("name", { required: true, value: member.name });
  ask({
    title: `Name of ${memberName(member)}`,
    body: [field("Their name", name, "Staff see it, also beside what they have already published. No patient’s device is sent it.")],
    verb: "Save the name",
    act: () => client.post("members", { member: member.id, action: "rename", name: name.value.trim() }),
    done: redraw,
  });
}

/** @param {import("../main.js").Visit} visit */
export async function memberPage({ session, signal, params }) {
  const { client, admin } = session;
  const roster = new Roster(session);
  /** @type {Wire.Review | undefined} */
  let review;
  const list = roster.list(async () => {
    review = await client.review(params.member);
    return { "Unused invites that may be theirs": review.spares, "They also publish as": review.own, "Colleagues whom they invited": review.staff, "Devices that they invited": review.devices };
  }, ({ id }) => review?.likelyOwn?.includes(id) && badge("warn", "Probably their own browser"));
  /** What they brought in, then the patients that they may publish for. @type {import("../finder.js").List<Entry | Wire.Patient>} */
  const withPatients = {
    ...list,
    intervalMs: REFRESH_MS,
    read: async (show) => [...await list.read(show), ...(review?.member.role === "author" && !review.member.revokedAt ? roster.patientsOf(review.member).sort(byName) : [])],
    names: (item) => ("person" in item ? list.names(item) : [findable(item)]),
    async draw(items, view) {
      const rows = items.flatMap((item) => ("person" in item ? [] : h("li", { "data-key": item.id },
        patientLink(item, href("patients", item.id, "people")),
        button("Remove", () => review && askRemove(client, review.member, item, redraw), { about: `them from ${patientName(item)}` }))));
      return [...await list.draw(items.filter((item) => "person" in item), view), rows.length > 0 && group("Their patients", rows)];
    },
  };
  const { element } = await listing(signal, withPatients);
  if (!review) return element;
  const { member } = review;
  const { role, revokedAt } = member;
  const patients = roster.patientsOf(member);
  const staff = admin && role !== "device";
  const left = leftWorking(review);
  return h("div", { class: "stack" },
    heading(memberName(member)),
    hint([topicName(role), role === "author" && count(patients.length, "patient"), `Member ${member.id}`].filter(Boolean).join(" · ")),
    revokedAt && notice(left ? "warn" : "plain", `Revoked on ${day(revokedAt)}`,
      left && h("p", {}, "Review what is below: it works until you end it. Revoke or cancel whatever you cannot vouch for. A patient’s real device should stay.")),
    actions(
      staff && button(member.name ? "Correct the name" : "Add a name", () => askName(client, member)),
      staff && role === "author" && !revokedAt && button("Cover for a colleague", () => askCover(client, member, redraw)),
      staff && !member.owner && button("Invite again", () => askInvite(session, { ...member, patients }, redraw)),
      !revokedAt && button("Revoke", () => askRevoke(session, member, role === "device" ? patients[0] : undefined, redraw), { kind: "caution" })),
    element);
}
