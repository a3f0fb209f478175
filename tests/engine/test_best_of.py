"""`best_of`: checks choose, then a judge, then agreement."""

import sys
from itertools import permutations

import pytest

from swarms_tot import Budget, Verdict, checks
from swarms_tot.engine import Settings, max_calls
from swarms_tot.errors import SettingsError
from swarms_tot.strategies import BestOf
from swarms_tot.testing import ScriptedModel, paths_in
from tests.support.searching import asked, search


def judged(scores, answers=None, **script):
    return ScriptedModel(propose=lambda _: list(answers or scores), rate=lambda path: scores[path[-1]], **script)


def best_of(**settings):
    return search(**{"search_algorithm": "best_of", **settings})


@pytest.mark.parametrize("answers", list(permutations(["  Best,\n  as written.", "Long and weak. " * 9, "Fair."])))
def test_the_judge_writes_its_criteria_first_and_the_winner_comes_back_as_written(answers):
    def respond(request):
        return {"criteria": "Does it open?"} if request.functions[0].name == "WriteCriteria" else None

    scores = {answer: {"B": 0.9, "L": 0.3, "F": 0.7}[answer.strip()[0]] for answer in answers}
    model = judged({**scores, **{answer.strip(): score for answer, score in scores.items()}}, answers, respond=respond)
    result = search(model=model, search_algorithm=BestOf(n=3))
    assert (result.answer, result.solved, result.verified) == ("  Best,\n  as written.", True, False)
    criteria, *ratings = asked(model, "evaluator")
    assert not any(answer.strip() in criteria.prompt for answer in answers)
    assert all("Does it open?" in one.prompt and len(paths_in(one)) == 1 for one in ratings)
    assert result.llm_calls == 3 + 1 + 3 + 1 <= max_calls(Settings(model=model, search_algorithm=BestOf(n=3)))


def test_checks_choose_before_the_judge():
    scores = {"a": 1.0, "bb": 0.6, "cc": 0.8, "d": 1.0}
    result = best_of(model=(model := judged(scores)), check_answer=lambda task, answer: len(answer) == 2)
    assert (result.answer, result.verified) == ("cc", True)
    assert {path for one in asked(model, "evaluator") for path in paths_in(one)} == {("bb",), ("cc",)}
    alone = best_of(model=judged(scores), check_answer=lambda task, answer: answer == "bb")
    assert (alone.answer, alone.verified, alone.llm_calls) == ("bb", True, 4)


def test_where_all_fail_the_nearest_is_returned():
    result = best_of(
        model=judged({"a": 1, "bbb": 0}), check_answer=lambda _, x: Verdict.invalid("No.", score=len(x) / 9)
    )
    assert (result.answer, result.solved, result.llm_calls) == ("bbb", False, 4)


def test_a_lucky_rating_loses_on_the_second_look():
    def respond(request):
        return {"reasoning": "", "score": 0.1} if request.sample and paths_in(request) == [("lucky",)] else None

    result = best_of(model=judged({"lucky": 1.0, "sound": 0.85}, respond=respond))
    assert (result.answer, result.solved) == ("sound", True)
    assert not best_of(model=judged({"x": 0.5, "y": 0.5})).solved


def test_agreement_and_then_brevity_settle_a_tie():
    scores = {"long one": 0.9, "short": 0.9, "longest one": 0.9}
    assert best_of(model=judged(scores, ["short", "long one", "longest one", "long one"])).answer == "long one"
    assert search(model=judged(scores), search_algorithm=BestOf(n=3)).answer == "short"


@pytest.mark.parametrize(("edits", "solved"), [("2122", True), ("1223", False)])
def test_a_program_needs_no_model_and_the_same_change_is_agreement(edits, solved, tmp_path):
    (tmp_path / "code").write_text("0")
    turns = iter(enumerate(edits))

    def program(task, steps, workdir):
        number, edit = next(turns)
        (workdir / "code").write_text(edit)
        return f"Summary {number}"

    result = best_of(generator=program, workdir=tmp_path)
    assert (result.solved, result.llm_calls, "+2" in result.diff) == (solved, 0, True)


def test_a_budget_that_ends_before_the_judge_leaves_an_answer():
    result = best_of(model=judged({"A whole answer.": 0.9, "No.": 0.1}), budget=Budget(calls=4))
    assert (result.answer, result.solved, result.stop_reason) == ("A whole answer.", False, "budget")


@pytest.mark.parametrize("n", [0, True, 2.5, 1001])
def test_a_bad_count_is_refused(n):
    with pytest.raises(SettingsError, match="n must be a whole number"):
        BestOf(n=n)


def test_with_a_command_the_judge_sees_each_diff_and_its_tests(tmp_path):
    (tmp_path / "lock.py").write_text("CODE = 1\n")
    test = "class Test(unittest.TestCase):\n    def test_code(self): assert lock.CODE == 3\n"
    (tmp_path / "test_lock.py").write_text(f"import lock, unittest\n{test}")
    codes = iter(["3", "1 + 2", "2"])

    def program(task, steps, workdir):
        (workdir / "lock.py").write_text(f"CODE = {next(codes)}\n")
        return "Done."

    def respond(request):
        return (
            {"reasoning": "", "score": 0.9 if "+CODE = 1 + 2" in request.prompt else 0.7} if paths_in(request) else None
        )

    model, check = ScriptedModel(respond=respond), checks.command([sys.executable, "-m", "unittest"])
    result = search(model=model, generator=program, workdir=tmp_path, check_answer=check, search_algorithm=BestOf(n=3))
    assert (result.verified, "+CODE = 1 + 2" in result.diff, result.llm_calls) == (True, True, 3)
    assert all("- fixed: " in request.prompt for request in model.requests[1:])
