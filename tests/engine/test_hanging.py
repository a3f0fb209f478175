"""One function that never returns costs one step, or one search, and nothing else."""

import asyncio
import threading

import pytest

from swarms_tot import Budget, Verdict
from swarms_tot.engine import Search, Settings
from swarms_tot.errors import CallbackError, SettingsError
from swarms_tot.models import FunctionCall
from swarms_tot.testing import ScriptedModel
from tests.support.searching import ALGORITHMS, find, nodes, search

STEPS = ["loops", "right", "wrong"]


@pytest.fixture
def hang():
    released = threading.Event()
    yield lambda: released.wait(60)
    released.set()


def propose(task, steps):
    return STEPS


def verifier_that(hang):
    def verify(task, steps):
        if steps[-1] == "loops":
            hang()
        return Verdict.solved() if steps[-1] == "right" else Verdict.invalid("No.")

    return verify


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_an_overrun_fails_one_step_and_frees_the_only_worker(hang, algorithm):
    rules = {"generator": propose, "verifier": verifier_that(hang), "evaluator": lambda task, steps: 0.5}
    result = search(**rules, search_algorithm=algorithm, check_timeout=0.2, max_workers=1)
    assert (result.answer, result.verified, result.stop_reason) == ("right", True, "solved")
    assert find(result, "loops").reason == "verifier took longer than check_timeout (0.2 s)."
    assert find(result, "wrong").reason == "No."  # Its wait for the worker did not count.


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_verified_sibling_is_returned_at_the_time_limit(hang, algorithm):
    model = ScriptedModel(propose=lambda steps: STEPS, rate=lambda steps: 0.5)
    result = search(model=model, verifier=verifier_that(hang), search_algorithm=algorithm, budget=Budget(seconds=0.6))
    assert (result.answer, result.steps, result.verified) == ("right", ["right"], True)


@pytest.mark.parametrize("slot", ["check_answer", "evaluator", "heuristic", "step_cost"])
def test_each_kind_of_check_has_the_timeout(hang, slot):
    def function(task, given):
        if "loops" in given:
            hang()
        return "right" in given if slot == "check_answer" else float("right" in given)

    rules = {"generator": propose, "evaluator": lambda task, steps: float("loops" in steps), slot: function}
    if slot == "heuristic":
        rules["verifier"] = lambda task, steps: Verdict.valid()
    depth = 2 if slot == "heuristic" else 1
    result = search(**rules, search_algorithm="astar", max_depth=depth, check_timeout=0.2, num_solutions=3)
    assert find(result, "loops").pruned
    assert find(result, "loops").reason == f"{slot} took longer than check_timeout (0.2 s)."


def test_an_objective_that_overruns_refuses_its_candidate(hang):
    drafts = iter(["loops", "7"])
    result = search(
        search_algorithm="refine",
        generator=lambda task, steps: [next(drafts, "7")],
        maximize=lambda task, answer: hang() if answer == "loops" else int(answer),
        good_enough=7,
        check_timeout=0.2,
    )
    assert result.answer == "7"
    assert "maximize took longer" in nodes(result)[1].reason


def test_the_model_is_told_that_its_tool_overran(hang):
    def look_up() -> str:
        """Never answers."""
        return hang()

    def respond(request):
        if request.role == "generator" and "check_timeout" not in request.prompt:
            return FunctionCall("look_up", "{}")
        return None

    result = search(model=ScriptedModel(respond=respond), tools=[look_up], max_depth=1, check_timeout=0.2)
    (call,) = result.best_node.tool_calls
    assert result.solved and call.failed


def test_an_async_check_is_cancelled_and_a_timeout_of_its_own_is_an_error():
    cancelled = []

    async def verify(task, steps):
        try:
            await asyncio.sleep(60)
        finally:
            cancelled.append(steps[-1])

    async def gives_up(task, steps):
        raise TimeoutError("the database")

    rules = {"generator": propose, "evaluation_strategy": "none", "check_timeout": 0.1}
    assert not search(**rules, verifier=verify).solved
    assert sorted(cancelled) == STEPS
    with pytest.raises(CallbackError, match="the database"):
        search(**rules, verifier=gives_up)


def hanging_late(hang, **settings):
    """The verifier has long proved quick when it hangs."""
    calls = iter(range(10_000))

    def verify(task, steps):
        if next(calls) == 500:
            hang()
        return Verdict.solved() if "".join(steps) == "cccccc" else Verdict.valid()

    rules = {"generator": lambda task, steps: list("abc"), "verifier": verify, "evaluation_strategy": "none"}
    return {**rules, "max_depth": 6, "breadth": 1000, **settings}


def test_a_quick_function_that_then_hangs_outlasts_no_limit(hang):
    result = search(**hanging_late(hang, check_timeout=1))
    assert sum("check_timeout" in (node.reason or "") for node in nodes(result)) == 1
    assert search(**hanging_late(hang, budget=Budget(seconds=1))).seconds < 30


def test_a_hung_search_freezes_no_other_on_its_loop_and_can_be_cancelled(hang):
    async def side_by_side():
        reached = threading.Event()
        hung = Search(Settings(**hanging_late(lambda: reached.set() or hang())), "One.")
        running = asyncio.create_task(hung.run())
        await asyncio.to_thread(reached.wait)
        other = await Search(Settings(**hanging_late(lambda: None)), "Two.").run()
        assert other.verified and not running.done()
        running.cancel()
        await asyncio.wait([running])
        assert hung.result.stop_reason == "cancelled"

    asyncio.run(side_by_side())


@pytest.mark.parametrize("seconds", [0, -1, "5", True, float("inf")])
def test_a_timeout_is_a_positive_number(seconds):
    with pytest.raises(SettingsError, match="check_timeout"):
        search(generator=propose, check_timeout=seconds)
