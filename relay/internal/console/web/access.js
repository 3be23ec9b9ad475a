// Takes a patient off the screen and out of memory once this browser may no longer see them.
// It watches the patient in the address, every element with data-patient, and whatever is given to hold.
import { denials } from "./api.js";
import { calls, drafts, forgetDrafts, sets } from "./drafts.js";
import { forgetSearches } from "./finder.js";
import { follow } from "./follow.js";
import { redraw } from "./navigation.js";

const ONE_PATIENT_MS = 3000;
const LIST_MS = 15_000;

/** @typedef {{patients: () => Iterable<string>, drop: (patient: string) => void}} Holder */

/** @type {Set<Holder>} */
const holders = new Set();
/** Already cleared, so that a page which still names one is not drawn again for ever. @type {Set<string>} */
const gone = new Set();
let watching = new AbortController();

/**
 * Has patient data in memory dropped when access to it ends. If drop also takes the patient
 * off the page, the page is not drawn again.
 * @param {Holder} holder @param {AbortSignal} [signal] For one that lasts no longer than its page.
 */
export function hold(holder, signal) {
  holders.add(holder);
  signal?.addEventListener("abort", () => holders.delete(holder));
}

/** @param {string} address */
const whose = (address) => /^#\/patients\/([^/]+)/.exec(address)?.[1] ?? "";

hold({
  patients: () => [...[...drafts.keys(), ...sets.keys()].map(whose), ...[...calls].map(({ row }) => row.patient)],
  drop(patient) {
    for (const kept of [drafts, sets]) {
      for (const address of kept.keys()) if (whose(address) === patient) kept.delete(address);
    }
    for (const task of calls) if (task.row.patient === patient) calls.delete(task);
  },
});

export function dropEverything() {
  for (const { patients, drop } of holders) [...patients()].forEach((patient) => drop(patient));
  forgetDrafts();
  forgetSearches();
}

const onScreen = () => Array.from(document.querySelectorAll("[data-patient]"), (element) => element.getAttribute("data-patient") ?? "");

/**
 * Watches until it is called for the next page.
 * @param {import("./session.js").Session} session @param {string} [patient] The one in the address.
 */
export function watchAccess(session, patient = "") {
  watching.abort();
  const { signal } = (watching = new AbortController());
  if (!session.admin && !session.author) return session.lapsed.every(({ revoked }) => revoked) ? dropEverything() : undefined;
  // An admin goes on seeing a patient for whom their own author can no longer sign.
  const signer = session.admin && session.authorFor(patient);

  const { first, refresh } = follow(signal, {
    intervalMs: patient ? ONE_PATIENT_MS : LIST_MS,
    background: true,
    async read() {
      const ids = [...new Set([patient, ...onScreen(), ...[...holders].flatMap((holder) => [...holder.patients()])])].filter(Boolean);
      const [seen, signable] = await Promise.all([session.client.directory(ids), signer?.client.directory([patient])]);
      return { ids, visible: new Set(seen.map(({ id }) => id)), unsigned: signable?.length === 0 };
    },
    show({ ids, visible, unsigned }) {
      const lost = ids.filter((id) => !visible.has(id));
      for (const { drop } of holders) lost.forEach((id) => drop(id));
      const shown = new Set(onScreen());
      const showing = lost.filter((id) => shown.has(id) && !gone.has(id));
      for (const id of visible) gone.delete(id);
      for (const id of showing) gone.add(id);
      if (showing.length > 0 || (unsigned && visible.has(patient))) redraw();
    },
    judge() {}, // the page says when the relay cannot be reached
  });
  first.catch(() => {});
  denials.addEventListener("denied", refresh, { signal });
}
