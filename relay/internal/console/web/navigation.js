// Addresses within the console. A patient's id stays in the fragment, out of server logs.
import { root } from "./api.js";

/** @param {string[]} parts */
export function href(...parts) {
  return `${root.pathname}#/${parts.map(encodeURIComponent).join("/")}`;
}

/** Draws the page again from the start, asking the relay who this browser is. */
export function redraw() {
  dispatchEvent(new Event("hashchange"));
}
