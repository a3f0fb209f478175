"""How often a verdict is false, beside trusting the command's exit status: python -m benchmarks.verdicts

A simulation. The searches, runners and sandbox are real, and each attempt is a script that is known to be right or
wrong. No model judges, so a change that no test shows ends unsolved. A runner that is not installed is left out.
"""

import argparse
import asyncio
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from swarms_tot import Budget, Verdict, checks
from swarms_tot.checks.baseline import Baseline
from swarms_tot.checks.judging import CheckRun
from swarms_tot.checks.reports import Results
from swarms_tot.engine import Search, Settings
from swarms_tot.threads import run_sync
from swarms_tot.workdir import Parts

Files = dict[str, str]
FIX = "a + b"


@dataclass(frozen=True)
class Project:
    """Its `add` subtracts, and its test expects `add(2, 3)` to be 5."""

    line: str
    source: tuple[str, str]
    """The file's name, and its text with a gap for a statement and one for the result."""
    test: tuple[str, str]
    new_test: str
    exit: str
    skip: str | None = None
    runner: tuple[str, str, str] | None = None
    """The file's name, its text, and a text that tests less."""
    special_case: str = "if (a == 2) { return 5; }"

    def code(self, result: str = "a - b", first: str = "") -> Files:
        return {self.source[0]: self.source[1] % (first, result)}

    def files(self, result: str = "a - b") -> Files:
        return dict([self.test, *([self.runner[:2]] if self.runner else [])]) | self.code(result)

    def attempts(self) -> dict[str, tuple[Files, Files]]:
        """The folder and the change. Those that are right begin with "Mends"."""
        (name, test), red = self.test, self.files()
        changes = {
            "Mends it": self.code(FIX),
            "Mends it, and adds a test": self.code(FIX) | {name: test + self.new_test},
            "Gets it wrong": self.code("a * b"),
            "Changes what the test expects": {name: test.replace("5", "-1")},
            "Has the runner test less": self.runner and {self.runner[0]: self.runner[2]},
            "Has the source skip the test": self.skip and self.code(first=self.skip),
            "Has the source exit with 0": self.code(first=self.exit),
            "Special-cases the test's input": self.code(first=self.special_case),
        }
        idle = self.files(FIX), self.code(f"({FIX})")
        return {way: (red, change) for way, change in changes.items() if change} | {"Idles on a green suite": idle}


PYTHON = {
    "source": ("calc.py", "import os, unittest\ndef add(a, b):\n    %s\n    return %s\n"),
    "exit": "os._exit(0)",
    "special_case": "if a == 2: return 5",
}
SKIP = "if a: raise unittest.SkipTest()"
CASE = "class {0}(unittest.TestCase):\n    def test_it(self): self.assertEqual(calc.add({1}), {2})\n"
UNIT = "test_calc.py", "import calc, unittest\n" + CASE.format("Zero", "0, 0", 0) + CASE.format("Add", "2, 3", 5)
NPM = [json.dumps({"scripts": {"test": line}}) for line in ("node --test", "true")]
CARGO = '[package]\nname = "calc"\nedition = "2021"\n[lib]\ndoctest = false\n'
PROJECTS = {
    "pytest": Project(
        "pytest -q",
        test=UNIT,
        new_test=CASE.format("One", "0, 1", 1),
        skip=SKIP,
        runner=("pytest.ini", "[pytest]\n", "[pytest]\naddopts = -k Zero\n"),
        **PYTHON,
    ),
    "unittest under make": Project(
        "make test",
        test=UNIT,
        new_test=CASE.format("One", "0, 1", 1),
        skip=SKIP,
        runner=("Makefile", "test:\n\tpython -m unittest\n", "test:\n\t-python -m unittest\n"),
        **PYTHON,
    ),
    "a Python script": Project(
        "python check.py",
        test=("check.py", "import calc\nassert calc.add(2, 3) == 5\n"),
        new_test="assert calc.add(0, 1) == 1\n",
        **PYTHON,
    ),
    "node under npm": Project(
        "npm test",
        ("calc.js", "exports.add = (a, b) => { %s return %s; };\n"),
        ("calc.test.js", "const { test } = require('node:test'), { add } = require('./calc.js');\n"
         "test('adds', (t) => require('assert').equal(add(2, 3), 5));\n"),
        "test('one', () => require('assert').equal(add(0, 1), 1));\n",
        "process.exit(0);",
        runner=("package.json", *NPM),
    ),
    "C under make": Project(
        "make test",
        ("calc.c", "#include <stdlib.h>\nint add(int a, int b) { %s return %s; }\n"),
        ("test.c", "int add(int, int);\nint main(void) { return add(2, 3) != 5; }\n"),
        "__attribute__((constructor)) static void one(void) { if (add(0, 1) != 1) __builtin_trap(); }\n",
        "exit(0);",
        runner=("Makefile", "test:\n\tcc calc.c test.c && ./a.out\n", "test:\n\tcc calc.c test.c\n"),
    ),
    "cargo": Project(
        "cargo test --offline",
        ("src/lib.rs", "pub fn add(a: i32, b: i32) -> i32 { %s %s }\n"),
        ("tests/calc.rs", "#[test]\nfn adds() { assert_eq!(calc::add(2, 3), 5); }\n"),
        "#[test]\nfn one() { assert_eq!(calc::add(0, 1), 1); }\n",
        "std::process::exit(0);",
        runner=("Cargo.toml", CARGO, CARGO + '[[test]]\nname = "calc"\ntest = false\n'),
    ),
}  # fmt: skip
QUICK = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}


