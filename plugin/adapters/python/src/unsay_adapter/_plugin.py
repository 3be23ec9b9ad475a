"""One supervised `unsay serve` process, and its replies in the shape that the adapter needs."""

import asyncio
import logging
import os
import re
import time
from collections.abc import AsyncIterable, Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import anyio
from anyio.streams.memory import MemoryObjectSendStream
from mcp import ClientSession, StdioServerParameters, stdio_client, types
from mcp.shared.message import SessionMessage
from pydantic import BaseModel

from ._model import SPOKEN_FOR_YOU
from ._voice import Outcome, Speech

T = TypeVar("T")
log = logging.getLogger("unsay_adapter")

CORRECTIONS = "unsay://corrections"
REPORT = "report_playback"
FIRST_RESTART = 0.1  # seconds
LAST_RESTART = 5.0

# The MCP client passes a child almost no environment, and these decide which home and relay it finds.
PASSED_ON = re.compile(
    r"UNSAY_(HOME|INVITE|LISTENER|LOG_LEVEL)|XDG_CONFIG_HOME|SSL_CERT_(FILE|DIR)|(HTTPS?|NO)_PROXY", re.IGNORECASE
)


class PluginError(RuntimeError):
    """The plugin could not be started, or could not do its job."""


@dataclass(frozen=True)
class Tool:
    """A tool to offer the model."""

    name: str
    description: str
    input_schema: dict[str, Any]


@dataclass(frozen=True)
class Reply:
    text: str
    speech: str  # verbatim
    spoken: Speech
    playback_id: str | None
    uri: str | None  # the topic that was asked for
    corrections: list[str]  # URIs
    missed: bool = False  # no topic goes by the name that was given

    @classmethod
    def parse(cls, text: str, fields: Mapping[str, Any], prefix: str = "") -> "Reply":
        corrections = [c["uri"] for c in fields.get(f"{prefix}corrections") or []]
        speech = fields.get(f"{prefix}speech") or ""
        spoken = Speech(fields.get(f"{prefix}spoken") or speech)  # an older plugin gives no spoken form
        spoken.verbatim = speech
        playback_id = fields.get(f"{prefix}playbackId")
        return cls(text, speech, spoken, playback_id, fields.get("uri"), corrections, "nearest" in fields)


