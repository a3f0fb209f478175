"""Whole searches against a server that misbehaves."""

import itertools
import json
import socket

import pytest

from swarms_tot import Budget, ModelSpec, errors
from tests.providers.helpers import PATH, agent_at, assert_clean, maze
from tests.support.server import DROP, HANG, USAGE, Response, Server, call, completion, fail, say

CLEAN_CALLS = 7


def tool_call(name, arguments):
    return {"function": {"name": name, "arguments": arguments}}


def streamed(name, text):
    deltas = [{"tool_calls": [tool_call(name, text[:9])]}, {"tool_calls": [tool_call(None, text[9:])]}]
    chunks = [{"choices": [{"delta": delta}]} for delta in deltas]
    chunks.append({"choices": [{"delta": {}, "finish_reason": "stop"}], "usage": USAGE})
    body = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks) + "data: [DONE]\n\n"
    return Response(body, headers={"Content-Type": "text/event-stream"})


def stringified(text):
    return {key: json.dumps(v) if isinstance(v, list) else v for key, v in json.loads(text).items()}


HABITS = {
    "clean": call,
    "list as a string": lambda name, text: call(name, stringified(text)),
    "call in the content": lambda name, text: say(f'{{"name": "{name}", "arguments": {text}}}'),
    "thinking": lambda name, text: say(f'<think>maybe {{"score": 0.1}}</think>{text}'),
    "thinking, not opened": lambda name, text: say(f'maybe {{"score": 0.1}}</think>{text}'),
    "fence": lambda name, text: say(f"Use {{braces}} with care. ```json {text} ```"),
    "python": lambda name, text: say(repr(json.loads(text))),
    "arguments as an object": lambda name, text: completion({"tool_calls": [tool_call(name, json.loads(text))]}),
    "no name": lambda name, text: completion({"tool_calls": [tool_call(None, text)]}),
    "twice": lambda name, text: completion({"tool_calls": [tool_call(name, text)] * 2}),
    "old function_call": lambda name, text: completion({"function_call": {"name": name, "arguments": text}}),
    "content in parts": lambda name, text: completion({"content": [{"type": "text", "text": text}]}),
    "odd finish_reason": lambda name, text: call(name, text, finish_reason=None),
    "unasked stream": streamed,
    "keep-alive padding": lambda name, text: Response("\n \n" + json.dumps(call(name, text).body)),
}


@pytest.mark.parametrize("habit", HABITS.values(), ids=HABITS)
def test_a_habit_of_the_provider_costs_nothing(habit, capfd):
    with Server(lambda seen: habit(seen.function, json.dumps(maze(seen)))) as server:
        result = agent_at(server).search("Find the way.")
    assert_clean(result)
    assert (result.llm_calls, len(server.requests), result.faults) == (CLEAN_CALLS, CLEAN_CALLS, {})
    assert result.usage["total_tokens"] == CLEAN_CALLS * USAGE["total_tokens"]
    assert capfd.readouterr() == ("", "")


def once(function, response):
    """The maze, but the first request for this function gets this response."""
    count = itertools.count()
    return lambda seen: response if seen.function == function and not next(count) else maze(seen)


HALF = '{"thoughts": [{"content": "go le'
ACCIDENTS = {
    "cut off": (call("ProposeThoughts", HALF, "length"), "invalid_reply"),
    "cut off, unsaid": (call("ProposeThoughts", HALF), "invalid_reply"),
    "cut off and closed": (call("ProposeThoughts", HALF + '"}]}', "length"), "invalid_reply"),
    "null content": (say(None), "invalid_reply"),
    "no choices, billed": (Response({"choices": [], "usage": USAGE}), "invalid_reply"),
    "unparsed by groq": (fail(400, "Failed", code="tool_use_failed", failed_generation=HALF), "invalid_reply"),
    "no choices": (Response({"choices": []}), "server_error"),
    "empty body": (Response(""), "server_error"),
    "null body": (Response("null"), "server_error"),
    "html 200": (Response("<html>Sign in</html>"), "server_error"),
    "half a body": (Response('{"choices": [{"mess'), "server_error"),
    "bad gzip": (Response("plain", headers={"Content-Encoding": "gzip"}), "server_error"),
    "short body": (Response("{", headers={"Content-Length": 99, "Connection": "close"}), "server_error"),
    "error in a 200": (fail(200, "Upstream failed", code=502), "server_error"),
    "html 502": (Response("<html><h1>502 Bad Gateway</h1></html>", 502), "server_error"),
    "503": (fail(503, "The tools service is overloaded"), "server_error"),
    "529": (fail(529, "Overloaded"), "server_error"),
    "dropped": (DROP, "server_error"),
    "429": (fail(429, "Slow down"), "rate_limit"),
    "429 in a 200": (fail(200, "Slow down", code=429), "rate_limit"),
    "504": (fail(504), "timeout"),
    "no reply": (HANG, "timeout"),
}


