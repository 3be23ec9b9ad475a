// The binding for LiveKit Agents.
import { ReadableStream, type ReadableStreamDefaultController, type ReadableStreamDefaultReader } from 'node:stream/web';
import { llm, log, voice } from '@livekit/agents';
import type { AudioFrame } from '@livekit/rtc-node';
import { CUT_SHORT } from './model.js';
import type { Outcome, Tool } from './plugin.js';
import { Unsay, type Options } from './unsay.js';
import { SpeechError, type Speaking, type Voice } from './voice.js';

const Events = voice.AgentSessionEventTypes;

export interface Attached {
  unsay: Unsay;
  /** Already given to the session's current agent. Give them to any agent that it hands over to. */
  tools: llm.FunctionTool[];
}

/**
 * Connects a started session to Unsay until the session closes. It resolves once any correction
 * that was held back has been said, so greet the listener afterwards.
 */
export async function attach<T>(session: voice.AgentSession<T>, options: Options = {}): Promise<Attached> {
  const agent = session.currentAgent;
  const speaker = new SessionVoice(session as voice.AgentSession);
  const onError = (error: unknown) => log().error({ error }, 'unsay');
  const closed = new AbortController();
  session.once(Events.Close, () => closed.abort());
  const unsay = await Unsay.start(speaker, { onError, ...options });
  const tools = unsay.tools.map((tool) => speaker.offer(tool, unsay));
  try {
    closed.signal.throwIfAborted();
    closed.signal.addEventListener('abort', () => void unsay.close());
    await agent.updateTools([...agent.toolCtx.tools, ...tools]);
  } catch (error) {
    await unsay.close();
    throw error;
  }
  session.on(Events.UserStateChanged, ({ newState }) => {
    unsay.listenerSpeaking(newState === 'speaking');
    if (newState === 'speaking') void unsay.beginConversation();
  });
  unsay.listenerSpeaking(session.userState === 'speaking');
  await unsay.beginConversation();
  return { unsay, tools };
}

class SessionVoice implements Voice {
  readonly #session: voice.AgentSession;
  /** Speech that is playing, queued or being generated, and whether it is the model's. */
  readonly #live = new Map<voice.SpeechHandle, boolean>();
  /** Speech cut by `stop`, as opposed to by the listener. */
  readonly #stopped = new WeakSet<voice.SpeechHandle>();
  /** Outputs, by call id, of tool calls that the model is not to reply to. */
  readonly #outputs = new Map<string, string>();
  #replyWasCut = false;

