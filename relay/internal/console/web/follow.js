// Reads something from the relay again and again, and knows how old its last answer is.
import { refused, TIMEOUT_MS } from "./api.js";
import { now } from "./format.js";
import { redraw } from "./navigation.js";

const TICK_MS = 250;
/** How late an answer may be before the one on the screen is in doubt. */
const GRACE_MS = 3000;
/** A browser may run a hidden tab's timers only once a minute. */
const THROTTLED_MS = 60_000;

/** Returns the time since now. It takes two clocks: one stops while the computer sleeps, and the other can be set back. */
function stopwatch() {
  const [wall, steady] = [Date.now(), performance.now()];
  return () => Math.max(Date.now() - wall, performance.now() - steady);
}

/** @typedef {{asOf: number, error?: unknown}} Doubt When the last answer was asked for, and why there is no newer one, if that is known. */

/**
 * @template T
 * @typedef {object} Subject
 * @property {number} intervalMs
 * @property {boolean} [background] Whether to go on reading while the tab is hidden.
 * @property {() => Promise<T>} read
 * @property {(answer: T) => void} show Gets each answer, unless one that was asked for later has come first.
 * @property {(doubt: Doubt | undefined) => void} judge Is told after each answer, and whenever it comes into doubt.
 */

/**
 * Starts reading. An answer is as old as its request, so a hidden tab, a sleep and a request that hangs all age it alike.
 * @template T @param {AbortSignal} signal @param {Subject<T>} subject
 * @returns {{first: Promise<void>, refresh: () => Promise<void>}} If the first read fails, first rejects and the reading goes on.
 */
export function follow(signal, { intervalMs, background, read, show, judge }) {
  const request = (n = 0) => ({ n, age: stopwatch(), asOf: now(), open: true });
  let asked = request();
  let shown = asked;
  /** @type {unknown} */
  let error;
  let frozen = false;
  let verdict = "";

  function check() {
    const allowed = intervalMs + GRACE_MS + (background && document.hidden ? THROTTLED_MS : 0);
    const stale = !!error || frozen || shown.age() > allowed;
    const was = verdict;
    verdict = `${stale} ${shown.n} ${error}`;
    if (verdict !== was && !signal.aborted) judge(stale ? { asOf: shown.asOf, error } : undefined);
  }

  async function attempt() {
    const mine = (asked = request(asked.n + 1));
    try {
      const answer = await read();
      if (mine.n < shown.n || signal.aborted) return;
      show(answer);
      [shown, error] = [mine, undefined];
    } catch (failure) {
      if (mine !== asked || signal.aborted) return;
      error = failure;
      throw failure;
    } finally {
      mine.open = false;
      check();
    }
  }

  const refresh = () => attempt().catch((failure) => {
    if (refused(failure, "revoked", "unauthorized", "not_found")) redraw();
  });

  /** @param {number} patience How long a request may stay open before another is sent. */
  function tick(patience) {
    check();
    if (asked.n === 1 && asked.open) return; // whoever waits for the first must hear how it ends
    if ((background || !document.hidden) && asked.age() >= (asked.open ? patience : intervalMs)) void refresh();
  }

  // A request from before the tab or the network came back is likely to be dead.
  const wake = () => {
    frozen = false;
    tick(GRACE_MS);
  };
  document.addEventListener("visibilitychange", wake, { signal });
  document.addEventListener("resume", wake, { signal });
  addEventListener("online", wake, { signal });
  document.addEventListener("freeze", () => {
    frozen = true;
    check();
  }, { signal });
  const timer = setInterval(() => (signal.aborted ? clearInterval(timer) : tick(TIMEOUT_MS + GRACE_MS)), TICK_MS);
  return { first: attempt(), refresh };
}
