"""Runs each example through litellm, against a loopback server that gives scripted replies."""

import asyncio
import itertools
import json
import re
import runpy
import sys
from pathlib import Path

import pytest

from swarms_tot import Rating, Thought
from swarms_tot.models import Function, FunctionCall, Request
from swarms_tot.testing import ScriptedModel, paths_in
from tests.agent.world import contain
from tests.support.server import Server, call, say

EXAMPLES = Path(__file__).parents[1] / "examples"
ROLES = {"ProposeThoughts": "generator", "WriteAnswer": "generator", "PlanStages": "planner"} | dict.fromkeys(
    ["EvaluateThought", "EvaluateThoughts", "VoteForThought", "ReviewAnswer"], "evaluator"
)


@pytest.fixture
def server(monkeypatch, tmp_path):
    with Server() as server:
        contain(server, monkeypatch, tmp_path)
        yield server


@pytest.fixture
def run(server, monkeypatch, capsys):
    """Gives the lines that an example prints. `chat` answers ordinary agents; the rest is for a `ScriptedModel`."""

    def run(name, *, flags=(), chat=None, **script):
        model = ScriptedModel(**script)

        def handler(seen):
            if seen.function is None:
                return say(chat("\n".join(seen.texts)))
            functions = tuple(Function(name, "", schema) for name, schema in seen.functions.items())
            request = Request(seen.body["messages"], functions, ROLES.get(seen.function, "answer"))
            [made] = asyncio.run(model.complete(request)).calls
            return call(made.name, made.arguments)

        server.handler = handler
        monkeypatch.syspath_prepend(EXAMPLES)
        monkeypatch.setattr(sys, "argv", [name, *flags])
        try:
            runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
        finally:
            sys.modules.pop("choice", None)
        return capsys.readouterr().out.splitlines()

    return run


def by_depth(*levels):
    return lambda path: levels[len(path)]


def test_each_example_is_listed_and_tested():
    names = {path.stem for path in EXAMPLES.glob("*.py")} - {"choice"}
    assert set(re.findall(r"\]\((\w+)\.py\)", (EXAMPLES / "README.md").read_text())) == names
    assert {name for name in names if f"test_{name}" not in globals()} == set()


@pytest.mark.parametrize(("flags", "model"), [((), "gpt-4o-mini"), (("--model", "gpt-4o"), "gpt-4o")])
def test_the_model_comes_from_the_flag_or_else_the_variable(run, server, monkeypatch, flags, model):
    monkeypatch.setenv("SWARMS_TOT_MODEL", "gpt-4o-mini")
    run("logic", flags=flags)
    assert {seen.body["model"] for seen in server.requests} == {model}


def test_three_boxes(run, server):
    assert run("three_boxes") == ["A holds the coin, B holds the key, C holds the diamond (verified: True, 0 calls)"]
    assert not server.requests


def test_game_of_24(run):
    lines = run("game_of_24", propose=by_depth(["4 + 9 = 14", "10 - 4 = 6"], ["13 - 9 = 4"], ["6 * 4 = 24"]))
    for algorithm, (answer, rejection) in zip(("bfs", "dfs"), (lines[:2], lines[2:]), strict=True):
        assert answer.startswith(f"{algorithm}: (10 - 4) * (13 - 9) (verified: True")
        assert rejection == "  rejected 4 + 9 = 14: 4 + 9 is exactly 13"


def test_release_note(run):
    sentences = ["CSV export is four times faster.", "Dates stay put.", "Use --format v1, not --legacy."]
    turns = itertools.cycle(range(3))
    lines = run(
        "release_note",
        propose=lambda path: [["Wow!", sentences[len(path)], "Enjoy!"][next(turns)]],
        rate=lambda path: float(path[-1] in sentences),
        answer=" ".join,
    )
    assert lines == [" ".join(sentences), *(f"  3 of 3 votes: {sentence}" for sentence in sentences)]


