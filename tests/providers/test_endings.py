"""Why a reply ended, what a failure may have cost, and how long a provider asks us to wait."""

import socket
import time
from datetime import UTC, datetime
from email.utils import formatdate

import pytest

from swarms_tot import errors
from swarms_tot.tree import Usage
from tests.providers.helpers import GEMINI_CALL, agent_at, answer_in, complete, exchange, gemini, model_at
from tests.support.server import DROP, KEY, USAGE, Response, Server, call, claude, completion, fail, say


def failure(response, name="gpt-4o"):
    with pytest.raises(errors.ModelError) as caught:
        exchange(name, response)
    return caught.value


@pytest.mark.parametrize("reason", ["stop", "tool_calls", "eos", "end_turn", "STOP", None, ""])
def test_a_reason_that_means_finished(reason):
    assert answer_in(exchange("gpt-4o", call("FinalAnswer", {"answer": "42"}, reason))[1]) == "42"


@pytest.mark.parametrize(
    ("name", "response", "reason"),
    [
        *(
            ("glm", call("FinalAnswer", {"answer": "The ans"}, reason), reason)
            for reason in ("sensitive", "network_error", "content_filter", "abort", "never_heard_of")
        ),
        *(("claude-x", claude(stop_reason=reason), reason) for reason in ("pause_turn", "never_heard_of")),
        *(("gemini/g", gemini(GEMINI_CALL, finish=reason), reason) for reason in ("SAFETY", "OTHER", "NEVER_HEARD_OF")),
    ],
)
def test_any_other_reason_is_named_and_its_tokens_count(name, response, reason):
    error = failure(response, name)
    assert isinstance(error, errors.InvalidReplyError | errors.TransientError)
    assert reason.lower() in str(error).lower() and error.usage.output_tokens >= 20


@pytest.mark.parametrize(
    ("name", "response"),
    [
        ("claude-x", claude(stop_reason="max_tokens")),
        ("gemini/g", gemini(GEMINI_CALL, finish="MAX_TOKENS")),
        ("gemini/g", gemini(finish="MAX_TOKENS")),
    ],
)
def test_a_reply_that_fills_the_cap_is_cut_off(name, response):
    _, reply = exchange(name, response)
    assert reply.truncated and reply.usage.input_tokens == 10


WHY = "That concerns lock picking"
BLOCKED = {"promptFeedback": {"blockReason": "OTHER", "blockReasonMessage": WHY}}
REFUSED = [{"type": "message", "content": [{"type": "refusal", "refusal": WHY}]}]


@pytest.mark.parametrize(
    ("name", "response", "requests"),
    [
        ("gpt-4o", completion({"content": None, "refusal": f"{WHY} {KEY}"}), 2),
        ("o3-pro", Response({"status": "completed", "output": REFUSED, "usage": USAGE}), 2),
        ("claude-x", claude(stop_reason="refusal", stop_details={"type": "refusal", "explanation": WHY}), 2),
        ("claude-x", claude({"type": "text", "text": WHY}, stop_reason="refusal"), 2),
        ("gemini/g", Response(BLOCKED | {"usageMetadata": {"promptTokenCount": 10}}), 2),
        ("gemini/g", gemini(finish="MALFORMED_FUNCTION_CALL", finishMessage=WHY), 4),
    ],
)
def test_a_search_that_is_refused_gives_the_providers_explanation(name, response, requests):
    with Server(lambda seen: response) as server, pytest.raises(errors.CallFailedError, match=WHY) as caught:
        agent_at(server, model_name=name).search("Go.")
    assert "max_tokens" not in str(caught.value) and KEY not in str(caught.value)
    assert len(server.requests) == requests
    assert caught.value.result.usage["input_tokens"] >= 10 * requests


def test_reasoning_that_fills_the_cap():
    said = "Could not finish the message because max_tokens or model output limit was reached. Please try again."
    error = failure(fail(400, said), "gpt-5.4")
    assert type(error) is errors.OutputCapError and error.maybe_billed


@pytest.mark.parametrize(
    ("response", "maybe_billed"),
    [
        (DROP, True),
        (Response('{"choices": [{"mess'), True),
        (Response("{", headers={"Content-Length": 99, "Connection": "close"}), True),
        (fail(200, "Upstream failed", code=502), True),
        (fail(502, "The upstream hung up"), True),
        (fail(504), True),
        (fail(200, "Slow down", code=429), False),
        (fail(429), False),
        (fail(500), False),
        (fail(400), False),
    ],
)
def test_a_failure_says_whether_it_may_have_been_billed(response, maybe_billed):
    error = failure(response)
    assert (error.maybe_billed, error.usage) == (maybe_billed, None)


def test_a_failure_with_a_count_gives_it():
    assert failure(Response({"error": {"code": 502}, "usage": USAGE})).usage == Usage(100, 20)


def test_what_was_never_sent_was_not_billed():
    with Server() as server, socket.socket() as deaf, pytest.raises(errors.UnreachableError) as caught:
        deaf.bind(("127.0.0.1", 0))
        complete(model_at(server, llm_base_url=f"http://127.0.0.1:{deaf.getsockname()[1]}/v1"))
    assert not caught.value.maybe_billed


