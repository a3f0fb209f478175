"""Writes changes to the user's folder: all of them, or none."""

import contextlib
import os
import stat
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from swarms_tot.errors import WorkdirError
from swarms_tot.temporary import remove
from swarms_tot.text import printable
from swarms_tot.workdir.files import EXECUTABLE, FILE, LINK, Change, Content
from swarms_tot.workdir.paths import is_private, parents

_IN_THE_WAY = Content("", b"")


def apply(changes: Sequence[Change], folder: Path) -> list[str]:
    """Gives the paths that had to be written or deleted."""
    if not folder.is_dir() or is_private(folder.as_posix()):
        raise WorkdirError(f"Nothing was applied: {folder} is no project's folder. Name the folder to change.")
    deleted = {change.path for change in changes if change.after is None}
    try:
        now = {change.path: _current(folder, change, deleted) for change in changes}
        due = [change for change in changes if now[change.path] != change.after]
        if conflicts := [change.path for change in due if now[change.path] != change.before]:
            raise WorkdirError(
                f"Nothing was applied: {printable(', '.join(conflicts))} changed since the search began. "
                "Undo that, search again, or merge the diff by hand."
            )
        if due:
            _write(due, folder)
    except OSError as error:
        raise WorkdirError(f"Nothing was applied: {error}") from error
    return [change.path for change in due]


def _current(folder: Path, change: Change, deleted: set[str]) -> Content | None:
    """What is at the path. No link is followed, and what is to be deleted is in nothing's way."""
    for parent in parents(change.path):
        above = folder / parent
        if above.is_symlink() or (above.exists() and not above.is_dir()):
            return None if parent in deleted or change.after is None else _IN_THE_WAY
    place = folder / change.path
    if place.is_symlink():
        return Content(LINK, os.fsencode(os.readlink(place)))
    if place.is_file():
        executable = os.name == "posix" and place.stat().st_mode & stat.S_IXUSR
        return Content(EXECUTABLE if executable else FILE, place.read_bytes())
    if place.is_dir():
        inside = (path for path in place.rglob("*") if path.is_symlink() or not path.is_dir())
        emptied = all(path.relative_to(folder).as_posix() in deleted for path in inside)
        return None if emptied or change.after is None else _IN_THE_WAY
    return _IN_THE_WAY if place.exists() else None


def _write(changes: list[Change], folder: Path) -> None:
    """Everything is written aside first. Then come only renames, each of which can be undone."""
    aside = Path(tempfile.mkdtemp(prefix=".swarms-tot-", dir=folder))
    undo: list[Callable[[], object]] = []

    def move(source: Path, target: Path) -> None:
        # Noted first, as Ctrl-C may strike between any two lines.
        undo.append(lambda: None if os.path.lexists(source) else os.replace(target, source))
        os.replace(source, target)

    try:
        for i, (path, before, after) in enumerate(changes):
            if after:
                _create(aside / f"new-{i}", after, folder / path if before and before.mode != LINK else None)
        for i, (path, before, _) in enumerate(changes):
            if before:
                move(folder / path, aside / f"old-{i}")
        for i, (path, _, after) in enumerate(changes):
            if after:
                for parent in (folder / name for name in parents(path)):
                    if parent.is_symlink():  # Where case is ignored, it may be one that was just written.
                        raise WorkdirError(f"Nothing was applied: {printable(path)} lies beyond a link.")
                    if not parent.is_dir():
                        undo.append(partial(_remove_if_empty, parent))
                        parent.mkdir()
                if os.path.lexists(folder / path):  # A folder that has been emptied.
                    move(folder / path, aside / f"emptied-{i}")
                move(aside / f"new-{i}", folder / path)
    except BaseException:
        try:
            for step in reversed(undo):
                step()
        except OSError as error:
            raise WorkdirError(f"Applying failed, and so did undoing it: {error}. Old files are in {aside}.") from error
        remove(aside)
        raise
    remove(aside)
    for path, _, after in changes:
        for name in reversed([] if after else parents(path)):
            _remove_if_empty(folder / name)


def _create(place: Path, content: Content, replaced: Path | None) -> None:
    if content.mode == LINK:
        place.symlink_to(os.fsdecode(content.data))
        return
    place.write_bytes(content.data)
    old = (replaced or place).stat()
    mode = stat.S_IMODE(old.st_mode) & 0o777
    if bool(mode & stat.S_IXUSR) != (content.mode == EXECUTABLE):
        mode = mode | (mode & 0o444) >> 2 if content.mode == EXECUTABLE else mode & ~0o111
    place.chmod(mode)
    if os.name == "posix":
        with contextlib.suppress(PermissionError):  # Only root can keep another's file theirs.
            os.chown(place, old.st_uid, old.st_gid)


def _remove_if_empty(folder: Path) -> None:
    with contextlib.suppress(OSError):
        if os.path.realpath(folder) == str(folder):
            folder.rmdir()
