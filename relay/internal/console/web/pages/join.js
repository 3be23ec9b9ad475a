// Opening an invite. Nothing is spent without a click, so a mail scanner or a link preview cannot use it up.
import { refused } from "../api.js";
import { h } from "../dom.js";
import { href, redraw } from "../navigation.js";
import { isForDevice, join } from "../session.js";
import { action, actions, button, hint, message, notice, reason } from "../widgets.js";

/** @type {Wire.Role[]} */
const ROLES = ["admin", "author"];

function deviceInvite() {
  return notice("warn", "This invite is for a patient’s device, not a browser",
    h("p", {}, "It has not been used. On the device, run this, or paste the link where the assistant asks for an invite:"),
    h("p", { class: "link" }, `unsay join "${location.href}"`));
}

/** @param {import("../main.js").Visit} visit */
export async function joinPage({ session, params: { secret } }) {
  if (!secret) {
    return message("This link is incomplete",
      h("p", {}, "An invite ends with # and a long code. Copy the whole link, or ask the sender for it again."),
      actions(action("Go to the console", href())));
  }
  const outcome = h("div", { role: "alert" });
  const held = [session.admin, session.author].flatMap((identity) => (identity ? [identity.member] : []));
  const free = ROLES.filter((role) => !held.some((member) => member.role === role));
  let busy = false;

  /** @returns {HTMLElement} */
  function replacing() {
    return notice("warn", "This browser is already enrolled",
      h("p", {}, `It belongs to ${held.map(({ label, role }) => `${label} (${role})`).join(" and ")}. It holds one admin and one author, `
        + "so another invite of the same kind takes that place for good. To add a patient to an author, ask an admin to grant it."),
      hint("The invite has not been used."),
      actions(button("Use this invite anyway", () => attempt(ROLES), { kind: "destroy" }), action("Keep things as they are", href())));
  }

  /** @param {Wire.Role[]} roles */
  async function attempt(roles) {
    if (busy) return;
    busy = true;
    outcome.replaceChildren(hint("Enrolling…"));
    const refusal = async () => ((await isForDevice(secret)) ? deviceInvite() : replacing());
    try {
      if (roles.length > 0) {
        await join(secret, roles);
        history.replaceState(null, "", href());
        return redraw();
      }
      outcome.replaceChildren(await refusal());
    } catch (error) {
      outcome.replaceChildren(refused(error, "wrong_role") ? await refusal() : notice("danger", "Could not join", h("p", {}, reason(error))));
    }
    busy = false;
  }

  return message("You have been invited to Unsay",
    h("p", {}, "Unsay passes your instructions to a patient’s voice assistant, corrects them when they change, and shows you whether that happened."),
    h("p", {}, "The invite works once. It makes a key that stays in this browser, and there is no password: "
      + "anyone who can use this browser can act as you. Do not use a shared login or a private window."),
    actions(button("Enrol this browser", () => attempt(free), { kind: "primary" })),
    outcome);
}