THEN = 1_700_000_000
"""The server's clock, which is far from ours."""


def limited(headers, *words, **details):
    return fail(429, *words, headers={"Date": formatdate(THEN, usegmt=True), **headers}, **details)


def limits(prefix, **limits):
    """Headers for several limits, each with what remains of it and when it is reset."""
    pairs = ((kind, zip(("remaining", "reset"), pair, strict=True)) for kind, pair in limits.items())
    return {prefix.format(what=what, kind=kind): value for kind, pair in pairs for what, value in pair}


def iso(seconds):
    return datetime.fromtimestamp(THEN + seconds, UTC).isoformat().replace("+00:00", "Z")


@pytest.mark.parametrize(
    ("response", "seconds"),
    [
        (limited({"retry-after-ms": "1500", "Retry-After": "2"}), 1.5),
        (limited({"Retry-After": formatdate(THEN + 100, usegmt=True)}), 100),
        (limited({"Retry-After": "3", "X-RateLimit-Reset": "50"}), 3),
        (limited({}, "You exceeded your current quota", details=[{"retryDelay": "40s"}]), 40),
        (limited({}, "Rate limit reached. Please try again in 1m2.5s."), 62.5),
        (limited({}, "Please retry after 7 seconds."), 7),
        (limited({"X-RateLimit-Reset": "20"}), 20),
        (limited({"X-RateLimit-Reset": THEN + 20}), 20),
        (limited({"X-RateLimit-Reset": (THEN + 20) * 1000}), 20),
        (limited({"X-RateLimit-Reset": THEN - 5}), 0),
        (limited({}, metadata={"headers": {"X-RateLimit-Reset": str((THEN + 20) * 1000)}}), 20),
        (limited({"RateLimit": '"api";r=0;t=30'}), 30),
        (limited(limits("x-ratelimit-{what}-{kind}", requests=(0, "1m30s"), tokens=(900, "20ms"))), 90),
        (limited(limits("x-ratelimit-{what}-{kind}", requests=(900, "2h59m"), tokens=(12, "7.5s"))), 7.5),
        (limited(limits("anthropic-ratelimit-{kind}-{what}", requests=(4, iso(2)), tokens=(0, iso(40)))), 40),
        (limited({"Retry-After": "nan"}), None),
        (limited({"Retry-After": "soon", "X-RateLimit-Reset": "9" * 400}), None),
        (fail(503, headers={"X-RateLimit-Reset": "20"}), None),
    ],
)
def test_the_ways_of_saying_how_long_to_wait(response, seconds):
    assert failure(response).retry_after == seconds


def test_a_reset_time_from_a_server_that_gives_no_date():
    assert failure(fail(429, headers={"X-RateLimit-Reset": int(time.time()) + 200})).retry_after == pytest.approx(
        200, abs=60
    )


def with_choice(response, **fields):
    response.body["choices"][0].update(fields)
    return response


WHOLE = "FinalAnswer", {"answer": "The ans"}
FLAGGED = [{"category": "HARM_CATEGORY_HARASSMENT", "blocked": True}]


@pytest.mark.parametrize(
    ("name", "response", "explanation"),
    [
        ("a/b", with_choice(call(*WHOLE), native_finish_reason="sensitive"), "sensitive"),
        ("a/b", with_choice(call(*WHOLE), provider_specific_fields={"native_finish_reason": "refusal"}), "refus"),
        ("a/b", with_choice(say("", "error"), native_finish_reason="MALFORMED_FUNCTION_CALL"), "MALFORMED"),
        ("a/b", completion({"content": [{"type": "refusal", "refusal": "No locks."}]}), "No locks"),
        ("a/b", with_choice(say("", "content_filter"), content_filter_results={"hate": {"filtered": True}}), "hate"),
        ("a/b", Response({"base_resp": {"status_code": 1008, "status_msg": "insufficient balance"}}), "balance"),
        ("gemini/g", gemini(finish="SAFETY", safetyRatings=FLAGGED), "HARASSMENT"),
    ],
)
def test_the_explanation_is_found_whichever_field_holds_it(name, response, explanation):
    assert explanation in str(failure(response, name))


def test_a_gateways_stop_does_not_hide_a_cut():
    assert exchange("a/b", with_choice(call(*WHOLE), native_finish_reason="MAX_TOKENS"))[1].truncated
    assert not exchange("a/b", with_choice(call(*WHOLE), native_finish_reason="normal"))[1].truncated


def test_a_stopped_reply_is_not_blamed_on_function_calling():
    with Server(lambda seen: say("", "sensitive")) as server, pytest.raises(errors.ModelError, match="Reword the task"):
        agent_at(server).search("Go.")


@pytest.mark.parametrize("kind", ["reasoning", "reasoning_text", "thinking", "redacted_thinking"])
def test_a_part_of_the_content_that_is_thinking_is_never_the_answer(kind):
    draft, final = {"type": kind, "text": '{"answer": "41"}'}, {"type": "text", "text": '{"answer": "42"}'}
    assert answer_in(exchange("a/b", say([final, draft]))[1]) == "42"
    assert exchange("a/b", say([draft]))[1].text == ""
