"""What `verbose` tells of real searches."""

import pytest
from loguru import logger

from swarms_tot import Verdict
from swarms_tot.engine import Search, Settings
from swarms_tot.errors import AuthenticationError
from swarms_tot.models import FunctionCall
from swarms_tot.testing import ScriptedModel
from swarms_tot.threads import run_sync


@pytest.fixture
def lines():
    """Each record as "LEVEL message", from a sink of the host's own."""
    lines = []
    sink = logger.add(lambda line: lines.append(line[:-1]), format="{level} {message}", filter="swarms_tot")
    yield lines
    logger.remove(sink)  # This raises if the search took the sink away.


def search(model, task="Count to two.", **settings):
    return run_sync(Search(Settings(**{"name": "a", "verbose": True, **settings}, model=model), task).run())


def test_the_story_of_a_search(lines):
    def verifier(task, steps):
        verdicts = {"one": Verdict.valid(), "two": Verdict.solved()}
        return verdicts.get(steps[-1], Verdict.invalid("not a number"))

    model = ScriptedModel(propose=lambda steps: ["two"] if steps else ["one", "cat"])
    result = search(model, verifier=verifier, stages=["first", "second"])
    told = [line.removeprefix("INFO [a] ") for line in lines if line.startswith("INFO") and "stages" not in line]
    assert told[:-1] == [
        "bfs search started: Count to two.",
        "node 1 (from 0, depth 1): one",
        "node 2 (from 0, depth 1): cat [rejected: not a number]",
        "node 1 scored 0.90",
        "node 3 (from 1, depth 2): two [solved, verified]",
    ]
    assert told[-1].startswith(f"verified after {result.llm_calls} calls") and told[-1].endswith(": two")
    assert sum(line.startswith("DEBUG [a] call") for line in lines) == result.llm_calls


def test_plans_and_tools_are_told(lines):
    def today() -> str:
        """The day of the week."""
        return "Friday"

    calls = [FunctionCall("today", "{}")]
    model = ScriptedModel(respond=lambda request: calls.pop() if calls and request.role == "generator" else None)
    search(model, stages="auto", tools=[today])
    assert "INFO [a] stages: Work it out > State the result" in lines
    assert "INFO [a] tool today at node 0 gave: Friday" in lines


def test_hostile_text_makes_one_short_harmless_line(lines):
    text = "{0} {name} <red>x</red> \x1b[2J\n\u202eforged " + "x" * 5000
    search(ScriptedModel(propose=lambda steps: [text], answer=lambda steps: text), text, name=text, max_depth=1)
    assert any("depth 1): {0} {name} <red>x</red> \\x1b[2J \\u202eforged" in line for line in lines)
    assert all(line.isprintable() and len(line) < 500 for line in lines)


def test_a_failure_is_a_warning_and_then_an_error(lines):
    def refuse(request):
        raise AuthenticationError("The key is wrong.")

    with pytest.raises(AuthenticationError):
        search(ScriptedModel(respond=refuse))
    assert lines[1].startswith("WARNING") and lines[1].endswith("(generator, scripted) failed: authentication")
    assert lines[2].startswith("ERROR [a] unsolved (error)") and "The key is wrong." in lines[2]


def test_nothing_is_told_unless_asked(lines):
    search(ScriptedModel(), verbose=False)
    assert lines == []


def test_votes_are_told(lines):
    search(ScriptedModel(propose=lambda steps: ["{0}\x1b", "b", *["{0}\x1b"] * 3]), search_algorithm="consensus")
    assert lines[-3] == 'INFO [a] votes: 4 for "{0}\\x1b", 1 for "b" (agreement 80%)'
    assert lines[-1].startswith("INFO [a] solved, not verified with 80% agreement after 5 calls")


def test_an_objective_is_told_once(lines):
    search(ScriptedModel(), search_algorithm="refine", minimize=lambda task, answer: 106.5, max_expansions=1)
    told = [line for line in lines if "objective" in line]
    assert told == ["INFO [a] node 1 (from 0, depth 1): Draft 1 [objective 106.5]"]
