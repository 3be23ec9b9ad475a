"""A room for Home Assistant: a satellite that records what it plays, Piper, Whisper, and a scripted model."""

import asyncio
import io
import json
import wave
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, build_opener

from homeassistant.config_entries import ConfigEntry
from homeassistant.core import HomeAssistant
from homeassistant.util.hass_dict import HassKey

RATE = 16000
BYTES_A_SECOND = 2 * RATE


@dataclass
class Room:
    folder: Path
    voice: str
    listen: Callable[[str], Coroutine[Any, Any, None]] | None = None


ROOM: HassKey[Room] = HassKey("room")


async def async_setup_entry(hass: HomeAssistant, entry: ConfigEntry) -> bool:
    await hass.config_entries.async_forward_entry_setups(entry, ["tts", "stt", "conversation", "assist_satellite"])
    return True


def report(**event: Any) -> None:
    print(json.dumps(event), flush=True)


async def fetch(url: str, body: bytes | None = None) -> bytes:
    return await asyncio.to_thread(lambda: build_opener(ProxyHandler({})).open(url, body).read())


def to_wav(samples: bytes) -> bytes:
    out = io.BytesIO()
    with wave.open(out, "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes(samples)
    return out.getvalue()


async def decode(audio: bytes) -> bytes:
    pipe = asyncio.subprocess.PIPE
    ffmpeg = await asyncio.create_subprocess_exec(
        *f"ffmpeg -v error -i - -f s16le -ac 1 -ar {RATE} -".split(), stdin=pipe, stdout=pipe
    )
    return (await ffmpeg.communicate(audio))[0]
