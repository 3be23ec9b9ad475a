// Members, for the whole relay or for one patient: inviting, granting, revoking, and erasing the patient.
import { patientPath } from "../api.js";
import { carerBadge, copyWarnings } from "../delivery.js";
import { ask } from "../dialog.js";
import { h } from "../dom.js";
import { count, day, moment, nameAndBirth, now, topicName } from "../format.js";
import { askInvite } from "../invite.js";
import { live } from "../live.js";
import { href } from "../navigation.js";
import { pager } from "../pager.js";
import { forPatient, patientBanner } from "../patient.js";
import { action, actions, badge, button, field, heading, hint, input, notice, reason } from "../widgets.js";

/** @import { Client } from "../api.js" */
/** @import { Child } from "../dom.js" */

const REFRESH_MS = 3000;
const EVERYONE_MS = 15_000;
/** Of one author's. */
const MOST_PATIENTS = 10;

/** @type {Record<Wire.Role, string>} */
const afterRevoking = {
  device: "Once it is online it deletes the plan, and sends the patient to their care team. Until then it can still repeat what it holds, so tell the patient. It can no longer take back any words that it has already given.",
  author: "They can no longer read or publish anything. What they published still stands.",
  admin: "They can no longer read or manage anything.",
};

/** What revoking a device would leave undone. A failure to find out must not stop it being revoked. @param {Client} client @param {Wire.Member} device */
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

/** @param {Client} client @param {Wire.Member} member @param {Child} whose @param {() => unknown} done */
async function askRevoke(client, member, whose, done) {
  const warnings = member.role === "device" && await debts(client, member);
  if (document.querySelector("dialog[open]")) return; // a second click while that was fetched
  ask({
    title: `Revoke ${member.label}?`,
    body: [h("p", {}, `${afterRevoking[member.role]} Coming back takes a new invite.`), warnings, whose],
    verb: "Revoke access", danger: true, done,
    act: () => client.post("members", { member: member.id, action: "revoke" }),
  });
}

/** @param {Client} client @param {Wire.Member} member @param {Wire.Patient} patient @param {() => unknown} done */
function askRemove(client, member, patient, done) {
  ask({
    title: `Remove ${member.label} from this patient?`,
    body: [h("p", {}, "They keep their other patients. What they published still stands."), forPatient(patient)],
    verb: "Remove them", danger: true, done,
    act: () => client.post("members", { member: member.id, action: "revoke", patient: patient.id }),
  });
}

/** @param {Client} client @param {Wire.Patient} patient @param {() => unknown} done */
function askGrant(client, patient, done) {
  const member = h("select", { name: "member", required: true }, h("option", { value: "" }, "Looking for authors…"));
  client.members({ staff: "true" }).then((staff) => {
    const others = staff.filter(({ role, revokedAt, patients }) => role === "author" && !revokedAt && !patients.includes(patient.id));
    member.replaceChildren(h("option", { value: "" }, others.length > 0 ? "Choose an author" : "There is no other author: invite one"),
      ...others.sort((a, b) => a.label.localeCompare(b.label)).map(({ id, label }) => h("option", { value: id }, `${label} (${id})`)));
  }, (error) => member.after(notice("danger", "Could not list the authors", h("p", {}, reason(error)))));
  ask({
    title: "Grant this patient to an author",
    body: [field("Author", member, "They will be able to read and change this plan."), forPatient(patient)],
    verb: "Grant access", done,
    act: () => client.post("members", { member: member.value, action: "grant", patient: patient.id }),
  });
}

/** @param {Client} client @param {Wire.Patient} patient */
function askErase(client, patient) {
  const typed = input("id", { required: true });
  ask({
    title: "Erase this patient for good?",
    body: [
      h("p", {}, "Their plan, history and receipts are deleted, and their devices revoked. This cannot be undone. Backups made earlier still hold them."),
      field(`Type their ID, ${patient.id}, to go ahead`, typed),
      forPatient(patient),
    ],
    verb: "Erase for good", danger: true,
    act: async () => {
      if (typed.value.trim() !== patient.id) throw new Error(`That is not this patient’s ID. Type ${patient.id}, or cancel.`);
      await client.send("DELETE", patientPath(patient.id));
    },
    done: () => location.assign(href("patients")),
  });
}

