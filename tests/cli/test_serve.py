"""`swarms-tot serve`, with the real clients. Every server here is on a free port of loopback."""

import asyncio
import http.client
import json
import os
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, contextmanager

import openai
import pytest
import uvicorn
from pydantic import BaseModel

from swarms_tot import SharedBudget
from swarms_tot.engine import Settings
from swarms_tot.errors import QuotaError
from swarms_tot.serving import Endpoint, app
from swarms_tot.testing import ScriptedModel
from tests.support.server import KEY, Server, fail

ASK = [{"role": "user", "content": "What is six times seven?"}]
PIXEL = "data:image/png;base64,iVBORw0KGgo="


def client_of(address, key="any"):
    return openai.OpenAI(base_url=f"{address}/v1", api_key=key, timeout=60)


def send(address, body=None, **headers):
    with closing(http.client.HTTPConnection(address.removeprefix("http://"), timeout=60)) as connection:
        body = body if isinstance(body, bytes) else json.dumps({"model": "bfs", "messages": ASK} | (body or {}))
        connection.request("POST", "/v1/chat/completions", body, {k.replace("_", "-"): v for k, v in headers.items()})
        reply = connection.getresponse()
        return reply.status, json.loads(reply.read())


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    folder = tmp_path_factory.mktemp("serve")
    (folder / "small.toml").write_text("budget = {calls = 3}")
    (folder / "usual.toml").write_text('model = "gpt-4o"')
    with Server() as provider:
        flags = ["--port", "0", "--base-url", provider.url, "-c", "usual.toml", "-c", "small.toml", "-m", "gpt-4o"]
        environment = os.environ | {"OPENAI_API_KEY": KEY, "PYTHONPATH": os.pathsep.join(sys.path)}
        line = [sys.executable, "-m", "swarms_tot", "serve", *flags]
        with subprocess.Popen(line, cwd=folder, env=environment, stdout=-1, stderr=-1, text=True) as process:
            try:
                yield process.stdout.readline().strip(), provider
                process.send_signal(signal.SIGINT)
                assert "Traceback" not in process.communicate(timeout=30)[1]
            finally:
                process.kill()


@pytest.fixture
def served(command):
    address, provider = command
    provider.requests.clear()
    provider.handler = lambda seen: None
    return address, provider


@contextmanager
def serving(model, key=None, max_searches=8, settings=None, **more):
    endpoint = Endpoint({"bfs": Settings(model=model, **settings or {})}, key, max_searches, **more)
    server = uvicorn.Server(uvicorn.Config(endpoint, lifespan="off", log_config=None, timeout_graceful_shutdown=1))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        (thread := threading.Thread(target=server.run, args=([listener],), daemon=True)).start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join(30)


def test_a_reply_has_the_whole_searchs_usage(served):
    address, provider = served
    client = client_of(address)
    assert {"bfs", "consensus", "refine", "usual", "small"} <= {model.id for model in client.models.list()}
    reply = client.chat.completions.create(model="consensus", messages=ASK, n=1, presence_penalty=0, user="me")
    assert (reply.choices[0].message.content, reply.model) == ("42", "consensus")
    assert reply.usage.total_tokens == 120 * len(provider.requests) > 120
    assert (reply.swarms_tot["solved"], reply.swarms_tot["verified"]) == (True, False)
    with pytest.raises(openai.NotFoundError, match="consensus"):
        client.chat.completions.create(model="usual.toml", messages=ASK)


def test_a_stream_and_litellm(served):
    import litellm

    address, provider = served
    options = {"messages": ASK, "stream": True, "stream_options": {"include_usage": True}}
    first, end, counted = client_of(address).chat.completions.create(model="small", **options)
    assert (first.choices[0].delta.content, end.choices[0].finish_reason) == ("42", "stop")
    assert counted.usage.total_tokens == 360 and end.swarms_tot["llm_calls"] == len(provider.requests) == 3
    there = {"model": "openai/bfs", "api_base": f"{address}/v1", "api_key": "any", "messages": ASK}
    assert litellm.completion(**there).choices[0].message.content == "42"
    assert "".join(one.choices[0].delta.content or "" for one in litellm.completion(**there, stream=True)) == "42"


