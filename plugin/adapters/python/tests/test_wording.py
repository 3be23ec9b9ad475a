"""What the plugin gives to be said: spoken forms, announcements, and corrections that lead an error."""

import pytest
from host import DOSE, FULL, PARTIAL, assert_retracts

pytestmark = pytest.mark.anyio


async def say_a_dose_and_change_it(patient, host):
    """Returns what `say` was given, and what the model was."""
    said = []

    async def say(text):
        said.append(text)
        return "finished"

    await patient.publish("wound_care", DOSE)
    async with patient.adapter(host, say=say) as unsay:
        result = await unsay.call("get_instruction", {"topic": "wound_care"})
        await patient.publish("wound_care", DOSE.replace("5", "10"))
        await patient.sees("wound_care", "played")
    return said, result.text


async def test_the_voice_gets_the_spoken_form_and_the_model_the_written_one(patient, host):
    (answer, retraction), result = await say_a_dose_and_change_it(patient, host)
    assert (answer.count("milligrams"), retraction.count("milligrams")) == (1, 2)
    assert answer.verbatim == DOSE and DOSE in result
    assert_retracts(retraction.verbatim, "5 mg", "10 mg")
    assert "10 mg" in host.notes[-1]


async def test_a_plugin_with_no_spoken_form_is_spoken_verbatim(patient, host):
    script = patient.command.read_text()
    patient.command.write_text(f"""{script.rstrip()} | sed -u 's/spoken"/unknown"/g'\n""")
    (answer, retraction), _ = await say_a_dose_and_change_it(patient, host)
    assert answer == answer.verbatim == DOSE
    assert_retracts(retraction, "5 mg", "10 mg")


async def test_a_correction_that_leads_an_error_is_spoken_and_the_model_gets_the_error(patient, host, told):
    told.end_conversation()
    await patient.publish("weight_bearing", FULL)
    result = await told.call("get_instruction", {"topic": "zzz"})
    assert_retracts(host.played[0], PARTIAL, FULL)
    assert result.reply and "topic" in result.text.split("\n\n", 1)[1]
    await patient.sees("weight_bearing", "played")


async def test_an_announcement_is_spoken_to_a_listener_who_never_asked(patient, host, unsay):
    await unsay.begin_conversation()
    await patient.publish("weight_bearing", FULL, "--tell=now")
    await patient.sees("weight_bearing", "played")
    [announcement] = host.played
    assert FULL in announcement and PARTIAL not in announcement
