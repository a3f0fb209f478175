"""`refine` with the rest of the product, and what every algorithm does with a failed attempt."""

import json
import random
import subprocess
import sys
from pathlib import Path

import pytest
from pydantic import BaseModel

from swarms_tot import Budget, Thought, TreeOfThoughts, TreeOfThoughtsResult, Verdict
from swarms_tot.models import FunctionCall
from swarms_tot.testing import ScriptedModel, paths_in
from tests.engine.test_refine import both_modes, named, refine
from tests.support.searching import ALGORITHMS, asked, nodes, search, timeless

CODE = "    def f():\n" + "".join(f"        step_{i}()\n" for i in range(100)) + "        return 1"
FEEDBACK = "".join(f"line {i}:\n    assert f() == 2\n" for i in range(100)) + "1 failed"


def rough(task, answer):
    return random.Random(answer).random()


def key(request):
    return json.dumps([request.prompt, request.sample])


def is_revised(task, answer):
    return "revised" in answer


KILLED = """
import asyncio, os, random, sys
from tests.engine.test_refine_in_use import ScriptedModel, key, refine, rough

async def respond(request):
    await asyncio.sleep(random.Random(key(request)).random() / 200)
    if len(model.requests) >= 20:
        os.kill(os.getpid(), 9)
    print(key(request), flush=True)
model = ScriptedModel(respond=respond)
path, mode = sys.argv[1:]
refine(model=model, checkpoint=path, lockstep=mode == "True", maximize=rough, breadth=3, max_expansions=30)
"""


@both_modes
def test_after_a_kill_only_calls_in_flight_are_paid_again(lockstep, tmp_path):
    path, settings = tmp_path / "search.ckpt", {"maximize": rough, "breadth": 3, "max_expansions": 30}
    command = [sys.executable, "-c", KILLED, path, str(lockstep)]
    killed = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert killed.returncode == -9, killed.stderr
    model = ScriptedModel()
    resumed = refine(model=model, checkpoint=path, lockstep=lockstep, **settings)
    assert set(killed.stdout.splitlines()[:-3]).isdisjoint(map(key, model.requests))
    assert resumed.nodes_expanded == 30 and len(model.requests) <= 13
    assert not lockstep or resumed.root.to_dict() == refine(model=ScriptedModel(), **settings).root.to_dict()


@pytest.mark.parametrize("judge", [{"maximize": rough}, {"good_enough": 1}])
def test_a_larger_budget_goes_on_from_the_checkpoint(judge, tmp_path):
    def model():
        return ScriptedModel(rate=lambda path: rough("", path[0]))

    clean, paid = refine(model=model(), calls=24, **judge), model()
    for calls in (3, 8, 13, 24):
        result = refine(model=paid, calls=calls, checkpoint=tmp_path / "search.ckpt", **judge)
    assert timeless(result) == timeless(clean) and len(paid.requests) == clean.llm_calls


def test_the_cache_changes_no_choice(tmp_path):
    def run():
        writers = [named("a", price=(1, 1)), named("b", price=(2, 2))]
        return refine(generator_model=writers, maximize=rough, calls=20, cache=tmp_path / "cache.db")

    first, again = run(), run()
    assert (again.llm_calls, again.cached_calls) == (0, 20)
    assert [(n.content, n.generated_by) for n in nodes(again)] == [(n.content, n.generated_by) for n in nodes(first)]


@both_modes
@pytest.mark.parametrize("limit", [{"tokens": 9000}, {"usd": 0.02}])
def test_budgets_hold(limit, lockstep):
    settings = {"search_algorithm": "refine", "maximize": rough, "budget": Budget(**limit), "lockstep": lockstep}
    result = search(model=ScriptedModel(price=(1, 1)), **settings)
    assert (result.stop_reason, result.solved) == ("budget", True) and result.llm_calls > 3
    assert result.usage["total_tokens"] <= limit.get("tokens", 20_000)


def test_events_and_stored_results_hold_the_objective_and_the_writer():
    events = []
    result = refine(model=ScriptedModel(), maximize=rough, calls=5, listeners=[events.append])
    told = [(e.objective, e.generated_by) for e in events if e.type == "node_added" and e.id]
    assert told == [(rough("", node.content), "scripted") for node in nodes(result)[1:]]
    assert TreeOfThoughtsResult.from_dict(json.loads(json.dumps(result.to_dict()))).to_dict() == result.to_dict()


