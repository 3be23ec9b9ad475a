// A real AgentSession with no room and no network. Each word is one audio frame whose samples
// name it, so what the listener heard is read back from the audio that was played.
import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { initializeLogger, tokenize, tts, VAD, VADEventType, VADStream, voice } from '@livekit/agents';
import { AudioFrame } from '@livekit/rtc-node';
import { attach } from 'unsay-adapter/livekit';
import { until } from './ward.js';

initializeLogger({ pretty: false, level: process.env.LIVEKIT_LOG ?? 'silent' });
setMaxListeners(100); // LiveKit adds an abort listener for each sentence

const RATE = 16_000;
const WORD_MS = 10;
const lexicon = [];

class WordStream extends tts.ChunkedStream {
  label = 'words';
  constructor(text, engine, ...rest) {
    super(text, engine, ...rest);
    this.engine = engine;
  }
  async run() {
    const error = await this.engine.before(this.inputText, this.abortSignal);
    if (error instanceof Error) return void this.engine.emit('error', { type: 'tts_error', error, recoverable: false });
    for (const word of this.inputText.split(/\s+/).filter(Boolean)) {
      const samples = new Int16Array((RATE * WORD_MS) / 1000).fill(lexicon.push(word) - 1);
      this.queue.put({ requestId: 'r', segmentId: 's', final: false, frame: new AudioFrame(samples, RATE, 1, samples.length) });
    }
  }
}

class Synthesiser extends tts.TTS {
  label = 'words';
  /** Runs before each sentence, to delay it or to return its error. */
  before = () => {};
  constructor() {
    super(RATE, 1, { streaming: false });
  }
  synthesize(text, ...rest) {
    return new WordStream(text, this, ...rest);
  }
}

class Loudspeaker extends voice.AudioOutput {
  /** Each stretch of sound: `{ text, cut }`, with `cut` undefined while it plays. */
  played = [];
  /** Playback dwells on the next sound that gets this far, until it is cut or `dwellAt` changes. */
  dwellAt;
  #sound;

  constructor() {
    super(RATE);
  }
  async captureFrame(frame) {
    await super.captureFrame(frame);
    if (!this.#sound) void this.#play((this.#sound = { words: [], flushed: false, cleared: false }));
    this.#sound.words.push(lexicon[frame.data[0]]);
  }
  flush() {
    super.flush();
    if (this.#sound) this.#sound.flushed = true;
  }
  clearBuffer() {
    if (this.#sound) this.#sound.cleared = true;
  }
  async #play(sound) {
    const heard = { text: '' };
    this.played.push(heard);
    this.onPlaybackStarted(Date.now());
    do {
      await sleep(WORD_MS);
      const dwelling = this.dwellAt && heard.text.endsWith(this.dwellAt);
      if (!dwelling && !sound.cleared && sound.words.length > 0) heard.text = `${heard.text} ${sound.words.shift()}`.trim();
    } while (!sound.cleared && !(sound.flushed && sound.words.length === 0));
    this.#sound = undefined;
    heard.cut = sound.cleared;
    this.onPlaybackFinished({ playbackPosition: heard.text.length / 1000, interrupted: sound.cleared });
  }
}

class Ear extends VAD {
  label = 'scripted';
  constructor() {
    super({ updateInterval: 32 });
  }
  stream() {
    return (this.current = new VADStream(this));
  }
  hear(type, speaking) {
    const durations = { speechDuration: speaking ? 1000 : 0, silenceDuration: 0, inferenceDuration: 0, rawAccumulatedSilence: 0, rawAccumulatedSpeech: 0 };
    return this.current.outputWriter.write({ type, speaking, timestamp: Date.now(), samplesIndex: 0, frames: [], probability: 1, ...durations });
  }
}

/** A model that calls the tool the listener names, and would parrot any tool result that it is run on. */
class Scripted extends voice.Agent {
  runs = [];
  think = (last) => {
    if (last.type === 'function_call_output') return `Model: ${last.output}`;
    const [name, topic] = last.textContent?.split(' ') ?? [];
    return last.role === 'user' && name ? { name, args: JSON.stringify({ topic }) } : '';
  };
  async llmNode(chatCtx) {
    this.runs.push([...chatCtx.items]);
    const thought = this.think(chatCtx.items.at(-1));
    return new ReadableStream({
      async start(controller) {
        for await (const part of [thought].flat()) {
          const call = { type: 'function_call', callId: crypto.randomUUID(), ...part };
          if (part) controller.enqueue(typeof part === 'string' ? part : { id: call.callId, delta: { role: 'assistant', toolCalls: [call] } });
        }
        controller.close();
      },
    });
  }
}

export async function enterRoom(t, patient, options, sessionOptions) {
  const [speaker, synthesiser, ear] = [new Loudspeaker(), new Synthesiser(), new Ear()];
  const agent = new Scripted({ instructions: 'Help with the care plan.' });
  // Left unset, the VAD, turn detector and interruption detector would load or call LiveKit's models.
  const session = new voice.AgentSession({
    llm: new voice.testing.FakeLLM(),
    tts: new tts.StreamAdapter(synthesiser, new tokenize.basic.SentenceTokenizer()),
    vad: ear,
    aecWarmupDuration: null,
    turnHandling: { turnDetection: 'vad', interruption: { mode: 'vad' } },
    ...sessionOptions,
  });
  session.output.audio = speaker;
  await session.start({ agent, record: false });
  t.after(() => session.close());
  const { unsay } = await attach(session, { ...patient.options, pauseMs: 200, ...options });
  t.after(() => unsay.close());

  const wait = (check) => until(check, () => `${check}; played ${JSON.stringify(speaker.played)}`);
  return {
    session,
    agent,
    speaker,
    synthesiser,
    unsay,
    ask: (userInput) => void session.generateReply({ userInput }),
    /** The nth stretch of sound, once it has ended. */
    heard: (n) => wait(() => speaker.played[n]?.cut !== undefined && speaker.played[n]),
    /** Resolves when the nth stretch of sound is dwelling mid-sentence. */
    dwelling: (n) => wait(() => speaker.played[n]?.text.endsWith(speaker.dwellAt)),
    context: () => JSON.stringify(agent.chatCtx.items),
    async startTalking() {
      await ear.hear(VADEventType.START_OF_SPEECH, true);
      await ear.hear(VADEventType.INFERENCE_DONE, true);
    },
    stopTalking: () => ear.hear(VADEventType.END_OF_SPEECH, false),
  };
}
