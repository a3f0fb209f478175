"""What differs between model families: reasoning, the Responses API, prompt caches and context windows."""

import json
import re
from pathlib import Path

import pytest

from swarms_tot import Budget, errors
from swarms_tot.models.resolve import resolve
from swarms_tot.tree import Usage
from tests.providers.helpers import TURNS, adapted, agent_at, answer_in, complete, exchange, model_at, request
from tests.support.server import Response, Server, call, claude, default_arguments, fail, say

IDENTITIES = json.loads((Path(__file__).parents[1] / "samples/model-identities-v1.json").read_text())


@pytest.mark.parametrize("case", IDENTITIES)
def test_what_goes_into_cache_keys_is_as_release_1_computed_it(case):
    models = {name: resolve(name, case["agent_kwargs"]).models[0] for name in case["models"]}
    assert {name: [m.name, m.endpoint, m.max_tokens, m.options] for name, m in models.items()} == case["models"]


@pytest.mark.parametrize("name", ["claude-opus-4-7", "claude-sonnet-5", "anthropic/claude-opus-5-5", "claude-sonnet-9"])
def test_later_claudes_think_adaptively(name):
    seen, _ = exchange(name, claude(), request(temperature=0.3), reasoning_effort="xhigh")
    assert (seen.body["thinking"]["type"], seen.body["output_config"]) == ("adaptive", {"effort": "xhigh"})
    assert "budget_tokens" not in seen.body["thinking"]
    assert not seen.body.keys() & {"temperature", "tool_choice", "reasoning_effort"}


@pytest.mark.parametrize("kwargs", [{}, {"reasoning_effort": "high"}])
@pytest.mark.parametrize("name", ["claude-sonnet-5", "claude-opus-5-5"])
def test_a_claude_that_thinks_unasked_has_room_and_time_for_it_and_is_not_forced(name, kwargs):
    seen, _ = exchange(name, claude(), **kwargs)
    assert seen.body["max_tokens"] == 64_000 and resolve(name, kwargs).models[0].timeout == 600
    assert "tool_choice" not in seen.body and "Reply by calling FinalAnswer" in seen.body["system"][0]["text"]
    assert exchange(name, claude(), max_tokens=2000, **kwargs)[0].body["max_tokens"] == 2000


def test_an_unknown_claude_that_refuses_a_budget_keeps_its_effort():
    said = '"thinking.type.enabled" is not supported for this model. Use "thinking.type.adaptive".'
    with Server(lambda seen: fail(400, said) if seen.body["thinking"]["type"] == "enabled" else claude()) as server:
        assert answer_in(adapted(model_at(server, "claude-next", reasoning_effort="low"))) == "42"
    assert server.requests[1].body["output_config"] == {"effort": "low"}


@pytest.mark.parametrize(
    ("name", "sent"),
    [
        ("openrouter/a/b", {"reasoning": {"effort": "high"}}),
        ("openrouter/anthropic/claude-opus-4.7", {"reasoning": {"effort": "high"}}),
        ("groq/openai/gpt-oss-120b", {"reasoning_effort": "high", "model": "openai/gpt-oss-120b"}),
        ("xai/grok-9", {"reasoning_effort": "high"}),
        ("deepseek/new", {"reasoning_effort": "high"}),
    ],
)
def test_an_effort_is_sent_in_the_providers_form(name, sent):
    assert exchange(name, reasoning_effort="high")[0].body.items() >= sent.items()


@pytest.mark.parametrize("name", ["new-model", "groq/new", "xai/new", "perplexity/new", "together_ai/new"])
def test_a_model_that_no_list_knows_gets_every_setting(name):
    arguments = {"seed": 4, "presence_penalty": 0.5, "top_k": 3}
    asked = request(temperature=0.3, sample=2)
    seen, _ = exchange(name, asked=asked, top_p=0.8, stopping_token="END", llm_args=arguments)
    assert seen.body.items() >= {**arguments, "seed": 6, "temperature": 0.3, "top_p": 0.8, "stop": ["END"]}.items()


def test_mistral_has_its_own_name_for_the_seed():
    seen, _ = exchange("mistral/large", asked=request(sample=2), llm_args={"seed": 4})
    assert (seen.body["random_seed"], "seed" in seen.body) == (6, False)


def responded(seen, status="completed", written=30):
    """A reply of the Responses API."""
    arguments = json.dumps(default_arguments(seen))
    made = {"type": "function_call", "id": "fc_1", "call_id": "c1", "name": seen.function, "arguments": arguments}
    output = [{"type": "reasoning", "id": "rs_1", "summary": []}, *[made] * (status == "completed")]
    usage = {"input_tokens": 100, "output_tokens": written, "total_tokens": 100 + written}
    usage |= {"input_tokens_details": {"cached_tokens": 64}, "output_tokens_details": {"reasoning_tokens": 10}}
    details = {"reason": "max_output_tokens"} if status == "incomplete" else None
    head = {"object": "response", "status": status, "error": None, "incomplete_details": details}
    return Response({**head, "output": output, "usage": usage})


@pytest.mark.parametrize("name", ["gpt-5.4-pro", "gpt-5.3-codex", "o3-pro", "openai/responses/gpt-5.4"])
def test_a_model_served_only_by_the_responses_api(name):
    with Server(responded) as server:
        reply = complete(model_at(server, name, reasoning_effort="high"), request(max_tokens=900))
    (seen,) = server.requests
    assert (seen.path, seen.body.pop("tools")[0]["name"]) == ("/v1/responses", "FinalAnswer")
    assert seen.body == {
        "model": name.rpartition("/")[2],
        "input": TURNS,
        "tool_choice": {"type": "function", "name": "FinalAnswer"},
        "reasoning": {"effort": "high"},
        "max_output_tokens": 900,
        "store": False,
    }
    assert (answer_in(reply), reply.usage) == ("42", Usage(100, 30, 64, 10))


