"""Searches that edit a real git repository, with scripted models."""

import asyncio
import functools
import json
import pickle
import re
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor

import pytest
from loguru import logger

from swarms_tot import Budget, Thought, TreeOfThoughtsResult, Verdict, checks
from swarms_tot.batch import search_many
from swarms_tot.engine import Search, Settings, max_calls
from swarms_tot.errors import CallbackError, CheckpointError, ContextWindowError, SettingsError, WorkdirError
from swarms_tot.models import FunctionCall
from swarms_tot.roles.formatting import SUMMARY
from swarms_tot.strategies import Attempt, Strategy
from swarms_tot.testing import ScriptedModel, paths_in
from swarms_tot.threads import run_sync
from swarms_tot.tools import file_tools
from swarms_tot.workdir import snapshots, survey
from tests.support.folders import commit, held, put
from tests.support.searching import ALGORITHMS, asked, nodes, search, timeless


@pytest.fixture(autouse=True)
def repository(project, private):
    """Every search leaves the user's folder, `.git` included, as it was, and nothing in the temporary one."""
    put(project, {"n.txt": b"0", "notes.txt": b"committed"})
    commit(project)
    put(project, {"notes.txt": b"not committed"})
    before = held(project / ".git")
    yield
    assert held(project / ".git") == before
    assert list(private.iterdir()) == []


def use(name, **arguments):
    return FunctionCall(name, json.dumps(arguments))


def write(content, path="n.txt"):
    return use("write_file", path=path, content=content)


def editor(plan, summary="Done.", **script):
    """Makes the calls that `plan(request)` lists, one in each round, and then always gives the same summary."""

    def respond(request):
        if len(request.functions) > 1:
            made, calls = len(re.findall(r"(?m)^- \w+\(", request.prompt.rpartition(SUMMARY)[2])), plan(request)
            if made < len(calls):
                return calls[made]
        if request.functions[0].name == "ProposeThoughts":
            return {"thoughts": [{"content": summary}]}
        return {"answer": summary} if request.role != "evaluator" else None

    return ScriptedModel(respond=respond, **script)


def add(text: str, workdir):
    """Add to the file."""
    with open(workdir / "n.txt", "a") as file:
        file.write(text)
    return (workdir / "n.txt").read_text()


def holds(wanted):
    def check(task, answer, workdir):
        assert (workdir / "notes.txt").read_text() == "not committed" and not (workdir / "litter").exists()
        (workdir / "litter").touch()
        found = (workdir / "n.txt").read_text()
        return found == wanted or Verdict.invalid(f"{workdir / 'n.txt'} holds {found}")

    return check


def spells(task, steps, workdir):
    found = (workdir / "n.txt").read_text()
    assert len(found) == len(steps) + 1
    return Verdict.solved() if found == "021" else Verdict.valid(state="one state for all")


def digits(task, steps, workdir):
    for digit in "012":
        add(digit, workdir)
        yield "Add a digit."


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("writer", ["model", "code"])
def test_each_step_starts_from_its_parents_files(project, algorithm, writer):
    by_model = {"model": editor(lambda request: [use("add", text=str(request.sample % 3))]), "tools": [add]}
    settings = by_model if writer == "model" else {"generator": digits}
    settings |= {"search_algorithm": algorithm, "breadth": 3, "max_depth": 2, "evaluation_strategy": "none"}
    result = search(workdir=project, verifier=spells, **settings)
    assert result.verified and result.changed_files == ["n.txt"] and "+021" in result.diff
    first = result.root.children
    assert len({node.content for node in first}) == 1 and len({node.snapshot for node in first}) == len(first) == 3
    assert all(node.status != "merged" for node in first)
    assert "-02\n" in result.best_node.diff and "-0\n" in result.best_node.total_diff
    assert result.llm_calls <= max_calls(Settings(workdir=project, verifier=spells, **settings), retries=False)
    assert (project / "n.txt").read_text() == "0"
    assert result.apply() == ["n.txt"] and (project / "n.txt").read_text() == "021"