@pytest.mark.parametrize("method", ["bfs", "consensus", "refine"])
def test_roles_images_and_a_schema_carry_through(served, method):
    class Sum(BaseModel):
        total: int

    address, provider = served
    last = [{"type": "text", "text": "And now?"}, {"type": "image_url", "image_url": {"url": PIXEL}}]
    earlier = [{"role": "system", "content": "Be brief."}, *ASK, {"role": "assistant", "content": "Forty."}]
    reply = client_of(address).chat.completions.parse(
        model=method, messages=[*earlier, {"role": "user", "content": last}], response_format=Sum, max_tokens=900
    )
    assert json.loads(reply.choices[0].message.content) == {"total": 1}
    body = provider.requests[0].body
    assert earlier[2] in body["messages"] and PIXEL in json.dumps(body)
    assert any(turn["role"] == "system" and "Be brief." in str(turn["content"]) for turn in body["messages"])
    assert body.get("max_tokens", body.get("max_completion_tokens")) == 900


def test_what_a_request_may_not_name_is_refused_by_name(served, tmp_path):
    address, provider = served
    (picture := tmp_path / "private.png").write_bytes(b"\x89PNG private")
    parts = [{"type": "image_url", "image_url": {"url": url}} for url in (str(picture), picture.as_uri(), provider.url)]
    parts += [{"type": "image_url", "image_url": str(picture)}, {"type": "file", "file": {"file_id": provider.url}}]
    bodies = [("content.0", {"messages": [{"role": "user", "content": [part]}, *ASK]}) for part in parts]
    extras = {"tools": [{"type": "function"}], "n": 2, "budget": {"calls": 999}, "base_url": provider.url}
    bodies += [(name, {name: value}) for name, value in extras.items()]
    for schema in ({"type": "array"}, {"type": 5}, {"$schema": 5}, None):
        bodies += [("response_format", {"response_format": {"type": "json_schema", "json_schema": {"schema": schema}}})]
    bodies += [("last of the messages", {"messages": [{"role": "assistant", "content": "Hm."}]}), ("JSON", b"[" * 9999)]
    for named, body in bodies:
        status, reply = send(address, body)
        assert status == 400 and named in reply["error"]["message"], body
    assert provider.requests == []


def test_a_web_page_cannot_spend(served):
    address, provider = served
    for headers in ({"Host": "pages.example"}, {"Host": "localhost.example:80"}, {"Origin": "null"}):
        assert send(address, **headers)[0] == 403
    assert send(address, Origin="http://localhost:3000")[0] == 403
    assert send(address, b"", Content_Length=str(app.MAX_BODY_BYTES + 1))[0] == 413
    assert provider.requests == []
    assert send(address, Host="localhost:1")[0] == send(address, Host="[::1]:1")[0] == 200


def test_a_providers_fault_is_told_without_the_key_and_is_not_asked_again(served):
    address, provider = served
    provider.handler = lambda seen: fail(401, f"Incorrect API key provided: {KEY}")
    with pytest.raises(openai.InternalServerError) as raised:
        client_of(address).chat.completions.create(model="bfs", messages=ASK)
    assert raised.value.code == "authentication" and KEY not in str(raised.value)
    assert len(provider.requests) == 1


def test_an_error_late_in_a_stream_is_its_last_event(monkeypatch):
    monkeypatch.setattr(app, "BEAT_SECONDS", 0.01)
    go = threading.Event()

    async def fail_later(request):
        await asyncio.to_thread(go.wait, 30)
        raise QuotaError("Out of credit.")

    with serving(ScriptedModel(respond=fail_later)) as address:
        stream = client_of(address).chat.completions.create(model="bfs", messages=ASK, stream=True)
        go.set()
        with pytest.raises(openai.APIError, match="Out of credit"):
            list(stream)


