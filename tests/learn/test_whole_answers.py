"""Training data from trees whose nodes are whole answers."""

import json
import random

import pytest

from swarms_tot import Budget
from swarms_tot.learn import Critic, export
from swarms_tot.tree import Steps
from tests.engine.test_refine import in_turn, number, reaches, refine
from tests.support.searching import search


@pytest.fixture
def rows(tmp_path):
    def rows(result, form, *columns):
        export([result.to_dict()], tmp_path / "rows.jsonl", form)
        found = map(json.loads, (tmp_path / "rows.jsonl").read_text().splitlines())
        return sorted(tuple(row[column] for column in columns) for row in found)

    return rows


def test_a_draft_is_not_good_because_its_revision_won(rows):
    result = refine(generator=in_turn("1", "2", "5"), check_answer=reaches(5))
    assert result.steps == ["1", "2", "5"]
    assert rows(result, "stepwise", "completions", "labels") == [(["1"], [False]), (["2"], [False]), (["5"], [True])]
    assert rows(result, "completion", "prompt", "completion") == [("Reach the top.\n", "5")]
    assert rows(result, "preference", "prompt", "chosen", "rejected") == [("Reach the top.\n", "5", n) for n in "12"]


def test_an_objective_prefers_the_best_to_each_that_is_worse(rows):
    result = refine(generator=in_turn("9", "4", "7", "4.0", "9"), minimize=number, calls=9)
    pairs = rows(result, "preference", "chosen", "rejected", "chosen_by", "rejected_by")
    assert pairs == [("4", worse, "code", "code") for worse in "79"]
    assert rows(result, "completion", "completion") == [("4",)]


def test_an_outvoted_answer_is_not_known_to_be_wrong(rows):
    generator = in_turn("a", "b", "refused", *"aaaa")
    result = search(search_algorithm="consensus", generator=generator, check_answer=lambda task, a: a != "refused")
    assert rows(result, "stepwise", "completions", "labels") == [(["a"], [True]), (["refused"], [False])]
    assert rows(result, "completion", "completion") == [("a",)]


def test_a_critic_learns_to_judge_the_last_version():
    dice = random.Random(0)

    def generator(task, steps):
        return [f"{dice.choice(['sound', 'broken', 'broken'])} {dice.choice('uvwxyz')}"]

    settings = {"generator": generator, "check_answer": lambda task, a: "sound" in a, "budget": Budget(calls=9)}
    critic = Critic.fit([search(f"Task {i}", search_algorithm="refine", **settings) for i in range(60)])
    assert critic("Task 99", Steps(["broken x"], is_final=True)) < 0.3
    assert critic("Task 99", Steps(["broken x", "sound y"], is_final=True)) > 0.7
