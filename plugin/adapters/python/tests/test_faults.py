import asyncio
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from host import FULL, NONE, PARTIAL, WOUND, alive, assert_retracts, freeze, until

from unsay_adapter import PluginError, Unsay

pytestmark = pytest.mark.anyio


async def throws():
    raise OSError("no audio device")


async def gives_no_outcome():
    pass


async def is_cancelled():
    raise asyncio.CancelledError


@pytest.mark.parametrize("say", [throws, gives_no_outcome, is_cancelled])
async def test_a_correction_is_tried_again_when_say_fails(patient, host, told, say):
    host.script.append(say)
    await patient.publish("weight_bearing", FULL)
    await patient.sees("weight_bearing", "played")
    [retraction] = host.played
    assert_retracts(retraction, PARTIAL, FULL)


async def test_an_answer_whose_say_threw_is_possibly_heard_and_kept_from_the_model(patient, host, unsay):
    host.script.append(throws)
    result = await unsay.call("get_instruction", {"topic": "weight_bearing"})
    assert result.reply and PARTIAL not in result.text
    await patient.publish("weight_bearing", FULL)
    await patient.sees("weight_bearing", "played")
    assert_retracts(host.played[0], PARTIAL, FULL)


@pytest.mark.parametrize("hangs", [False, True])
async def test_stopped_speech_never_counts_as_finished(patient, host, told, hangs):
    async def ignores_the_stop():
        stops = host.stops
        await patient.publish("weight_bearing", NONE)
        await until(lambda: host.stops > stops and not hangs)
        return "finished"

    host.script.append(ignores_the_stop)
    await patient.publish("weight_bearing", FULL)
    await until(lambda: host.played)
    assert_retracts(host.played[0], PARTIAL, NONE)
    assert_retracts(host.played[0], FULL, NONE)


async def test_a_retraction_stays_owed_when_the_listener_leaves_before_its_end(patient, host, told):
    async def leaves():
        told.end_conversation()
        return "finished"

    host.script.append(leaves)
    await patient.publish("weight_bearing", FULL)
    await patient.sees("weight_bearing", "interrupted", owed=True)
    await told.begin_conversation()
    [retraction] = host.played
    assert_retracts(retraction, PARTIAL, FULL)


async def test_nothing_is_said_to_a_listener_who_left_while_their_question_was_looked_up(patient, host, told):
    told.end_conversation()
    await patient.publish("weight_bearing", FULL)
    await until(lambda: host.notes)
    asyncio.get_running_loop().call_soon(told.end_conversation)
    assert not (await told.call("get_instruction", {"topic": "wound_care"})).reply
    assert host.played == []
    await told.begin_conversation()
    [retraction] = host.played
    assert_retracts(retraction, PARTIAL, FULL)


async def test_a_killed_plugin_is_restarted_and_none_is_left_running(patient, host):
    async with patient.adapter(host) as unsay:
        await unsay.call("get_instruction", {"topic": "weight_bearing"})
        os.kill(patient.pids()[-1], signal.SIGKILL)
        for told, current in (PARTIAL, FULL), (FULL, NONE):
            await patient.publish("weight_bearing", current)
            await patient.sees("weight_bearing", "played")
            assert_retracts(host.played[-1], told, current)
    assert len(patient.pids()) == 2
    assert not any(map(alive, patient.pids()))


async def test_an_answer_is_cut_when_the_plugin_dies_and_said_afresh(patient, host, unsay):
    host.dwell_at("Keep")
    answer = asyncio.create_task(unsay.call("get_instruction", {"topic": "wound_care"}))
    await until(host.dwelling.is_set)
    os.kill(patient.pids()[-1], signal.SIGKILL)
    await until(answer.done)
    assert host.played == ["Keep", WOUND]


async def test_a_say_that_outlasts_a_stop_is_stopped_again(patient, host, unsay, caplog):
    stops = []

    async def goes_on():
        await patient.publish("weight_bearing", FULL)
        await asyncio.Event().wait()

    async def retracts():
        stops.append(host.stops)
        return "finished"

    host.script += [goes_on, retracts]
    await unsay.call("get_instruction", {"topic": "weight_bearing"})
    assert stops == [3]  # for the change, for giving up, and for the notification that follows "interrupted"
    assert "say() went on after stop()" in caplog.text


async def test_synthesis_that_stop_does_not_cancel_never_reaches_the_loudspeaker(patient, host, unsay):
    async def synthesises_then_plays():
        await patient.publish("weight_bearing", FULL)
        await until(lambda: host.stops)
        await asyncio.sleep(1)
        return await host.say(PARTIAL)

    host.script.append(synthesises_then_plays)
    await unsay.call("get_instruction", {"topic": "weight_bearing"})
    [retraction] = host.played
    assert_retracts(retraction, PARTIAL, FULL)


async def test_a_plugin_that_hangs_is_replaced(patient, host):
    async with patient.adapter(host, timeout=4) as unsay:
        await freeze(patient.pids()[0])

        async def answered():
            return not (await unsay.call("get_instruction", {"topic": "wound_care"})).reply

        await until(answered)
        assert host.played == [WOUND]
    assert not any(map(alive, patient.pids()))


async def test_a_cancelled_host_leaves_no_plugin_running(patient, host):
    async def converse():
        async with patient.adapter(host) as unsay:
            await unsay.call("get_instruction", {"topic": "weight_bearing"})

    host.dwell_at("Partial")
    task = asyncio.create_task(converse())
    await until(host.dwelling.is_set)
    task.cancel()
    await asyncio.wait([task])
    assert host.played == ["Partial"]
    assert not any(map(alive, patient.pids()))
    async with patient.adapter(host):  # a receipt may wait for the next start
        await patient.sees("weight_bearing", "interrupted")


async def test_report_playback_is_kept_from_the_model(host, unsay):
    names = sorted(tool.name for tool in unsay.tools)
    assert names == ["get_instruction", "list_topics", "repeat_last", "request_callback", "whats_changed"]
    assert "no tool named" in (await unsay.call("report_playback", {"id": "x", "outcome": "finished"})).text
    assert "playback" not in (await unsay.call("get_instruction", {"topic": "wound_care"})).text.lower()


async def test_a_missing_program_gets_a_clear_error(host):
    with pytest.raises(PluginError, match=r"no-such-unsay.*PATH"):
        async with Unsay(stop=host.stop, say=host.say, command="./no-such-unsay"):
            pass


def test_the_wheel_installs_and_imports(tmp_path):
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    offline = ["--no-index", "--no-deps"]
    source, site = Path(__file__).parents[1], tmp_path / "site"
    subprocess.run([*pip, "wheel", *offline, "--no-build-isolation", "-w", tmp_path, source], check=True)
    subprocess.run([*pip, "install", *offline, "--target", site, *tmp_path.glob("*.whl")], check=True)
    where = [sys.executable, "-c", "import unsay_adapter as u; u.Unsay; print(u.__file__)"]
    package = Path(subprocess.check_output(where, cwd=site, text=True).strip()).parent
    assert package.samefile(site / "unsay_adapter")
    assert (package / "py.typed").exists()
