"""A connection to an MCP server, which outlasts the server's sessions."""

import asyncio
import contextlib
import itertools
import json
import logging
import re
import tempfile
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

import anyio
import httpx2
from mcp import Client, ConnectionClosedError, SessionNotFoundError, StdioServerParameters, stdio_client, types
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from swarms_tot.errors import ToolError
from swarms_tot.secrets import Secrets
from swarms_tot.text import one_line

MAX_PAGES = 100
_ENDED = "The connection to this tool's server has ended"
_ours = ContextVar("in_our_mcp_connection", default=False)


@dataclass(repr=False)
class Connection:
    """To an address or a command, as `MCPServer` describes them. Each failure is a `ToolError` with no secret."""

    url: str | None
    headers: dict[str, str]
    command: list[str]
    env: dict[str, str]
    cwd: str | None
    timeout: float
    secrets: Secrets
    _sessions: list["_Session"] = field(default_factory=list)
    """The last is in use. Calls may still be under way in the others."""
    _closed = False

    async def open(self) -> list[types.Tool]:
        self._sessions.append(session := _Session(self))
        await session.client()
        return session.tools

    async def close(self) -> None:
        self._closed = True
        for session in self._sessions:
            session.scope.cancel()  # Unlike a task's own cancel, this lets the SDK stop the server.
        await asyncio.wait([session.holding for session in self._sessions])

    async def call(self, name: str, arguments: dict[str, Any]) -> str:
        try:
            with _unlogged():
                try:
                    result = await self._session().call(name, arguments)
                except SessionNotFoundError:  # So the tool did not run.
                    result = await self._session().call(name, arguments)
        except Exception as error:
            failure = _describe(error)
        else:
            if not result.is_error:
                return self.secrets.scrub_reply(_observation(result))
            failure = _observation(result)
        raise ToolError(self.secrets.scrub_error(failure))  # Out here it carries no cause, which might hold a key.

    def _session(self) -> "_Session":
        if self._closed or (self._sessions[-1].is_lost and not self.url):
            raise ToolError(f"{_ENDED}. Do without it.")
        if self._sessions[-1].is_lost:
            self._sessions.append(_Session(self))
        return self._sessions[-1]


class _Session:
    """Held by a task of its own: the SDK's task groups would cancel the search when the server fails."""

    def __init__(self, server: Connection) -> None:
        self._server, self._is_sse = server, urlsplit(server.url or "").path.rstrip("/").endswith("/sse")
        self._client: Client | None = None
        self._settled, self._refusal, self._reason = asyncio.Event(), "", _ENDED
        self.tools: list[types.Tool] = []
        self.is_lost = False
        self.scope = anyio.CancelScope(deadline=anyio.current_time() + server.timeout)
        self.holding = asyncio.create_task(self._hold())

    async def client(self) -> Client:
        await self._settled.wait()
        if self._client is None:
            raise ToolError(self._reason)
        return self._client

    async def call(self, name: str, arguments: dict[str, Any]) -> types.CallToolResult:
        try:
            return await (await self.client()).call_tool(name, arguments)
        except (SessionNotFoundError, ConnectionClosedError) as error:
            self.is_lost |= isinstance(error, SessionNotFoundError) or self._is_sse  # That ends with its stream.
            raise

    async def _hold(self) -> None:
        reason = f"It did not answer in {self._server.timeout:g} s. Check that it is an MCP server, or raise timeout"
        with _unlogged(), tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as stderr:
            try:
                with self.scope:
                    async with contextlib.AsyncExitStack() as stack:
                        # A tool has run by the time of its result, so the model sees that, whatever its form.
                        client = Client(await self._transport(stack, stderr), validate_tool_results=False)
                        self.tools = await _list(await stack.enter_async_context(client))
                        self._client, self.scope.deadline, reason = client, float("inf"), _ENDED
                        self._settled.set()
                        await anyio.sleep_forever()
            except Exception as error:
                reason = self._refusal or _describe(error)
            finally:
                stderr.seek(0)
                scrub = self._server.secrets.scrub_error
                said = one_line(scrub(stderr.read()[-10_000:]).strip()[-400:], 400)
                self._reason = one_line(scrub(reason), 400) + f". It wrote: {said}" * bool(said)
                self._client, self.is_lost = None, True
                self._settled.set()

    async def _transport(self, stack: contextlib.AsyncExitStack, stderr: Any) -> Any:
        server = self._server
        if server.url is None:
            program, *args = server.command
            parameters = StdioServerParameters(command=program, args=args, env=server.env, cwd=server.cwd)
            return stdio_client(parameters, errlog=stderr)
        # How long a call may take is for the search to say.
        timeout, hooks = httpx2.Timeout(server.timeout, read=None), {"response": [self._note]}
        http = httpx2.AsyncClient(headers=server.headers, timeout=timeout, event_hooks=hooks)
        if self._is_sse:
            return sse_client(server.url, httpx_client_factory=lambda *_, **__: http)
        await stack.enter_async_context(http)
        return streamable_http_client(server.url, http_client=http, keep_open_on_network_error=True)

    async def _note(self, response: httpx2.Response) -> None:
        """The SDK's errors do not give the status. Over SSE it gives no error at all, and would wait for ever."""
        fix = "Give its key in headers" if response.status_code in (401, 403) else "Its address may end in /mcp"
        self._refusal = f"It answered with status {response.status_code}. {fix}" if response.is_error else ""
        if response.is_error and self._is_sse and self._client:
            self.is_lost = True
            self.scope.cancel()