@pytest.mark.parametrize(("response", "kind"), ACCIDENTS.values(), ids=ACCIDENTS)
def test_an_accident_costs_one_request(response, kind, capfd):
    with Server(once("ProposeThoughts", response)) as server:
        result = agent_at(server, {"llm_args": {"timeout": 2 if response is HANG else 60}}).search("Go.")
    assert_clean(result)
    assert result.faults == {kind: 1}
    assert result.llm_calls == len(server.requests) == CLEAN_CALLS + 1
    assert "go le'" not in repr(result.to_dict())
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("score", ["NaN", "9", "-3"])
def test_a_bad_score_is_asked_again_with_the_reason(score):
    bad = call("EvaluateThought", f'{{"reasoning": "r", "score": {score}}}')
    with Server(once("EvaluateThought", bad)) as server:
        result = agent_at(server).search("Go.")
    assert_clean(result)
    assert [node.score for node in result.root.children] == [0.1, 0.9]
    assert sum("score: Input should be" in seen.prompt for seen in server.requests) == 1


def test_a_ballot_for_nobody_is_asked_again():
    with Server(once("VoteForThought", {"reasoning": "r", "best_candidate": 7})) as server:
        assert_clean(agent_at(server, evaluation_strategy="vote").search("Go."))
    assert any("best_candidate: Input should be" in seen.prompt for seen in server.requests)


def test_a_step_that_is_never_rated_lives_on():
    def handler(seen):
        about_it = seen.function == "EvaluateThought" and "go left" in seen.prompt and "2. " not in seen.prompt
        return say("Looks good to me.") if about_it else maze(seen)

    with Server(handler) as server:
        result = agent_at(server).search("Go.")
    assert_clean(result)
    assert result.root.children[1].score is None


@pytest.mark.parametrize("usage", [None, {}, {"prompt_tokens": 0, "completion_tokens": 0}, "n/a"])
def test_missing_usage_is_estimated_and_marked(usage):
    with Server(lambda seen: call(seen.function, maze(seen), usage=usage)) as server:
        result = agent_at(server).search("Go.")
    assert_clean(result)
    assert result.usage_estimated and result.usage["output_tokens"] > 0


def test_no_worker_sends_until_retry_after_has_passed():
    with Server(once("EvaluateThought", fail(429, headers={"Retry-After": "1"}))) as server:
        assert_clean(agent_at(server).search("Go."))
    refused, *later = server.requests[1:]
    # The other rating may already have been on its way.
    assert all(seen.time >= refused.time + 1 for seen in later[1:])


FATAL = [
    (fail(401, "Incorrect key"), errors.AuthenticationError, "llm_api_key"),
    (fail(403, "No access"), errors.AuthenticationError, "may use this model"),
    (fail(400, "API key not valid. Pass a valid one."), errors.AuthenticationError, "llm_api_key"),
    (fail(404, "The model `gpt-4o` does not exist"), errors.ModelNotFoundError, "name"),
    (fail(400, "Invalid model name passed in"), errors.ModelNotFoundError, "name"),
    (fail(402, "Pay up"), errors.QuotaError, "credit"),
    (fail(429, "Out", code="insufficient_quota"), errors.QuotaError, "credit"),
    (fail(400, "Your credit balance is too low"), errors.QuotaError, "credit"),
    (fail(429, headers={"Retry-After": "86400"}), errors.QuotaError, "86400"),
    (fail(400, "The maximum context length is 8192; you sent 14290 tokens"), errors.ContextWindowError, "Shorten"),
    (fail(400, "prompt is too long: 214290 tokens > 200000"), errors.ContextWindowError, "Shorten"),
    (fail(500, "the request exceeds the available context size"), errors.ContextWindowError, "Shorten"),
    (Response("<h1>Request Entity Too Large</h1>", 413), errors.ContextWindowError, "Shorten"),
    (Response("", 308, {"Location": "/v2"}), errors.ModelError, "redirects"),
    (fail(400, "Something new\x1b[2J"), errors.ModelError, "Something new"),
]


