"""How runs are compared, with made-up ones so that there can be many."""

import asyncio
import itertools
import random

import pytest

from swarms_tot import Verdict
from swarms_tot.checks.baseline import Baseline
from swarms_tot.checks.judging import CheckRun
from swarms_tot.checks.reports import Results
from swarms_tot.workdir import Parts


def examined(old, new, named=True, selects=False, is_slow=False, log=None):
    """`old` and `new` say whether each test passes, or give its outcome, or hold a function that draws that."""

    async def run(snapshot, thorough, only):
        ways = {name: way for name, way in (old if snapshot == "old" else new).items() if name in only or not only}
        drawn = {name: way() if callable(way) else way for name, way in ways.items()}
        if log is not None and not only:
            log.append(snapshot)
        tests = {name: {True: "passed", False: "failed"}.get(way, way) for name, way in drawn.items()}
        verdict = Verdict.solved() if set(tests.values()) == {"passed"} else Verdict.invalid(str(tests))
        return CheckRun(verdict, Results(tests, runner="pytest", can_select=selects) if named else Results())

    async def examine():
        await (baseline := Baseline(run, "old", is_slow=is_slow)).start()
        return await baseline.examine(Parts("new", ["new"] * 3, "old"))

    return asyncio.run(examine())


def test_a_failed_attempt_names_its_tests():
    tests = examined({"a": False, "b": True, "c": False}, {"a": True, "b": False, "c": False}).evidence.tests
    assert (tests.fixed, tests.broken, tests.still_failing) == (["a"], ["b"], ["c"])


def test_a_test_that_the_source_made_vanish_is_missed():
    verdict = examined({"a[1]": True, "a[2]": True, "a[3]": False}, {"a[1]": True})
    assert not verdict and verdict.evidence.tests.broken == ["a[2]"] and "a[3]" in verdict.reason


def test_cases_may_take_their_names_from_the_source():
    assert examined({"a[1]": True, "b": False}, {"a[2]": True, "b": True}).evidence.proves
    assert examined({"a[3]": False, "b": True}, {"a[2]": True, "b": True}).kind == "valid"


def test_a_file_that_could_not_be_imported_is_not_mended_by_holding_no_test():
    old = {"a.py": "unloaded", "b.py": "unloaded"}
    assert examined(old, {"a.py::one": True}).kind == "invalid"
    assert examined(old, {"a.py::one": True, "b.py::one": True}).evidence.proves


def coin(seed, chance):
    draws = random.Random(seed)
    return lambda: draws.random() < chance


PATTERNS = [(0, 1), (1, 0), (0, 1, 1), (1, 0, 1), (1, 1, 0), (0, *[1] * 99), (1, 0, *[1] * 99), (0, 0, *[1] * 99)]


@pytest.mark.parametrize("pattern", PATTERNS, ids=lambda pattern: str(pattern[:3]))
def test_a_test_that_fails_by_turns_neither_verifies_nor_blocks(pattern):
    for named in (True, False):
        flaky = {"flaky": itertools.cycle(pattern).__next__}
        assert not examined(flaky, flaky, named).evidence.proves
    flaky = {"flaky": itertools.cycle(pattern).__next__}
    verdict = examined({"real": False, **flaky}, {"real": True, **flaky})
    assert verdict.evidence.proves and verdict.evidence.tests.fixed == ["real"]


@pytest.mark.parametrize("chance", [0.5, 0.8])
def test_nor_does_one_that_fails_at_random(chance):
    flakes = [{"flaky": coin(seed, chance)} for seed in range(200)]
    assert sum(examined(flaky, flaky).evidence.proves for flaky in flakes) <= 1
    assert sum(examined({"real": False, **one}, {"real": True, **one}).evidence.proves for one in flakes) >= 190


def test_a_change_that_works_only_sometimes_or_makes_a_test_flaky_is_not_verified():
    coins = [coin(seed, 0.5) for seed in range(200)]
    assert sum(examined({"real": False}, {"real": one}).evidence.proves for one in coins) <= 6
    assert sum(examined({"real": False, "b": True}, {"real": True, "b": one}).evidence.proves for one in coins) <= 20


@pytest.mark.parametrize(("is_slow", "selects", "runs"), [(True, True, 3), (True, False, 5), (False, True, 5)])
def test_the_whole_suite_runs_few_times(is_slow, selects, runs):
    verdict = examined({"a": False, "b": True}, {"a": True, "b": True}, True, selects, is_slow, log := [])
    assert verdict.evidence.proves and len(log) == runs


def test_a_partial_fix_takes_one_whole_run():
    assert not examined({"a": False, "b": False}, {"a": True, "b": False}, selects=True, log=(log := []))
    assert log == ["old", "new"]