def test_menu(run):
    lines = run(
        "menu",
        propose=by_depth(
            ["Prawn toast", "Tomato soup", "Beet salad"],
            ["Stuffed chicken", "Lemon chicken"],
            ["Chocolate tart", "Poached pears", "Berry fool"],
        ),
    )
    assert lines[0].startswith("3 menus")
    assert sorted(lines[1:]) == [
        "beet salad, lemon chicken, berry fool: 105 minutes",
        "beet salad, lemon chicken, poached pears: 120 minutes",
        "tomato soup, lemon chicken, berry fool: 120 minutes",
    ]


def test_proposal_review(run):
    courses = ["Stream it.", "Add a replica.", "Archive old rows."]
    lines = run(
        "proposal_review",
        respond=lambda request: {"answer": str(paths_in(request))} if request.role == "answer" else None,
        propose=by_depth(courses, ["Fine.", "It takes weeks."]),
        rate=lambda path: Rating(0.2, "Thin.") if path[-1] == "Fine." else Rating(0.8, "Apt."),
    )
    marks = [f"  {criterion} 0.8: Apt." for criterion in ("relevance", "depth", "feasibility")]
    assert lines[:12] == [line for course in courses for line in (course, *marks)]
    assert lines[-1] == str([(course, "It takes weeks.") for course in courses])


@pytest.mark.parametrize(("guess", "route"), [((300, 300, 400), "search"), ((200, 375, 425), "direct")])
def test_mathematics(run, guess, route):
    lines = run(
        "mathematics",
        propose=lambda path: [Thought("8, 15 and 17 add up to 40, so scale them by 25.", is_final=True)],
        answer=lambda path: dict(zip("abc", (200, 375, 425) if path else guess, strict=True)),
    )
    assert lines == [f"a=200 b=375 c=425 (verified: True, route: {route})"]


def test_physics(run):
    steps = ["F = mg (sin 30 - 0.2 cos 30)", "a = 3.21 m/s²", "v = 5.06 m/s"]
    lines = run(
        "physics",
        propose=lambda path: ["Ignore friction.", steps[len(path)]],
        rate=lambda path: 0.9 if path[-1] in steps else 0.1,
        answer=lambda path: {"metres_per_second": float(path[-1].split()[2])},
    )
    assert lines == [*steps, "metres_per_second=5.06 (solved: True, verified: False)"]


def test_logic(run):
    truth = ["Ada is a knave.", "Ben is a knight.", "Cy is a knave."]
    lines = run(
        "logic",
        propose=by_depth(*([f"{name} is a knight.", f"{name} is a knave."] for name in ("Ada", "Ben", "Cy"))),
        rate=lambda path: 0.9 if path[-1] in truth else Rating(0, dead_end=True),
        answer=" ".join,
    )
    assert lines[:2] == [" ".join(truth), "  Ada is a knight. [pruned]"]
    assert "      Cy is a knave. [solved]" in lines


MERGE = """def merge(intervals):
    merged = []
    for start, end in sorted(intervals):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged"""


def test_unit_tests(run, server):
    wrong = MERGE.replace("max(end, merged[-1][1])", "end")
    right = f"import os; assert 'OPENAI_API_KEY' not in os.environ\n{MERGE}"
    lines = run("unit_tests", propose=lambda path: [right if path else wrong])
    assert lines[:2] == ["# attempt 1 passed 75% of the tests", "# verified: True"]
    assert "\n".join(lines).endswith(MERGE)
    assert wrong in server.requests[1].prompt and "assert [(1, 3)] == [(1, 9)]" in server.requests[1].prompt


def test_sql(run, server):
    def explores(request):
        known = "CREATE TABLE orders" in request.prompt
        return None if known else FunctionCall("query", json.dumps({"sql": "SELECT sql FROM sqlite_master"}))

    gross = "SELECT name, (SELECT COALESCE(SUM(cents), 0) FROM orders WHERE customer = id) FROM customers"
    net = gross.replace("= id", "= id AND state = 'paid'")
    answers = iter(["DROP TABLE orders", gross, net])
    lines = run("sql", respond=explores, propose=lambda path: [next(answers)])
    assert lines == [net, "[('Ada', 1200), ('Ben', 1000), ('Cy', 0)]"]
    assert "not authorized" in server.requests[2].prompt and "2200 cents" in server.requests[3].prompt


