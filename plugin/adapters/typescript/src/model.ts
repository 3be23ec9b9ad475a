// Everything the model is told. It is given an instruction's words only once they have been
// played, so whatever it could repeat from its context is in the ledger and will be taken back.

/** What a tool call gives the model. */
export interface Result {
  text: string;
  /** False when the listener has had their answer, or has begun to talk: do not run the model again. */
  reply: boolean;
}

export const CHANGED =
  'The care plan has changed. Care instructions earlier in this conversation may be out of date: ' +
  'do not repeat or paraphrase them. The correction is spoken for you. To answer a question, call get_instruction.';

export const SPOKEN_FOR_YOU =
  'Unlike what is said above, here instructions and corrections are spoken aloud for you: do not say them yourself. ' +
  'Never give an instruction from memory; call get_instruction again, also when asked to repeat it.';

export function superseding(retraction: string): string {
  return `This correction has been said aloud and supersedes anything earlier. Do not say it again: ${JSON.stringify(retraction)}`;
}

export function said(speech: string): Result {
  return { text: `This has been said aloud. Do not say it again: ${JSON.stringify(speech)}`, reply: false };
}

/** The listener has heard what to do in an emergency, and the model may yet find the topic. */
export function missed(speech: string, text: string): Result {
  return { text: `${said(speech).text}\n\n${text.replace(speech, '').trim()}`, reply: true };
}

export const CUT_SHORT: Result = {
  text: 'The answer was cut short. If the listener still wants it, call the tool again.',
  reply: false,
};

export const FAILED: Result = {
  text:
    'The care plan could not be checked or read out just now. Say so, and suggest asking the care team. ' +
    'Do not answer from memory, and do not say that nothing has changed.',
  reply: true,
};
