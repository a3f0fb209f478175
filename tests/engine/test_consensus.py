"""Consensus asks until one answer is safely ahead, and no longer."""

import asyncio
import json
import subprocess
import sys
import threading
import time
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, ConfigDict, Field

from swarms_tot import Budget, TreeOfThoughtsResult, Verdict, checks
from swarms_tot.engine import Settings
from swarms_tot.engine.bounds import max_calls
from swarms_tot.errors import AuthenticationError, CallbackError, InvalidReplyError, SettingsError, TransientError
from swarms_tot.models import FunctionCall
from swarms_tot.strategies import Consensus
from swarms_tot.testing import ScriptedModel
from tests.support.searching import nodes, search, timeless

both_ways = pytest.mark.parametrize("lockstep", [True, False])
HANG = object()


def saying(*answers, **script):
    """Each sample gets the answer at its place, round and round. An error is raised, and a dict is the arguments."""

    async def respond(request):
        if request.role != "generator":
            return None
        answer = answers[request.sample % len(answers)]
        if isinstance(answer, Exception):
            for _ in range(30):  # The answers beside it come in first.
                await asyncio.sleep(0)
            raise answer
        if answer is HANG:
            await asyncio.Event().wait()
        return answer if isinstance(answer, dict) else {"reasoning": f"Working {request.sample}.", "answer": answer}

    return ScriptedModel(respond=respond, **script)


def vote(model=None, margin=3, same=None, **settings):
    return search("When is the tank full?", model=model, search_algorithm=Consensus(margin, same), **settings)


def lead(answers):
    first, second, *_ = [*sorted(Counter(answers).values(), reverse=True), 0, 0]
    return first - second


def test_the_leader_is_returned_as_first_written():
    told = []
    model = saying("1,000.", "999", "1000.0", " 1000 ", "1e3")
    result = vote(model, on_event=told.append)
    assert (result.answer, result.votes, result.agreement) == ("1,000.", {"1,000.": 4, "999": 1}, 0.8)
    assert (result.solved, result.verified, result.stop_reason, result.llm_calls) == (True, False, "solved", 5)
    assert [node.status for node in result.root.children] == ["solved", "open", "merged", "merged", "merged"]
    assert result.best_node.rationale == "Working 0."
    assert len({request.prompt for request in model.requests}) == 1  # None is shown another's answer.
    counted = [event.to_dict() for event in told if event.type == "votes_counted"]
    assert [event["agreement"] for event in counted] == [1, 1 / 2, 2 / 3, 3 / 4, 4 / 5]
    assert counted[-1]["votes"] == result.votes


def test_the_result_is_stored_and_drawn():
    result = vote(saying("<b>1</b>", "2", "<b>1</b>"), margin=2)
    stored = json.loads(json.dumps(result.to_dict()))
    again = TreeOfThoughtsResult.from_dict(stored)
    assert (stored["agreement"], again.agreement, list(again.votes.items())) == (
        0.75,
        0.75,
        [("<b>1</b>", 3), ("2", 1)],
    )
    assert again.to_dict() == stored
    assert "<b>1</b>" not in again.to_html() and "Working 0." in again.to_html()
    other = search(model=ScriptedModel())
    assert (other.votes, other.agreement) == (None, None)


@given(
    script=st.lists(st.tuples(st.sampled_from("aaabbcX"), st.integers(0, 30)), min_size=25, max_size=25),
    margin=st.integers(1, 5),
    calls=st.integers(0, 25),
    lockstep=st.booleans(),
    with_same=st.booleans(),
)
def test_no_call_is_sent_that_could_not_be_needed(script, margin, calls, lockstep, with_same):
    started, landed = [], []

    def valid(answers):
        return [answer for answer in answers if answer != "X"]

    async def respond(request):
        started.append(request.sample)
        assert len(started) - len(landed) <= margin - lead(valid(landed))
        answer, delay = script[request.sample]
        for _ in range(delay):
            await asyncio.sleep(0)
        landed.append(answer)
        return {"reasoning": "", "answer": answer}

    async def same(a, b):
        return a == b

    result = vote(
        ScriptedModel(respond=respond),
        margin,
        same if with_same else None,
        lockstep=lockstep,
        budget=Budget(calls=calls),
        check_answer=lambda task, answer: answer != "X",
    )
    assert result.llm_calls == len(started) == len(landed) <= calls
    assert result.votes == Counter(valid(landed))
    assert list(result.votes.values()) == sorted(result.votes.values(), reverse=True)
    assert result.answer == next(iter(result.votes), "X" if "X" in landed else "")
    one_at_a_time = next((n for n in range(len(landed) + 1) if lead(valid(landed[:n])) >= margin), None)
    assert one_at_a_time in (len(landed), None)
    assert result.solved == bool(one_at_a_time and result.agreement >= 0.75)
    assert result.stop_reason == ("solved" if result.solved else "exhausted" if one_at_a_time else "budget")
    assert one_at_a_time or lead(valid(landed)) + calls - len(landed) < margin


