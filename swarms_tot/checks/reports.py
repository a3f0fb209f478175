"""Reads how each test ended: from the probe's notes, from JUnit files, and from what runners print."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal, get_args
from xml.etree import ElementTree

Outcome = Literal["passed", "skipped", "failed", "unloaded"]
"""From best to worst. What is "unloaded" is a file or a group whose tests could not be started."""
Case = tuple[str, Outcome]

_ORDER = get_args(Outcome)
# How they begin and end a piece of work. Their tests share a process with the code, which could end it.
_BRACKETS = {"cargo": (r"(?m)^running \d+ tests?$", "test result: "), "go": ("(?m)^=== RUN ", "--- (PASS|SKIP|FAIL): ")}


@dataclass
class Results:
    """What one run showed of its tests."""

    tests: dict[str, Outcome] = field(default_factory=dict)
    unnamed: Counter[str] = field(default_factory=Counter)
    """How many more ended each way, where a runner names only its failures."""
    runner: str | None = None
    """What was heard from first, even if it found no test."""
    cut_short: bool = False
    """Whether a runner or a script was ended before it had finished."""
    ran_to_end: bool = False
    """Whether one was seen to finish."""
    can_select: bool = False
    """Whether the runner got to every test, and would run only some if asked."""
    source_skipped: bool = False
    """Whether the code under test made a test skip."""

    @property
    def failures(self) -> int:
        return self.count("failed", "unloaded")

    @property
    def is_whole(self) -> bool:
        """Whether it got to all of its tests, for all that can be seen."""
        return bool(self.tests or self.unnamed) and not self.cut_short and not self.count("unloaded")

    def add(self, runner: str, cases: Iterable[Case]) -> None:
        """Tests of one name are told apart by their order."""
        seen = Counter[str]()
        for name, outcome in cases:
            seen[name] += 1
            self.runner = self.runner or runner
            self.note(name if seen[name] == 1 else f"{name} ({seen[name]})", outcome)

    def note(self, name: str, outcome: Outcome) -> None:
        """A test that is noted twice keeps the worse outcome."""
        self.tests[name] = max(outcome, self.tests.get(name, outcome), key=_ORDER.index)

    def of(self, name: str) -> Outcome | None:
        return self.tests.get(name, "passed" if self.unnamed["passed"] else None)

    def count(self, *outcomes: Outcome) -> int:
        named = sum(outcome in outcomes for outcome in self.tests.values())
        return named + sum(self.unnamed[outcome] for outcome in outcomes)


def read(notes: str, reports: Iterable[str], output: str, is_source: Callable[[str], bool]) -> Results:
    """All that a run told.

    Args:
        notes: What the probe wrote. A wrapper that sets `PYTHONPATH` keeps it out, and then the rest must serve.
        reports: JUnit files.
        is_source: Whether a path is of the model's code, and not of the user's or a library.
    """
    results = _from_notes(notes, is_source)
    if not results.runner:
        results.add("junit", (case for report in reports for case in _junit(report)))
    if not results.runner:
        _from_summaries(output, results)
    if results.runner != "junit":
        for runner, cases in {"node": _node(output), "cargo": _cargo(output), "go": _go(output)}.items():
            results.add(runner, cases)
    if re.search(r"^[#ℹ] tests 0$", output, re.MULTILINE):
        results.runner = results.runner or "node"
    if results.runner in _BRACKETS:
        begun, ended = (len(re.findall(sign, output)) for sign in _BRACKETS[results.runner])
        results.cut_short |= begun > ended
    return results


def _from_notes(notes: str, is_source: Callable[[str], bool]) -> Results:
    results, said = Results(), Counter[str]()
    for word, _, name in (line.partition(" ") for line in notes.split("\n")):
        if outcome := next((outcome for outcome in _ORDER if outcome == word), None):
            results.note(name, outcome)
        elif word in ("began", "ended", "selects") or (word in ("skip", "exit") and is_source(name)):
            said[word] += 1
            results.runner = results.runner or (name if word == "began" else None) or None
    results.cut_short = said["began"] > said["ended"] or bool(said["exit"])
    results.ran_to_end, results.source_skipped = bool(said["ended"]), bool(said["skip"])
    results.can_select = bool(said["selects"])
    return results


def _junit(report: str) -> Iterator[Case]:
    try:
        cases = ElementTree.fromstring(report).iter("testcase")
    except (ElementTree.ParseError, ValueError, LookupError):
        return
    for case in cases:
        group, name, parts = case.get("classname"), case.get("name"), {part.tag for part in case}
        parts |= {"skipped"} if case.get("status") in ("notrun", "disabled") else set()
        if name:
            failed: Outcome = "unloaded" if case.find("error[@message='collection failure']") is not None else "failed"
            outcome = failed if parts & {"failure", "error"} else "skipped" if "skipped" in parts else "passed"
            yield f"{group}.{name}" if group and group not in (name, "test") else name, outcome


def _from_summaries(output: str, results: Results) -> None:
    """pytest and unittest end with their counts, and name what failed."""
    counts = Counter[str]()
    for line in re.findall(r"^[= ]*(\d+ [a-z ]+(?:, \d+ [a-z ]+)*|no tests ran) in \d+\.\d+s", output, re.MULTILINE):
        results.runner = "pytest"
        for number, word in re.findall(r"(\d{1,9}) (x?passed|x?failed|error|skipped)", line):
            counts[{"xpassed": "passed", "xfailed": "skipped", "error": "failed"}.get(word, word)] += int(number)
        for name in re.findall(r"^(?:FAILED|ERROR) (\S+\.py(?:::.*?)?)(?: - .*)?$", output, re.MULTILINE):
            results.note(name, "failed" if "::" in name else "unloaded")
    for total, rest in re.findall(r"^Ran (\d{1,9}) tests? in .*\n\n(.*)", output, re.MULTILINE):
        results.runner = results.runner or "unittest"
        for name, group in re.findall(r"^={70}\n(?:FAIL|ERROR): (\S+) \((\S+)\)", output, re.MULTILINE):
            is_unloaded = group.startswith("unittest.loader.") or name.startswith("setUp")
            results.note(f"{group.removesuffix(f'.{name}')}.{name}", "unloaded" if is_unloaded else "failed")
        skipped = sum(map(int, re.findall(r"(?:skipped|expected failures)=(\d{1,9})", rest)))
        failed = max(results.count("failed", "unloaded"), rest.startswith("FAILED"))
        counts.update(passed=max(int(total) - skipped - failed, 0), skipped=skipped, failed=failed)
    results.unnamed = counts - Counter(failed=len(results.tests))


_TAP = re.compile(r"( *)(ok|not ok) \d+ - (.*?)(?: # (SKIP|TODO)\b.*)?")
_SPEC = re.compile(r"( *)([✔✖﹣⚠]) (.*?)(?: \([\d.e+-]+ms\))(?: # (.*))?")


def _node(output: str) -> Iterator[Case]:
    """Its runner prints TAP or, from version 23 on, a list with ticks. A group's line comes after its tests'."""
    start = 0
    for end in re.finditer(r"^([#ℹ]) tests \d+\n\1 suites \d+$", output, re.MULTILINE):
        # The run before this one ends by listing its failures again.
        text = re.sub(r"(?ms)^✖ failing tests:$.*?(?=^[✔﹣▶>]|\Z)", "", output[start : end.start()])
        start, pattern = end.end(), _TAP if end[1] == "#" else _SPEC
        cases: list[tuple[int, str, Outcome]] = []
        for match in filter(None, map(pattern.fullmatch, text.split("\n"))):
            depth, name = len(match[1]), re.sub(r"\\([#\\])", r"\1", match[3])
            inner = next((i + 1 for i in reversed(range(len(cases))) if cases[i][0] <= depth), 0)
            cases[inner:] = [(depth, f"{name} > {own}", outcome) for _, own, outcome in cases[inner:]]
            failed = match[2] in ("not ok", "✖")
            if len(cases) == inner and not (match[4] or "").startswith("TODO"):
                # A file stands for itself where it reported no test.
                is_file = failed and re.fullmatch(r"\S+\.[cm]?[jt]s", name)
                skipped = match[4] or match[2] == "﹣"
                cases.append(
                    (depth, name, "skipped" if skipped else "unloaded" if is_file else "failed" if failed else "passed")
                )
        yield from ((name, outcome) for _, name, outcome in cases)


def _cargo(output: str) -> Iterator[Case]:
    """An ignored test is left out, since no code decides that."""
    if re.search(r"^running \d+ tests?$", output, re.MULTILINE):
        for name, word in re.findall(r"^test (.+?) \.\.\. (ok|FAILED)$", output, re.MULTILINE):
            yield re.sub(r" \(line \d+\)| - should panic$", "", name), "passed" if word == "ok" else "failed"


def _go(output: str) -> Iterator[Case]:
    outcomes: dict[str, Outcome] = {"PASS": "passed", "SKIP": "skipped", "FAIL": "failed"}
    for word, name in re.findall(r"^ *--- (PASS|SKIP|FAIL): (\S+) \([\d.]+s\)$", output, re.MULTILINE):
        yield name, outcomes[word]
    for package in re.findall(r"^FAIL\t(\S+) \[(?:build|setup) failed\]$", output, re.MULTILINE):
        yield package, "unloaded"