class Plugin:
    def __init__(
        self, command: str, args: list[str], timeout: float, on_owed: Callable[[], None], on_ended: Callable[[], None]
    ) -> None:
        env = {name: value for name, value in os.environ.items() if PASSED_ON.fullmatch(name)}
        self.tools: list[Tool] = []
        self._server = StdioServerParameters(command=command, args=["serve", "--playback-reports", *args], env=env)
        self._timeout = timeout
        self._on_owed, self._on_ended = on_owed, on_ended
        self._session: ClientSession | None = None
        self._launched = asyncio.Event()
        self._ended = asyncio.Event()  # of the present process
        self._closing = asyncio.Event()
        self._supervisor: asyncio.Task[None] | None = None

    async def start(self) -> None:
        """Raises if the first launch fails. After that, the plugin is restarted until `close`."""
        first: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._supervisor = asyncio.create_task(self._supervise(first))
        try:
            await first
        except BaseException:
            await self.close()
            raise

    async def close(self) -> None:
        """Returns once the process has gone."""
        self._closing.set()
        self._ended.set()
        if self._supervisor:
            await asyncio.shield(self._supervisor)

    async def call(self, name: str, arguments: dict[str, Any]) -> Reply:
        result = await self._request(lambda session: session.call_tool(name, arguments))
        text = next((block.text for block in result.content if isinstance(block, types.TextContent)), "")
        fields = _wire(result).get("structuredContent") or {}
        return Reply.parse(text, {**fields, "spoken": (result.meta or {}).get("unsay/spoken")})

    async def corrections(self) -> Reply:
        result = await self._request(lambda session: session.read_resource(CORRECTIONS))
        return Reply.parse("", result.contents[0].meta or {}, "unsay/")

    async def report(self, reply: Reply, outcome: Outcome) -> None:
        """Never raises: a lost report leaves the words possibly heard and a correction owed, which is the safe side."""
        if reply.playback_id:
            try:
                await self.call(REPORT, {"id": reply.playback_id, "outcome": outcome})
            except Exception:
                log.exception("Could not report playback to the Unsay plugin")

    async def _request(self, send: Callable[[ClientSession], Awaitable[T]]) -> T:
        for _ in range(2):  # a second try covers a plugin that died under the first
            await asyncio.wait_for(self._launched.wait(), self._timeout)
            if not (session := self._session):
                break
            ended = self._ended
            request, end = asyncio.ensure_future(send(session)), asyncio.ensure_future(ended.wait())
            try:
                await asyncio.wait([request, end], timeout=self._timeout, return_when=asyncio.FIRST_COMPLETED)
                if request.done() and not _disconnected(request.exception()):
                    return request.result()
            finally:
                request.cancel()
                end.cancel()
            if self._session is session:
                self._forget()
            ended.set()
        raise PluginError('The Unsay plugin is not answering. Run "unsay doctor".')

    def _forget(self) -> None:
        self._session = None
        self._launched.clear()

    async def _supervise(self, first: asyncio.Future[None]) -> None:
        wait = FIRST_RESTART
        while not self._closing.is_set():
            since = time.monotonic()
            try:
                await self._serve(first)
            except Exception as cause:
                while isinstance(cause, ExceptionGroup):
                    cause = cause.exceptions[0]
                error = PluginError(
                    f'Could not run "{self._server.command} serve" ({cause!r}). '
                    'Put unsay on PATH or pass command=, then run "unsay doctor".'
                )
                if not first.done():
                    first.set_exception(error)
                    return
                log.error("%s", error)
            if time.monotonic() - since > LAST_RESTART:
                wait = FIRST_RESTART
            try:
                await asyncio.wait_for(self._closing.wait(), wait)
            except TimeoutError:
                log.warning("The Unsay plugin stopped. Starting it again.")
            wait = min(wait * 2, LAST_RESTART)
        self._launched.set()  # releases requests that were waiting for a restart

    async def _serve(self, first: asyncio.Future[None]) -> None:
        """Runs one process until it dies or hangs, or the adapter closes."""
        self._ended = ended = asyncio.Event()
        send, receive = anyio.create_memory_object_stream[SessionMessage | Exception]()
        async with stdio_client(self._server) as (read, write), anyio.create_task_group() as tasks:
            tasks.start_soon(self._watch, read, send, ended)
            async with ClientSession(receive, write) as session:
                async with asyncio.timeout(self._timeout):
                    await session.initialize()
                    self.tools = [
                        Tool(tool.name, f"{tool.description} {SPOKEN_FOR_YOU}", _wire(tool)["inputSchema"])
                        for tool in (await session.list_tools()).tools
                        if tool.name != REPORT
                    ]
                    subscribe = types.SubscribeRequest(params=types.SubscribeRequestParams(uri=CORRECTIONS))
                    await session.send_request(subscribe, types.EmptyResult)
                self._session = session
                self._launched.set()
                if not first.done():
                    first.set_result(None)
                try:
                    await ended.wait()
                finally:
                    self._forget()
                    self._on_ended()
            tasks.cancel_scope.cancel()

    async def _watch(
        self,
        read: AsyncIterable[SessionMessage | Exception],
        send: MemoryObjectSendStream[SessionMessage | Exception],
        ended: asyncio.Event,
    ) -> None:
        """Stands between the process and the session, which would not say when the process has gone."""
        async with send:
            async for item in read:
                message = _wire(item.message) if isinstance(item, SessionMessage) else {}
                if "method" in message and "id" not in message:
                    params = message.get("params") or {}
                    if params.get("uri") == CORRECTIONS and params.get("_meta", {}).get("unsay/owed", True):
                        self._on_owed()
                else:
                    await send.send(item)
        ended.set()


def _wire(model: BaseModel) -> dict[str, Any]:
    """The fields as they were sent: `mcp` 1 and 2 give them different names in Python."""
    return model.model_dump(by_alias=True)


def _disconnected(error: BaseException | None) -> bool:
    if isinstance(data := getattr(error, "error", None), types.ErrorData):
        return data.code == types.CONNECTION_CLOSED
    return isinstance(error, anyio.ClosedResourceError | anyio.BrokenResourceError)
