// An instruction's wordings in order of time, by the patient's calendar.
import { h } from "./dom.js";
import { day, deadline, moment } from "./format.js";
import { badge, hint, words } from "./widgets.js";

/** @import { Child } from "./dom.js" */

/** When a stage starts. A bare date is stored as its first second. @param {string} time @param {string} timeZone */
export function startOf(time, timeZone) {
  // Not "00:00": where the clocks go forward at midnight, a day starts at 01:00.
  const bare = day(Date.parse(time) - 1000, timeZone) !== day(time, timeZone);
  return bare ? day(time, timeZone) : moment(time, timeZone);
}

/** The stages that have yet to start. @param {Pick<Wire.Revision, "stages" | "stage">} revision */
export function stagesToCome({ stages = [], stage = 0 }) {
  return stages.slice(stage);
}

/** @param {string} kind @param {Child} when @param {Child[]} children */
const step = (kind, when, ...children) => h("li", { class: kind }, h("p", { class: "when" }, when), ...children);

/** @param {Child[]} steps */
const list = (...steps) => h("ol", { class: "timeline", "aria-label": "Timeline", "data-key": "timeline" }, ...steps);

/** Stages that will not apply, or will not if the author goes on. @param {Wire.Stage[]} stages @param {string} zone */
export function droppedStages(stages, zone) {
  return stages.length > 0 && list(stages.map(({ from, text }) => step("past", `From ${startOf(from, zone)}`, words(text, "void"))));
}

/**
 * Returns false for words with no stages. It stands under the words in force, so it does not repeat them.
 * @param {Wire.Revision | Wire.Claims} revision
 * @param {string} zone
 * @param {object} [options]
 * @param {Wire.StageSpeech[]} [options.said] A preview's stages.
 * @param {(said: Wire.StageSpeech) => Child} [options.aside] What goes under each speech, such as a button that plays it.
 * @param {boolean} [options.onward] Leave out the words that have been and gone.
 * @param {boolean} [options.paper] Say nothing that a later reader would take for true of their own day.
 */
export function timeline(revision, zone, { said = [], aside, onward, paper } = {}) {
  const { stages = [], endsAt } = revision;
  const { stage = 0, firstText = "", state = "active", replacedAt } = /** @type {Partial<Wire.Revision>} */ (revision);
  if (stages.length === (onward ? stage : 0)) return false;
  // History's receipts name a stage by its number.
  const from = (/** @type {Wire.Stage} */ one) => `From ${startOf(one.from, zone)}${onward ? "" : ` (stage ${stages.indexOf(one) + 1})`}`;
  if (replacedAt) {
    return list(stages.map((one) => (Date.parse(one.from) <= Date.parse(replacedAt)
      ? step("past", from(one), words(one.text))
      : step("past", [from(one), " ", badge("plain", "Not reached in this version")], words(one.text, "void")))));
  }
  const steps = [{ from: "", text: firstText }, ...stages].map((one, at) => {
    const when = at === 0 ? "At first" : from(one);
    if (at < stage) return !onward && step("past", when, words(one.text, "void"));
    if (paper) return at === stage ? step("later", "Until the next date: the words above") : step("later", when, words(one.text));
    if (at === stage) return step(state === "active" ? "current" : "past", state === "active" ? `${at === 0 ? "Now" : `${when}, and now`}: the words above` : `${when}: the words above`);
    const speech = said.find((it) => Date.parse(it.from) === Date.parse(one.from));
    return step("later", [when, " ", badge("plain", "Not yet")], words(one.text),
      "staleAfter" in one && one.staleAfter && hint(`Review by ${deadline(one.staleAfter, zone)}`),
      speech && [hint("Said as it starts:"), words(speech.speech, "speech")], speech && aside?.(speech));
  });
  return list(steps, endsAt && step(state === "ended" ? "past" : "later", `${state === "ended" ? "Ended" : "Ends"} after ${deadline(endsAt, zone)}`));
}
