"""Nothing paid is lost, and the output says what is true."""

import asyncio
import itertools
import json
import os
import re
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path

import pytest

from swarms_tot import Budget, Verdict
from swarms_tot.batch import Batch, Entry, Resumable, search_many
from swarms_tot.batch.job import OUTAGE
from swarms_tot.calls.pace import forget_paces
from swarms_tot.engine import Settings
from swarms_tot.errors import CallTimeoutError, RateLimitError, TransientError, TreeOfThoughtsError
from swarms_tot.models.provider.model import ProviderModel
from swarms_tot.testing import ScriptedModel
from swarms_tot.tree import Spend
from tests.batch.kills import run_with_kills
from tests.batch.rules import until
from tests.cli.conftest import BY_RULES, RULES, cli, server  # noqa: F401
from tests.support.server import fail

SAMPLES = Path(__file__).parents[1] / "samples"
TASKS = [f"Task {number}" for number in range(6)]


def test_kills_under_faults_lose_only_what_was_in_flight(tmp_path):
    assert run_with_kills(tmp_path, seed=1, tasks=4, kills=2, in_flight=2)["kills"] == 2


def test_a_closed_batch_tells_what_it_spent_and_resumes(tmp_path):
    model, spent = ScriptedModel(latency=0.01), []
    options = {"checkpoint": tmp_path / "batch.ckpt", "max_in_flight": 4, "on_spend": spent.append}
    tasks = [*TASKS, TASKS[0]]
    finished = search_many(Settings(model=model), tasks, **options)
    next(finished)
    finished.close()
    assert 21 < len(model.requests) <= sum(spent, Spend()).calls <= len(model.requests) + 4
    assert all(result.solved for _, result in search_many(Settings(model=model), tasks[::-1], **options))
    paid = len(model.requests)
    assert 7 * 21 <= paid <= 7 * 21 + 4 and paid <= sum(spent, Spend()).calls <= 7 * 21 + 4
    assert len(list(search_many(Settings(model=model), tasks, **options))) == 7 and len(model.requests) == paid


@pytest.mark.parametrize("algorithm", ["bfs", "mcts", "refine", "consensus"])
@pytest.mark.parametrize("tokens", [None, 10**7])
def test_small_total_budgets_add_up_to_one_whole_run(tmp_path, algorithm, tokens):
    whole, parts = ScriptedModel(), ScriptedModel()
    expected = {i: r.answer for i, r in search_many(Settings(model=whole, search_algorithm=algorithm), TASKS)}
    settings, limit = Settings(model=parts, search_algorithm=algorithm), len(whole.requests) // 3 + 1
    for _ in range(6):
        before = len(parts.requests)
        results = dict(search_many(settings, TASKS, budget=Budget(limit, tokens), checkpoint=tmp_path / "kept"))
        assert len(parts.requests) - before <= limit
    assert {i: r.error or r.answer for i, r in results.items()} == expected
    # A search that is cut short writes the best answer that it has so far.
    searched = [sum(request.role != "answer" for request in model.requests) for model in (parts, whole)]
    assert searched[0] == searched[1] and len(parts.requests) <= len(whole.requests) + 3


def test_the_answers_of_a_code_generator_count_against_the_total():
    drawn = itertools.count()
    rules = {"generator": lambda task, steps: [str(next(drawn))], "check_answer": lambda task, answer: False}
    results = dict(search_many(Settings(search_algorithm="refine", **rules), TASKS, budget=Budget(calls=9)))
    assert next(drawn) == 9 and all(result.error for result in results.values())


def test_ratings_lost_to_an_outage_are_asked_for_again(tmp_path):
    def respond(request):
        if down and request.role == "evaluator":
            raise TransientError("Down.")

    model = ScriptedModel(respond=respond)
    shape = {"num_thoughts": 2, "max_depth": 1, "budget": Budget(calls=5), "agent_kwargs": {"retry_attempts": 0}}
    down = True
    ((_, first),) = search_many(Settings(model=model, **shape), ["One."], checkpoint=tmp_path / "kept")
    down = False
    ((_, second),) = search_many(Settings(model=model, **shape), ["One."], checkpoint=tmp_path / "kept")
    assert (first.solved, first.error, second.solved, second.error) == (False, OUTAGE, True, None)
    assert [request.role for request in model.requests].count("generator") == 1


