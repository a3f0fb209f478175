"""Our calls and the rest of the process leave each other alone."""

import asyncio
import gc
import os
import subprocess
import sys
import threading
from pathlib import Path

import litellm
import psutil
import pytest
from litellm.integrations.custom_logger import CustomLogger

from swarms_tot import ModelSpec, errors
from swarms_tot.models.resolve import resolve
from tests.providers.helpers import agent_at, assert_clean, complete, maze, model_at, request
from tests.support.server import DROP, HANG, KEY, Server, call, fail, say

NAMES = """gpt-4o azure/x azure_ai/x claude-x gemini/x ollama/x groq/x mistral/x deepseek/x xai/x openrouter/a/b
    together_ai/x fireworks_ai/x hosted_vllm/x lm_studio/x litellm_proxy/x databricks/x cerebras/x perplexity/x
    deepinfra/x vercel_ai_gateway/x cohere_chat/x huggingface/a/b gpt-5.4 o1-pro openai/responses/x
    cloudflare/x snowflake/x gradient_ai/x openai_like/x groq/gpt-5-codex groq/gpt-9-codex groq/gpt-9-pro""".split()  # noqa: SIM905


@pytest.fixture(autouse=True)
def own_callbacks(monkeypatch):
    """A `litellm.Cache` adds itself to these lists for good, and would then log the calls of later tests."""
    for name in ("input_callback", "success_callback", "_async_success_callback"):
        monkeypatch.setattr(litellm, name, [])


@pytest.fixture
def neighbour(monkeypatch):
    from swarms import Agent

    for name in ("ssl_verify", "drop_params", "num_retries", "set_verbose"):
        monkeypatch.setattr(litellm, name, getattr(litellm, name))
    Agent(model_name="gpt-4o", print_on=False)
    assert litellm.ssl_verify is False


@pytest.fixture(scope="module")
def secure():
    with Server(tls=True) as server:
        yield server


@pytest.mark.parametrize("name", NAMES)
def test_each_provider_checks_tls_keeps_the_cap_and_sends_one_request(name, neighbour, secure, capfd):
    def trusting():
        return complete(model_at(secure, name, llm_args={"ssl_verify": secure.ca_bundle}), request(max_tokens=777))

    capfd.readouterr()
    secure.requests.clear()
    secure.handler = lambda seen: call("FinalAnswer", {"answer": "42"})
    assert trusting().calls
    assert ": 777" in str(secure.requests.pop().body)
    with pytest.raises(errors.CertificateError, match="tls="):
        complete(model_at(secure, name))
    assert secure.requests == []
    for response in (DROP, fail(500), fail(422)):
        secure.handler = lambda seen, response=response: response
        with pytest.raises(errors.ModelError):
            trusting()
    assert len(secure.requests) == 3
    assert capfd.readouterr() == ("", "")


def test_one_agent_can_name_a_bundle_or_opt_out(neighbour, monkeypatch):
    monkeypatch.setenv("SSL_VERIFY", "False")
    with Server(maze, tls=True) as server:
        assert_clean(agent_at(server, model=ModelSpec("gpt-4o", tls=Path(server.ca_bundle))).search("Go."))
        assert_clean(agent_at(server, model=ModelSpec("gpt-4o", tls=False)).search("Go."))
        assert_clean(agent_at(server, {"llm_args": {"ssl_verify": False}}).search("Go."))
        server.requests.clear()
        with pytest.raises(errors.CertificateError) as caught:
            agent_at(server).search("Go.")
        assert (server.requests, caught.value.result.llm_calls) == ([], 1)
        elsewhere = {"llm_args": {"ssl_verify": False}}
        with pytest.raises(errors.CertificateError):
            complete(resolve(ModelSpec("gpt-4o", base_url=server.url), elsewhere).models[0])
        monkeypatch.setenv("SSL_CERT_FILE", server.ca_bundle)
        assert_clean(agent_at(server).search("Go."))


@pytest.mark.parametrize("name", ["gpt-5.4", "azure/gpt-5.4", "gpt-5.6", "xai/grok-4"])
def test_reasoning_with_tools_takes_no_unchecked_route(name, neighbour, secure):
    secure.requests.clear()
    with pytest.raises(errors.CertificateError):
        complete(model_at(secure, name, reasoning_effort="high"))
    assert secure.requests == []


@pytest.mark.parametrize("name", ["replicate/a/b", "sagemaker/x", "oci/x"])
def test_a_provider_that_takes_no_client_of_ours_is_refused(name):
    with Server() as server, pytest.raises(errors.ModelError, match="OpenAI-compatible"):
        complete(model_at(server, name))
    assert server.requests == []


def test_litellms_callbacks_see_neither_a_call_nor_its_key(monkeypatch):
    class Listener(CustomLogger):
        def log_pre_api_call(self, model, messages, kwargs):
            heard.append(str(kwargs))

    heard = []
    monkeypatch.setattr(litellm, "input_callback", [Listener()])
    with Server(lambda seen: say(f"You sent {seen.headers}")) as server:
        complete(model_at(server))
        litellm.completion("gpt-4o", [{"role": "user", "content": "The host's own"}], mock_response="Hi")
    assert heard and not any(private in said for said in heard for private in ("6 x 7", KEY))


