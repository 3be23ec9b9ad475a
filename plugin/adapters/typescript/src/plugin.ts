// One supervised `unsay serve` process, and its replies in the shape that the adapter needs.
import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, ProtocolError } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { z } from 'zod';
import { SPOKEN_FOR_YOU } from './model.js';

/** `not_started` only when no sound at all can have come out; `finished` only when all of it did. */
export type Outcome = 'finished' | 'interrupted' | 'not_started';

/** A tool to offer the model. `inputSchema` is JSON Schema. */
export interface Tool {
  name: string;
  description: string;
  inputSchema: Record<string, unknown>;
}

export interface PluginOptions {
  /** The `unsay` program. Default: the one on PATH. */
  command?: string;
  /** The home that `unsay join` enrolled. Default: the plugin's own. */
  home?: string;
  /** Whose ledger to keep, when several people use one device. */
  listener?: string;
  /** `auto`, the default, negotiates the newest MCP era; `legacy` starts with `initialize`. */
  protocol?: 'auto' | 'legacy';
  /** How long the plugin may take over a request before it is restarted. Default 10,000. */
  timeoutMs?: number;
}

const CORRECTIONS = 'unsay://corrections';
const REPORT = 'report_playback';
const FIRST_RESTART_MS = 100;
const LAST_RESTART_MS = 5000;

// The MCP client passes a child almost no environment, and these decide which home and relay it finds.
const PASSED_ON = /^(UNSAY_(HOME|INVITE|LISTENER|LOG_LEVEL)|XDG_CONFIG_HOME|SSL_CERT_(FILE|DIR)|(HTTPS?|NO)_PROXY)$/i;

const Spoken = z.object({
  speech: z.string().default(''),
  /** The same words as a voice should get them. An older plugin gives none. */
  spoken: z.string().optional(),
  playbackId: z.string().optional(),
  /** The topic that was asked for. */
  uri: z.string().optional(),
  corrections: z.array(z.object({ uri: z.string() })).default([]),
  /** Present if no topic goes by the name that was given. */
  nearest: z.array(z.unknown()).optional(),
});
export type Reply = z.infer<typeof Spoken> & { text: string };

export class Plugin {
  tools: Tool[] = [];
  readonly #options: PluginOptions;
  readonly #timeout: number;
  readonly #onOwed: () => void;
  readonly #onEnded: () => void;
  readonly #onError: (error: unknown) => void;
  readonly #events = new EventEmitter();
  readonly #closing = new AbortController();
  #client?: Client;
  #supervisor?: Promise<void>;

  constructor(options: PluginOptions, onOwed: () => void, onEnded: () => void, onError: (error: unknown) => void) {
    this.#options = options;
    this.#timeout = options.timeoutMs ?? 10_000;
    this.#onOwed = onOwed;
    this.#onEnded = onEnded;
    this.#onError = onError;
  }

  /** Rejects if the first launch fails. After that, the plugin is restarted until `close`. */
  async start(): Promise<void> {
    this.#supervisor = this.#supervise(await this.#launch());
  }

  /** Resolves once the process has gone. */
  async close(): Promise<void> {
    this.#closing.abort();
    await this.#client?.close();
    await this.#supervisor;
  }

  async call(name: string, args: Record<string, unknown>): Promise<Reply> {
    const result = await this.#request((client) => client.callTool({ name, arguments: args }, { timeout: this.#timeout }));
    const text = result.content.find((block) => block.type === 'text')?.text ?? '';
    const spoken = Spoken.shape.spoken.parse(result._meta?.['unsay/spoken']);
    return { ...Spoken.parse(result.structuredContent ?? {}), spoken, text };
  }

