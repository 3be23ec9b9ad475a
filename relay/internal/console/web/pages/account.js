// Who this browser is, and what it is told when it is nobody.
import { root } from "../api.js";
import { ask } from "../dialog.js";
import { h } from "../dom.js";
import { count, day, memberName } from "../format.js";
import { href, redraw } from "../navigation.js";
import { signOut } from "../session.js";
import { forget, forgetful, persist, persisted } from "../vault.js";
import { actions, button, field, heading, hint, input, message, notice } from "../widgets.js";

/** @import { Session } from "../session.js" */

/** @param {Session} session */
export function lapsedNotices({ lapsed }) {
  return lapsed.map(({ credential, revoked }) => {
    const who = credential.joined ? `the ${credential.joined.role} ${memberName(credential.joined)}` : "";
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

/** @param {string} advice */
export function safariNotice(advice) {
  return notice("warn", "Safari deletes your key after seven days without a visit",
    h("p", {}, `So does every browser on an iPhone or iPad. You would then need a new invite. ${advice}`));
}

/** How an admin gets in when there is no other to invite them. */
export function wayBackIn() {
  return [
    h("p", {}, "When there is no admin to ask, whoever runs the relay can print an admin’s invite, on a machine with the relay’s key file:"),
    h("p", { class: "link" }, `unsay-relay invite --url ${root.href.replace(/\/$/, "")}`),
  ];
}

/** A link in an email may open in another browser than the one that is wanted. */
function pasteInvite() {
  const link = input("link", { required: true, pattern: ".*#.+", title: "The whole link, with the # and the code after it", spellcheck: "false" });
  const form = h("form", { class: "stack" }, field("Or paste an invite link here", link), actions(h("button", {}, "Open the invite")));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    history.pushState(null, "", new URL(`join#${link.value.slice(link.value.indexOf("#") + 1).replace(/[\s"'<>“”‘’]/g, "")}`, root));
    redraw();
  });
  return form;
}

/** @param {Session} session */
export function signedOutPage(session) {
  if (session.lapsed.length > 0) return message("This browser no longer has access", lapsedNotices(session), pasteInvite(), wayBackIn());
  return message("This browser is not enrolled",
    h("p", {}, "Unsay has no passwords. Ask an admin for an invite link, and open it in this browser."),
    pasteInvite(),
    h("h2", {}, "Was it enrolled before?"),
    h("p", {}, "Clearing site data deletes your key, and Safari does so after seven days without a visit. Nothing that you published is lost. "
      + "Ask an admin to find you under People and devices and choose “Invite again”, which keeps your patients, and then to revoke the lost key."),
    wayBackIn());
}

/** Says how likely the browser is to lose the key. */
async function keeping() {
  if (await persisted()) return hint("This browser has agreed to keep your key until you clear its site data.");
  const answer = h("span", { role: "status" });
  const request = async () => ((await persist()) ? redraw() : (answer.textContent = "It declined. Bookmarking this page can change that."));
  return [
    await forgetful() ? safariNotice("Open Unsay at least once a week, and expect to need an invite after leave.")
      : hint("This browser may delete your key if its disk runs short. You would then need a new invite."),
    actions(button("Ask it to keep my key", request), answer),
  ];
}

/** @param {import("../main.js").Visit} visit */
export async function accountPage({ session: { admin, author } }) {
  const leave = () => ask({
    title: "Sign out of this browser?",
    body: [h("p", {}, "Your keys and any unpublished drafts are deleted, and you will need a new invite to come back. What you published still stands."), admin && wayBackIn()],
    verb: "Delete my keys and sign out",
    danger: true,
    act: signOut,
    done: () => history.replaceState(null, "", href()),
  });
  /** @param {Wire.Member} member @param {string} powers */
  const card = (member, powers) => h("section", { class: "card stack" },
    h("h2", {}, memberName(member)), h("p", {}, powers), hint(`Enrolled on ${day(member.joinedAt)} · Member ${member.id}`));
  return h("div", { class: "stack" },
    heading("This browser", button("Sign out", leave)),
    admin && card(admin.member, "Admin: manages patients and people, and reads every plan."),
    author && card(author.member, `Author: publishes for ${count(author.member.patients.length, "patient")}, with a key that this browser does not reveal.`),
    !author && hint("To publish as well, open a patient and choose “Publish from this browser”."),
    await keeping());
}
