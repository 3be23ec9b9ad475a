"""Both bindings, in the real frameworks, against the real plugin and relay."""

import asyncio

import pytest
from host import DOSE, FULL, NONE, PARTIAL, WOUND, alive, assert_retracts, until
from livekit_room import LiveKitRoom
from pipecat_room import PipecatRoom, StreamingRoom

pytestmark = pytest.mark.anyio

ASK = "get_instruction weight_bearing"
STALL = 1.5


@pytest.fixture(params=[PipecatRoom, StreamingRoom, LiveKitRoom])
def new_room(request):
    return request.param


@pytest.fixture
async def room(new_room, patient):
    async with new_room().open(patient) as room:
        yield room


async def tell(room, patient):
    """The listener hears the whole of PARTIAL."""
    await room.ask(ASK)
    await patient.sees("weight_bearing", "played")
    await until(lambda: "has been said aloud" in room.context())
    assert room.played.pop().startswith(PARTIAL)


async def test_an_answer_is_spoken_once_and_the_model_is_not_run_on_it(patient, room):
    await tell(room, patient)
    await room.ask("list_topics")
    await until(lambda: room.played)
    assert room.played[0].startswith("Model:")
    assert len(room.runs) == 3  # two questions and the list


async def test_a_change_cuts_the_answer_and_the_retraction_is_played(patient, room):
    room.dwell_at = "Partial weight-bearing on"
    await room.ask(ASK)
    await until(room.dwelling)
    await patient.publish("weight_bearing", FULL)
    await until(lambda: not room.dwelling())
    room.dwell_at = None
    await patient.sees("weight_bearing", "played")
    cut, retraction = room.played
    assert cut == "Partial weight-bearing on"
    assert_retracts(retraction, PARTIAL, FULL)
    assert "supersedes" in room.context()

    await patient.publish("weight_bearing", NONE)
    await patient.sees("weight_bearing", "played")
    assert_retracts(room.played[-1], FULL, NONE)
    assert (len(room.played), len(room.runs)) == (3, 1)


async def test_a_change_cancels_synthesis_and_words_that_never_played_are_not_retracted(patient, room):
    room.tts_faults.append(("Partial", "stalls"))
    await room.ask(ASK)
    await until(room.stalled.is_set)
    await patient.publish("weight_bearing", FULL)
    await patient.sees("weight_bearing", "played")
    [answer] = room.played
    assert answer.startswith(FULL)
    assert room.cancelled == 1
    assert "Partial" not in room.context()


async def test_words_that_changed_while_they_waited_behind_the_models_own_never_play(patient, room):
    room.preamble, room.dwell_at = "Let me look that up for you.", "Let me"
    await room.ask(ASK)
    await until(room.dwelling)
    await asyncio.sleep(0.5)  # for the answer to be fetched and queued
    await patient.publish("weight_bearing", FULL)
    await patient.sees("weight_bearing", "played")
    preamble, answer = room.played
    assert preamble == "Let me" and answer.startswith(FULL)


async def test_the_models_reply_is_cut_and_generated_again_after_the_retraction(patient, room):
    await tell(room, patient)
    room.dwell_at = "Lovely weather"
    await room.ask("Chat")
    await until(room.dwelling)
    await patient.publish("weight_bearing", FULL)
    await until(lambda: len(room.runs) == 3)
    assert room.played[0] == "Lovely weather"
    assert_retracts(room.played[1], PARTIAL, FULL)
    assert "supersedes" in room.runs[-1]


async def test_a_retraction_talked_over_stays_owed_until_the_listener_has_finished(patient, room):
    await tell(room, patient)
    room.dwell_at = "Wait"
    await patient.publish("weight_bearing", FULL)
    await until(room.dwelling)
    await room.start_talking()
    await patient.sees("weight_bearing", "interrupted", owed=True)
    room.dwell_at = None
    await asyncio.sleep(0.5)  # ten pauses, in which nothing may happen
    assert room.played == ["Wait"]
    await room.stop_talking()
    await patient.sees("weight_bearing", "played")
    assert_retracts(room.played[1], PARTIAL, FULL)