@pytest.mark.parametrize("lockstep", [True, False])
def test_of_two_siblings_that_write_one_file_the_right_one_is_verified(project, lockstep):
    model = editor(lambda request: [write(["wrong", "right"][request.sample])], latency=0.01)
    settings = {"search_algorithm": "best_first", "num_thoughts": 2, "max_depth": 1, "evaluation_strategy": "none"}
    result = search(
        workdir=project, model=model, tools=file_tools(), check_answer=holds("right"), lockstep=lockstep, **settings
    )
    assert result.verified and "+right" in result.diff and result.changed_files == ["n.txt"]


def test_equal_steps_with_equal_files_are_one_and_equal_states_merge(project):
    model = editor(lambda request: [write("1")])
    settings = {"max_depth": 1, "model": model, "tools": file_tools()}
    assert len(search(workdir=project, **settings).root.children) == 1

    def same_files(task, steps, workdir):
        add("1", workdir)
        return ["One way.", "Another."]

    result = search(
        workdir=project, generator=same_files, verifier=lambda *_: Verdict.valid(1), evaluation_strategy="none"
    )
    assert [(node.status, node.changed_files) for node in result.root.children] == [
        ("expanded", ("n.txt",)),
        ("merged", ("n.txt",)),
    ]


def test_a_revision_goes_on_in_its_parents_conversation(project):
    model = editor(lambda request: [use("read_file", path="notes.txt"), use("add", text="1")])
    tools = [*file_tools(), add]
    result = search(workdir=project, search_algorithm="refine", model=model, tools=tools, check_answer=holds("011"))
    assert result.verified and result.answer == "Done." and result.best_node.depth == 2
    assert result.best_node.parent.reason == "n.txt holds 01"
    last, first = (request.messages for request in model.requests[2:4])
    assert first[: len(last)] == last and [turn["role"] for turn in first[len(last) :]] == ["assistant", "tool", "user"]
    assert "n.txt holds 01" in first[-1]["content"] and paths_in(model.requests[3]) == [("Done.",)]
    assert all("workdir" not in json.dumps(function.parameters) for function in model.requests[0].functions)
    assert [call.in_workdir for call in result.best_node.tool_calls] == [True, True]


@pytest.mark.parametrize("why", ["another model", "no room"])
def test_otherwise_it_is_shown_its_parents_diff_and_no_earlier_read(project, why):
    def plan(request):
        if SUMMARY in request.messages[-1]["content"] and len(request.messages) > 2:
            raise ContextWindowError("It is full.")
        return [use("read_file", path="notes.txt"), use("add", text="1")]

    models = [editor(plan), editor(plan)][: 1 + (why == "another model")]
    models[-1].name = "second"
    settings = {"search_algorithm": Repair(), "tools": [*file_tools(), add], "check_answer": holds("011")}
    assert search(workdir=project, generator_model=models, **settings).verified
    first = models[-1].requests[-3].prompt
    assert "already in your files" in first and "+01\n" in first and "n.txt holds 01" in first
    assert "not committed" not in first


class Repair(Strategy):
    whole_answers = True

    def needs_ratings(self, context):
        return False

    def search(self, tree, context):
        (draft,) = yield [Attempt(tree.root)]
        yield [Attempt(draft)]


@pytest.mark.parametrize("settings", [{"search_algorithm": "refine", "good_enough": 0.9}, {"max_depth": 1}])
def test_a_judge_sees_the_diff(project, settings):
    model = editor(lambda request: [write("new")])
    assert search(workdir=project, model=model, tools=file_tools(), **settings).solved
    assert all("+new" in request.prompt for request in asked(model, "evaluator")) and asked(model, "evaluator")


