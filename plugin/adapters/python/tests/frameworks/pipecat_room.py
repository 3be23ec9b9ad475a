"""A real Pipecat pipeline, with no network but a synthesiser on loopback."""

import asyncio
import base64
import contextlib
import json
import uuid

from pipecat.frames import frames
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineParams, PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import LLMContextAggregatorPair, LLMUserAggregatorParams
from pipecat.services.cartesia.tts import CartesiaTTSService
from pipecat.services.llm_service import LLMService
from pipecat.services.settings import LLMSettings, TTSSettings
from pipecat.services.tts_service import TTSService
from pipecat.transports.base_output import BaseOutputTransport
from pipecat.transports.base_transport import TransportParams
from pipecat.turns.user_turn_strategies import ExternalUserTurnStrategies
from pipecat.workers.runner import WorkerRunner
from room import OPTIONS, RATE, WORD, Room
from websockets.asyncio.server import serve
from websockets.exceptions import ConnectionClosed

from unsay_adapter.pipecat import attach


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
        settings = TTSSettings(model=None, voice=None, language=None)
        super().__init__(settings=settings, push_start_frame=True, push_stop_frames=True)
        self.room = room

    async def run_tts(self, text, context_id):
        async for audio in self.room.synthesise(text):
            if audio == "raises":
                await asyncio.sleep(0.2)  # for the audio so far to be heard
                raise OSError("synthesis failed")
            if audio == "reports":
                await asyncio.sleep(0.2)
                yield frames.ErrorFrame("synthesis failed")
            else:
                yield frames.TTSAudioRawFrame(audio, RATE, 1, context_id=context_id)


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
        if type(frame) is frames.AggregatedTextFrame:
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
    async def open(self, patient, rate=RATE, **options):
        async with self.synthesiser() as tts:
            self._context = context = LLMContext()
            turns = LLMUserAggregatorParams(user_turn_strategies=ExternalUserTurnStrategies())
            pair = LLMContextAggregatorPair(context, user_params=turns)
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

    def synthesiser(self):
        return contextlib.nullcontext(Synthesiser(self))

    async def ask(self, text):
        await self._worker.queue_frame(frames.LLMMessagesAppendFrame([{"role": "user", "content": text}], run_llm=True))

    async def start_talking(self):
        await self._worker.queue_frames([frames.UserStartedSpeakingFrame(), frames.InterruptionFrame()])

    async def stop_talking(self):
        await self._worker.queue_frame(frames.UserStoppedSpeakingFrame())

    def context(self):
        return json.dumps(self._context.messages, ensure_ascii=False)


class StreamingRoom(PipecatRoom):
    """With Pipecat's own Cartesia service, which streams audio and word times, and a stand-in for its server."""

    @contextlib.asynccontextmanager
    async def synthesiser(self):
        async with serve(self._serve, "127.0.0.1", 0) as server:
            url = f"ws://127.0.0.1:{server.sockets[0].getsockname()[1]}"
            settings = CartesiaTTSService.Settings(voice="test")
            yield CartesiaTTSService(api_key="none", url=url, settings=settings, stop_frame_timeout_s=1.5)

    async def _serve(self, socket):
        texts, streams = {}, {}
        with contextlib.suppress(ConnectionClosed):
            async for data in socket:
                message = json.loads(data)
                context = message["context_id"]
                texts[context] = f"{texts.get(context, '')} {message.get('transcript', '')}"
                if message.get("cancel") and context in streams:
                    streams[context].cancel()
                elif message.get("continue") is False:
                    streams[context] = asyncio.create_task(self._stream(socket, context, texts[context]))

    async def _stream(self, socket, context, text):
        async def send(kind, **fields):
            await socket.send(json.dumps({"type": kind, "context_id": context, **fields}))

        start = 0
        async for audio in self.synthesise(text):
            if not isinstance(audio, bytes):
                await asyncio.sleep(0.2)  # for the audio so far to be heard
                if audio == "raises":
                    await socket.close(1011)
                elif audio == "closes":
                    await socket.close()
                elif audio == "reports":
                    await send("error")
                return
            await send("chunk", data=base64.b64encode(audio).decode())
            await send("timestamps", word_timestamps={"words": self.words(audio), "start": [start]})
            start += WORD / 10
        await send("done")
