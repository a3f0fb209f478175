"""An MCP server as a source of tools."""

import os
import shlex
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from itertools import pairwise
from typing import Any
from urllib.parse import urlsplit

from swarms_tot.errors import SettingsError, ToolError
from swarms_tot.roles.tool import SchemaTool, Tool, ToolSource
from swarms_tot.secrets import Secrets
from swarms_tot.text import one_line

MCP_KWARGS = frozenset({"mcp_url", "mcp_urls", "mcp_headers", "mcp_api_key", "mcp_authorization_token"})
"""The keys of `agent_kwargs` that `servers_in` acts on."""


class MCPServer(ToolSource):
    """A server whose tools the model may call. It goes in `tools=[...]`, and is connected only while a search runs.

    What its tools do happens outside the branch's folder: all branches share it, and nothing undoes it.

    Args:
        server: An `http://` or `https://` address, or the command that starts a server, as a string or a list of
            words. An address that ends in `/sse` is spoken to in the older SSE transport. No shell runs the command.
        headers: For an address: further headers, such as `Authorization`.
        env: For a command: its environment variables. Of yours it gets only a few, such as `PATH` and `HOME`.
        cwd: For a command: the folder in which it runs.
        only: The names of the tools to offer. None offers all.
        timeout: Seconds for the server to start and list its tools.
    """

    def __init__(
        self,
        server: str | os.PathLike[str] | Sequence[str | os.PathLike[str]],
        *,
        headers: Mapping[str, str] | None = None,
        env: Mapping[str, str] | None = None,
        cwd: str | os.PathLike[str] | None = None,
        only: Sequence[str] | None = None,
        timeout: float = 60.0,
    ) -> None:
        self.url: str | None = None
        self.command: list[str] = []
        try:
            if isinstance(server, str) and server.strip().lower().startswith(("http://", "https://")):
                self.url = server.strip()
                address = urlsplit(self.url)
                # A key may stand anywhere else in an address or a command.
                self.label = f"{address.scheme}://{address.netloc.rpartition('@')[2]}" if address.port != 0 else ""
            else:
                words = [server] if isinstance(server, os.PathLike) else server
                self.command = _words(words) if isinstance(words, str) else [os.fspath(word) for word in words]
                self.label = "" if {"=", ":"} & set(self.command[0][2:]) else os.path.basename(self.command[0])
        except (TypeError, ValueError, IndexError):
            self.label = ""
        if not self.label or self.label.endswith("/"):
            raise SettingsError(
                'MCPServer takes an address such as "http://localhost:8000/mcp", or a command such as '
                '"python server.py". Give a command its variables with env=.'
            )
        if (env or cwd) if self.url else headers:
            raise SettingsError("MCPServer takes headers only with an address, and env and cwd only with a command.")
        for name, given in (("headers", headers), ("env", env)):
            if not isinstance(given or {}, Mapping) or not all(isinstance(v, str) for v in (given or {}).values()):
                raise SettingsError(f"MCPServer's {name} must map names to strings. Is one of the values None?")
        if not (isinstance(timeout, int | float) and timeout > 0):
            raise SettingsError("MCPServer's timeout must be a number of seconds above 0.")
        self.headers = {name: value.strip() for name, value in (headers or {}).items()}
        self.env, self.timeout = dict(env or {}), timeout
        self.cwd = None if cwd is None else os.path.abspath(cwd)
        self.only = None if only is None else (only,) if isinstance(only, str) else tuple(only)

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[list[Tool]]:
        """Connects, or starts the server, and gives its tools. They work until the block ends, on its event loop.

        Raises:
            SettingsError: If the server cannot be reached or started.
        """
        from swarms_tot.tools.connection import Connection  # The SDK is slow to import.

        server = Connection(self.url, self.headers, self.command, self.env, self.cwd, self.timeout, _secrets_of(self))
        try:
            try:
                listed = await server.open()
            except ToolError as error:
                raise SettingsError(f"tools: cannot connect to {self!r}. {error}") from None
            names = [tool.name for tool in listed]
            if unknown := [name for name in self.only or () if name not in names]:
                raise SettingsError(
                    f"tools: {self!r} has no {unknown[0]!r}. It has: {one_line(', '.join(names), 500)}."
                )
            yield [
                SchemaTool(tool.name, tool.description or "", tool.input_schema, partial(server.call, tool.name))
                for tool in listed
                if self.only is None or tool.name in self.only
            ]
        finally:
            await server.close()

    def __repr__(self) -> str:
        return f"MCPServer({self.label!r})"


def servers_in(agent_kwargs: Mapping[str, Any]) -> list[MCPServer]:
    """The servers that are named as `swarms.Agent` takes them."""
    many, headers = agent_kwargs.get("mcp_urls") or [], agent_kwargs.get("mcp_headers") or {}
    urls = list(filter(None, [agent_kwargs.get("mcp_url"), *(many if isinstance(many, list | tuple) else [many])]))
    if not all(isinstance(url, str) and url.strip().lower().startswith(("http://", "https://")) for url in urls):
        raise SettingsError(
            "mcp_url and mcp_urls in agent_kwargs take addresses that begin with http:// or https://. "
            "For any other server, pass tools=[swarms_tot.tools.MCPServer(...)]."
        )
    key = agent_kwargs.get("mcp_api_key") or agent_kwargs.get("mcp_authorization_token")
    if key and isinstance(headers, Mapping):
        headers = {"Authorization": f"Bearer {key}", **headers}
    return [MCPServer(url, headers=headers) for url in dict.fromkeys(urls)]


def _secrets_of(server: MCPServer) -> Secrets:
    secrets = Secrets()
    flags = [(flag, value) for flag, value in pairwise(server.command) if flag.startswith("-")]
    written = [word.partition(sign)[::2] for word in server.command for sign in "=:"]
    secrets.add_named([*server.headers.items(), *server.env.items(), *flags, *written])
    for text in [server.url or "", *server.command, *server.env.values()]:
        if "://" in text:
            with suppress(ValueError):
                secrets.add_url(text)
                for part in urlsplit(text).path.split("/"):  # Some hosts put the key there.
                    secrets.add(part if len(part) >= 16 else None)
    return secrets


def _words(command: str) -> list[str]:
    return shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