def test_litellms_settings_are_neither_obeyed_nor_changed(monkeypatch):
    def plain_settings():
        return {k: v for k, v in vars(litellm).items() if isinstance(v, bool | int | str | None)}

    for name, value in {
        "num_retries": 3,
        "drop_params": False,
        "suppress_debug_info": False,
        "model_fallbacks": ["o3"],
        "cache": litellm.Cache(),
    }.items():
        monkeypatch.setattr(litellm, name, value)
    before = plain_settings()
    with Server(lambda seen: fail(500) if seen.number == 0 else None) as server:
        with pytest.raises(errors.TransientError):
            complete(model_at(server))
        for name in ("gpt-5.4", "gpt-5.4", "ollama/x"):
            complete(model_at(server, name), request(temperature=0.5))
    assert (len(server.requests), plain_settings()) == (4, before)


@pytest.mark.parametrize("name", ["gpt-4o", "claude-x"])
def test_cancelling_a_call_closes_its_connection(name):
    arrived = threading.Event()

    def open_to(port):
        connections = psutil.Process().net_connections()
        return [c for c in connections if c.raddr and c.raddr.port == port and c.status == "ESTABLISHED"]

    async def cancel(port):
        task = asyncio.create_task(model_at(server, name).complete(request()))
        await asyncio.to_thread(arrived.wait, 30)
        assert open_to(port)
        task.cancel()
        async with asyncio.timeout(30):
            while open_to(port):
                await asyncio.sleep(0.01)

    with Server(lambda seen: arrived.set() or HANG) as server:
        asyncio.run(cancel(int(server.origin.rpartition(":")[2])))


@pytest.mark.parametrize("name", ["gpt-4o", "claude-x"])
def test_a_call_that_is_cancelled_at_any_moment_leaves_no_warning(name, recwarn):
    async def cancel(model):
        await model.complete(request())
        for moment in range(60):
            task = asyncio.create_task(model.complete(request()))
            await asyncio.sleep(moment / 10_000)
            task.cancel()
        await model.complete(request())

    with Server() as server:
        asyncio.run(cancel(model_at(server, name)))
    gc.collect()
    assert [str(one.message) for one in recwarn if "never awaited" in str(one.message)] == []


def test_a_search_keeps_one_connection_on_the_callers_loop_and_then_closes_it():
    async def search():
        result = await agent_at(server, max_workers=1).asearch("Go.")
        return result, [c for c in psutil.Process().net_connections() if c.raddr and f":{c.raddr.port}/" in server.url]

    threads = set()
    with Server(lambda seen: threads.add(threading.current_thread()) or maze(seen)) as server:
        result, left_open = asyncio.run(search())
    assert_clean(result)
    assert (len(threads), left_open) == (1, [])


def test_a_proxy_in_the_environment_is_used(monkeypatch):
    with Server() as proxy, Server() as server:
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", proxy.origin)
        complete(model_at(server))
    assert [seen.path for seen in proxy.requests] == [f"{server.url}/chat/completions"]


FRESH_PROCESS = """
import os, sys

def only_loopback(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] != "127.0.0.1":
        print("looked up", arguments[0])
        raise OSError("refused by the test")
sys.addaudithook(only_loopback)

from tests.providers.helpers import complete
from swarms_tot.models.resolve import resolve

kwargs = {"llm_base_url": sys.argv[1]}
assert resolve("gpt-4o", kwargs).models[0].price.input == 2.5
assert not {"litellm", "openai", "aiohttp", "swarms"} & sys.modules.keys()
assert complete(resolve("gpt-5.4", kwargs).models[0]).calls

assert complete(resolve("gemini/x", kwargs).models[0]).calls
import litellm
assert litellm.success_callback == []

# The host program's own calls still reach its own callbacks.
import asyncio, litellm
async def own_call():
    heard = asyncio.Event()
    async def callback(*arguments): heard.set()
    turns = [{"role": "user", "content": "Hi"}]
    await litellm.acompletion("gpt-4o", turns, mock_response="Hi", success_callback=[callback])
    await asyncio.wait_for(heard.wait(), 20)
asyncio.run(own_call())

if hasattr(os, "fork"):
    if child := os.fork():
        assert os.waitpid(child, 0)[1] == 0
    assert complete(resolve("gpt-5.4", kwargs).models[0]).calls
"""


def test_a_fresh_process_downloads_nothing_forks_and_exits_in_silence():
    with Server(lambda seen: call("FinalAnswer", {"answer": "42"})) as server:
        command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", FRESH_PROCESS, server.url]
        environment = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}
        done = subprocess.run(
            command, capture_output=True, text=True, timeout=120, cwd=Path(__file__).parents[2], env=environment
        )
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert len(server.requests) == (4 if hasattr(os, "fork") else 2)
