"""Searches that share a model's rate limit."""

import asyncio
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from swarms_tot import Budget
from swarms_tot.calls import retry, throttle
from swarms_tot.calls.pace import pace_of
from swarms_tot.engine import Search, Settings, max_calls
from swarms_tot.errors import AuthenticationError, QuotaError, RateLimitError, TransientError
from swarms_tot.testing import ScriptedModel
from tests.support.limiters import TokenBucket
from tests.support.searching import search

SMALL = {"max_depth": 1, "num_thoughts": 2}
CALLS = 4


def scripted(*errors, name="first", then=None, endpoint=""):
    """Raises these errors in turn, and after them `then`, or else answers with its name."""
    errors = list(errors)

    def respond(request):
        model.times.append(time.monotonic())
        if error := errors.pop(0) if errors else then:
            raise error

    model = ScriptedModel(respond=respond, answer=lambda steps: name)
    model.name, model.endpoint, model.times = name, endpoint, []
    return model


def with_fallback(first, *others, **settings):
    return search(model=first, agent_kwargs={"fallback_models": list(others)}, **SMALL, **settings)


@pytest.fixture
def quick_retries(monkeypatch):
    monkeypatch.setattr(retry, "REFUSAL_WAITS", (0,))
    monkeypatch.setattr(throttle, "FIRST_PAUSE", 0.001)
    monkeypatch.setattr(throttle, "REFUSAL_SECONDS", 0.001)


def test_searches_on_many_threads_share_one_pace():
    bucket, lock = TokenBucket(100, burst=10), threading.Lock()

    def respond(request):
        with lock:
            if wait := bucket.wait(time.monotonic()):
                raise RateLimitError("429", wait)

    models = [ScriptedModel(respond=respond) for _ in range(16)]
    with ThreadPoolExecutor(len(models)) as pool:
        results = list(pool.map(lambda model: search(model=model, **SMALL), models))
    assert all(result.solved and None not in [node.score for node in result.root.children] for result in results)
    assert [result.llm_calls for result in results] == [len(model.requests) for model in models]
    assert sum(result.llm_calls for result in results) < 1.5 * CALLS * len(models)


def test_a_pause_holds_for_the_same_model_and_address_only():
    limited = scripted(RateLimitError("429", 60))
    with pytest.raises(RateLimitError):
        search(model=limited, budget=Budget(seconds=0.3))
    assert pace_of(scripted()).wait() > 50
    assert search(model=scripted(endpoint="elsewhere")).solved
    assert search(model=scripted(name="other")).solved


def test_a_refused_call_goes_first():
    model = scripted(RateLimitError("429", 0.3))

    async def both():
        searches = []
        for task in ("Refused.", "Later."):
            searches.append(asyncio.create_task(Search(Settings(model=model, **SMALL), task).run()))
            while not model.times:
                await asyncio.sleep(0)
        await asyncio.gather(*searches)

    asyncio.run(both())
    assert ["Refused." in request.prompt for request in model.requests[:3]] == [True, True, False]
    assert model.times[1] >= model.times[0] + 0.3


def test_a_refused_call_passes_those_that_waited_before_it():
    async def order():
        pace, gone = pace_of(scripted()), []

        async def go(name, refusals):
            async with pace.turn(refusals, 60):
                gone.append(name)

        with pytest.raises(RateLimitError):
            async with pace.turn(0, 60):
                raise RateLimitError("429", 0.2)
        await asyncio.gather(go("early", 0), go("late", 0), go("refused", 1))
        return gone

    assert asyncio.run(order()) == ["refused", "early", "late"]


def test_a_blocked_event_loop_holds_up_nobody():
    model = scripted(RateLimitError("429", 0.2))

    async def block():
        waiting = asyncio.create_task(Search(Settings(model=model, **SMALL), "First in line.").run())
        while not model.times:
            await asyncio.sleep(0.01)
        with ThreadPoolExecutor(1) as pool:
            assert pool.submit(search, model=model, **SMALL).result(30).solved
        assert (await waiting).solved

    asyncio.run(block())