@pytest.mark.parametrize("lockstep", [True, False])
def test_consensus_counts_files(project, lockstep):
    def writer(task, steps, workdir):
        turn = next(turns)
        add("a" if turn == 0 else "b", workdir)
        return "The same words." if turn < 2 else f"Other words, {turn}."

    turns, settings = iter(range(99)), {"search_algorithm": "consensus", "max_workers": 1, "lockstep": lockstep}
    result = search(workdir=project, generator=writer, **settings)
    assert result.solved and "+0b" in result.diff and list(result.votes.values()) == [4, 1]


def test_consensus_on_a_question_about_the_folder_counts_answers(project):
    answers = iter("abbbb")
    result = search(workdir=project, search_algorithm="consensus", generator=lambda task, steps, workdir: next(answers))
    assert result.votes == {"b": 4, "a": 1} and result.diff == ""


def test_the_direct_call_of_escalate_has_its_own_files(project):
    settings = {"workdir": project, "tools": file_tools(), "escalate": True, "check_answer": holds("right")}
    result = search(model=editor(lambda request: [write("right")]), **settings)
    assert result.route == "direct" and "+right" in result.diff
    model = editor(lambda request: [write("x", "stray") if request.role == "answer" else write("right")])
    result = search(model=model, max_depth=1, **settings)
    assert result.route == "search" and result.verified and result.changed_files == ["n.txt"]


def test_a_draft_stands_for_the_folder_as_it_is_and_an_objective_sees_each_version(project, tmp_path):
    def longer(task, steps, workdir):
        add("1", workdir)
        yield Thought("Longer.")

    settings = Settings(
        workdir=project,
        search_algorithm="refine",
        generator=longer,
        maximize=lambda task, answer, workdir: len((workdir / "n.txt").read_text()),
        max_expansions=2,
    )
    for _ in range(2):
        result = run_sync(Search(settings, "Go.", start="As it is.", checkpoint=tmp_path / "ckpt").run())
        assert [node.objective for node in result.best_node.lineage()] == [1, 2, 3] and "+011" in result.diff


def test_every_function_that_asks_for_the_folder_gets_it(project):
    seen = {}

    def looking(name, value):
        async def function(*args, workdir):
            seen[name] = (workdir / "n.txt").read_text()
            return value

        return function

    async def generator(task, steps, workdir):
        (workdir / "n.txt").write_text("01")
        yield "One."

    values = {"evaluator": 0.5, "heuristic": 0, "step_cost": 1, "review": None}
    functions = {name: looking(name, value) for name, value in values.items()}
    mine = functools.partial(looking("verifier", Verdict.valid()), workdir=project)
    settings = {"workdir": project, "max_depth": 2, "generator": generator, "verifier": mine}
    search(search_algorithm="astar", heuristic=functions.pop("heuristic"), **settings, **functions)
    search(**settings, **functions)
    assert seen == dict.fromkeys(values, "01") | {"verifier": "0"}


def test_a_check_imports_the_copy_in_place_of_an_editable_install(project):
    put(project, {"lib/code/n.py": b"N = 0\n", ".gitignore": b".venv\n"})
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", project / ".venv"], check=True)
    (packages,) = project.glob(".venv/lib/*/site-packages")
    put(packages, {"project.pth": str(project / "lib/code").encode(), "only_here.py": b""})
    check = checks.command(["python", "-c", "import n, only_here, os; assert n.N == 1 and os.environ['UV_NO_SYNC']"])
    model = editor(lambda request: [write("N = 1\n", "lib/code/n.py")])
    settings = {"search_algorithm": "refine", "max_expansions": 1, "model": model, "tools": file_tools()}
    assert search(workdir=project, check_answer=check, **settings).verified