ONE_STEP = {"num_thoughts": 1, "max_depth": 1}
REFINING = {"search_algorithm": "refine", "maximize": lambda task, answer: len(answer), "max_expansions": 3}


@pytest.mark.parametrize(
    ("shape", "passed", "fault", "budget"),
    [
        pytest.param(ONE_STEP, 2, RateLimitError("Wait.", 30), Budget(seconds=3), id="the answer waits"),
        pytest.param(ONE_STEP, 2, TransientError("Down.", 0), Budget(calls=3), id="the answer fails"),
        pytest.param(REFINING, 1, RateLimitError("Wait.", 30), Budget(seconds=3), id="revisions wait"),
        pytest.param(ONE_STEP, 1, CallTimeoutError("Late.", 0), Budget(tokens=41_500), id="a timeout takes tokens"),
    ],
)
def test_a_search_that_the_provider_cut_short_goes_on(tmp_path, shape, passed, fault, budget):
    def respond(request):
        if len(model.requests) == passed + 1:
            raise fault

    model, tasks = ScriptedModel(respond=respond), ["One. " * 4000]  # So long that a prompt's wording hardly counts.
    ((_, first),) = search_many(Settings(model=model, budget=budget, **shape), tasks, checkpoint=tmp_path / "kept")
    forget_paces()
    ((_, second),) = search_many(Settings(model=model, budget=budget, **shape), tasks, checkpoint=tmp_path / "kept")
    assert (first.error, second.error, second.solved) == (OUTAGE, None, True)
    assert len(model.requests) == 4 + bool(budget.tokens)  # What was kept back paid for a first, unsolved answer.


def test_a_provider_that_never_replies_stops_the_batch(tmp_path):
    async def hang(request):
        await asyncio.sleep(600)

    model = ScriptedModel(respond=hang)
    batch = Batch(Settings(model=model, budget=Budget(seconds=2), max_workers=1), None, 20, None)
    with Resumable.open(tmp_path / "out", batch) as output, pytest.raises(TreeOfThoughtsError, match="20 failures"):
        output.run([Entry("One.", str(number)) for number in range(500)], lambda *_: None, lambda _: None)
    assert len(model.requests) < 100


@pytest.mark.parametrize("executor", [nullcontext, ThreadPoolExecutor])
def test_stopped_searches_tell_what_they_spent_with_no_checkpoint_too(executor):
    async def respond(request):
        if "hangs" in request.prompt and request.role == "answer":
            reached.set()
            await asyncio.sleep(600)

    model, spent, reached = ScriptedModel(respond=respond), [], threading.Event()
    with executor() as pool:
        finished = search_many(Settings(model=model), ["hangs", "ends"], executor=pool, on_spend=spent.append)
        assert next(finished)[0] == 1 and reached.wait(120)
        finished.close()
    assert sum(spent, Spend()).calls == len(model.requests) == 42


def test_a_verified_sibling_of_a_hung_check_is_finished_at_the_batchs_deadline():
    def verify(task, steps):
        return Verdict.solved() if steps[-1] == "right" else released.wait(600)

    released = threading.Event()
    rules = {"generator": lambda task, steps: ["loops", "right"], "verifier": verify, "evaluation_strategy": "none"}
    try:
        ((_, result),) = search_many(Settings(**rules), ["One."], budget=Budget(seconds=3))
    finally:
        released.set()
    assert (result.answer, result.verified, result.error) == ("right", True, None)


@pytest.mark.parametrize("version", [2, 3])
def test_the_sample_checkpoint_resumes(tmp_path, version):
    """Its one search was stopped by `Budget(calls=9)` for the batch, after 8 calls and an answer."""
    kept, model = shutil.copy(SAMPLES / f"batch-checkpoint-v{version}.sqlite", tmp_path), ScriptedModel()
    ((_, result),) = search_many(Settings(model=model, breadth=2, temperature=0.5), ["One."], checkpoint=kept)
    assert result.solved and len(model.requests) == 21 - 8


