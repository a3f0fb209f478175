"""`n_evaluate_samples="auto"`: more ratings only where a decision hangs on them."""

import random

import pytest

from swarms_tot import Budget
from swarms_tot.engine import Settings, max_calls
from swarms_tot.errors import SettingsError
from swarms_tot.strategies import BestFirst
from swarms_tot.testing import ScriptedModel, paths_in
from tests.support.searching import ALGORITHMS, PERSISTENT, Lock, asked, search

AUTO = {"n_evaluate_samples": "auto"}


def rating(**scores):
    """A model whose steps are these names, each rated with its scores in turn."""

    def respond(request):
        if request.functions[0].name == "EvaluateThought":
            given = scores[paths_in(request)[0][-1]]
            return {"reasoning": "", "score": given[request.sample % len(given)]}
        return None

    return ScriptedModel(propose=lambda steps: list(scores), rate=lambda steps: scores[steps[-1]][0], respond=respond)


def ratings_of(model, *path):
    return sum(paths_in(request) == [path] for request in asked(model, "evaluator"))


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("evaluation", ["value", "batch"])
def test_one_lucky_rating_makes_no_solution(algorithm, evaluation):
    settings = {"search_algorithm": algorithm, "evaluation_strategy": evaluation, "max_depth": 1, "breadth": 1}
    scores = {"lucky": [0.96, 0.2, 0.1, 0.3], "sound": [0.85]}
    assert search(model=rating(**scores), **settings).steps == ["sound" if algorithm in PERSISTENT else "lucky"]
    assert search(model=rating(**scores), **settings, **AUTO).steps == ["sound"]


def test_what_is_clear_is_rated_once_and_a_solution_is_confirmed():
    model = rating(good=[0.9], bad=[0.05])
    search(model=model, max_depth=2, **AUTO)
    paths = [("good",), ("bad",), ("good", "bad"), ("good", "good")]
    assert [ratings_of(model, *path) for path in paths] == [1, 1, 1, 2]


def test_a_step_is_not_pruned_on_one_narrow_miss():
    assert not search(model=rating(unlucky=[0.45, 0.9, 0.9]), max_depth=2).solved
    assert search(model=rating(unlucky=[0.45, 0.9, 0.9]), max_depth=2, **AUTO).solved


def test_what_code_will_check_is_not_confirmed():
    model = rating(good=[0.9])
    assert search(model=model, max_depth=1, check_answer=lambda task, answer: True, **AUTO).verified
    assert ratings_of(model, "good") == 1


def test_a_rating_that_the_budget_left_unconfirmed_solves_nothing():
    result = search(model=rating(lucky=[0.96, 0.1]), max_depth=1, budget=Budget(calls=3), **AUTO)
    assert (result.solved, result.stop_reason, result.steps) == (False, "budget", ["lucky"])


@pytest.mark.parametrize("evaluation", ["value", "batch"])
def test_a_judge_that_cannot_tell_stays_within_max_calls(evaluation):
    settings = {"model": rating(a=[0.5], b=[0.5], c=[0.5]), "evaluation_strategy": evaluation, "max_depth": 1, **AUTO}
    assert 25 < search(**settings).llm_calls <= max_calls(Settings(**settings), retries=False)


def test_fresh_noise_fools_it_less():
    def falsely_solved(**settings):
        count = 0
        for seed in range(20):
            noise = random.Random(seed)

            def rate(steps, noise=noise):
                return min(1, max(0, noise.gauss(0.7 if "cbcb".startswith("".join(steps)) else 0.3, 0.25)))

            result = search(model=Lock().model(rate=rate), max_depth=4, **settings)
            count += result.solved and result.answer != "cbcb"
        return count

    class Trusting(BestFirst):
        confirms = False

    assert falsely_solved(search_algorithm="best_first", **AUTO) <= 1
    assert falsely_solved(search_algorithm="best_first") <= 2 < 5 <= falsely_solved(search_algorithm=Trusting())


def test_it_resumes_for_nothing(tmp_path):
    settings = {"checkpoint": tmp_path / "ckpt", "max_depth": 1, **AUTO}
    first, model = search(model=rating(a=[0.6, 0.8, 0.7]), **settings), rating(a=[0])
    assert (search(model=model, **settings).best_node.score, model.requests) == (first.best_node.score, [])


def test_a_vote_cannot_be_confirmed():
    with pytest.raises(SettingsError, match="a vote gives none"):
        Settings(evaluation_strategy="vote", **AUTO)
