"""Rate limits, bills and replies from end to end: whole searches against a loopback server."""

import asyncio
import json
import math
import random
import re
import threading
import time

import pytest

from swarms_tot import Budget, errors
from tests.providers.helpers import agent_at, assert_clean, maze
from tests.support.limiters import SlidingWindow
from tests.support.server import DROP, Server, call, completion, fail, say


def test_a_crowd_finishes_against_a_steady_limit():
    limiter, lock = SlidingWindow(20), threading.Lock()

    def handler(seen):
        with lock:
            wait = limiter.wait(time.monotonic())
        return fail(429, headers={"Retry-After": math.ceil(wait)}) if wait else maze(seen)

    async def crowd(agent):
        return await asyncio.gather(*(agent.asearch(f"Leave maze {number}.") for number in range(12)))

    with Server(handler) as server:
        results = asyncio.run(crowd(agent_at(server)))
    for result in results:
        assert_clean(result)
        assert None not in [node.score for node in result.root.walk() if node is not result.root]
    assert sum(result.llm_calls for result in results) == len(server.requests) < 1.5 * 12 * 7


def test_a_reset_header_is_waited_out():
    reset = []

    def handler(seen):
        reset.append(math.ceil(time.time() + 1))
        return fail(429, headers={"X-RateLimit-Reset": reset[0] * 1000}) if time.time() < reset[0] else maze(seen)

    with Server(handler) as server:
        result = agent_at(server).search("Go.")
    assert_clean(result)
    assert result.faults == {"rate_limit": 1}


def test_under_a_long_pause_the_fallback_answers_or_the_error_says_why():
    busy = fail(429, headers={"Retry-After": 60})
    with Server(lambda seen: busy if seen.body["model"] == "gpt-4o" else maze(seen)) as server:
        assert_clean(agent_at(server, {"fallback_models": ["spare"]}, budget=Budget(seconds=50)).search("Go."))
        with pytest.raises(errors.RateLimitError, match="waited"):
            agent_at(server, budget=Budget(seconds=1)).search("Go.")
    assert [seen.body["model"] for seen in server.requests].count("gpt-4o") == 1


class Bill:
    """Bills a token for each digit and each sign in numbers, 2.5 characters a token otherwise, and all of the cap."""

    def __init__(self, respond):
        self.respond, self.tokens = respond, []

    def __call__(self, seen):
        text = "".join(seen.texts) + json.dumps(seen.functions)
        dense = sum(map(len, re.findall(r"\d[\d ,.]*", text)))
        read = dense + math.ceil((len(text) - dense) / 2.5)
        written = seen.body.get("max_completion_tokens") or seen.body["max_tokens"]
        self.tokens.append(read + written)
        return self.respond(seen, {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written})


def test_a_request_that_is_billed_and_dropped_counts():
    bill = Bill(lambda seen, usage: DROP)
    with Server(bill) as server, pytest.raises(errors.TransientError):
        agent_at(server, budget=Budget(tokens=20_000)).search("Go.")
    assert 15_000 < sum(bill.tokens) <= 20_000


@pytest.mark.parametrize(
    "task",
    [" ".join(random.Random(0).choices("0123456789", k=5000)), "The ferry leaves when the tide turns. " * 270],
    ids=["numbers", "english"],
)
@pytest.mark.parametrize("tokens", [12_000, 30_000])
def test_dense_input_does_not_pass_the_budget(task, tokens):
    bill = Bill(lambda seen, usage: call(seen.function, maze(seen), usage=usage))
    with Server(bill) as server:
        result = agent_at(server, budget=Budget(tokens=tokens)).search(task)
    assert result.stop_reason == "budget"
    assert 0 < result.usage["total_tokens"] == sum(bill.tokens) <= tokens


def test_reasoning_that_fills_a_lowered_cap_ends_on_the_budget():
    said = "Could not finish the message because max_tokens or model output limit was reached. Please try again."
    with Server(lambda seen: fail(400, said, type="invalid_request_error")) as server:
        result = agent_at(server, model_name="gpt-5.4", budget=Budget(tokens=3000)).search("Go.")
    assert (result.stop_reason, len(server.requests)) == ("budget", 2)  # The second is the one kept for the answer.


def answer_to(response):
    with Server(lambda seen: response if seen.function == "FinalAnswer" else maze(seen)) as server:
        return agent_at(server).search("Go.").answer


def test_an_answer_arrives_as_it_was_written():
    assert answer_to(call("FinalAnswer", r'{"answer": "$x \neq 0$"}')) == r"$x \neq 0$"
    glm = "<tool_call>FinalAnswer<arg_key>answer</arg_key><arg_value>42</arg_value></tool_call>"
    assert answer_to(say(f'<think>{{"answer": "41"}}</think>{glm}')) == "42"


DRAFT = '{"answer": "41"}'


def test_a_server_that_files_every_reply_as_thinking_is_told_of():
    misfiled = completion({"content": "", "reasoning_content": DRAFT})
    with Server(lambda seen: misfiled) as server, pytest.raises(errors.ModelError, match=r"reasoning_content.*parser"):
        agent_at(server).search("Go.")
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    "message",
    [
        {"content": None, "reasoning_content": DRAFT},
        {"content": "", "reasoning": DRAFT},
        {"content": [{"type": "thinking", "thinking": [{"type": "text", "text": DRAFT}]}]},
    ],
)
def test_thinking_in_a_field_of_its_own_is_never_the_answer(message):
    with pytest.raises(errors.CallFailedError):
        answer_to(completion(message))
