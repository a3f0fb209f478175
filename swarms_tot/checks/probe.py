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
"""The variable that names the file of notes. Each line is a word, a space and a name. The tests to run, if not
all, are listed beside it."""
THOROUGH = "SWARMS_TOT_THOROUGH"
"""If set, a runner goes on after a failure."""
SCRIPTS = "SWARMS_TOT_SCRIPTS"
"""The names of the scripts that must run to their end, between slashes. `-c` is one."""
_INSIDE = "SWARMS_TOT_INSIDE"
"""Set while tests run, since a runner that a test starts is no part of the suite."""
_JUDGES = ("test", "check", "verify")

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


def _end(whole: bool, has_stopped: bool) -> None:
    os.environ.pop(_INSIDE, None)
    if whole:
        _note("ended")
    if whole and not has_stopped:
        _note("selects")


def _selected() -> set[str]:
    with open(f"{_notes}.only", encoding="utf-8") as file:
        return set(file.read().splitlines())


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

    def pytest_collection_finish(self, session: Any) -> None:
        only = self.began and _selected()
        if only:
            session.items[:] = [item for item in session.items if item.nodeid in only]

    def pytest_collectreport(self, report: Any) -> None:
        if self.began and not report.passed:
            _note("unloaded" if report.failed else "skipped", report.nodeid)

    def pytest_runtest_logreport(self, report: Any) -> None:
        if self.began and (report.when == "call" or not report.passed):
            _note(report.outcome, report.nodeid)

    def pytest_keyboard_interrupt(self) -> None:
        self.interrupted = True

    def pytest_sessionfinish(self, session: Any, exitstatus: int) -> None:
        if self.began:
            _end(not self.interrupted and exitstatus in (0, 1, 5), bool(session.shouldfail))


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

    def each(suite: Any) -> list[Any]:
        return [one for part in suite for one in each(part)] if isinstance(suite, unittest.TestSuite) else [suite]

    def run_tests(self: Any, suite: Any) -> Any:
        if not _begin("unittest"):
            return run(self, suite)
        self.failfast = self.failfast and not os.environ.get(THOROUGH)
        only = _selected()
        result = run(self, unittest.TestSuite(one for one in each(suite) if name(one) in only) if only else suite)
        for one in getattr(result, "_names", ()):
            _note("passed", one)
        for test, _ in [*result.skipped, *result.expectedFailures]:
            _note("skipped", name(test))
        for test in [*(test for test, _ in [*result.failures, *result.errors]), *result.unexpectedSuccesses]:
            if not test.id().startswith("tearDown"):
                _note("unloaded" if test.id().startswith(("unittest.loader.", "setUp")) else "failed", name(test))
        _end(not result.shouldStop, result.shouldStop)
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
        _note_who_exits(None)
        _end_script()
    if event not in ("cpython.run_file", "cpython.run_command", "cpython.run_module"):
        return
    main = vars(sys.modules["__main__"])
    script, source = "<string>", args[0]
    if event == "cpython.run_file":
        script = args[0]
        main.update(__file__=script, __cached__=None)
        with open(script, "rb") as file:
            source = file.read()
    elif event == "cpython.run_module":
        source = f"__import__('runpy')._run_module_as_main({args[0]!r})"  # As Python itself does.
    _note("began")
    __import__("atexit").register(_end_script)  # It is then the last, after any that could set another status.
    try:
        exec(compile(source, script, "exec", dont_inherit=True), main)
    except SystemExit as error:
        if not _has_handed_over(error.__traceback__, source):
            _note_who_exits(error.__traceback__)
        raise
    except Exception as error:
        shown: Any = error.__traceback__
        sys.excepthook(type(error), error.with_traceback(shown.tb_next), shown.tb_next)
        raise SystemExit(1) from None
    raise SystemExit


def _has_handed_over(step: Any, source: str | bytes) -> bool:
    """Whether the script's last line is a call such as `main()` into other code, which may then end as it likes."""
    import re

    main, own = vars(sys.modules["__main__"]), []
    while step:
        own += [step.tb_lineno] if step.tb_frame.f_globals is main else []
        step = step.tb_next
    lines = (source.decode("latin-1") if isinstance(source, bytes) else source).rstrip().split("\n")
    return own == [len(lines)] and bool(re.fullmatch(r"\s*((sys\.)?exit\()?[\w.]*main\((sys\.argv.*)?\)+", lines[-1]))


def _note_who_exits(step: Any) -> None:
    """All that led to the end of a traceback, or else to here, since a library may exit for another."""
    frame: Any = sys._getframe()
    while step:
        frame, step = step.tb_frame, step.tb_next
    while frame:
        if frame.f_globals is not vars(sys.modules["__main__"]):
            _note("exit", frame.f_code.co_filename)
        frame = frame.f_back


def _end_script(process: int = os.getpid()) -> None:
    if os.getpid() == process:  # And not one that it has forked.
        _note("ended")


def _is_check(script: str) -> bool:
    """Whether the main script is one that judges, by the command's word, its name or its assertions."""
    if script == "-m" and hasattr(sys, "orig_argv"):  # The module's name is not in `argv` yet.
        module = sys.orig_argv[-len(sys.argv)]
        if any(word in module for word in _JUDGES):
            return not module.endswith(("pytest", "unittest"))  # These are heard in their own way.
        script = f"{module.replace('.', '/')}.py"
    name = os.path.basename(script)
    is_named = name in os.environ[SCRIPTS].split("/") or name.startswith(_JUDGES)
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