def test_a_batch():
    agent = TreeOfThoughts(model=ScriptedModel(), search_algorithm="refine", check_answer=is_revised)
    assert [(r.verified, r.llm_calls) for _, r in agent.search_many(["One.", "Two."])] == [(True, 2)] * 2


@pytest.mark.parametrize(("judge", "made", "most"), [({"maximize": rough}, 4, 4), ({}, 10, 54)])
def test_max_calls_is_not_passed(judge, made, most):
    """Only doubtful ratings take all the second looks that the bound allows for."""
    agent = TreeOfThoughts(model=ScriptedModel(), search_algorithm="refine", max_expansions=4, **judge)
    assert agent.search("A task.", start="Mine.").llm_calls == made
    assert agent.max_calls(retries=False) == most


def test_an_answer_schema_needs_no_further_call():
    class Count(BaseModel):
        n: int

    model = ScriptedModel(answer=lambda path: {"n": json.loads(path[0])["n"] + 1 if path else 1})
    result = refine(model=model, answer_schema=Count, check_answer=lambda task, answer: json.loads(answer)["n"] == 3)
    assert (result.parsed, result.llm_calls) == (Count(n=3), 3)


def look() -> str:
    """Look at it."""
    return "It is blue."


def looks_first(request):
    return None if "It is blue." in request.prompt else FunctionCall("look", "{}")


def test_a_revision_is_shown_what_the_tools_gave():
    result = refine(model=ScriptedModel(respond=looks_first), tools=[look], check_answer=is_revised)
    assert (result.verified, result.llm_calls) == (True, 3)


@pytest.mark.parametrize("algorithm", [*ALGORITHMS, "refine", "consensus"])
def test_the_direct_call_has_the_tools(algorithm):
    model = ScriptedModel(respond=looks_first, answer=lambda path: "  Blue.")
    result = search(model=model, search_algorithm=algorithm, escalate=True, tools=[look], check_answer=lambda *_: True)
    assert (result.route, result.answer, result.llm_calls) == ("direct", "  Blue.", 2)


@pytest.mark.parametrize("algorithm", [*ALGORITHMS, "refine"])
def test_a_failed_direct_answer_reaches_the_search_whole(algorithm):
    model = ScriptedModel(answer=lambda path: CODE)
    settings = {"escalate": True, "check_answer": lambda *_: Verdict.invalid(FEEDBACK), "budget": Budget(calls=4)}
    search(model=model, search_algorithm=algorithm, **settings)
    assert CODE in model.requests[1].prompt and FEEDBACK in model.requests[1].prompt


@pytest.mark.parametrize("algorithm", ["best_first", "astar", "mcts", "refine"])
@pytest.mark.parametrize("checker", ["verifier", "check_answer"])
def test_a_failed_attempt_reaches_the_next_whole_and_the_answer_keeps_its_indent(algorithm, checker):
    mended = CODE.replace("return 1", "return 2")

    def respond(request):
        text = mended if CODE in request.prompt and FEEDBACK in request.prompt else CODE
        steps = request.functions[0].name == "ProposeThoughts"
        return {"thoughts": [{"content": text, "is_final": True}]} if steps else {"reasoning": "", "answer": text}

    def check(task, given):
        return Verdict.solved() if given in (mended, (mended,), (CODE, mended)) else Verdict.invalid(FEEDBACK)

    settings = {"max_depth": 1, "num_thoughts": 1, "breadth": 1, "evaluation_strategy": "none", checker: check}
    result = search(model=ScriptedModel(respond=respond), search_algorithm=algorithm, **settings)
    assert (result.answer, result.verified, result.nodes_expanded) == (mended, True, 2)


@pytest.mark.parametrize("algorithm", ["bfs", "dfs"])
def test_the_next_write_up_sees_the_one_that_failed(algorithm):
    model = ScriptedModel(propose=lambda path: [Thought("a", True), Thought("b", True)], answer=lambda path: CODE)
    search(model=model, search_algorithm=algorithm, check_answer=lambda *_: Verdict.invalid(FEEDBACK))
    second = asked(model, "answer")[1]
    assert CODE in second.prompt and FEEDBACK in second.prompt and paths_in(second) == [("b",)]
