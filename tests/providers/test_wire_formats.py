"""What each provider is sent, and how its own form of reply is read."""

import copy

import pytest
from pydantic import BaseModel

from swarms_tot import ModelSpec, errors
from swarms_tot.models import Price
from swarms_tot.models.functions import function_for
from swarms_tot.models.resolve import resolve
from swarms_tot.roles.schemas import FinalAnswer, ProposeThoughts
from swarms_tot.tree import Usage
from tests.providers.helpers import GEMINI_CALL, TURNS, answer_in, complete, exchange, gemini, model_at, request
from tests.support.server import KEY, Response, Server, call, claude, fail, say

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
IMAGE = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{PIXEL}"}}
WITH_IMAGE = [TURNS[0], {"role": "user", "content": [IMAGE, {"type": "text", "text": "What is this?"}]}]
PARAMETERS = function_for(FinalAnswer).parameters


def test_openai_with_the_default_model(capfd):
    usage = {
        "prompt_tokens": 100,
        "completion_tokens": 30,
        "prompt_tokens_details": {"cached_tokens": 64},
        "completion_tokens_details": {"reasoning_tokens": 10},
    }
    response = call("FinalAnswer", {"answer": "42"}, usage=usage)
    seen, reply = exchange("gpt-5.4", response, request(max_tokens=500, temperature=0.3))
    function = {"name": "FinalAnswer", "description": FinalAnswer.__doc__, "parameters": PARAMETERS}
    assert (seen.path, seen.headers["authorization"]) == ("/v1/chat/completions", f"Bearer {KEY}")
    assert seen.body == {
        "model": "gpt-5.4",
        "messages": TURNS,
        "tools": [{"type": "function", "function": function}],
        "tool_choice": {"type": "function", "function": {"name": "FinalAnswer"}},
        "temperature": 0.3,
        "max_completion_tokens": 500,
    }
    assert (answer_in(reply), reply.usage) == ("42", Usage(100, 30, 64, 10))
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("name", ["gpt-5.4", "gpt-5-mini", "o3"])
def test_openai_gets_no_temperature_while_it_reasons(name, warnings_logged):
    seen, _ = exchange(name, asked=request(temperature=0.3), reasoning_effort="low")
    assert seen.body["reasoning_effort"] == "low" and "temperature" not in seen.body
    assert warnings_logged == [f"{name} does not take temperature, so it is left out."]


def test_one_agents_reasoning_does_not_cost_another_its_temperature():
    with Server() as server:
        complete(model_at(server, "gpt-5.4", reasoning_effort="low"), request(temperature=0.3))
        complete(model_at(server, "gpt-5.4"), request(temperature=0.3))
    assert [seen.body.get("temperature") for seen in server.requests] == [None, 0.3]


def test_reasoning_is_kept_where_it_cannot_go_with_tools():
    complaint = fail(400, "Function tools with reasoning_effort are not supported", param="reasoning_effort")
    with Server(lambda seen: complaint if "tools" in seen.body else None) as server:
        model = model_at(server, "gpt-5.4", reasoning_effort="high")
        with pytest.raises(errors.UnsupportedError):
            complete(model)
        assert answer_in(complete(model)) == "42"
    assert server.requests[1].body["reasoning_effort"] == "high"


def test_agent_kwargs_reach_the_request():
    seen, _ = exchange(
        "gpt-4o",
        asked=request(messages=WITH_IMAGE, sample=3),
        max_tokens=300,
        top_p=0.8,
        stopping_token="END",
        prompt_caching=True,
        cache_config={"prompt_cache_key": "maze"},
        llm_args={"seed": 10, "extra_headers": {"X-Team": "red"}, "top_k": 5, "extra_body": {"min_p": 0.1}},
    )
    wanted = {"max_tokens": 300, "top_p": 0.8, "stop": ["END"], "seed": 13, "top_k": 5, "min_p": 0.1}
    assert seen.body.items() >= {**wanted, "prompt_cache_key": "maze", "messages": WITH_IMAGE}.items()
    assert seen.headers["x-team"] == "red"


