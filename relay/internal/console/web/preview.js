// Shows what publishing a draft would do.
import { h } from "./dom.js";
import { listenerName } from "./format.js";
import { dates } from "./patient.js";
import { actions, badge, button, hint, notice, words } from "./widgets.js";

/** @param {Wire.Finding[]} findings */
export function findingList(findings) {
  return findings.map(({ level, words: found, risk, fix }) => h("div", { class: `notice ${level === "block" ? "danger" : "warn"}` },
    h("p", { class: "notice-title" }, level === "block" ? badge("danger", "Blocked") : badge("warn", "Check"), " ", h("q", {}, found)),
    h("p", {}, risk),
    h("p", {}, h("strong", {}, "Fix: "), fix)));
}

/** The speech comes from the relay, which runs the same code as the device. @param {Wire.Preview} preview @param {string} zone @param {(spoken: string) => void} play */
export function speech({ claims, sameWords, answer, spoken, listeners }, zone, play) {
  /** @param {string} text @param {string} aloud @param {string} kind @param {string} about */
  const said = (text, aloud, kind, about) => [
    words(text, `speech ${kind}`),
    aloud !== text && h("p", { class: "hint spoken", dir: "auto", translate: "no" }, h("strong", {}, "Aloud: "), aloud),
    actions(button("Play aloud", () => play(aloud), { about })),
  ];
  const facts = hint([`Version ${claims.version}`, ...dates(claims, zone)].join(" · "));
  if (claims.audience === "assistant") return [h("p", {}, "Nothing. This is a note for the assistant, and is never spoken."), facts];
  return [
    sameWords && notice("plain", "The words are the same, so this interrupts nobody who already has them."),
    listeners.length === 0 && notice("warn", "No device", h("p", {}, "Unsay cannot tell this patient. Tell them yourself.")),
    ...listeners.map((listener) => h("div", { class: "said" },
      h("h3", {}, listenerName(listener), listener.retraction && (listener.kind === "announcement" ? " announces" : " takes back what it said")),
      listener.speech ? said(listener.speech, listener.spoken ?? listener.speech, "retraction", `what ${listenerName(listener)} says`) : hint("Has reported nothing that it would need to take back."))),
    h("div", { class: "said" }, h("h3", {}, "Anyone who asks afresh hears"), said(answer, spoken, "answer", "the answer")),
    facts,
  ];
}
