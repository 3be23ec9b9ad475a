// Invites, and an admin's short cut to publishing from their own browser.
import { refused, root } from "./api.js";
import { ask, show } from "./dialog.js";
import { h } from "./dom.js";
import { count, memberName, moment } from "./format.js";
import { redraw } from "./navigation.js";
import { forPatient } from "./patient.js";
import { join } from "./session.js";
import { checkStorage } from "./vault.js";
import { actions, button, choice, field, hint, input, notice } from "./widgets.js";

/** @import { Session } from "./session.js" */

const NAME_HELP = "Staff see it in the history and the audit trail. No patient’s device is sent it.";
/** A link carries its patients, and has to fit a QR code. */
const MOST_ID_BYTES = 800;
/** It is used at once, so one that a failure leaves behind soon lapses. */
const OWN_INVITE_SECONDS = 120;

/** @type {Record<Wire.Role, {title: string, label?: string, help: string, next: string}>} */
const kinds = {
  device: {
    title: "Invite a device", label: "Name of the device", help: "Such as Kitchen speaker.",
    next: "On the device, give this link to “unsay join”, or paste it where the assistant asks for an invite.",
  },
  author: {
    title: "Invite an author", label: "What the patient calls them", help: "It is spoken: “Your physio changed it just now.”",
    next: "They open this link in the browser that they will publish from.",
  },
  admin: {
    title: "Invite an admin", help: "An admin manages patients and people, and can read every plan.",
    next: "They open this link in the browser that they will use.",
  },
};

/** @param {Wire.Invitation} invitation @param {Wire.Role} role @param {string} label @param {Wire.Patient | undefined} patient @param {() => unknown} done */
function showInvitation({ url, qr, expiresAt }, role, label, patient, done) {
  const link = h("textarea", { readonly: true, rows: 3, class: "link" }, url);
  const copied = h("span", { role: "status" });
  const copy = () => navigator.clipboard.writeText(url).then(
    () => (copied.textContent = "Copied."),
    () => {
      link.select();
      copied.textContent = "Copy the selected link.";
    });
  show(`Invite for ${label}`, (close) => [
    patient && forPatient(patient),
    new URL(url).host === root.host && !url.startsWith(root.href) && notice("warn", "This link may not work",
      h("p", {}, `The relay does not know its own address. Whoever runs it should set --public-url to ${root.href}`)),
    field("Invite link", link, kinds[role].next),
    qr && h("img", { class: "qr", src: `data:image/png;base64,${qr}`, alt: "The invite link as a QR code", width: 260 }),
    hint(`It works once, for whoever opens it first, until ${moment(expiresAt)}. Send it privately. It is not shown again, but can be cancelled under ${role === "device" ? "Devices" : "People and devices"}.`),
    actions(button("Copy link", copy, { kind: "primary" }), button("Done", close), copied),
  ]).addEventListener("close", done);
}

/**
 * @param {Session} session
 * @param {{role: Wire.Role, label?: string, name?: string, patients?: Wire.Patient[]}} whom With what is known of them already.
 * @param {() => unknown} done Called once the link has been seen.
 */
export function askInvite(session, { role, patients: wanted = [], ...known }, done) {
  const kind = kinds[role];
  const current = wanted.filter((patient) => !patient.dischargedAt);
  const fits = current.map(({ id }) => id).join().length <= MOST_ID_BYTES;
  const patient = current.length === 1 ? current[0] : undefined;
  const name = input("name", { required: true, value: known.name });
  const label = input("label", { required: true, value: known.label ?? (role === "admin" ? "Admin" : undefined) });
  const internal = input("internal", { type: "checkbox" });
  const patients = input("for", { type: "radio", required: true });
  const carers = input("for", { type: "radio", required: true });
  const whose = () => (patients.checked ? "patient" : carers.checked ? "carer" : undefined);
  const typed = () => ({ label: label.value.trim(), name: name.value.trim() || undefined });
  ask({
    title: kind.title,
    body: [
      role !== "device" && field("Their name", name, NAME_HELP),
      kind.label ? field(kind.label, label, kind.help) : hint(kind.help),
      role === "device" && h("fieldset", { class: "choices" }, h("legend", {}, "Whose device is it?"),
        choice("The patient’s. Their devices share what they have told them.", patients),
        choice("A carer’s. It is corrected too, but never counts as telling the patient.", carers)),
      role === "device" && choice("Also send this device the internal notes.", internal),
      patient ? forPatient(patient) : role === "author" && h("p", {}, current.length > 0 && fits ? `They get the same ${count(current.length, "patient")}.`
        : "They start with no patients. Once they have joined, grant them some, or open their name and choose “Cover for a colleague”."),
    ],
    verb: "Make the invite",
    act: () => /** @type {Promise<Wire.Invitation>} */ (session.client.post("invites",
      { role, ...typed(), patients: fits ? current.map(({ id }) => id) : [], for: whose(), internal: internal.checked, qr: true })),
    done: (invitation) => showInvitation(invitation, role, memberName(typed()), patient, done),
  });
}

/** @param {import("./api.js").Client} client @param {Wire.OpenInvite} invite @param {Wire.Patient | undefined} patient @param {() => unknown} done */
export function askCancel(client, invite, patient, done) {
  ask({
    title: `Cancel the invite for ${memberName(invite)}?`,
    body: [h("p", {}, `The link that was made on ${moment(invite.createdAt)} stops working, whoever holds it.`), patient && forPatient(patient)],
    verb: "Stop the link working", danger: true, done,
    act: () => client.post("invites/cancel", { id: invite.id }).catch((error) => {
      throw refused(error, "invite_used") ? new Error("Too late: it has just been used. Find whoever joined under People and devices, and revoke them.") : error;
    }),
  });
}

/** For an admin who cannot yet publish for this patient. @param {Session} session @param {Wire.Patient} patient */
export function becomeAuthor({ client, admin, author }, patient) {
  const name = admin?.member.name ? undefined : input("name");
  const label = input("label", { required: true });
  async function act() {
    if (author) return client.post("members", { member: author.member.id, action: "grant", patient: patient.id });
    await checkStorage();
    if (name?.value.trim()) await client.post("members", { member: admin?.member.id, action: "rename", name: name.value.trim() });
    /** @type {Wire.Invitation} */
    const { url } = await client.post("invites", { role: "author", own: true, label: label.value.trim(), patients: [patient.id], expiresIn: OWN_INVITE_SECONDS });
    return join(new URL(url).hash.slice(1));
  }
  const begin = () => ask({
    title: "Publish from this browser",
    body: [
      author ? h("p", {}, `You will publish as ${memberName(author.member)}.`)
        : [name && field("Your name (optional)", name, NAME_HELP), field("What the patient calls you", label, kinds.author.help)],
      forPatient(patient),
    ],
    verb: "Become an author",
    act,
    done: redraw,
  });
  return notice("plain", "You can read this plan, but not change it",
    h("p", {}, "Only an author who has been granted this patient can publish."),
    actions(button("Publish from this browser", begin)));
}
