"""A real Dask cluster, with worker processes on loopback."""

import json
import os
import threading
from functools import partial

import pytest

from swarms_tot import Budget, TreeOfThoughtsError
from swarms_tot.batch import CUT_SHORT, search_many
from swarms_tot.engine import Settings
from swarms_tot.errors import SettingsError
from tests.batch import rules
from tests.cli.conftest import BY_RULES, cli  # noqa: F401

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")

DASK = {
    "distributed.worker.profile.enabled": False,  # It can deadlock Python 3.11.
    # By default a cluster gives up for good on a killed worker that takes over 15 s to start again.
    "distributed.deploy.lost-worker-timeout": "10 minutes",
    "distributed.comm.timeouts.connect": "2 minutes",
}


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 2, "processes": True, "host": "127.0.0.1"}
    options["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0"}
    with (
        dask.config.set(DASK),
        distributed.LocalCluster(dashboard_address=None, silence_logs=50, **options) as cluster,
        distributed.Client(cluster, set_as_default=False) as connected,
    ):
        yield connected


@pytest.fixture
def pids(client):
    """Those of the cluster's own workers."""
    client.wait_for_workers(2, timeout=120)
    return set(client.run(os.getpid).values())


def test_closing_stops_the_workers(client, tmp_path):
    settings = Settings(model=rules.sendable(partial(rules.hang, tmp_path)), max_depth=1)
    finished = search_many(settings, ["hang", "quick"], executor=client.get_executor())
    assert next(finished)[1].solved
    rules.until(lambda: (tmp_path / "began").exists())
    finished.close()
    rules.until(lambda: (tmp_path / "ended").exists())


def test_what_cannot_be_sent_is_named(client):
    lock = threading.Lock()
    with pytest.raises(SettingsError, match="check_answer cannot be sent"):
        search_many(Settings(check_answer=lambda task, answer: lock.locked()), ["x"], executor=client)


def test_a_lost_connection_ends_the_batch(client, tmp_path):
    settings = Settings(model=rules.sendable(partial(rules.hang, tmp_path)), max_depth=1)
    with distributed.Client(client.scheduler.address, set_as_default=False) as second:
        finished = search_many(settings, ["hang", "quick"], executor=second)
        assert next(finished)[1].solved
    with pytest.raises(TreeOfThoughtsError, match="scheduler is lost"):
        list(finished)


def test_a_dead_workers_loan_is_not_spent_twice(client, pids, tmp_path):
    """Each task needs all that it borrows, so one loan spent twice would pass the budget."""
    model = rules.sendable(partial(rules.die_once, tmp_path, pids))
    settings = Settings(model=model, budget=Budget(calls=5))
    tasks = ["fatal", *"abcdefghijk"]
    results = dict(search_many(settings, tasks, executor=client, budget=Budget(calls=40)))
    assert (tmp_path / "died").exists() and sorted(results) == list(range(12))
    # If the death is noticed late, the other worker has spent what was left.
    assert (results[0].error, results[0].llm_calls == 5) in [(None, True), (CUT_SHORT, False)]
    assert sum(result.llm_calls for result in results.values()) < (tmp_path / "requests").stat().st_size <= 40


def test_no_task_is_lost_or_written_twice_when_a_worker_is_killed(client, pids, cli, tmp_path):  # noqa: F811
    output, died = tmp_path / "out.jsonl", tmp_path / "died"
    (tmp_path / "tasks.txt").write_text("7\n8\n9\n" * 20)
    # The workers cannot import these two files, so their code has to travel.
    (tmp_path / "fatal.py").write_text(
        "import contextlib, os, sums\n"
        "def steps(task, path):\n"
        f"    if os.getpid() in {pids} and os.path.getsize({str(output)!r}) > 20_000:\n"
        f"        with contextlib.suppress(FileExistsError), open({str(died)!r}, 'x') as file:\n"
        "            print(os.getpid(), file=file, flush=True)\n"
        "            os._exit(1)\n"
        "    return sums.steps(task, path)\n"
    )
    flags = [*BY_RULES, "--generator", "fatal:steps", "--scheduler", client.scheduler.address]
    code, _, err = cli("batch", "tasks.txt", "-o", output, *flags)
    ids = [json.loads(line)["id"] for line in output.read_text().splitlines()]
    assert (code, len(ids), len(set(ids))) == (0, 60, 60), err
    assert int(died.read_text()) not in client.run(os.getpid).values()


def test_with_a_checkpoint_a_dead_workers_search_goes_on_from_its_reports(client, pids, tmp_path):
    settings = Settings(model=rules.sendable(partial(rules.die_late, tmp_path, pids)))
    client.subscribe_topic("dying", lambda event: (tmp_path / "heard").touch())
    ((_, result),) = search_many(settings, ["fatal"], executor=client, max_in_flight=1, checkpoint=tmp_path / "kept")
    assert (tmp_path / "died").exists() and result.solved
    assert (tmp_path / "requests").stat().st_size == 21 + 1


def test_an_evaluation_sends_each_method_and_row_to_the_workers(client, cli, tmp_path):  # noqa: F811
    (tmp_path / "a.csv").write_text("question,size,answer\nSay it.,2,xx\nSay it again.,1,x\n")
    (tmp_path / "own.py").write_text(
        "import os\n"
        "def write(task, steps): return ['x' * (len(steps) + 1)]\n"
        f"def fits(task, answer, row): return os.getpid() != {os.getpid()} and len(answer) == int(row['size'])\n"
    )
    flags = ["--generator", "own:write", "--check-answer", "own:fits", "--scheduler", client.scheduler.address]
    ran = cli("eval", "a.csv", "-o", "report", "--method", "one_call", "--method", "check_and_retry", *flags)
    methods = json.loads((tmp_path / "report/report.json").read_text())["methods"]
    assert (ran.code, methods["one_call"]["right"], methods["check_and_retry"]["right"]) == (0, 1, 2)