@pytest.mark.parametrize("name", ["claude-sonnet-4-20250514", "claude-not-yet-listed"])
def test_anthropic(name):
    response = claude(cache_read_input_tokens=100, cache_creation_input_tokens=50)
    seen, reply = exchange(name, response, request(max_tokens=500, temperature=0.3))
    assert (seen.path, seen.headers["x-api-key"]) == ("/v1/messages", KEY)
    assert seen.headers["anthropic-version"] == "2023-06-01"
    assert seen.body["tools"][0].pop("type", "custom") == "custom"
    assert seen.body == {
        "model": name,
        "system": [{"type": "text", "text": "Be brief."}],
        "messages": [{"role": "user", "content": [{"type": "text", "text": "What is 6 x 7?"}]}],
        "tools": [{"name": "FinalAnswer", "description": FinalAnswer.__doc__, "input_schema": PARAMETERS}],
        "tool_choice": {"type": "tool", "name": "FinalAnswer"},
        "temperature": 0.3,
        "max_tokens": 500,
    }
    assert (answer_in(reply), reply.usage) == ("42", Usage(160, 20, 100, cache_write_tokens=50))


@pytest.mark.parametrize("name", ["claude-sonnet-4-20250514", "claude-not-yet-listed"])
@pytest.mark.parametrize("how", [{"reasoning_enabled": True, "thinking_tokens": 4096}, {"reasoning_effort": "high"}])
@pytest.mark.parametrize(("cap", "sent", "budget"), [(None, 8192, 4096), (3000, 3000, 1976), (1280, 1280, 1024)])
def test_anthropic_with_thinking(name, how, cap, sent, budget):
    thought = {"type": "thinking", "thinking": '{"answer": "41"}', "signature": "s"}
    response = claude(thought, {"type": "text", "text": '{"answer": "42"}'}, stop_reason="end_turn")
    seen, reply = exchange(name, response, request(max_tokens=cap, temperature=0.3), top_p=0.5, **how)
    assert (seen.body["max_tokens"], seen.body["thinking"]) == (sent, {"type": "enabled", "budget_tokens": budget})
    assert not seen.body.keys() & {"tool_choice", "temperature", "top_p", "reasoning_effort"}
    assert "Reply by calling FinalAnswer" in seen.body["system"][0]["text"]
    assert answer_in(reply) == "42"
    assert resolve(name, how).models[0].min_tokens == 1280


def test_anthropic_with_images_tools_and_prompt_caching():
    asked = request(messages=WITH_IMAGE, tools=[ProposeThoughts])
    before = copy.deepcopy(asked)
    seen, _ = exchange("anthropic/claude-x", claude(), asked, prompt_caching=True, cache_config={"ttl": "1h"})
    mark = {"type": "ephemeral", "ttl": "1h"}
    assert seen.body["system"][0]["cache_control"] == seen.body["tools"][-1]["cache_control"] == mark
    assert "tool_choice" not in seen.body and "finish by calling FinalAnswer" in seen.body["system"][0]["text"]
    assert seen.body["messages"][0]["content"][0]["source"]["data"] == PIXEL
    assert asked == before


def test_anthropic_never_gets_a_reference_without_its_definition():
    class Part(BaseModel):
        parts: list["Part"]

    seen, _ = exchange("claude-x", claude(), request(Part))
    assert "Part" in seen.body["tools"][0]["input_schema"]["$defs"]


