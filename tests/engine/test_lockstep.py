"""`lockstep=False`: each reply is acted on as it lands."""

import asyncio
import json
import random
import subprocess
import sys
from pathlib import Path

import hypothesis
import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarms_tot import Budget, Verdict
from swarms_tot.engine import Settings
from swarms_tot.errors import SettingsError
from swarms_tot.testing import ScriptedModel, paths_in
from tests.engine.test_strategies import distances_to, graphs
from tests.support.searching import PERSISTENT, Lock, search

LOCK = Lock("cbca", noise=0.15, seed=1)
LOOSE = {"lockstep": False, "breadth": 4, "max_depth": 4}
each_algorithm = pytest.mark.parametrize("algorithm", PERSISTENT)


def key(request):
    return json.dumps([request.prompt, request.sample])


def uneven(seed):
    """Replies land in an order that the seed decides."""

    async def respond(request):
        for _ in range(random.Random(f"{seed}{key(request)}").choice([0, 3, 20, 200])):
            await asyncio.sleep(0)

    return respond


@pytest.mark.parametrize("algorithm", ["bfs", "dfs"])
def test_an_algorithm_that_needs_whole_levels_says_so(algorithm):
    with pytest.raises(SettingsError, match=rf"lockstep=False does not suit {algorithm}.*best_first"):
        Settings(search_algorithm=algorithm, lockstep=False)


@each_algorithm
def test_a_call_that_never_ends_holds_nothing_up_and_is_cancelled(algorithm):
    events = []

    async def respond(request):
        if paths_in(request) == [("a",)] and request.role == "generator":
            await asyncio.Event().wait()

    lock = Lock("cbca")
    model = lock.model(respond=respond, rate=lambda steps: 0.9 if steps == ("a",) else lock.rate(steps))
    settings = {"verifier": lock.verify, "search_algorithm": algorithm, "on_event": events.append}
    result = search(model=model, budget=Budget(seconds=3 if algorithm == "astar" else 60), **LOOSE, **settings)
    assert result.verified
    assert "cancelled" in [event.fault for event in events if event.type == "call_finished"]
    assert result.llm_calls == len(model.requests)
    if algorithm != "astar":  # It cannot know that the path is the cheapest.
        assert result.stop_reason == "solved"


@pytest.mark.parametrize("role", ["generator", "evaluator"])
def test_best_first_does_not_wait_even_for_a_call_on_the_only_right_path(role):
    async def respond(request):
        if (request.role, paths_in(request), request.sample) == (role, [("c",)], 0):
            await asyncio.Event().wait()
        return {"thoughts": list("abc")} if request.role == "generator" else None

    result = search(model=LOCK.model(respond=respond), verifier=LOCK.verify, search_algorithm="best_first", **LOOSE)
    assert (result.answer, result.stop_reason) == ("cbca", "solved")


def test_a_check_that_never_ends_holds_nothing_up():
    async def check(task, answer):
        if answer == "a":
            await asyncio.Event().wait()
        return answer == "c"

    result = search(model=Lock().model(), check_answer=check, search_algorithm="best_first", **LOOSE | {"max_depth": 1})
    assert (result.answer, result.verified) == ("c", True)


@given(
    algorithm=st.sampled_from(PERSISTENT),
    calls=st.integers(0, 40),
    seed=st.integers(),
    evaluation=st.sampled_from(["value", "batch", "vote"]),
    checker=st.sampled_from([{}, {"verifier": LOCK.verify}, {"check_answer": lambda task, answer: answer == "cbca"}]),
)
def test_the_budget_holds_and_a_checkpoint_gives_the_same_tree_for_nothing(
    tmp_path_factory, algorithm, calls, seed, evaluation, checker
):
    path = tmp_path_factory.mktemp("loose") / "search.ckpt"
    settings = {
        "search_algorithm": algorithm,
        "evaluation_strategy": evaluation,
        "checkpoint": path,
        **LOOSE,
        **checker,
    }
    model = LOCK.model(respond=uneven(seed))
    first = search(model=model, budget=Budget(calls=calls), **settings)
    assert len(model.requests) <= first.llm_calls <= calls
    assert not first.verified or first.answer == "cbca"
    model = LOCK.model(respond=uneven(seed + 1))
    again = search(model=model, budget=Budget(calls=calls), **settings)
    shapes = [[(n.id, n.content, n.status, n.score) for n in result.root.walk()] for result in (first, again)]
    assert (shapes[0], again.answer, model.requests) == (shapes[1], first.answer, [])


