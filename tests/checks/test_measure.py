"""`checks.measure`, and objectives that are noisy."""

import itertools
import re
import threading
import time

import pytest

from benchmarks import noise
from swarms_tot import Budget, TreeOfThoughts, Workdir, checks
from swarms_tot.engine.significance import t_tail
from swarms_tot.errors import SettingsError
from swarms_tot.workdir import Snapshots
from tests.support.folders import edited, put
from tests.support.searching import nodes, search


@pytest.fixture
def project(tmp_path):
    put(tmp_path / "project", {"cost": b"100", "run.sh": b"echo Took $(cat cost) ms; echo warning 7 >&2\n"})
    return tmp_path / "project"


def writing(*edits):
    """These in turn, and then nothing. Each summary differs."""
    left, numbers = iter(edits), itertools.count()

    def generator(task, steps, workdir):
        put(workdir, next(left, {}))
        return f"Attempt {next(numbers)}."

    return generator


def optimise(project, *edits, **settings):
    usual = {"workdir": project, "generator": writing(*edits), "minimize": checks.measure("sh run.sh")}
    return search(search_algorithm="refine", **usual | settings)


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ("echo 3 runs: 1,234.5ms at p95 on v1.2.3.", 1234.5),
        ("echo loss=-2.5e-3; echo line 9 >&2", -0.0025),
        ("echo real 0.25 >&2", 0.25),
        ("echo 5 loops, best of 5: 250 msec per loop", 0.25),
        ("echo 1,2,3", 3),
        ("echo real 1m2.5s", 62.5),
        ("cat", 42),
        ("echo epoch 3 loss nan", None),
        ("echo 1; exit 1", None),
        ("true", None),
    ],
)
def test_the_value_is_the_last_number(line, value):
    found = checks.measure(line, folder=None)("Go.", "42")
    assert not found if value is None else found[0] == pytest.approx(value)


def test_a_gain_on_the_untouched_folder_is_solved_and_a_failed_run_fails_its_attempt(project):
    broken = {"cost": None}
    command = checks.measure("test -f cost && sh run.sh")
    result = optimise(project, broken, {"cost": b"50"}, minimize=command, check_answer=checks.command("true"))
    assert (result.solved, result.baseline, result.best_node.objective) == (True, 100, 50)
    assert "exited with status 1" in nodes(result)[1].reason and len(nodes(result)) < 15


@pytest.mark.parametrize(
    "edit", [{"run.sh": b"echo Took $(cat cost) ms; echo warning 7 >&2\necho 1\n"}, {"time.py": b""}]
)
def test_the_benchmark_is_guarded(project, edit):
    result = optimise(project, edit, max_expansions=1)
    assert not result.solved and "--allow-edit" in nodes(result)[1].reason
    assert optimise(Workdir(project, allow=list(edit)), edit, max_expansions=1).changed_files == list(edit)


@pytest.mark.parametrize(
    ("path", "refused"),
    [("rows.csv", True), ("bench/lib.py", True), ("lib.py", False), ("words.txt", False), ("params.json", False)],
)
def test_so_are_its_input_and_its_imports_but_not_what_may_be_tuned(tmp_path, path, refused):
    files = {"bench/run.py": b"import lib\nlib.go('rows.csv', 'params.json', 'words.txt')", "lib.py": b"'words.txt'"}
    put(tmp_path, files | dict.fromkeys(["rows.csv", "params.json", "words.txt"], b"1\n2\n"))
    with Snapshots(Workdir(tmp_path), measure="python bench/run.py") as store:
        assert store.protected(edited(store, {path: b"1\n"})) == [path] * refused


@pytest.mark.parametrize(
    ("old", "worse", "better", "values"),
    [("950 ms", "1.2s", "800µs", [950, 1200, 0.8]), ("1000K", "1.0M", "512", [1000, 1024, 0.5])],
)
def test_a_change_of_unit_is_no_gain_even_after_resuming(project, tmp_path, old, worse, better, values):
    put(project, {"cost": old.encode(), "run.sh": b"cat cost"})
    settings = {"minimize": checks.measure("sh run.sh", sandbox=False), "checkpoint": tmp_path / "ckpt"}
    assert not optimise(project, {"cost": worse.encode()}, budget=Budget(calls=1), **settings).solved
    result = optimise(project, {"cost": better.encode()}, budget=Budget(calls=2), **settings)
    assert result.solved and [node.objective for node in nodes(result)] == pytest.approx(values)


def test_runs_that_agree_by_chance_on_a_coarse_clock_are_no_gain(project):
    ticks = {b"100": iter([4, 3, 4, 4, 4, 4, 4, 4, 3, 3, 3]), b"same": iter([3, 3, 3, 4, 4, 4])}
    clock = lambda task, answer, workdir: next(ticks[(workdir / "cost").read_bytes()])  # noqa: E731
    assert not optimise(project, {"cost": b"same"}, minimize=clock, max_expansions=1).solved


@pytest.mark.parametrize(
    ("line", "said"), [("no-such-program", "not found"), ("echo fast", "number"), ("sleep 600", "limit")]
)
def test_a_command_that_cannot_measure_is_found_before_any_attempt(project, line, said):
    with pytest.raises(SettingsError, match=f"(?s)untouched folder cannot be measured.*{said}"):
        optimise(project, generator=lambda task, steps, workdir: 1 / 0, minimize=checks.measure(line, timeout=3))


def test_the_same_files_are_not_measured_again_nor_two_at_once_and_resuming_measures_nothing(project, tmp_path):
    measured, running = [], threading.Lock()

    def cost(task, answer, workdir):
        assert running.acquire(blocking=False)
        time.sleep(0.005)
        running.release()
        measured.append(value := int((workdir / "cost").read_text()))
        return value

    edits = [{"cost": b"50"}, *({"cost": b"%d" % worse} for worse in range(201, 207))]
    result = optimise(project, *edits, minimize=cost, checkpoint=tmp_path / "ckpt", breadth=4)
    assert result.solved and sorted(measured) == [50] * 3 + [100] * 6 + [*range(201, 207)] and len(nodes(result)) < 20
    assert optimise(project, minimize=cost, checkpoint=tmp_path / "ckpt", breadth=4).diff == result.diff
    assert len(measured) == 15


@pytest.mark.parametrize("kind", noise.NOISES)
def test_noise_is_no_gain_and_a_halving_is_one(tmp_path, kind):
    result, _ = noise.trial(tmp_path, kind, 1, seed=0)
    assert not result.solved and result.llm_calls < 30 and "attempts brought no gain" in result.reason
    result, _ = noise.trial(tmp_path, kind, 0.5, seed=0)
    gain, margin = map(float, re.search(r"gain is (\S+)% ± (\S+)%", result.reason).groups())
    assert result.solved and 35 < gain < 65 and 0 < margin < 25


def test_the_tail_of_t_is_that_of_the_tables():
    assert [t_tail(2.776, 4), t_tail(3.169, 10), t_tail(0, 38)] == pytest.approx([0.025, 0.005, 0.5], rel=0.002)


def test_the_flags_make_an_objective_for_a_draft(tmp_path):
    given = {"maximize_command": "wc -c", "generator": lambda task, steps: "four", "max_expansions": 1}
    result = TreeOfThoughts.from_config(given | {"folder": str(tmp_path)}).search("Go.", start="to")
    assert (result.solved, result.baseline, result.answer) == (True, 2, "four")
