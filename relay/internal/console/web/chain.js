// Rechecks a topic's history from the stored envelopes, as shared/record does.
import { open, sha256 } from "./jws.js";

/** The claims that this check understands. It ignores any other, unless the revision needs it. */
const CLAIMS = [
  "patient", "topic", "audience", "version", "prev", "action", "text", "iat", "staleAfter", "endsAt", "acceptWording", "resolves", "title", "also", "tell", "needs",
  "stages", "replacedBy",
];

/** Makes UTC times comparable as strings, to the nanosecond. @param {string} time */
function sortable(time) {
  const [seconds, fraction = ""] = time.replace("Z", "").split(".");
  return `${seconds}.${fraction.padEnd(9, "0")}`;
}

/** @param {string} [a] @param {string} [b] */
const sameTime = (a, b) => (a && Date.parse(a)) === (b && Date.parse(b));

/** What is in force once some stages have started, as record.Claims.AtStage has it. @param {Wire.Claims} claims @param {number} started */
function atStage({ text = "", staleAfter, stages = [] }, started) {
  for (const stage of stages.slice(0, started)) {
    text = stage.text;
    if (stage.staleAfter || !(staleAfter && Date.parse(staleAfter) > Date.parse(stage.from))) ({ staleAfter } = stage);
  }
  return { text, staleAfter };
}

/** @param {Wire.Claims} claims @param {Wire.Revision} shown */
function showsClaims(claims, shown) {
  const { stages = [], stage: started = 0 } = shown;
  const inForce = atStage(claims, started);
  return inForce.text === shown.text && sameTime(inForce.staleAfter, shown.staleAfter) && sameTime(claims.endsAt, shown.endsAt)
    && claims.action === shown.action && claims.title === shown.title && claims.audience === shown.audience && claims.replacedBy === shown.replacedBy
    && JSON.stringify(claims.also) === JSON.stringify(shown.also) && !claims.acceptWording === !shown.overridden
    && shown.firstText === (started > 0 ? claims.text : undefined) && stages.length === (claims.stages?.length ?? 0)
    && (claims.stages ?? []).every(({ from, text, staleAfter }, at) =>
      text === stages[at].text && sameTime(from, stages[at].from) && sameTime(staleAfter, stages[at].staleAfter));
}

/** @typedef {{hash: string, audience: Wire.Audience, writtenAt: string}} Link */

/**
 * Returns the revision as a link of the chain, or what is wrong with it.
 * @param {string} patient @param {string} topic @param {Wire.Revision} shown
 * @param {Link} [before] Absent at version 1, and after a faulty revision.
 * @returns {Promise<Link | string>}
 */
async function check(patient, topic, shown, before) {
  /** @type {Wire.Envelope} */
  const { jws, authorKey, author, writtenAt, set } = JSON.parse(shown.envelope);
  const claims = await open(jws, authorKey);
  const hash = await sha256(shown.envelope);
  if (!claims) return "the signature does not match the author’s key";
  if (claims.needs?.some((claim) => !CLAIMS.includes(claim))) return "it needs a claim that this release does not know";
  if (claims.patient !== patient || claims.topic !== topic || claims.version !== shown.version) return "it was signed for another patient, topic or version";
  const asSigned = hash === shown.hash && author === shown.author && set === shown.set && sameTime(writtenAt, shown.writtenAt) && showsClaims(claims, shown);
  if (!asSigned) return "what the relay shows is not what was signed";
  if (before && claims.prev !== before.hash) return "it does not name the hash of the version before it";
  if (before && claims.audience !== before.audience) return "it changes the audience";
  if (before && sortable(writtenAt) <= sortable(before.writtenAt)) return "it is not dated after the version before it";
  return { hash, audience: claims.audience, writtenAt };
}

/**
 * @param {Wire.Plan} plan
 * @param {Wire.Revision} head The revision that the plan shows, which the history must hold.
 * @param {Wire.Revision[]} history Newest first.
 */
export async function checkChain({ patient: { id: patient }, time }, head, history) {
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
  // A stage can start between the two reads, so the plan's words are held to the signature and not to the history's.
  const { version, hash, stages = [], stage = 0 } = head;
  if (faults.some((fault) => fault.version === version)) return faults;
  if (!history.some((revision) => revision.hash === hash) || typeof await check(patient, topic, head).catch(() => "") === "string") {
    faults.push({ topic, version, reason: "the plan shows something that is not in its history" });
  } else if (stage !== stages.filter(({ from }) => Date.parse(from) <= Date.parse(time)).length) {
    faults.push({ topic, version, reason: "the plan shows a stage other than the one in force" });
  }
  return faults;
}

/** Checks what holds between topics. @param {Wire.Plan} plan @param {Wire.Revision[]} revisions All of them. @returns {Wire.Fault[]} */
export function checkSets({ topics }, revisions) {
  return revisions.flatMap(({ topic, version, set, writtenAt, authorId, replacedBy }) => {
    if (replacedBy && !topics.some((head) => head.topic === replacedBy)) return { topic, version, reason: "the instruction that replaces it is missing" };
    const apart = set && revisions.some((other) => other.set === set && (other.writtenAt !== writtenAt || other.authorId !== authorId));
    return apart ? { topic, version, reason: "its change set was not written at one time by one author" } : [];
  });
}
