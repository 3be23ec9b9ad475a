// Opening an invite. Nothing is spent without a click, so a mail scanner or a link preview cannot use it up.
import { Client, passing, Refusal, refused } from "../api.js";
import { h } from "../dom.js";
import { memberName } from "../format.js";
import { href, redraw } from "../navigation.js";
import { hasTried, join } from "../session.js";
import { checkStorage, forgetful } from "../vault.js";
import { action, actions, button, hint, message, notice, reason } from "../widgets.js";
import { safariNotice } from "./account.js";

/** @param {unknown} error */
function deadEnd(error) {
  const away = actions(action("Go to the console", href()));
  if (!refused(error, "invite_used")) return message("This invite does not work", h("p", {}, reason(error)), away);
  return message("Already used",
    h("p", {}, "This invite works once, and has been used. If you opened it in another browser, carry on there."),
    notice("danger", "If that was not you, someone else has the access that was meant for you",
      h("p", {}, "Tell the sender now, so that they can revoke it and invite you again.")),
    away);
}

/** @param {import("../main.js").Visit} visit */
export async function joinPage({ session, params: { secret } }) {
  if (!secret) {
    return message("This link is incomplete",
      h("p", {}, "An invite ends with # and a long code. Copy the whole link, or ask the sender for it again."),
      actions(action("Go to the console", href())));
  }
  /** Absent if this browser has used the invite itself, and may only have missed the answer. @type {Wire.InviteOffer | undefined} */
  let offer;
  try {
    offer = await new Client().post("join/look", { secret });
  } catch (error) {
    if (passing(error) || !(error instanceof Refusal)) throw error;
    if (!refused(error, "invite_used") || !(await hasTried(secret))) return deadEnd(error);
  }
  if (offer?.role === "device") {
    return message("This invite is for a patient’s device, not a browser",
      h("p", {}, "It has not been used. On the device, run this, or paste the link where the assistant asks for an invite:"),
      h("p", { class: "link" }, `unsay join "${location.href}"`));
  }
  await checkStorage();
  const held = offer && session[offer.role]?.member;
  const outcome = h("div", { role: "alert" });
  let busy = false;

  async function enrol() {
    if (busy) return;
    busy = true;
    outcome.replaceChildren(hint("Enrolling…"));
    try {
      await join(secret);
      history.replaceState(null, "", href());
      return redraw();
    } catch (error) {
      outcome.replaceChildren(notice("danger", "Could not join", h("p", {}, reason(error))));
      if (refused(error, "invite_used")) {
        page.replaceWith(deadEnd(error));
        document.querySelector("h1")?.focus();
      }
    }
    busy = false;
  }

  const page = message("You have been invited to Unsay",
    offer && h("p", {}, "This invite is for ", h("strong", {}, memberName(offer)), `, as an ${offer.role}. If that is not you, tell the sender.`),
    h("p", {}, "Unsay passes your instructions to a patient’s voice assistant, corrects them when they change, and shows you whether that happened."),
    h("p", {}, "The invite works once. It makes a key that stays in this browser, and there is no password: "
      + "anyone who can use this browser can act as you. Do not use a shared login or a private window."),
    await forgetful() && safariNotice("To avoid that, open this link in another browser on a computer."),
    held ? notice("warn", "This browser is already enrolled",
      h("p", {}, `It belongs to ${memberName(held)}, an ${held.role}, and this invite would take that place for good. To add a patient to an author, ask an admin to grant it.`),
      hint("The invite has not been used."),
      actions(button("Use this invite anyway", enrol, { kind: "destroy" }), action("Keep things as they are", href())))
      : actions(button("Enrol this browser", enrol, { kind: "primary" })),
    outcome);
  return page;
}
