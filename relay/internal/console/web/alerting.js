// Says when the relay cannot be relied on to call for help.
import { h } from "./dom.js";
import { follow } from "./follow.js";
import { moment } from "./format.js";
import { notice, reason } from "./widgets.js";

/** @typedef {{summary: string, notice: HTMLElement}} AlertTrouble */

const REFRESH_MS = 15_000;

/** @param {import("./widgets.js").Tone} tone @param {string} summary @param {import("./dom.js").Child[]} children @returns {AlertTrouble} */
const trouble = (tone, summary, ...children) => ({ summary, notice: notice(tone, summary, ...children) });

/** @param {Wire.Alerting} alerting @param {boolean} admin */
function troubleWith({ configured, targets }, admin) {
  const failing = targets.filter((target) => target.failing);
  if (failing.length > 0) {
    return trouble("danger", failing.length === targets.length ? "Alerts are failing" : "Some alerts are failing",
      failing.map(({ label, failingSince, error }) => h("p", {}, h("strong", {}, label), failingSince && `, since ${moment(failingSince)}`, error && `: ${error}`)),
      h("p", {}, "The relay goes on trying. Keep watching this page, and tell whoever runs the relay."));
  }
  if (configured || !admin) return undefined;
  return trouble("warn", "Nobody is alerted",
    h("p", {}, "A patient waits until someone looks at this page. Ask whoever runs the relay to start it with --alert."));
}

/**
 * Calls changed after each reading, with a way to draw what is wrong.
 * @param {import("./session.js").Session} session @param {AbortSignal} signal @param {(draw: () => AlertTrouble | undefined) => void} changed
 */
export function watchAlerts({ client, admin }, signal, changed) {
  /** @type {Wire.Alerting | undefined} */
  let latest;
  follow(signal, {
    intervalMs: REFRESH_MS,
    read: () => /** @type {Promise<Wire.Alerting>} */ (client.get("alerts")),
    show: (answer) => (latest = answer),
    judge: (doubt) => changed(() => (latest && troubleWith(latest, !!admin))
      ?? (doubt?.error ? trouble("warn", "Could not check alerts", h("p", {}, reason(doubt.error))) : undefined)),
  }).first.catch(() => {}); // judge has been told
}
