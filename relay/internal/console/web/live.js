// Keeps part of a page up to date, and says so when it cannot.
import { refused } from "./api.js";
import { h, patch } from "./dom.js";
import { moment, now } from "./format.js";
import { redraw } from "./navigation.js";
import { notice, reason } from "./widgets.js";

/** @import { Child } from "./dom.js" */

/** Whether the relay no longer lets this browser see the page it is on. @param {unknown} error */
export function shutOut(error) {
  return refused(error, "revoked", "unauthorized", "not_found");
}

/**
 * Runs work every interval while the tab is shown, and on coming back to it. Runs never overlap.
 * @param {AbortSignal} signal @param {number} intervalMs @param {() => Promise<unknown>} work
 */
export function every(signal, intervalMs, work) {
  let running = false;
  const run = async () => {
    if (running || document.hidden || signal.aborted) return;
    running = true;
    await work().finally(() => (running = false));
  };
  const timer = setInterval(run, intervalMs);
  document.addEventListener("visibilitychange", run, { signal });
  if (signal.aborted) clearInterval(timer);
  signal.addEventListener("abort", () => clearInterval(timer));
}

/**
 * Returns an element holding what draw makes of the relay's data, drawn again every interval.
 * @param {AbortSignal} signal
 * @param {number} intervalMs
 * @param {(refresh: () => Promise<void>) => Promise<Child[]>} draw
 */
export async function live(signal, intervalMs, draw) {
  const warning = h("div", { role: "alert", class: "freshness" });
  const content = h("div", { class: "stack" });
  let checkedAt = now();
  let latest = 0;

  async function refresh() {
    const mine = ++latest;
    try {
      const children = await draw(refresh);
      if (mine !== latest) return;
      patch(content, ...children);
      patch(warning);
      checkedAt = now();
    } catch (error) {
      if (mine !== latest || signal.aborted) return;
      if (shutOut(error)) return redraw();
      patch(warning, notice("danger", "Could not refresh: this page may be out of date",
        h("p", {}, `It shows how things stood on ${moment(checkedAt)}. ${reason(error)}`)));
    }
  }

  patch(content, ...(await draw(refresh)));
  every(signal, intervalMs, refresh);
  return h("div", { class: "live" }, content, warning);
}
