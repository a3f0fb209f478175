import asyncio
import itertools
import multiprocessing
import os
import sys
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial

import pytest

from swarms_tot import Budget, TreeOfThoughtsError, Verdict
from swarms_tot.batch import CUT_SHORT, NOT_REACHED, search_many
from swarms_tot.engine import Settings
from swarms_tot.errors import CallTimeoutError, SettingsError
from swarms_tot.testing import ScriptedModel
from tests.batch import rules

CALLS = 21
"""What one search makes with these settings."""


def scripted(model=None, **changes):
    return Settings(model=model or rules.sendable(), **{"max_expansions": 5, **changes})


def tasks(count):
    return [f"Task {number}" for number in range(count)]


def in_order(finished):
    pairs = sorted(finished, key=lambda pair: pair[0])
    assert [index for index, _ in pairs] == list(range(len(pairs)))
    return [result for _, result in pairs]


@pytest.fixture(params=["loop", "threads"])
def executor(request):
    with ThreadPoolExecutor(3) as pool:
        yield pool if request.param == "threads" else None


@pytest.fixture(scope="module")
def processes():
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        yield pool


class Gauge:
    """Counts the requests in flight. Those for ratings, which come several at a time, wait until `enough` have met."""

    def __init__(self, enough):
        self._enough = enough
        self.now = self.peak = 0
        self._lock = threading.Lock()

    async def __call__(self, request):
        with self._lock:
            self.now += 1
            self.peak = max(self.peak, self.now)
        await rules.eventually(lambda: request.role != "evaluator" or self.peak >= self._enough)
        await asyncio.sleep(0.01)
        with self._lock:
            self.now -= 1


def test_a_failed_task_does_not_stop_the_rest(executor):
    def verifier(task, steps):
        if task == "exit":
            sys.exit("gone")
        return Verdict.solved(answer=1 / int(task))

    given = ["1", "0", "", None, "exit", "4"]
    results = in_order(search_many(scripted(verifier=verifier), given, executor=executor))
    assert [result.stop_reason for result in results] == ["solved", *["error"] * 4, "solved"]
    assert "ZeroDivisionError" in results[1].error and results[1].llm_calls == 1
    assert "not empty" in results[2].error
    assert results[5].answer == "0.25" and results[5].error is None


def test_results_come_as_they_finish():
    async def respond(request):
        await rules.eventually(lambda: order or "slow" not in request.prompt)

    order = []
    for index, _ in search_many(scripted(ScriptedModel(respond=respond)), ["slow", "quick"]):
        order.append(index)
    assert order == [1, 0]


def test_tasks_are_read_lazily(executor):
    numbers = itertools.count()
    finished = search_many(scripted(), (f"Task {n}" for n in numbers), executor=executor, max_in_flight=4)
    assert len(list(itertools.islice(finished, 6))) == 6
    finished.close()
    assert next(numbers) <= 10


@pytest.mark.parametrize("count", [2, 9])
def test_one_limit_on_requests_is_reached_and_kept(executor, count):
    gauge = Gauge(6)
    settings = scripted(ScriptedModel(respond=gauge))
    results = in_order(search_many(settings, tasks(count), executor=executor, max_in_flight=6))
    assert gauge.peak == 6
    assert [result.llm_calls for result in results] == [CALLS] * count


@pytest.mark.parametrize(
    ("budget", "spent"),
    [
        (Budget(calls=100), lambda result: result.llm_calls),
        (Budget(tokens=60_000), lambda result: result.usage["total_tokens"]),
        (Budget(usd=0.06), lambda result: result.cost_usd),
    ],
)
def test_a_budget_is_kept_and_goes_to_whole_tasks(executor, budget, spent):
    limit = budget.calls or budget.tokens or budget.usd
    results = in_order(search_many(scripted(), tasks(30), executor=executor, budget=budget))
    whole = [result for result in results if result.error is None]
    assert len(results) == 30 and sum(map(spent, results)) <= limit
    assert 0 <= limit // spent(whole[0]) - len(whole) <= (not budget.calls)  # The last keeps room for its answer.
    assert all(result.llm_calls == CALLS for result in whole)
    assert [result.error for result in results].count(CUT_SHORT) <= 1
    assert (results[-1].stop_reason, results[-1].error, results[-1].llm_calls) == ("budget", NOT_REACHED, 0)


