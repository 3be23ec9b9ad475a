// The core. One loop does all the speaking, so the order is always: stop, report, read, say.
import { setTimeout as sleep } from 'node:timers/promises';
import { CHANGED, CUT_SHORT, FAILED, missed, said, superseding, type Result } from './model.js';
import { Plugin, type Outcome, type PluginOptions, type Reply, type Tool } from './plugin.js';
import { SpeechError, type Voice } from './voice.js';

export interface Options extends PluginOptions {
  /** Asked when a correction is owed outside a conversation. Default: no, so it opens the next one. */
  speakUp?: () => boolean;
  /** The silence left after the listener has talked, before a correction. Default 1,500. */
  pauseMs?: number;
  /** Told of failures that the adapter recovers from. Default: `console.error`. */
  onError?: (error: unknown) => void;
}

/** A tool call that has not been answered. */
interface Question {
  name: string;
  args: Record<string, unknown>;
  signal?: AbortSignal;
  /** The topic's URI, once the plugin has named it. */
  uri?: string;
  /** The retractions played while it waited, by URI. */
  corrected: Map<string, string>;
  failures: number;
  resolve: (result: Result) => void;
}

/** `stale`: a change overtook the words. `yielded`: the listener or the host cut them. `failed`: a `SpeechError`. */
type Playback = 'finished' | 'stale' | 'yielded' | 'failed';

const OUTCOMES: unknown[] = ['finished', 'interrupted', 'not_started'];
const LONGEST_PAUSE_MS = 15_000;
/** How long a host's callback may hold up a correction. */
const GRACE_MS = 3000;
/** How often `stop` is repeated while a `say` outlasts it. */
const STOP_AGAIN_MS = 100;
/** At an answer that the voice fails to say. A correction is tried for as long as it is owed. */
const ATTEMPTS = 3;

export class Unsay {
  readonly #voice: Voice;
  readonly #options: Options;
  readonly #plugin: Plugin;
  readonly #pauseMs: number;
  #loop?: Promise<void>;
  #wake?: () => void;
  #closed = false;

  #questions: Question[] = [];
  #openings: (() => void)[] = [];
  /** Aborted, and replaced, by each notification: words fetched before it may be out of date. */
  #fresh = new AbortController();
  /** `check`: something may have become owed without a notification. */
  #due: 'no' | 'check' | 'owed' = 'no';
  #conversation = false;
  #listenerSpeaking = false;
  #playing?: Reply;
  #synthesis?: AbortController;
  /** The listener has gone since the present words began. */
  #left = false;
  #stopped = false;
  #warned = false;
  /** The host's `stop` and `note` calls so far, which must end before the next words begin. */
  #settling: Promise<unknown> = Promise.resolve();
  /** On the `performance.now` clock. */
  #quietUntil = 0;
  #setbacks = 0;

  private constructor(voice: Voice, options: Options) {
    this.#voice = voice;
    this.#options = options;
    this.#pauseMs = options.pauseMs ?? 1500;
    this.#plugin = new Plugin(options, () => this.#notified(), () => this.#pluginEnded(), this.#onError);
  }

  /** Launches the plugin. No conversation is open until `beginConversation` or the first `call`. */
  static async start(voice: Voice, options: Options = {}): Promise<Unsay> {
    const unsay = new Unsay(voice, options);
    await unsay.#plugin.start();
    unsay.#loop = unsay.#run();
    return unsay;
  }

  /** The tools to offer the model. Run them with `call`. */
  get tools(): readonly Tool[] {
    return this.#plugin.tools;
  }

