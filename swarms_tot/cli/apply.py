"""The `apply` command, and the results that `run` saves for it."""

import hashlib
import json
import os
import shlex
from contextlib import suppress
from pathlib import Path

from swarms_tot.cli import codes
from swarms_tot.cli.console import Stderr
from swarms_tot.cli.view import read_result
from swarms_tot.errors import SettingsError
from swarms_tot.result import TreeOfThoughtsResult
from swarms_tot.text import printable

MAX_SAVED = 20


def apply(name: str, folder: Path | None, label: str | None, line: int | None, dry_run: bool, unsolved: bool) -> int:
    result = read_result(name, label, line)
    if dry_run:
        print(printable(result.diff), end="")
        return codes.OK
    # A result may come from anyone, so it cannot send its files wherever it likes.
    if folder is None and result.changes and not _is_here(stored := result.changes.folder):
        raise SettingsError(f"The search ran in {stored}, which is not here. Say where to write with --workdir.")
    write_changes(result, folder, quiet=False, unsolved=unsolved)
    return codes.OK


def write_changes(result: TreeOfThoughtsResult, folder: Path | None, quiet: bool, unsolved: bool = False) -> None:
    """And tell what was written where."""
    written = result.apply(folder, unsolved=unsolved)
    assert result.changes
    place = Path(folder or result.changes.folder).expanduser().resolve()
    told = f"Changed in {place}: {', '.join(written)}" if written else f"There was nothing to change in {place}."
    Stderr(quiet).say(told)


def save_for_later(result: TreeOfThoughtsResult) -> str:
    """Keep a result outside its folder, so that applying it takes no second search. Gives the words that say how."""
    assert result.changes
    data = json.dumps(result.to_dict()).encode()
    home = Path(os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state"), "swarms-tot", "results")
    path = home / f"{hashlib.sha256(data).hexdigest()[:8]}.json"
    try:
        home.mkdir(0o700, parents=True, exist_ok=True)
        path.write_bytes(data)
    except OSError as error:
        return f"The changes could not be saved in {home}: {error.strerror}. Set XDG_STATE_HOME, or use --json."
    with suppress(OSError):  # Another run may be at it too.
        for old in sorted(home.glob("????????.json"), key=os.path.getmtime)[:-MAX_SAVED]:
            old.unlink()
    words = ["swarms-tot", "apply", str(path), *([] if result.solved else ["--unsolved"])]
    words += [] if _is_here(result.changes.folder) else ["--workdir", result.changes.folder]
    return f"To write {'these changes' if result.solved else 'its best attempt'}: {shlex.join(words)}"


def _is_here(folder: str) -> bool:
    return Path(folder).expanduser().resolve().is_relative_to(Path.cwd().resolve())
