"""A program as the check of an answer."""

import errno
import itertools
import os
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from threading import Event

from swarms_tot.checks import feedback, judging, staging
from swarms_tot.checks.baseline import Baseline, Run
from swarms_tot.checks.judging import CheckRun
from swarms_tot.checks.listening import KEPT_BYTES, RunnerListener
from swarms_tot.errors import SettingsError
from swarms_tot.sandbox import (
    Ending,
    Sandbox,
    Scratch,
    relocated,
    relocated_in_line,
    run,
    sandbox_from,
    seconds_from,
    stoppable,
)
from swarms_tot.secrets import HIDDEN, secrets_in
from swarms_tot.text import brief
from swarms_tot.tree import Verdict
from swarms_tot.workdir import PYTEST_SETTINGS, Origin, scripts_in
from swarms_tot.workers import Cancellable

PathName = str | os.PathLike[str]

USUAL_SECONDS = 60
"""A check that is given longer is taken to be slow."""

_QUOTED = re.compile(r"""'[^']*'|"(?:\\.|[^"\\$`])*"|\\.""")
_SHELL_SYNTAX = re.compile(r"[|&;<>()$`*?~\n]|^\s*\w+=|^\s*(?:!|exit|exec|cd)\s")
_TEST_FILES = ("test_*.py", "*_test.py", "conftest.py", "tests/**", "test/**")


def command(
    command: str | Sequence[PathName],
    *,
    file: PathName | None = None,
    report: PathName | None = None,
    timeout: float = USUAL_SECONDS,
    folder: PathName | None = ".",
    env: Mapping[str, str] | None = None,
    sandbox: Sandbox | bool = True,
) -> "CommandCheck":
    """A check that passes when a program exits with status 0, and otherwise gives its output as feedback.

    It needs git, and Linux or macOS.

    Args:
        command: A line as you would type it, or a list of its words. The answer is never put in it. A line with pipes,
            `&&` or globs is run by `/bin/sh`.
        file: Where the answer is written, within the copy of `folder`. It also replaces any older module of that name
            in `src/`, `tests/` or beside the script. With none, the answer goes to standard input. A Markdown fence
            round the whole answer is taken off.
        report: A JUnit file that the command writes, or a glob for several, within the copy. pytest, unittest, node's
            runner, `cargo test` and `go test` need none, even under `make`, `npm` or a script.
        timeout: Seconds until the program is killed, with all that it started, and the answer fails. A check that is
            given more than 60 is repeated less often to rule out flaky tests.
        folder: Each check runs in its own temporary copy of this, without `.git`, caches and `.env`. Virtual
            environments, `node_modules` and links to other folders are linked, not copied. Over 100,000 files or
            1,000 MB is refused. None gives an empty folder.
        env: Variables to add. Of your own, the program sees only paths, the locale and the homes of toolchains.
        sandbox: A `Sandbox` that allows more, or False to run the model's code with all of your rights.

    Programs are looked for in the project's `.venv` or `venv`, the active virtual environment, beside the running
    Python, and then on `PATH`.

    With a `workdir`, it first runs on the untouched folder, and each change is compared with that, test by test.

    A run fails, whatever its status, if a test fails, if a runner finds no test, or if the code under test ends a
    runner or a Python or node script early. With pytest or `report`, the score is the share of tests that passed, not
    counting skipped ones.

    The feedback is cut in the middle to under 6,000 characters, and shows a parametrised test's source once. Your keys
    and passwords of 8 characters or more, from the environment or `.env`, are hidden in it. Temporary paths, object
    addresses and test runners' durations are taken out, so that a resumed search meets the same feedback and reuses its
    stored replies.

    Raises:
        SettingsError: From the check, if it names a program, script or test file that is not there (in a `workdir`,
            the first attempt may still write such a file), or is pytest with no `file`, `workdir` or `-s`, which would
            never see the answer.
    """
    timeout = seconds_from(timeout, "checks.command")
    try:
        line = command if isinstance(command, str) else tuple(os.fspath(word) for word in command)
        words = _split(line)
    except (TypeError, ValueError) as error:
        raise SettingsError(f"The command must be a line or a list of words, with closed quotes: {error}.") from None
    if not words or not words[0]:
        raise SettingsError('The command is empty. Give one such as "pytest -q".')
    for name, path, example in [("file", file, "src/slug.py"), ("report", report, "build/junit.xml")]:
        if path is not None and (Path(path).is_absolute() or ".." in Path(path).parts or not Path(path).name):
            raise SettingsError(f'{name} must be a relative path such as "{example}", with no "..", not {brief(path)}.')
    if folder is not None and not os.path.isdir(folder := os.path.expanduser(folder)):
        raise SettingsError(f"There is no folder {brief(folder)} for the command to run in.")
    return CommandCheck(
        line,
        None if file is None else Path(file).as_posix(),
        timeout,
        None if folder is None else Path(folder).resolve(),
        tuple(sorted((name, str(value)) for name, value in (env or {}).items())),
        sandbox_from(sandbox),
        None if report is None else Path(report).as_posix(),
    )


