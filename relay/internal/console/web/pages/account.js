// Who this browser is, and what it is told when it is nobody.
import { ask } from "../dialog.js";
import { h } from "../dom.js";
import { count, day } from "../format.js";
import { href, redraw } from "../navigation.js";
import { signOut } from "../session.js";
import { forget } from "../vault.js";
import { actions, button, heading, hint, message, notice } from "../widgets.js";

/** @import { Session } from "../session.js" */

/** @param {Session} session */
export function lapsedNotices({ lapsed }) {
  return lapsed.map(({ credential, revoked }) => {
    const who = `${credential.joined?.label} (${credential.joined?.role})`;
    const remove = () => ask({
      title: `Forget ${who}?`, body: [h("p", {}, "Its key is deleted from this browser for good.")],
      verb: "Forget it", danger: true, act: () => forget(credential), done: redraw,
    });
    return notice("danger", revoked ? `Access for ${who} was revoked` : `The relay does not recognise ${who}`,
      h("p", {}, revoked
        ? "Anything already published still stands. Ask an admin for a new invite. If a change cannot wait, telephone the patient."
        : "It may have been restored from an older backup. Tell whoever runs it, or ask an admin for a new invite."),
      actions(button("Forget this identity", remove, { about: who })));
  });
}

/** @param {Session} session */
export function signedOutPage(session) {
  if (session.lapsed.length > 0) return message("This browser no longer has access", lapsedNotices(session));
  return message("This browser is not enrolled",
    h("p", {}, "Unsay has no passwords. Ask an admin for an invite link, and open it in this browser."),
    hint("If you run the relay, this prints the first admin’s invite:"),
    h("p", { class: "link" }, `unsay-relay invite --url ${new URL(".", location.href).href.replace(/\/$/, "")}`));
}

/** @param {import("../main.js").Visit} visit */
export async function accountPage({ session: { admin, author } }) {
  const leave = () => ask({
    title: "Sign out of this browser?",
    body: [h("p", {}, "Your keys and any unpublished drafts are deleted, and you will need a new invite to come back. What you published still stands.")],
    verb: "Delete my keys and sign out",
    danger: true,
    act: signOut,
    done: () => history.replaceState(null, "", href()),
  });
  /** @param {Wire.Member} member @param {string} powers */
  const card = (member, powers) => h("section", { class: "card stack" },
    h("h2", {}, member.label), h("p", {}, powers), hint(`Enrolled on ${day(member.joinedAt)} · Member ${member.id}`));
  return h("div", { class: "stack" },
    heading("This browser", button("Sign out", leave)),
    admin && card(admin.member, "Admin: manages patients and people, and reads every plan."),
    author && card(author.member, `Author: publishes for ${count(author.member.patients.length, "patient")}, with a key that this browser does not reveal.`),
    !author && hint("To publish as well, open a patient and choose “Publish from this browser”."));
}
