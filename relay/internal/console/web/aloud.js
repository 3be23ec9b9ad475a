// Plays a preview through the browser's own voice.

const supported = "speechSynthesis" in window;
if (supported) speechSynthesis.getVoices(); // some browsers load their voices only once asked

/** Stops the voice, since what it is saying is no longer what would be published. */
export function hush() {
  if (supported) speechSynthesis.cancel();
}

/**
 * A voice that runs on a server would be sent the patient's instruction, so none is used.
 * @param {string} spoken @param {(problem: string) => void} fail
 */
export function play(spoken, fail) {
  const noVoice = "This browser has no English voice of its own, so it cannot play this.";
  const voices = supported ? speechSynthesis.getVoices() : [];
  const local = voices.filter(({ localService, lang }) => localService && lang.startsWith("en"));
  if (!supported || (voices.length > 0 && local.length === 0)) return fail(noVoice);
  const utterance = new SpeechSynthesisUtterance(spoken);
  const voice = local.find((one) => one.default) ?? local[0];
  if (voice) utterance.voice = voice;
  utterance.lang = voice?.lang ?? "en";
  utterance.onerror = ({ error }) => error === "canceled" || error === "interrupted" || fail(noVoice);
  hush();
  speechSynthesis.speak(utterance);
}
