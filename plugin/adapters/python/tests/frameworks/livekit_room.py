"""A real AgentSession, with no LiveKit room and no network."""

import asyncio
import contextlib
import json
import time
import uuid

from livekit.agents import Agent, AgentSession, APIError, llm, tts
from livekit.agents.voice import io
from room import OPTIONS, RATE, WORD, Room

from unsay_adapter.livekit import attach


class NoModel(llm.LLM):
    def chat(self, **_):
        raise AssertionError("the agent's llm_node stands in for this")


class Scripted(Agent):
    def __init__(self, room):
        super().__init__(instructions="Help with the care plan.")
        self.room = room

    async def llm_node(self, chat_ctx, tools, model_settings):
        self.room.runs.append(self.room.context())
        last = chat_ctx.items[-1]
        role, text = (last.role, last.text_content) if last.type == "message" else ("tool", last.output)
        words, calls = self.room.think(role, text)
        if words:
            yield words
        for name, arguments in calls:
            call = llm.FunctionToolCall(name=name, arguments=json.dumps(arguments), call_id=uuid.uuid4().hex)
            yield llm.ChatChunk(id=call.call_id, delta=llm.ChoiceDelta(role="assistant", tool_calls=[call]))


class Synthesiser(tts.TTS):
    def __init__(self, room):
        super().__init__(capabilities=tts.TTSCapabilities(streaming=False), sample_rate=RATE, num_channels=1)
        self.room = room

    def synthesize(self, text, *, conn_options):
        return Words(tts=self, input_text=text, conn_options=conn_options)


class Words(tts.ChunkedStream):
    async def _run(self, output_emitter):
        output_emitter.initialize(
            request_id="r", sample_rate=RATE, num_channels=1, mime_type="audio/pcm", frame_size_ms=int(WORD * 1000)
        )
        async for audio in self._tts.room.synthesise(self.input_text):
            if isinstance(audio, bytes):
                output_emitter.push(audio)
                continue
            await asyncio.sleep(0.2)  # for the audio so far to be heard
            if audio == "raises":
                raise OSError("synthesis failed")
            if audio == "reports":
                raise APIError("synthesis failed", retryable=False)


class Loudspeaker(io.AudioOutput):
    def __init__(self, room, rate):
        super().__init__(label="test", capabilities=io.AudioOutputCapabilities(pause=False), sample_rate=rate)
        self.room, self.playing = room, None

    async def capture_frame(self, frame):
        await super().capture_frame(frame)
        if not self.playing:
            self.queue, self.flushed, self.cleared, self.refusing = [], False, False, False
            self.playing = asyncio.create_task(self._play())
        words = self.room.words(frame.data)
        fault = next(filter(None, map(self.room.output_fault, words)), None)
        self.refusing |= fault == "refuses"
        if fault in ("raises", "stalls"):
            await asyncio.sleep(0.2)  # for the audio so far to be heard
        if fault == "raises":
            raise OSError("the peer has gone")
        if fault == "stalls":
            await asyncio.Event().wait()
        if not self.refusing:
            self.queue.append((words, frame.duration))

    def flush(self):
        super().flush()
        self.flushed = True

    def clear_buffer(self):
        self.cleared = True

    async def _play(self):
        self.on_playback_started(created_at=time.time())
        position = 0
        while not self.cleared and (self.queue or not self.flushed):
            if self.queue:
                words, duration = self.queue.pop(0)
                position += duration
                for word in words:
                    while self.room.dwelling() and not self.cleared:
                        await asyncio.sleep(WORD)
                    if not self.cleared:
                        self.room.sound(word)
            await asyncio.sleep(WORD / 4)
        self.room.silence()
        self.playing = None
        self.on_playback_finished(playback_position=position, interrupted=self.cleared)


class LiveKitRoom(Room):
    @contextlib.asynccontextmanager
    async def open(self, patient, rate=RATE, **options):
        # Left unset, the voice detector and turn detector would load or call LiveKit's models.
        turns = {"turn_detection": "manual", "interruption": {"mode": "vad"}}
        session = AgentSession(llm=NoModel(), tts=Synthesiser(self), vad=None, turn_handling=turns)
        session.output.audio = Loudspeaker(self, rate)
        session.on("conversation_item_added", self._added)
        self._session, self._agent = session, Scripted(self)
        await session.start(self._agent, record=False)
        try:
            self.unsay, _ = await attach(session, command=patient.command, home=patient.home, **OPTIONS | options)
            yield self
        finally:
            await session.aclose()

    def _added(self, event):
        if event.item.type == "message" and event.item.role == "assistant":
            self.captions.append(event.item.text_content)

    async def ask(self, text):
        self._session.generate_reply(user_input=text)

    async def start_talking(self):
        self._session._update_user_state("speaking")
        await self._session.interrupt()

    async def stop_talking(self):
        self._session._update_user_state("listening")

    def context(self):
        return json.dumps(self._agent.chat_ctx.to_dict(), ensure_ascii=False)
