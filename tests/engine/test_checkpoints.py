import asyncio
import json
import random
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import hypothesis
import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarms_tot import Budget, Verdict
from swarms_tot.engine import Search, Settings
from swarms_tot.errors import AuthenticationError, CheckpointError, TransientError
from swarms_tot.models import FunctionCall
from swarms_tot.testing import ScriptedModel, paths_in
from tests.support.searching import ALGORITHMS, Lock, asked, find, search, timeless

ROOT = Path(__file__).parents[2]
LOCK = Lock("cbca", noise=0.15, seed=1)
every_algorithm = pytest.mark.parametrize("algorithm", ALGORITHMS)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "search.ckpt"


def key(request):
    return json.dumps([request.prompt, request.sample])


KILLED = """
import os, random, sys, asyncio
from tests.engine.test_checkpoints import LOCK, key, search

path, algorithm, last = sys.argv[1:]
async def respond(request):
    await asyncio.sleep(random.Random(key(request)).random() / 200)
    print(key(request), flush=True)
    if len(model.requests) >= int(last):
        os.kill(os.getpid(), 9)
model = LOCK.model(respond=respond)
search(model=model, checkpoint=path, search_algorithm=algorithm, max_depth=4, max_workers=3)
"""


@every_algorithm
def test_after_a_kill_only_calls_in_flight_are_paid_again(algorithm, path):
    settings = {"search_algorithm": algorithm, "max_depth": 4, "max_workers": 3}
    clean = search(model=LOCK.model(), **settings)
    command = [sys.executable, "-c", KILLED, path, algorithm, str(clean.llm_calls * 2 // 3)]
    killed = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert killed.returncode == -9, killed.stderr
    model = LOCK.model()
    resumed = search(model=model, checkpoint=path, **settings)
    assert resumed.root.to_dict() == clean.root.to_dict()
    assert resumed.answer == clean.answer
    # A reply is in flight until it is on disk, and no more are in flight than there are workers.
    assert set(killed.stdout.splitlines()[:-3]).isdisjoint(map(key, model.requests))
    assert 1 <= resumed.llm_calls - clean.llm_calls <= 3


@hypothesis.settings(max_examples=20)
@given(algorithm=st.sampled_from(ALGORITHMS), limits=st.lists(st.integers(0, 12), max_size=3))
def test_the_budget_carries_over_and_a_larger_one_goes_on(tmp_path_factory, algorithm, limits):
    path = tmp_path_factory.mktemp("budget") / "search.ckpt"
    settings = {"search_algorithm": algorithm, "max_depth": 4, "verifier": LOCK.verify}
    clean, model = search(model=LOCK.model(), **settings), LOCK.model(answer=lambda steps: "A guess.")
    for calls in sorted(limits):
        result = search(model=model, checkpoint=path, budget=Budget(calls=calls), **settings)
        assert result.llm_calls == len(model.requests) <= calls
    done = search(model=model, checkpoint=path, **settings)
    assert (done.answer, done.root.to_dict()) == (clean.answer, clean.root.to_dict())
    assert len(model.requests) - len(asked(model, "answer")) == clean.llm_calls  # Each short run wrote its answer.


def test_time_carries_over_but_does_not_stop_the_replay(path):
    async def respond(request):
        if request.role != "generator":
            await asyncio.Event().wait()

    first = search(model=ScriptedModel(respond=respond), checkpoint=path, budget=Budget(seconds=1))
    model = ScriptedModel()
    again = search(model=model, checkpoint=path, budget=Budget(seconds=1))
    assert (again.stop_reason, model.requests, again.root.to_dict()) == ("budget", [], first.root.to_dict())
    assert search(model=model, checkpoint=path, budget=Budget(seconds=60)).solved


def test_tools_people_and_random_code_are_not_asked_twice(path):
    used = []

    def look():
        used.append("tool")
        return random.random()

    def review(task, steps, score):
        used.append("review")
        return 0.7 + random.random() / 10

    def rate(task, steps):
        used.append("evaluator")
        return 0.5 + random.random() / 10

    def respond(request):
        return FunctionCall("look", "{}") if request.role == "generator" and "look(" not in request.prompt else None

    settings = {"tools": [look], "review": review, "evaluator": rate, "checkpoint": path}
    first = search(model=ScriptedModel(respond=respond), **settings)
    assert set(used) == {"tool", "review", "evaluator"}
    used.clear()
    model = ScriptedModel()
    assert timeless(search(model=model, **settings)) == timeless(first)
    assert used == model.requests == []


def test_a_random_generator_is_replayed_but_the_verifier_has_the_last_word(path):
    settings = {"generator": lambda task, steps: [str(random.random())], "evaluation_strategy": "none"}
    first = search(verifier=lambda task, steps: Verdict.solved(), checkpoint=path, **settings)
    mended = search(verifier=lambda task, steps: Verdict.invalid(), checkpoint=path, **settings)
    assert find(mended, first.answer).status == "rejected"


def test_a_failure_that_was_survived_recurs_but_one_that_ended_the_search_does_not(path):
    def respond(request):
        if request.role == "evaluator" and paths_in(request) == [("b",)]:
            return "Hm."
        if len(paths_in(request)[0]) == 3:
            raise AuthenticationError("401")
        return None

    with pytest.raises(AuthenticationError):
        search(model=Lock().model(respond=respond), checkpoint=path)
    model = Lock().model()
    result = search(model=model, checkpoint=path)
    assert (result.solved, find(result, "b").score) == (True, None)
    assert not asked(model, "generator")


@every_algorithm
def test_an_outage_is_not_replayed(algorithm, path):
    async def respond(request):
        if request.role == "generator" and paths_in(request) != [()]:
            if paths_in(request) != [("Step 1, way 1",)]:
                raise TransientError("429")
            await asyncio.sleep(0.05)

    settings = {"num_thoughts": 4, "breadth": 4, "search_algorithm": algorithm, "checkpoint": path}
    with pytest.raises(TransientError):
        search(model=ScriptedModel(respond=respond), **settings)
    assert search(model=ScriptedModel(), **settings).solved


def test_cancelling_stops_the_calls_and_keeps_what_came(path):
    async def main():
        async def respond(request):
            if paths_in(request) == [("c",)]:
                await asyncio.sleep(0.05)
                running.cancel()
                await asyncio.Event().wait()

        cut = Search(Settings(model=Lock().model(respond=respond)), "Open the lock.", checkpoint=path)
        running = asyncio.create_task(cut.run())
        with pytest.raises(asyncio.CancelledError):
            await running
        assert asyncio.all_tasks() == {asyncio.current_task()}
        return cut.result

    kept = asyncio.run(main())
    assert (kept.stop_reason, [node.score for node in kept.root.children]) == ("cancelled", [0.2, 0.8, None])
    model = Lock().model()
    assert search(model=model, checkpoint=path).answer == "bca"
    assert paths_in(model.requests[0]) == [("c",)]


def edit(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(statement)


@pytest.mark.parametrize(
    ("damage", "changes", "complaint"),
    [
        (None, {"task": "Another task."}, "differs in task"),
        (None, {"breadth": 1, "verifier": LOCK.verify}, "differs in breadth, verifier"),
        (lambda path: edit(path, "PRAGMA user_version = 99"), {}, "Upgrade"),
        (lambda path: edit(path, "PRAGMA application_id = 7"), {}, "not a swarms-tot checkpoint"),
        (lambda path: edit(path, "DELETE FROM entries WHERE key = 'meter'"), {}, "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:-5000]), {}, "damaged"),
        (lambda path: path.write_bytes(path.read_bytes().replace(b"0.8", b"0.1")), {}, "damaged"),
        (lambda path: path.write_text("My notes.\n" * 50), {}, "not a swarms-tot checkpoint"),
        (lambda path: path.write_text("x"), {}, "not a swarms-tot checkpoint"),
    ],
)
def test_an_unusable_checkpoint_is_refused_and_left_alone(path, damage, changes, complaint):
    search(model=Lock().model(), checkpoint=path)
    if damage:
        damage(path)
    before, model = path.read_bytes(), Lock().model()
    with pytest.raises(CheckpointError, match=complaint):
        search(model=model, checkpoint=path, **changes)
    assert (path.read_bytes(), model.requests, list(path.parent.iterdir())) == (before, [], [path])


def test_a_checkpoint_serves_one_search_at_a_time(path):
    def check(task, answer):
        with pytest.raises(CheckpointError, match="in use"):
            search(model=ScriptedModel(), checkpoint=path)
        return True

    assert search(model=ScriptedModel(), checkpoint=path, check_answer=check).verified


def test_a_folder_is_no_checkpoint(tmp_path):
    with pytest.raises(CheckpointError, match="cannot be written"):
        search(model=ScriptedModel(), checkpoint=tmp_path)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_checkpoint_of_each_version_resumes(path, version):
    shutil.copy(ROOT / f"tests/samples/checkpoint-v{version}.sqlite", path)
    model = Lock().model()
    assert (search(model=model, checkpoint=path).answer, model.requests) == ("bca", [])
