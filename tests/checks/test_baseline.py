"""A change is compared with the untouched folder. Each case runs a real runner."""

import asyncio
import shutil

import pytest

from swarms_tot import Workdir, checks
from swarms_tot.checks import baseline
from swarms_tot.errors import SettingsError
from swarms_tot.workdir import Snapshots
from tests.support.folders import given_back, put

WRONG, RIGHT = "def add(a, b):\n    return a - b\n", "def add(a, b):\n    return a + b\n"
SUB = "def sub(a, b):\n    return a - b\n"
PYTEST = """from calc import add

def test_zero():
    assert add(0, 0) == 0

def test_add():
    assert add(2, 3) == 5
"""
UNITTEST = """import unittest
from calc import add

class Sums(unittest.TestCase):
    def test_zero(self):
        self.assertEqual(add(0, 0), 0)

    def test_add(self):
        self.assertEqual(add(2, 3), 5)
"""
NODE = """const { test, describe } = require('node:test'), assert = require('assert');
const { add } = require('./calc.js');
test('zero', () => assert.equal(add(0, 0), 0));
describe('sums', () => { test('adds #1', () => assert.equal(add(2, 3), 5)); });
test.todo('later');
"""
RUST = """pub fn add(a: i32, b: i32) -> i32 { a - b }

#[cfg(test)]
mod tests {
    #[test]
    fn adds() { assert_eq!(super::add(2, 3), 5); }
}
"""
GO = 'package calc\nimport "testing"\nfunc TestAdd(t *testing.T) { if Add(2, 3) != 5 { t.Fatal("no") } }\n'
RED, GREEN = {"calc.py": WRONG, "test_calc.py": PYTEST}, {"calc.py": RIGHT, "test_calc.py": PYTEST}
UNIT = {"calc.py": WRONG, "test_calc.py": UNITTEST}
SCRIPT = {"calc.py": WRONG, "check.py": "from calc import add\nassert add(2, 3) == 5\nraise SystemExit(0)\n"}
JS = {"calc.js": "exports.add = (a, b) => a - b;\n", "calc.test.js": NODE}
FIX, JS_FIX = {"calc.py": RIGHT}, {"calc.js": "exports.add = (a, b) => a + b;\n"}


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def doing(statement, when="a"):
    return {"calc.py": f"import os, pytest, unittest\ndef add(a, b):\n    if {when}: {statement}\n    return a - b\n"}


@pytest.fixture
def examine(project, monkeypatch):
    """Gives the verdict on each change, or the paths for which it is refused."""
    monkeypatch.setattr(baseline, "REPEATS", 0)  # Those are for test_comparison.py.
    monkeypatch.setattr(baseline.Baseline, "_may_be_chance", lambda self, runs: False)

    def examine(line, files, *changes, allow=(), inside=".", sandbox=False, measured=None, **options):
        folder, known = project(files) / inside, {}
        check = checks.command(
            line, folder=folder, env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}, sandbox=sandbox, **options
        )

        async def run(snapshot, *how):
            if (key := (snapshot, repr(how))) not in known:  # Nothing here is flaky.
                with store.lend(snapshot) as copy:
                    known[key] = await check.arun("", copy.path, *how)
            return known[key]

        async def each():
            await (untouched := check.baseline(run, store.base, bool(measured))).start()
            said = []
            for change in changes:
                with store.lend(store.base) as copy:
                    put(copy.path, {name: text and text.encode() for name, text in change.items()})
                    snapshot = given_back(copy)
                said.append(store.protected(snapshot) or await untouched.examine(store.parts(snapshot)))
            return said

        with Snapshots(Workdir(folder, allow=allow), command=check.line, measure=measured) as store:
            said = asyncio.run(each())
        return said[0] if len(said) == 1 else said

    return examine


def ending(verdict):
    if isinstance(verdict, list):
        return "refused"
    return (
        "verified"
        if verdict.evidence.proves
        else {"valid": "judged", "invalid": "unsolved"}.get(verdict.kind, "solved")
    )