def test_a_dear_task_borrows_again_and_pays_for_nothing_twice(executor):
    def verifier(task, steps):
        return Verdict.solved() if len(steps) == int(task) else Verdict.valid()

    model = ScriptedModel()
    settings = Settings(
        model=model, verifier=verifier, evaluation_strategy="none", search_algorithm="dfs", num_thoughts=1, max_depth=50
    )
    depths = [1] * 10 + [40] + [1] * 10
    results = in_order(
        search_many(settings, map(str, depths), executor=executor, budget=Budget(calls=sum(depths) + 10))
    )
    assert all(result.verified for result in results)
    assert [result.usage_by_role["generator"]["calls"] for result in results] == depths
    assert sum(request.role == "generator" for request in model.requests) == sum(depths)


@pytest.mark.parametrize("overall", [Budget(calls=15), Budget(usd=5), Budget(tokens=10**6, seconds=60)])
def test_a_search_that_meets_its_own_budget_is_finished(overall):
    results = in_order(search_many(scripted(budget=Budget(calls=5)), tasks(3), budget=overall))
    assert [(r.stop_reason, r.error, r.llm_calls) for r in results] == [("budget", None, 5)] * 3


def test_a_request_with_no_reply_counts_at_its_worst():
    def respond(request):
        raise CallTimeoutError("No reply.")

    model = ScriptedModel(respond=respond)
    settings = scripted(model, agent_kwargs={"retry_attempts": 0})
    list(search_many(settings, tasks(20), budget=Budget(tokens=20_000)))
    assert 0 < sum(model.count_tokens(request) + request.max_tokens for request in model.requests) <= 20_000


def test_seconds_end_the_batch(executor):
    settings = scripted(ScriptedModel(latency=600))
    results = in_order(search_many(settings, tasks(5), executor=executor, max_in_flight=2, budget=Budget(seconds=2)))
    assert [result.error for result in results] == [CUT_SHORT] * 2 + [NOT_REACHED] * 3


def test_closing_stops_the_work(executor):
    hanging = set()

    async def respond(request):
        if "hang" in request.prompt:
            hanging.add(id(request))
            try:
                await asyncio.sleep(600)
            finally:
                hanging.remove(id(request))
        await rules.eventually(lambda: len(hanging) == 2)

    settings = scripted(ScriptedModel(respond=respond))
    finished = search_many(settings, ["hang", "hang", "quick"], executor=executor)
    assert next(finished)[0] == 2 and len(hanging) == 2
    finished.close()
    assert not hanging


def test_work_in_flight_comes_in_before_the_readers_error():
    def broken():
        yield from tasks(2)
        raise OSError("The disk is gone.")

    finished = search_many(scripted(), broken())
    assert all(result.solved for _, result in itertools.islice(finished, 2))
    with pytest.raises(OSError, match="disk"):
        next(finished)


def test_processes_keep_the_budget(processes):
    results = in_order(search_many(scripted(), tasks(6), executor=processes, budget=Budget(calls=70)))
    assert sum(result.llm_calls for result in results) <= 70
    assert [result.error for result in results] == [None] * 3 + [CUT_SHORT] + [NOT_REACHED] * 2


def test_closing_stops_other_processes(processes, tmp_path):
    settings = scripted(rules.sendable(partial(rules.hang, tmp_path)))
    finished = search_many(settings, ["hang", "quick"], executor=processes)
    assert next(finished)[0] == 1
    rules.until(lambda: (tmp_path / "began").exists())
    finished.close()
    assert (tmp_path / "ended").exists()


def test_a_broken_pool_is_a_clear_error():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        pool.submit(os._exit, 1).exception()
        with pytest.raises(TreeOfThoughtsError, match="takes no more work"):
            list(search_many(scripted(), tasks(2), executor=pool))


def test_what_cannot_be_sent_is_named(processes):
    class Agent:
        agent_name = "Writer"

        def run(self, task):
            return ""

        __call__ = run

    with pytest.raises(SettingsError, match="generator is a swarms Agent"):
        search_many(Settings(generator=Agent()), ["x"], executor=processes)
    with pytest.raises(SettingsError, match="verifier cannot be sent"):
        search_many(scripted(verifier=lambda task, steps: None), ["x"], executor=processes)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({"tasks": "one task"}, "use search"),
        ({"max_in_flight": 0}, "max_in_flight"),
        ({"budget": 5}, "must be a Budget"),
        ({"budget": Budget(usd=1)}, "price"),
        ({"executor": "threads"}, "executor must be"),
    ],
)
def test_bad_arguments_raise_at_once(arguments, complaint):
    with pytest.raises(SettingsError, match=complaint):
        search_many(scripted(ScriptedModel(price=None)), **{"tasks": ["x"], **arguments})