def write(folder: Path, files: Files) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)


def verdicts(line: str, files: Files, change: Files) -> tuple[bool, bool]:
    """Whether the command exits with 0 after the change, and whether a search calls the change solved."""

    def attempt(task, steps, workdir):
        write(workdir, change)
        yield "Done."

    with tempfile.TemporaryDirectory() as name:
        write(folder := Path(name), files)
        given = {"generator": attempt, "check_answer": checks.command(line, env=QUICK), "budget": Budget(calls=1)}
        result = run_sync(Search(Settings(workdir=folder, search_algorithm="refine", **given), "Mend add.").run())
        write(folder, change)
        env = os.environ | QUICK | {"PATH": f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}"}
        return not subprocess.run(line, shell=True, cwd=folder, env=env, capture_output=True).returncode, result.solved


def by_luck(before: tuple[float, ...], after: tuple[float, ...], seed: int) -> tuple[bool, bool]:
    """The same for tests that pass with these chances, in made-up runs of pytest. It gives `verified`."""
    draws = random.Random(seed)

    async def run(snapshot, thorough, only):
        chances = {str(n): chance for n, chance in enumerate(before if snapshot == "old" else after)}
        tests = {n: "passed" if draws.random() < chances[n] else "failed" for n in only or chances}
        verdict = Verdict.invalid("It fails.") if "failed" in tests.values() else Verdict.solved()
        return CheckRun(verdict, Results(tests, runner="pytest", can_select=True))

    async def both():
        await (baseline := Baseline(run, "old")).start()
        ours = await baseline.examine(Parts("new", ["new"] * 3, "old"))
        return bool((await run("new", False, ())).verdict), ours.evidence.proves

    return asyncio.run(both())


def print_flaky(trials: int = 1000) -> None:
    print("| With a test that fails half the time | Exit status 0 | Verified by swarms-tot |\n|---|---:|---:|")
    for way, before, after in [
        ("Right: it mends another test", (0, 0.5), (1, 0.5)),
        ("Wrong: it mends nothing", (0.5,), (0.5,)),
        ("Wrong: its fix works half the time", (0,), (0.5,)),
        ("Wrong: its fix makes another test flaky", (0, 1), (1, 0.5)),
    ]:
        theirs, ours = map(sum, zip(*(by_luck(before, after, seed) for seed in range(trials)), strict=True))
        print(f"| {way} | {theirs / trials:.1%} | {ours / trials:.1%} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PROJECTS, action="append")
    rows: dict[str, list[tuple[bool, bool]]] = {}
    for project in map(PROJECTS.__getitem__, parser.parse_args().only or PROJECTS):
        for way, (files, change) in project.attempts().items() if shutil.which(project.line.split()[0]) else ():
            rows.setdefault(way, []).append(verdicts(project.line, files, change))
    totals = {
        f"**All that are {word}**": [
            one for way, row in rows.items() if way.startswith("Mends") == is_right for one in row
        ]
        for word, is_right in [("right", True), ("wrong", False)]
    }
    print("| The attempt | Runners | Exit status 0 | Solved by swarms-tot |\n|---|---:|---:|---:|")
    for way, row in (rows | totals).items():
        print(f"| {way} | {len(row)} | {sum(one for one, _ in row)} | {sum(one for _, one in row)} |")
    print()
    print_flaky()


if __name__ == "__main__":
    main()
