// A real relay with a fictional patient for each test, set up through the command lines.
import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { after } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

export const PARTIAL = 'Partial weight-bearing on the operated leg.';
export const FULL = 'Full weight-bearing as tolerated.';
export const NONE = 'Keep all weight off that leg until Friday.';
export const DOSE = 'Take 5 mg at night.';
export const WOUND = 'Keep the dressing dry.';

export async function run(file, args, options) {
  return (await promisify(execFile)(file, args, options)).stdout.trim();
}

/** Waits until `check` returns something truthy. `what` describes the failure. */
export async function until(check, what = () => String(check)) {
  for (const deadline = Date.now() + 40_000; Date.now() < deadline; await sleep(25)) {
    const value = await check();
    if (value) return value;
  }
  assert.fail(`timed out: ${what()}`);
}

export function alive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** Stops a process, and waits: on a busy machine its other threads can answer long after the signal. */
export async function freeze(pid) {
  process.kill(pid, 'SIGSTOP');
  await until(async () => (await run('ps', ['-o', 'state=', '-p', String(pid)])).startsWith('T'));
}

export async function openWard() {
  const dir = mkdtempSync(join(tmpdir(), 'unsay-adapter-'));
  const binDir = process.env.UNSAY_BIN_DIR ?? dir;
  if (binDir === dir) {
    const cwd = fileURLToPath(new URL('../../../..', import.meta.url));
    await run('go', ['build', '-o', dir, './plugin/cmd/unsay', './relay/cmd/...'], { cwd });
  }
  const bin = (name) => join(binDir, name);
  const data = `--data=${join(dir, 'relay')}`;
  const relay = spawn(bin('unsay-relay'), ['serve', data, '--listen=127.0.0.1:0', '--log-level=error'], { stdio: ['ignore', 'pipe', 'inherit'] });
  process.once('exit', () => relay.kill());
  after(async () => {
    relay.kill();
    await once(relay, 'exit');
    rmSync(dir, { recursive: true });
  });
  const [line] = await once(createInterface(relay.stdout), 'line');
  const ctlIn = (home) => (...args) => run(bin('unsayctl'), [`--home=${join(dir, home)}`, ...args]);
  const admin = ctlIn('admin');
  await admin('join', await run(bin('unsay-relay'), ['invite', data, `--url=${line.split(' ').at(-1)}`]));

  let count = 0;
  return async function admit() {
    const id = `p${++count}`;
    const ctl = ctlIn(`${id}-author`);
    const home = join(dir, `${id} device`);
    await admin('patient', 'add', id, '--name=Pat Example (fictional)', '--timezone=Europe/London');
    await ctl('join', await admin('invite', 'author', '--label=Your physio', `--patient=${id}`));
    const publish = (topic, ...rest) => ctl('publish', id, topic, ...rest);
    await publish('weight_bearing', PARTIAL);
    await publish('wound_care', WOUND);
    await run(bin('unsay'), [`--home=${home}`, 'join', await ctl('invite', 'device', '--label=Kitchen', `--patient=${id}`)]);

    // The plugin, behind a script that records each process id.
    const command = join(dir, `${id}.sh`);
    writeFileSync(command, `#!/bin/sh\necho $$ >> "$0.pids"\nexec '${bin('unsay')}' --log-level=error "$@"\n`, { mode: 0o700 });
    const receipt = async (topic) => {
      const deliveries = JSON.parse(await ctl('receipts', id, '--json'));
      return deliveries.find((d) => d.topic === topic && d.status !== 'superseded').receipts[0];
    };
    return {
      id,
      options: { command, home },
      ctl,
      publish,
      pids: () => readFileSync(`${command}.pids`, 'utf8').trim().split('\n').map(Number),
      /** Waits until the clinician sees this state for the topic's current words. */
      async sees(topic, state, owed = false) {
        let last;
        await until(
          async () => (last = await receipt(topic))?.state === state && last.owed === owed,
          () => `wanted ${state}, owed ${owed}; the receipt is ${JSON.stringify(last)}`,
        );
      },
    };
  };
}

/** Checks that `speech` is a retraction that takes back `told` and then gives `current`. */
export function assertRetracts(speech, told, current) {
  assert.match(speech, /^Wait/);
  // Without the final full stops, which LiveKit's sentence splitter moves outside the quotes.
  const at = speech.indexOf(told.slice(0, -1));
  assert.ok(at > 0 && speech.indexOf(current.slice(0, -1), at) > at, `wanted “${told}” and then “${current}” in: ${speech}`);
}
