"""Runs Home Assistant with the test room in it: house.py CONFIG_FOLDER PORT VOICE_URL.

The usual start-up always loads the frontend and analytics, so this sets up the integrations by name.
It takes JSON lines on stdin: {"mcp": URL} adds that server, and {"say": TEXT} is the patient speaking.
"""

import asyncio
import json
import logging
import sys
from datetime import timedelta
from pathlib import Path
from typing import Any

from homeassistant import auth, bootstrap, config_entries, core, loader
from homeassistant.auth.models import TOKEN_TYPE_LONG_LIVED_ACCESS_TOKEN
from homeassistant.components.network import util as network
from homeassistant.core_config import async_process_ha_core_config
from homeassistant.setup import async_setup_component

from custom_components.room import ROOM, Room, report

LOOPBACK = "127.0.0.1"


def keep_to_loopback(event: str, args: tuple[Any, ...]) -> None:
    if (
        event in ("socket.bind", "socket.connect", "socket.sendto")
        and isinstance(args[1], tuple)
        and args[1][0] not in (LOOPBACK, "::1")
    ):
        raise PermissionError(f"{event} to {args[1]} would leave this machine")


async def start(folder: Path, port: int, voice: str) -> core.HomeAssistant:
    hass = core.HomeAssistant(str(folder))
    loader.async_setup(hass)
    hass.config.skip_pip = True
    hass.data[ROOM] = Room(folder, voice)
    config = {"http": {"server_host": [LOOPBACK], "server_port": port}}
    hass.config_entries = config_entries.ConfigEntries(hass, config)
    await loader.async_get_custom_components(hass)
    await bootstrap.async_load_base_functionality(hass)
    await async_process_ha_core_config(hass, {"internal_url": f"http://{LOOPBACK}:{port}", "language": "en"})
    for domain in ("homeassistant", "http", "websocket_api", "media_source", "assist_satellite", "mcp", "room"):
        if not await async_setup_component(hass, domain, config):
            sys.exit(f"{domain} could not be set up")
    if not hass.config_entries.async_entries("room"):
        await hass.config_entries.flow.async_init("room", context={"source": "user"})
        await make_token(hass.auth, folder / "token")
        await make_pipeline(hass)
    await hass.async_start()
    return hass


async def make_token(manager: auth.AuthManager, path: Path) -> None:
    await manager.async_create_user("Owner")  # the first user is always an admin
    user = await manager.async_create_user("Unsay", group_ids=["system-users"])
    refresh = await manager.async_create_refresh_token(
        user,
        client_name="unsay",
        token_type=TOKEN_TYPE_LONG_LIVED_ACCESS_TOKEN,
        access_token_expiration=timedelta(days=1),
    )
    path.write_text(manager.async_create_access_token(refresh))


async def make_pipeline(hass: core.HomeAssistant) -> None:
    from homeassistant.components import assist_pipeline

    await assist_pipeline.async_update_pipeline(
        hass,
        assist_pipeline.async_get_pipeline(hass),
        conversation_engine="conversation.script",
        stt_engine="stt.whisper",
        stt_language="en",
        tts_engine="tts.piper",
        tts_language="en",
    )


async def main() -> None:
    hass = await start(Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3])
    report(kind="ready")
    while line := await asyncio.to_thread(sys.stdin.readline):
        order = json.loads(line)
        if "mcp" in order:
            result = await hass.config_entries.flow.async_init(
                "mcp", context={"source": "user"}, data={"url": order["mcp"]}
            )
            report(kind=result["type"])
        else:
            hass.async_create_background_task(hass.data[ROOM].listen(order["say"]), "patient")
    await hass.async_stop()


if __name__ == "__main__":
    logging.basicConfig(level=logging.WARNING)
    sys.addaudithook(keep_to_loopback)
    network.async_get_source_ip = lambda target_ip: LOOPBACK  # it would ask for a route to the internet
    asyncio.run(main())