@both_ways
def test_all_that_is_needed_is_asked_at_once(lockstep):
    told = []
    vote(saying("a", latency=0.001), lockstep=lockstep, on_event=lambda event: told.append(event.type))
    assert [kind for kind in told if kind.startswith("call")] == ["call_started"] * 3 + ["call_finished"] * 3


@both_ways
def test_with_no_majority_it_stops_short_of_its_40_calls(lockstep):
    result = vote(saying("a", "b"), lockstep=lockstep)
    assert (result.answer, result.solved, result.stop_reason, result.solutions) == ("a", False, "budget", [])
    assert result.llm_calls in (38, 39)
    assert vote(saying("a", "b"), margin=2, lockstep=lockstep).llm_calls in (39, 40)
    assert vote(saying(*"ab" * 25, *"bbb"), budget=Budget(calls=100), lockstep=lockstep).votes == {"b": 28, "a": 25}


@both_ways
@pytest.mark.parametrize("calls", [0, 1, 2, 3])
def test_a_tiny_budget_gives_what_it_can(calls, lockstep):
    result = vote(saying("a"), budget=Budget(calls=calls), lockstep=lockstep)
    assert (result.answer, result.llm_calls, result.solved) == ("a" if calls else "", calls, calls == 3)
    assert (result.votes, result.agreement) == (({"a": calls}, 1) if calls else ({}, 0))
    assert result.stop_reason == ("solved" if calls == 3 else "budget")


@both_ways
@pytest.mark.parametrize(
    "limit", [{"budget": Budget(tokens=6000)}, {"budget": Budget(usd=0.006)}, {"max_expansions": 9}]
)
def test_other_limits_end_it_too(limit, lockstep):
    result = vote(saying("a", "b", price=(1, 1)), lockstep=lockstep, **limit)
    assert (result.answer, result.solved, result.stop_reason) == ("a", False, "budget")
    assert sum(result.votes.values()) == result.llm_calls and result.usage["total_tokens"] <= 6000


@both_ways
def test_when_time_runs_out_the_votes_that_came_are_counted(lockstep):
    result = vote(saying("Paris", HANG, "paris."), budget=Budget(seconds=0.5), lockstep=lockstep)
    assert (result.answer, result.votes, result.solved, result.stop_reason) == ("Paris", {"Paris": 2}, False, "budget")


def test_max_calls_is_reached_and_never_passed():
    assert max_calls(Settings(model=saying("a"), search_algorithm="consensus")) == 40
    settings = {"model": saying("a"), "max_expansions": 7}
    assert max_calls(Settings(search_algorithm=Consensus(7), **settings), retries=False) == 7
    assert vote(margin=7, **settings).llm_calls == 7


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"margin": 0}, "margin"),
        ({"margin": True}, "margin"),
        ({"same": "math"}, "same must be a function"),
        ({"temperature": 0}, "temperature 0"),
        ({"agent_kwargs": {"llm_args": {"temperature": 0.0}}}, "temperature 0"),
        ({"review": print}, "review would never be asked"),
        ({"num_solutions": 2}, "num_solutions"),
        ({"stages": ["One"]}, "whole answers"),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, complaint):
    with pytest.raises(SettingsError, match=complaint):
        vote(saying("a"), **settings)


# Comparing


def first_letters(a, b):
    return a[0] == b[0]


async def first_letters_later(a, b):
    await asyncio.sleep(0.001)
    return a[0] == b[0]


