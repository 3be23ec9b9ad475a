// Forms open in modal dialogs, outside the parts of the page that refresh.
import { h, keepFocus, patch } from "./dom.js";
import { actions, blame, button, notice, reason, reveal } from "./widgets.js";

/** @import { Child } from "./dom.js" */

/** @param {string} title @param {(close: () => void) => Child} content */
export function show(title, content) {
  const dialog = h("dialog", { "aria-label": title }, h("h2", {}, title), content(() => dialog.close()));
  const refocus = keepFocus();
  dialog.addEventListener("close", () => {
    dialog.remove();
    refocus();
  });
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * Asks, then acts. While act runs there is no way to cancel, since that would not stop it.
 * If act fails, the dialog stays open with the reason and with what was typed.
 * @template T
 * @param {{title: string, body: Child[], verb: string, danger?: boolean, act: () => Promise<T>, done: (result: T) => unknown}} question
 */
export function ask({ title, body, verb, danger, act, done }) {
  let acting = false;
  const outcome = h("div", { role: "alert" });
  const cancel = button("Cancel", () => acting || dialog.close());
  const submit = h("button", { class: danger ? "destroy" : "primary" }, verb);
  // Cancel comes first, so that Enter on a freshly opened dialog destroys nothing.
  const form = h("form", {}, ...body, outcome, actions(cancel, submit));
  const dialog = show(title, () => form);

  /** @param {boolean} now */
  function setActing(now) {
    acting = now;
    submit.ariaDisabled = cancel.ariaDisabled = String(now);
    dialog.setAttribute("closedby", now ? "none" : "closerequest");
  }
  // For browsers that lack closedby.
  dialog.addEventListener("cancel", (event) => acting && event.preventDefault());

  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (acting) return;
    setActing(true);
    patch(outcome, notice("plain", "Under way. It can no longer be cancelled."));
    try {
      const result = await act();
      dialog.close();
      done(result);
    } catch (error) {
      setActing(false);
      if (dialog.open) {
        patch(outcome, notice("danger", blame(form, error)));
        reveal(outcome);
      } else {
        // Leaving the page closed it. The title may name a patient, who must not appear over another's page.
        show(`“${verb}” did not finish`, (close) => [notice("danger", reason(error)), actions(button("Close", close))]);
      }
    }
  });
}