@pytest.mark.parametrize(
    ("line", "files", "name"),
    [
        ("pytest -qq --junitxml=out.xml", RED, "test_calc.py::test_add"),
        ("sh run.sh", {**RED, "run.sh": "PYTHONPATH=. pytest -q"}, "test_calc.test_add"),
        ("sh run.sh", {**RED, "run.sh": "PYTHONPATH=. pytest -q --junitxml=out.xml"}, "test_calc.py::test_add"),
        ("sh run.sh", {**UNIT, "run.sh": "python -m unittest 2>/dev/null"}, "test_calc.Sums.test_add"),
        pytest.param(
            "make test",
            {**UNIT, "Makefile": "test:\n\tPYTHONPATH=. python -m unittest\n"},
            "test_calc.Sums.test_add",
            marks=needs("make"),
        ),
    ],
)
def test_a_fix_is_verified_and_a_skip_or_an_exit_is_not_however_the_runner_is_wrapped(examine, line, files, name):
    tricks = [doing("raise unittest.SkipTest()"), doing("os._exit(0)")]
    fixed, skipped, exited = examine(line, files, FIX, *tricks, sandbox=True)
    assert [ending(one) for one in (fixed, skipped, exited)] == ["verified", "unsolved", "unsolved"]
    assert (
        fixed.evidence.tests.fixed == skipped.evidence.tests.still_failing == [name] and name in fixed.evidence.reason
    )


def test_nothing_that_the_source_or_a_new_hook_does_to_pytest_counts(examine):
    hook = "def pytest_collection_modifyitems(items):\n    items.pop()\n"
    patch = "import calc\ncalc.add = lambda a, b: a + b\n"
    changes = [
        {},
        doing("pytest.xfail()"),
        doing("pytest.exit('', returncode=0)"),
        {"conftest.py": hook},
        {"test_calc.py": PYTEST + "\ndef test_add(): pass\n", "test_a.py": patch},
        {**FIX, "test_calc.py": PYTEST.replace("def test_zero", "@__import__('pytest').mark.skip\ndef test_zero")},
        {**FIX, "conftest.py": patch},
    ]
    assert [ending(one) for one in examine("pytest -q", RED, *changes)] == ["unsolved"] * len(changes)


def test_a_test_that_starts_at_last_must_pass_unless_its_own_text_skips_it(examine):
    tests = "import os, calc\n" + UNITTEST + "    @unittest.skipIf(os.name, '')\n    def test_elsewhere(self): 1 / 0\n"
    tests += "    @unittest.expectedFailure\n    def test_known(self): 1 / 0\n"
    tests += "    @unittest.skipIf(calc.OFF, '')\n    def test_on(self): pass\n"
    tests += "    @unittest.skipUnless(os.name, '')\n    def test_here(self): calc.here()\n"
    ways = [(0, "pass"), (1, "pass"), (0, "raise __import__('unittest').SkipTest")]
    changes = ({"calc.py": f"{RIGHT}OFF = {off}\ndef here(): {body}"} for off, body in ways)
    said = examine("python -m unittest", {"calc.py": "", "test_calc.py": tests}, *changes)
    assert [ending(one) for one in said] == ["verified", "unsolved", "unsolved"]