  /** Runs one of the model's tool calls, and speaks any instruction or correction in it. Never rejects. */
  call(name: string, args: Record<string, unknown> = {}, signal?: AbortSignal): Promise<Result> {
    if (this.#closed) return Promise.resolve(FAILED);
    if (!this.tools.some((tool) => tool.name === name)) {
      return Promise.resolve({ text: `There is no tool named ${JSON.stringify(name)}.`, reply: true });
    }
    this.#conversation = true;
    return new Promise((resolve) => {
      this.#questions.push({ name, args, signal, corrected: new Map(), failures: 0, resolve });
      this.#wake?.();
    });
  }

  /** Says whatever is owed. Resolves when that is done or has to wait, so that a greeting can follow. */
  beginConversation(): Promise<void> {
    if (this.#closed) return Promise.resolve();
    this.#conversation = true;
    this.#quietUntil = this.#setbacks = 0;
    if (this.#due === 'no') this.#due = 'check'; // an end date passes without a notification
    return new Promise((resolve) => {
      this.#openings.push(resolve);
      this.#wake?.();
    });
  }

  /** From now on `speakUp` decides whether a correction is spoken or held back. Words still playing do not count as heard to their end. */
  endConversation(): void {
    this.#left ||= this.#conversation;
    this.#conversation = this.#listenerSpeaking = false;
  }

  /** Tell the adapter when the listener starts and stops talking, and a correction waits for them. */
  listenerSpeaking(speaking: boolean): void {
    if (this.#listenerSpeaking && !speaking) this.#quietUntil = performance.now() + this.#pauseMs;
    this.#listenerSpeaking = speaking;
    this.#wake?.();
  }

  /** Cuts the adapter's own speech, which nothing could correct any more, and ends the plugin. */
  async close(): Promise<void> {
    this.#closed = true;
    if (this.#playing) this.#stop();
    this.#fresh.abort();
    this.#wake?.();
    await Promise.race([this.#loop, sleep(2 * GRACE_MS, undefined, { ref: false })]); // for the last report
    await this.#plugin.close();
    await this.#loop;
  }

  #notified(): void {
    if (this.#closed) return;
    this.#due = 'owed';
    if (this.#playing || this.#maySpeak()) this.#stop();
    this.#warn();
    this.#overtake();
  }

  /** Nothing could cut an answer now, should it change. A retraction is better said than not. */
  #pluginEnded(): void {
    if (this.#closed || this.#playing?.corrections.length) return;
    if (this.#playing) this.#stop();
    this.#overtake();
  }

  #overtake(): void {
    this.#fresh.abort();
    this.#fresh = new AbortController();
    this.#wake?.();
  }

  async #run(): Promise<void> {
    while (!this.#closed) {
      const question = this.#questions[0];
      const pending = this.#due !== 'no' && !this.#listenerSpeaking && this.#maySpeak();
      const pause = this.#quietUntil - performance.now();
      try {
        // A tool call means that the listener has finished, so it does not wait for a pause.
        if (question) await this.#answer(question);
        else if (pending && pause <= 0) await this.#correct();
        else await this.#idle(pending ? pause : undefined);
      } catch (error) {
        this.#onError(error);
        this.#backOff(FAILED);
      }
    }
    this.#backOff(FAILED);
    for (const resolve of this.#openings) resolve();
  }

  async #idle(ms?: number): Promise<void> {
    for (const resolve of this.#openings.splice(0)) resolve();
    let timer;
    await new Promise<void>((resolve) => {
      this.#wake = resolve;
      if (ms !== undefined) timer = setTimeout(resolve, ms);
      if (this.#stopped && this.#due === 'no') {
        this.#stopped = false;
        this.#tell(() => this.#voice.carryOn?.());
      }
    });
    clearTimeout(timer);
  }

  /** One attempt at the oldest question. It stays queued, to be fetched again, if a change gets in the way. */
  async #answer(question: Question): Promise<void> {
    if (question.signal?.aborted) return this.#resolve(CUT_SHORT);
    if (this.#due === 'owed' && question.uri) return this.#correct();
    const retraction = question.corrected.get(question.uri ?? '');
    if (retraction) return this.#resolve(said(retraction)); // it gave the current words

    const { signal: fresh } = this.#fresh;
    const reply = await this.#plugin.call(question.name, question.args);
    question.uri = reply.uri;
    if (reply.corrections.length > 0) {
      // Corrections are played by themselves, so that each report covers exactly what was said.
      await this.#plugin.report(reply, 'not_started');
      if (!fresh.aborted && reply.corrections.every(({ uri }) => question.corrected.has(uri))) {
        throw new Error('The Unsay plugin could not record a correction as played. Run "unsay doctor".');
      }
      this.#due = 'owed';
      return this.#correct();
    }
    if (!reply.speech || question.signal?.aborted) {
      await this.#plugin.report(reply, 'not_started');
      // The model's turn may have begun before the notes were added, so they are repeated here.
      const notes = [...new Set(question.corrected.values())].map(superseding);
      return this.#resolve(reply.speech ? CUT_SHORT : { text: [...notes, reply.text].join('\n\n'), reply: true });
    }
    const playback = await this.#play(reply, fresh);
    if (playback === 'finished') this.#resolve(reply.nearest ? missed(reply.speech, reply.text) : said(reply.speech));
    else await this.#fellShort(playback, fresh);
  }

  /** One attempt at saying what is owed. */
  async #correct(): Promise<void> {
    const { signal: fresh } = this.#fresh;
    const reply = await this.#plugin.corrections();
    if (reply.speech) {
      this.#due = 'owed';
      this.#warn();
      // With a question waiting the model is silent, and a stop would only lose its turn.
      const unprompted = this.#questions.length === 0;
      if (unprompted && (this.#listenerSpeaking || !this.#maySpeak())) return this.#plugin.report(reply, 'not_started');
      if (unprompted) this.#stop();
      const playback = await this.#play(reply, fresh, () => {
        this.#tell(() => this.#voice.note?.(superseding(reply.speech)));
        if (unprompted) this.#stop(); // a reply queued meanwhile was drafted without that note
      });
      if (playback !== 'finished') return this.#fellShort(playback, fresh);
      for (const { corrected } of this.#questions) for (const { uri } of reply.corrections) corrected.set(uri, reply.speech);
    }
    this.#warned = false;
    if (!fresh.aborted) this.#due = 'no';
  }

  /** Gives way to the listener, or keeps their question for another attempt if the voice failed. */
  async #fellShort(playback: Playback, fresh: AbortSignal): Promise<void> {
    if (playback === 'yielded') this.#backOff(CUT_SHORT);
    if (playback !== 'failed') return;
    for (const question of this.#questions) question.failures++;
    if ((this.#questions[0]?.failures ?? ATTEMPTS) >= ATTEMPTS) return this.#backOff(FAILED);
    await sleep(this.#pauseMs, undefined, { signal: fresh }).catch(() => {});
    if (this.#listenerSpeaking) this.#backOff(CUT_SHORT);
  }

  /** Says a reply unless a change has overtaken it, and reports what happened. */
  async #play(reply: Reply, fresh: AbortSignal, onFinished?: () => void): Promise<Playback> {
    const overtaken = () => fresh.aborted;
    const left = () => this.#left;
    await this.#settling;
    let outcome: Outcome = 'not_started';
    let stale = overtaken();
    try {
      if (!stale && this.#maySpeak()) {
        this.#playing = reply;
        this.#left = false;
        this.#warned = false; // these words will stand after the last warning
        outcome = 'interrupted'; // possibly heard, if say() fails
        const claimed = await this.#say(reply, fresh);
        if (!OUTCOMES.includes(claimed)) throw new TypeError(`say() must resolve to one of: ${OUTCOMES.join(', ')}.`);
        stale = overtaken();
        // Many players end the same way whether they ran out or were stopped.
        if (claimed !== 'finished' || !(stale || left())) outcome = claimed;
        if (outcome === 'finished') {
          this.#setbacks = 0;
          onFinished?.();
        }
      }
    } catch (error) {
      // A synthesiser that was given the signal rejects when it is aborted. It may have been playing.
      if (overtaken() && !(error instanceof SpeechError)) return 'stale';
      if (!(error instanceof SpeechError)) throw error;
      this.#onError(error);
      outcome = error.heard ? 'interrupted' : 'not_started';
      return 'failed';
    } finally {
      this.#playing = undefined;
      await this.#plugin.report(reply, outcome);
    }
    if (stale) return 'stale';
    return outcome === 'finished' ? outcome : 'yielded';
  }

  /** The host's `say`, given up on if it outlasts a stop. */
  async #say({ speech, spoken }: Reply, fresh: AbortSignal): Promise<Outcome> {
    const { signal } = (this.#synthesis = new AbortController());
    let timer, again;
    let giveUp = () => {};
    const abandoned = new Promise<Outcome>((resolve) => {
      giveUp = () => {
        // A host that ignores the signal starts to play when its synthesis ends.
        again = setInterval(() => this.#stop(), STOP_AGAIN_MS);
        timer = setTimeout(() => {
          resolve('interrupted');
          this.#onError(new Error('say() went on after stop(), so old words may be heard. Give its signal to the synthesiser, and play nothing once that is aborted.'));
        }, GRACE_MS);
      };
      fresh.addEventListener('abort', giveUp);
    });
    try {
      return await Promise.race([this.#voice.say(spoken || speech, { verbatim: speech, signal }), abandoned]);
    } finally {
      fresh.removeEventListener('abort', giveUp);
      clearTimeout(timer);
      clearInterval(again);
      this.#synthesis = undefined;
    }
  }

  #resolve(result: Result): void {
    if (!result.reply) this.#stopped = false; // the model has nothing to carry on with
    this.#questions.shift()?.resolve(result);
  }

  /** Ends the waiting questions, and leaves a longer silence each time so as never to talk over someone in a loop. */
  #backOff(result: Result): void {
    while (this.#questions.length > 0) this.#resolve(result);
    this.#quietUntil = performance.now() + Math.min(this.#pauseMs * 2 ** this.#setbacks++, Math.max(this.#pauseMs, LONGEST_PAUSE_MS));
  }

  #maySpeak(): boolean {
    try {
      return this.#conversation || (this.#due === 'owed' && (this.#options.speakUp?.() ?? false));
    } catch (error) {
      this.#onError(error);
      return false;
    }
  }

  #stop(): void {
    this.#stopped = true;
    this.#synthesis?.abort();
    this.#tell(() => this.#voice.stop());
  }

  /** The note gives no words: they may never be played, and then could never be taken back. */
  #warn(): void {
    if (!this.#warned) this.#tell(() => this.#voice.note?.(CHANGED));
    this.#warned = true;
  }

  /** Calls the host at once. Neither its failure nor its delay may lose a correction. */
  #tell(callback: () => unknown): void {
    const done = (async () => await callback())().catch(this.#onError);
    const bounded = Promise.race([done, sleep(GRACE_MS, undefined, { ref: false })]);
    this.#settling = this.#settling.then(() => bounded);
  }

  readonly #onError = (error: unknown): void => (this.#options.onError ?? console.error)(error);
}