async def assert_said_again(room, patient, word):
    """A fault at this word of a retraction leaves it owed, and it is then said whole."""
    await patient.publish("weight_bearing", NONE)
    await patient.sees("weight_bearing", "played")
    assert room.tts_faults == room.output_faults == []
    *broken, whole = room.played
    assert_retracts(whole, PARTIAL, NONE)
    assert whole.rstrip("”").endswith(NONE) and whole not in broken
    assert broken or word == "Wait"


@pytest.mark.parametrize("new_room", [PipecatRoom, LiveKitRoom])
@pytest.mark.parametrize("word", ["Wait", "Keep"], ids=["before speech", "during speech"])
@pytest.mark.parametrize(
    ("part", "fault"),
    [
        ("tts", "raises"),
        ("tts", "reports"),
        ("tts", "stalls"),
        ("output", "raises"),
        ("output", "refuses"),
        ("output", "stalls"),
    ],
)
async def test_a_retraction_is_said_again_after_a_fault(new_room, patient, part, fault, word):
    async with new_room().open(patient, stall=STALL if fault == "stalls" else 60) as room:
        await tell(room, patient)
        getattr(room, f"{part}_faults").append((word, fault))
        await assert_said_again(room, patient, word)
        assert room.cancelled == ((part, fault) == ("tts", "stalls"))


@pytest.mark.parametrize("fault", ["goes quiet", "closes", "raises"])
async def test_a_streaming_synthesiser_that_pipecat_takes_for_finished_is_not(patient, fault):
    async with StreamingRoom().open(patient) as room:
        await tell(room, patient)
        room.tts_faults.append(("Keep", fault))
        await assert_said_again(room, patient, "Keep")


async def test_silence_ends_speech_where_it_is_trusted(patient):
    async with StreamingRoom().open(patient, trust_silence=True) as room:
        room.tts_faults.append(("dry", "goes quiet"))
        await room.ask("get_instruction wound_care")
        await patient.sees("wound_care", "played")
        assert room.played == ["Keep the dressing"]


async def test_one_chunk_that_pipecats_transport_dropped_is_noticed(patient):
    async with PipecatRoom().open(patient) as room:
        await tell(room, patient)
        room.output_faults.append(("Keep", "drops"))
        await assert_said_again(room, patient, "Keep")


async def test_an_answer_is_said_again_after_a_fault(patient, room):
    room.tts_faults.append(("dry", "reports"))
    await room.ask("get_instruction wound_care")
    await patient.sees("wound_care", "played")
    broken, whole = room.played
    assert "dry" not in broken and whole == WOUND
    await until(lambda: "has been said aloud" in room.context())
    assert len(room.runs) == 1


async def test_an_answer_that_cannot_be_said_is_given_up_and_never_counts_as_told(patient, room):
    room.tts_faults += [("Keep", "raises")] * 3
    await room.ask("get_instruction wound_care")
    await until(lambda: len(room.runs) == 2)
    assert "could not be checked or read out" in room.context() and WOUND not in room.context()
    await patient.sees("wound_care", "not_told")


async def test_the_voice_gets_the_spoken_form_and_captions_the_written_one(patient, room):
    await patient.publish("wound_care", DOSE)
    await room.ask("get_instruction wound_care")
    await patient.sees("wound_care", "played")
    await patient.publish("wound_care", DOSE.replace("5", "10"))
    await patient.sees("wound_care", "played")
    assert [heard.count("milligrams") for heard in room.played] == [1, 2]
    await until(lambda: "10 mg" in " ".join(room.captions))
    assert DOSE in " ".join(room.captions) and "milligrams" not in " ".join(room.captions)


async def test_resampled_audio_counts_as_finished(new_room, patient, caplog):
    async with new_room().open(patient, rate=44_100) as room:
        await room.ask(ASK)
        await patient.sees("weight_bearing", "played")
    assert "The voice failed" not in caplog.text


async def test_the_plugin_ends_with_the_host_and_the_next_opens_with_what_is_owed(new_room, patient):
    async with new_room().open(patient) as room:
        room.dwell_at = "Partial"
        await room.ask(ASK)
        await until(room.dwelling)
    await until(lambda: not any(map(alive, patient.pids())))
    await patient.publish("weight_bearing", FULL)
    async with new_room().open(patient) as room:
        await patient.sees("weight_bearing", "played")
        [retraction] = room.played
        assert_retracts(retraction, PARTIAL, FULL)
