"""How a search in a folder ends, and what it says of that. The checks are shell scripts, which are quick."""

import json

import pytest

from swarms_tot import Budget, Sandbox, TreeOfThoughtsResult, Workdir, checks
from swarms_tot.errors import SettingsError
from swarms_tot.testing import ScriptedModel
from swarms_tot.tools import file_tools
from tests.support.folders import put
from tests.support.searching import asked, search
from tests.workdir.test_searches import editor, write

TEST = b"import unittest, n\nclass N(unittest.TestCase):\n    def test_n(self): self.assertEqual(n.N, 1)\n"


def writing(files):
    def generator(task, steps, workdir):
        put(workdir, files)
        return "Done."

    return generator


@pytest.fixture
def refine(project):
    put(project, {"n.txt": b"10\n", "check.sh": b"test -s n.txt\n"})
    usual = {"workdir": project, "search_algorithm": "refine", "check_answer": checks.command("sh check.sh")}
    return lambda **settings: search(**usual | {"max_expansions": 2} | settings)


def test_a_verified_result_names_its_tests_and_keeps_them(refine, project):
    put(project, {"n.py": b"N = 0\n", "test_n.py": TEST})
    result = refine(generator=writing({"n.py": b"N = 1\n"}), check_answer=checks.command("python -m unittest"))
    assert result.verified and result.tests.fixed == ["test_n.N.test_n"] and not result.tests.broken
    assert result.reason == "The check failed on the untouched folder and passes now (test_n.N.test_n)."
    stored = TreeOfThoughtsResult.from_dict(json.loads(json.dumps(result.to_dict())))
    assert (stored.tests, stored.reason) == (result.tests, result.reason)


@pytest.mark.parametrize("algorithm", ["refine", "dfs"])
@pytest.mark.parametrize(("score", "solved"), [(0.9, True), (0.5, False)])
def test_a_change_that_no_test_shows_is_for_a_judge_who_sees_the_diff(refine, algorithm, score, solved):
    def rating(request):
        return {"reasoning": "As I see it.", "score": score} if request.role == "evaluator" else {"answer": "Done."}

    judge = ScriptedModel(respond=rating)
    more = {"max_depth": 1, "evaluation_strategy": "none"} if algorithm == "dfs" else {}
    generator = writing({"n.txt": b"11\n"})
    steps = generator if algorithm == "refine" else lambda task, steps, workdir: [generator(task, steps, workdir)]
    result = refine(generator=steps, model=judge, search_algorithm=algorithm, **more)
    (request,) = asked(judge, "evaluator")
    assert (result.solved, result.verified) == (solved, False) and "+11" in request.prompt
    assert not solved or "a judge who saw the diff accepted it" in result.reason


def test_with_no_judge_or_no_change_it_is_unsolved(refine):
    result = refine(generator=writing({"n.txt": b"11\n"}))
    assert not result.solved and "no model could judge" in result.reason and "+11" in result.diff
    result = refine(model=(model := editor(lambda request: [])), tools=file_tools())
    assert not result.solved and result.reason.startswith("No file was changed") and not asked(model, "evaluator")
    assert "add a test that this command runs" in model.requests[0].prompt


def test_a_new_test_solves_without_a_judge_and_does_not_verify(refine):
    result = refine(generator=writing({"n.txt": b"11\n", "check.sh": b"test -s n.txt\ngrep 11 n.txt\n"}))
    assert (result.solved, result.verified) == (True, False) and "a new test fails on the old code" in result.reason
    assert not result.best_node.checked  # Or the viewer and the log would call it verified.


def test_a_refusal_names_what_would_free_the_file(refine, project):
    put(project, {"check.sh": b"grep 11 n.txt\n"})
    change = {"generator": writing({"n.txt": b"12\n", "check.sh": b"grep 12 n.txt\n"})}
    result = refine(**change)
    assert not result.solved and "check.sh" in result.reason and "--allow-edit" in result.reason
    result = refine(workdir=Workdir(project, allow=["check.sh"]), **change)
    assert (result.solved, result.verified) == (True, False)


@pytest.mark.parametrize(("cost", "checked", "ending"), [(50, True, (0, 0)), (10, False, (0, 0)), (5, True, (1, 1))])
def test_an_objective_must_beat_the_untouched_folder(refine, cost, checked, ending):
    result = refine(
        generator=writing({"n.txt": b"%d" % cost}),
        minimize=lambda task, answer, workdir: int((workdir / "n.txt").read_text()),
        **{} if checked else {"check_answer": None},
    )
    assert (result.solved, result.verified) == ending and result.baseline == 10 and "against 10" in result.reason


def test_or_the_draft():
    from swarms_tot import TreeOfThoughts

    settings = {"search_algorithm": "refine", "max_expansions": 1, "minimize": lambda task, answer: len(answer)}
    for answer, solved in [("Longer than it was.", False), ("Short.", True)]:
        result = TreeOfThoughts(generator=lambda *_, answer=answer: answer, **settings).search("Go.", start="A draft.")
        assert (result.solved, result.baseline) == (solved, 8)


def test_a_check_that_cannot_pass_stops_the_search_early(refine, project, tmp_path):
    (outside := tmp_path / "outside.txt").write_text("11")
    for script, cause, calls in [
        ("no-such-program", "no-such-program: not found", 0),
        (f"grep 11 {outside}", "--allow-read", 0),
        ("sleep 99", "time limit", 2),
    ]:
        put(project, {"check.sh": script.encode()})
        model, check = editor(lambda request: [write("1")]), checks.command("sh check.sh", timeout=1 if calls else 60)
        with pytest.raises(SettingsError, match=cause):
            refine(model=model, tools=file_tools(), check_answer=check, max_expansions=9)
        assert len(model.requests) == calls
    put(project, {"check.sh": f"grep -f {outside} n.txt".encode()})
    check = checks.command("sh check.sh", sandbox=Sandbox(read=[outside]))
    assert refine(generator=writing({"n.txt": b"11"}), check_answer=check).verified


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({}, "The answer was rated 0.9, and no code checked it."),
        ({"check_answer": lambda *_: True}, "The answer passed the check."),
        ({"search_algorithm": "consensus"}, "The leading answer has 3 of 3 votes."),
        (
            {"search_algorithm": "refine", "check_answer": lambda *_: False, "budget": Budget(calls=2)},
            "No answer passed the check, and the search ended as the limit on calls was reached.",
        ),
    ],
)
def test_any_search_has_a_reason(settings, reason):
    assert search(model=ScriptedModel(answer=lambda steps: "One."), **settings).reason == reason