def test_a_node_that_two_rounds_come_to_finish_gets_one_second_look():
    model = LOCK.model(respond=uneven(-28))
    assert search(model=model, search_algorithm="best_first", evaluation_strategy="vote", **LOOSE).solved
    asked = [key(request) for request in model.requests if paths_in(request) == [tuple("cbca")] and request.sample]
    assert len(asked) == len(set(asked)) > 0


KILLED = """
import os, sys
from concurrent.futures import Future
from swarms_tot.threads import CallQueue
from tests.engine.test_lockstep import LOCK, LOOSE, key, search, uneven

# Writes end at once, so that the seed decides what the kill finds on disk, and not a thread's turn.
def at_once(queue, function, *arguments):
    future = Future()
    future.set_result(function(*arguments))
    return future
CallQueue.submit = at_once

path, algorithm = sys.argv[1:]
def note(event):
    if event.type == "node_added":
        print(event.id, event.parent_id, event.content, file=sys.stderr, flush=True)
    if event.type == "call_started" and event.id == 11:
        os.kill(os.getpid(), 9)
async def respond(request):
    await uneven(0)(request)
    print(key(request), flush=True)
search(model=LOCK.model(respond=respond), checkpoint=path, search_algorithm=algorithm, on_event=note, **LOOSE)
"""


@each_algorithm
def test_after_a_kill_only_calls_in_flight_are_paid_again(algorithm, tmp_path):
    path = tmp_path / "search.ckpt"
    command = [sys.executable, "-c", KILLED, path, algorithm]
    killed = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert killed.returncode == -9, killed.stderr
    answered, model = killed.stdout.splitlines(), LOCK.model(respond=uneven(1))
    resumed = search(model=model, checkpoint=path, search_algorithm=algorithm, **LOOSE)
    assert resumed.solved
    assert len(set(answered) & set(map(key, model.requests))) <= LOOSE["breadth"] < len(answered)
    grown = killed.stderr.splitlines()[:-3]  # The last ask's nodes may have come after the last save.
    assert len(grown) >= 3
    assert set(grown) <= {f"{node.id} {node.parent.id} {node.content}" for node in resumed.root.walk() if node.parent}


@each_algorithm
def test_a_checker_that_says_something_new_takes_a_resumed_search_elsewhere(algorithm, tmp_path):
    settings = {"search_algorithm": algorithm, "checkpoint": tmp_path / "search.ckpt", **LOOSE}
    search(model=LOCK.model(respond=uneven(0)), verifier=LOCK.verify, **settings)

    def verify(task, steps):
        return Verdict.invalid() if steps[0] == "c" else Verdict.solved() if len(steps) == 4 else Verdict.valid()

    assert search(model=LOCK.model(), verifier=verify, **settings).steps[0] != "c"


@hypothesis.settings(max_examples=40)
@given(graphs, st.integers())
def test_astar_still_finds_a_cheapest_path(edges, seed):
    def here(steps):
        return int(steps[-1]) if steps else 0

    result = search(
        model=ScriptedModel(propose=lambda steps: [str(b) for a, b in edges if a == here(steps)], respond=uneven(seed)),
        verifier=lambda task, steps: Verdict.solved() if here(steps) == 7 else Verdict.valid(state=here(steps)),
        step_cost=lambda task, steps: edges[here(steps[:-1]), here(steps)],
        search_algorithm="astar",
        evaluation_strategy="none",
        num_thoughts=8,
        **LOOSE | {"max_depth": 12},
    )
    assert (result.best_node.path_cost if result.solved else None) == distances_to(7, edges).get(0)


def test_an_answer_that_is_still_being_checked_is_in_no_question(tmp_path):
    """When it was written is not in the checkpoint, so a resumed search would ask something else."""
    settings = {"search_algorithm": "mcts", "checkpoint": tmp_path / "search.ckpt", **LOOSE | {"max_depth": 1}}

    async def check(task, answer):
        await asyncio.sleep(0.05 if answer.endswith("way 1") else 0)
        return False

    search(model=ScriptedModel(), check_answer=check, max_expansions=4, evaluation_strategy="none", **settings)
    model = ScriptedModel()
    search(model=model, check_answer=check, max_expansions=4, evaluation_strategy="none", **settings)
    assert model.requests == []


@pytest.mark.parametrize("usd", [0.2, 0.25, 0.3, 0.35])
def test_the_calls_that_are_cancelled_leave_the_answer_its_share_of_the_budget(usd):
    report = "word " * 1500 + "end"
    for seed in range(5):
        model = ScriptedModel(respond=uneven(seed), price=(2.5, 15), answer=lambda steps: report)
        result = search(model=model, search_algorithm="best_first", budget=Budget(usd=usd), **LOOSE | {"breadth": 8})
        assert (result.stop_reason, result.answer) == ("solved", report)
