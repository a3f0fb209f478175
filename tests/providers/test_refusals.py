"""Servers that refuse a part of the request."""

import asyncio
import json
import threading

import pytest
from pydantic import BaseModel

from swarms_tot import Budget, errors
from tests.providers.helpers import agent_at, assert_clean, complete, maze, model_at, request
from tests.support.server import Response, Server, fail, say


def refusing(*rules):
    """The maze, behind rules: a key of the body or a test of it, and the response if it applies."""

    def handler(seen):
        for rule, response in rules:
            if rule(seen.body) if callable(rule) else rule in seen.body:
                return response
        return maze(seen)

    return handler


def refusal(part):
    return part, fail(400, f"Unsupported parameter: '{part}'", param=part)


def named(body):
    return isinstance(body.get("tool_choice"), dict)


def has_system(body):
    return body["messages"][0]["role"] == "system"


FASTAPI = {"detail": [{"loc": ["body", "seed"], "msg": "Extra inputs", "input": {"tool_choice": "tools"}}]}
CASES = {
    "tool_choice": ([refusal("tool_choice")], "response_format"),
    "tools": ([refusal("tools")], "response_format"),
    "both, and response_format": ([refusal("tool_choice"), refusal("response_format"), refusal("tools")], "seed"),
    "named choice": ([(named, fail(400, "Invalid tool_choice type. Use: none, auto, required"))], "tool_choice"),
    "vllm": ([("tools", fail(400, "tool choice requires --tool-call-parser"))], "response_format"),
    "llama.cpp": ([("tools", fail(500, "tools param requires --jinja flag"))], "response_format"),
    "openrouter": ([("tools", fail(404, "No endpoints found that support tool use"))], "response_format"),
    "temperature": ([refusal("temperature")], "tool_choice"),
    "seed": ([("seed", Response(FASTAPI, 422))], "tool_choice"),
    "n": ([refusal("n")], "tool_choice"),
    "system": ([(has_system, fail(400, "System role not supported"))], "tool_choice"),
    "max_tokens": (
        [("max_tokens", fail(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead."))],
        "max_completion_tokens",
    ),
    "high cap": (
        [(lambda b: b["max_tokens"] > 2048, fail(400, "max_tokens is too large: 4096. It supports at most 2048."))],
        "max_tokens",
    ),
    "cap past the window": (
        [
            (
                lambda body: body["max_tokens"] > 4000,
                fail(400, "The maximum context length is 4096 tokens (96 in the messages, 4096 in the completion)"),
            )
        ],
        "max_tokens",
    ),
}


@pytest.mark.parametrize(("rules", "kept"), CASES.values(), ids=CASES)
def test_a_refusal_is_adapted_to_remembered_and_warned_of_once(rules, kept, warnings_logged):
    def search():
        settings = {"temperature": 0.5, "budget": Budget(tokens=10**6)}
        return agent_at(server, {"llm_args": {"seed": 1}}, **settings).search("Go.")

    with Server(refusing(*rules)) as server:
        first, second = search(), search()
    assert_clean(first)
    assert_clean(second)
    expected = 0 if rules[0][0] == "n" else len(rules)
    assert first.faults.get("unsupported", 0) == len(warnings_logged) == expected
    assert second.faults == {}
    assert kept in server.requests[-1].body
    assert all(seen.body.get("max_tokens") or seen.body["max_completion_tokens"] for seen in server.requests)


def test_calls_refused_together_step_down_once(warnings_logged):
    together = threading.Barrier(6, timeout=30)

    def handler(seen):
        return fail(400, "No tool_choice here") if "tool_choice" in seen.body and together.wait() >= 0 else None

    async def six_at_once():
        return await asyncio.gather(*(model_at(server).complete(request()) for _ in range(6)), return_exceptions=True)

    with Server(handler) as server:
        assert {type(error) for error in asyncio.run(six_at_once())} == {errors.UnsupportedError}
        complete(model_at(server))
        assert server.requests[-1].body["response_format"]["type"] == "json_schema"
        assert len(warnings_logged) == 1
        with Server() as other:
            complete(model_at(other))
    assert "tool_choice" in other.requests[0].body


class Part(BaseModel):
    parts: list["Part"]


class Look(BaseModel):
    way: str


@pytest.mark.parametrize(
    "complaint",
    [
        "Invalid schema for function 'Part': recursion is too deep.",
        "tools.2.custom.input_schema: JSON schema is invalid.",
        "Unknown name at 'tools[0].function_declarations[2].parameters': Cannot find field.",
        "$ref is not supported",
    ],
)
def test_one_refused_schema_costs_no_tool_and_no_later_request(complaint):
    def schemas(seen):
        return {tool["function"]["name"]: tool["function"]["parameters"] for tool in seen.body["tools"]}

    with Server(lambda seen: fail(400, complaint) if "$ref" in json.dumps(schemas(seen)) else None) as server:
        with pytest.raises(errors.UnsupportedError, match="Part"):
            complete(model_at(server), request(tools=[Look, Part]))
        assert complete(model_at(server), request(tools=[Look, Part])).calls
        complete(model_at(server))
    first, second, later = server.requests
    assert list(schemas(second)) == ["FinalAnswer", "Look", "Part"]
    assert '"$ref"' in second.body["tools"][2]["function"]["description"]
    assert (second.body["tools"][1] == first.body["tools"][1]) is not complaint.startswith("$ref")
    assert later.body["tools"] == first.body["tools"][:1]


def test_a_tool_that_is_refused_in_any_form_is_named():
    with Server(lambda seen: fail(400, "tools[1]: reserved name") if "Look" in seen.functions else None) as server:
        with pytest.raises(errors.UnsupportedError):
            complete(model_at(server), request(tools=[Look]))
        with pytest.raises(errors.ModelError, match="refuses the tool Look"):
            complete(model_at(server), request(tools=[Look]))
        assert complete(model_at(server)).calls


def test_the_cap_is_never_given_up():
    with Server(refusing(refusal("max_tokens"), refusal("max_completion_tokens"))) as server:
        with pytest.raises(errors.ModelError, match="max_completion_tokens") as caught:
            agent_at(server, budget=Budget(tokens=10**5)).search("Go.")
        assert type(caught.value) is errors.ModelError
    assert len(server.requests) == 2


def test_the_models_name_is_not_a_complaint():
    with Server(lambda seen: fail(400, "llama-tool-use is busy")) as server, pytest.raises(errors.ModelError) as caught:
        complete(model_at(server, "llama-tool-use"))
    assert type(caught.value) is errors.ModelError


def test_a_server_that_silently_drops_tools_gets_the_schema_in_the_prompt():
    def handler(seen):
        return say(json.dumps(maze(seen)) if "JSON schema" in seen.texts[0] else "What function?")

    with Server(handler) as server:
        assert_clean(agent_at(server).search("Go."))


@pytest.mark.parametrize("rules", [[], [refusal("tools")], [refusal("tools"), refusal("response_format")]])
def test_tools_work_in_every_dialect(rules):
    def peek(way: str) -> str:
        """Look one way."""
        return f"{way} is open"

    def handler(seen):
        response = refusing(*rules)(seen)
        if isinstance(response, dict) and "peek" in seen.functions and "left is open" not in seen.prompt:
            return say('{"name": "peek", "arguments": {"way": "left"}}')
        return response

    with Server(handler) as server:
        assert_clean(agent_at(server, tools=[peek]).search("Go."))
    assert server.requests[0].body["tool_choice"] == "required"
    assert any("left is open" in seen.prompt for seen in server.requests)


def test_reasoning_with_tools_moves_to_the_responses_api_and_loses_neither():
    said = "Function tools with reasoning_effort are not supported in /v1/chat/completions. Please use /v1/responses."
    with Server(lambda seen: fail(400, said) if "messages" in seen.body else fail(401)) as server:
        agent = agent_at(server, {"reasoning_effort": "high"}, model_name="gpt-5.4")
        with pytest.raises(errors.AuthenticationError):
            agent.search("Go.")
    _, seen = server.requests
    assert (seen.path, seen.body["reasoning"], len(seen.body["tools"])) == ("/v1/responses", {"effort": "high"}, 1)


def test_the_cap_is_lowered_for_vllms_other_wording():
    said = "You requested 8100 output tokens. However, the model's context length is only 8192 tokens."
    with Server(refusing((lambda body: body["max_tokens"] > 8000, fail(400, said)))) as server:
        assert_clean(agent_at(server, {"max_tokens": 8100}).search("Go."))


@pytest.mark.parametrize("said", ["Invalid tool definition", "Unsupported keyword in function definition"])
def test_a_refusal_that_names_no_tool_costs_later_searches_nothing(said):
    with Server(lambda seen: fail(400, said) if "Part" in str(seen.body.get("tools")) else None) as server:
        with pytest.raises(errors.UnsupportedError, match="Look, Part"):
            complete(model_at(server), request(tools=[Look, Part]))
        complete(model_at(server), request(tools=[Look, Part]))
        complete(model_at(server), request(tools=[Look]))
    assert [len(seen.body.get("tools", ())) for seen in server.requests] == [3, 0, 2]
