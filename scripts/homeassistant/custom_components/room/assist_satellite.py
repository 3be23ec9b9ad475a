"""A satellite whose loudspeaker is a folder of WAV files, written at the pace of speech.

As on an ESPHome one, an announcement's chime cuts what is playing, and its speech is fetched meanwhile.
Asked a question, it answers with the text in the file `reply`, or with silence.
"""

import asyncio
import time
from collections.abc import AsyncIterator

from homeassistant.components import assist_satellite as satellite
from homeassistant.components.assist_pipeline import PipelineEvent, PipelineEventType
from homeassistant.components.media_player import async_process_play_media_url
from homeassistant.config_entries import ConfigEntry
from homeassistant.core import HomeAssistant
from homeassistant.helpers.entity_platform import AddConfigEntryEntitiesCallback

from . import BYTES_A_SECOND, ROOM, decode, fetch, report, to_wav


async def async_setup_entry(hass: HomeAssistant, entry: ConfigEntry, add: AddConfigEntryEntitiesCallback) -> None:
    kitchen = Kitchen()
    hass.data[ROOM].listen = kitchen.listen
    add([kitchen])


class Kitchen(satellite.AssistSatelliteEntity):
    _attr_name = "Kitchen"
    _attr_supported_features = (
        satellite.AssistSatelliteEntityFeature.ANNOUNCE | satellite.AssistSatelliteEntityFeature.START_CONVERSATION
    )
    answering: asyncio.Task[None] | None = None

    def async_get_configuration(self) -> satellite.AssistSatelliteConfiguration:
        raise NotImplementedError

    async def async_set_configuration(self, config: satellite.AssistSatelliteConfiguration) -> None:
        raise NotImplementedError

    async def listen(self, text: str) -> None:
        silence = bytes(BYTES_A_SECOND)
        speech = await decode(await fetch(self.hass.data[ROOM].voice + "/say", text.encode())) if text else silence

        async def microphone() -> AsyncIterator[bytes]:
            yield silence + speech + silence

        await self.async_accept_pipeline_from_satellite(microphone())

    def on_pipeline_event(self, event: PipelineEvent) -> None:
        if event.type is PipelineEventType.TTS_END and event.data:
            self.answering = self.hass.async_create_background_task(
                self.answer(event.data["tts_output"]["url"]), "answer"
            )

    async def answer(self, url: str) -> None:
        await self.play("answer", await self.load(url))
        self.tts_response_finished()

    async def async_announce(self, announcement: satellite.AssistSatelliteAnnouncement) -> None:
        await self.interject("announcement", announcement)

    async def async_start_conversation(self, start_announcement: satellite.AssistSatelliteAnnouncement) -> None:
        await self.interject("question", start_announcement)
        reply = await asyncio.to_thread((self.hass.data[ROOM].folder / "reply").read_text)
        self.hass.async_create_background_task(self.listen(reply), "reply")

    async def interject(self, kind: str, announcement: satellite.AssistSatelliteAnnouncement) -> None:
        speech = asyncio.create_task(self.load(announcement.media_id))
        if announcement.preannounce_media_id:
            if self.answering:
                self.answering.cancel()
            await self.play("chime", await self.load(announcement.preannounce_media_id))
        await self.play(kind, await speech)

    async def load(self, url: str) -> bytes:
        return await decode(await fetch(async_process_play_media_url(self.hass, url)))

    async def play(self, kind: str, samples: bytes) -> None:
        began = time.time()
        report(kind=kind + " began", at=began)
        try:
            await asyncio.sleep(len(samples) / BYTES_A_SECOND)
        finally:
            ended = time.time()
            played = samples[: int((ended - began) * BYTES_A_SECOND) // 2 * 2]
            file = self.hass.data[ROOM].folder / f"{began:.3f}-{kind}.wav"
            file.write_bytes(to_wav(played))
            report(kind=kind + " ended", at=ended, file=str(file), part=len(played) / len(samples))