@pytest.mark.parametrize("by_code", [False, True])
def test_too_much_fails_only_the_attempt(project, monkeypatch, by_code):
    monkeypatch.setattr(snapshots, "MAX_CHANGED_BYTES", 50)

    def writer(task, steps, workdir):
        (workdir / "n.txt").write_text("right" if steps else "x" * 99)
        return "Done."

    model = editor(lambda request: [write("right" if "too much" in request.prompt else "x" * 99)])
    settings = {"generator": writer} if by_code else {"model": model, "tools": file_tools()}
    result = search(workdir=project, search_algorithm="refine", check_answer=holds("right"), **settings)
    assert result.verified and "too much to keep" in nodes(result)[1].reason


def test_what_overruns_loses_its_copy(project):
    go_on, folders = threading.Event(), []

    def hang(workdir):
        """Hang."""
        folders.append(workdir)
        add("lost", workdir)
        go_on.wait(30)

    def check(task, answer, workdir):
        assert not folders[0].exists()
        return holds("01")(task, answer, workdir)

    model = editor(lambda request: [use("hang"), use("add", text="1")])
    settings = {"search_algorithm": "refine", "max_expansions": 1, "check_timeout": 1}
    result = search(workdir=project, model=model, tools=[hang, add], check_answer=check, **settings)
    go_on.set()
    assert result.verified and result.best_node.tool_calls[0].failed


def counted(calls):
    @functools.wraps(add)
    def counting(text: str, workdir):
        calls.append(text)
        return add(text, workdir)

    return counting


@pytest.mark.parametrize("calls", range(2, 9))
def test_a_checkpoint_resumes_with_its_files_from_anywhere(project, calls):
    def run(made, **more):
        model = editor(lambda request: [use("add", text="1"), use("add", text="2")])
        settings = {"search_algorithm": "refine", "tools": [counted(made)], "check_answer": holds("01212")}
        return search(workdir=project, model=model, **settings, **more)

    whole, made = run([]), []
    assert not run(made, checkpoint=project / "run.ckpt", budget=Budget(calls=calls)).solved
    resumed = run(made, checkpoint=project / "run.ckpt")
    assert made == list("1212") and timeless(resumed) == timeless(whole) and resumed.verified


def test_a_checkpoint_holds_what_a_generator_wrote_and_refuses_a_changed_folder(project, tmp_path):
    settings = {"workdir": project, "verifier": spells, "evaluation_strategy": "none", "search_algorithm": "dfs"}
    settings |= {"checkpoint": tmp_path / "ckpt", "max_depth": 2}
    first = search(generator=digits, **settings)
    never_called = functools.wraps(digits)(lambda task, steps, workdir: 1 / 0)
    assert timeless(search(generator=never_called, **settings)) == timeless(first)
    put(project, {"notes.txt": b"later"})
    with pytest.raises(CheckpointError, match="have changed since the checkpoint began"):
        search(generator=digits, **settings)


def test_a_cached_reply_still_runs_its_tools_and_is_only_for_the_same_files(project):
    made = []

    def run():
        model = editor(lambda request: [use("add", text="1")])
        settings = {"search_algorithm": "refine", "tools": [counted(made)], "check_answer": lambda *_: True}
        return search(workdir=project, model=model, cache=project / "replies", **settings)

    first, again = run(), run()
    assert (first.llm_calls, again.llm_calls, made) == (2, 0, ["1", "1"]) and again.diff == first.diff != ""
    put(project, {"notes.txt": b"later"})
    assert run().llm_calls == 2


def test_copies_number_no_more_than_the_workers(project, private):
    counts = []

    def verifier(task, steps, workdir):
        time.sleep(0.01)
        counts.append(len(list(private.glob("*/copy-*"))))
        return Verdict.valid()

    model = editor(lambda request: [write(str(request.sample))], latency=0.01)
    settings = {"num_thoughts": 12, "max_depth": 1, "max_workers": 3, "evaluation_strategy": "none"}
    search(workdir=project, model=model, tools=file_tools(), verifier=verifier, **settings)
    assert len(counts) == 12 and 1 < max(counts) <= 3


