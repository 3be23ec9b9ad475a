import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { SpeechError, Unsay } from 'unsay-adapter';
import { alive, assertRetracts, freeze, FULL, NONE, openWard, PARTIAL, until, WOUND } from './ward.js';

const admit = await openWard();
const TOPIC = { topic: 'weight_bearing' };

/** A host that has said PARTIAL. Each function pushed to `script` stands in for one `say`. */
async function told(t, options) {
  const patient = await admit();
  const host = { said: [], notes: [], errors: [], script: [], stops: 0 };
  const voice = {
    stop: () => void host.stops++,
    note: (text) => void host.notes.push(text),
    async say(text, speaking) {
      host.said.push(text);
      return host.script.length > 0 ? host.script.shift()(speaking) : 'finished';
    },
  };
  const unsay = await Unsay.start(voice, { ...patient.options, pauseMs: 50, onError: (e) => host.errors.push(e), ...options });
  t.after(() => unsay.close());
  assert.equal((await unsay.call('get_instruction', TOPIC)).reply, false);
  assert.ok(host.said.shift().startsWith(PARTIAL));
  return { patient, host, unsay };
}

async function assertCorrected({ patient, host }, times = 1) {
  await patient.sees('weight_bearing', 'played');
  assert.equal(host.said.length, times, host.said.join('\n'));
  assertRetracts(host.said.at(-1), PARTIAL, FULL);
}

