// Says words aloud with the browser's own speech, or shows them at speaking pace.

/** How long a voice may take to start before the words go on without it. */
const START_MS = 2500;

/** Only a voice on this computer: others would send the words to a server. */
export function localVoice() {
  const voices = globalThis.speechSynthesis?.getVoices().filter((voice) => voice.localService && voice.lang.startsWith("en")) ?? [];
  return voices.find((voice) => voice.default) ?? voices.find((voice) => voice.lang === "en-GB") ?? voices.at(0);
}

/**
 * Resolves true once all of text is out, or false as soon as stop aborts.
 * @param {string} text
 * @param {{aloud: boolean, paceMs: number, stop: AbortSignal, onProgress: (said: string) => void}} options
 * @returns {Promise<boolean>}
 */
export function speak(text, { aloud, paceMs, stop, onProgress }) {
  const ends = Array.from(text.matchAll(/\S+/g), (word) => word.index + word[0].length);
  const voice = aloud ? localVoice() : undefined;
  return new Promise((resolve) => {
    const over = new AbortController();
    let said = 0;
    let timer = 0;
    let voiced = !!voice;

    /** @param {number} words */
    const reveal = (words) => onProgress(text.slice(0, ends[Math.min((said = words), ends.length) - 1]));
    /** @param {boolean} finished */
    function end(finished) {
      if (over.signal.aborted) return;
      over.abort();
      clearTimeout(timer);
      if (voice) speechSynthesis.cancel();
      if (finished) onProgress(text);
      resolve(finished);
    }
    // With a voice this only moves the text along: the voice says when it has finished.
    function pace() {
      clearTimeout(timer);
      if (said >= ends.length && !voiced) return end(true);
      reveal(said + 1);
      timer = setTimeout(pace, paceMs);
    }
    function goOnSilently() {
      if (!voiced) return;
      voiced = false;
      speechSynthesis.cancel();
      pace();
    }

    stop.addEventListener("abort", () => end(false), { signal: over.signal });
    if (!voice) return pace();
    const utterance = new SpeechSynthesisUtterance(text);
    const { signal } = over;
    utterance.voice = voice;
    utterance.addEventListener("start", pace, { signal });
    utterance.addEventListener("boundary", ({ charIndex }) => {
      if (!voiced) return;
      clearTimeout(timer);
      reveal(ends.filter((at) => at <= charIndex).length + 1);
    }, { signal });
    utterance.addEventListener("end", () => voiced && end(true), { signal });
    utterance.addEventListener("error", goOnSilently, { signal });
    timer = setTimeout(goOnSilently, START_MS);
    speechSynthesis.speak(utterance);
  });
}
