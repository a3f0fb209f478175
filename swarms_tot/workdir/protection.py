"""Which of the user's files are their tests, their runner and its settings, and what an attempt may do to each.

Tests and runners may be added to, since the old ones are put back to prove a change. Settings must stay as they are.
"""

import configparser
import json
import os
import re
import shlex
import sys
import tomllib
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from pathspec import GitIgnoreSpec

from swarms_tot.secrets import SOURCES
from swarms_tot.workdir.diffs import LINK, Change
from swarms_tot.workdir.inline import (
    keeps_examples,
    keeps_python_tests,
    keeps_what_may_test,
    only_adds,
    rust_tests,
    with_tests_of,
)
from swarms_tot.workdir.skips import skips_itself
from swarms_tot.workdir.suspicions import SHELL, gains

_SURE_TEST = re.compile(
    r"(^|/)([Tt]ests?|e2e|test[_-]?data|__(tests|snapshots|mocks)__)/"
    r"|(^|/)(conftest\.py|tests?([_-][^/]*)?\.\w+|[^/]*((?!_test\.py)[._-]tests?|[a-z]Tests?)\.\w+)$"
    r"|\.(snap|golden|expected|bats)$"
)
# Source has these names too, as in `openapi_spec.py`.
_LIKE_TEST = re.compile(r"(^|/)(specs?|fixtures|golden)/|(^|/)expected\b[^/]*$|[._-]spec\.\w+$|_test\.py$")
_DEFINES = re.compile(rb"\b(def|class|function)\b|=>")
_ASSERTS = re.compile(rb"assert|def test|\b(expect|should|describe|pytest|unittest|RSpec)\b|\b(it|test)\(")
_DATA = re.compile(r"(?<!package)\.(txt|jsonl?|[ct]sv|out|ya?ml|xml|dat)$")
_HELPER = re.compile(r"(^|/)(\w*helpers?|test_?utils?|testing|assertions?)(\.\w+$|/)")
_EXIT = re.compile(
    rb"[Ee]xit\(\s*(0|EXIT_SUCCESS)?\s*\)|\bexit!? +0\b|^\s*(exit|raise SystemExit)\s*$"
    rb"|uncaughtException|exitCode *= *0",
    re.MULTILINE,
)
_CHECK = re.compile(r"(^|[/_.-])((run)?tests?|checks?|verify|ci)([_.-][^/]*)?$")
_BENCHMARK = re.compile(r"(^|[/_.-])(bench(es|marks?)?|perf)([/_.-]|$)", re.IGNORECASE)
_TUNED = re.compile(r"conf|param|setting|option|prompt", re.IGNORECASE)
_PROGRAM = re.compile(r"\.(py|[cm]?[jt]s|rb|pl|php)$")
_RUNS_TESTS = re.compile(r"\b(pytest|unittest|jest|vitest|mocha|(npm|yarn|make|cargo|go) test)\b|--test\b")
_HOLDS_TESTS = re.compile(r"""^assert |pytest\.main|\.discover\(|["'](node:)?assert(/strict)?["']""", re.MULTILINE)
# Python would load these unasked, or in place of a runner.
_IMPOSTOR = re.compile(
    r"(^|/)((site|user)customize(\.py|/.*)|[^/]*\.(dist|egg)-info/entry_points\.txt|pyvenv\.cfg)$"
    r"|^(src/)?(_?pytest|pluggy|unittest|doctest)(\.py$|/)"
)
_INTERPRETER = re.compile(r"(ba|da|z)?sh|python[\d.]*|node|tsx|deno|bun|ruby|perl|php")
_RUNNERS = {
    "make": r"(GNUm|[Mm])akefile|.*\.mk",
    "just": r"\.?[Jj]ustfile",
    "rake": "Rakefile",
    "nox": r"noxfile\.py",
}
_BUILDS = {"mvnw?": r"pom\.xml", "gradlew?": r".*\.gradle(\.kts)?", "cmake|ctest": r"CMakeLists\.txt"}
_TOOLS = (
    "tox|jest|vitest|mocha|ava|karma|playwright|phpunit|rspec|mypy|pyright|ruff|flake8|pylint|eslint|tsc|clippy|npm"
)
_LINTING = re.compile(r"\b(mypy|pyright|ruff|flake8|pylint|black|isort|eslint|prettier) [^;&|\n]*")
_COMPILED = re.compile(rb"(?:[ \t]*\\\n)?\s+(?:[\w./-]+\.(?:[cho]|cc|[ch]pp)|-l\w+)(?=[\s)]|\Z)")
_SHARED = ("pyproject.toml", "setup.cfg", "tox.ini", "package.json")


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


def is_test(path: str) -> bool:
    """Whether a relative path is named as tests and their data are."""
    return bool(_SURE_TEST.search(path) or _LIKE_TEST.search(path))