/** @param {import("../main.js").Visit} visit */
export async function peoplePage({ session, signal, params }) {
  const { client, admin, author } = session;
  const patient = params.patient ? (await client.plan(params.patient)).patient : undefined;
  const patients = new Map((patient ? [patient] : await client.directory()).map((each) => [each.id, each]));

  /** @param {Wire.Member} member @param {() => unknown} refresh */
  function row(member, refresh) {
    const granted = member.patients.flatMap((id) => patients.get(id) ?? []);
    const whose = member.role === "device" && granted.map(forPatient);
    const about = member.label;
    return h("li", { "data-key": member.id },
      h("div", {},
        h("p", { class: "badges" }, h("strong", {}, member.label), " ",
          [admin, author].some((own) => own?.member.id === member.id) && badge("plain", "This browser"),
          member.for === "patient" && badge("plain", "Patient’s device"), carerBadge(member),
          member.role === "device" && !member.for && badge("plain", "Counts as the patient’s"),
          member.unreadable && !member.revokedAt && badge("danger", "Damaged record: revoke, and invite again"),
          member.internal && badge("plain", "Gets internal notes")),
        !patient && granted.slice(0, MOST_PATIENTS).map((each) => h("p", {}, h("a", { href: href("patients", each.id, "people") }, each.name ? nameAndBirth(each) : `Patient ${each.id}`))),
        granted.length > MOST_PATIENTS && h("p", {}, `and ${count(granted.length - MOST_PATIENTS, "other patient")}`),
        hint(Date.parse(member.joinedAt) > 0 && `Joined on ${day(member.joinedAt)} · `, `Member ${member.id}`)),
      member.revokedAt ? badge("plain", `Revoked on ${day(member.revokedAt)}`)
        : patient && member.role === "author" && !member.unreadable ? button("Remove", () => askRemove(client, member, patient, refresh), { about })
          : button("Revoke", () => askRevoke(client, member, whose, refresh), { about }));
  }

  /** @param {Wire.Member[]} members @param {() => unknown} refresh @param {Wire.Role} role @param {string} title @param {Child[]} buttons */
  function group(members, refresh, role, title, ...buttons) {
    const rows = members.filter((member) => member.role === role)
      .sort((a, b) => Number(!!a.revokedAt) - Number(!!b.revokedAt) || a.joinedAt.localeCompare(b.joinedAt))
      .map((member) => row(member, refresh));
    return h("section", { class: "group", "data-key": role },
      h("div", { class: "heading" }, h("h2", {}, title), actions(...buttons)),
      rows.length > 0 ? h("ul", { class: "rows card" }, rows) : h("p", { class: "card" }, "None."));
  }

  /** @param {Wire.Role} role @param {string} label */
  const invite = (role, label) => button(label, () => askInvite(session, role, patient));

  if (patient) {
    return live(signal, REFRESH_MS, async (refresh) => {
      const [members, copies] = await Promise.all([client.members({ patient: patient.id }), client.deliveries(patient.id).then(
        (deliveries) => copyWarnings(deliveries, patient.timezone),
        (error) => notice("warn", "Could not check for copied devices", h("p", {}, reason(error))))]);
      return [
        patientBanner(patient, "Devices"),
        heading(admin ? "Devices and authors" : "Their devices"),
        !members.some((member) => member.role === "device" && !member.revokedAt)
          && notice("warn", "No device", h("p", {}, "Until one joins, nothing that you publish reaches this patient.")),
        copies,
        group(members, refresh, "device", "Devices", invite("device", "Invite a device")),
        admin && [
          group(members, refresh, "author", "Authors", invite("author", "Invite an author"), button("Grant to an author", () => askGrant(client, patient, refresh))),
          actions(action("Read their audit trail", href("audit", patient.id)), button("Erase this patient", () => askErase(client, patient), { kind: "caution" })),
        ],
      ];
    });
  }

  const read = pager((page) => /** @type {Promise<Wire.Page<Wire.Member>>} */ (client.page("members", { page })));
  /** Past one page, finding the staff takes a look through every member, so it is not repeated unasked. @type {{asOf: number, members: Wire.Member[]} | undefined} */
  let staff;
  const readStaff = async () => ({ asOf: now(), members: await client.members({ staff: "true" }) });
  return live(signal, EVERYONE_MS, async (refresh) => {
    const { answer: { items }, whole, controls } = await read(refresh);
    const kept = admin && !whole ? (staff ??= await readStaff()) : undefined;
    const again = () => {
      staff = undefined;
      return refresh();
    };
    return [
      heading("People and devices"),
      hint("To invite an author or a device, or to grant a patient, open that patient and choose Devices."),
      kept && notice("plain", `Admins and authors are as they stood on ${moment(kept.asOf)}`, actions(button("Read them again", again))),
      admin && [group(kept?.members ?? items, again, "admin", "Admins", invite("admin", "Invite an admin")), group(kept?.members ?? items, again, "author", "Authors")],
      group(items, refresh, "device", whole ? "Devices" : "Devices on this page"),
      controls,
    ];
  });
}
