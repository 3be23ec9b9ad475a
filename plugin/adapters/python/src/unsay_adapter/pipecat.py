"""The binding for Pipecat. Start at `attach`."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from typing import Unpack

from pipecat.adapters.llm.schemas.function_schema import FunctionSchema
from pipecat.adapters.llm.schemas.tools_schema import ToolsSchema
from pipecat.frames import frames
from pipecat.frames.frames import Frame
from pipecat.pipeline.worker import PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.frame_processor import FrameProcessor
from pipecat.services.llm_service import FunctionCallParams, LLMService
from pipecat.services.tts_service import TTSService
from pipecat.services.websocket_service import WebsocketService
from pipecat.transports.base_output import BaseOutputTransport

from ._binding import STALL, Options, Turns
from ._core import GRACE, Unsay
from ._plugin import Tool
from ._voice import Outcome, Speech, SpeechError

__all__ = ["attach"]

TEXT_TYPE = "unsay"
SLACK = 0.001  # seconds of audio that resampling may round away


async def attach(
    worker: PipelineWorker,
    context: LLMContext,
    *,
    stall: float = STALL,
    trust_silence: bool = False,
    **options: Unpack[Options],
) -> Unsay:
    """Connects a pipeline to Unsay until the pipeline finishes, and adds Unsay's tools to the context.

    Call it before running the worker, and await `begin_conversation` when the listener connects.
    Speech that makes no progress for `stall` seconds has failed. `trust_silence` is for a TTS service that never
    signals the end of its audio: a stall half-way then counts as finished. The other options are those of `Unsay`.
    """
    voice = _Voice(worker, context, stall, trust_silence, options)
    await voice.unsay.__aenter__()
    worker.add_event_handler("on_pipeline_finished", voice.close)
    own = context.tools if isinstance(context.tools, ToolsSchema) else ToolsSchema([])
    context.set_tools(ToolsSchema([*own.standard_tools, *map(voice.offer, voice.unsay.tools)], own.custom_tools))
    return voice.unsay


def _processors(processor: FrameProcessor) -> Iterator[FrameProcessor]:
    yield processor
    for child in processor.processors:
        yield from _processors(child)


@dataclass
class _Mark(frames.ControlFrame):
    """Keeps its place among the audio, through the TTS and the transport."""


class _Utterance:
    """One attempt at some words, sent between two marks.

    BotStoppedSpeakingFrame proves nothing: it also follows an error, a stall and refused audio. The transport passes
    on only the audio that it wrote, so the words have finished when all that the TTS made comes out between the marks.
    """

    def __init__(self, speech: Speech, trust_silence: bool) -> None:
        self.speech, self._trust_silence = speech, trust_silence
        self.first, self.last = _Mark(), _Mark()
        self.words = frames.TTSSpeakFrame(speech.verbatim, append_to_context=False, text_type=TEXT_TYPE)
        self.tts: TTSService | None = None  # the one that took the words
        self.ended = asyncio.Event()
        self.returned = asyncio.Event()
        self.finished = False
        self.fault = ""
        self.progress = time.monotonic()
        self._synthesising = self._playing = False
        self._awaited_since: float | None = None  # when the TTS last sent part of these words
        self._made = self._written = 0.0  # seconds of audio

    @property
    def heard(self) -> bool:
        """Even a write that failed may have made a sound."""
        return self._playing and self._made > 0

    def end(self, fault: str = "") -> None:
        if not self.ended.is_set():
            self.fault = fault
            self.words.text = ""  # an interruption can overtake a frame without dropping it
            self.ended.set()

    def left_tts(self, tts: TTSService, frame: Frame) -> None:
        if isinstance(frame, frames.SystemFrame):
            return
        self.progress = now = time.monotonic()
        # When a service goes quiet for this long, Pipecat ends its audio as if it were complete.
        patience = 0.95 * tts._stop_frame_timeout_s
        if self._awaited_since and now - self._awaited_since > patience and not self._trust_silence:
            self.end("the TTS went silent without ending its audio (see trust_silence)")
        if frame is self.last and isinstance(tts, WebsocketService) and tts._reconnect_in_progress:
            self.end(f"{tts} lost its connection")  # on_disconnected may come too late
        if frame is self.first or frame is self.last:
            self._synthesising = frame is self.first
        if self._synthesising and isinstance(frame, frames.TTSAudioRawFrame):
            self._made += _seconds(frame)
            self._awaited_since = now
        elif isinstance(frame, frames.TTSStoppedFrame) or not self._synthesising:
            self._awaited_since = None

    def left_transport(self, frame: Frame) -> None:
        if frame is self.first:
            self._playing = True
        elif isinstance(frame, frames.BotStartedSpeakingFrame) and self.ended.is_set():
            self._playing = True  # the cut dropped the first mark, but not all that followed it
        elif isinstance(frame, frames.TTSAudioRawFrame):
            self.progress = time.monotonic()
            self._written += _seconds(frame) if self._playing else 0
        elif frame is self.last and not self.ended.is_set():
            if not self._made:
                return self.end("the TTS gave no audio")
            self.finished = self._written >= self._made - SLACK
            self.end("" if self.finished else "the transport did not write all the audio")


def _seconds(frame: frames.TTSAudioRawFrame) -> float:
    return len(frame.audio) / (2 * frame.num_channels * frame.sample_rate)


class _Voice:
    def __init__(
        self, worker: PipelineWorker, context: LLMContext, stall: float, trust_silence: bool, options: Options
    ) -> None:
        processors = list(_processors(worker.pipeline))
        synthesisers = [p for p in processors if isinstance(p, TTSService)]
        outputs = [p for p in processors if isinstance(p, BaseOutputTransport)]
        if not synthesisers or len(outputs) != 1:
            raise ValueError("Unsay needs a pipeline with a TTS service and one transport.output().")
        self._worker, self._context, self._stall, self._trust_silence = worker, context, stall, trust_silence
        self.unsay = Unsay(stop=self._stop, say=self._say, note=self._note, carry_on=self._carry_on, **options)
        self._turns = Turns(self.unsay)
        self._utterance: _Utterance | None = None
        self._cuts: dict[int, asyncio.Event] = {}  # by the id of their InterruptionFrame
        self._replying = self._voicing_reply = self._reply_wanted = self._closed = False
        for tts in synthesisers:
            tts.add_text_transformer(self._spoken_form, TEXT_TYPE)
            tts.add_event_handler("on_before_process_frame", self._entering_tts)
            tts.add_event_handler("on_before_push_frame", self._leaving_tts)
            tts.add_event_handler("on_error", self._erred)
            tts.add_event_handler("on_disconnected", self._disconnected)
        outputs[0].add_event_handler("on_before_push_frame", self._leaving_transport)
        outputs[0].add_event_handler("on_after_process_frame", self._handled_by_transport)
        outputs[0].add_event_handler("on_error", self._erred)
        for model in processors:
            if isinstance(model, LLMService):
                model.add_event_handler("on_before_process_frame", self._entering_model)

    def offer(self, tool: Tool) -> FunctionSchema:
        async def run(params: FunctionCallParams) -> None:
            result = await self._turns.call(tool.name, params.arguments)
            # Of several calls in one turn, the last to end runs the model if any of them asked for it.
            wanted = self._reply_wanted or result.reply
            self._reply_wanted = wanted and self._turns.calling
            properties = frames.FunctionCallResultProperties(run_llm=None if wanted else False)
            await params.result_callback(result.text, properties=properties)

        properties, required = tool.input_schema.get("properties", {}), tool.input_schema.get("required", [])
        return FunctionSchema(tool.name, tool.description, properties, required, handler=run)

    async def close(self, *_: object) -> None:
        self._closed = True
        for cut in self._cuts.values():
            cut.set()
        if self._utterance:
            self._utterance.end()
        await self.unsay.__aexit__()

    async def _stop(self) -> None:
        self._turns.stopping(replying=self._replying or self._voicing_reply)
        utterance = self._utterance
        await self._interrupt(self._worker.queue_frame)
        if utterance:
            await utterance.returned.wait()

    async def _interrupt(self, queue: Callable[[Frame], Awaitable[None]]) -> None:
        """Returns when the transport has dropped its audio. Words queued any sooner could be dropped too."""
        if self._closed:
            return
        frame = frames.InterruptionFrame()
        self._cuts[frame.id] = cut = asyncio.Event()
        try:
            await queue(frame)
            await asyncio.wait_for(cut.wait(), GRACE)
        finally:
            del self._cuts[frame.id]

    async def _say(self, speech: Speech) -> Outcome:
        if self._closed:
            return "not_started"
        self._utterance = utterance = _Utterance(speech, self._trust_silence)
        try:
            await self._worker.queue_frames([utterance.first, utterance.words, utterance.last])
            while not utterance.ended.is_set():
                try:
                    await asyncio.wait_for(utterance.ended.wait(), self._stall / 10)
                except TimeoutError:
                    if time.monotonic() - utterance.progress > self._stall:
                        utterance.end("the TTS or the transport stalled")
            if utterance.finished:
                return "finished"
            if utterance.tts:
                # From the TTS onwards, so that the model's tool call lives to see another attempt.
                await self._interrupt(utterance.tts.queue_frame)
            if utterance.fault:
                raise SpeechError(utterance.fault, heard=utterance.heard)
            return "interrupted" if utterance.heard else "not_started"
        finally:
            utterance.end()
            utterance.returned.set()
            self._utterance = None

    def _note(self, text: str) -> None:
        self._context.add_message({"role": "developer", "content": text})

    async def _carry_on(self) -> None:
        if self._turns.reply_was_cut:
            await self._worker.queue_frame(frames.LLMRunFrame())

    async def _spoken_form(self, _text: str, _type: str) -> str:
        """The frame holds the verbatim words, which are what captions show."""
        return str(self._utterance.speech) if self._utterance else ""

    def _entering_model(self, _: FrameProcessor, frame: Frame) -> None:
        if isinstance(frame, frames.LLMContextFrame):
            self._replying = True
            self._reply_wanted = self._turns.reply_was_cut = False

    def _entering_tts(self, tts: TTSService, frame: Frame) -> None:
        if self._utterance and frame is self._utterance.words:
            self._utterance.tts = tts
        elif self._utterance and isinstance(frame, frames.InterruptionFrame):
            self._utterance.end()

    def _leaving_tts(self, tts: TTSService, frame: Frame) -> None:
        if self._utterance:
            self._utterance.left_tts(tts, frame)

    def _erred(self, processor: FrameProcessor, _: frames.ErrorFrame) -> None:
        if self._utterance:
            self._utterance.end(f"{processor} reported an error")

    def _disconnected(self, tts: TTSService) -> None:
        """Pipecat reconnects without an error, and the rest of the audio is lost."""
        if self._utterance and self._utterance.tts is tts:
            self._utterance.end(f"{tts} lost its connection")

    def _leaving_transport(self, _: FrameProcessor, frame: Frame) -> None:
        if self._utterance:
            self._utterance.left_transport(frame)
        if isinstance(frame, frames.LLMFullResponseEndFrame | frames.InterruptionFrame):
            self._replying = False
        elif isinstance(frame, frames.BotStartedSpeakingFrame | frames.BotStoppedSpeakingFrame):
            # With word times, a reply's last frame can leave before its audio has.
            self._voicing_reply = self._replying and isinstance(frame, frames.BotStartedSpeakingFrame)
        elif isinstance(frame, frames.UserStartedSpeakingFrame | frames.UserStoppedSpeakingFrame):
            self._turns.listener_speaking(isinstance(frame, frames.UserStartedSpeakingFrame))

    def _handled_by_transport(self, _: FrameProcessor, frame: Frame) -> None:
        if self._utterance and isinstance(frame, frames.InterruptionFrame):
            self._utterance.end()
        if cut := self._cuts.get(frame.id):
            cut.set()