  async corrections(): Promise<Reply> {
    const { contents } = await this.#request((client) =>
      client.readResource({ uri: CORRECTIONS }, { timeout: this.#timeout, cacheMode: 'bypass' }),
    );
    const meta = contents[0]?._meta ?? {};
    const fields = ['speech', 'spoken', 'playbackId', 'corrections'].map((name) => [name, meta[`unsay/${name}`]]);
    return { ...Spoken.parse(Object.fromEntries(fields)), text: '' };
  }

  /** Never rejects: a lost report leaves the words possibly heard and a correction owed, which is the safe side. */
  async report({ playbackId }: Reply, outcome: Outcome): Promise<void> {
    if (playbackId) await this.call(REPORT, { id: playbackId, outcome }).catch(this.#onError);
  }

  async #request<T>(send: (client: Client) => Promise<T>): Promise<T> {
    // A second try covers a plugin that died under the first.
    for (let last = false; ; last = true) {
      if (!this.#client) {
        this.#closing.signal.throwIfAborted();
        await once(this.#events, 'launched', { signal: AbortSignal.timeout(this.#timeout) });
      }
      const client = this.#client;
      if (!client) throw new Error('The Unsay adapter is closed.');
      try {
        return await send(client);
      } catch (error) {
        if (error instanceof ProtocolError) throw error; // it answered, so it is alive
        if (this.#client === client) this.#client = undefined;
        this.#events.emit('hung', client);
        if (last) throw error;
      }
    }
  }

  async #supervise(first: Running): Promise<void> {
    const { signal } = this.#closing;
    let running: Running | undefined = first;
    for (let wait = FIRST_RESTART_MS; ; wait = Math.min(wait * 2, LAST_RESTART_MS)) {
      if (running) {
        const since = performance.now();
        if (!signal.aborted) {
          this.#client = running.client;
          this.#events.emit('launched');
          await running.ended;
          this.#client = undefined;
          this.#onEnded();
        }
        await running.client.close();
        if (performance.now() - since > LAST_RESTART_MS) wait = FIRST_RESTART_MS;
      }
      if (!(await sleep(wait, true, { signal }).catch(() => false))) break;
      this.#onError(new Error('The Unsay plugin stopped. Starting it again.'));
      running = undefined;
      try {
        running = await this.#launch();
      } catch (error) {
        this.#onError(error);
      }
    }
    this.#events.emit('launched'); // releases requests that were waiting for a restart
  }

  async #launch(): Promise<Running> {
    const { command = 'unsay', home, listener, protocol = 'auto' } = this.#options;
    const args = ['serve', '--playback-reports'];
    if (home) args.push(`--home=${home}`);
    if (listener) args.push(`--listener=${listener}`);
    const env: Record<string, string> = {};
    for (const [name, value] of Object.entries(process.env)) if (value && PASSED_ON.test(name)) env[name] = value;

    const client = new Client({ name: 'unsay-adapter', version: '1.0.0' }, { versionNegotiation: { mode: protocol } });
    client.setNotificationHandler('notifications/resources/updated', ({ params }) => {
      if (params.uri === CORRECTIONS && params._meta?.['unsay/owed'] !== false) this.#onOwed();
    });
    const ends = [
      new Promise<unknown>((resolve) => {
        client.onclose = () => resolve(undefined);
        this.#events.removeAllListeners('hung').on('hung', (which) => {
          if (which === client) resolve(undefined);
        });
      }),
    ];
    const limit = { timeout: this.#timeout };
    try {
      await client.connect(new StdioClientTransport({ command, args, env }), limit);
      this.tools = (await client.listTools(undefined, limit)).tools
        .filter(({ name }) => name !== REPORT)
        .map(({ name, description = '', inputSchema }) => ({ name, description: `${description} ${SPOKEN_FOR_YOU}`, inputSchema }));
      if (client.getProtocolEra() === 'modern') {
        const { honoredFilter, closed } = await client.listen({ resourceSubscriptions: [CORRECTIONS] }, limit);
        if (!honoredFilter.resourceSubscriptions?.includes(CORRECTIONS)) throw new Error(`it refused ${CORRECTIONS}`);
        ends.push(closed);
      } else {
        await client.subscribeResource({ uri: CORRECTIONS }, limit);
      }
    } catch (cause) {
      await client.close();
      throw new Error(
        `Could not start "${command} serve" (${String(cause)}). Put unsay on PATH or set the command option, then run "unsay doctor".`,
        { cause },
      );
    }
    return { client, ended: Promise.race(ends) };
  }
}

interface Running {
  client: Client;
  /** The process died, hung or ended the subscription. */
  ended: Promise<unknown>;
}
