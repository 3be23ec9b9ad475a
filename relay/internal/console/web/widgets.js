// The small parts that every page is made of.
import { Refusal } from "./api.js";
import { h } from "./dom.js";

/** @import { Attributes, Child } from "./dom.js" */
/** @typedef {"good" | "warn" | "danger" | "plain"} Tone */

/** @param {Tone} tone @param {string} text */
export function badge(tone, text) {
  return h("span", { class: `badge ${tone}` }, text);
}

/** @param {Tone} tone @param {string} title @param {Child[]} children */
export function notice(tone, title, ...children) {
  return h("div", { class: `notice ${tone}` }, h("p", { class: "notice-title" }, title), ...children);
}

/** A clinician's words, or what the assistant says. @param {string} text @param {string} [kind] */
export function words(text, kind = "") {
  return h("p", { class: `words ${kind}`, dir: "auto", translate: "no" }, text);
}

/** @param {Child[]} children */
export function hint(...children) {
  return h("p", { class: "hint" }, ...children);
}

/** Text for a screen reader alone, which tells one row's button from the next. @param {string} text */
export function unseen(text) {
  return h("span", { class: "unseen" }, ` ${text}`);
}

/** @param {string} label @param {() => unknown} onclick @param {{kind?: string, about?: string}} [options] */
export function button(label, onclick, { kind, about } = {}) {
  return h("button", { type: "button", class: kind, "data-key": label, onclick }, label, about && unseen(about));
}

/** A link that looks like a button. @param {string} label @param {string} href @param {{kind?: string, about?: string}} [options] */
export function action(label, href, { kind = "", about } = {}) {
  return h("a", { class: `button ${kind}`, href, "data-key": label }, label, about && unseen(about));
}

/** @param {Child[]} children */
export function actions(...children) {
  return h("div", { class: "actions", "data-key": "actions" }, ...children);
}

/** @param {string} title @param {Child[]} buttons */
export function heading(title, ...buttons) {
  return h("div", { class: "heading", "data-key": "heading" }, h("h1", { tabindex: -1 }, title), actions(...buttons));
}

/** A page that only has something to say. @param {string} title @param {Child[]} children */
export function message(title, ...children) {
  return h("div", { class: "card message" }, h("h1", { tabindex: -1 }, title), ...children);
}

/** @param {string} name The API's name for it, so that a refusal can point at it. @param {Attributes} [attributes] */
export function input(name, attributes = {}) {
  return h("input", { name, type: "text", autocomplete: "off", ...attributes });
}

let fields = 0;

/** @param {string} label @param {HTMLElement} control @param {string} [help] */
export function field(label, control, help) {
  control.id = `field-${++fields}`;
  if (help) control.setAttribute("aria-describedby", `${control.id}-help`);
  return h("div", { class: "field" },
    h("label", { for: control.id }, label),
    help && h("p", { class: "hint", id: `${control.id}-help` }, help),
    control);
}

/** @param {string} label @param {HTMLInputElement} box */
export function choice(label, box) {
  return h("label", { class: "choice" }, box, h("span", {}, label));
}

/** Brings what the user must see next into view, and the focus with it. @param {HTMLElement} element */
export function reveal(element) {
  if (element.tabIndex < 0) element.tabIndex = -1;
  element.focus({ preventScroll: true });
  element.scrollIntoView({ block: "nearest" });
}

/** @param {unknown} error */
export function reason(error) {
  return error instanceof Error ? error.message : String(error);
}

/**
 * Marks the field that a refusal names, clears the others, and returns the reason with the
 * field's label in place of its name in the API.
 * @param {HTMLFormElement} form @param {unknown} error
 */
export function blame(form, error) {
  const name = error instanceof Refusal ? error.problem.field : undefined;
  let text = reason(error);
  for (const control of form.querySelectorAll(".field [name]")) {
    const atFault = control.getAttribute("name") === name;
    const label = form.querySelector(`label[for="${control.id}"]`)?.textContent?.replace(" (optional)", "");
    control.ariaInvalid = String(atFault);
    if (atFault && text.startsWith(`${name} `)) text = text.replace(`${name} "`, `${name}: "`).replace(name, `“${label}”`);
  }
  return text;
}
