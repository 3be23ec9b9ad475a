// Keeps a page up to date, and never lets it look fresher than it is.
import { byId, h, patch } from "./dom.js";
import { follow } from "./follow.js";
import { moment } from "./format.js";
import { notice, reason } from "./widgets.js";

/** @import { Child } from "./dom.js" */

/** Puts the whole page in doubt, or with no argument takes it out. @param {import("./follow.js").Doubt} [doubt] */
export function doubtPage(doubt) {
  document.body.classList.toggle("stale", !!doubt);
  patch(byId("freshness"), doubt && notice(doubt.error ? "danger" : "warn",
    doubt.error ? "Could not refresh: this page may be out of date" : "Waiting for the relay: this page may be out of date",
    h("p", {}, `It shows how things stood on ${moment(doubt.asOf)}. `,
      h("span", { class: "why" }, !!doubt.error && `${reason(doubt.error)} `, "It will catch up by itself."))));
}

/** For what would reassure: it gives way to its stand-in while the page is in doubt. @param {HTMLElement} claim @param {HTMLElement} [standIn] */
export function whileFresh(claim, standIn) {
  claim.classList.add("if-fresh");
  standIn?.classList.add("if-stale");
  return standIn ? [claim, standIn] : [claim];
}

/**
 * Returns an element holding what draw makes of the relay's data, drawn again every interval.
 * @param {AbortSignal} signal
 * @param {number} intervalMs
 * @param {(refresh: () => Promise<void>) => Promise<Child[]>} draw
 * @param {(content: HTMLElement, ...children: Child[]) => void} [put]
 */
export async function live(signal, intervalMs, draw, put = patch) {
  const content = h("div", { class: "stack" });
  let loaded = false;
  const { first, refresh } = follow(signal, {
    intervalMs,
    /** @returns {Promise<Child[]>} */
    read: () => draw(() => refresh()),
    show(children) {
      put(content, ...children);
      loaded = true;
    },
    judge: (doubt) => loaded && doubtPage(doubt),
  });
  await first;
  return content;
}
