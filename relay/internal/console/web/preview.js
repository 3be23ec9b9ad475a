// Shows what publishing a draft would do.
import { h } from "./dom.js";
import { listenerName } from "./format.js";
import { dates } from "./patient.js";
import { startOf, timeline } from "./timeline.js";
import { actions, badge, button, hint, notice, words } from "./widgets.js";

/** @param {Wire.Finding[]} findings @param {boolean} [overridden] Whether what would block has been accepted, now or when the words were written. */
export function findingList(findings, overridden) {
  /** @param {string} level */
  const label = (level) => (level !== "block" ? badge("warn", "Check") : overridden ? badge("warn", "Overridden") : badge("danger", "Blocked"));
  return findings.map(({ level, words: found, risk, fix }) => h("div", { class: `notice ${level === "block" && !overridden ? "danger" : "warn"}` },
    h("p", { class: "notice-title" }, label(level), " ", h("q", {}, found)),
    h("p", {}, risk),
    h("p", {}, h("strong", {}, "Fix: "), fix)));
}

/** @typedef {(spoken: string) => void} Play */

/** @param {{speech: string, spoken: string}} line @param {string} about @param {Play} play */
export function playable({ speech, spoken }, about, play) {
  return h("div", { class: "aloud" },
    spoken !== speech && h("p", { class: "hint spoken", dir: "auto", translate: "no" }, h("strong", {}, "Aloud: "), spoken),
    actions(button("Play aloud", () => play(spoken), { about })));
}

/** What each listener would hear unasked. @param {Wire.ListenerSpeech[]} listeners @param {Play} play */
export function listenerSpeech(listeners, play) {
  if (listeners.length === 0) return [notice("warn", "No device", h("p", {}, "Unsay cannot tell this patient. Tell them yourself."))];
  return listeners.map(({ retraction, speech = retraction, spoken, ...listener }) => h("div", { class: "said" },
    h("h3", {}, listenerName(listener), retraction && (listener.kind === "announcement" ? " announces" : " takes back what it said")),
    speech ? [words(speech, "speech retraction"), playable({ speech, spoken: spoken ?? speech }, `what ${listenerName(listener)} says`, play)]
      : hint("Has reported nothing that it would need to take back.")));
}

/**
 * The speech comes from the relay, which runs the same code as the device.
 * @param {Wire.Preview} preview @param {string} zone @param {Play} play @returns {import("./dom.js").Leaf[]}
 */
export function speech({ claims, sameWords, diverged, answer, spoken, listeners, stages }, zone, play) {
  const later = timeline(claims, zone, { said: stages, aside: (line) => playable(line, `what is said on ${startOf(line.from, zone)}`, play) });
  const facts = hint([`Version ${claims.version}`, ...dates(claims, zone)].join(" · "));
  if (claims.audience === "assistant") return [h("p", {}, "Nothing. This is a note for the assistant, and is never spoken."), timeline(claims, zone), facts];
  return [
    sameWords && !diverged?.length && notice("plain", "The words are the same, so this interrupts nobody who already has them."),
    ...listenerSpeech(listeners, play),
    h("div", { class: "said" }, h("h3", {}, "Anyone who asks afresh hears"), words(answer, "speech answer"), playable({ speech: answer, spoken }, "the answer", play)),
    later && h("div", { class: "said", "data-key": "later" }, h("h3", {}, "Day by day"), later),
    facts,
  ];
}
