// Forms open in modal dialogs, outside the parts of the page that refresh.
import { h } from "./dom.js";
import { actions, blame, button, notice } from "./widgets.js";

/** @import { Child } from "./dom.js" */

/** @param {string} title @param {(close: () => void) => Child} content */
export function show(title, content) {
  const dialog = h("dialog", { "aria-label": title }, h("h2", {}, title), content(() => dialog.close()));
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
}

/**
 * Asks, then acts. If act fails, the dialog stays open with the reason and with what was typed.
 * @template T
 * @param {{title: string, body: Child[], verb: string, danger?: boolean, act: () => Promise<T>, done: (result: T) => unknown}} question
 */
export function ask({ title, body, verb, danger, act, done }) {
  show(title, (close) => {
    const failure = h("div", { role: "alert" });
    const submit = h("button", { class: danger ? "destroy" : "primary" }, verb);
    // Cancel comes first, so that Enter on a freshly opened dialog destroys nothing.
    const form = h("form", {}, ...body, failure, actions(button("Cancel", close), submit));
    form.addEventListener("submit", async (event) => {
      event.preventDefault();
      if (submit.ariaDisabled === "true") return;
      submit.ariaDisabled = "true";
      try {
        const result = await act();
        close();
        done(result);
      } catch (error) {
        failure.replaceChildren(notice("danger", blame(form, error)));
        submit.ariaDisabled = "false";
      }
    });
    return form;
  });
}
