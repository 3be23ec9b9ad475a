// The binding for LiveKit Agents.
import { ReadableStream } from 'node:stream/web';
import { llm, log, voice } from '@livekit/agents';
import { CUT_SHORT } from './model.js';
import type { Outcome, Tool } from './plugin.js';
import { Unsay, type Options, type Voice } from './unsay.js';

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

  async say(text: string): Promise<Outcome> {
    const session = this.#session;
    const { audio, audioEnabled } = session.output;
    if (!audio || !audioEnabled) {
      log().warn('unsay: the session has no audio output, so nothing was said');
      return 'not_started';
    }
    // LiveKit reads the text when this speech's turn comes. Events before that are another's.
    const seen = { turn: false, sound: false, whole: false, fault: false };
    const words = new ReadableStream<string>(
      {
        pull(controller) {
          seen.turn = true;
          controller.enqueue(text);
          controller.close();
        },
      },
      { highWaterMark: 0 },
    );
    const started = () => (seen.sound ||= seen.turn);
    const ended = ({ playbackPosition, interrupted }: voice.PlaybackFinishedEvent) => {
      seen.sound ||= seen.turn && playbackPosition > 0;
      seen.whole = seen.turn && !interrupted;
    };
    // A synthesiser that fails half-way leaves the handle looking finished.
    const failed = ({ error }: voice.ErrorEvent) => (seen.fault ||= seen.turn && error.type === 'tts_error');

    const earlier = new Set(session.currentAgent.chatCtx.items.map(({ id }) => id));
    const handle = session.say(words, { allowInterruptions: true });
    audio.on(voice.AudioOutput.EVENT_PLAYBACK_STARTED, started).on(voice.AudioOutput.EVENT_PLAYBACK_FINISHED, ended);
    session.on(Events.Error, failed);
    await handle.waitForPlayout();
    audio.off(voice.AudioOutput.EVENT_PLAYBACK_STARTED, started).off(voice.AudioOutput.EVENT_PLAYBACK_FINISHED, ended);
    session.off(Events.Error, failed);

    if (seen.sound) return seen.whole && !seen.fault && !handle.interrupted && !handle.exception() ? 'finished' : 'interrupted';
    // LiveKit records the text even if none of it played, and the model could say it later.
    await this.#editContext((context) => {
      context.items = context.items.filter(
        (item) => earlier.has(item.id) || item.type !== 'message' || item.role !== 'assistant' || !text.startsWith(item.textContent ?? ''),
      );
    });
    return 'not_started';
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
