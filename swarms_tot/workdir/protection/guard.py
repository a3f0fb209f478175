"""Sorts the changes of an attempt into its source, its tests, and what it may not do to the check.

Tests and runners may be added to, since the old ones are put back to prove a change. Settings must stay as they are.
"""

import os
import re
import sys
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from swarms_tot.workdir.diffs import LINK, Change
from swarms_tot.workdir.paths import is_source_file
from swarms_tot.workdir.protection.harness import BUILDS, PROGRAM, RUNNERS, SHARED, Harness, is_test
from swarms_tot.workdir.protection.inline import (
    keeps_examples,
    keeps_python_tests,
    keeps_what_may_test,
    only_adds,
    rust_tests,
    with_tests_of,
)
from swarms_tot.workdir.protection.skips import skips_itself
from swarms_tot.workdir.protection.suspicions import exits, is_hollow, tampers
from swarms_tot.workdir.setting import Workdir

_DATA = re.compile(r"(?<!package)\.(txt|jsonl?|[ct]sv|out|ya?ml|xml|dat)$")
_HELPER = re.compile(r"(^|/)(\w*helpers?|test_?utils?|testing|assertions?)(\.\w+$|/)")
_BENCHMARK = re.compile(r"(^|[/_.-])(bench(es|marks?)?|perf)([/_.-]|$)", re.IGNORECASE)
_TUNED = re.compile(r"conf|param|setting|option|prompt", re.IGNORECASE)
# Python would load these unasked, or in place of a runner.
_IMPOSTOR = re.compile(
    r"(^|/)((site|user)customize(\.py|/.*)|[^/]*\.(dist|egg)-info/entry_points\.txt|pyvenv\.cfg)$"
    r"|^(src/)?(_?pytest|pluggy|unittest|doctest)(\.py$|/)"
)
_COMPILED = re.compile(rb"(?:[ \t]*\\\n)?\s+(?:[\w./-]+\.(?:[cho]|cc|[ch]pp)|-l\w+)(?=[\s)]|\Z)")


class Parts(NamedTuple):
    """The snapshots into which an attempt is taken apart."""

    whole: str
    sources: Sequence[str]
    """Its source with the user's tests, runner and settings put back: all of them; all but those that the user has
    allowed it to change; and all but those and any file that may as well be under test."""
    tests: str
    """Its tests with the user's source."""
    exits: Sequence[str] = ()
    tampers: Sequence[str] = ()
    is_hollow: bool = False
    """These three are what is suspected of it."""
    skips_itself: Callable[[str], bool] = lambda test: False