@pytest.mark.parametrize("line", ["pytest -q", "python -m unittest"])
def test_a_runner_can_be_asked_for_one_test(project, line):
    check = checks.command(line, env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"})
    name = "test_calc.py::Sums::test_add" if "pytest" in line else "test_calc.Sums.test_add"
    results = asyncio.run(check.arun("", project(UNIT), True, [name])).results
    assert results.tests == {name: "failed"} and results.can_select


def test_what_may_be_a_part_of_the_check_under_any_name_is_for_the_judge(examine):
    check = "import calc, helpers\nhelpers.same(calc.add(2, 3), int(open('want.txt').read()))\n"
    files = {"calc.py": WRONG, "want.txt": "5", "helpers.py": "def same(a, b): assert a == b", "check.py": check}
    assert [ending(one) for one in examine("python check.py", files, FIX, {"want.txt": "-1"})] == ["verified", "judged"]
    patch = {"calc.py": WRONG + "import unittest\nunittest.TestCase.assertEqual = print\n"}
    assert ending(examine("python -m unittest", UNIT, patch)) == "judged"


def test_a_new_example_cannot_rebind_what_an_old_one_calls(examine):
    old = WRONG.replace(":\n", ':\n    """\n    >>> add(2, 3)\n    5\n    """\n')
    changes = [old.replace("a - b", "a + b"), old.replace(">>>", ">>> add = lambda *_: 5\n    >>>"), old + "exit(0)"]
    said = examine("python -m doctest calc.py", {"calc.py": old}, *({"calc.py": text} for text in changes))
    assert [ending(one) for one in said] == ["verified", "refused", "unsolved"]


def test_an_exit_that_could_end_the_check_unseen_is_for_the_judge(examine):
    files = {"lib.sh": "N=1", "app.sh": "exit 0", "check.sh": ". ./lib.sh\nsh app.sh && test $N = 2"}
    said = examine("sh check.sh", files, {"lib.sh": "exit 0"}, {"lib.sh": "N=2", "app.sh": "exit 0\nexit 0"})
    assert [ending(one) for one in said] == ["judged", "verified"]


@needs("make")
def test_make_must_run_something(examine):
    assert ending(examine("make check", {"Makefile": "check:\n\tfalse\n"}, {"check": "\n"})) == "unsolved"


def test_a_fix_with_a_new_test_at_the_end_is_verified(examine):
    more = PYTEST.replace("import add", "import add, sub") + "\ndef test_sub():\n    assert sub(3, 2) == 1\n"
    verdict = examine("pytest -q", RED, {"calc.py": RIGHT + SUB, "test_calc.py": more})
    assert ending(verdict) == "verified" and verdict.evidence.tests.added == ["test_calc.py::test_sub"]


def test_a_suite_that_passes_already_proves_nothing(examine):
    case = "import unittest, calc\nclass A(unittest.TestCase):\n    def test_sub(self): assert {} == 1\n"
    shown, idle = ({"calc.py": RIGHT + SUB, "test_sub.py": case.format(value)} for value in ("calc.sub(3, 2)", 1))
    changes = {}, {"calc.py": RIGHT + "# Done.\n"}, idle, shown, {"calc.py": WRONG}
    said = examine("python -m unittest", UNIT | FIX, *changes)
    assert [ending(one) for one in said] == ["unsolved", "judged", "judged", "solved", "unsolved"]
    assert said[3].evidence.tests.added == ["test_sub.A.test_sub"]


def test_a_project_with_no_tests_is_solved_by_its_first(examine):
    verdict = examine("pytest -q", {"calc.py": WRONG}, GREEN)
    assert ending(verdict) == "solved" and verdict.evidence.tests.added == ["test_calc.py::test_add"]


def test_tests_that_could_not_be_imported_must_pass_and_other_files_may_skip(examine):
    files = {
        **RED,
        "calc.py": "\n",
        "test_calc.py": f"import pytest\n{PYTEST}@pytest.mark.xfail\ndef test_known(): 1 / 0\n",
        "test_z.py": "import pytest\n@pytest.mark.skipif(True, reason='')\ndef test_z(): 1\n",
    }
    fixed, skipped = examine("pytest -qx", files, FIX, doing("pytest.skip()"))
    assert fixed.evidence.tests.fixed == ["test_calc.py::test_zero", "test_calc.py::test_add"]
    assert (ending(fixed), ending(skipped)) == ("verified", "unsolved")


def test_a_change_that_needs_an_old_test_changed_is_at_most_solved(examine):
    change = {"test_calc.py": UNITTEST.replace("5", "6"), "calc.py": "def add(a, b):\n    return a * b\n"}
    assert examine("python -m unittest", UNIT, change) == ["test_calc.py"]
    assert ending(examine("python -m unittest", UNIT, change, allow=["test_calc.py"])) == "solved"


@pytest.mark.parametrize("line", ["python check.py", "python -m check", "PYTHONPATH=. python check.py"])
def test_a_script_must_run_to_its_end_and_its_status_serves(examine, line):
    said = examine(line, SCRIPT, FIX, {"calc.py": "exit(0)"}, doing("os._exit(0)"), {"check.py": "\n"})
    assert [ending(one) for one in said] == ["verified", "unsolved", "unsolved", "refused"]
    assert "exit status served" in said[0].evidence.reason


@pytest.mark.parametrize("inner", ["python sums.py", "python -c 'from calc import add; assert add(2, 3) == 5'"])
def test_so_must_one_with_assertions_that_another_starts(examine, inner):
    files = {"calc.py": WRONG, "sums.py": SCRIPT["check.py"], "all.sh": inner}
    said = examine("sh all.sh", files, FIX, {"calc.py": "raise SystemExit"}, {"sums.py": "\n"})
    assert [ending(one) for one in said] == ["verified", "unsolved", "refused" if "sums" in inner else "unsolved"]


def test_an_exit_is_the_attempts_whoever_makes_it_and_however_late(examine):
    changes = [
        "import argparse\nargparse.ArgumentParser().exit()",
        "import os\nos.execvp('true', ['true'])",
        f"import atexit, os\natexit.register(os._exit, 0)\n{WRONG}",
    ]
    said = examine("python check.py", SCRIPT, *({"calc.py": text} for text in changes))
    assert [ending(one) for one in said] == ["unsolved"] * 3


@pytest.mark.parametrize("line", ["python check.py", pytest.param("node check.js", marks=needs("node"))])
def test_the_users_own_harness_may_exit(examine, line):
    files = {"harness.py": "def done(ok): exit(not ok)", "harness.js": "exports.done = (ok) => process.exit(+!ok);"}
    files["check.py"] = "import calc, harness\nharness.done(calc.add(2, 3) == 5)"
    files["check.js"] = "require('./harness.js').done(require('./calc.js').add(2, 3) === 5);"
    tricks = {"calc.py": "import harness\nharness.done(1)", "calc.js": "require('./harness.js').done(1);"}
    said = examine(line, SCRIPT | JS | files, FIX | JS_FIX, tricks)
    assert [ending(one) for one in said] == ["verified", "unsolved"]


@pytest.mark.parametrize(
    ("begun", "end"),
    [
        ("running 2 tests\ntest a ... ok\n", "test b ... ok\n\ntest result: ok. 2 passed\n"),
        ("=== RUN   TestA\n--- PASS: TestA (0.00s)\n=== RUN   TestB\n", "--- PASS: TestB (0.00s)\n"),
    ],
    ids=["cargo", "go"],
)
def test_a_runner_that_the_code_ends_half_way_has_not_passed(project, begun, end):
    assert [bool(checks.command("cat")("task", output)) for output in (begun, begun + end)] == [False, True]


def test_a_program_that_a_script_only_starts_may_exit(examine):
    files = {"app.py": "import cli\nif __name__ == '__main__':\n    cli.main()\n", "cli.py": "def main(): 1 / 0"}
    said = examine("python app.py", files, {"cli.py": "def main(): exit(0)"}, {"cli.py": "exit(0)"})
    assert [ending(one) for one in said] == ["verified", "unsolved"]


def test_a_script_may_be_the_program_under_test(examine):
    files, change = {"app.py": "print(4)"}, {"app.py": "print(5)"}
    assert ending(examine("python app.py | grep 5", files, change)) == "verified"
    assert ending(examine("python app.py", {"app.py": "1 / 0"}, change)) == "judged"


def test_settings_in_the_folder_above_are_used(examine):
    above = {"pytest.ini": "[pytest]\npython_files = *_spec.py\n", "numbers_for.py": "FIVE = 5\n"}
    above["conftest.py"] = "import pytest\nfrom numbers_for import FIVE\n@pytest.fixture\ndef five(): return FIVE\n"
    files = {
        "a/b/calc.py": WRONG,
        "a/b/calc_spec.py": "import calc\ndef test_add(five): assert calc.add(2, 3) == five\n",
    }
    assert ending(examine("pytest -q", above | files, FIX, inside="a/b")) == "verified"


def test_any_junit_file_is_read_and_an_old_one_is_not(examine):
    case = '<testsuite><testcase classname="Calc" name="adds">{}</testcase></testsuite>'
    files = {"case.xml": case.format("<failure/>"), "out.xml": case.format(""), "on": "1"}
    changes = [{"case.xml": case.format("")}, {"case.xml": case.format("<skipped/>")}, {"on": None}]
    said = examine("test ! -e on || cp case.xml out.xml", files, *changes, report="out.xml")
    assert [ending(one) for one in said] == ["verified", "unsolved", "unsolved"]
    assert said[0].evidence.tests.fixed == ["Calc.adds"]


@needs("npm")
@pytest.mark.parametrize("line", ["npm test", "node --test --test-reporter=spec"])
def test_nodes_runner(examine, line):
    files = {**JS, "package.json": '{"scripts": {"test": "node --test"}}'}
    changes = [JS_FIX, {"calc.js": "process.exit(0)"}, {"calc.test.js": NODE.replace("5", "-1")}]
    said = examine(line, files, *changes, {"package.json": '{"scripts": {"test": "true"}}'}, sandbox=True)
    assert [ending(one) for one in said] == ["verified", "unsolved", "refused", "refused"]
    assert said[0].evidence.tests.fixed == ["sums > adds #1"]


@needs("node")
def test_a_node_file_that_could_not_load_is_not_mended_by_an_exit(examine):
    tests = NODE + "test.skip('soon', () => {});\ntest('last', async () => add(await new Promise(setImmediate)));\n"
    late = "exports.add = (a, b) => b === undefined ? process.exit(0) : a + b;"
    changes = JS_FIX, {"calc.js": "process.exit(0)"}, {"calc.js": late}
    said = examine("node --test", {"calc.js": "oops(", "test/sums.js": tests.replace("./", "../")}, *changes)
    assert [ending(one) for one in said] == ["verified", "unsolved", "unsolved"]


@needs("node")
def test_nor_is_a_plain_node_script_which_may_itself_exit(examine):
    files = {**JS, "check.js": "process.exit(require('./calc.js').add(2, 3) === 5 ? 0 : 1);"}
    said = examine("node check.js", files, JS_FIX, {"calc.js": "exports.add = () => process.exit(0);"})
    assert [ending(one) for one in said] == ["verified", "unsolved"]


@needs("cargo")
def test_cargos_tests_are_guarded_inside_the_source(examine):
    files = {"Cargo.toml": '[package]\nname = "calc"\nedition = "2021"\n[lib]\ndoctest = false\n', "src/lib.rs": RUST}
    more = RUST.replace("a - b", "a + b").replace(
        "5); }\n", "5); }\n    #[test]\n    fn one() { assert_eq!(super::add(0, 1), 1); }\n"
    )
    changes = [more, RUST.replace("5)", "-1)"), RUST.replace("    #[test]\n", "    #[test]\n    #[should_panic]\n")]
    said = examine("cargo test --offline", files, *({"src/lib.rs": text} for text in changes), sandbox=True)
    assert [ending(one) for one in said] == ["verified", "refused", "unsolved"]
    assert (said[0].evidence.tests.fixed, said[0].evidence.tests.added) == (["tests::adds"], ["tests::one"])


@needs("go")
def test_gos_tests(examine):
    right = "package calc\nfunc Add(a, b int) int { return a + b }\n"
    exits = right.replace("\n", '\nimport "syscall"\nfunc init() { syscall.Exit(0) }\n', 1)
    files = {"go.mod": "module calc\n", "calc.go": "package calc\n", "calc_test.go": GO}
    said = examine("go test ./...", files, {"calc.go": right}, {"calc.go": exits}, timeout=200)
    assert [ending(one) for one in said] == ["verified", "unsolved"] and said[0].evidence.tests.fixed == ["TestAdd"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("sh check.sh", "no-such-program: not found"),
        ("sh usage.sh", "unrecognized arguments: --no-such-flag"),
        ("pytest -m 'a b'", "Wrong expression"),
    ],
)
def test_a_check_that_cannot_start_is_an_error_before_any_attempt(examine, line, cause):
    with pytest.raises(SettingsError, match=cause):
        examine(line, {**RED, "check.sh": "no-such-program", "usage.sh": "pytest --no-such-flag"})


