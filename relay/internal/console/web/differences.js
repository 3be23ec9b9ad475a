// Shows every way in which one version of an instruction differs from another.
import { h } from "./dom.js";
import { ago, authorName, deadline, topicName } from "./format.js";
import { stagesToCome, startOf } from "./timeline.js";
import { hint, notice, unseen } from "./widgets.js";

/** @import { Child } from "./dom.js" */
/** @typedef {Wire.Revision | Wire.Claims} Version */
/** @typedef {{label: string, was?: string, now?: string}} Difference */

/** For the labels that cannot stand in a sentence. @type {Record<string, string>} */
const NOUNS = { "Review by": "review date", "Replaced by": "replacement", "Also called": "other names" };

/** @param {Version} version @param {string} zone @param {boolean} dated @returns {[string, string | undefined][]} */
function parts(version, zone, dated) {
  const { action, text, title, also, replacedBy, staleAfter, endsAt } = version;
  /** @param {string | undefined} time */
  const date = (time) => (time && dated ? deadline(time, zone) : undefined);
  return [
    ["Words", action === "withdraw" ? `Withdrawn.${text ? ` In the meantime: ${text}` : ""}` : text],
    ["Replaced by", replacedBy && topicName(replacedBy)],
    ["Review by", date(staleAfter)],
    ["End date", date(endsAt)],
    ["Title", title],
    ["Also called", also?.join("; ")],
    ...stagesToCome(version).map((stage) => /** @type {[string, string]} */ (
      [`Stage from ${startOf(stage.from, zone)}`, stage.text + (stage.staleAfter ? ` (Review by ${deadline(stage.staleAfter, zone)})` : "")])),
  ];
}

/** @param {Version | undefined} before @param {Version} after @param {string} zone @returns {Difference[]} */
export function differences(before, after, zone) {
  // A withdrawal carries dates only for a reinstatement.
  const dated = after.action !== "withdraw";
  const was = new Map(before && parts(before, zone, dated && before.action !== "withdraw"));
  const now = new Map(parts(after, zone, dated));
  return [...new Set([...was.keys(), ...now.keys()])].map((label) => ({ label, was: was.get(label), now: now.get(label) })).filter((one) => one.was !== one.now);
}

/** @param {Difference[]} found */
export function differenceList(found) {
  const said = { dir: "auto", translate: "no" };
  return h("dl", { class: "differences" }, found.map(({ label, was, now }) => h("div", { "data-key": label },
    h("dt", {}, label),
    was && h("dd", { class: "was" }, unseen("was "), h("del", said, was)),
    h("dd", {}, unseen("now "), now ? h("ins", said, now) : h("strong", {}, "Removed")))));
}

/** One line, to stand beside the button. @param {Difference[]} found */
export function summary(found) {
  const names = found.map(({ label, was, now }) => `${NOUNS[label] ?? label.toLowerCase().replace(/^stage .*/, "stages")}${!now ? " removed" : was ? "" : " added"}`);
  return names.length > 0 ? `Changes: ${[...new Set(names)].join(", ")}.` : "";
}

/**
 * Tells of a change that came while the author was writing: a colleague's, or a stage's start.
 * @param {Wire.Revision | undefined} base @param {Wire.Revision | undefined} current @param {string} zone @param {Child[]} children
 */
export function conflictNotice(base, current, zone, ...children) {
  if (!current) return notice("warn", "The relay no longer has this instruction", ...children);
  const started = current.hash === base?.hash;
  // A stage that has started was not removed.
  const found = differences(started ? { ...base, stage: current.stage } : base, current, zone);
  return notice("warn", started ? "A planned stage started while you were writing" : `${authorName(current)} changed this ${ago(current.writtenAt)}`,
    found.length > 0 ? differenceList(found) : h("p", {}, "Its words and dates are the same."), hint(`Version ${current.version}`), ...children);
}