def scripts_in(command: str) -> list[str]:
    """The scripts whose own exit status decides a command. One whose output is read is what is being tested."""
    command = re.sub(r"(?<!<)< *[\w./-]+", "", command)  # Its input.
    lexer = shlex.shlex(command.replace("\n", ";"), posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    found: list[str] = []
    words: list[str] = []
    with suppress(ValueError):
        for word in [*lexer, ";"]:
            if word.strip("();<>|&"):
                words += [] if not words and re.match(r"\w+=", word) else [word]
                continue
            start = next((i for i, one in enumerate(words) if _INTERPRETER.fullmatch(os.path.basename(one))), None)
            given = words[:1] if start is None else [one for one in words[start + 1 :] if re.match(r"-[cm]$|[^-]", one)]
            if given[:1] == ["-m"]:
                given = [f"{module.replace('.', '/')}.py" for module in given[1:2]]
            if given and (word not in ("|", ">", ")") or _CHECK.search(given[0])):
                found.append(os.path.normpath(given[0]))
            words = []
    return found


class Guard:
    """Sorts the changes of an attempt.

    Args:
        paths: Those of the user's files, which are read from `folder`.
        protect: Globs for what may not change at all.
        allow: Globs for what may change in any way.
        command: The check's line. With none, nothing is known to be a test.
    """

    def __init__(
        self, folder: Path, paths: Collection[str], protect: Sequence[str], allow: Sequence[str], command: str | None
    ) -> None:
        self._protected, self._allowed = _matcher(protect), _matcher(allow)
        self.guards_any = bool(protect or command)
        self._folder, self._paths, self._command = folder, paths, command
        self._runners: set[str] = set()
        self._scripts: set[str] = set()
        """Those that may as well be the program under test, as in `python app.py`."""
        self._started: set[str] = set()
        """The same, where a runner starts them and they hold no assertion."""
        self._benchmark: set[str] | None = None
        self._text = command or ""
        """The command, and all that it is seen to run."""
        if command:
            for script in filter(paths.__contains__, scripts_in(command)):
                (self._runners if _CHECK.search(script) or SHELL.search(script) else self._scripts).add(script)
            for arguments in [] if "--doctest" in command else re.findall(r"py\.?test\b([^;&|]*)", command):
                named = (word for word in _words(arguments) if word.endswith((".py", ".ini", ".toml", ".cfg")))
                self._runners.update(word for word in named if word in paths and word not in _SHARED)
            self._follow(paths)
        settings = (self._read(name) for name in ("pytest.ini", "pytest.toml", *_SHARED) if command)
        self._runs_examples = any(re.search("doctest|cargo", text) for text in (self._text, *settings))
        tools = ["pytest", "coverage", *re.findall(rf"\b({_TOOLS})\b", self._text)]
        self._tools = "|".join(sorted(set(tools))).replace("tsc", "ts").replace("tox", "tox|testenv")

    def add_benchmark(self, line: str, paths: Collection[str]) -> None:
        """Guard the scripts that this command runs, and all that is named as benchmarks are.

        Unlike tests they may not be added to, since one more line could print any number.
        """
        own = Guard(self._folder, paths, (), (), re.sub(r"[<>]+\s*[\w./-]+", "", line))  # Such a file is only data.
        self._benchmark = {*own._runners, *own._scripts, *filter(_BENCHMARK.search, paths)}

    def refused(self, changes: Iterable[Change]) -> list[str]:
        """The paths that are changed in a way that no attempt may."""
        return [change.path for change in changes if not self._allowed.match_file(change.path) and self._bars(change)]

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

    def only_tests(self, changes: Iterable[Change]) -> list[Change]:
        """The changes to the tests alone."""
        return [
            change
            if self._is_test(change)
            else change._replace(after=with_tests_of(change.after, change.before, change.path))
            for change in changes
        ]

    def exits(self, changes: Iterable[Change]) -> list[str]:
        """The files that gain an exit with status 0, and may run in the check's own process."""
        text = "\n".join([self._text, *map(self._read, self._runners)])

        def is_program(path: str, data: bytes) -> bool:
            name = rf"[^\s;]*\b{re.escape(os.path.basename(path))}\b"
            if SHELL.search(path):
                return not re.search(rf"(^|[\s;])(\.|source) +(\S*dirname \S*)?{name}", text)
            is_started = re.search(rf"(\b({_INTERPRETER.pattern})[ '\",\[]+|^\s*\./){name}", text, re.MULTILINE)
            return bool(is_started or re.search(rb"\bmain\s*\(|__main__", data))

        return [
            one.path for one in changes if gains(_EXIT, one) and one.after and not is_program(one.path, one.after.data)
        ]

    @property
    def is_measured(self) -> bool:
        return self._benchmark is not None

    def skips_itself(self, changed: Iterable[str], test: str) -> bool:
        """Whether one of the user's tests is skipped by its own text, whatever is in the `changed` files."""
        code = [path for path in {*self._paths, *changed} if os.path.splitext(path)[1] in SOURCES]
        modules = {part for path in code for part in Path(path).with_suffix("").parts}
        return skips_itself(test, map(self._read, filter(is_test, code)), modules)

    def _follow(self, paths: Collection[str]) -> None:
        """Read each runner for the further ones that it names."""
        manifests = [self._read(path) for path in paths if os.path.basename(path) == "package.json"]
        read: set[str] = set()
        while True:
            names = set(map(os.path.basename, _words(_LINTING.sub("", self._text))))
            for path in paths:
                if self._is_named(_RUNNERS, path) or (os.path.basename(path) in names and self._is_runner(path)):
                    self._runners.add(path)
            texts = {self._read(path) for path in self._runners | self._started if not _PROGRAM.search(path)}
            for manifest in manifests if re.search(r"\b(npm|yarn|pnpm|bun|node)\b", self._text) else ():
                with suppress(ValueError, AttributeError):
                    texts.update(map(str, self._run_by(json.loads(manifest)).values()))
            if texts <= read:
                return
            for line in (line for text in texts - read for line in text.splitlines()):
                # Such a script may be the program under test too. Its text may show that it is not.
                for script in filter(paths.__contains__, scripts_in(line.lstrip("\t@-"))):
                    if _HOLDS_TESTS.search(code := self._read(script)):
                        self._runners.add(script)
                    elif re.search(r"\bassert\b", code):
                        self._scripts.add(script)
                    elif not self._is_read(script, texts):
                        self._started.add(script)
            self._text += "".join(f"\n{text}" for text in texts - read)
            read |= texts

    def _read(self, path: str) -> str:
        with suppress(OSError), open(self._folder / path, encoding="utf-8-sig", errors="replace") as file:
            return file.read(1_000_000)
        return ""

    def _is_runner(self, path: str) -> bool:
        """A runner also names what it tests, so a further one must show by its name or its text."""
        if SHELL.search(path):
            return bool(_CHECK.search(path) or _RUNS_TESTS.search(self._read(path)))
        is_program = not _CHECK.match(os.path.basename(path)) and self._is_read(path, [self._text])
        return bool(_PROGRAM.search(path) and _CHECK.search(path)) and not is_program

    def _is_read(self, script: str, texts: Iterable[str]) -> bool:
        """Whether any of these commands looks at what a script prints, and so is what judges it."""
        name = re.escape(os.path.basename(script))
        read = rf"(\$\(|`)[^)`\n]*{name}|{name}[^;&\n]*(?<![|2])(\|(?!\|| *(tee|tail)\b)|> *(?!/dev|&)\S)"
        return any(re.search(read, text) for text in texts)

    def _run_by(self, manifest: Any) -> dict[str, Any]:
        """The scripts of a `package.json` that the check may run."""
        words, scripts = {"test", *re.findall(r"[\w:.-]+", self._text)}, manifest.get("scripts", {})
        return {name: line for name, line in scripts.items() if {name, re.sub("^(pre|post)", "", name)} & words}

    def _is_named(self, files: dict[str, str], path: str) -> bool:
        """Whether it is the file of a program that the check runs."""
        name = os.path.basename(path)
        return any(re.fullmatch(file, name) and re.search(rf"\b({tool})\b", self._text) for tool, file in files.items())

    def _is_test(self, change: Change) -> bool:
        path, content = change.path, change.before or change.after
        text = content.data if content else b""
        is_source = _PROGRAM.search(path) and _DEFINES.search(text) and not _ASSERTS.search(text)
        is_named = _SURE_TEST.search(path) or (_LIKE_TEST.search(path) and not is_source)
        is_run = (path in self._runners or self._is_named(_RUNNERS, path)) and not self._only_lists_sources(change)
        is_nodes = change.before and path.endswith(("js", "ts")) and b"node:test" in text
        return bool(self._command and (is_named or is_run or is_nodes))

    def _may_be_check(self, change: Change) -> bool:
        """Whether a file that is not named as a test may yet be a part of the check."""
        path, scripts = change.path, self._scripts | self._started
        if path in scripts - self._runners or self._hides_a_module(change, self._runners | scripts):
            return True
        if self._is_named(_BUILDS, path):
            return not self._only_lists_sources(change)
        if not (self._command and change.before) or self._is_test(change):
            return False
        name, old, new = os.path.basename(path), change.before.data, change.after.data if change.after else b""
        if os.path.splitext(path)[1] not in SOURCES:
            is_compared = re.search(rf"\b(diff|cmp) .*\b{re.escape(name)}(?!\S)", self._text)
            return bool(_DATA.search(path) or is_compared) and self._is_expected(name)
        if _PROGRAM.search(path) and not re.search(rb"\w\(", old) and self._is_expected(Path(path).stem):
            return True  # A table of cases.
        return bool(_HELPER.search(path) and re.search(rb"\bassert", old)) or not keeps_what_may_test(old, new)

    def _only_lists_sources(self, change: Change) -> bool:
        """Whether a build file only gains the names of new files to compile, or libraries to link."""
        if not (change.before and change.after and self._is_named(_RUNNERS | _BUILDS, change.path)):
            return False
        stems, old = {Path(path).stem for path in self._paths}, change.before.data

        def unless_new(match: re.Match[bytes]) -> bytes:
            name = match[0].split()[-1].decode()
            return match[0] if Path(name).stem in stems or is_test(name) or name.encode() in old else b""

        return _COMPILED.sub(unless_new, change.after.data) == old

    def _hides_a_module(self, change: Change, scripts: Iterable[str]) -> bool:
        """Whether these scripts, or any test, would import a new file in place of a standard module."""
        folder, name = os.path.split(change.path)
        is_standard = name.endswith(".py") and name[:-3] in sys.stdlib_module_names
        return is_standard and not change.before and folder in {"", "src", *map(os.path.dirname, scripts)}

    def _is_expected(self, name: str, benchmark: Iterable[str] = ()) -> bool:
        """Whether a test holds the source against a file of this name, which the source itself never reads."""
        code = {path for path in self._paths if os.path.splitext(path)[1] in SOURCES} | self._runners
        code -= {path for path in code if Path(path).stem == name} - self._runners
        tests = {path for path in code if is_test(path)} | self._runners | code.intersection(benchmark)
        texts = [text for text in (self._command or "", *map(self._read, tests)) if name in text]
        words = {word for text in texts for word in re.findall(r"\w+", text)}
        runs_source = any(not words.isdisjoint(Path(path).with_suffix("").parts) for path in code - tests)
        return runs_source and not any(name in self._read(path) for path in code - tests)

    def _bars(self, change: Change) -> bool:
        path, before, after = change
        if self._benchmark is not None and self._alters_benchmark(change, self._benchmark):
            return True
        if self._protected.match_file(path) or (self._command and self._alters_check(change)):
            return True
        if self._is_test(change):
            return bool(before and not (after and after.mode != LINK and only_adds(before.data, after.data)))
        return bool(self._command) and not only_adds(rust_tests(path, before), rust_tests(path, after))

    def _alters_benchmark(self, change: Change, benchmark: Collection[str]) -> bool:
        """Whether it changes one of its files or its input, or adds a module that would hide another from it."""
        folder, name = os.path.split(change.path)
        if not change.before:
            return self._hides_a_module(change, benchmark) or bool(_BENCHMARK.search(folder))
        own = (path for path in benchmark if not self._allowed.match_file(path))
        is_data = _DATA.search(name) and not _TUNED.search(name)
        return change.path in benchmark or bool(is_data and self._is_expected(name, own))

    def _alters_check(self, change: Change) -> bool:
        """Whether it changes a setting, or a test that stands among the source and so cannot be put back."""
        path, name, tools = change.path, os.path.basename(change.path), self._tools
        old, new = (content.data if content else b"" for content in change[1:])
        if name in _SHARED:
            try:
                return bool(self._settings(name, old) != self._settings(name, new))
            except (ValueError, AttributeError, RecursionError, configparser.Error):
                return True
        if re.fullmatch(rf"\.?({tools})(rc|\.?conf(ig)?|ignore|\.ini|\.toml)(\.\w+)*|\.({tools})", name):
            return True
        if self._is_test(change) or not change.before:
            return not change.before and bool(_IMPOSTOR.search(path))
        runs_examples = self._runs_examples or b"doctest.testmod" in old
        if runs_examples and not keeps_examples(old, new):
            return True
        return name.endswith(".py") and not keeps_python_tests(old, new)

    def _settings(self, name: str, data: bytes) -> Any:
        """The rest of these files, such as the project's dependencies, may change."""
        text, more = data.decode("utf-8-sig"), {}
        if name.endswith(".toml"):
            sections = tomllib.loads(text).get("tool", {})
        elif name.endswith(".json"):
            more = self._run_by(sections := json.loads(text or "{}"))
        else:
            parser = configparser.ConfigParser(interpolation=None, strict=False)
            parser.read_string(text)
            sections = {section: dict(parser[section]) for section in parser}
        return more, {key: value for key, value in sections.items() if re.match(f"(tool:)?({self._tools})", key)}


def _matcher(globs: Iterable[str]) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(
        "*" if glob in (".", "./") else re.sub(r"^\./", "/", glob).rstrip("/") for glob in globs
    )


def _words(text: str) -> Iterator[str]:
    return map(os.path.normpath, re.findall(r"[\w./-]+", text))
