"""The binding for LiveKit Agents. Start at `attach`."""

import asyncio
import contextlib
import inspect
import time
from collections.abc import AsyncGenerator, AsyncIterator
from typing import Any, NamedTuple, Unpack

from livekit import rtc
from livekit.agents import AgentSession, ModelSettings, RunContext, SpeechCreatedEvent, llm, tts
from livekit.agents.voice import ErrorEvent, SpeechHandle, io

from ._binding import STALL, Options, Turns
from ._core import Unsay
from ._model import CUT_SHORT
from ._plugin import Tool
from ._voice import Outcome, Speech, SpeechError

__all__ = ["Attached", "attach"]

SLACK = 0.05  # seconds by which an output's count of what it played may fall short of ours


class Attached(NamedTuple):
    unsay: Unsay
    tools: list[llm.Tool]
    """Already given to the session's current agent. Give them to any agent that it hands over to."""


async def attach(session: AgentSession[Any], *, stall: float = STALL, **options: Unpack[Options]) -> Attached:
    """Connects a started session to Unsay until the session closes.

    It returns once any correction that was held back has been said, so greet the listener afterwards.
    Speech that makes no progress for `stall` seconds has failed. The other options are those of `Unsay`.
    """
    agent = session.current_agent
    voice = _Voice(session, stall, options)
    await voice.unsay.__aenter__()
    try:
        tools = [voice.offer(tool) for tool in voice.unsay.tools]
        await agent.update_tools([*agent.tools, *tools])
        session.on("user_state_changed", lambda event: voice.turns.listener_speaking(event.new_state == "speaking"))
        voice.unsay.listener_speaking(session.user_state == "speaking")
        await voice.unsay.begin_conversation()
    except BaseException:
        voice.closed.set()
        raise
    finally:
        voice.close_with_session()
    return Attached(voice.unsay, tools)


class _Voice:
    def __init__(self, session: AgentSession[Any], stall: float, options: Options) -> None:
        self._session, self._stall = session, stall
        self.unsay = Unsay(stop=self._stop, say=self._say, note=self._note, carry_on=self._carry_on, **options)
        self.turns = Turns(self.unsay)
        self.closed = asyncio.Event()
        self._replies: set[SpeechHandle] = set()  # the model's: playing, queued or being generated
        session.on("speech_created", self._created)
        session.once("close", lambda _: self.closed.set())

    def close_with_session(self) -> None:
        async def close() -> None:
            try:
                await self.closed.wait()
            finally:
                await self.unsay.__aexit__()

        self._closing = asyncio.create_task(close())

    def offer(self, tool: Tool) -> llm.Tool:
        async def run(raw_arguments: dict[str, object], context: RunContext[Any]) -> llm.ToolResult:
            call = asyncio.create_task(self.turns.call(tool.name, raw_arguments))
            try:
                await context.speech_handle.wait_if_not_interrupted([call])
                result = call.result() if call.done() else CUT_SHORT
            finally:
                call.cancel()
            return llm.ToolResult(result.text, reply_required=result.reply)

        schema = {"name": tool.name, "description": tool.description, "parameters": tool.input_schema}
        return llm.function_tool(run, raw_schema=schema)

    def _created(self, event: SpeechCreatedEvent) -> None:
        if event.source != "say":
            self.turns.reply_was_cut = False
            self._replies.add(event.speech_handle)
            event.speech_handle.add_done_callback(self._replies.discard)

    async def _stop(self) -> None:
        if not self.closed.is_set():
            self.turns.stopping(replying=any(reply.scheduled and not reply.interrupted for reply in self._replies))
            await self._session.interrupt(force=True)

    async def _say(self, speech: Speech) -> Outcome:
        output = self._session.output
        if self.closed.is_set():
            return "not_started"
        if not (output.audio and output.audio_enabled):
            raise SpeechError("the session has no audio output", heard=False)
        return await _Utterance(self._session, output.audio, self._stall).play(speech)

    async def _note(self, text: str) -> None:
        agent = self._session.current_agent
        context = agent.chat_ctx.copy()
        context.add_message(role="system", content=text)
        await agent.update_chat_ctx(context)

    def _carry_on(self) -> None:
        if self.turns.reply_was_cut and not self.closed.is_set():
            self._session.generate_reply()


class _Utterance:
    """Runs the agent's TTS itself, since a speech handle looks the same however its audio ended."""

    def __init__(self, session: AgentSession[Any], output: io.AudioOutput, stall: float) -> None:
        self._session, self._output, self._stall = session, output, stall
        self._watchdog: asyncio.TimerHandle | None = None  # set once it is this speech's turn
        self._fault = ""
        self._synthesised = False  # to the end
        self._given = 0.0  # seconds of audio handed to the output
        self._playback: io.PlaybackFinishedEvent | None = None

    async def play(self, speech: Speech) -> Outcome:
        audio = self._synthesise(speech)
        self._handle = handle = self._session.say(speech.verbatim, audio=audio, allow_interruptions=True)
        self._output.on("playback_finished", self._played)
        self._session.on("error", self._erred)
        try:
            await handle
        finally:
            handle.interrupt(force=True)
            self._output.off("playback_finished", self._played)
            self._session.off("error", self._erred)
            if self._watchdog:
                self._watchdog.cancel()
        if not self._fault and not handle.interrupted:
            if not self._playback:
                self._output.clear_buffer()  # it raised, and what it took before would play on beyond any stop
            played = self._playback.playback_position if self._playback and not self._playback.interrupted else 0
            if self._synthesised and played > 0 and played >= self._given - SLACK:
                return "finished"
            self._fault = "the audio output did not play it all"
        if self._fault:
            raise SpeechError(self._fault, heard=self._given > 0)
        return "interrupted" if self._given else "not_started"

    async def _synthesise(self, speech: Speech) -> AsyncIterator[rtc.AudioFrame]:
        async def words() -> AsyncIterator[str]:
            yield str(speech)

        ends = 0.0  # when the audio so far should have been played, on the monotonic clock
        self._expect_progress(0)
        try:
            node = self._session.current_agent.tts_node(words(), ModelSettings())
            frames = await node if inspect.isawaitable(node) else node
            if frames is not None:
                async with contextlib.AsyncExitStack() as stack:
                    if isinstance(frames, AsyncGenerator):
                        stack.push_async_callback(frames.aclose)
                    async for frame in frames:
                        if self._handle.interrupted:
                            return
                        self._given += frame.duration
                        ends = max(ends, time.monotonic()) + frame.duration
                        self._expect_progress(ends - time.monotonic())
                        yield frame
        except Exception as error:
            self._fail(f"the TTS raised {type(error).__name__}")
        if not self._given:
            self._fail("the TTS gave no audio")
        self._synthesised = True

    def _expect_progress(self, playing: float) -> None:
        if self._watchdog:
            self._watchdog.cancel()
        reason = "the TTS or the audio output stalled"
        self._watchdog = asyncio.get_running_loop().call_later(playing + self._stall, self._fail, reason)

    def _played(self, event: io.PlaybackFinishedEvent) -> None:
        if self._given and not self._playback:
            self._playback = event

    def _erred(self, event: ErrorEvent) -> None:
        """Some synthesisers report an error and then end as if all were well. Before any audio, LiveKit may retry."""
        if isinstance(event.error, tts.TTSError) and self._watchdog and (self._given or not event.error.recoverable):
            self._fail("the TTS reported an error")

    def _fail(self, reason: str) -> None:
        if not self._handle.interrupted:
            self._fault = reason
            self._handle.interrupt(force=True)
