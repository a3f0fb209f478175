"""What agreement makes a vote solved, and votes on the fields of a schema."""

import json
import random
from statistics import fmean
from typing import Literal

import pytest
from pydantic import BaseModel, Field, create_model, model_validator

from swarms_tot import Budget, TreeOfThoughtsResult
from swarms_tot.errors import SettingsError
from swarms_tot.strategies import Consensus
from swarms_tot.testing import ScriptedModel
from tests.support.searching import search


def vote(draw, schema=None, **settings):
    """`draw` is a list of the samples' fields, or gives them by the sample's number."""
    each = draw if callable(draw) else lambda number: draw[number % len(draw)]
    model = ScriptedModel(respond=lambda request: {"reasoning": "", **each(request.sample)})
    return search(**{"model": model, "search_algorithm": "consensus", "answer_schema": schema, **settings})


def test_a_coin_is_solved_under_half_the_time_and_a_sure_model_nearly_always():
    def solved(sure):
        chance = random.Random(1)
        return fmean(vote(lambda _: {"answer": "HT"[chance.random() > sure]}).solved for _ in range(200))

    assert solved(0.5) < 0.5 < 0.88 < solved(0.9)


def test_agreement_decides_solved_and_not_when_to_stop():
    draw = [{"answer": answer} for answer in "ABABAAA"]
    strict, lax = vote(draw), vote(draw, search_algorithm=Consensus(min_agreement=0.7))
    assert (strict.answer, strict.solved, strict.stop_reason, strict.llm_calls) == ("A", False, "exhausted", 7)
    assert (lax.solved, lax.llm_calls, "5 of 7 votes, too few" in strict.reason) == (True, 7, True)


@pytest.mark.parametrize("share", [75, -0.1, True, "0.75", float("nan")])
def test_a_bad_share_is_refused(share):
    with pytest.raises(SettingsError, match="min_agreement"):
        Consensus(min_agreement=share)


def test_figures_in_text_are_names_and_the_usual_spelling_is_returned():
    schema = create_model("Release", version=(str, ...))
    result = vote([{"version": one} for one in ("3.1", "3.10", "3.10", "3.10", "3.10")], schema)
    assert (result.parsed.version, result.field_agreement) == ("3.10", {"version": 0.8})
    assert vote([{"version": one} for one in ("beta.", "Beta", "Beta")], schema).parsed.version == "Beta"


@pytest.mark.parametrize(("name", "text"), [("remark", "No. {}"), ("why", "I added it up in way {}")])
def test_free_text_blocks_nothing_and_comes_from_a_sample_that_agrees(name, text):
    schema = create_model("Bill", total=(int, ...), **{name: (str, ...)})
    result = vote(lambda n: {"total": 9 if n else 8, name: text.format(n)}, schema)
    assert json.loads(result.answer) == {"total": 9, name: text.format(1)}
    assert (result.solved, result.llm_calls, result.field_agreement, result.agreement) == (True, 5, {"total": 0.8}, 0.8)


@pytest.mark.parametrize(("name", "kind"), [("name", str), ("reason", Literal["n0", "n1"])])
def test_a_short_text_that_varies_is_doubt(name, kind):
    schema = create_model("Bill", total=(int, ...), **{name: (kind, ...)})
    result = vote(lambda n: {"total": 9, name: f"n{n % 2}"}, schema, budget=Budget(calls=8))
    assert (result.solved, result.field_agreement) == (False, {"total": 1, name: 4 / 7})
    assert f"field, {name}, has 57%" in result.reason
    assert TreeOfThoughtsResult.from_dict(result.to_dict()).field_agreement == result.field_agreement


@pytest.mark.parametrize("lockstep", [True, False])
def test_ten_fields_that_each_slip_are_all_right_in_few_calls(lockstep):
    schema, chance = create_model("Form", **{f"f{i}": (int, ...) for i in range(10)}), random.Random(0)

    def draw(_):
        return {f"f{i}": chance.randint(1, 3) * (chance.random() < 0.15) for i in range(10)}

    results = [vote(draw, schema, lockstep=lockstep) for _ in range(40)]
    assert fmean(not any(dict(result.parsed).values()) for result in results) >= 0.95
    assert fmean(result.llm_calls for result in results) <= 10


