// Rechecks a topic's history from the stored envelopes, as shared/record does.
import { open, sha256 } from "./jws.js";

/** The claims that this check understands. It ignores any other, unless the revision needs it. */
const CLAIMS = [
  "patient", "topic", "audience", "version", "prev", "action", "text", "iat", "staleAfter", "endsAt", "acceptWording", "resolves", "title", "also", "tell", "needs",
];

/** Makes UTC times comparable as strings, to the nanosecond. @param {string} time */
function sortable(time) {
  const [seconds, fraction = ""] = time.replace("Z", "").split(".");
  return `${seconds}.${fraction.padEnd(9, "0")}`;
}

/** @param {string} [a] @param {string} [b] */
const sameTime = (a, b) => (a && Date.parse(a)) === (b && Date.parse(b));

/** @typedef {{hash: string, audience: Wire.Audience, writtenAt: string}} Link */

/**
 * Returns the revision as a link of the chain, or what is wrong with it.
 * @param {string} patient @param {string} topic @param {Wire.Revision} shown
 * @param {Link} [before] Absent at version 1, and after a faulty revision.
 * @returns {Promise<Link | string>}
 */
async function check(patient, topic, shown, before) {
  /** @type {Wire.Envelope} */
  const { jws, authorKey, author, writtenAt } = JSON.parse(shown.envelope);
  const claims = await open(jws, authorKey);
  const hash = await sha256(shown.envelope);
  if (!claims) return "the signature does not match the author’s key";
  if (claims.needs?.some((claim) => !CLAIMS.includes(claim))) return "it needs a claim that this release does not know";
  if (claims.patient !== patient || claims.topic !== topic || claims.version !== shown.version) return "it was signed for another patient, topic or version";
  const asSigned = hash === shown.hash && (claims.text ?? "") === shown.text && claims.action === shown.action && author === shown.author
    && claims.title === shown.title && claims.audience === shown.audience && sameTime(claims.staleAfter, shown.staleAfter) && sameTime(claims.endsAt, shown.endsAt);
  if (!asSigned) return "what the relay shows is not what was signed";
  if (before && claims.prev !== before.hash) return "it does not name the hash of the version before it";
  if (before && claims.audience !== before.audience) return "it changes the audience";
  if (before && sortable(writtenAt) <= sortable(before.writtenAt)) return "it is not dated after the version before it";
  return { hash, audience: claims.audience, writtenAt };
}

/**
 * @param {string} patient
 * @param {Wire.Revision} head The revision that the plan shows, which the history must hold.
 * @param {Wire.Revision[]} history Newest first.
 */
export async function checkChain(patient, head, history) {
  const { topic } = head;
  /** @type {Wire.Fault[]} */
  const faults = [];
  /** @type {Link | undefined} */
  let before;
  let expected = 1;
  for (const revision of history.toReversed()) {
    const { version } = revision;
    if (version !== expected) faults.push({ topic, version: expected, reason: "it is missing" });
    const link = await check(patient, topic, revision, version === expected ? before : undefined).catch(() => "it is damaged and cannot be read");
    if (typeof link === "string") faults.push({ topic, version, reason: link });
    before = typeof link === "string" ? undefined : link;
    expected = version + 1;
  }
  if (!history.some(({ version, hash, text }) => version === head.version && hash === head.hash && text === head.text)) {
    faults.push({ topic, version: head.version, reason: "the plan shows something that is not in its history" });
  }
  return faults;
}
