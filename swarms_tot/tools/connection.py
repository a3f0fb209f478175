"""One connection to an MCP server."""

import asyncio
import contextlib
import functools
import itertools
import json
import logging
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import anyio
import httpx2
from mcp import Client, StdioServerParameters, stdio_client, types
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from swarms_tot.errors import SettingsError, ToolError
from swarms_tot.roles.tool import SchemaTool, Tool
from swarms_tot.secrets import Secrets
from swarms_tot.text import one_line

if TYPE_CHECKING:
    from swarms_tot.tools.servers import MCPServer

MAX_PAGES = 100
_ours = ContextVar("in_our_mcp_connection", default=False)


@contextlib.asynccontextmanager
async def connected(server: "MCPServer") -> AsyncIterator[list[Tool]]:
    # In a task of its own: the SDK's task groups would cancel the search when the server fails, and wrap its errors.
    connection = _Connection(server)
    holding = asyncio.create_task(connection.hold())
    try:
        either: list[asyncio.Future[Any]] = [holding, connection.ready]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if not connection.ready.done():
            raise SettingsError(f"tools: cannot connect to {server!r}. {holding.result()}")
        listed = connection.ready.result()
        names = [tool.name for tool in listed]
        if unknown := [name for name in server.only or () if name not in names]:
            raise SettingsError(f"tools: {server!r} has no {unknown[0]!r}. It has: {one_line(', '.join(names), 500)}.")
        yield [
            SchemaTool(tool.name, tool.description or "", tool.input_schema, functools.partial(connection.call, tool))
            for tool in listed
            if server.only is None or tool.name in server.only
        ]
    finally:
        connection.scope.cancel()  # Unlike a task's own cancel, this lets the SDK stop the server.
        await asyncio.wait([holding])


class _Connection:
    def __init__(self, server: "MCPServer") -> None:
        self._server, self._secrets = server, _secrets_of(server)
        self._client: Client | None = None
        self._refusal = ""
        self.scope = anyio.CancelScope(deadline=anyio.current_time() + server.timeout)
        self.ready: asyncio.Future[list[types.Tool]] = asyncio.get_running_loop().create_future()

    async def hold(self) -> str:
        """Stays connected until the scope is cancelled. Gives the reason that it ended."""
        reason = f"It did not answer in {self._server.timeout:g} s. Check that it is an MCP server, or raise timeout"
        with _unlogged(), tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as stderr:
            try:
                with self.scope:
                    async with contextlib.AsyncExitStack() as stack:
                        client = await stack.enter_async_context(Client(await self._transport(stack, stderr)))
                        listed = await _list(client)
                        self._client, self.scope.deadline = client, float("inf")
                        self.ready.set_result(listed)
                        await anyio.sleep_forever()
            except Exception as error:
                reason = self._refusal or _describe(error)
            finally:
                self._client = None
            stderr.seek(0)
            said = self._secrets.scrub_error(stderr.read()[-10_000:]).strip()[-400:]
        return one_line(self._secrets.scrub_error(reason), 400) + (f". It wrote: {one_line(said, 400)}" * bool(said))

    async def call(self, tool: types.Tool, arguments: dict[str, Any]) -> str:
        if self._client is None:
            raise ToolError("The connection to this tool's server has ended. Do without it.")
        try:
            with _unlogged():
                result = await self._client.call_tool(tool.name, arguments)
        except Exception as error:
            failure = self._secrets.scrub_error(_describe(error))
        else:
            text = "\n".join(map(_as_text, result.content))
            if not text and result.structured_content is not None:
                text = json.dumps(result.structured_content, ensure_ascii=False)
            if not result.is_error:
                return self._secrets.scrub_reply(text)
            failure = self._secrets.scrub_error(text)
        raise ToolError(failure)  # Out here it carries no cause, which might hold a key.

    async def _transport(self, stack: contextlib.AsyncExitStack, stderr: Any) -> Any:
        server = self._server
        if server.url is None:
            program, *args = server.command
            parameters = StdioServerParameters(command=program, args=args, env=server.env, cwd=server.cwd)
            return stdio_client(parameters, errlog=stderr)
        if urlsplit(server.url).path.rstrip("/").endswith("/sse"):
            return sse_client(server.url, headers=server.headers)
        # How long a call may take is for the search to say.
        timeout, hooks = httpx2.Timeout(server.timeout, read=None), {"response": [self._note]}
        http = await stack.enter_async_context(
            httpx2.AsyncClient(headers=server.headers, timeout=timeout, event_hooks=hooks)
        )
        return streamable_http_client(server.url, http_client=http, keep_open_on_network_error=True)

    async def _note(self, response: httpx2.Response) -> None:
        """The SDK's errors do not give the status."""
        fix = "Give its key in headers" if response.status_code in (401, 403) else "Its address may end in /mcp"
        self._refusal = f"It answered with status {response.status_code}. {fix}" if response.is_error else ""


async def _list(client: Client) -> list[types.Tool]:
    tools, cursor = [], None
    for _ in range(MAX_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools += page.tools
        if not (cursor := page.next_cursor):
            return tools
    raise ToolError(f"Its list of tools runs over {MAX_PAGES} pages")


def _as_text(block: Any) -> str:
    block = getattr(block, "resource", block)
    if isinstance(text := getattr(block, "text", None), str):
        return text
    return f"[{getattr(block, 'uri', None) or getattr(block, 'mime_type', None)}: not text, so not shown]"


def _describe(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return f"{type(error).__name__}: {error}"


def _secrets_of(server: "MCPServer") -> Secrets:
    secrets = Secrets()
    flags = [(flag, value) for flag, value in itertools.pairwise(server.command) if flag.startswith("-")]
    written = [word.partition(sign)[::2] for word in server.command for sign in "=:"]
    secrets.add_named([*server.headers.items(), *server.env.items(), *flags, *written])
    for text in [server.url or "", *server.command, *server.env.values()]:
        if "://" in text:
            with contextlib.suppress(ValueError):
                secrets.add_url(text)
                for part in urlsplit(text).path.split("/"):  # Some hosts put the key there.
                    secrets.add(part if len(part) >= 16 else None)
    return secrets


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
