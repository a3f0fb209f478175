"""MCP tools, against a real server on a port of its own and over stdio."""

import asyncio
import contextlib
import json
import logging
import pickle
import shlex
import subprocess
import sys
import traceback

import psutil
import pytest

from swarms_tot.errors import InvalidReplyError, SettingsError, ToolError
from swarms_tot.tools import MCPServer
from tests.support import mcp_server
from tests.support.mcp_server import KEY

COMMAND = [sys.executable, mcp_server.__file__]


@contextlib.contextmanager
def serving():
    with subprocess.Popen([*COMMAND, "http"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            yield f"http://127.0.0.1:{int(process.stdout.readline())}"
        finally:
            process.kill()


@pytest.fixture(scope="module")
def url():
    with serving() as address:
        yield address


@pytest.fixture(autouse=True)
def leaves_no_trace(url, capfd, caplog):
    caplog.set_level(logging.DEBUG)
    children = set(psutil.Process().children())
    yield
    assert set(psutil.Process().children()) <= children
    assert capfd.readouterr() == ("", "")
    records = caplog.get_records("call")
    assert [record for record in records if record.levelno > logging.DEBUG or KEY in record.getMessage()] == []


def using(server, use=None):
    async def run():
        async with server.connect() as tools:
            named = {tool.name: tool for tool in tools}
            await use(lambda name, /, **arguments: named[name].prepare(json.dumps(arguments))[1]())
        assert len(asyncio.all_tasks()) == 1
        return named

    return asyncio.run(run())


@pytest.mark.parametrize("transport", ["stdio", "headers", "query", "sse"])
def test_its_tools_work_while_it_is_connected(url, transport):
    server = {
        "stdio": MCPServer(shlex.join([*COMMAND, "--api-key", KEY])),
        "headers": MCPServer(f"{url}/mcp", headers={"Authorization": f"Bearer {KEY}\n"}),
        "query": MCPServer(f"{url}/mcp?token={KEY}"),
        "sse": MCPServer(f"{url}/sse", headers={"X-Api-Key": KEY}),
    }[transport]

    async def use(call):
        assert await asyncio.gather(*(call("add", a=a) for a in range(3))) == ["1", "2", "3"]
        assert await call("picture") == "A dot:\n[image/png: not text, so not shown]"
        with pytest.raises(ToolError, match=r"No such town for \[hidden\]"):
            await call("refuse")
        with pytest.raises(InvalidReplyError, match="a: 'many' is not of type 'integer'"):
            await call("add", a="many")
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(call("hang"), 0.05)
        assert await call("add", a=2, b=2) == "4"

    add = using(pickle.loads(pickle.dumps(server)), use)["add"]
    assert (add.offer.description, add.offer.parameters["required"]) == ("Add two numbers.", ["a"])
    assert KEY not in repr(server)
    with pytest.raises(ToolError, match="has ended"):
        asyncio.run(add.prepare('{"a": 1}')[1]())


def test_a_child_gets_only_the_keys_that_it_is_given_and_stops_on_cancel(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-not-for-children")

    async def use(call):
        said = [await call("about", name=name) for name in ("OPENAI_API_KEY", "TOWN", "OWN_TOKEN")]
        assert said == ["unset", "Oakford", "[hidden]"]
        asyncio.current_task().cancel()
        await call("hang")

    with pytest.raises(asyncio.CancelledError):
        using(MCPServer(COMMAND, env={"TOWN": "Oakford", "OWN_TOKEN": KEY}), use)


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_a_server_that_dies_fails_only_its_calls(transport):
    async def use(call):
        for name in ("crash", "about"):
            with pytest.raises(ToolError):
                await asyncio.wait_for(call(name), 60)
        raise KeyError("The search's own error is not wrapped.")

    with contextlib.ExitStack() as stack, pytest.raises(KeyError):
        using(MCPServer(COMMAND if transport == "stdio" else f"{stack.enter_context(serving())}/mcp?key={KEY}"), use)


def test_only_some_tools_are_offered(url):
    assert list(using(MCPServer(f"{url}/mcp?key={KEY}", only=["add"]), lambda call: call("add", a=1))) == ["add"]
    with pytest.raises(SettingsError, match=r"has no 'ad'\. It has: add, about"):
        using(MCPServer(f"{url}/mcp?key={KEY}", only=["ad"]))


def test_a_failure_to_connect_names_its_cause_and_no_key(url):
    secret = "wr0ng-but-secret-too"
    dying = "import os, sys; sys.exit('Bad token ' + os.environ['TOKEN'])"
    for server, said in [
        (MCPServer(f"{url}/mcp?key={secret}".replace("//", f"//me:{secret}@")), "401. Give its key in headers"),
        (MCPServer(f"{url}/{secret}"), "404. Its address may end in /mcp"),
        (MCPServer(f"{url}/{secret}/sse?key={secret}"), "404"),
        (MCPServer(f"no-such-program --token={secret}"), "no-such-program.*No such file"),
        (MCPServer([sys.executable, "-c", dying], env={"TOKEN": secret}), r"It wrote: Bad token \[hidden\]"),
        (MCPServer([sys.executable, "-c", "import time; time.sleep(600)"], timeout=0.2), "did not answer in 0.2 s"),
    ]:
        with pytest.raises(SettingsError, match=said) as caught:
            using(server)
        assert secret not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(
    ("server", "options"),
    [
        *[(bad, {}) for bad in ("", None, "http://", "http://localhost:port", "a 'b", "localhost:8000", "KEY=1 run")],
        ("run", {"headers": {"a": "b"}}),
        ("run", {"env": {"KEY": None}}),
        ("run", {"timeout": 0}),
    ],
)
def test_bad_settings_are_refused(server, options):
    with pytest.raises(SettingsError, match="MCPServer"):
        MCPServer(server, **options)
