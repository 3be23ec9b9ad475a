// Reads a list one page at a time, so that a refresh costs the same however long the list is.
import { h } from "./dom.js";
import { actions, button } from "./widgets.js";

/**
 * Returns a function that reads the page that the user has turned to.
 * @template {{next?: string}} Answer
 * @param {(page: string) => Promise<Answer>} read
 */
export function pager(read) {
  /** The token of each page after the first, up to that one. @type {string[]} */
  let wanted = [];
  /** @param {() => Promise<void>} refresh Must come back here. */
  return async (refresh) => {
    const trail = wanted;
    const answer = await read(trail.at(-1) ?? "");
    const { next } = answer;
    /** @param {string[]} to */
    async function turn(to) {
      wanted = to;
      await refresh();
      document.querySelector("h1")?.focus();
    }
    const whole = trail.length === 0 && !next;
    const controls = !whole && actions(
      trail.length > 0 && button("Previous page", () => turn(trail.slice(0, -1))),
      h("span", { class: "hint" }, `Page ${trail.length + 1}`),
      next && button("Next page", () => turn([...trail, next])));
    return { answer, number: trail.length + 1, whole, controls };
  };
}
