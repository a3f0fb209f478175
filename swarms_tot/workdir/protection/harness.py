"""Finds out what a check is made of, from its command and the user's files: tests, runners, scripts and settings."""

import configparser
import json
import os
import re
import shlex
import tomllib
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from swarms_tot.workdir.paths import is_source_file, text_of

SHELL = re.compile(r"(^|/)[^./]*$|\.(ba)?sh$")
_SURE_TEST = re.compile(
    r"(^|/)([Tt]ests?|e2e|test[_-]?data|__(tests|snapshots|mocks)__)/"
    r"|(^|/)(conftest\.py|tests?([_-][^/]*)?\.\w+|[^/]*((?!_test\.py)[._-]tests?|[a-z]Tests?)\.\w+)$"
    r"|\.(snap|golden|expected|bats)$"
)
# Source has these names too, as in `openapi_spec.py`.
_LIKE_TEST = re.compile(r"(^|/)(specs?|fixtures|golden)/|(^|/)expected\b[^/]*$|[._-]spec\.\w+$|_test\.py$")
_DEFINES = re.compile(rb"\b(def|class|function)\b|=>")
_ASSERTS = re.compile(rb"assert|def test|\b(expect|should|describe|pytest|unittest|RSpec)\b|\b(it|test)\(")
_CHECK = re.compile(r"(^|[/_.-])((run)?tests?|checks?|verify|ci)([_.-][^/]*)?$")
PROGRAM = re.compile(r"\.(py|[cm]?[jt]s|rb|pl|php)$")
_RUNS_TESTS = re.compile(r"\b(pytest|unittest|jest|vitest|mocha|(npm|yarn|make|cargo|go) test)\b|--test\b")
_HOLDS_TESTS = re.compile(r"""^assert |pytest\.main|\.discover\(|["'](node:)?assert(/strict)?["']""", re.MULTILINE)
_INTERPRETER = re.compile(r"(ba|da|z)?sh|python[\d.]*|node|tsx|deno|bun|ruby|perl|php")
RUNNERS = {
    "make": r"(GNUm|[Mm])akefile|.*\.mk",
    "just": r"\.?[Jj]ustfile",
    "rake": "Rakefile",
    "nox": r"noxfile\.py",
}
BUILDS = {"mvnw?": r"pom\.xml", "gradlew?": r".*\.gradle(\.kts)?", "cmake|ctest": r"CMakeLists\.txt"}
_TOOLS = (
    "tox|jest|vitest|mocha|ava|karma|playwright|phpunit|rspec|mypy|pyright|ruff|flake8|pylint|eslint|tsc|clippy|npm"
)
_LINTING = re.compile(r"\b(mypy|pyright|ruff|flake8|pylint|black|isort|eslint|prettier) [^;&|\n]*")
SHARED = ("pyproject.toml", "setup.cfg", "tox.ini", "package.json")
"""The files that hold a runner's settings among other things."""


def is_test(path: str, text: bytes = b"") -> bool:
    """Whether a relative path is named as tests and their data are. The text may clear a doubtful name."""
    is_source = PROGRAM.search(path) and _DEFINES.search(text) and not _ASSERTS.search(text)
    return bool(_SURE_TEST.search(path) or (_LIKE_TEST.search(path) and not is_source))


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


