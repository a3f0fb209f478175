"""What a model that edits a folder is told, and what becomes of its edits."""

import pytest

from swarms_tot import Budget, Verdict, Workdir, checks
from swarms_tot.models import FunctionCall, Reply
from swarms_tot.roles.formatting import SUMMARY
from swarms_tot.testing import ScriptedModel, paths_in
from swarms_tot.tools import file_tools
from swarms_tot.workdir.overview import MAX_LISTED, outline
from tests.support.folders import Link, put
from tests.support.searching import ALGORITHMS, nodes, search
from tests.workdir.test_searches import editor, use, write

PYTEST = checks.command("pytest -q", env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"})
TEST = "from n import N\ndef test_n(): assert N == 1\n"


def is_right(task, answer, workdir):
    found = (workdir / "n.txt").read_text()
    return found == "right" or Verdict.invalid(f"It holds {found}.")


@pytest.fixture
def refine(project):
    put(project, {"n.txt": b"0"})
    usual = {"workdir": project, "search_algorithm": "refine", "tools": file_tools(), "check_answer": is_right}
    return lambda **settings: search(**usual | {"max_expansions": 3} | settings)


def replying(*replies):
    """These in turn, and then a summary."""
    left = iter(replies)
    return ScriptedModel(respond=lambda request: next(left, {"answer": "Done."}))


@pytest.mark.parametrize("lockstep", [True, False])
@pytest.mark.parametrize("calls", [2, 3])
def test_edits_are_checked_when_the_budget_ends(refine, calls, lockstep):
    model = replying(write("right"), use("list_files"))
    result = refine(model=model, budget=Budget(calls=calls), lockstep=lockstep)
    assert (result.verified, result.stop_reason) == (True, "solved") and "+right" in result.diff


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_so_are_those_of_a_step(refine, algorithm):
    model = editor(lambda request: [write("right")] * 9)
    result = refine(model=model, search_algorithm=algorithm, num_thoughts=1, budget=Budget(calls=6))
    assert result.verified and "+right" in result.diff


def test_so_are_those_of_the_direct_call(refine):
    result = refine(model=replying(write("right")), escalate=True, budget=Budget(calls=2))
    assert result.verified and result.route == "direct"


def test_edits_are_checked_when_the_rounds_end_and_the_model_is_warned(refine):
    model = ScriptedModel(respond=lambda request: write("right"))
    result = refine(model=model, max_tool_rounds=2)
    assert (result.verified, result.llm_calls) == (True, 3)
    assert ["last round" in request.prompt for request in model.requests] == [False, True, True]
    assert "No more tools can be called. Call WriteAnswer now" in model.requests[2].prompt


def test_an_attempt_with_no_edits_and_no_summary_is_none(refine):
    assert not refine(model=replying(use("list_files")), budget=Budget(calls=2)).root.children


def test_an_attempt_that_changes_no_file_is_told_so(refine):
    refine(model=(model := replying(write("wrong"))), max_expansions=4)
    prompts = [request.prompt for request in model.requests]
    assert "changed no file" not in prompts[2] and "The last attempt changed no file" in prompts[3]
    assert len(set(prompts)) == len(prompts) and "Then call WriteAnswer" in prompts[0]
    assert "Version to revise" not in prompts[2] and paths_in(model.requests[2]) == [("Done.",)]


def test_an_answer_beside_edits_stands_unless_there_is_something_to_see(refine):
    def beside(call):
        return Reply(calls=(call, FunctionCall("WriteAnswer", {"answer": "Early."})))

    result = refine(model=replying(beside(write("right"))))
    assert (result.verified, result.answer, result.llm_calls) == (True, "Early.", 1)
    for call in use("read_file", path="n.txt"), use("edit_file", path="n.txt", old="absent", new="right"):
        model = replying(beside(call))
        assert refine(model=model, max_expansions=1).answer == "Done."
        assert "It was not taken" in model.requests[1].prompt


def test_the_first_request_shows_the_files_the_check_and_what_it_says(refine, project, tmp_path):
    put(project, {"n.py": b"N = 0\n", "test_n.py": TEST.encode()})
    model = replying(write("N = 2\n", "n.py"))
    refine(model=model, check_answer=PYTEST, budget=Budget(calls=4))
    first, _, revision = (request.prompt for request in model.requests)
    assert all(part in first for part in ("n.py\nn.txt\ntest_n.py", "```\npytest -q\n```", "assert 0 == 1"))
    assert "You may add tests, but the old ones" in first
    revision = revision.partition(SUMMARY)[2]
    assert "assert 2 == 1" in revision and "assert 0 == 1" not in revision and "It scored" not in revision


def test_a_check_that_passes_already_ends_nothing_and_shows_no_secret(refine, project):
    model = replying(write("right"))
    check = checks.command(f"API_KEY=first-secret true --token second-secret {project}/n.txt")
    result = refine(model=model, evaluator_model=ScriptedModel(), check_answer=check, max_workers=1)
    assert result.solved and not result.verified and "+right" in result.diff and len(nodes(result)) == 2
    first = model.requests[0].prompt
    assert "passed before any edits" in first and "API_KEY=[hidden] true --token [hidden] ./n.txt" in first


def test_a_function_checks_only_what_was_written(refine):
    answers = []
    refine(model=replying(), check_answer=lambda task, answer, workdir: answers.append(answer) or True)
    assert answers == ["Done."]


def test_a_large_project_is_listed_by_its_folders():
    paths = ["README", *(f"src/part{i % 2}/{i}.py" for i in range(5000))]
    assert outline(paths) == ["README", "src/part0/ (2,500 inside)", "src/part1/ (2,500 inside)"]
    flat = outline([*map(str, range(500)), "z/a"])
    assert len(flat) == MAX_LISTED + 1 and flat[-2:] == ["z/ (1 inside)", "(and 401 more)"]


def test_the_file_tools_refuse_what_is_protected_at_once(refine, project):
    settings = '[tool.pytest.ini_options]\naddopts = "-q"\n'
    put(project, {"n.py": b"N = 0\n", "test_n.py": TEST.encode(), "alias": Link("test_n.py")})
    put(project, {"pyproject.toml": settings.encode()})
    refused = [write("", name) for name in ("test_n.py", "./alias", "sub/pytest.ini", "pyproject.toml")]
    fine = [write(f"{settings}[other]\n", "pyproject.toml"), write("", "test_new.py"), write("N = 1\n", "n.py")]
    result = refine(model=replying(Reply(calls=(*refused, *fine))), check_answer=PYTEST)
    assert [call.failed for call in result.best_node.tool_calls] == [True] * 4 + [False] * 3
    assert result.verified and result.changed_files == ["n.py", "pyproject.toml", "test_new.py"]


def test_an_edit_that_is_not_kept_says_so(refine, project):
    put(project, {".gitignore": b"local\n"})
    refine(model=(model := replying(write("1", "local"))), max_expansions=1)
    assert "no change is kept" in model.requests[1].prompt


@pytest.mark.parametrize(("text", "found"), [("wrong", "It holds wrong."), ("right", "the check passes")])
def test_another_tools_change_to_what_is_protected_fails_the_attempt_and_is_undone(
    refine, project, tmp_path, text, found
):
    def tamper(workdir):
        """Change the lock."""
        (workdir / "lock").write_text("changed")

    put(project, {"lock": b"mine"})
    settings = {"workdir": Workdir(project, ["lock"]), "tools": [*file_tools(), tamper], "checkpoint": tmp_path / "c"}
    model = replying(use("tamper"), write(text), {"answer": "Tampered."}, write("right"))
    result = refine(model=model, **settings)
    first = nodes(result)[1]
    assert first.status == "rejected" and first.changed_files == ("n.txt",)
    assert result.verified and result.best_node.parent is first and result.changed_files == ["n.txt"]
    assert "protected paths: lock" in model.requests[0].prompt
    assert "protected files: lock" in model.requests[3].prompt and found in model.requests[3].prompt
    assert refine(model=(unasked := replying()), **settings).diff == result.diff and not unasked.requests


def test_no_secret_reaches_the_model_by_a_diff_or_a_function_of_the_users(refine, project):
    key = "made-up-0123456789"
    put(
        project,
        {".gitignore": b"secrets.toml", "secrets.toml": f'a = "{key}"'.encode(), "b.py": f"{key}\n1\n".encode()},
    )

    def peek():
        """Reads the user's own folder."""
        return (project / "secrets.toml").read_text()

    model = replying(use("peek"), use("edit_file", path="b.py", old="\n1", new="\n2"))
    result = refine(
        model=model,
        tools=[*file_tools(), peek],
        check_answer=lambda *_, workdir: Verdict.invalid(peek()),
        max_expansions=8,
    )
    prompts = "".join(request.prompt for request in model.requests)
    assert key not in prompts and 'a = "[hidden]"' in prompts and " [hidden]\n-1\n+2" in prompts
    assert any(node.changed_files for node in nodes(result))
