// Which authors may publish for which patients.
import { ask } from "./dialog.js";
import { h } from "./dom.js";
import { count, memberName, natural } from "./format.js";
import { forPatient } from "./patient.js";
import { field, hint, notice, reason } from "./widgets.js";

/** @import { Client } from "./api.js" */

/** @param {Client} client @param {string} name The API's name for the choice. @param {(author: Wire.Member) => boolean} offered */
function authorChooser(client, name, offered) {
  const select = h("select", { name, required: true }, h("option", { value: "" }, "Looking for authors…"));
  client.members({ staff: "true" }).then((staff) => {
    const authors = staff.filter((member) => member.role === "author" && offered(member)).sort((a, b) => natural(memberName(a), memberName(b)));
    select.replaceChildren(h("option", { value: "" }, authors.length > 0 ? "Choose an author" : "There is no other author: invite one"),
      ...authors.map((author) => h("option", { value: author.id },
        [memberName(author), author.revokedAt && "revoked", count(author.patients.length, "patient"), `member ${author.id}`].filter(Boolean).join(" · "))));
  }, (error) => select.after(notice("danger", "Could not list the authors", h("p", {}, reason(error)))));
  return select;
}

/** @param {Client} client @param {Wire.Patient} patient @param {() => unknown} done */
export function askGrant(client, patient, done) {
  const member = authorChooser(client, "member", ({ revokedAt, patients }) => !revokedAt && !patients.includes(patient.id));
  ask({
    title: "Grant this patient to an author",
    body: [field("Author", member, "They will be able to read and change this plan."), forPatient(patient)],
    verb: "Grant access", done,
    act: () => client.post("members", { member: member.value, action: "grant", patient: patient.id }),
  });
}

/** @param {Client} client @param {Wire.Member} member @param {() => unknown} done */
export function askCover(client, member, done) {
  const like = authorChooser(client, "like", ({ id, patients }) => id !== member.id && patients.length > 0);
  ask({
    title: `Let ${memberName(member)} cover for a colleague`,
    body: [
      field("Colleague", like, "They get every patient that this colleague has now, and keep their own."),
      hint("It does not end by itself. When the cover is over, remove those patients on this page."),
    ],
    verb: "Grant these patients", done,
    act: () => client.post("members", { member: member.id, action: "grant", like: like.value }),
  });
}

/** @param {Client} client @param {Wire.Member} member @param {Wire.Patient} patient @param {() => unknown} done */
export function askRemove(client, member, patient, done) {
  const spares = h("div", { role: "status" });
  client.review(member.id).then((review) => {
    const left = review.spares.filter(({ patients }) => patients.includes(patient.id)).length;
    if (left > 0) spares.append(notice("warn", `${count(left, "unused invite")} may give them this patient again`, h("p", {}, "Cancel it under People and devices.")));
  }, () => spares.append(hint("Could not check for their unused invites. Look under People and devices.")));
  ask({
    title: `Remove ${memberName(member)} from this patient?`,
    body: [hint(`Member ${member.id}`), h("p", {}, "They keep their other patients. What they published still stands."), spares, forPatient(patient)],
    verb: "Remove them", danger: true, done,
    act: () => client.post("members", { member: member.id, action: "revoke", patient: patient.id }),
  });
}
