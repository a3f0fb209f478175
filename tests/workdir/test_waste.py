"""A search that is getting nowhere stops, and says why."""

import itertools

import pytest

from swarms_tot import Budget, CommandAgent, Verdict, checks
from swarms_tot.checks import Sandbox
from swarms_tot.models import FunctionCall
from swarms_tot.testing import ScriptedModel
from swarms_tot.tools import file_tools
from tests.support.searching import nodes, search


def writing(project, contents, check, **more):
    def respond(request):
        if request.messages[-1]["role"] == "user":
            return FunctionCall("write_file", {"path": "n.txt", "content": str(next(contents))})
        return {"answer": f"Summary {next(summaries)}."}

    summaries, settings = itertools.count(), {"tools": file_tools(), "search_algorithm": "refine"}
    return search(workdir=project, model=ScriptedModel(respond=respond), check_answer=check, **settings | more)


@pytest.mark.parametrize("kind", ["command", "function"])
def test_the_same_failing_edit_is_checked_once_and_leads_to_a_fresh_start_and_a_stop(project, tmp_path, kind):
    (log := tmp_path / "log").touch()

    def function(task, answer, workdir):
        log.write_text(log.read_text() + "wrong")
        return False

    command = checks.command(f"cat n.txt >> {log} 2>/dev/null; echo No; exit 1", sandbox=Sandbox(write=[log]))
    result = writing(project, itertools.repeat("wrong"), command if kind == "command" else function)
    assert log.read_text() == "wrong" and len(result.root.children) > 1 and len(nodes(result)) <= 8
    assert not result.solved and "even after a fresh start" in result.reason


def test_a_function_that_reads_the_answer_is_asked_of_each(project):
    result = writing(project, itertools.repeat("same"), lambda task, answer, workdir: answer == "Summary 2.")
    assert result.verified and result.answer == "Summary 2."


def test_one_failure_again_and_again_stops_it_and_new_failures_do_not(project):
    result = writing(project, itertools.count(), lambda task, answer, workdir: False)
    assert len(nodes(result)) <= 16 and len(result.root.children) > 1 and "brought no gain" in result.reason

    def at_last(task, answer, workdir):
        return (found := int((workdir / "n.txt").read_text())) >= 20 or Verdict.invalid(f"It holds {found}.")

    assert writing(project, itertools.count(), at_last).verified


@pytest.mark.parametrize(("later", "attempts"), [(itertools.repeat(5), 2), (itertools.count(6), 4)])
def test_after_a_gain_a_model_with_no_more_is_soon_let_go(project, later, attempts):
    (project / "n.txt").write_text("100")
    size = lambda task, answer, workdir: int((workdir / "n.txt").read_text())  # noqa: E731
    result = writing(project, itertools.chain([5], later), None, minimize=size)
    assert result.solved and result.best_node.objective == 5 and result.llm_calls == 2 * attempts


def test_so_is_a_model_that_only_talks(project):
    summaries = itertools.count()
    model = ScriptedModel(respond=lambda request: {"answer": f"Summary {next(summaries)}."})
    settings = {"search_algorithm": "refine", "tools": file_tools(), "check_answer": checks.command("false")}
    assert search(workdir=project, model=model, **settings).llm_calls <= 8


def test_the_same_tests_failing_is_one_failure_whatever_they_print(project):
    case = '<testsuite><testcase name="t"><failure/></testcase></testsuite>'
    check = checks.command(f"echo '{case}' > r.xml; cat n.txt; exit 1", report="r.xml", sandbox=False)
    result = writing(project, itertools.count(), check, budget=Budget(calls=60))
    assert "attempts brought no gain" in result.reason


def test_an_agent_that_always_crashes_is_soon_given_up(project):
    settings = {"search_algorithm": "refine", "check_answer": checks.command("test -f n.txt")}
    result = search(workdir=project, generator=CommandAgent("echo Log in first, request $$.; exit 1"), **settings)
    assert len(nodes(result)) <= 8 and "Log in first" in result.reason
