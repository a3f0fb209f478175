"""`synthesize=True`: one answer from branches that differ."""

import pytest

from swarms_tot import Budget, Rating, Verdict
from swarms_tot.engine import Settings, max_calls
from swarms_tot.errors import SettingsError
from swarms_tot.testing import ScriptedModel, paths_in
from tests.support.searching import ALGORITHMS, asked, search

every_algorithm = pytest.mark.parametrize("algorithm", ALGORITHMS)


def advisor(train=0.7, **script):
    scores = {"car": 0.95, "bus": 0.8, "train": train}

    def respond(request):
        return {"answer": "All weighed."} if request.role == "answer" and "Branch 1" in request.prompt else None

    return ScriptedModel(
        propose=lambda steps: ["meh", "well", "fine"] if steps else list(scores),
        rate=lambda steps: Rating(scores[steps[0]] - 0.02 * steps.count("meh"), f"On {' '.join(steps)}."),
        **{"respond": respond, "answer": " ".join, **script},
    )


@every_algorithm
@pytest.mark.parametrize("wanted", [1, 3])
def test_the_writer_gets_the_best_path_of_each_branch(algorithm, wanted):
    settings = {"model": advisor(), "search_algorithm": algorithm, "num_solutions": wanted, "synthesize": True}
    result = search(**settings)
    assert [node.steps[0] for node in result.solutions] == ["car", "bus", "train"]
    (request,) = asked(settings["model"], "answer")
    assert paths_in(request) == [tuple(node.steps) for node in result.solutions]
    assert all(node.evaluation in request.prompt for node in result.solutions)
    assert (result.answer, result.stop_reason, result.verified) == ("All weighed.", "solved", False)
    assert result.llm_calls <= min(50, max_calls(Settings(**settings), retries=False))


def test_without_it_the_solutions_share_their_first_step():
    assert {node.steps[0] for node in search(model=advisor(), num_solutions=3).solutions} == {"car"}


@every_algorithm
def test_a_weak_branch_is_not_pursued_but_is_told_of(algorithm):
    model = advisor(train=0.1)
    result = search(model=model, search_algorithm=algorithm, synthesize=True)
    assert (len(result.solutions), result.stop_reason) == (2, "solved")
    assert "judged too weak):\n1. train" in model.requests[-1].prompt


def test_the_writer_sees_the_rubric_and_the_marks():
    model = advisor()
    search(
        model=model, synthesize=True, rubric={"cost": 2, "comfort": 1}, evaluation_criteria="Be frugal.", max_depth=1
    )
    for words in ("cost (weight 2)", "Be frugal.", "comfort 0.80: On bus."):
        assert words in model.requests[-1].prompt


@pytest.mark.parametrize(("passes", "answer"), [(True, "All weighed."), (False, "car")])
def test_a_synthesis_stands_only_if_it_passes_the_check_too(passes, answer):
    def check(task, answer):
        return passes or answer != "All weighed."

    result = search(model=advisor(), synthesize=True, check_answer=check, max_depth=1)
    assert (result.answer, result.verified) == (answer, True)


def test_a_verifier_cannot_vouch_for_a_synthesis():
    result = search(model=advisor(), synthesize=True, verifier=lambda task, steps: Verdict.solved())
    assert (result.answer, result.solved, result.verified) == ("All weighed.", True, False)


def test_a_call_is_kept_for_it():
    result = search(model=advisor(), synthesize=True, budget=Budget(calls=7))
    assert (result.answer, result.llm_calls, result.stop_reason) == ("All weighed.", 7, "budget")


def test_a_direct_answer_that_passes_needs_none():
    result = search(model=advisor(answer=lambda steps: "car"), synthesize=True, escalate=True)
    assert (result.answer, result.route, result.llm_calls) == ("car", "direct", 2)


def test_whole_answers_have_no_branches_to_draw_on():
    with pytest.raises(SettingsError, match="synthesize is for steps"):
        Settings(search_algorithm="consensus", synthesize=True)
