// The author's choice of when a patient who has not asked is told.
import { h } from "./dom.js";
import { choice, hint, input } from "./widgets.js";

const CHOICES = /** @type {const} */ ([
  ["now", "Now, at any hour. If it is not heard within minutes, it is overdue."],
  ["next", "At the next chance, whether or not they ask."],
  ["asked", "When they ask. Nobody is prompted to telephone if they never do."],
]);

export class TellChoice {
  buttons = CHOICES.map(([value]) => input("tell", { type: "radio", value }));
  element = h("fieldset", { class: "choices" }, h("legend", {}, "When should the patient be told?"),
    CHOICES.map(([, label], i) => choice(label, /** @type {HTMLInputElement} */ (this.buttons[i]))),
    hint("Anyone who was given other words is corrected, whichever you choose."));

  /** Empty until one is chosen. */
  get value() {
    return this.buttons.find((button) => button.checked)?.value ?? "";
  }

  set value(tell) {
    for (const button of this.buttons) button.checked = button.value === tell;
  }
}
