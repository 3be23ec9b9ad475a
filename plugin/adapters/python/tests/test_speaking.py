import asyncio
import itertools
import time
from datetime import UTC, datetime, timedelta

import pytest
from host import FULL, NONE, PARTIAL, WOUND, assert_retracts, until

pytestmark = pytest.mark.anyio


async def ask_and_dwell(unsay, host, words, topic="weight_bearing"):
    host.dwell_at(words)
    call = asyncio.create_task(unsay.call("get_instruction", {"topic": topic}))
    await until(host.dwelling.is_set)
    return call


async def test_a_change_cuts_the_answer_and_the_retraction_is_reported_finished(patient, host, unsay):
    call = await ask_and_dwell(unsay, host, "bearing on")
    await patient.publish("weight_bearing", FULL)
    await patient.sees("weight_bearing", "played")
    cut, retraction = host.played
    assert cut == "Partial weight-bearing on"
    assert_retracts(retraction, PARTIAL, FULL)
    assert not (await call).reply
    assert "supersedes" in host.notes[-1] and FULL in host.notes[-1]
    assert host.carried_on == 0


@pytest.mark.parametrize("stop_cancels_the_call", [False, True])
async def test_words_that_changed_before_their_first_audio_never_play(patient, host, unsay, stop_cancels_the_call):
    call = await ask_and_dwell(unsay, host, "")
    if stop_cancels_the_call:
        host.go_on = lambda go_on=host.go_on: (call.cancel(), go_on())
    await patient.publish("weight_bearing", FULL)
    await patient.sees("weight_bearing", "played")
    [answer] = host.played
    assert answer.startswith(FULL)
    assert "Partial" not in " ".join(host.notes)
    assert call.cancelled() if stop_cancels_the_call else "Partial" not in (await call).text


async def test_the_model_is_stopped_and_then_carries_on_with_the_note(patient, host, told):
    await patient.publish("weight_bearing", FULL)
    await until(lambda: host.carried_on == 1)
    assert host.stops > 0 and FULL in host.notes[-1]
    assert_retracts(host.played[0], PARTIAL, FULL)


async def test_a_second_change_cuts_the_retraction_and_takes_back_both_wordings(patient, host, told):
    host.dwell_at("“Full")
    await patient.publish("weight_bearing", FULL)
    await until(host.dwelling.is_set)
    await patient.publish("weight_bearing", NONE)
    await patient.sees("weight_bearing", "played")
    first, second = host.played
    assert first.endswith("“Full")
    assert_retracts(second, PARTIAL, NONE)
    assert_retracts(second, FULL, NONE)


async def test_a_retraction_talked_over_stays_owed_until_the_listener_has_finished(patient, host, told):
    host.dwell_at("Wait")
    await patient.publish("weight_bearing", FULL)
    await until(host.dwelling.is_set)
    told.listener_speaking(True)
    host.cut()
    await patient.sees("weight_bearing", "interrupted", owed=True)
    await asyncio.sleep(0.5)  # ten pauses, in which nothing may happen
    assert host.played == ["Wait"]
    told.listener_speaking(False)
    await patient.sees("weight_bearing", "played")
    _, retraction = host.played
    assert_retracts(retraction, PARTIAL, FULL)


async def test_the_silence_grows_when_the_host_cannot_say_who_is_talking(patient, host, told):
    times = []

    async def talk_over():
        times.append(time.monotonic())
        return "interrupted"

    host.script += [talk_over] * 4
    await patient.publish("weight_bearing", FULL)
    await patient.sees("weight_bearing", "played")
    assert [b - a >= 0.05 * 2**n for n, (a, b) in enumerate(itertools.pairwise(times))] == [True] * 3


async def test_a_topic_never_spoken_and_the_same_words_stop_nothing(patient, host, unsay):
    call = await ask_and_dwell(unsay, host, "Partial")
    await patient.publish("weight_bearing", PARTIAL, "--stale-after=2099-01-01")
    await patient.publish("wound_care", "You may now shower.")
    await patient.sees("wound_care", "not_told")
    host.go_on()
    await call
    await patient.sees("weight_bearing", "not_needed")
    assert (host.stops, len(host.played), host.notes) == (0, 1, [])


async def test_an_answer_cut_by_another_topic_is_given_again(patient, host, told):
    await ask_and_dwell(told, host, "Keep the", "wound_care")
    await patient.publish("weight_bearing", FULL)
    await patient.sees("wound_care", "played")
    cut, retraction, answer = host.played
    assert (cut, answer) == ("Keep the", WOUND)
    assert_retracts(retraction, PARTIAL, FULL)


@pytest.mark.parametrize(
    ("tool", "arguments", "then", "reply"),
    [
        ("get_instruction", {"topic": "Weight bearing"}, [], False),
        ("get_instruction", {"topic": "wound_care"}, [WOUND], False),
        ("list_topics", {}, [], True),
        ("whats_changed", {}, [], True),
    ],
)
async def test_a_correction_that_leads_a_result_is_spoken_once(patient, host, told, tool, arguments, then, reply):
    told.end_conversation()
    await patient.publish("weight_bearing", FULL)
    result = await told.call(tool, arguments)
    assert_retracts(host.played[0], PARTIAL, FULL)
    assert (host.played[1:], result.reply) == (then, reply)
    assert "has been said aloud" in result.text
    await patient.sees("weight_bearing", "played")


async def test_a_correction_held_back_opens_the_next_conversation(patient, host, told):
    told.end_conversation()
    await patient.publish("weight_bearing", FULL)
    await until(lambda: host.notes)
    await patient.sees("weight_bearing", "received", owed=True)
    assert (host.played, host.stops) == ([], 0)
    assert FULL not in " ".join(host.notes)
    await told.begin_conversation()
    assert_retracts(host.played[0], PARTIAL, FULL)
    await patient.sees("weight_bearing", "played")


async def test_the_host_may_speak_up_outside_a_conversation(patient, host):
    async with patient.adapter(host, speak_up=lambda: True) as unsay:
        await unsay.call("get_instruction", {"topic": "weight_bearing"})
        unsay.end_conversation()
        await patient.publish("weight_bearing", FULL)
        await patient.sees("weight_bearing", "played")
    assert_retracts(host.played[1], PARTIAL, FULL)


async def test_an_end_date_is_found_when_a_conversation_begins(patient, host, told):
    await patient.publish("weight_bearing", PARTIAL, f"--ends={(datetime.now(UTC) + timedelta(seconds=4)).isoformat()}")

    async def converse():
        await told.begin_conversation()
        told.end_conversation()
        return host.played

    await until(converse)
    assert host.played[0].startswith("Wait") and "ended" in host.played[0]