@both_ways
@pytest.mark.parametrize("same", [first_letters, first_letters_later, lambda a, b: first_letters_later(a, b)])
def test_same_says_which_are_one(same, lockstep):
    result = vote(saying("ant", "bee", "ape", "asp", "auk"), same=same, lockstep=lockstep)
    assert (result.votes, result.solved) == ({"ant": 4, "bee": 1}, True)


def test_same_can_keep_apart_what_the_default_joins():
    assert vote(saying("CO", "Co", "CO", "CO", "CO"), same=str.__eq__).votes == {"CO": 4, "Co": 1}


def test_same_math():
    model = saying(r"\frac{1}{2}", "1/3", "0.5", "2/4", "1/2")
    assert vote(model, same=checks.same_math).votes == {r"\frac{1}{2}": 4, "1/3": 1}


@both_ways
@pytest.mark.parametrize(
    ("same", "complaint"),
    [(lambda a, b: 1 / 0, "same raised ZeroDivisionError"), (lambda a, b: None, "True or False, not None")],
)
def test_a_broken_same_is_named_and_the_answers_are_kept(same, complaint, lockstep):
    with pytest.raises(CallbackError, match=complaint) as caught:
        vote(saying("a", "b", "a"), same=same, lockstep=lockstep)
    assert (caught.value.result.votes, caught.value.result.solved) == ({"a": 2, "b": 1}, False)


@both_ways
def test_a_slow_same_does_not_outlast_the_budget(lockstep):
    over = threading.Event()
    result = vote(saying("a", "b", "a"), same=lambda a, b: over.wait(), budget=Budget(seconds=0.5), lockstep=lockstep)
    over.set()
    assert (result.votes, result.stop_reason) == ({"a": 2, "b": 1}, "budget")


def test_each_of_1000_answers_is_read_twice_at_most(monkeypatch):
    read = []
    monkeypatch.setattr("swarms_tot.answers.plain_form", lambda text: read.append(text) or text)
    result = vote(saying(*map(str, range(1000))), budget=Budget(calls=1002))
    assert len(result.votes) == 1000 and len(read) == 2000


@both_ways
def test_same_is_never_asked_about_a_pair_twice(lockstep):
    pairs = []

    def same(a, b):
        pairs.append((a, b))
        return a.lower() == b.lower()

    answers = [f"{letter}{number}" for letter in "aA" for number in range(50)]
    result = vote(saying(*answers), same=same, budget=Budget(calls=1000), lockstep=lockstep)
    assert len(result.votes) == 50 and result.llm_calls > 990
    assert len(set(pairs)) == len(pairs) < 4000


# answer_schema


class Place(BaseModel):
    model_config = ConfigDict(extra="forbid")
    city: str
    tags: set[str] = set()


class Trip(BaseModel):
    model_config = ConfigDict(extra="forbid")
    stops: list[Place]
    hours: float = Field(alias="Hours")


class Worked(BaseModel):
    reasoning: str
    total: int


def test_parsed_objects_are_compared():
    one = {"reasoning": "So.", "stops": [{"city": "Oslo", "tags": ["a", "b"]}], "Hours": 2}
    alike = {"Hours": 2.0, "stops": [{"tags": ["b", "a"], "city": "Oslo"}], "reasoning": "Thus."}
    model = saying(one, {**one, "stops": [{"city": "Rome"}]}, alike, alike, one)
    result = vote(model, answer_schema=Trip)
    assert result.parsed == Trip(stops=[Place(city="Oslo", tags={"a", "b"})], Hours=2)
    assert (list(result.votes.values()), result.best_node.rationale, result.llm_calls) == ([4, 1], "So.", 5)
    assert Trip.model_validate_json(result.answer) == result.parsed
    assert next(iter(model.requests[0].functions[0].parameters["properties"])) == "reasoning"


def test_the_text_in_a_field_is_compared_as_an_answer_is():
    spellings = ({"reasoning": "", "city": city} for city in ("St Ives", "Bath", "st ives.", "ST  IVES", "St Ives"))
    result = vote(saying(*spellings), answer_schema=Place)
    assert (list(result.votes.values()), result.parsed.city) == ([4, 1], "St Ives")