@pytest.mark.parametrize("error", [RateLimitError("429", 60), TransientError("503", 60)])
def test_the_fallback_answers_while_the_first_model_waits(error):
    first, spare = scripted(error), scripted(name="spare")
    for calls in (CALLS + 1, CALLS):  # The second search finds the pause already there.
        result = with_fallback(first, spare, budget=Budget(seconds=8))
        assert (result.answer, result.stop_reason, result.llm_calls) == ("spare", "solved", calls)
    assert len(first.requests) == 1


def test_calls_in_the_line_turn_to_the_fallback_when_the_pause_grows():
    first, spare = scripted(None, RateLimitError("429", 0.1), None, RateLimitError("429", 60)), scripted(name="spare")
    result = search(model=first, agent_kwargs={"fallback_models": [spare]}, num_thoughts=6, max_depth=1, max_workers=2)
    assert result.answer == "spare"
    assert len(first.requests) == 4


def test_the_first_model_is_back_after_its_pause():
    first, spare = scripted(RateLimitError("429", 0.9)), scripted(name="spare")
    result = with_fallback(first, spare, step_cost=lambda task, steps: time.sleep(0.5) or 1)
    assert (result.answer, spare.requests[0].role) == ("first", "generator")


def test_a_broken_fallback_is_asked_once_and_the_first_model_is_waited_for():
    first, spare = scripted(RateLimitError("429", 0.9)), scripted(name="spare", then=AuthenticationError("no key"))
    assert with_fallback(first, spare).answer == "first"
    assert len(spare.requests) == 1


def test_of_two_models_that_wait_the_sooner_is_waited_for():
    first, spare = scripted(RateLimitError("429", 60)), scripted(RateLimitError("429", 0.9), name="spare")
    assert with_fallback(first, spare).answer == "spare"


def test_a_search_that_only_waited_says_so_and_counts_only_what_it_sent():
    model = scripted(RateLimitError("Slow down.", 60))
    for calls, message in ((1, r"waited for the rate limit of first.*Slow down"), (0, "waited for the rate limit")):
        job = Search(Settings(model=model, budget=Budget(seconds=0.3, tokens=9000)), "Go.")
        with pytest.raises(RateLimitError, match=message):
            asyncio.run(job.run())
        assert (job.result.llm_calls, job.meter.used["calls"], job.meter.used["tokens"]) == (calls, calls, 0)


def test_a_search_that_got_somewhere_before_it_waited_ends_on_its_budget():
    result = search(model=scripted(None, then=RateLimitError("429", 60)), budget=Budget(seconds=0.4))
    assert (result.stop_reason, len(result.root.children)) == ("budget", 3)


def test_a_pause_of_hours_is_not_waited_for():
    with pytest.raises(QuotaError, match="7200"):
        search(model=scripted(RateLimitError("429", 7200)))
    assert with_fallback(scripted(then=RateLimitError("429", 7200)), scripted(name="spare")).answer == "spare"


def test_a_call_that_is_always_refused_keeps_to_its_retries(quick_retries):
    first, spare = (scripted(name=name, then=RateLimitError("429")) for name in ("first", "spare"))
    with pytest.raises(RateLimitError) as raised:
        with_fallback(first, spare)
    assert (len(first.requests), len(spare.requests), raised.value.result.llm_calls) == (6, 6, 12)
    assert max_calls(Settings(model=first, **SMALL)) == 13 * max_calls(Settings(model=first, **SMALL), retries=False)


@pytest.mark.parametrize("calls", range(2, 9))
def test_refused_requests_count_against_the_budget(calls, quick_retries):
    model = scripted(None, *[RateLimitError("429"), None] * 9)
    assert search(model=model, budget=Budget(calls=calls)).llm_calls == len(model.requests) <= calls