@pytest.mark.parametrize(
    "refusal",
    [
        fail(404, "This model is only supported in v1/responses and not in v1/chat/completions.", param="model"),
        fail(404, "This is not a chat model and thus not supported in the v1/chat/completions endpoint."),
        fail(400, "The chatCompletion operation does not work with the specified model", code="OperationNotSupported"),
    ],
)
def test_an_unknown_model_that_asks_for_the_responses_api_gets_it(refusal):
    with Server(lambda seen: responded(seen) if seen.path == "/v1/responses" else refusal) as server:
        assert answer_in(adapted(model_at(server, "gpt-next"))) == "42"
    assert len(server.requests) == 2


def test_a_gateway_that_serves_such_a_model_by_chat_is_asked_by_chat():
    with Server(lambda seen: Response({"detail": "Not Found"}, 404) if "responses" in seen.path else None) as server:
        assert answer_in(adapted(model_at(server, "gpt-5-codex"))) == "42"


def test_an_incomplete_response_is_paid_for():
    def cap(seen):
        return seen.body["max_output_tokens"]

    with Server(lambda seen: responded(seen, "incomplete", cap(seen)) if seen.number else responded(seen)) as server:
        result = agent_at(server, model_name="gpt-5.4-pro", budget=Budget(tokens=5000)).search("Go.")
    billed = 130 + sum(100 + cap(seen) for seen in server.requests[1:])
    assert result.usage["total_tokens"] == billed <= 5000
    assert result.stop_reason == "budget"


@pytest.mark.parametrize("name", ["claude-sonnet-5", "openrouter/anthropic/claude-sonnet-5"])
def test_the_task_is_marked_for_the_prompt_cache_and_what_follows_is_not(name):
    task, rest = "Task:\nA long story.", "\n\nSteps so far: none."
    asked = request(messages=[TURNS[0], {"role": "user", "content": task + rest}], shared=len(task))
    seen, _ = exchange(name, asked=asked, prompt_caching=True)
    assert seen.body["messages"][-1]["content"] == [
        {"type": "text", "text": task, "cache_control": {"type": "ephemeral"}},
        {"type": "text", "text": rest},
    ]


def test_every_request_of_a_search_has_its_task_in_the_cached_prefix():
    task = "A long story. " * 500
    with Server() as server:
        agent_at(server, {"prompt_caching": True}, model_name="claude-sonnet-5").search(task)
    marked = [seen.body["messages"][-1]["content"][0] for seen in server.requests]
    assert len(marked) > 2 and all(part == marked[0] for part in marked)
    assert task.strip() in marked[0]["text"] and "cache_control" in marked[0]


def prompted(text):
    return request(messages=[{"role": "user", "content": text}])


@pytest.mark.parametrize("name", ["ollama/qwen3", "qwen3"])
@pytest.mark.parametrize("task", ["the quick brown fox " * 2500, "7 " * 5000, "这是一个很长的问题。" * 1500], ids=len)
def test_a_prompt_that_ollama_cut_is_an_error(name, task):
    def ollama(read):
        usage = {"prompt_tokens": read, "completion_tokens": 9}
        return Response(say('{"answer": "42"}', usage=usage).body | {"system_fingerprint": "fp_ollama"})

    with pytest.raises(errors.ContextWindowError, match="OLLAMA_CONTEXT_LENGTH") as caught:
        exchange(name, ollama(2050), prompted(task))
    assert caught.value.usage == Usage(2050, 9)
    assert answer_in(exchange(name, ollama(10_100), prompted(task))[1]) == "42"


VLLM = "This model's maximum context length is 8192 tokens"
WINDOWS = [
    VLLM + ". However, you requested {cap} output tokens and your prompt contains at least {over} input tokens.",
    "'max_tokens' or 'max_completion_tokens' is too large: {cap}. " + VLLM + " and your request has {read}",
    VLLM + ". However, you requested {total} tokens ({read} in the messages, {cap} in the completion).",
    "`inputs` tokens + `max_new_tokens` must be <= 8192. Given: {read} `inputs` tokens and {cap} `max_new_tokens`",
    "input length and `max_tokens` exceed context limit: {read} + {cap} > 8192, decrease input length or `max_tokens`",
]


@pytest.mark.parametrize("complaint", WINDOWS)
@pytest.mark.parametrize("digits", [81, 3000, 7000, 9000])
def test_the_cap_is_lowered_until_it_fits_the_window(complaint, digits):
    def handler(seen):
        read, cap = 20 + len(re.findall(r"\d", seen.prompt)), seen.body["max_tokens"]
        if read + cap > 8192:
            return fail(400, complaint.format(read=read, cap=cap, total=read + cap, over=8193 - cap))
        return call("FinalAnswer", {"answer": "42"})

    with Server(handler) as server:
        model = model_at(server, "qwen3", max_tokens=8100)
        if digits < 8192:
            assert answer_in(adapted(model, prompted("7" * digits))) == "42"
        else:
            with pytest.raises(errors.ContextWindowError):
                adapted(model, prompted("7" * digits))
        complete(model, prompted("Short."))
    assert server.requests[-1].body["max_tokens"] > 7000
