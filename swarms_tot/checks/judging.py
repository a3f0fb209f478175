"""Reads a verdict from the way that a program ended."""

import os
import re
import signal
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

from swarms_tot.checks.feedback import MAX_CHARACTERS, head, shortened
from swarms_tot.sandbox import Ending
from swarms_tot.tree import Verdict

_SUMMARY = re.compile(r"^[= ]*(\d+ [a-z ]+(?:, \d+ [a-z ]+)*) in \d+\.\d+s", re.MULTILINE)
_NO_TESTS = re.compile(r"^Ran 0 tests\b|^[= ]*no tests ran\b", re.MULTILINE)
_NO_PROGRAM = (
    r"/bin/sh: (?:line )?(?:\d+: )?(\S+): (?:(?:command )?not found|No such file or directory)",
    r"\S*python[\d.]*: No module named (pytest)",
    r"\S+(?: -m pytest)?: error: unrecognized arguments: (\S+).*(?=\n  inifile)",
)
_NO_FILE = (
    r"\S*python[\d.]*: can't open file '(.*?)'.*",
    r"\S*python[\d.]*: No module named (\S+)",
    r"ERROR: file or directory not found: (.*)",
    r"(?:ba)?sh: (?:0: cannot open )?(\S+): No such file.*",
)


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


def judge(ending: Ending, text: str, report: Path, is_pytest: bool, timeout: float) -> Verdict:
    """`text` is the output as it may be shown."""
    if ending.status is None:  # Where the output ends depends on the clock.
        return _failed(f"The check was stopped at its time limit of {timeout:g} s.", head(text, MAX_CHARACTERS // 3))
    if ending.status < 0:
        return _failed(f"The check was killed by a signal: {signal.strsignal(-ending.status)}.", text)
    passed, failed = _from_report(report) or _from_summary(ending.output)
    if failed and (ending.status or is_pytest):
        return _failed(f"{passed} of {passed + failed} tests passed.", text, passed / (passed + failed))
    if ending.status:
        # Something besides the tests failed, such as a bar for coverage. It counts as one more test.
        return _failed(f"The check ended with exit status {ending.status}.", text, passed / (passed + 1) or None)
    if not passed and (is_pytest or _NO_TESTS.search(ending.output)):
        return _failed("No test ran to its end, so nothing was checked.", text)
    return Verdict.solved()


def _failed(headline: str, text: str, score: float | None = None) -> Verdict:
    return Verdict.invalid(f"{headline}\n{shortened(text)}".rstrip(), score=score)


def _from_report(report: Path) -> tuple[int, int] | None:
    """How many tests passed and failed. The report has them even when `-qq` hides the summary."""
    try:
        cases = ElementTree.parse(report).iter("testcase")
    except (OSError, ElementTree.ParseError):
        return None
    outcomes = [{part.tag for part in case} & {"failure", "error", "skipped"} for case in cases if case.get("name")]
    return sum(not tags for tags in outcomes), sum(bool(tags - {"skipped"}) for tags in outcomes)


def _from_summary(output: str) -> tuple[int, int]:
    """The same for a run that wrote its report elsewhere, or none."""
    last = "".join(_SUMMARY.findall(output)[-1:])
    counts = Counter({word: int(count) for count, word in re.findall(r"(\d{1,9}) (passed|failed|error)", last)})
    return counts["passed"], counts["failed"] + counts["error"]
