"""MCP tools, against a real server on a port of its own and over stdio."""

import asyncio
import contextlib
import json
import logging
import pickle
import re
import shlex
import subprocess
import sys
import traceback

import psutil
import pytest
from jsonschema import Draft202012Validator

from swarms_tot.errors import InvalidReplyError, SettingsError, ToolError
from swarms_tot.tools import MCPServer
from tests.support import mcp_odd_server, mcp_server
from tests.support.mcp_server import KEY

COMMAND = [sys.executable, mcp_server.__file__]


@contextlib.contextmanager
def serving(command=(*COMMAND, "http")):
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            yield f"http://127.0.0.1:{int(process.stdout.readline())}"
        finally:
            process.kill()


@pytest.fixture(scope="module")
def url():
    with serving() as address:
        yield address


@pytest.fixture(scope="module")
def odd():
    with serving([sys.executable, mcp_odd_server.__file__]) as address:
        yield address


@pytest.fixture(autouse=True)
def leaves_no_trace(url, odd, capfd, caplog):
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
                await asyncio.wait_for(call(name), 120)
        raise KeyError("The search's own error is not wrapped.")

    with contextlib.ExitStack() as stack, pytest.raises(KeyError):
        using(MCPServer(COMMAND if transport == "stdio" else f"{stack.enter_context(serving())}/mcp?key={KEY}"), use)


@pytest.mark.parametrize("name", mcp_odd_server.CASES)
def test_any_schema_is_offered_with_its_fields_and_a_valid_call_arrives(odd, name):
    _, fields, valid, invalid = mcp_odd_server.CASES[name]

    async def use(call):
        assert json.loads(await call(name, **valid)) == valid
        if invalid is not None:
            with pytest.raises(InvalidReplyError):
                await call(name, **invalid)

    offered = using(MCPServer(f"{odd}/mcp", only=[name]), use)[name].offer.parameters
    assert (offered["type"], list(offered["properties"])) == ("object", fields)
    assert not offered.keys() & {"anyOf", "oneOf", "allOf", "$ref", "definitions"}
    assert set(re.findall(r'"\$ref": "(.*?)"', json.dumps(offered))) == {
        f"#/$defs/{n}" for n in offered.get("$defs", ())
    }
    if name != "flawed":
        Draft202012Validator.check_schema(offered)  # Which compiles its patterns too.
    if name not in ("flawed", "javascript"):
        Draft202012Validator(offered).validate(valid)
    if name == "one_of":
        assert offered["required"] == ["do", "id"] and 'do="add", id, title; do="drop", id' in offered["description"]
    if name == "letters":
        assert r"\p{L}" in offered["properties"]["name"]["description"]


def test_structured_content_is_shown_once(odd):
    rows = {"name": "Zoë", "rows": [1, 2]}
    written = json.dumps(rows, ensure_ascii=False)

    async def use(call):
        for texts, data, added in [
            (["Found 2 rows."], rows, [written]),
            ([], rows, [written]),
            (["Found 13."], {"result": 3}, ['{"result": 3}']),
            ([json.dumps(dict(reversed(rows.items())), indent=2)], rows, []),
            (["Found 2 rows.", f"As [JSON]: {written}"], rows, []),
            (["plain"], {"result": "plain"}, []),
            (["a", written], {"result": ["a", rows]}, []),
        ]:
            assert await call("say", texts=texts, data=data) == "\n".join([*texts, *added])

    using(MCPServer(f"{odd}/mcp"), use)


@pytest.mark.parametrize("path", ["mcp", "sse"])
def test_a_forgotten_session_is_replaced(odd, path):
    async def use(call):
        calls, sessions = map(int, re.findall(r"\d+", await call("count")))
        for _ in range(2):
            await call("forget")
            if path == "sse":  # There a refusal does not say which call it is for, so none is sent twice.
                with pytest.raises(ToolError):
                    await asyncio.wait_for(call("count"), 120)
            said = await asyncio.gather(*(call("count") for _ in range(3)))
            assert set(said) == {f"call {calls + n}, session {sessions + 1}" for n in (1, 2, 3)}
            calls, sessions = calls + 3, sessions + 1

    using(MCPServer(f"{odd}/{path}"), use)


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
