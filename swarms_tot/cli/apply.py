"""The `apply` command."""

import sys
from pathlib import Path

from swarms_tot.cli import codes
from swarms_tot.cli.config import given_in, read_settings
from swarms_tot.cli.console import Stderr, users_code
from swarms_tot.cli.flags import Flags
from swarms_tot.cli.results import read_result
from swarms_tot.engine import Settings
from swarms_tot.errors import SettingsError
from swarms_tot.result import TreeOfThoughtsResult
from swarms_tot.threads import run_sync
from swarms_tot.tree import Steps
from swarms_tot.workdir import Snapshots
from swarms_tot.workdir.folder import bound_to
from swarms_tot.workdir.workspace import takes_workdir
from swarms_tot.workers import Workers

TRIES = 3
"""Of the check before writing, so that a flaky test holds nothing back."""
NOT_CHECKED = "The check was not run again. If you have edited other files since the search, run your tests."


def apply(
    name: str, folder: Path | None, label: str | None, line: int | None, dry_run: bool, unsolved: bool, flags: Flags
) -> int:
    result = read_result(name, label, line)
    if dry_run:
        print_diff(result.diff)
        return codes.OK
    # A result may come from anyone, so it can neither send its files wherever it likes, nor name a check to run.
    if folder is None and result.changes and not _is_here(stored := result.changes.folder):
        raise SettingsError(f"The search ran in {stored}, which is not here. Say where to write with --workdir.")
    settings = None
    if given_in(flags) and result.changes:
        settings = read_settings(flags | {"workdir": folder or Path(result.changes.folder), "shell": False})
        if not settings.context.checks:
            raise SettingsError("Those flags are for a check, and name none. Give --check-command.")
    return write_changes(result, folder, settings, quiet=False, unsolved=unsolved)


def print_diff(diff: str) -> None:
    """In UTF-8 and with its own line endings, whatever the locale, since `git apply` needs every byte."""
    sys.stdout.flush()
    sys.stdout.buffer.write(diff.encode())
    sys.stdout.buffer.flush()


def write_changes(
    result: TreeOfThoughtsResult, folder: Path | None, settings: Settings | None, quiet: bool, unsolved: bool = False
) -> int:
    """If the checks of these settings still pass. It tells what was written where, and gives the exit code."""
    if settings and (result.solved or unsolved):
        with users_code(settings.verbose):
            failure = run_sync(_failure_now(settings, result))
        if failure:
            Stderr().say(
                f"Nothing was applied: with the change, the folder as it now stands fails the check.\n{failure}"
            )
            return codes.UNSOLVED
    written = result.apply(folder, unsolved=unsolved)
    assert result.changes
    place = Path(folder or result.changes.folder).expanduser().resolve()
    told = f"Changed in {place}: {', '.join(written)}" if written else f"There was nothing to change in {place}."
    Stderr(quiet).say(f"{told}\n{NOT_CHECKED}" if written and result.tests and not settings else told)
    return codes.OK


async def _failure_now(settings: Settings, result: TreeOfThoughtsResult) -> str | None:
    """The user may have edited other files while the search ran, so the change is checked once more, on those."""
    assert result.changes
    checkers = {"verifier": Steps(result.steps, is_final=True), "check_answer": result.answer}
    workers = Workers(1, timeout=settings.check_timeout)
    with Snapshots(settings.workdir) as store:
        for name, subject in checkers.items():
            if not ((check := getattr(settings, name)) and takes_workdir(check)):
                continue
            for _ in range(TRIES):
                with store.lend(store.base) as copy:
                    result.changes.apply(copy.path)
                    bound = bound_to(check, copy.path, store.folder)
                    if said := await workers.call(name, bound, result.task, subject, timeout=workers.timeout):
                        break
            else:
                return getattr(said, "reason", None) or f"{name} refuses it."
    return None


def _is_here(folder: str) -> bool:
    return Path(folder).expanduser().resolve().is_relative_to(Path.cwd().resolve())