async def _list(client: Client) -> list[types.Tool]:
    tools, cursor = [], None
    for _ in range(MAX_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools += page.tools
        if not (cursor := page.next_cursor):
            return tools
    raise ToolError(f"Its list of tools runs over {MAX_PAGES} pages")


def _observation(result: types.CallToolResult) -> str:
    """The text, and then the structured content unless the text holds it, as the protocol advises that it should."""
    texts, data = list(map(_as_text, result.content)), result.structured_content
    # The SDKs wrap what is no object in this way, and give each item of a list its own text.
    bare = data["result"] if isinstance(data, dict) and list(data) == ["result"] else data
    items = bare if isinstance(bare, list) and bare else [bare]
    is_said = any(_holds(text, whole) for text in texts for whole in (data, bare)) or (
        len(items) == len(texts) and all(map(_holds, texts, items))
    )
    return "\n".join(texts if data is None or is_said else [*texts, json.dumps(data, ensure_ascii=False)])


def _holds(text: str, value: Any) -> bool:
    """Whether the text is the value, or has it as JSON after a few words."""
    if not isinstance(value, dict | list):
        return text in (str(value), json.dumps(value))
    for bracket in itertools.islice(re.finditer(r"[\[{]", text), 5):
        with contextlib.suppress(ValueError, RecursionError):
            if json.JSONDecoder().raw_decode(text, bracket.start())[0] == value:
                return True
    return False


def _as_text(block: Any) -> str:
    block = getattr(block, "resource", block)
    if isinstance(text := getattr(block, "text", None), str):
        return text
    return f"[{getattr(block, 'uri', None) or getattr(block, 'mime_type', None)}: not text, so not shown]"


def _describe(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return str(error) if isinstance(error, ToolError) else f"{type(error).__name__}: {error}"


@contextlib.contextmanager
def _unlogged() -> Iterator[None]:
    """Drops what the SDK logs from our own tasks: it would be printed, and it holds whole addresses."""
    for name in list(logging.root.manager.loggerDict):
        if name.partition(".")[0] in ("mcp", "client", "httpx2"):
            logging.getLogger(name).addFilter(_is_not_ours)
    token = _ours.set(True)
    try:
        yield
    finally:
        _ours.reset(token)


def _is_not_ours(record: logging.LogRecord) -> bool:
    return not _ours.get()