def test_the_sample_output_is_known_to_have_these_settings(cli):  # noqa: F811
    shutil.copy(SAMPLES / "batch-v1-settings.jsonl", "out.jsonl")
    err = cli("batch", "-", "-o", "out.jsonl", *BY_RULES, "--redo", stdin=b"1\n").err
    assert "1 verified (1 from earlier runs)" in err


def test_total_seconds_do_not_count_getting_a_model_ready(cli, server, monkeypatch):  # noqa: F811
    async def prepare(model, usual=ProviderModel.prepare):
        prepared.append(model)
        await usual(model)

    prepared = []
    monkeypatch.setattr(ProviderModel, "prepare", prepare)
    cli("batch", "-", "-o", "out.jsonl", *server.flags, "--total-seconds", 1e-9, stdin=b"a\n")
    assert prepared and not server.requests


def test_tasks_that_only_waited_are_done_on_the_next_run(cli, server):  # noqa: F811
    flags = ["batch", "-", "-o", "out.jsonl", *server.flags, "--budget-seconds", 3]
    server.handler = lambda seen: fail(429, "Slow down.", {"Retry-After": 30})
    assert "the 3 tasks left" in cli(*flags, stdin=b"a\nb\nc\n").err
    server.handler = lambda seen: None
    forget_paces()
    assert "3 tasks: 3 solved." in cli(*flags[:-1], 60, stdin=b"a\nb\nc\n").err


def test_changed_settings_and_code_are_named_and_redone(cli):  # noqa: F811
    def run(*flags):
        sys.modules.pop("sums", None)
        return cli("batch", "-", "-o", "out.jsonl", *BY_RULES, *flags, stdin=b"1\n2\n3\n")

    assert run().code == 0
    Path("sums.py").write_text(RULES.replace("    total, goal", "    # A remark.\n    total, goal"))
    code, _, err = run("--budget-calls", 99, "--check-timeout", 9)
    assert code == 0 and "other settings" not in err
    Path("sums.py").write_text(RULES.replace("total == goal", "False"))
    code, _, err = run("-a", "bfs")
    assert code == 1 and "(changed: search_algorithm, verifier). Add --redo" in err
    assert "3 tasks: 3 made under other settings." in err
    assert "3 tasks: 3 unsolved." in run("-a", "bfs", "--redo").err
    assert "(3 from earlier runs)" in run("-a", "bfs", "--redo").err


def test_entries_carry_their_own_settings(tmp_path):
    deep, shallow = (Settings(model=ScriptedModel(), max_depth=depth) for depth in (3, 1))
    with Resumable.open(tmp_path / "out", Batch(deep, None, 4, Budget(calls=99))) as output:
        output.run([Entry("One.", "deep"), Entry("One.", "shallow", shallow)], lambda *_: None, lambda _: None)
    lines = map(json.loads, (tmp_path / "out").read_text().splitlines())
    assert {line["id"]: len(line["steps"]) for line in lines} == {"deep": 3, "shallow": 1}


def replace_it(path, content):
    path.with_suffix(".new").write_bytes(content)
    path.with_suffix(".new").replace(path)


@pytest.mark.parametrize("save", [replace_it, Path.write_bytes, lambda path, content: path.unlink()])
@pytest.mark.parametrize("when", [4, 6])
def test_every_result_is_there_at_the_end_whatever_an_editor_saves(tmp_path, save, when):
    def edit(*_):
        seen.append(path.read_bytes())
        if len(seen) == when:  # It had opened the file when that held two lines.
            save(path, seen[1].replace(b'"answer"', b'"seen": true, "answer"', 1) + b"A remark\n")
            edits.append(path.exists())

    path, seen, edits = tmp_path / "out.jsonl", [], []
    with Resumable.open(path, Batch(Settings(model=ScriptedModel(), **ONE_STEP), None, 1, None)) as output:
        output.run([Entry(task, task) for task in TASKS], edit, lambda _: None)
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    assert [line["id"] for line in lines] == TASKS
    assert ["seen" in lines[0]] == edits == [(tmp_path / "out.edited.jsonl").exists()]