def test_the_key():
    with serving(ScriptedModel(), key="secret") as address:
        assert send(address)[0] == send(address, Authorization="Bearer sécret")[0] == 401
        assert send(address, Authorization="Bearer secret")[0] == 200


def test_elsewhere_than_loopback_needs_a_key(cli, monkeypatch):
    monkeypatch.delenv("SWARMS_TOT_API_KEY", raising=False)
    monkeypatch.setattr(socket, "create_server", lambda *given, **more: pytest.fail("It tried to bind."))
    for host in ("0.0.0.0", "::", "", "localhost.example"):
        assert "SWARMS_TOT_API_KEY" in cli("serve", "--host", host, "--port", 0).complaint


@pytest.mark.parametrize("stream", [False, True])
def test_a_client_that_hangs_up_cancels_its_search(stream, monkeypatch):
    monkeypatch.setattr(app, "BEAT_SECONDS", 0.01)
    began, stopped = threading.Event(), threading.Event()

    async def hang(request):
        began.set()
        try:
            await asyncio.Event().wait()
        finally:
            stopped.set()

    with serving(ScriptedModel(respond=hang)) as address:
        with closing(http.client.HTTPConnection(address.removeprefix("http://"), timeout=30)) as connection:
            body = json.dumps({"model": "bfs", "messages": ASK, "stream": stream})
            connection.request("POST", "/v1/chat/completions", body)
            assert began.wait(30)
            if stream:
                assert connection.getresponse().read(26) == b": searching\n\n" * 2
            assert not stopped.is_set()
        assert stopped.wait(30)


def test_too_many_waiting(monkeypatch):
    monkeypatch.setattr(app, "MAX_WAITING", 2)
    go = threading.Event()

    async def held(request):
        await asyncio.to_thread(go.wait, 30)

    with serving(ScriptedModel(respond=held), max_searches=1) as address, ThreadPoolExecutor(4) as pool:
        replies = as_completed([pool.submit(send, address) for _ in range(4)])
        assert next(replies).result()[0] == 429
        go.set()
        assert [reply.result()[0] for reply in replies] == [200] * 3
        assert send(address)[0] == 200


def test_the_servers_total():
    model = ScriptedModel()
    with serving(model, total=SharedBudget(calls=20)) as address, ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda _: send(address), range(24)))
        with pytest.raises(openai.RateLimitError, match="cannot pay"):
            client_of(address).chat.completions.create(model="bfs", messages=ASK, stream=True)
    assert {status for status, _ in replies} == {200, 429}
    assert sum(reply["swarms_tot"]["llm_calls"] for status, reply in replies if status == 200) == 20
    assert len(model.requests) == 20


def test_a_value_that_the_provider_refuses_costs_other_clients_nothing(served):
    address, provider = served
    provider.handler = lambda seen: (
        fail(400, "temperature: range: 0..1") if seen.body.get("temperature", 0) > 1 else None
    )
    for temperature, sent in ((1.5, None), (0.25, 0.25)):
        assert send(address, {"temperature": temperature})[0] == 200
        assert provider.requests[-1].body.get("temperature") == sent


@pytest.mark.parametrize(("asked", "sent"), [(300, 300), (9000, 700)])
def test_a_request_may_lower_the_cap_and_never_raise_it(asked, sent):
    with Server() as provider:
        kwargs = provider.agent_kwargs | {"llm_args": {"max_completion_tokens": 700, "top_p": 0.1}}
        with serving("gpt-4o", settings={"agent_kwargs": kwargs}) as address:
            assert send(address, {"max_tokens": asked, "top_p": 0.5})[0] == 200
    assert {(seen.body["max_tokens"], seen.body["top_p"]) for seen in provider.requests} == {(sent, 0.5)}


def test_a_request_calls_in_no_model_where_only_code_answers(monkeypatch):
    rules = {"generator": lambda task, steps: ["42"], "search_algorithm": "best_of"}
    with Server() as provider, serving(None, settings=rules) as address:
        monkeypatch.setenv("OPENAI_BASE_URL", provider.url)
        assert send(address, {"max_tokens": 100, "seed": 1})[0] == 200
    assert provider.requests == []