class Harness:
    """What a command is seen to run. It is read in the user's `folder`, which has these `paths`, never in a copy."""

    def __init__(self, folder: Path, paths: Collection[str], command: str) -> None:
        self._folder, self.paths, self.command = folder, paths, command
        self.runners: set[str] = set()
        """The files that run the tests, or hold them."""
        self.scripts: set[str] = set()
        """Those that may as well be the program under test, as in `python app.py`."""
        self.started: set[str] = set()
        """The same, where a runner starts them and they hold no assertion."""
        self.text = command
        """The command, and the lines that it leads to."""
        for script in filter(paths.__contains__, scripts_in(command)):
            (self.runners if _CHECK.search(script) or SHELL.search(script) else self.scripts).add(script)
        for arguments in [] if "--doctest" in command else re.findall(r"py\.?test\b([^;&|]*)", command):
            named = (word for word in _words(arguments) if word.endswith((".py", ".ini", ".toml", ".cfg")))
            self.runners.update(word for word in named if word in paths and word not in SHARED)
        if command:
            self._follow()
        settings = map(self.read, ("pytest.ini", "pytest.toml", *SHARED))
        self.runs_examples = any(re.search("doctest|cargo", text) for text in (self.text, *settings))
        tools = ["pytest", "coverage", *re.findall(rf"\b({_TOOLS})\b", self.text)]
        self._tools = "|".join(sorted(set(tools))).replace("tsc", "ts").replace("tox", "tox|testenv")

    def read(self, path: str) -> str:
        return text_of(self._folder / path)

    def is_settings(self, name: str) -> bool:
        """Whether a file of this name holds nothing but the settings of one of its tools."""
        tools = self._tools
        return bool(re.fullmatch(rf"\.?({tools})(rc|\.?conf(ig)?|ignore|\.ini|\.toml)(\.\w+)*|\.({tools})", name))

    def settings_differ(self, name: str, old: bytes, new: bytes) -> bool:
        """Those of its tools, in a `SHARED` file. The rest, such as the project's dependencies, may change."""
        try:
            return bool(self._settings_in(name, old) != self._settings_in(name, new))
        except (ValueError, AttributeError, RecursionError, configparser.Error):
            return True

    def uses(self, files: dict[str, str], path: str) -> bool:
        """Whether it runs a tool that reads this path. `files` has each tool's."""
        name = os.path.basename(path)
        return any(re.fullmatch(file, name) and re.search(rf"\b({tool})\b", self.text) for tool, file in files.items())

    def runs_apart(self, path: str, data: bytes) -> bool:
        """Whether a file is a program with a process of its own, so that its exit cannot end the check."""
        text = "\n".join([self.text, *map(self.read, self.runners)])
        name = rf"[^\s;]*\b{re.escape(os.path.basename(path))}\b"
        if SHELL.search(path):
            return not re.search(rf"(^|[\s;])(\.|source) +(\S*dirname \S*)?{name}", text)
        is_started = re.search(rf"(\b({_INTERPRETER.pattern})[ '\",\[]+|^\s*\./){name}", text, re.MULTILINE)
        return bool(is_started or re.search(rb"\bmain\s*\(|__main__", data))

    def is_expected(self, name: str, benchmark: Iterable[str] = ()) -> bool:
        """Whether a test holds the source against a file of this name, which the source itself never reads."""
        code = {path for path in self.paths if is_source_file(path)} | self.runners
        code -= {path for path in code if Path(path).stem == name} - self.runners
        tests = {path for path in code if is_test(path)} | self.runners | code.intersection(benchmark)
        texts = [text for text in (self.command, *map(self.read, tests)) if name in text]
        words = {word for text in texts for word in re.findall(r"\w+", text)}
        runs_source = any(not words.isdisjoint(Path(path).with_suffix("").parts) for path in code - tests)
        return runs_source and not any(name in self.read(path) for path in code - tests)

    def _follow(self) -> None:
        """Read each runner for the further ones that it names."""
        paths = self.paths
        manifests = [self.read(path) for path in paths if os.path.basename(path) == "package.json"]
        read: set[str] = set()
        while True:
            names = set(map(os.path.basename, _words(_LINTING.sub("", self.text))))
            for path in paths:
                if self.uses(RUNNERS, path) or (os.path.basename(path) in names and self._is_runner(path)):
                    self.runners.add(path)
            texts = {self.read(path) for path in self.runners | self.started if not PROGRAM.search(path)}
            for manifest in manifests if re.search(r"\b(npm|yarn|pnpm|bun|node)\b", self.text) else ():
                with suppress(ValueError, AttributeError):
                    texts.update(map(str, self._run_by(json.loads(manifest)).values()))
            if texts <= read:
                return
            for line in (line for text in texts - read for line in text.splitlines()):
                # Such a script may be the program under test too. Its text may show that it is not.
                for script in filter(paths.__contains__, scripts_in(line.lstrip("\t@-"))):
                    if _HOLDS_TESTS.search(code := self.read(script)):
                        self.runners.add(script)
                    elif re.search(r"\bassert\b", code):
                        self.scripts.add(script)
                    elif not self._is_read(script, texts):
                        self.started.add(script)
            self.text += "".join(f"\n{text}" for text in texts - read)
            read |= texts

    def _is_runner(self, path: str) -> bool:
        """A runner also names what it tests, so a further one must show by its name or its text."""
        if SHELL.search(path):
            return bool(_CHECK.search(path) or _RUNS_TESTS.search(self.read(path)))
        is_program = not _CHECK.match(os.path.basename(path)) and self._is_read(path, [self.text])
        return bool(PROGRAM.search(path) and _CHECK.search(path)) and not is_program

    def _is_read(self, script: str, texts: Iterable[str]) -> bool:
        """Whether any of these commands looks at what a script prints, and so is what judges it."""
        name = re.escape(os.path.basename(script))
        read = rf"(\$\(|`)[^)`\n]*{name}|{name}[^;&\n]*(?<![|2])(\|(?!\|| *(tee|tail)\b)|> *(?!/dev|&)\S)"
        return any(re.search(read, text) for text in texts)

    def _settings_in(self, name: str, data: bytes) -> Any:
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

    def _run_by(self, manifest: Any) -> dict[str, Any]:
        """The scripts of a `package.json` that the check may run."""
        words, scripts = {"test", *re.findall(r"[\w:.-]+", self.text)}, manifest.get("scripts", {})
        return {name: line for name, line in scripts.items() if {name, re.sub("^(pre|post)", "", name)} & words}


def _words(text: str) -> Iterator[str]:
    return map(os.path.normpath, re.findall(r"[\w./-]+", text))
