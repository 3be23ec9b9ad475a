// Invites, and an admin's short cut to publishing from their own browser.
import { root } from "./api.js";
import { ask, show } from "./dialog.js";
import { h } from "./dom.js";
import { moment } from "./format.js";
import { redraw } from "./navigation.js";
import { forPatient } from "./patient.js";
import { join } from "./session.js";
import { actions, button, choice, field, hint, input, notice } from "./widgets.js";

/** @import { Session } from "./session.js" */

/** @type {Record<Wire.Role, {title: string, label: string, help: string, next: string}>} */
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
    title: "Invite an admin", label: "Their name", help: "An admin manages patients and people, and can read every plan.",
    next: "They open this link in the browser that they will use.",
  },
};

/** @param {Wire.Invitation} invitation @param {Wire.Role} role @param {string} label @param {Wire.Patient} [patient] */
function showInvitation({ url, qr, expiresAt }, role, label, patient) {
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
    hint(`It works once, for whoever opens it first, until ${moment(expiresAt)}. Send it privately. It is not shown again.`),
    actions(button("Copy link", copy, { kind: "primary" }), button("Done", close), copied),
  ]);
}

/** @param {Session} session @param {Wire.Role} role @param {Wire.Patient} [patient] */
export function askInvite(session, role, patient) {
  const kind = kinds[role];
  const label = input("label", { required: true });
  const internal = input("internal", { type: "checkbox" });
  const patients = input("for", { type: "radio", required: true });
  const carers = input("for", { type: "radio", required: true });
  const whose = () => (patients.checked ? "patient" : carers.checked ? "carer" : undefined);
  ask({
    title: kind.title,
    body: [
      field(kind.label, label, kind.help),
      role === "device" && h("fieldset", { class: "choices" }, h("legend", {}, "Whose device is it?"),
        choice("The patient’s. Their devices share what they have told them.", patients),
        choice("A carer’s. It is corrected too, but never counts as telling the patient.", carers)),
      role === "device" && choice("Also send this device the internal notes.", internal),
      patient && forPatient(patient),
    ],
    verb: "Make the invite",
    act: () => /** @type {Promise<Wire.Invitation>} */ (session.client.post("invites",
      { role, label: label.value.trim(), patients: patient && [patient.id], for: whose(), internal: internal.checked, qr: true })),
    done: (invitation) => showInvitation(invitation, role, label.value.trim(), patient),
  });
}

/** For an admin who cannot yet publish for this patient. @param {Session} session @param {Wire.Patient} patient */
export function becomeAuthor({ client, author }, patient) {
  const label = input("label", { required: true });
  async function act() {
    if (author) return client.post("members", { member: author.member.id, action: "grant", patient: patient.id });
    /** @type {Wire.Invitation} */
    const { url } = await client.post("invites", { role: "author", label: label.value.trim(), patients: [patient.id] });
    return join(new URL(url).hash.slice(1), ["author"]);
  }
  const begin = () => ask({
    title: "Publish from this browser",
    body: [
      author ? h("p", {}, `You will publish as ${author.member.label}.`) : field("What the patient calls you", label, kinds.author.help),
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
