import assert from 'node:assert/strict';
import { existsSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { run } from './ward.js';

const root = fileURLToPath(new URL('..', import.meta.url));

test('the packed adapter installs without LiveKit until it is wanted, and the README’s host type-checks', async (t) => {
  const cwd = mkdtempSync(join(tmpdir(), 'unsay-package-'));
  t.after(() => rmSync(cwd, { recursive: true }));
  // Without its scripts, which would rebuild dist under the other tests.
  const tarball = await run('npm', ['pack', '--silent', '--ignore-scripts', `--pack-destination=${cwd}`], { cwd: root });
  writeFileSync(join(cwd, 'package.json'), '{}');
  await run('npm', ['install', '--prefer-offline', '--no-audit', '--ignore-scripts', `./${tarball}`], { cwd });
  const exported = (entry) => run(process.execPath, ['--input-type=module', '-e', `console.log(Object.keys(await import('${entry}')).join())`], { cwd });

  assert.equal(await exported('unsay-adapter'), 'SpeechError,Unsay');
  assert.ok(existsSync(join(cwd, 'node_modules/unsay-adapter/dist/index.d.ts')));
  assert.ok(!existsSync(join(cwd, 'node_modules/@livekit')));
  symlinkSync(join(root, 'node_modules/@livekit'), join(cwd, 'node_modules/@livekit'));
  assert.equal(await exported('unsay-adapter/livekit'), 'attach');

  const snippet = /## Any other host\s+```ts\n(.*?)```/s.exec(readFileSync(join(root, 'README.md'), 'utf8'))[1];
  const host = `declare const player: { stop(): boolean; speak(text: string, signal: AbortSignal): Promise<'finished'> };
    declare const messages: object[], name: string, args: Record<string, unknown>;`;
  writeFileSync(join(cwd, 'host.mts'), snippet + host);
  const strict = ['--strict', '--noEmit', '--skipLibCheck', '--module', 'nodenext', '--typeRoots', join(root, 'node_modules/@types'), '--types', 'node'];
  await run(join(root, 'node_modules/.bin/tsc'), [...strict, 'host.mts'], { cwd });
});

test('the lock file names no registry', () => {
  assert.doesNotMatch(readFileSync(join(root, 'package-lock.json'), 'utf8'), /"resolved"/);
});
