"""Runs inside a check's own Python, as `sitecustomize`, and notes how each test and script ended.

So pytest and unittest are heard under any wrapper, and print what they always do. It must suit old Pythons, and loads
nothing that the program would not. PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

NOTES = "SWARMS_TOT_NOTES"
"""The variable that names the file of notes. Each line is a word, a space and a name."""
THOROUGH = "SWARMS_TOT_THOROUGH"
"""If set, a runner goes on after a failure."""
SCRIPTS = "SWARMS_TOT_SCRIPTS"
"""The names of the scripts that must run to their end, between slashes. `-c` is one."""
_INSIDE = "SWARMS_TOT_INSIDE"
"""Set while tests run, since a runner that a test starts is no part of the suite."""

_notes = os.environ.get(NOTES, "")


def _note(word: str, name: str = "") -> None:
    with open(_notes, "a", encoding="utf-8", errors="replace") as file:
        file.write(f"{word} {' '.join(name.splitlines())}\n")


def _begin(runner: str) -> bool:
    """Whether this runner is the outermost."""
    if os.environ.get(_INSIDE):
        return False
    os.environ[_INSIDE] = "1"
    _note("began", runner)
    return True


def _end(whole: bool) -> None:
    os.environ.pop(_INSIDE, None)
    if whole:
        _note("ended")


def _note_who_raises(skip: Any) -> None:
    """Code under test can raise a runner's own exception for a skip, and the runner would not tell."""
    original = skip.__init__

    def init(self: Any, *args: Any, **kwargs: Any) -> None:
        original(self, *args, **kwargs)
        frame: Any = sys._getframe(1)
        while frame.f_back and str(frame.f_globals.get("__name__")).startswith(("_pytest.", "unittest.")):
            frame = frame.f_back
        _note("skip", frame.f_code.co_filename)

    skip.__init__ = init


class _Pytest:
    """A plugin, which speaks only for the outermost run."""

    began = interrupted = False

    def pytest_sessionstart(self, session: Any) -> None:
        self.began = _begin("pytest")
        if self.began and os.environ.get(THOROUGH):
            session.config.option.maxfail, session.config.option.continue_on_collection_errors = 0, True

    def pytest_collectreport(self, report: Any) -> None:
        if self.began and not report.passed:
            _note("unloaded" if report.failed else "skipped", report.nodeid)

    def pytest_runtest_logreport(self, report: Any) -> None:
        if self.began and (report.when == "call" or not report.passed):
            _note(report.outcome, report.nodeid)

    def pytest_keyboard_interrupt(self) -> None:
        self.interrupted = True

    def pytest_sessionfinish(self, exitstatus: int) -> None:
        if self.began:
            _end(whole=not self.interrupted and exitstatus in (0, 1, 5))


def _watch_pytest(config: Any) -> None:
    """A plugin that is named in the environment would stop any pytest whose wrapper has set another path."""
    outcomes, manager = sys.modules["_pytest.outcomes"], config.PytestPluginManager
    _note_who_raises(outcomes.skip.Exception)
    _note_who_raises(outcomes.xfail.Exception)
    original = manager.__init__

    def init(self: Any) -> None:
        original(self)
        self.register(_Pytest())

    manager.__init__ = init


def _watch_unittest(unittest: Any) -> None:
    _note_who_raises(unittest.SkipTest)
    run, start = unittest.TextTestRunner.run, unittest.TestResult.startTest

    def name(test: Any) -> str:
        whole = str(getattr(test, "test_case", test).id())
        return whole.split(".", 3)[-1] if whole.startswith("unittest.loader.") else whole

    def start_test(self: Any, test: Any) -> None:
        vars(self).setdefault("_names", []).append(name(test))
        start(self, test)

    def run_tests(self: Any, suite: Any) -> Any:
        if not _begin("unittest"):
            return run(self, suite)
        self.failfast = self.failfast and not os.environ.get(THOROUGH)
        result = run(self, suite)
        for started in getattr(result, "_names", ()):
            _note("passed", started)
        for test, _ in [*result.skipped, *result.expectedFailures]:
            _note("skipped", name(test))
        for test in [*(test for test, _ in [*result.failures, *result.errors]), *result.unexpectedSuccesses]:
            if not test.id().startswith("tearDown"):
                _note("unloaded" if test.id().startswith(("unittest.loader.", "setUp")) else "failed", name(test))
        _end(whole=not result.shouldStop)
        return result

    unittest.TextTestRunner.run, unittest.TestResult.startTest = run_tests, start_test