@pytest.mark.skipif(os.name == "nt", reason="It limits the size of files.")
@pytest.mark.parametrize("room", [6_000, 100_000])
def test_a_full_disk_names_the_file_and_a_rerun_resumes(cli, room):  # noqa: F811
    import resource

    Path("tasks.jsonl").write_text(f"{json.dumps({'task': '1', 'id': None, 'note': 'n' * 20_000})}\n" * 12)
    arguments = ["batch", "tasks.jsonl", "-o", "out.jsonl", *BY_RULES]
    full = subprocess.run(
        [sys.executable, "-B", "-m", "swarms_tot", *arguments],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert full.returncode == 2 and re.search(r"Error: .*out\.jsonl.*it resumes", full.stderr), full.stderr
    assert cli(*arguments).code == 0 and len(Path("out.jsonl").read_text().splitlines()) == 12


def test_an_output_inside_the_workdir_does_not_spoil_resuming(tmp_path):
    (tmp_path / "notes.txt").write_text("Notes.")
    model, outcomes = ScriptedModel(), []
    settings = Settings(model=model, workdir=tmp_path, max_depth=2)
    for budget in (Budget(calls=4), None):
        with Resumable.open(tmp_path / "out", Batch(settings, None, 4, budget)) as output:
            output.run([Entry("One.", "a")], lambda _, outcome, result: outcomes.append(outcome), lambda _: None)
    assert outcomes == ["cut short", "solved"]


def test_after_an_edit_in_the_workdir_one_run_clears_every_journal_that_no_longer_fits(tmp_path, monkeypatch):
    monkeypatch.setattr("swarms_tot.batch.resumable.MAX_HOPELESS", 1)
    settings, outcomes = Settings(model=ScriptedModel(), workdir=tmp_path, **ONE_STEP), []
    for text, budget in [("Old.", Budget(calls=1)), ("New.", None), ("New.", None)]:
        (tmp_path / "notes.txt").write_text(text)
        with Resumable.open(tmp_path / "out", Batch(settings, None, 4, budget)) as output:
            output.run([Entry("One.", "a")], lambda _, outcome, result: outcomes.append(outcome), lambda _: None)
    assert outcomes[-2:] == ["failed", "solved"]


def test_one_hung_verifier_stops_no_other_task():
    released, calls = threading.Event(), itertools.count()

    def verify(task, steps):
        if task == "hangs" and next(calls) == 150:
            released.wait(600)
        return Verdict.valid()

    rules = {"generator": lambda task, steps: ["a", "b"], "verifier": verify, "evaluation_strategy": "none"}
    finished = search_many(Settings(**rules, max_depth=7, breadth=99), ["hangs", *TASKS * 2], max_in_flight=3)
    try:
        assert sorted(index for index, _ in itertools.islice(finished, 12)) == list(range(1, 13))
    finally:
        released.set()
        finished.close()


PARENT = """
import asyncio, glob, multiprocessing, os, sys
from concurrent.futures import ProcessPoolExecutor
from swarms_tot.batch import search_many
from swarms_tot.engine import Settings
from swarms_tot.testing import ScriptedModel

async def respond(request):
    open(f"worker-{os.getpid()}", "w").close()
    while "busy" in request.prompt or len(glob.glob("worker-*")) < 2:
        await asyncio.sleep(0.01)

if __name__ == "__main__":
    with ProcessPoolExecutor(2, multiprocessing.get_context(sys.argv[1])) as pool:
        for _ in search_many(Settings(model=ScriptedModel(respond=respond)), ["busy", "quick"], executor=pool):
            open("one is idle", "w").close()
"""


@pytest.mark.skipif(os.name == "nt", reason="It forks.")
@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_busy_and_idle_workers_end_with_their_parent(tmp_path, method):
    (tmp_path / "parent.py").write_text(PARENT)
    with subprocess.Popen([sys.executable, "parent.py", method], cwd=tmp_path, stdout=subprocess.PIPE) as parent:
        try:
            until((tmp_path / "one is idle").exists)
        finally:
            parent.kill()
        parent.communicate(timeout=120)  # The workers hold the pipe for as long as they live.