@pytest.mark.parametrize(("response", "kind", "mend"), FATAL)
def test_a_fatal_error_stops_the_search_and_keeps_the_tree(response, kind, mend, capfd):
    with Server(lambda seen: response if seen.number >= 3 else maze(seen)) as server:
        agent = agent_at(server)
        with pytest.raises(errors.ModelError, match=mend) as caught:
            agent.search("Go.")
    assert type(caught.value) is kind and str(caught.value).isprintable()
    assert [node.content for node in caught.value.result.root.children] == ["go right", PATH[0]]
    assert len(server.requests) == 4
    assert capfd.readouterr() == ("", "")


def test_a_refused_connection_is_tried_twice():
    with Server() as server, socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        agent = agent_at(server, {"llm_base_url": f"http://127.0.0.1:{deaf.getsockname()[1]}/v1"})
        with pytest.raises(errors.UnreachableError, match="base URL") as caught:
            agent.search("Go.")
    assert caught.value.result.llm_calls == 2


@pytest.mark.parametrize("response", [fail(500), say("I would rather not."), fail(400, code="content_filter")])
def test_a_search_in_which_every_call_fails_gives_no_answer(response):
    with Server(lambda seen: response) as server, pytest.raises(errors.ModelError) as caught:
        agent_at(server).search("Go.")
    assert caught.value.result.llm_calls == len(server.requests)


def test_failed_requests_count_against_the_budget():
    with Server(lambda seen: fail(503) if seen.number % 2 else maze(seen)) as server:
        result = agent_at(server, budget=Budget(calls=5)).search("Go.")
    assert result.llm_calls == len(server.requests) == 5


def test_replies_that_never_end_stop_the_search_early_with_advice_for_the_user():
    with (
        Server(lambda seen: say("la " * 1_700_000)) as server,
        pytest.raises(errors.ModelError, match="Set max_tokens"),
    ):
        agent_at(server).search("Go.")
    assert len(server.requests) == 2


@pytest.mark.parametrize("method", ["refine", "consensus"])
@pytest.mark.parametrize("response", [say("Hm."), say("{", "length")])
def test_a_model_that_never_gives_a_usable_reply_is_given_up(method, response):
    with Server(lambda seen: response) as server, pytest.raises(errors.InvalidReplyError):
        agent_at(server, search_algorithm=method).search("Go.")
    assert len(server.requests) == 12


def test_a_huge_response_is_not_read_to_its_end_and_is_asked_for_once_more():
    with Server(lambda seen: Response(b" " * 17 * 2**20)) as server:
        with pytest.raises(errors.ModelError, match=r"16 MiB\. Set max_tokens"):
            agent_at(server).search("Go.")
        assert len(server.requests) == 2


@pytest.mark.parametrize("response", [fail(404), fail(401), fail(503), say("No.")])
@pytest.mark.parametrize("kwargs", [{"fallback_models": ["gpt-4o", "spare"]}, {"fallback_model_name": "spare"}])
def test_a_fallback_takes_over(response, kwargs):
    with Server(lambda seen: response if seen.body["model"] == "gpt-4o" else maze(seen)) as server:
        result = agent_at(server, kwargs | {"retry_attempts": 1}).search("Go.")
    assert_clean(result)
    assert result.llm_calls == len(server.requests)


def test_a_fallback_takes_over_from_a_model_with_no_key():
    with Server(maze) as server:
        kwargs = {"llm_base_url": None, "llm_api_key": None}
        spare = {"fallback_models": [ModelSpec("spare", base_url=server.url)]}
        assert_clean(agent_at(server, kwargs | spare).search("Go."))
