// What the plugin gives to be said: spoken forms, announcements, and corrections that lead an error.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { describe, it } from 'node:test';
import { Unsay } from 'unsay-adapter';
import { assertRetracts, DOSE, FULL, openWard, PARTIAL } from './ward.js';

const admit = await openWard();

async function start(t, patient) {
  const said = [];
  const say = async (text, { verbatim }) => (said.push({ text, verbatim }), 'finished');
  const unsay = await Unsay.start({ stop() {}, say }, patient.options);
  t.after(() => unsay.close());
  return { unsay, said };
}

async function sayADoseAndChangeIt(t, patient) {
  await patient.publish('wound_care', DOSE);
  const { unsay, said } = await start(t, patient);
  assert.ok((await unsay.call('get_instruction', { topic: 'wound_care' })).text.includes(DOSE));
  await patient.publish('wound_care', DOSE.replace('5', '10'));
  await patient.sees('wound_care', 'played');
  assert.equal(said[0].verbatim, DOSE);
  assertRetracts(said[1].verbatim, '5 mg', '10 mg');
  return said;
}

describe('the words', { concurrency: 4, timeout: 300_000 }, () => {
  it('reach the voice in their spoken form, and captions and the model as written', async (t) => {
    const said = await sayADoseAndChangeIt(t, await admit());
    assert.deepEqual(said.map(({ text }) => text.match(/milligrams/g)?.length), [1, 2]);
  });

  it('are spoken verbatim when the plugin gives no spoken form', async (t) => {
    const patient = await admit();
    const { command } = patient.options;
    writeFileSync(command, `${readFileSync(command, 'utf8').trim()} | sed -u 's/spoken"/unknown"/g'\n`);
    for (const { text, verbatim } of await sayADoseAndChangeIt(t, patient)) assert.equal(text, verbatim);
  });

  it('of a correction that leads an error are spoken, and the model gets the error', async (t) => {
    const patient = await admit();
    const { unsay, said } = await start(t, patient);
    await unsay.call('get_instruction', { topic: 'weight_bearing' });
    unsay.endConversation();
    await patient.publish('weight_bearing', FULL);
    const { text, reply } = await unsay.call('get_instruction', { topic: 'zzz' });
    assertRetracts(said[1].text, PARTIAL, FULL);
    assert.ok(reply && /\n\n.*topic/s.test(text), text);
    await patient.sees('weight_bearing', 'played');
  });

  it('of an announcement are spoken to a listener who never asked', async (t) => {
    const patient = await admit();
    const { unsay, said } = await start(t, patient);
    await unsay.beginConversation();
    await patient.publish('weight_bearing', FULL, '--tell=now');
    await patient.sees('weight_bearing', 'played');
    assert.deepEqual(said.map(({ text }) => [text.includes(FULL), text.includes(PARTIAL)]), [[true, false]]);
  });
});
