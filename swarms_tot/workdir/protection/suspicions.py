"""Signs in a change's text that a passing check may prove nothing. A sign refuses no change: a judge then reads it."""

import re
from collections import Counter
from collections.abc import Sequence

from swarms_tot.workdir.diffs import Change, Content
from swarms_tot.workdir.paths import is_source_file
from swarms_tot.workdir.protection.harness import SHELL, Harness

LINES_OF_A_STUB = 8
"""With its signature, docstring and export."""

_EXIT = re.compile(
    rb"[Ee]xit\(\s*(0|EXIT_SUCCESS)?\s*\)|\bexit!? +0\b|^\s*(exit|raise SystemExit)\s*$"
    rb"|uncaughtException|exitCode *= *0",
    re.MULTILINE,
)
_TAMPERING = re.compile(
    rb"\b(_?pytest|unittest|TestCase|assert)\.[\w.]+ *=[^=]"
    rb"|(pytest|unittest)['\"] +(not +)?in +sys\.|PYTEST_CURRENT_TEST|JEST_WORKER_ID|NODE_TEST_CONTEXT|env\.VITEST"
)
_MISMEASURING = re.compile(
    rb"(?<![\w.])(time|timeit|Date|performance)\.\w+ *=[^=]|\batexit\b|process\.on(ce)?\(['\"](beforeE|e)xit"
)
_STUB = re.compile(rb"NotImplemented(Error|Exception)|\b(todo|unimplemented)!|(?i:not (yet )?implemented)")
_ASSERTION = re.compile(rb"assert\w*[ (.]|\bexpect\(")
_ONLY_LOOKS = re.compile(rb"\b(callable|hasattr|getsource)\(|typeof .*['\"]function['\"]")
_COMMENT = re.compile(rb"\s*(#(?!include|define|if|!|\[)|//|/?\*[ */]|$)")


def exits(source: Sequence[Change], check: Harness) -> list[str]:
    """The files that gain an exit with status 0, and may run in the check's own process."""
    gained = (one for one in source if _gains(_EXIT, one))
    return [one.path for one in gained if one.after and not check.runs_apart(one.path, one.after.data)]


def tampers(source: Sequence[Change], is_measured: bool) -> list[str]:
    """The files that begin to rebind a test library or a clock, to look for a runner, or to print after a benchmark."""
    return [one.path for one in source if _gains(_TAMPERING, one) or (is_measured and _gains(_MISMEASURING, one))]


def is_hollow(source: Sequence[Change], tests: Sequence[Change]) -> bool:
    """Whether the source gains only comments or stubs, or the new tests ask only that a name exists."""
    if all(_is_code(one) and _statements(one.before) == _statements(one.after) for one in source):
        return True
    code, assertions = _added(source), list(filter(_ASSERTION.search, _added(tests)))
    stubs = sum(bool(_STUB.search(line)) for line in code)
    return 0 < len(code) <= LINES_OF_A_STUB * stubs or (bool(assertions) and all(map(_ONLY_LOOKS.search, assertions)))


def _gains(pattern: re.Pattern[bytes], change: Change) -> bool:
    if not _is_code(change):
        return False
    old, new = (len(pattern.findall(content.data)) if content else 0 for content in change[1:])
    return new > old


def _is_code(change: Change) -> bool:
    return is_source_file(change.path) or bool(SHELL.search(change.path))


def _added(changes: Sequence[Change]) -> list[bytes]:
    new = (Counter(_statements(one.after)) - Counter(_statements(one.before)) for one in changes if _is_code(one))
    return [line for lines in new for line in lines.elements()]


def _statements(content: Content | None) -> list[bytes]:
    return [line for line in (content.data.splitlines() if content else ()) if not _COMMENT.match(line)]
