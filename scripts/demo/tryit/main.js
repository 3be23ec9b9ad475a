// The try-it page: the real console in a frame, beside a speaker.
import { call, listen } from "./demo.js";
import { Host } from "./host.js";
import { byId, h, patch } from "./relay/console/dom.js";
import { topicName } from "./relay/console/format.js";
import { href } from "./relay/console/navigation.js";
import { join, loadSession } from "./relay/console/session.js";
import { badge, button, notice, reason, words } from "./relay/console/widgets.js";
import { localVoice, speak } from "./voice.js";

/** @typedef {{patient: string, topics: string[], suggestion: string, paceMs: number}} Setup */

const WEIGHT = "weight_bearing";
const QUESTIONS = new Map([
  [WEIGHT, "Can I stand on my leg?"],
  ["exercises", "What are my exercises?"],
  ["wound_care", "Can I get the dressing wet?"],
]);
/** How many words of the answer are out when the surgeon publishes. */
const CUE_WORD = 6;

const frame = /** @type {HTMLIFrameElement} */ (byId("console"));
const sound = /** @type {HTMLInputElement} */ (byId("sound"));
const show = /** @type {HTMLButtonElement} */ (byId("show"));
const reset = /** @type {HTMLButtonElement} */ (byId("reset"));
const transcript = byId("transcript");
let surgeonWaiting = false;

/** @param {unknown} error */
function fail(error) {
  patch(byId("trouble"), notice("danger", reason(error)));
}

/** @param {Node[]} lines */
function write(...lines) {
  transcript.append(...lines);
  transcript.scrollTop = transcript.scrollHeight;
}

/** @param {import("./host.js").Reply} reply @param {AbortSignal} stop @param {number} paceMs */
async function say({ speech, retracts }, stop, paceMs) {
  const bubble = words("", retracts ? "speech retraction" : "speech");
  const turn = h("div", { class: "turn", "aria-busy": "true" }, bubble);
  write(turn);
  /** @param {string} said */
  function onProgress(said) {
    bubble.textContent = said;
    write();
    if (surgeonWaiting && !retracts && (said.split(" ").length >= CUE_WORD || said === speech)) {
      surgeonWaiting = false;
      call("change").catch(fail);
    }
  }
  const finished = await speak(speech, { aloud: sound.checked, paceMs, stop, onProgress });
  if (!finished) {
    turn.classList.add("cut");
    bubble.append(" —");
    turn.append(stop.reason === "correction" ? badge("warn", "Stopped: the plan changed") : badge("plain", "Cut short"));
  } else {
    turn.append(badge("good", retracts ? "Correction played" : "Played"));
  }
  turn.ariaBusy = "false";
  write();
  return finished;
}

function offerVoice() {
  sound.disabled = !localVoice();
  sound.checked = !sound.disabled;
  byId("voice").textContent = sound.disabled ? "This computer has no voice, so the words appear at speaking pace" : "Speak aloud";
}

async function start() {
  /** @type {Setup} */
  const { patient, paceMs } = await call("setup");
  if (!(await loadSession()).author) await join(new URL(await call("invite")).hash.slice(1));
  frame.src = href("patients", patient, "topics", WEIGHT, "edit");
  byId("edit").setAttribute("href", frame.src);

  const host = new Host((reply, stop) => say(reply, stop, paceMs), fail);
  function close() {
    host.close();
    for (const control of document.querySelectorAll("button")) control.disabled = true;
  }
  /** @param {string} topic */
  const question = (topic) => QUESTIONS.get(topic) ?? `What about ${topicName(topic).toLowerCase()}?`;
  /** @param {string} topic */
  function ask(topic) {
    write(h("p", { class: "question" }, question(topic)));
    host.ask(topic);
  }
  async function offerQuestions() {
    /** @type {Setup} */
    const { topics, suggestion } = await call("setup");
    patch(byId("suggestion"), suggestion);
    patch(byId("questions"), [...new Set([...QUESTIONS.keys(), ...topics])].map((topic) => button(question(topic), () => ask(topic))));
  }
  await offerQuestions();
  // Publishing moves the console to the plan, perhaps with a new topic in it.
  frame.addEventListener("load", () => frame.contentWindow?.addEventListener("hashchange", () => offerQuestions().catch(fail)));
  show.disabled = reset.disabled = false;
  reset.addEventListener("click", () => {
    close();
    frame.remove(); // with any draft, which would hold up the reload
    patch(byId("trouble"), notice("plain", "Starting again…"));
    call("reset").then(() => location.reload(), fail);
  });
  show.addEventListener("click", () => {
    frame.contentWindow?.location.assign(href("patients", patient, "at", WEIGHT));
    surgeonWaiting = true;
    ask(WEIGHT);
  });

  await listen((count) => {
    host.notice(count);
    offerQuestions().catch(fail);
  });
  close();
  if (frame.isConnected) throw new Error("The speaker is now in another tab, or the demo has stopped. Reload to use it here.");
}

offerVoice();
globalThis.speechSynthesis?.addEventListener("voiceschanged", offerVoice);
addEventListener("hashchange", () => location.reload());
start().catch(fail);