class Party(BaseModel):
    name: str
    age: int = Field(alias="Age")


class Ticket(BaseModel):
    labels: list[str] | None = None
    who: Party | None = None
    steps: list[str] = []
    sizes: list[int] = []


def test_each_item_of_a_set_and_each_nested_field_has_its_vote():
    draw = [{"labels": ["bug", "ui", f"odd{n}"][:: 1 - 2 * (n % 2)], "who": {"name": "Al", "Age": 3}} for n in range(9)]
    draw[0]["who"]["name"], draw[1]["who"]["Age"], draw[2]["labels"] = "Bo", 4, None
    result = vote(draw, Ticket)
    assert json.loads(result.answer) == {"labels": ["bug", "ui"], "who": {"name": "Al", "Age": 3}}
    assert (result.solved, result.llm_calls, result.best_node.answer) == (True, 5, result.answer)


@pytest.mark.parametrize(("name", "items"), [("steps", ["a", "b"]), ("sizes", [1, 2])])
def test_a_list_whose_order_may_matter_is_one_vote(name, items):
    assert not vote([{name: items}, {name: items[::-1]}], Ticket).solved
    assert vote([{"labels": ["a", "b"]}, {"labels": ["b", "a"]}], Ticket).solved


class Split(BaseModel):
    a: int
    b: int
    c: int


class Summed(Split):
    @model_validator(mode="after")
    def adds_up(self):
        assert self.a + self.b + self.c == 1
        return self


@pytest.mark.parametrize(
    "settings", [{"schema": Summed}, {"schema": Split, "check_answer": lambda task, answer: "1" in answer}]
)
def test_winners_that_do_not_fit_together_are_not_returned(settings):
    draw = [{name: int(name == one) for name in "abc"} for one in "abc"]
    assert dict(vote(draw, Split).parsed) == {"a": 0, "b": 0, "c": 0}
    result = vote(draw, **settings)
    assert (sum(dict(result.parsed).values()), result.solved) == (1, False)


def test_items_that_each_sample_words_anew_are_not_dropped():
    finding = create_model("Finding", line=(int, ...), message=(str, ...))
    schema = create_model("Review", findings=(list[finding], ...), actions=(list[str], ...))

    def draw(n):
        findings = [{"line": line, "message": f"Line {line} may be zero, way {n}"} for line in ([3] if n else [3, 9])]
        return {
            "findings": findings,
            "actions": ["Send the minutes to all", f"Book a room, way {n}", f"Ask at {n} or so"],
        }

    result = vote(draw, schema)
    assert (json.loads(result.answer), result.solved, result.field_agreement) == (draw(1), True, {"findings": 0.8})


@pytest.mark.parametrize(("shared", "kept"), [([], ["a0", "b0"]), (["bug"], ["bug"])])
def test_to_agree_on_dropping_most_items_is_doubt(shared, kept):
    result = vote(lambda n: {"labels": [*shared, f"a{n}", f"b{n}"]}, Ticket)
    assert (result.parsed.labels, result.solved, result.field_agreement["labels"]) == (kept, False, 1 / 7)


@pytest.mark.parametrize(
    ("name", "values", "solved"),
    [
        ("address", [f"{n} High Street, Leeds" for n in range(3)], False),
        ("shortSummary", ["Broken", "Damaged", "Faulty"], True),
        ("order_ids", [["a", "b"], ["b", "a"]], True),
        ("visitOrder", [["a", "b"], ["b", "a"]], False),
        ("price", [0.9, 0.95, 0.8], False),
        ("confidence", [0.9, 0.95, 0.8], True),
        ("story", [f"The dock came broken, so we asked for plan {one}" for one in "ABACA"], True),
    ],
)
def test_which_fields_may_vary(name, values, solved):
    schema = create_model("Bill", total=(int, ...), **{name: (type(values[0]), ...)})
    assert vote([{"total": 9, name: value} for value in values], schema, search_algorithm="auto").solved == solved


def test_finding_nothing_is_an_answer():
    result = vote([{}, {"labels": None}, {"labels": []}, {}, {}], Ticket)
    assert (result.parsed, result.solved) == (Ticket(), True)
