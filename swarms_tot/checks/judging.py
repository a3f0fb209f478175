"""Reads a verdict from the way that one run of a program ended."""

import os
import re
import signal
from collections.abc import Sequence
from dataclasses import dataclass, field

from swarms_tot.checks.feedback import MAX_CHARACTERS, head, shortened
from swarms_tot.checks.reports import Results
from swarms_tot.text import one_line
from swarms_tot.tree import Verdict

_NO_PROGRAM = (
    r"/bin/sh: (?:line )?(?:\d+: )?(\S+): (?:(?:command )?not found|No such file or directory)",
    r"\S*python[\d.]*: No module named (pytest)",
    r"\S+(?: -m pytest)?: error: unrecognized arguments: (\S+).*(?=\n  inifile)",
)
_NO_FILE = (
    r"\S*python[\d.]*: can't open file '(.*?)'.*",
    r"\S*python[\d.]*: No module named (\S+)",
    r"ERROR: (?:file or directory )?not found: (.*)",
    r"(?:ba)?sh: (?:0: cannot open )?(\S+): No such file.*",
)
# What a wrapper or a runner says when it cannot start, with the status that goes with it, or that `make` passes on.
_CANNOT_START = (
    (r".*: [^\s/]+: (?:(?:command )?not found|No such file or directory)", 127),
    (r"\S*python[\d.]*: No module named pytest", 1),
    (r"\S+(?: -m pytest)?: error: .*|ERROR: (?!usage: |(?:file or directory )?not found|found no collectors).*", 4),
    (r"make: \*\*\* No (?:rule to make target [`'][\w-]+'\.|targets).*", 2),
    (r"npm (?:error|ERR!) Missing script.*", 1),
)


@dataclass(frozen=True)
class CheckRun:
    """One run of a check."""

    verdict: Verdict
    results: Results = field(default_factory=Results)
    fault: str | None = None
    """Why it could not start. On the untouched folder, no change to the source would mend that."""
    warning: str | None = None
    """What the user should hear, if this is the untouched folder."""
    obstacle: str | None = None
    """Why it judged nothing, where a change to the source just might mend that."""
    is_empty: bool = False
    """Whether there was no test to run."""


def cannot_run(line: str) -> str:
    return f"The check cannot run ({one_line(line, 300)}). Install or correct what it names."


def what_is_missing(output: str, words: Sequence[str], files_too: bool) -> str | None:
    """The line which says that the command itself is at fault, so that no answer could pass.

    It must name a word of the command, since the answer's own code may also look for what is not there.
    """
    names = {os.path.basename(part.rstrip("/")) for word in words for part in (word, *re.split(r"[;&|()]", word))}
    for pattern in _NO_PROGRAM + (_NO_FILE if files_too else ()):
        for match in re.finditer(f"^{pattern}$", output, re.MULTILINE):
            # In `cc a.c; ./a.out`, it is the answer that did not compile.
            built = match[0].startswith("/bin/sh: ") and match[1].startswith("./") and match[1] != words[0]
            if os.path.basename(match[1].rstrip("/")) in names and not built:
                return match[0]
    return None


def judge(
    status: int | None, text: str, results: Results, must_report: bool, missing: str | None, timeout: float
) -> CheckRun:
    """The run that ended so.

    Args:
        text: The output as it may be shown.
        must_report: Whether it cannot have passed without naming a test.
        missing: The line which says that a test file or script of the command is not there.
    """
    if status is None:  # Where the output ends depends on the clock.
        said = _failed(f"The check was stopped at its time limit of {timeout:g} s.", head(text, MAX_CHARACTERS // 3))
        advice = "Raise timeout (--check-seconds), or run fewer tests."
        return CheckRun(said, results, obstacle=f"It overruns its time limit of {timeout:g} s. {advice}")
    verdict = _verdict(status, text, results, must_report)
    if verdict or results.count("passed", "failed", "unloaded"):
        return CheckRun(verdict, results)
    if missing:
        return CheckRun(verdict, results, obstacle=f"It cannot run ({one_line(missing, 300)}).", is_empty=True)
    for pattern, code in _CANNOT_START:
        has_code = status == code or f"] Error {code}" in text
        if has_code and (line := re.search(f"^(?:{pattern})$", text, re.MULTILINE)):
            return CheckRun(verdict, results, fault=cannot_run(line[0]))
    if must_report and not (status or results.runner or results.cut_short):
        return CheckRun(verdict, results, obstacle="It ends well, but writes no report of its tests.")
    return CheckRun(verdict, results, is_empty=bool(results.runner) and not results.cut_short)


def _verdict(status: int, text: str, results: Results, must_report: bool) -> Verdict:
    if status < 0:
        return _failed(f"The check was killed by a signal: {signal.strsignal(-status)}.", text)
    passed, failed = results.count("passed"), results.failures
    # Stored replies are keyed on the feedback and the score, so the other runners' stay the exit status alone.
    is_scored = results.runner in ("pytest", "junit")
    if failed and (is_scored or not status):
        return _failed(f"{passed} of {passed + failed} tests passed.", text, passed / (passed + failed))
    if status:
        # Something besides the tests failed, such as a bar for coverage. It counts as one more test.
        return _failed(f"The check ended with exit status {status}.", text, is_scored * passed / (passed + 1) or None)
    if not passed and (must_report or results.runner):
        return _failed("No test ran to its end, so nothing was checked.", text)
    if not results.runner and re.fullmatch(r"make: ('.*' is up to date|Nothing to be done for '.*')\.", text):
        return _failed("make ran nothing, since it takes its target for a file that is up to date.", text)
    if results.cut_short:
        return _failed("The code under test ended the check early. It must not exit while it is being tested.", text)
    return Verdict.solved()


def _failed(headline: str, text: str, score: float | None = None) -> Verdict:
    return Verdict.invalid(f"{headline}\n{shortened(text)}".rstrip(), score=score)