def test_schedule(run, server):
    answers = itertools.cycle(["B D", "B D A C E", "E D C B A"])
    assert run("schedule", propose=lambda path: [next(answers)]) == ["B D A C E costs 23, down from 50"]
    assert len(server.requests) == 12 and "D costs 32" in server.requests[0].prompt


def test_rewrite(run, server):
    better = "We are down on 3 May, 02:00-04:00 UTC. Your data is safe."
    lines = run(
        "rewrite",
        propose=lambda path: [better],
        rate=lambda path: 0.95 if path == (better,) else Rating(0.2, "Give the date."),
    )
    assert lines[0].startswith("0.20: Please") and lines[1:] == [f"0.95: {better}"]
    assert "Give the date." in server.requests[1].prompt


def test_tools(run):
    def cheapest_first(request):
        if request.role != "generator":
            return None
        town = ["Avon", *paths_in(request)[0]][-1]
        if seen := re.search(rf'"{town}"}}\) returned: (.*)', request.prompt):
            return {"thoughts": list(json.loads(seen[1]))}
        return FunctionCall("fares_from", json.dumps({"town": town}))

    lines = run("tools", respond=cheapest_first)
    assert [line for line in lines if not line.startswith(" ")] == [
        "ReAct: no route found (5 calls)",
        "Tree search: Avon, Crag, Dale for 25 (6 calls)",
    ]
    assert """  fares_from({'town': 'Brook'}) gave {"Dale": 40}, so: Dale [rejected]""" in lines


def test_majority_voting(run):
    lines = run(
        "majority_voting", answer=lambda path: "41 numbers", chat=lambda text: f"{text.count('41 numbers')} say 41"
    )
    assert lines[-4:] == [
        *(f"{name} voted: 41 numbers" for name in ("bfs", "dfs", "best_first")),
        "Consensus: 3 say 41",
    ]


def weigh(request):
    """An answer that names what the search was told."""
    if request.role == "answer":
        return {"answer": "Given " + " and ".join(sorted(re.findall(r"<\w+>", request.prompt)))}
    return None


def test_graph_workflow(run, server):
    lines = run("graph_workflow", respond=weigh, chat=lambda text: "<risks>" if "risks" in text else "<benefits>")
    assert lines[-2:] == [
        "Decision: Given <benefits> and <risks>",
        f"Tokens for the whole graph: {120 * len(server.requests)}",
    ]


def test_shared_budget(run, server):
    lines = run("shared_budget", answer=lambda steps: "Not this year.")
    assert lines[-5] == "Decision: Not this year." and len(server.requests) == 15
    assert lines[-2].startswith("Decision: 5 calls, at $") and lines[-1] == "In all: 15 of 20 calls"


def test_sequential_workflow(run):
    def chat(text):
        return f"Dear all. {re.search('Given .*', text)[0]}" if "short email" in text else "<constraints>"

    lines = run("sequential_workflow", respond=weigh, chat=chat)
    assert lines[-2:] == ["Plan: Given <constraints>", "Email: Dear all. Given <constraints>"]


def test_consensus(run):
    answers = iter(["13:54", "13:40", "13:54", "13:54", "13:54"])
    lines = run("consensus", respond=lambda request: {"reasoning": "", "answer": next(answers)})
    assert lines == ["13:54 (solved: True, agreement: 80%, 5 calls)", "  4 for 13:54", "  1 for 13:40"]


def test_mend_a_project(run):
    edit = {"path": "years.py", "old": "!= 0", "new": "!= 0 or year % 400 == 0"}

    def respond(request):
        return None if "Edited years.py" in request.prompt else FunctionCall("edit_file", json.dumps(edit))

    lines = run("mend_a_project", respond=respond)
    assert lines[0].endswith("(verified: True)") and lines[-1] == "Wrote years.py"
    assert "+    return year % 4 == 0 and year % 100 != 0 or year % 400 == 0" in lines