class _Importer:
    """Watches a runner once the program has imported it."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        watch = {"_pytest.config": _watch_pytest, "unittest": _watch_unittest}.get(name)
        if watch is None:
            return None
        from importlib.machinery import PathFinder

        spec: Any = PathFinder.find_spec(name, path)
        if spec and spec.loader:
            load = spec.loader.exec_module

            def exec_module(module: Any) -> None:
                load(module)
                try:  # noqa: SIM105
                    watch(module)
                except (AttributeError, KeyError):  # A version that is laid out otherwise still has its report read.
                    pass

            spec.loader.exec_module = exec_module
        return spec


def _run_script(event: str, args: tuple[Any, ...]) -> None:
    """Runs the main script in Python's stead, to see who ends it. No other hook is shown a `SystemExit`."""
    if event == "os.exec":
        _end_script()
    if event not in ("cpython.run_file", "cpython.run_command"):
        return
    main = vars(sys.modules["__main__"])
    script, source = "<string>", args[0]
    if event == "cpython.run_file":
        script = args[0]
        main.update(__file__=script, __cached__=None)
        with open(script, "rb") as file:
            source = file.read()
    _note("began")
    try:
        exec(compile(source, script, "exec", dont_inherit=True), main)
    except SystemExit as error:
        step: Any = error.__traceback__
        while step.tb_next and "_sitebuiltins" not in step.tb_next.tb_frame.f_code.co_filename:
            step = step.tb_next
        if step.tb_frame.f_code.co_filename != script or step.tb_frame.f_globals is not main:
            _note("exit", step.tb_frame.f_code.co_filename)
        raise
    except Exception as error:
        shown: Any = error.__traceback__
        sys.excepthook(type(error), error.with_traceback(shown.tb_next), shown.tb_next)
        raise SystemExit(1) from None
    finally:
        _end_script()
    raise SystemExit


def _end_script(process: int = os.getpid()) -> None:
    if os.getpid() == process:  # And not one that it has forked.
        _note("ended")


def _is_check(script: str) -> bool:
    """Whether the main script is one that judges, by the command's word, its name or its assertions."""
    name = os.path.basename(script)
    is_named = name in os.environ[SCRIPTS].split("/") or name.startswith(("test", "check", "verify"))
    if script == "-c":
        return is_named or "assert " in " ".join(getattr(sys, "orig_argv", ()))
    if not (name.endswith(".py") and os.path.isfile(script) and os.access(script, os.R_OK)):
        return False
    with open(script, "rb") as file:
        return is_named or b"\nassert " in file.read()


def _install() -> None:
    sys.meta_path.insert(0, _Importer())
    if SCRIPTS in os.environ and not os.environ.get(_INSIDE) and _is_check(sys.argv[0]):
        del os.environ[SCRIPTS]  # What it starts is no part of the check.
        vars(_run_script)["__cantrace__"] = True
        sys.addaudithook(_run_script)
    sys.path[:] = [entry for entry in sys.path if entry != os.path.dirname(__file__)]
    own = sys.modules.pop(__name__)
    try:
        __import__(__name__)  # The one that this has hidden.
    except ImportError:
        sys.modules[__name__] = own


if __name__ == "sitecustomize" and _notes and sys.version_info >= (3, 8):
    _install()
