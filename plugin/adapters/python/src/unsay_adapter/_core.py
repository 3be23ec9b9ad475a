"""The core. One loop does all the speaking, so the order is always: stop, report, read, say."""

import asyncio
import contextlib
import inspect
import os
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Self, get_args

from ._model import CHANGED, CUT_SHORT, FAILED, Result, missed, quote, said, superseding
from ._plugin import Plugin, PluginError, Reply, Tool, log
from ._voice import Outcome, Speech, SpeechError

LONGEST_PAUSE = 15.0  # seconds
GRACE = 3.0  # how long a host's callback may hold up a correction
WIND_DOWN = 0.1  # how long say() may outlast stop() before it is cancelled
ATTEMPTS = 3  # at an answer that the voice fails to say; a correction is tried for as long as it is owed

# stale: a change overtook the words. yielded: the listener or the host cut them. failed: a SpeechError.
Playback = Literal["finished", "stale", "yielded", "failed"]


@dataclass
class Question:
    """A tool call that has not been answered."""

    name: str
    arguments: dict[str, Any]
    result: asyncio.Future[Result]
    uri: str | None = None  # the topic's, once the plugin has named it
    corrected: dict[str, str] = field(default_factory=dict)  # the retractions played while it waited, by URI
    cut: bool = False  # by our own stop, which may cancel the caller; the listener still wants the answer
    failures: int = 0

    @property
    def abandoned(self) -> bool:
        return self.result.cancelled() and not self.cut