@pytest.mark.parametrize("model", ["gemini-2.5-flash", "gemini-not-yet-listed"])
def test_gemini(model):
    asked = request(messages=WITH_IMAGE, max_tokens=3000, temperature=0.3)
    before = copy.deepcopy(asked)
    seen, reply = exchange(f"gemini/{model}", gemini(GEMINI_CALL), asked, reasoning_effort="high")
    assert (seen.path, seen.headers["x-goog-api-key"]) == (f"/v1/models/{model}:generateContent", KEY)
    assert seen.body["system_instruction"]["parts"] == [{"text": "Be brief."}]
    assert seen.body["contents"][0]["parts"][0]["inline_data"]["data"] == PIXEL
    assert "authorization" not in seen.headers
    assert seen.body["tools"][0]["function_declarations"][0]["parameters"]["required"] == ["answer"]
    assert seen.body["toolConfig"] == {
        "functionCallingConfig": {"mode": "ANY", "allowed_function_names": ["FinalAnswer"]}
    }
    assert seen.body["generationConfig"] == {
        "temperature": 0.3,
        "max_output_tokens": 3000,
        "thinkingConfig": {"includeThoughts": True, "thinkingBudget": 1976},
    }
    assert (answer_in(reply), reply.usage) == ("42", Usage(10, 50, 0, 30))
    assert asked == before


@pytest.mark.parametrize("name", ["claude-x", "gemini/g"])
@pytest.mark.parametrize("response", [Response({"content": 7, "candidates": 7}), Response("<p>Hi</p>"), fail(529)])
def test_other_providers_fail_in_the_same_way(name, response, capfd):
    with Server(lambda seen: response) as server, pytest.raises(errors.TransientError):
        complete(model_at(server, name))
    assert len(server.requests) == 1
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("name", ["ollama/qwen3:8b", "ollama_chat/qwen3:8b"])
def test_ollama_is_held_to_a_schema(name):
    with Server() as server:
        model = model_at(server, name, llm_base_url=server.origin, llm_api_key=None)
        assert answer_in(complete(model, request(max_tokens=200))) == "42"
    (seen,) = server.requests
    assert (seen.path, seen.body["model"], seen.body["max_tokens"]) == ("/v1/chat/completions", "qwen3:8b", 200)
    assert seen.body["response_format"]["json_schema"]["schema"] == PARAMETERS
    assert not seen.body.keys() & {"tools", "tool_choice"}
    assert model.price == Price(0, 0)


def test_llama_cpp_gets_the_one_choice_that_it_obeys():
    def handler(seen):
        return Response(say('{"answer": "42"}').body, headers={"Server": "llama.cpp"})

    with Server(handler) as server:
        model = model_at(server, "Qwen/Qwen3-8B-GGUF", llm_api_key=None)
        assert [answer_in(complete(model, request(max_tokens=99))) for _ in range(2)] == ["42", "42"]
    wanted = {"model": "Qwen/Qwen3-8B-GGUF", "tool_choice": "required", "max_tokens": 99}
    assert server.requests[1].body.items() >= wanted.items()


def test_openai_is_told_which_organization_and_project_to_bill(monkeypatch):
    def told(model):
        complete(model)
        return [server.requests[-1].headers.get(f"openai-{name}") for name in ("organization", "project")]

    with Server(lambda seen: None) as server:
        assert told(model_at(server)) == [None, None]
        monkeypatch.setenv("OPENAI_ORG_ID", "org-a")
        monkeypatch.setenv("OPENAI_PROJECT_ID", "proj-a")
        assert told(model_at(server)) == ["org-a", "proj-a"]
        assert told(model_at(server, llm_args={"organization": "org-b"})) == ["org-b", "proj-a"]
        elsewhere = ModelSpec("gpt-4o", base_url=server.agent_kwargs["llm_base_url"])
        assert told(resolve(elsewhere, {}).models[0]) == [None, None]


def test_arguments_go_where_each_api_reads_them():
    seen, _ = exchange("gpt-5.6-sol", llm_args={"verbosity": "low"})
    assert seen.body["text"] == {"verbosity": "low"} and "verbosity" not in seen.body
    seen, _ = exchange("claude-sonnet-5", llm_args={"metadata": {"user_id": "ann", "trace": 1}})
    assert seen.body["metadata"] == {"user_id": "ann"}
