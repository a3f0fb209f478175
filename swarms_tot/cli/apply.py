"""The `apply` command."""

import sys
from pathlib import Path

from swarms_tot.cli import codes
from swarms_tot.cli.console import Stderr
from swarms_tot.cli.results import read_result
from swarms_tot.errors import SettingsError
from swarms_tot.result import TreeOfThoughtsResult


def apply(name: str, folder: Path | None, label: str | None, line: int | None, dry_run: bool, unsolved: bool) -> int:
    result = read_result(name, label, line)
    if dry_run:
        print_diff(result.diff)
        return codes.OK
    # A result may come from anyone, so it cannot send its files wherever it likes.
    if folder is None and result.changes and not _is_here(stored := result.changes.folder):
        raise SettingsError(f"The search ran in {stored}, which is not here. Say where to write with --workdir.")
    write_changes(result, folder, quiet=False, unsolved=unsolved)
    return codes.OK


def print_diff(diff: str) -> None:
    """In UTF-8 and with its own line endings, whatever the locale, since `git apply` needs every byte."""
    sys.stdout.flush()
    sys.stdout.buffer.write(diff.encode())
    sys.stdout.buffer.flush()


def write_changes(result: TreeOfThoughtsResult, folder: Path | None, quiet: bool, unsolved: bool = False) -> None:
    """And tell what was written where."""
    written = result.apply(folder, unsolved=unsolved)
    assert result.changes
    place = Path(folder or result.changes.folder).expanduser().resolve()
    told = f"Changed in {place}: {', '.join(written)}" if written else f"There was nothing to change in {place}."
    Stderr(quiet).say(told)


def _is_here(folder: str) -> bool:
    return Path(folder).expanduser().resolve().is_relative_to(Path.cwd().resolve())
