"""What a host's `say` is given, and what it gives back."""

from typing import Literal

Outcome = Literal["finished", "interrupted", "not_started"]
"""`not_started` only when no sound at all can have come out; `finished` only when all of it did."""


class Speech(str):
    """Words as a voice should get them: "5 milligrams"."""

    verbatim: str
    """The same words as they were written, for captions: "5 mg"."""


class SpeechError(Exception):
    """Raised by `say`, once it is silent, if the voice failed and nobody cut it. The words are tried again.

    The reason is logged, so it must not quote the words. `heard` is false only if no sound can have come out.
    """

    def __init__(self, reason: str, *, heard: bool = True) -> None:
        super().__init__(reason)
        self.heard = heard
