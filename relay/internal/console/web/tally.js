// How many patients are waiting, in the tab's title and beside the worklist's link.
import { follow } from "./follow.js";

export const WORKLIST_MS = 5000;
/** For a page that wants only the count. */
const COUNT_MS = 15_000;

let title = "";

/** Says "?" unless it is given a fresh list, and never "0" for an incomplete one. @param {Wire.Worklist} [list] */
export function showTally(list) {
  const tally = !list ? "?" : !list.incomplete && !list.unconfirmed ? String(list.total) : list.total > 0 ? `${list.total}+` : "?";
  document.title = `(${tally}) ${title}`;
  document.getElementById("tally")?.replaceChildren(`(${tally})`);
}

/** Starts a page's title, with no count. @param {string} page */
export function setTitle(page) {
  document.title = title = `${page} · Unsay`;
}

/** Keeps the count for a page that does not read the worklist itself. @param {import("./api.js").Client} client @param {AbortSignal} signal */
export function keepTally(client, signal) {
  /** @type {Wire.Worklist | undefined} */
  let latest;
  follow(signal, {
    intervalMs: COUNT_MS,
    background: true,
    read: () => client.worklist(),
    show: (list) => (latest = list),
    judge: (doubt) => showTally(doubt ? undefined : latest),
  }).first.catch(() => {}); // judge has been told
}