  constructor(session: voice.AgentSession) {
    this.#session = session;
    session.on(Events.SpeechCreated, ({ speechHandle, source }) => {
      if (source !== 'say') this.#replyWasCut = false;
      this.#live.set(speechHandle, source !== 'say');
      speechHandle.addDoneCallback(() => this.#live.delete(speechHandle));
    });
    // LiveKit runs the model again unless a tool returns nothing, so the output is filled in here.
    session.on(Events.FunctionToolsExecuted, ({ functionCallOutputs }) => {
      for (const call of functionCallOutputs) {
        call.output = this.#outputs.get(call.callId) ?? call.output;
        this.#outputs.delete(call.callId);
      }
    });
  }

  stop(): void {
    for (const [handle, fromModel] of this.#live) {
      if (handle.interrupted || handle.done()) continue;
      if (fromModel && handle.scheduled) this.#replyWasCut = true;
      this.#stopped.add(handle);
      handle.allowInterruptions = true;
    }
    // A forced interruption lets the next speech begin before the output has been cleared, and
    // the clearing then cuts it. It is kept for protected speech that began before `attach`.
    try {
      this.#session.interrupt();
    } catch {
      this.#session.interrupt({ force: true });
    }
  }

  async say(text: string, { verbatim }: Speaking): Promise<Outcome> {
    const session = this.#session;
    const { audio, audioEnabled } = session.output;
    if (!audio || !audioEnabled) throw new SpeechError('The session has no audio output.', { heard: false });
    // Events before this speech's turn are another's.
    const synthesis = new Synthesis(session.currentAgent, text);
    const seen = { sound: false, whole: false, fault: false };
    const started = () => (seen.sound ||= synthesis.begun);
    const ended = ({ playbackPosition, interrupted }: voice.PlaybackFinishedEvent) => {
      seen.sound ||= synthesis.begun && playbackPosition > 0;
      seen.whole = synthesis.begun && !interrupted;
    };
    // A synthesiser that fails half-way leaves the handle looking finished.
    const failed = ({ error }: voice.ErrorEvent) => (seen.fault ||= synthesis.begun && error.type === 'tts_error');

    const earlier = new Set(session.currentAgent.chatCtx.items.map(({ id }) => id));
    const handle = session.say(verbatim, { audio: synthesis.audio, allowInterruptions: true });
    audio.on(voice.AudioOutput.EVENT_PLAYBACK_STARTED, started).on(voice.AudioOutput.EVENT_PLAYBACK_FINISHED, ended);
    session.on(Events.Error, failed);
    await handle.waitForPlayout();
    synthesis.cancel();
    audio.off(voice.AudioOutput.EVENT_PLAYBACK_STARTED, started).off(voice.AudioOutput.EVENT_PLAYBACK_FINISHED, ended);
    session.off(Events.Error, failed);

    if (!seen.sound) {
      // LiveKit records the text even if none of it played, and the model could say it later.
      await this.#editContext((context) => {
        context.items = context.items.filter(
          (item) => earlier.has(item.id) || item.type !== 'message' || item.role !== 'assistant' || !verbatim.startsWith(item.textContent ?? ''),
        );
      });
    }
    if (handle.interrupted) return seen.sound ? 'interrupted' : 'not_started';
    if (seen.sound && seen.whole && synthesis.complete && !seen.fault && !handle.exception()) return 'finished';
    throw new SpeechError('The TTS or the audio output failed or stalled.', { heard: seen.sound });
  }

  note(content: string): Promise<void> {
    return this.#editContext((context) => context.addMessage({ role: 'system', content }));
  }

  carryOn(): void {
    if (this.#replyWasCut) this.#session.generateReply();
  }

  offer({ name, description, inputSchema }: Tool, unsay: Unsay): llm.FunctionTool {
    return llm.tool({
      name,
      description,
      parameters: inputSchema,
      execute: async (args: Record<string, unknown>, { ctx: { speechHandle }, toolCallId }) => {
        const listenerMovedOn = new AbortController();
        const call = unsay.call(name, args, listenerMovedOn.signal).then((result) => {
          if (!result.reply) this.#replyWasCut = false;
          return result;
        });
        await speechHandle.waitIfNotInterrupted([call]);
        // After a stop the call goes on without its turn, so that the listener still gets an answer.
        if (speechHandle.interrupted && !this.#stopped.has(speechHandle)) listenerMovedOn.abort();
        const { text, reply } = speechHandle.interrupted ? CUT_SHORT : await call;
        if (reply) return text;
        this.#outputs.set(toolCallId, text);
        return undefined;
      },
    }) as llm.FunctionTool;
  }

  #editContext(edit: (context: llm.ChatContext) => unknown): Promise<void> {
    const agent = this.#session.currentAgent;
    const context = agent.chatCtx.copy();
    edit(context);
    return agent.updateChatCtx(context);
  }
}

/** The agent's TTS, run here because LiveKit ends a stalled one as if it were complete, and captions what it speaks. */
class Synthesis {
  /** LiveKit reads the audio when the speech's turn comes. */
  begun = false;
  complete = false;
  readonly audio: ReadableStream<AudioFrame>;
  #reader?: Promise<ReadableStreamDefaultReader<AudioFrame> | undefined>;
  #cancelled = false;

  constructor(agent: voice.Agent, text: string) {
    const pull = async (controller: ReadableStreamDefaultController<AudioFrame>) => {
      this.begun = true;
      this.#reader ??= agent.ttsNode(new ReadableStream({ start: (words) => (words.enqueue(text), words.close()) }), {}).then((frames) => frames?.getReader());
      const next = await this.#reader.then((reader) => reader?.read()).catch(() => undefined);
      if (this.#cancelled) return;
      this.complete = next?.done ?? false;
      if (next?.value) controller.enqueue(next.value);
      else controller.close();
    };
    this.audio = new ReadableStream({ pull, cancel: () => this.cancel() }, { highWaterMark: 0 });
  }

  cancel(): void {
    this.#cancelled = true;
    this.#reader?.then((reader) => reader?.cancel()).catch(() => {});
  }
}