def test_an_error_or_a_cancellation_keeps_the_best_changes(project):
    def failing(task, answer, workdir):
        return len((workdir / "n.txt").read_text()) == 3 and 1 / 0

    settings = {"workdir": project, "search_algorithm": "refine", "tools": [add]}
    settings["model"] = editor(lambda request: [use("add", text="1")])
    with pytest.raises(CallbackError) as raised:
        search(check_answer=failing, **settings)
    assert "+01" in raised.value.result.diff
    with pytest.raises(WorkdirError, match="found no solution"):
        raised.value.result.apply()

    async def cancelled():
        async def check(task, answer, workdir):
            if (workdir / "n.txt").read_text() == "011":
                running.cancel()
                await asyncio.sleep(30)
            return False

        stopped = Search(Settings(check_answer=check, **settings), "Go.")
        await asyncio.wait([running := asyncio.create_task(stopped.run())])
        return stopped.result

    result = asyncio.run(cancelled())
    assert result.stop_reason == "cancelled" and "+01" in result.diff


def test_a_result_keeps_its_changes_when_it_is_stored(project):
    def writer(task, steps, workdir):
        put(workdir, {"n.txt": None, "new/data.bin": b"\0\xff"})
        return "Done."

    result = search(workdir=project, search_algorithm="refine", generator=writer, check_answer=lambda *_: True)
    stored = TreeOfThoughtsResult.from_dict(json.loads(json.dumps(result.to_dict())))
    assert stored.to_dict() == result.to_dict() == pickle.loads(pickle.dumps(result)).to_dict()
    assert "deleted file mode" in stored.to_html()
    put(project, {"n.txt": b"mine"})
    with pytest.raises(WorkdirError, match=r"n\.txt"):
        stored.apply()
    put(project, {"n.txt": b"0"})
    assert stored.apply() == ["n.txt", "new/data.bin"] and (project / "new/data.bin").read_bytes() == b"\0\xff"
    with pytest.raises(WorkdirError, match="no changes"):
        search(model=ScriptedModel()).apply()


def write_the_task(task, steps, workdir):
    return add(task, workdir)


def ends_in_the_task(task, answer, workdir):
    return (workdir / "n.txt").read_text() == f"0{task}"


@pytest.mark.parametrize("processes", [False, True])
def test_each_task_of_a_batch_has_its_own_files(project, processes):
    settings = {"search_algorithm": "refine", "generator": write_the_task, "check_answer": ends_in_the_task}
    with ProcessPoolExecutor(1) as pool:
        results = dict(
            search_many(Settings(workdir=project, **settings), ["ab", "cd"], executor=(processes and pool) or None)
        )
    assert "+0ab" in results[0].diff and "+0cd" in results[1].diff and results[0].verified


def test_what_is_too_large_to_copy_is_warned_of(project, monkeypatch):
    monkeypatch.setattr(survey, "MAX_EXTRA_BYTES", 5)
    put(project, {".gitignore": b"data\n", "data/big": b"123456"})
    sink = logger.add((told := []).append)
    search(workdir=project, model=ScriptedModel())
    logger.remove(sink)
    assert len(told) == 1 and "lack data" in told[0]


def test_settings_that_cannot_work_are_refused(project):
    for settings, complaint in [
        ({"workdir": project / "n.txt"}, "is not a folder"),
        ({"workdir": 3}, "^workdir must be the path of a folder, not 3"),
        ({"tools": file_tools()}, "Name the folder with workdir"),
        ({"workdir": project, "tools": [file_tools()]}, r"\[\*file_tools\(\)"),
        ({"workdir": project, "check_answer": checks.command("true")}, "no way to change them"),
        ({"workdir": project, "check_answer": checks.command("true", file="a")}, "only a summary"),
    ]:
        with pytest.raises(SettingsError, match=complaint):
            Settings(model=ScriptedModel(), **settings)