describe('the core', { concurrency: 4, timeout: 300_000 }, () => {
  it('holds a correction back outside a conversation, and opens the next with it', async (t) => {
    const { patient, host, unsay } = await told(t);
    unsay.endConversation();
    await patient.publish('weight_bearing', FULL);
    await until(() => host.notes.length > 0);
    await patient.sees('weight_bearing', 'received', true);
    assert.deepEqual([host.said, host.stops], [[], 0]);
    assert.ok(!host.notes.join().includes(FULL), 'the model holds no words that were not said');
    await unsay.beginConversation();
    assert.equal(host.said.length, 1);
    await assertCorrected({ patient, host });
  });

  it('speaks up outside a conversation when the host says so', async (t) => {
    const scene = await told(t, { speakUp: () => true });
    scene.unsay.endConversation();
    await scene.patient.publish('weight_bearing', FULL);
    await assertCorrected(scene);
  });

  it('keeps a retraction owed when the listener leaves before its end', async (t) => {
    const { patient, host, unsay } = await told(t);
    host.script.push(() => {
      unsay.endConversation();
      return 'finished';
    });
    await patient.publish('weight_bearing', FULL);
    await patient.sees('weight_bearing', 'interrupted', true);
    await unsay.beginConversation();
    await assertCorrected({ patient, host }, 2);
  });

  it('says nothing to a listener who left while their question was being looked up', async (t) => {
    const { patient, host, unsay } = await told(t);
    unsay.endConversation();
    await patient.publish('weight_bearing', FULL);
    await until(() => host.notes.length > 0);
    const result = unsay.call('get_instruction', { topic: 'wound_care' });
    unsay.endConversation();
    assert.equal((await result).reply, false);
    assert.deepEqual(host.said, []);
    await unsay.beginConversation();
    await assertCorrected({ patient, host });
  });

  it('finds an end date that passed between conversations', async (t) => {
    const { patient, host, unsay } = await told(t);
    unsay.endConversation();
    await patient.publish('weight_bearing', PARTIAL, `--ends=${new Date(Date.now() + 5000).toISOString()}`);
    await until(async () => {
      await unsay.beginConversation();
      unsay.endConversation();
      return host.said.length > 0;
    });
    assert.match(host.said[0], /^Wait.*ended/);
  });

  it('says a correction that leads the answer to its own topic once, and no answer after it', async (t) => {
    const scene = await told(t);
    scene.unsay.endConversation();
    await scene.patient.publish('weight_bearing', FULL);
    assert.equal((await scene.unsay.call('get_instruction', { topic: 'Weight bearing' })).reply, false);
    await assertCorrected(scene);
  });

  it('does not report an answer as played because the correction before it was', async (t) => {
    const { patient, host, unsay } = await told(t);
    unsay.endConversation();
    await patient.publish('weight_bearing', FULL);
    host.script.push(() => 'finished', () => 'not_started');
    const result = await unsay.call('get_instruction', { topic: 'wound_care' });
    assertRetracts(host.said[0], PARTIAL, FULL);
    assert.deepEqual(host.said.slice(1), [WOUND]);
    assert.ok(!result.text.includes(WOUND));
    await patient.sees('weight_bearing', 'played');
    await patient.sees('wound_care', 'not_told');
  });

  for (const [fault, say] of Object.entries({ throws: () => assert.fail('no audio device'), 'gives no outcome': () => {} })) {
    it(`keeps a correction owed, and tries again, when say() ${fault}`, async (t) => {
      const scene = await told(t);
      scene.host.script.push(say);
      await scene.patient.publish('weight_bearing', FULL);
      await assertCorrected(scene, 2);
      assert.equal(scene.host.errors.length, 1);
    });
  }

  it('counts an answer as possibly heard when say() throws, and keeps its words from the model', async (t) => {
    const { patient, host, unsay } = await told(t);
    host.script.push(() => assert.fail('no audio device'));
    const result = await unsay.call('get_instruction', { topic: 'wound_care' });
    assert.ok(result.reply && !result.text.includes(WOUND));
    await patient.publish('wound_care', 'You may now shower.');
    await patient.sees('wound_care', 'played');
    assertRetracts(host.said.at(-1), WOUND, 'You may now shower.');
  });

  for (const [fault, outcome] of Object.entries({ 'claims that stopped speech finished': 'finished', 'never ends': new Promise(() => {}) })) {
    it(`takes back both wordings when say() ${fault}`, async (t) => {
      const { patient, host } = await told(t);
      host.script.push(async () => {
        const { stops } = host;
        await patient.publish('weight_bearing', NONE);
        await until(() => host.stops > stops);
        return outcome;
      });
      await patient.publish('weight_bearing', FULL);
      await until(() => host.said.length === 2);
      assertRetracts(host.said[1], PARTIAL, NONE);
      assertRetracts(host.said[1], FULL, NONE);
    });
  }

  it('leaves a longer silence each time it is talked over, when the host cannot say who is talking', async (t) => {
    const scene = await told(t, { pauseMs: 200 });
    const times = [];
    const talkOver = () => times.push(performance.now()) && 'interrupted';
    scene.host.script.push(talkOver, talkOver, talkOver);
    await scene.patient.publish('weight_bearing', FULL);
    await assertCorrected(scene, 4);
    assert.ok(times[1] - times[0] >= 200 && times[2] - times[1] >= 400, times.join());
  });

  for (const protocol of ['auto', 'legacy']) {
    it(`restarts a killed plugin, subscribes again and leaves none running (${protocol})`, async (t) => {
      const scene = await told(t, { protocol });
      const { patient, host, unsay } = scene;
      process.kill(patient.pids().at(-1), 'SIGKILL');
      await patient.publish('weight_bearing', FULL);
      await assertCorrected(scene);
      await patient.publish('weight_bearing', NONE);
      await patient.sees('weight_bearing', 'played');
      assertRetracts(host.said.at(-1), FULL, NONE);

      process.kill(patient.pids().at(-1), 'SIGKILL');
      await unsay.close();
      await sleep(500); // past the restart that was due
      assert.deepEqual(patient.pids().filter(alive), []);
    });
  }

  it('cuts an answer when the plugin dies, and says it afresh', async (t) => {
    const { patient, host, unsay } = await told(t);
    host.script.push(async () => {
      process.kill(patient.pids().at(-1), 'SIGKILL');
      await until(() => host.stops > 0);
      return 'interrupted';
    });
    await unsay.call('get_instruction', { topic: 'wound_care' });
    assert.deepEqual(host.said, [WOUND, WOUND]);
  });

  it('lets a retraction end when the plugin dies', async (t) => {
    const { patient, host } = await told(t);
    host.script.push(async () => {
      const stops = host.stops;
      process.kill(patient.pids().at(-1), 'SIGKILL');
      await until(() => host.errors.length > 0); // the restart has begun
      host.cut = host.stops > stops;
      return 'finished';
    });
    await patient.publish('weight_bearing', FULL);
    await patient.sees('weight_bearing', 'played');
    assert.equal(host.cut, false);
  });

  it('stops again, and says why, when say() outlasts a stop', async (t) => {
    const { patient, host, unsay } = await told(t);
    let stopsBeforeRetraction;
    host.script.push(
      () => patient.publish('weight_bearing', FULL).then(() => new Promise(() => {})),
      () => ((stopsBeforeRetraction = host.stops), 'finished'),
    );
    await unsay.call('get_instruction', TOPIC);
    assert.ok(stopsBeforeRetraction >= 3, 'for the change, for the say() that went on, and for the notification that follows');
    assert.match(host.errors.join(), /say\(\) went on after stop\(\)/);
  });

  it('cancels synthesis through the signal, so that the old words never play', async (t) => {
    const { patient, host, unsay } = await told(t);
    host.script.push(async ({ signal }) => {
      await Promise.all([patient.publish('weight_bearing', FULL), sleep(40_000, undefined, { signal })]);
      host.playedLate = true;
    });
    assert.equal((await unsay.call('get_instruction', TOPIC)).reply, false);
    await assertCorrected({ patient, host }, 2);
    assert.deepEqual([host.playedLate, host.errors], [undefined, []]);
  });

  it('cuts old words that a host begins to play after the stop', async (t) => {
    const { patient, host, unsay } = await told(t);
    host.script.push(async () => {
      await patient.publish('weight_bearing', FULL);
      await until(() => host.stops > 0);
      await sleep(200); // the synthesis ends, and the sound begins
      const { stops } = host;
      await until(() => host.stops > stops);
      return 'interrupted';
    });
    await unsay.call('get_instruction', TOPIC);
    await assertCorrected({ patient, host }, 2);
    assert.deepEqual(host.errors, [], 'it was cut before the adapter gave up on it');
  });

  it('tries an answer three times when the voice fails, and does not count silence as told', async (t) => {
    const { patient, host, unsay } = await told(t);
    const fails = () => Promise.reject(new SpeechError('no audio', { heard: false }));
    host.script.push(fails, fails, fails);
    assert.match((await unsay.call('get_instruction', { topic: 'wound_care' })).text, /could not be checked or read out/);
    await patient.sees('wound_care', 'not_told');
    host.script.push(fails, fails);
    assert.match((await unsay.call('get_instruction', { topic: 'wound_care' })).text, /has been said aloud/);
    assert.equal(host.said.length, 6);
    await patient.sees('wound_care', 'played');
  });

  it('replaces a plugin that hangs', async (t) => {
    const { patient, host, unsay } = await told(t, { timeoutMs: 6000 });
    const hung = patient.pids().at(-1);
    await freeze(hung);
    await until(async () => !(await unsay.call('get_instruction', { topic: 'wound_care' })).reply);
    assert.deepEqual(host.said, [WOUND]);
    await until(() => !alive(hung));
  });

  it('keeps report_playback from the model, and passes on a mistake that it can mend', async (t) => {
    const { host, unsay } = await told(t);
    assert.match((await unsay.call('report_playback', { id: 'x', outcome: 'finished' })).text, /no tool named/);
    const result = await unsay.call('get_instruction', { topic: 'walking' });
    assert.ok(result.reply);
    assert.match(result.text, /\n\n.*weight.bearing/s);
    assert.match(host.said.join('|'), /^I can’t find an instruction by that name\. If this is an emergency[^|]*$/);
  });

  it('says what to do when the program is missing', async () => {
    await assert.rejects(Unsay.start({}, { command: './no-such-unsay' }), /no-such-unsay.*PATH/s);
  });
});
