"""The comparison's own parts, on a log of one puzzle that is written here."""

import json
from dataclasses import replace

import pytest

from benchmarks import compare, refine, report, verdicts
from benchmarks.refine_kinds import Kind
from benchmarks.replay import Log, Replay, is_legal, read_numbers

PATH = ["1 + 3 = 4 (left: 2 3 4)", "2 * 3 = 6 (left: 4 6)", "4 * 6 = 24 (left: 24)"]
SLIP = "1 + 2 = 3 (left: 1 3 3)"


@pytest.fixture
def log_file(tmp_path):
    def level(depth, steps, values):
        before = "".join(f"{step}\n" for step in PATH[:depth])
        return {"x": "1 2 3 3", "ys": [before], "new_ys": [f"{before}{step}\n" for step in steps], "values": values}

    levels = [
        level(0, [PATH[0], SLIP], [41.0, 0.003]),
        level(1, [PATH[1], "3 - 2 = 1 (left: 1 4)"], [60.0, 0.003]),
        level(2, [PATH[2]], [60.0]),
        level(3, ["Answer: (1 + 3) * (2 * 3) = 24", "Answer: 1 + 2 + 3 + 3 = 24"], [60.0, 0.003]),
    ]
    path = tmp_path / "log.json"
    path.write_text(json.dumps([{"steps": levels}]))
    return path


def test_the_replay_gives_what_the_log_recorded(log_file):
    replay = Replay(Log(log_file), "1 2 3 3", seed=0)
    assert replay.propose([], [], 8) == [PATH[0], SLIP]
    assert sorted(replay.rate(PATH[:1]) for _ in range(3)) == [0.5, 1, 1]
    assert replay.rate(PATH) == 1
    assert replay.is_right(PATH)
    assert not replay.is_right([SLIP, *PATH[1:]])


@pytest.mark.parametrize(
    "step", [SLIP, "2 + 2 = 4 (left: 1 3 4)", "1 + 3 = 5 (left: 2 3 5)", "1 / 0 = 1 (left: 1)", ""]
)
def test_the_judge_refuses_an_illegal_step(step):
    assert not is_legal(read_numbers("1 2 3 3"), step)


def test_both_classes_run_side_by_side(log_file, tmp_path):
    bench = compare.Bench("game24", log_file, None, None, 0)
    names = ["best_first, verifier", "built-in: dfs"]
    rows = {name: [bench.run(name, 0, bench.puzzles())] for name in names}
    assert "| best_first, verifier | 100.0 | 100.0 | 0.0 | 4.0 | 4 |" in report.table(rows, timed=False)
    assert "| built-in: dfs | 100.0 | 100.0 | 0.0 | 9.0 | 9 |" in report.table(rows, timed=False)
    report.plot(rows, names[:1], compare.CAP, "A title", tmp_path / "plot.png")
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_each_way_to_spend_calls_solves_only_what_it_should():
    climb = Kind("climb", drafts=((1, 1),), gains=(1,), calls=10)
    kinds = [climb, replace(climb, name="short", calls=9), replace(climb, name="lucky", luck=1)]
    assert refine.table(kinds, refine.RIVALS, trials=2).splitlines()[2:] == [
        "| climb | 100 | 0 | 100 | 100 | 100% |",
        "| short | 0 | 0 | 0 | 0 | - |",
        "| lucky | 100 | 100 | 100 | 100 | 100% |",
        "| Mean | 67 | 33 | 67 | 67 | 100% |",
    ]


def test_the_verdicts_tell_a_changed_test_from_a_fix():
    project = verdicts.PROJECTS["a Python script"]
    assert verdicts.verdicts(project.line, *project.attempts()["Changes what the test expects"]) == (True, False)
    assert verdicts.by_luck((0,), (1,), seed=0) == (True, True)
