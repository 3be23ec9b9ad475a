"""What the bindings for Pipecat and LiveKit share."""

import asyncio
import os
from collections.abc import Callable, Mapping
from typing import Any, TypedDict

from ._core import Unsay
from ._model import Result

STALL = 10.0  # seconds without progress after which speech has failed


class Options(TypedDict, total=False):
    """Passed on to `Unsay`."""

    speak_up: Callable[[], bool]
    command: str | os.PathLike[str]
    home: str | os.PathLike[str] | None
    listener: str | None
    pause: float
    timeout: float


class Turns:
    """Follows the model's turns and the listener's, to know which of them a stop has left unanswered."""

    def __init__(self, unsay: Unsay) -> None:
        self._unsay = unsay
        self._calls: set[asyncio.Task[Result]] = set()
        self._stopped: set[asyncio.Task[Result]] = set()
        self._opening: asyncio.Task[None] | None = None
        self.reply_was_cut = False

    @property
    def calling(self) -> bool:
        return bool(self._calls)

    def listener_speaking(self, speaking: bool) -> None:
        self._unsay.listener_speaking(speaking)
        if speaking:
            self._opening = asyncio.create_task(self._unsay.begin_conversation())

    def stopping(self, *, replying: bool) -> None:
        self._stopped |= self._calls
        self.reply_was_cut |= replying or bool(self._calls)

    async def call(self, name: str, arguments: Mapping[str, Any]) -> Result:
        """A call whose turn a stop has cancelled goes on without it, so that the listener still gets an answer."""
        self._calls.add(call := asyncio.create_task(self._unsay.call(name, arguments)))
        call.add_done_callback(self._answered)
        try:
            return await asyncio.shield(call)
        finally:
            if call not in self._stopped:
                call.cancel()

    def _answered(self, call: asyncio.Task[Result]) -> None:
        self._calls.discard(call)
        self._stopped.discard(call)
        if not call.cancelled() and not call.result().reply:
            self.reply_was_cut = False