def test_a_field_may_be_named_keys():
    class Lock(BaseModel):
        keys: str

    model = saying({"reasoning": "", "keys": "AB"}, {"reasoning": "", "keys": "ab"})
    assert list(vote(model, answer_schema=Lock).votes.values()) == [3]


def test_a_schemas_own_reasoning_is_kept_but_not_compared():
    result = vote(saying(*({"reasoning": f"Way {n}.", "total": 7} for n in range(40))), answer_schema=Worked)
    assert (result.parsed, result.solved, result.llm_calls) == (Worked(reasoning="Way 0.", total=7), True, 3)


def test_same_is_given_the_objects():
    model = saying(*({"reasoning": "", "total": total} for total in (100, 101, 99)))
    assert vote(model, same=lambda a, b: abs(a.total - b.total) < 2, answer_schema=Worked).agreement == 1


def test_an_answer_that_does_not_fit_the_schema_has_no_vote():
    answers = iter(["Oslo", *['{"city": "Oslo"}'] * 3])
    result = vote(generator=lambda task, steps: [next(answers)], answer_schema=Place)
    assert (result.votes, result.parsed) == ({'{"city": "Oslo"}': 3}, Place(city="Oslo"))


# Checkers and escalate


@both_ways
def test_an_answer_that_fails_the_check_has_no_vote(lockstep):
    result = vote(saying("-1", "-1", "4"), check_answer=lambda task, answer: answer != "-1", lockstep=lockstep)
    assert (result.votes, result.agreement, result.verified, result.llm_calls) == ({"4": 3}, 1, True, 9)


def test_passing_the_check_is_not_enough():
    result = vote(saying("1", "2"), check_answer=lambda task, answer: True)
    assert (result.answer, result.solved, result.verified) == ("1", False, False)


def test_with_every_answer_refused_one_is_returned_unsolved():
    result = vote(saying("1"), check_answer=lambda task, answer: False)
    assert (result.answer, result.votes, result.solved, result.llm_calls) == ("1", {}, False, 40)


def test_the_verifiers_answer_is_what_is_counted():
    def verifier(task, steps):
        return Verdict.solved(answer=steps[-1][0], state=1) if steps[-1][0].isdigit() else Verdict.invalid("No number.")

    result = vote(saying("4 cows", "many", "4 head", "4"), verifier=verifier)
    assert (result.answer, result.votes, result.verified) == ("4", {"4": 3}, True)


@both_ways
@pytest.mark.parametrize(
    ("rating", "calls", "ending"),
    [
        (0.9, 40, ("guess", {"guess": 1}, "direct", True, 2)),
        (0.1, 40, ("a", {"a": 3}, "search", True, 5)),
        (0.1, 2, ("guess", {}, "direct", False, 2)),
    ],
)
def test_escalate(rating, calls, ending, lockstep):
    model = saying("a", answer=lambda steps: "guess", rate=lambda steps: rating)
    result = vote(model, escalate=True, budget=Budget(calls=calls), lockstep=lockstep)
    assert (result.answer, result.votes, result.route, result.solved, result.llm_calls) == ending


# Faults


@both_ways
@pytest.mark.parametrize("bad", ["", " \n", {"reasoning": "I cannot say."}, TransientError("Overloaded.")])
def test_a_blank_or_failed_sample_is_no_vote(bad, lockstep):
    result = vote(saying(bad, "a"), lockstep=lockstep, max_workers=1)
    assert (result.votes, result.solved, result.agreement) == ({"a": 3}, True, 1)


@both_ways
@pytest.mark.parametrize("error", [TransientError("Down."), AuthenticationError("Wrong key.")])
@pytest.mark.parametrize("before", [0, 1, 2])
def test_an_outage_is_raised_and_is_no_answer(before, error, lockstep):
    with pytest.raises(type(error)) as caught:
        vote(saying(*["a"] * before, *[error] * 100), lockstep=lockstep)
    result = caught.value.result
    assert (sum(result.votes.values()), result.solved, result.stop_reason) == (before, False, "error")
    assert result.llm_calls < 30


@both_ways
def test_a_model_that_never_answers_is_an_error(lockstep):
    with pytest.raises(InvalidReplyError):
        vote(saying(""), lockstep=lockstep)


# Writers


