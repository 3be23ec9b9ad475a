// What a host gives the adapter, and is given in turn.
import type { Outcome } from './plugin.js';

/** What the host provides. A promise from `stop`, `note` or `carryOn` is awaited; any other result is ignored. */
export interface Voice {
  /** Cut all speech, playing, queued or being synthesised, and any reply the model is still generating. May be called in silence. */
  stop(): unknown;
  /** Speak exactly this, without the model, and resolve when the sound has ended or been cut. May throw a `SpeechError`. */
  say(text: string, speaking: Speaking): Promise<Outcome>;
  /** Add a system message to the model's context. */
  note?(text: string): unknown;
  /** The corrections are over. If `stop` cut a reply of the model's, generate it afresh. */
  carryOn?(): unknown;
}

export interface Speaking {
  /** The words as they were written, for captions: "5 mg" where the text says "5 milligrams". */
  verbatim: string;
  /** Aborted by every stop. Give it to the synthesiser, and play nothing once it is aborted. */
  signal: AbortSignal;
}

/** Thrown by `say`, once it is silent, if the voice failed and nobody cut it. The words are tried again. */
export class SpeechError extends Error {
  override readonly name = 'SpeechError';
  /** False only if no sound can have come out. */
  readonly heard: boolean;

  /** The reason is logged, so it must not quote the words. */
  constructor(reason: string, { heard = true } = {}) {
    super(reason);
    this.heard = heard;
  }
}