class Unsay:
    """Use as `async with Unsay(stop=..., say=...) as unsay`, and only from that event loop.

    Args:
        stop: Cuts all speech, playing, queued or being synthesised, and any reply the model is still generating.
            May be called in silence.
        say: Speaks exactly this, without the model, and returns when the sound has ended or been cut.
            It is cancelled if it outlasts `stop`, and may raise `SpeechError`.
        note: Adds a system message to the model's context.
        carry_on: The corrections are over. If `stop` cut a reply of the model's, generates it afresh.
        speak_up: Asked when a correction is owed outside a conversation. By default it opens the next one.
        command: The `unsay` program.
        home: The home that `unsay join` enrolled. Default: the plugin's own.
        listener: Whose ledger to keep, when several people use one device.
        pause: Seconds of silence left after the listener has talked, before a correction.
        timeout: Seconds that the plugin may take over a request before it is restarted.
    """

    def __init__(
        self,
        *,
        stop: Callable[[], object],
        say: Callable[[Speech], Awaitable[Outcome]],
        note: Callable[[str], object] = lambda _: None,
        carry_on: Callable[[], object] = lambda: None,
        speak_up: Callable[[], bool] = lambda: False,
        command: str | os.PathLike[str] = "unsay",
        home: str | os.PathLike[str] | None = None,
        listener: str | None = None,
        pause: float = 1.5,
        timeout: float = 10.0,
    ) -> None:
        self._host_stop, self._host_say, self._note, self._carry_on = stop, say, note, carry_on
        self._speak_up, self._pause = speak_up, pause
        args = [f"--{flag}={value}" for flag, value in (("home", home), ("listener", listener)) if value]
        self._plugin = Plugin(os.fspath(command), args, timeout, self._notified, self._plugin_ended)
        self._loop: asyncio.Task[None] | None = None
        self._wake = asyncio.Event()
        self._questions: list[Question] = []
        self._openings: list[asyncio.Event] = []
        # Set, and replaced, by each notification: words fetched before it may be out of date.
        self._changed = asyncio.Event()
        # "check": something may have become owed without a notification.
        self._due: Literal["no", "check", "owed"] = "no"
        self._closed = self._conversation = self._listener_speaking = False
        self._playing: Reply | None = None
        self._left = False  # the listener has gone since the present words began
        self._stopped = self._warned = False
        # The host's stop and note calls, which must end before the next words begin.
        self._settling: set[asyncio.Task[None]] = set()
        self._stopping: asyncio.Task[None] | None = None  # the latest stop
        self._quiet_until = 0.0  # on the monotonic clock
        self._setbacks = 0

    async def __aenter__(self) -> Self:
        """Launches the plugin. No conversation is open until `begin_conversation` or the first `call`."""
        await self._plugin.start()
        self._loop = asyncio.create_task(self._run())
        return self

    async def __aexit__(self, *_: object) -> None:
        """Cuts the adapter's own speech, which nothing could correct any more, and ends the plugin."""
        self._closed = True
        if self._playing:
            self._stop()
        self._changed.set()
        self._wake.set()
        try:
            if self._loop:
                await asyncio.wait([self._loop], timeout=2 * GRACE)  # for the last report
        finally:
            await self._plugin.close()

    @property
    def tools(self) -> list[Tool]:
        """The tools to offer the model. Run them with `call`."""
        return list(self._plugin.tools)

    async def call(self, name: str, arguments: Mapping[str, Any] | None = None) -> Result:
        """Runs one of the model's tool calls, and speaks any instruction or correction in it."""
        if not self._loop or self._closed:
            return FAILED
        if all(tool.name != name for tool in self.tools):
            return Result(f"There is no tool named {quote(name)}.", reply=True)
        question = Question(name, dict(arguments or {}), asyncio.get_running_loop().create_future())
        self._conversation = True
        self._questions.append(question)
        self._wake.set()
        return await question.result

    async def begin_conversation(self) -> None:
        """Says whatever is owed. Returns when that is done or has to wait, so that a greeting can follow."""
        if not self._loop or self._closed:
            return
        self._conversation = True
        self._quiet_until = self._setbacks = 0
        if self._due == "no":
            self._due = "check"  # an end date passes without a notification
        self._openings.append(opened := asyncio.Event())
        self._wake.set()
        await opened.wait()

    def end_conversation(self) -> None:
        """From now on `speak_up` decides whether a correction is spoken or held back.

        Words still playing do not count as heard to their end.
        """
        self._left |= self._conversation
        self._conversation = self._listener_speaking = False

    def listener_speaking(self, speaking: bool) -> None:
        """Tell the adapter when the listener starts and stops talking, and a correction waits for them."""
        if self._listener_speaking and not speaking:
            self._quiet_until = time.monotonic() + self._pause
        self._listener_speaking = speaking
        self._wake.set()

    def _notified(self) -> None:
        if self._closed:
            return
        self._due = "owed"
        if self._playing or self._may_speak():
            self._stop()
        self._warn()
        self._overtake()

    def _plugin_ended(self) -> None:
        """Nothing could cut an answer now, should it change. A retraction is better said than not."""
        if self._closed or (self._playing and self._playing.corrections):
            return
        if self._playing:
            self._stop()
        self._overtake()

    def _overtake(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()
        self._wake.set()

    async def _run(self) -> None:
        while not self._closed:
            pending = self._due != "no" and not self._listener_speaking and self._may_speak()
            pause = self._quiet_until - time.monotonic()
            try:
                # A tool call means that the listener has finished, so it does not wait for a pause.
                if self._questions:
                    await self._answer(self._questions[0])
                elif pending and pause <= 0:
                    await self._correct()
                else:
                    await self._idle(pause if pending else None)
            except Exception:
                log.exception("Could not speak from the care plan")
                self._back_off(FAILED)
        self._back_off(FAILED)
        self._release_openings()

    def _release_openings(self) -> None:
        while self._openings:
            self._openings.pop().set()

    async def _idle(self, seconds: float | None) -> None:
        self._release_openings()
        self._wake.clear()
        if self._stopped and self._due == "no":
            self._stopped = False
            self._tell(self._carry_on)
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._wake.wait(), seconds)

    async def _answer(self, question: Question) -> None:
        """One attempt at the oldest question. It stays queued, to be fetched again, if a change gets in the way."""
        if question.abandoned:
            return self._resolve(CUT_SHORT)
        if self._due == "owed" and question.uri:
            return await self._correct()
        if retraction := question.corrected.get(question.uri or ""):
            return self._resolve(said(retraction))  # it gave the current words

        changed = self._changed
        reply = await self._plugin.call(question.name, question.arguments)
        question.uri = reply.uri
        if reply.corrections:
            # Corrections are played by themselves, so that each report covers exactly what was said.
            await self._plugin.report(reply, "not_started")
            if not changed.is_set() and all(uri in question.corrected for uri in reply.corrections):
                raise PluginError('The Unsay plugin could not record a correction as played. Run "unsay doctor".')
            self._due = "owed"
            return await self._correct()
        if not reply.speech or question.abandoned:
            await self._plugin.report(reply, "not_started")
            # The model's turn may have begun before the notes were added, so they are repeated here.
            notes = map(superseding, dict.fromkeys(question.corrected.values()))
            return self._resolve(CUT_SHORT if reply.speech else Result("\n\n".join([*notes, reply.text]), reply=True))
        playback = await self._play(reply, changed)
        if playback == "finished":
            self._resolve(missed(reply.speech, reply.text) if reply.missed else said(reply.speech))
        else:
            await self._fell_short(playback, changed)

    async def _correct(self) -> None:
        """One attempt at saying what is owed."""
        changed = self._changed
        reply = await self._plugin.corrections()
        if reply.speech:
            self._due = "owed"
            self._warn()
            # With a question waiting the model is silent, and a stop would only lose its turn.
            unprompted = not self._questions
            if unprompted:
                if self._listener_speaking or not self._may_speak():
                    return await self._plugin.report(reply, "not_started")
                self._stop()

            def on_finished() -> None:
                self._tell(lambda: self._note(superseding(reply.speech)))
                if unprompted:
                    self._stop()  # a reply queued meanwhile was drafted without that note

            playback = await self._play(reply, changed, on_finished)
            if playback != "finished":
                return await self._fell_short(playback, changed)
            for question in self._questions:
                question.corrected |= dict.fromkeys(reply.corrections, reply.speech)
        self._warned = False
        if not changed.is_set():
            self._due = "no"

    async def _fell_short(self, playback: Playback, changed: asyncio.Event) -> None:
        """Gives way to the listener, or keeps their question for another attempt if the voice failed."""
        if playback == "yielded":
            self._back_off(CUT_SHORT)
        elif playback == "failed":
            for question in self._questions:
                question.failures += 1
            if not self._questions or self._questions[0].failures >= ATTEMPTS:
                return self._back_off(FAILED)
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(changed.wait(), self._pause)
            if self._listener_speaking:
                self._back_off(CUT_SHORT)

    async def _play(
        self, reply: Reply, changed: asyncio.Event, on_finished: Callable[[], None] = lambda: None
    ) -> Playback:
        """Says a reply unless a change has overtaken it, and reports what happened."""
        await asyncio.gather(*self._settling)
        outcome: Outcome = "not_started"
        stale = changed.is_set()
        try:
            if not stale and self._may_speak():
                self._playing, self._left = reply, False
                self._warned = False  # these words will stand after the last warning
                outcome = "interrupted"  # possibly heard, if say() fails
                claimed = await self._say(reply.spoken, changed)
                stale = changed.is_set()
                # Many players end the same way whether they ran out or were stopped.
                if claimed != "finished" or not (stale or self._left):
                    outcome = claimed
                if outcome == "finished":
                    self._setbacks = 0
                    on_finished()
        except SpeechError as error:
            log.warning("The voice failed: %s", error)
            outcome = "interrupted" if error.heard else "not_started"
            return "failed"
        finally:
            self._playing = None
            await self._plugin.report(reply, outcome)
        return "stale" if stale else "finished" if outcome == "finished" else "yielded"

    async def _say(self, text: Speech, changed: asyncio.Event) -> Outcome:
        """The host's `say`, cancelled if it outlasts a stop, so that words still being synthesised never play."""
        speech, change = asyncio.ensure_future(self._host_say(text)), asyncio.ensure_future(changed.wait())
        try:
            await asyncio.wait([speech, change], return_when=asyncio.FIRST_COMPLETED)
            if not speech.done() and self._stopping:
                await asyncio.wait([speech, self._stopping], return_when=asyncio.FIRST_COMPLETED)
            await asyncio.wait([speech], timeout=WIND_DOWN)
            if not speech.done():
                log.warning("say() went on after stop(), so it was cancelled and counts as possibly heard.")
                speech.cancel()
                self._stop()  # its sound may have begun since the first stop
                await asyncio.wait([speech], timeout=GRACE)
            if not speech.done() or speech.cancelled():
                return "interrupted"
        finally:
            speech.cancel()
            change.cancel()
        if speech.result() not in get_args(Outcome):
            raise TypeError(f"say() must return one of: {', '.join(get_args(Outcome))}.")
        return speech.result()

    def _resolve(self, result: Result) -> None:
        if not result.reply:
            self._stopped = False  # the model has nothing to carry on with
        if not (future := self._questions.pop(0).result).done():
            future.set_result(result)

    def _back_off(self, result: Result) -> None:
        """Ends the waiting questions, and leaves a longer silence each time, never to talk over someone in a loop."""
        while self._questions:
            self._resolve(result)
        pause = min(self._pause * 2 ** min(self._setbacks, 16), max(self._pause, LONGEST_PAUSE))
        self._quiet_until = time.monotonic() + pause
        self._setbacks += 1

    def _may_speak(self) -> bool:
        try:
            return self._conversation or (self._due == "owed" and self._speak_up())
        except Exception:
            log.exception("speak_up() failed, so the correction is held back")
            return False

    def _stop(self) -> None:
        self._stopped = True
        for question in self._questions:
            question.cut = not question.abandoned
        self._stopping = self._tell(self._host_stop)

    def _warn(self) -> None:
        """The note gives no words: they may never be played, and then could never be taken back."""
        if not self._warned:
            self._tell(lambda: self._note(CHANGED))
        self._warned = True

    def _tell(self, callback: Callable[[], object]) -> asyncio.Task[None]:
        """Calls the host. Neither its failure nor its delay may lose a correction."""

        async def guarded() -> None:
            try:
                if inspect.isawaitable(result := callback()):
                    done, _ = await asyncio.wait([asyncio.ensure_future(result)], timeout=GRACE)
                    for task in done:
                        task.result()
            except (Exception, asyncio.CancelledError):
                log.exception("A callback given to Unsay failed")

        self._settling.add(task := asyncio.create_task(guarded()))
        task.add_done_callback(self._settling.discard)
        return task