@both_ways
def test_each_sample_uses_tools_for_itself(lockstep):
    def litres(tank: int) -> str:
        """What a tank holds."""
        return f"holds-{tank}"

    def respond(request):
        if "holds-" not in request.prompt:
            return FunctionCall("litres", json.dumps({"tank": request.sample}))
        assert request.prompt.count("holds-") == 1
        return {"reasoning": "", "answer": "13:54"}

    result = vote(ScriptedModel(respond=respond), tools=[litres], lockstep=lockstep)
    assert (result.votes, result.llm_calls) == ({"13:54": 3}, 6)
    assert len({node.tool_calls[0].observation for node in result.root.children}) == 3


@both_ways
def test_several_writers_take_turns(lockstep):
    models = [saying("a"), saying("a"), saying("b")]
    for model, name in zip(models, "xyz", strict=True):
        model.name = name
    result = vote(generator_model=models, lockstep=lockstep)
    assert result.votes == {"a": 4, "b": 1}
    assert Counter(node.generated_by for node in result.root.children) == {"x": 2, "y": 2, "z": 1}


@both_ways
def test_code_is_called_afresh_for_each_sample(lockstep):
    answers = iter(["a", "", "b", "a", "a", "a"])
    result = vote(generator=lambda task, steps: [next(answers), "unread"], lockstep=lockstep, temperature=0)
    assert (result.votes, result.solved, result.llm_calls) == ({"a": 4, "b": 1}, True, 0)


@both_ways
def test_code_that_never_agrees_or_never_answers_comes_to_an_end(lockstep):
    result = vote(generator=lambda task, steps: [str(time.perf_counter_ns())], lockstep=lockstep, max_workers=1)
    assert (result.stop_reason, 38 <= len(result.votes) <= 40) == ("budget", True)
    result = vote(generator=lambda task, steps: [], lockstep=lockstep)
    assert (result.stop_reason, result.answer, result.votes) == ("exhausted", "", {})


# The cache and checkpoints


def test_the_cache_keeps_each_sample_apart(tmp_path):
    first = vote(saying(*"abaaa"), cache=tmp_path / "cache")
    again = vote(saying("never"), cache=tmp_path / "cache")
    assert (again.votes, again.llm_calls, again.cached_calls) == (first.votes, 0, 5)
    wider = vote(saying("a"), margin=4, cache=tmp_path / "cache")
    assert (wider.votes, wider.llm_calls) == ({"a": 5, "b": 1}, 1)


@both_ways
@pytest.mark.parametrize("same", [None, first_letters])
def test_a_larger_budget_goes_on_from_a_checkpoint(tmp_path, same, lockstep):
    model, settings = saying(*"abababaaa"), {"checkpoint": tmp_path / "run", "lockstep": lockstep, "same": same}
    for calls in (0, 2, 4, 7):
        assert vote(model, budget=Budget(calls=calls), **settings).stop_reason == "budget"
    done = vote(model, **settings)
    assert (done.votes, done.stop_reason, len(model.requests)) == ({"a": 6, "b": 3}, "exhausted", 9)
    assert timeless(vote(model, **settings)) == timeless(done) and len(model.requests) == 9


KILLED = """
import asyncio, os, sys
from swarms_tot.testing import ScriptedModel
from tests.support.searching import search

async def respond(request):
    await asyncio.sleep(request.sample % 3 / 200)
    if request.sample == 7:
        os.kill(os.getpid(), 9)
    print(request.sample, flush=True)

model = ScriptedModel(propose=lambda steps: "abababaaa", respond=respond)
search(model=model, search_algorithm="consensus", checkpoint=sys.argv[1], lockstep=sys.argv[2] == "True")
"""


@both_ways
def test_after_a_kill_no_vote_is_lost_or_counted_twice(tmp_path, lockstep):
    command = [sys.executable, "-c", KILLED, tmp_path / "run", str(lockstep)]
    killed = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert killed.returncode == -9, killed.stderr
    model = saying(*"abababaaa")
    result = search(model=model, search_algorithm="consensus", checkpoint=tmp_path / "run", lockstep=lockstep)
    assert (result.votes, result.stop_reason, len(nodes(result))) == ({"a": 6, "b": 3}, "exhausted", 10)
    assert len(model.requests) <= 4 and 7 in [request.sample for request in model.requests]
