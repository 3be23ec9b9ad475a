"""A real Pipecat pipeline, with no network but a synthesiser on loopback."""

import asyncio
import contextlib
import json
import uuid

from pipecat.frames import frames
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineParams, PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import LLMContextAggregatorPair, LLMUserAggregatorParams
from pipecat.services.llm_service import LLMService
from pipecat.services.settings import LLMSettings, TTSSettings
from pipecat.services.tts_service import InterruptibleTTSService, TTSService
from pipecat.transports.base_output import BaseOutputTransport
from pipecat.transports.base_transport import TransportParams
from pipecat.turns.user_turn_strategies import ExternalUserTurnStrategies
from pipecat.workers.runner import WorkerRunner
from room import OPTIONS, RATE, WORD, Room
from websockets.asyncio.client import connect
from websockets.asyncio.server import serve

from unsay_adapter.pipecat import attach

TTS = {"sample_rate": RATE, "push_start_frame": True, "push_stop_frames": True}


class Model(LLMService):
    def __init__(self, room):
        super().__init__(settings=LLMSettings(model="scripted"))
        self.room = room

    async def process_frame(self, frame, direction):
        await super().process_frame(frame, direction)
        if not isinstance(frame, frames.LLMContextFrame):
            return await self.push_frame(frame, direction)
        self.room.runs.append(self.room.context())
        last = frame.context.messages[-1]
        words, calls = self.room.think(last["role"], last["content"])
        await self.push_frame(frames.LLMFullResponseStartFrame())
        if words:
            await self.push_frame(frames.LLMTextFrame(words))
        await self.run_function_calls(
            [frames.FunctionCallFromLLM(name, uuid.uuid4().hex, arguments, frame.context) for name, arguments in calls]
        )
        await self.push_frame(frames.LLMFullResponseEndFrame())


class Synthesiser(TTSService):
    """Yields its audio, as Pipecat's HTTP and local services do."""

    def __init__(self, room):
        super().__init__(settings=TTSSettings(model=None, voice=None, language=None), **TTS)
        self.room = room

    async def run_tts(self, text, context_id):
        async for audio in self.room.synthesise(text):
            if audio == "raises":
                await asyncio.sleep(0.2)  # for the audio so far to be heard
                raise OSError("synthesis failed")
            if audio == "reports":
                await asyncio.sleep(0.2)
                yield frames.ErrorFrame("synthesis failed")
            elif audio != "ends":
                yield frames.TTSAudioRawFrame(audio, RATE, 1, context_id=context_id)


class StreamingSynthesiser(InterruptibleTTSService):
    """Gets its audio over a websocket, as Pipecat's streaming services do."""

    def __init__(self, url):
        super().__init__(settings=TTSSettings(model=None, voice=None, language=None), stop_frame_timeout_s=1, **TTS)
        self.url, self.receiving = url, None

    async def start(self, frame):
        await super().start(frame)
        await self._connect()

    async def _connect(self):
        await super()._connect()
        await self._connect_websocket()
        self.receiving = self.create_task(self._receive_task_handler(self._report_error))

    async def _disconnect(self):
        await super()._disconnect()
        if self.receiving:
            await self.cancel_task(self.receiving)
        self.receiving = None
        await self._disconnect_websocket()

    async def _connect_websocket(self):
        self._websocket = await connect(self.url, proxy=None)

    async def _disconnect_websocket(self):
        if self._websocket:
            await self._websocket.close()
        self._websocket = None
        await asyncio.sleep(0.1)  # a closing handshake, which the last of the audio can outrun
        await self._call_event_handler("on_disconnected")

    async def _receive_messages(self):
        async for message in self._websocket:
            context = self.get_active_audio_context_id()
            if message == "done":
                await self.append_to_audio_context(context, frames.TTSStoppedFrame(context_id=context))
                await self.remove_audio_context(context)
            else:
                await self.append_to_audio_context(context, frames.TTSAudioRawFrame(message, RATE, 1, context))

    async def run_tts(self, text, context_id):
        await self._websocket.send(text)
        yield None


class Loudspeaker(BaseOutputTransport):
    def __init__(self, room, rate):
        params = {"audio_out_10ms_chunks": 1} if rate == RATE else {}
        super().__init__(TransportParams(audio_out_enabled=True, audio_out_sample_rate=rate, **params))
        self.room, self.cuts, self.refusing = room, 0, False

    async def start(self, frame):
        await super().start(frame)
        await self.set_transport_ready(frame)

    async def push_frame(self, frame, *direction):
        if isinstance(frame, frames.InterruptionFrame):
            self.cuts += 1
        if isinstance(frame, frames.InterruptionFrame | frames.BotStoppedSpeakingFrame):
            self.room.silence()
            self.refusing = False
        if isinstance(frame, frames.TTSTextFrame):
            self.room.captions.append(frame.text)
        await super().push_frame(frame, *direction)

    async def write_audio_frame(self, frame):
        cuts = self.cuts
        for word in self.room.words(frame.audio):
            fault = self.room.output_fault(word)
            self.refusing |= fault == "refuses"
            if fault == "raises":
                raise OSError("the peer has gone")
            if fault == "drops" or self.refusing:
                return False
            await asyncio.sleep(WORD / 4)
            while self.cuts == cuts and (fault == "stalls" or self.room.dwelling()):
                await asyncio.sleep(WORD)
            if self.cuts != cuts:
                return False
            self.room.sound(word)
        return True


class PipecatRoom(Room):
    @contextlib.asynccontextmanager
    async def open(self, patient, streaming=False, rate=RATE, **options):
        async with serve(self._stream, "127.0.0.1", 0) as server:
            url = f"ws://127.0.0.1:{server.sockets[0].getsockname()[1]}"
            self._context = context = LLMContext()
            turns = LLMUserAggregatorParams(user_turn_strategies=ExternalUserTurnStrategies())
            pair = LLMContextAggregatorPair(context, user_params=turns)
            tts = StreamingSynthesiser(url) if streaming else Synthesiser(self)
            pipeline = Pipeline([pair.user(), Model(self), tts, Loudspeaker(self, rate), pair.assistant()])
            self._worker = worker = PipelineWorker(pipeline, params=PipelineParams(audio_out_sample_rate=RATE))
            self.unsay = await attach(worker, context, command=patient.command, home=patient.home, **OPTIONS | options)
            runner = WorkerRunner(handle_sigint=False)
            await runner.add_workers(worker)
            running = asyncio.create_task(runner.run())
            try:
                await self.unsay.begin_conversation()
                yield self
            finally:
                await worker.cancel()
                await running

    async def _stream(self, socket):
        async for text in socket:
            async for audio in self.synthesise(text):
                if audio == "hangs up":
                    await asyncio.sleep(0.2)
                    return await socket.close(1011)
                if audio == "goes quiet":
                    break
                await socket.send(audio)
            else:
                await socket.send("done")

    async def ask(self, text):
        await self._worker.queue_frame(frames.LLMMessagesAppendFrame([{"role": "user", "content": text}], run_llm=True))

    async def start_talking(self):
        await self._worker.queue_frames([frames.UserStartedSpeakingFrame(), frames.InterruptionFrame()])

    async def stop_talking(self):
        await self._worker.queue_frame(frames.UserStoppedSpeakingFrame())

    def context(self):
        return json.dumps(self._context.messages, ensure_ascii=False)