@dataclass(frozen=True)
class CommandCheck(Cancellable):
    """What `checks.command` returns: a function for `check_answer` or `verifier`."""

    command: str | tuple[str, ...]
    """A line, or its words."""
    file: str | None
    """Where the answer is written, or None for standard input."""
    timeout: float
    """Seconds that the program may run."""
    folder: Path | None
    """The folder of which each check gets a copy."""
    env: tuple[tuple[str, str], ...]
    """The variables that the user has added."""
    sandbox: Sandbox | None
    """What the program may reach, or None for everything."""
    report: str | None = None
    """The JUnit file that the command writes."""

    def __call__(self, task: str, answer: str | Sequence[str], workdir: Path | None = None) -> Verdict:
        """Check an answer, or the last of some steps.

        With `workdir`, the command runs in that folder itself, and the answer is not used. The folder, its `src/` and
        its counterparts of editable installs come first on Python's path, its `__pycache__` folders are removed, and
        `UV_NO_SYNC=1` keeps `uv run` from installing it.
        """
        return self._run(answer, workdir, False, (), Event()).verdict

    async def acall(self, task: str, answer: str | Sequence[str], workdir: Path | None = None) -> Verdict:
        """The same from async code. Cancelling it kills the program."""
        return (await self.arun(answer, workdir)).verdict

    async def arun(
        self, answer: str | Sequence[str], workdir: Path | None = None, thorough: bool = False, only: Sequence[str] = ()
    ) -> CheckRun:
        """For a search: all that a run told. `thorough` goes on after a failed test, and `only` names those to run."""
        return await stoppable(partial(self._run, answer, workdir, thorough, only))

    def baseline(self, run: Run, base: str, has_objective: bool = False) -> Baseline:
        """For a search: what compares each change with the snapshot `base`, by having `run` call `arun`."""
        return Baseline(run, base, has_objective, is_slow=self.timeout > USUAL_SECONDS)

    def for_folder(self, folder: Path) -> "CommandCheck":
        """The same check for copies of another folder, such as a search's `workdir`."""
        return replace(self, folder=folder)

    @property
    def protects(self) -> tuple[str, ...]:
        """For pytest, globs of the tests and their configuration, which an attempt must leave as they are."""
        if not self._is_pytest:
            return ()
        words = self._words
        paths = [word.partition("::")[0] for word in words if "--doctest-modules" not in words]
        named = [os.path.normpath(path) for path in paths if re.fullmatch(r"[^/=-][^=]*\.(py|ini|toml|cfg)", path)]
        usual = (*_TEST_FILES, *PYTEST_SETTINGS)
        return tuple(dict.fromkeys([*usual, *(f"**/{glob}" for glob in usual), *named]))

    @property
    def line(self) -> str:
        """The command as one would type it, with paths from the top of the folder."""
        line = self.command if isinstance(self.command, str) else shlex.join(self.command)
        return line.replace(f"{self.folder}/", "./") if self.folder else line

    @property
    def shown(self) -> str:
        """The command as a model is shown it: with no secret, and with paths from the top of the folder."""
        words = self._words
        options = [pair for pair in itertools.pairwise(words) if pair[0].startswith("-") and "=" not in pair[0]]
        secrets = Origin(self.folder).secrets()
        secrets.add_variables([*self.env, *options, *(word.partition("=")[::2] for word in words)])
        secrets.add_variables(("", word) for word in words)
        return secrets.scrub(self.line)

    def __repr__(self) -> str:
        """It leaves out the folder, since a project that has moved still has the same check."""
        env = {name: HIDDEN if secrets_in(name, value) else value for name, value in self.env}
        report = f", report={self.report!r}" if self.report else ""
        return f"checks.command({self.command!r}, file={self.file!r}, timeout={self.timeout:g}, env={env!r}{report})"

    @property
    def _words(self) -> list[str]:
        return _split(self.command)

    @property
    def _is_pytest(self) -> bool:
        return any(os.path.basename(word) in ("pytest", "py.test", "-mpytest") for word in self._words)

    @property
    def _needs_shell(self) -> bool:
        return isinstance(self.command, str) and bool(_SHELL_SYNTAX.search(_QUOTED.sub("_", self.command.strip())))

    def _run(
        self, answer: str | Sequence[str], workdir: Path | None, thorough: bool, only: Sequence[str], cancelled: Event
    ) -> CheckRun:
        with Scratch(cancelled, KEPT_BYTES) as scratch:
            root, origin, stdin = self._place(answer, workdir, scratch)
            scripts = scripts_in(self.line)
            listener = RunnerListener(root, scratch.path, self.report, None if workdir else self.file, self.folder)
            try:
                ending = run(
                    self._words_from(root, listener.probe),
                    root,
                    origin,
                    scratch,
                    sandbox=self.sandbox,
                    timeout=self.timeout,
                    env=listener.variables(dict(self.env), scripts, thorough, only),
                    stdin=stdin,
                    named=self._words,
                )
            except (FileNotFoundError, PermissionError) as error:
                raise SettingsError(
                    f"The check cannot run {brief(self._words[0])}: {error.strerror}. "
                    "Install it, make it executable, or give its full path."
                ) from None
            except OSError as error:
                if error.errno != errno.ENOEXEC or not (self.file or workdir):
                    raise
                return CheckRun(
                    Verdict.invalid("The program could not be started. A script must begin with a #! line.")
                )
            shown = feedback.steady(ending.output, root, scratch.path)
            # In a working folder, a missing file may be the attempt's doing.
            line = judging.what_is_missing(shown, self._words, files_too=workdir is None)
            if line and (ending.status or self._needs_shell):
                raise SettingsError(f"{judging.cannot_run(line)} {ending.hindrance or ''}".rstrip())
            results = listener.results(ending)
        # The command's own tests or scripts, and not a program whose output it reads.
        modules = [script.removesuffix(".py").replace("/", ".") for script in scripts]
        own = self._words if self._is_pytest else [*scripts, *modules]
        missing = judging.what_is_missing(shown, own or [""], files_too=True)
        must_report = self._is_pytest or bool(self.report)
        ran = judging.judge(ending.status, shown, results, must_report, missing, self.timeout)
        if ran.verdict and results.source_skipped and workdir is None:  # There is no baseline to tell by.
            return CheckRun(Verdict.invalid(f"The answer made a test skip.\n{feedback.shortened(shown)}"), results)
        if ran.verdict or not ending.hindrance:
            return ran
        return replace(ran, fault=ending.hindrance) if ending.is_hindered else replace(ran, warning=ending.hindrance)

    def output(self, answer: str, workdir: Path | None, scratch: Scratch, under: Sequence[str]) -> Ending:
        """For a search: run it as the arguments of another program, with nothing that listens for tests."""
        root, origin, stdin = self._place(answer, workdir, scratch)
        ending = run(
            [*under, *self._words_from(root)],
            root,
            origin,
            scratch,
            sandbox=self.sandbox,
            timeout=self.timeout,
            env=dict(self.env),
            stdin=stdin,
            named=self._words,
        )
        if workdir is None and ending.status and (line := judging.what_is_missing(ending.output, self._words, True)):
            raise SettingsError(judging.cannot_run(line))
        return replace(ending, output=ending.output.replace(f"{root}/", ""))

    def _place(self, answer: str | Sequence[str], workdir: Path | None, scratch: Scratch) -> tuple[Path, Origin, bytes]:
        """Where it runs, where that came from, and its standard input."""
        if workdir is not None:
            return *staging.in_workdir(workdir, self.folder, scratch), b""
        reads_input = self._needs_shell or re.search(r" (-[qvx]*s[qvx]*|--capture[= ]no)( |$)", " ".join(self._words))
        if self._is_pytest and not (self.file or reads_input):
            raise SettingsError(
                "pytest would never see the answer, and would test your files as they are. "
                'Name the file that the answer becomes, as in file="slug.py", or give the search a workdir.'
            )
        text = answer if isinstance(answer, str) else "".join(answer[-1:])
        given = staging.unfenced(text, self.file).encode(errors="replace")
        root, origin = staging.in_new_copy(self.folder, scratch)
        if not self.file:
            return root, origin, given
        paths = (root / relocated(word, self.folder, root).partition("::")[0] for word in self._words[1:])
        staging.write_answer(given, self.file, root, filter(os.path.exists, paths))
        return root, origin, b""

    def _words_from(self, root: Path, probe: Path | None = None) -> list[str]:
        if not self._needs_shell:
            is_shell = os.path.basename(self._words[0]) in ("sh", "bash", "dash", "zsh")
            return [
                (relocated_in_line if is_shell and before == "-c" else relocated)(word, self.folder, root)
                for before, word in itertools.pairwise(["", *self._words])
            ]
        line = relocated_in_line(str(self.command), self.folder, root)
        if probe:
            line = re.sub(r"(^|[\s;&(])PYTHONPATH=", lambda set_: f"{set_[0]}{shlex.quote(str(probe))}:", line)
        return ["/bin/sh", "-c", line]


def _split(command: str | tuple[str, ...]) -> list[str]:
    return shlex.split(command) if isinstance(command, str) else list(command)
