import assert from 'node:assert/strict';
import { once } from 'node:events';
import { describe, it } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { enterRoom } from './room.js';
import { alive, assertRetracts, DOSE, FULL, NONE, openWard, PARTIAL, until, WOUND } from './ward.js';

const admit = await openWard();
const ASK = 'get_instruction weight_bearing';

async function fresh(t, options) {
  const patient = await admit();
  return { patient, room: await enterRoom(t, patient, options) };
}

/** The listener has heard the whole of PARTIAL. */
async function told(t, options) {
  const { patient, room } = await fresh(t, options);
  room.ask(ASK);
  await patient.sees('weight_bearing', 'played');
  return { patient, room };
}

describe('a LiveKit session', { concurrency: 4, timeout: 300_000 }, () => {
  it('speaks an answer verbatim, and the model neither repeats it nor sees playback', async (t) => {
    const { room } = await told(t);
    await until(() => room.context().includes('has been said aloud'));
    assert.equal(room.speaker.played.length, 1);
    assert.ok(room.speaker.played[0].text.startsWith(PARTIAL));
    assert.equal(room.agent.runs.length, 1);
    assert.deepEqual(Object.keys(room.agent.toolCtx.functionTools).sort(), ['get_instruction', 'list_topics', 'repeat_last', 'request_callback', 'whats_changed']);
    assert.doesNotMatch(room.context(), /playback_?id|report_playback/i);
  });

  for (const protocol of ['auto', 'legacy']) {
    it(`is cut mid-utterance, plays the retraction and reports it finished (${protocol})`, async (t) => {
      const { patient, room } = await fresh(t, { protocol });
      room.speaker.dwellAt = 'Partial weight-bearing on';
      room.ask(ASK);
      await room.dwelling(0);
      await patient.publish('weight_bearing', FULL);

      assert.deepEqual(await room.heard(0), { text: 'Partial weight-bearing on', cut: true });
      room.speaker.dwellAt = undefined;
      const retraction = await room.heard(1);
      assertRetracts(retraction.text, PARTIAL, FULL);
      assert.equal(retraction.cut, false);
      await patient.sees('weight_bearing', 'played');
      assert.equal(room.speaker.played.length, 2);
      assert.equal(room.agent.runs.length, 1);
      const note = room.agent.chatCtx.items.findLast((item) => item.role === 'system');
      assert.ok(note.textContent.includes('supersedes') && note.textContent.includes(FULL));
    });
  }

  it('never plays, retracts or remembers words that changed before their first audio', async (t) => {
    const { patient, room } = await fresh(t);
    let synthesising;
    room.synthesiser.before = (text, signal) => text.includes(PARTIAL) && (synthesising = once(signal, 'abort'));
    room.ask(ASK);
    await until(() => Boolean(synthesising));
    await patient.publish('weight_bearing', FULL);

    await patient.sees('weight_bearing', 'played');
    assert.equal(room.speaker.played.length, 1);
    assert.ok(room.speaker.played[0].text.startsWith(FULL));
    assert.ok(!room.context().includes('Partial'), room.context());
  });

  it('never plays or retracts words that changed while they waited behind the model’s own', async (t) => {
    const { patient, room } = await fresh(t);
    const { think } = room.agent;
    room.agent.think = (last) => ['Let me look that up for you.', think(last)];
    room.speaker.dwellAt = 'Let me';
    room.ask(ASK);
    await room.dwelling(0);
    await patient.sees('weight_bearing', 'playing');
    await patient.publish('weight_bearing', FULL);

    await patient.sees('weight_bearing', 'played');
    assert.deepEqual(room.speaker.played.map(({ text }) => text.split('.')[0]), ['Let me', FULL.slice(0, -1)]);
    assert.ok(!room.context().includes('Partial'), room.context());
  });

  it('says no more answers once the listener has talked over one, and counts it as possibly heard', async (t) => {
    const { patient, room } = await fresh(t);
    const { think } = room.agent;
    room.agent.think = (last) => (last.textContent === ASK ? [think(last), { name: 'get_instruction', args: '{"topic":"wound_care"}' }] : '');
    room.speaker.dwellAt = 'Partial';
    room.ask(ASK);
    await room.dwelling(0);
    await room.startTalking();
    await patient.sees('weight_bearing', 'interrupted');
    room.speaker.dwellAt = undefined;
    await room.stopTalking();
    await patient.publish('weight_bearing', FULL);

    await patient.sees('weight_bearing', 'played');
    assert.ok(room.speaker.played.slice(1).every(({ text }) => text.startsWith('Wait')));
    assertRetracts(room.speaker.played.at(-1).text, PARTIAL, FULL);
    await patient.sees('wound_care', 'not_told');
  });

  it('drops a reply that the model was still drafting from the old words, and has it try again', async (t) => {
    const { patient, room } = await told(t);
    let finishDraft;
    room.agent.think = () => (finishDraft ? 'Anything else?' : new Promise((resolve) => (finishDraft = resolve)));
    room.ask('What was that again?');
    await until(() => finishDraft);
    await patient.publish('weight_bearing', FULL);
    await until(() => room.speaker.played[1]);
    finishDraft('I said partial weight.');

    await room.heard(2);
    assertRetracts(room.speaker.played[1].text, PARTIAL, FULL);
    assert.deepEqual(room.speaker.played.slice(2), [{ text: 'Anything else?', cut: false }]);
    assert.match(room.agent.runs.at(-1).at(-1).textContent, /supersedes/);
  });

  it('cuts a retraction for a second change, and takes back both wordings', async (t) => {
    const { patient, room } = await told(t);
    room.speaker.dwellAt = 'now: “Full';
    await patient.publish('weight_bearing', FULL);
    await room.dwelling(1);
    await patient.publish('weight_bearing', NONE);

    assert.equal((await room.heard(1)).cut, true);
    const { text, cut } = await room.heard(2);
    assertRetracts(text, PARTIAL, NONE);
    assertRetracts(text, FULL, NONE);
    assert.equal(cut, false);
    await patient.sees('weight_bearing', 'played');
    assert.equal(room.speaker.played.length, 3);
  });

  it('keeps a retraction owed when the listener talks over it, and says it when they have finished', async (t) => {
    const { patient, room } = await told(t);
    room.speaker.dwellAt = 'Wait';
    await patient.publish('weight_bearing', FULL);
    await room.dwelling(1);
    await room.startTalking();
    assert.deepEqual(await room.heard(1), { text: 'Wait', cut: true });
    room.speaker.dwellAt = undefined;
    await patient.sees('weight_bearing', 'interrupted', true);
    await sleep(1000); // five pauses, in which nothing may happen
    assert.equal(room.speaker.played.length, 2);

    await room.stopTalking();
    await patient.sees('weight_bearing', 'played');
    assertRetracts(room.speaker.played.at(-1).text, PARTIAL, FULL);
    assert.equal(room.speaker.played.at(-1).cut, false);
  });

  it('does not stop for a topic never spoken, or for the same words', async (t) => {
    const { patient, room } = await fresh(t);
    room.speaker.dwellAt = 'Partial';
    room.ask(ASK);
    await room.dwelling(0);
    await patient.publish('weight_bearing', PARTIAL, '--stale-after=2099-01-01');
    await patient.publish('wound_care', 'You may now shower.');
    await patient.sees('wound_care', 'not_told');
    room.speaker.dwellAt = undefined;

    await room.heard(0);
    await patient.sees('weight_bearing', 'not_needed');
    assert.deepEqual(room.speaker.played.map(({ cut }) => cut), [false]);
  });

  it('finishes an answer that was cut by a correction to another topic', async (t) => {
    const { patient, room } = await told(t);
    room.speaker.dwellAt = 'Keep the';
    room.ask('get_instruction wound_care');
    await room.dwelling(1);
    await patient.publish('weight_bearing', FULL);
    await room.heard(1);
    room.speaker.dwellAt = undefined;

    await patient.sees('wound_care', 'played');
    assertRetracts(room.speaker.played[2].text, PARTIAL, FULL);
    assert.deepEqual(room.speaker.played.slice(3), [{ text: WOUND, cut: false }]);
  });

  it('speaks a correction at the top of a tool result itself, once', async (t) => {
    const { patient, room } = await told(t);
    room.unsay.endConversation();
    await patient.publish('weight_bearing', FULL);
    await patient.sees('weight_bearing', 'received', true);
    const { think } = room.agent;
    room.agent.think = (last) => (last.type === 'function_call_output' ? 'You have two topics.' : think(last));
    room.ask('list_topics');

    await room.heard(2);
    assertRetracts(room.speaker.played[1].text, PARTIAL, FULL);
    assert.deepEqual(room.speaker.played.slice(2), [{ text: 'You have two topics.', cut: false }]);
    assert.match(room.agent.runs.at(-1).at(-1).output, /^"This correction has been said aloud.*wound.care/s);
    await patient.sees('weight_bearing', 'played');
  });

  it('cuts speech that the app protected from interruption', async (t) => {
    const { patient, room } = await told(t);
    room.speaker.dwellAt = 'Please';
    room.session.say('Please listen carefully to this announcement.', { allowInterruptions: false });
    await room.dwelling(1);
    await patient.publish('weight_bearing', FULL);
    assert.equal((await room.heard(1)).cut, true);
    assertRetracts((await room.heard(2)).text, PARTIAL, FULL);
  });

  it('keeps a dose whole on its way through the sentence splitter', async (t) => {
    const { patient, room } = await told(t);
    const dose = 'Take 2.5 mg, 1-2 times a day, before you walk.';
    await patient.publish('weight_bearing', dose, '--accept-wording');
    assert.match((await room.heard(1)).text, /Take 2\.5 (mg|milligrams), 1(-| to )2 times a day, before you walk/);
  });

  it('gives the voice the spoken form, and captions the written one', async (t) => {
    const { patient, room } = await told(t);
    await patient.publish('weight_bearing', DOSE);
    assert.match((await room.heard(1)).text, /milligrams/);
    await patient.sees('weight_bearing', 'played');
    assertRetracts(room.agent.chatCtx.items.findLast(({ role }) => role === 'assistant').textContent, PARTIAL, DOSE);
  });

  it('does not call a retraction finished when the synthesiser failed half-way', async (t) => {
    const { patient, room } = await told(t);
    room.synthesiser.before = (text) => {
      if (!text.includes('Full')) return;
      room.synthesiser.before = () => {};
      return new Error('synthesis failed');
    };
    await patient.publish('weight_bearing', FULL);
    assert.ok(!(await room.heard(1)).text.includes('Full'));
    assertRetracts((await room.heard(2)).text, PARTIAL, FULL);
    await patient.sees('weight_bearing', 'played');
  });

  it('does not call a retraction finished when the synthesiser stalled half-way, and cancels it', async (t) => {
    const patient = await admit();
    const room = await enterRoom(t, patient, {}, { forwardAudioIdleTimeout: 2000, ttsReadIdleTimeout: 2000 });
    room.ask(ASK);
    await patient.sees('weight_bearing', 'played');
    let cancelled = false;
    room.synthesiser.before = (text, signal) => {
      if (!text.includes('Full')) return;
      room.synthesiser.before = () => {};
      return once(signal, 'abort').then(() => (cancelled = true));
    };
    await patient.publish('weight_bearing', FULL);
    assert.ok(!(await room.heard(1)).text.includes('Full'));
    assertRetracts((await room.heard(2)).text, PARTIAL, FULL);
    assert.ok(cancelled);
    await patient.sees('weight_bearing', 'played');
  });

  it('leaves no wording standing but the last, however changes, questions and talk overlap', async (t) => {
    const { patient, room } = await told(t);
    let seed = Number(process.env.UNSAY_SEED ?? 1);
    const random = (n) => (seed = (seed * 48271) % 2147483647) % n;
    const LAST = 112;
    for (let steps = 101; steps <= LAST; steps++) {
      const published = patient.publish('weight_bearing', `Walk ${steps} steps each day.`);
      await sleep(random(60));
      const event = random(4);
      if (event < 2) room.ask(event ? ASK : 'get_instruction wound_care');
      if (event === 2) await room.startTalking().then(() => sleep(random(100))).then(room.stopTalking);
      await published;
      await sleep(random(400));
    }
    await patient.sees('weight_bearing', 'played');

    const { played } = room.speaker;
    played.forEach(({ text }, n) => {
      for (const [old] of text.matchAll(/\b1\d\d\b|Partial/g)) {
        const takenBack = played.slice(n).some((later) => !later.cut && new RegExp(`^Wait.*${old}.*changed it`).test(later.text));
        assert.ok(takenBack || Number(old) === LAST, `${old} was left standing: ${JSON.stringify(played, null, 1)}`);
      }
    });
  });

  it('ends the plugin with the session, and opens the next session with what is owed', async (t) => {
    const { patient, room } = await told(t);
    await room.session.close();
    await until(() => !patient.pids().some(alive));
    await patient.publish('weight_bearing', FULL);

    const next = await enterRoom(t, patient);
    assert.equal(next.speaker.played.length, 1, 'attach resolves after the correction');
    assertRetracts(next.speaker.played[0].text, PARTIAL, FULL);
    await patient.sees('weight_bearing', 'played');
  });
});
