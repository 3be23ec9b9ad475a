"""Everything the model is told.

It is given an instruction's words only once they have been played, so whatever it could repeat
from its context is in the ledger and will be taken back.
"""

import json
from dataclasses import dataclass


@dataclass(frozen=True)
class Result:
    """What a tool call gives the model."""

    text: str
    reply: bool
    """False when the listener has had their answer, or has begun to talk: do not run the model again."""


CHANGED = (
    "The care plan has changed. Care instructions earlier in this conversation may be out of date: "
    "do not repeat or paraphrase them. The correction is spoken for you. To answer a question, call get_instruction."
)

SPOKEN_FOR_YOU = (
    "Unlike what is said above, here instructions and corrections are spoken aloud for you: do not say them yourself. "
    "Never give an instruction from memory; call get_instruction again, also when asked to repeat it."
)

CUT_SHORT = Result("The answer was cut short. If the listener still wants it, call the tool again.", reply=False)

FAILED = Result(
    "The care plan could not be checked or read out just now. Say so, and suggest asking the care team. "
    "Do not answer from memory, and do not say that nothing has changed.",
    reply=True,
)


def quote(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def superseding(retraction: str) -> str:
    return (
        f"This correction has been said aloud and supersedes anything earlier. Do not say it again: {quote(retraction)}"
    )


def said(speech: str) -> Result:
    return Result(f"This has been said aloud. Do not say it again: {quote(speech)}", reply=False)


def missed(speech: str, text: str) -> Result:
    """The listener has heard what to do in an emergency, and the model may yet find the topic."""
    return Result(f"{said(speech).text}\n\n{text.replace(speech, '').strip()}", reply=True)