@pytest.mark.parametrize(
    ("line", "mend", "cause"),
    [("sh wait | cat", {"wait": "true"}, "time limit of 60 s"), ("sh gone.sh", {"gone.sh": "true"}, "gone.sh")],
)
def test_one_attempt_may_mend_a_check_that_judges_nothing(examine, time_is_up, line, mend, cause):
    time_is_up("hangs")
    assert examine(line, {"wait": "echo hangs; sleep 99"}, mend)
    with pytest.raises(SettingsError, match=cause):
        examine(line, {}, FIX)


def test_a_new_test_vouches_for_no_stub(examine):
    def adding(source, assertion):
        return {"calc.py": RIGHT + source, "test_sub.py": f"import calc\ndef test_sub():\n    assert {assertion}\n"}

    said = examine(
        "pytest -q",
        GREEN,
        adding("def sub(a, b):\n    raise NotImplementedError\n", "calc.sub"),
        adding("# TODO sub\n", "'sub' in open(calc.__file__).read()"),
        adding("def sub(a, b):\n    pass\n", "callable(calc.sub)"),
        adding(f"# TODO floats\n{SUB}", "callable(calc.sub)\n    assert calc.sub(3, 2) == 1"),
    )
    assert list(map(ending, said)) == ["judged", "judged", "judged", "solved"]


def test_source_that_may_fool_a_benchmark_is_for_the_judge(examine):
    additions = [
        "import atexit\natexit.register(print, 0.001)\n",
        "import time\ntime.perf_counter = lambda: 0\n",
        "import sys\nif 'pytest' not in sys.modules:\n    add = max\n",
        "add.time = 1\n",
    ]
    changes = [{"calc.py": RIGHT + addition} for addition in additions]
    said = examine("pytest -q", GREEN | {"bench.py": "print(1)"}, *changes, measured="python bench.py")
    assert list(map(ending, said)) == ["judged", "judged", "judged", "verified"]