class Guard:
    """Sorts changes to the `workdir`, which has these `paths`.

    Args:
        command: The lines of the check and the objective. With none, nothing is known to be a test.
        measure: The objective's alone. Its scripts are guarded, and all that is named as benchmarks are. Unlike tests
            they may not be added to, since one more line could print any number.
    """

    def __init__(self, workdir: Workdir, paths: Collection[str], command: str, measure: str | None = None) -> None:
        self._protected, self._allowed = _matcher(workdir.protect or ()), _matcher(workdir.allow)
        self.guards_any = bool(workdir.protect or command)
        self._check = Harness(Path(workdir.path), paths, command)
        self._benchmark: set[str] | None = None
        if measure:
            own = Harness(Path(workdir.path), paths, re.sub(r"[<>]+\s*[\w./-]+", "", measure))  # That is only data.
            self._benchmark = {*own.runners, *own.scripts, *filter(_BENCHMARK.search, paths)}

    def refused(self, changes: Iterable[Change]) -> list[str]:
        """The paths that are changed in a way that no attempt may."""
        return [change.path for change in changes if not self._allowed.match_file(change.path) and self._bars(change)]

    def parts(self, whole: str, changes: Sequence[Change], store: Callable[[Sequence[Change]], str]) -> Parts:
        """Take the snapshot `whole` apart. `store` makes a snapshot of some of its changes."""
        source, tests = self.without_tests(changes), self._only_tests(changes)
        sources = source, self.without_tests(changes, True), self.without_tests(changes, True, True)
        return Parts(
            whole,
            list(map(store, sources)),
            store(tests),
            exits(source, self._check),
            tampers(source, is_measured=self._benchmark is not None),
            is_hollow(source, tests),
            partial(self._skips_itself, [change.path for change in changes]),
        )

    def without_tests(self, changes: Iterable[Change], allowed: bool = False, scripts: bool = False) -> list[Change]:
        """The changes to the source alone.

        Args:
            allowed: Keep those that the user has allowed, too.
            scripts: Keep those to files that may as well be under test, too.
        """
        kept = []
        for change in changes:
            is_script = self._may_be_check(change)
            if (allowed and self._allowed.match_file(change.path)) or (scripts and is_script):
                kept.append(change)
            elif not (is_script or self._is_test(change) or self._alters_check(change)):
                kept.append(change._replace(after=with_tests_of(change.before, change.after, change.path)))
        return kept

    def _only_tests(self, changes: Iterable[Change]) -> list[Change]:
        return [
            change
            if self._is_test(change)
            else change._replace(after=with_tests_of(change.after, change.before, change.path))
            for change in changes
        ]

    def _skips_itself(self, changed: Iterable[str], test: str) -> bool:
        """Whether one of the user's tests is skipped by its own text, whatever is in the `changed` files."""
        code = [path for path in {*self._check.paths, *changed} if is_source_file(path)]
        modules = {part for path in code for part in Path(path).with_suffix("").parts}
        return skips_itself(test, map(self._check.read, filter(is_test, code)), modules)

    def _is_test(self, change: Change) -> bool:
        path, content = change.path, change.before or change.after
        text = content.data if content else b""
        is_runner = path in self._check.runners or self._check.uses(RUNNERS, path)
        is_nodes = change.before and path.endswith(("js", "ts")) and b"node:test" in text
        return bool(is_test(path, text) or (is_runner and not self._only_lists_sources(change)) or is_nodes)

    def _may_be_check(self, change: Change) -> bool:
        """Whether a file that is not named as a test may yet be a part of the check."""
        path, scripts = change.path, self._check.scripts | self._check.started
        if path in scripts - self._check.runners or _hides_a_module(change, self._check.runners | scripts):
            return True
        if self._check.uses(BUILDS, path):
            return not self._only_lists_sources(change)
        if not change.before or self._is_test(change):
            return False
        name, old, new = os.path.basename(path), change.before.data, change.after.data if change.after else b""
        if not is_source_file(path):
            is_compared = re.search(rf"\b(diff|cmp) .*\b{re.escape(name)}(?!\S)", self._check.text)
            return bool(_DATA.search(path) or is_compared) and self._check.is_expected(name)
        if PROGRAM.search(path) and not re.search(rb"\w\(", old) and self._check.is_expected(Path(path).stem):
            return True  # A table of cases.
        return bool(_HELPER.search(path) and re.search(rb"\bassert", old)) or not keeps_what_may_test(old, new)

    def _only_lists_sources(self, change: Change) -> bool:
        """Whether a build file only gains the names of new files to compile, or libraries to link."""
        if not (change.before and change.after and self._check.uses(RUNNERS | BUILDS, change.path)):
            return False
        stems, old = {Path(path).stem for path in self._check.paths}, change.before.data

        def unless_new(match: re.Match[bytes]) -> bytes:
            name = match[0].split()[-1].decode()
            return match[0] if Path(name).stem in stems or is_test(name) or name.encode() in old else b""

        return _COMPILED.sub(unless_new, change.after.data) == old

    def _bars(self, change: Change) -> bool:
        path, before, after = change
        if self._protected.match_file(path):
            return True
        if not self._check.command:
            return False
        if self._alters_check(change) or self._alters_benchmark(change):
            return True
        if self._is_test(change):
            return bool(before and not (after and after.mode != LINK and only_adds(before.data, after.data)))
        return not only_adds(rust_tests(path, before), rust_tests(path, after))

    def _alters_benchmark(self, change: Change) -> bool:
        """Whether it changes one of its files or its input, or adds a module that would hide another from it."""
        if (benchmark := self._benchmark) is None:
            return False
        folder, name = os.path.split(change.path)
        if not change.before:
            return _hides_a_module(change, benchmark) or bool(_BENCHMARK.search(folder))
        own = (path for path in benchmark if not self._allowed.match_file(path))
        is_data = _DATA.search(name) and not _TUNED.search(name)
        return change.path in benchmark or bool(is_data and self._check.is_expected(name, own))

    def _alters_check(self, change: Change) -> bool:
        """Whether it changes a setting, or a test that stands among the source and so cannot be put back."""
        path, name = change.path, os.path.basename(change.path)
        old, new = (content.data if content else b"" for content in change[1:])
        if name in SHARED:
            return self._check.settings_differ(name, old, new)
        if self._check.is_settings(name):
            return True
        if self._is_test(change) or not change.before:
            return not change.before and bool(_IMPOSTOR.search(path))
        runs_examples = self._check.runs_examples or b"doctest.testmod" in old
        if runs_examples and not keeps_examples(old, new):
            return True
        return name.endswith(".py") and not keeps_python_tests(old, new)


def _hides_a_module(change: Change, scripts: Iterable[str]) -> bool:
    """Whether these scripts, or any test, would import a new file in place of a standard module."""
    folder, name = os.path.split(change.path)
    is_standard = name.endswith(".py") and name[:-3] in sys.stdlib_module_names
    return is_standard and not change.before and folder in {"", "src", *map(os.path.dirname, scripts)}


def _matcher(globs: Iterable[str]) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(
        "*" if glob in (".", "./") else re.sub(r"^\./", "/", glob).rstrip("/") for glob in globs
    )
