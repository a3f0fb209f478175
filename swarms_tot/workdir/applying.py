"""Writes changes to the user's folder: all of them, or none.

Everything is first written aside, with the old files and a plan. Then each file is replaced in one step. While the plan
is there the work is unfinished, and whoever comes next undoes it.
"""

import contextlib
import hashlib
import json
import os
import signal
import stat
import sys
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

from swarms_tot.errors import WorkdirError
from swarms_tot.temporary import remove
from swarms_tot.text import printable
from swarms_tot.workdir.diffs import EXECUTABLE, FILE, LINK, Change, Content
from swarms_tot.workdir.paths import ASIDE, is_plain, is_private, parents

_IN_THE_WAY = Content("", b"")


def apply(changes: Sequence[Change], folder: Path) -> list[str]:
    """Gives the paths that had to be written or deleted."""
    if not folder.is_dir() or is_private(folder.as_posix()):
        raise WorkdirError(f"Nothing was applied: {folder} is no project's folder. Name the folder to change.")
    deleted = {change.path for change in changes if change.after is None}
    try:
        with _alone(folder), _uninterrupted():
            _undo(folder)
            now = {change.path: _current(folder, change, deleted) for change in changes}
            due = [change for change in changes if now[change.path] != change.after]
            if conflicts := [change.path for change in due if now[change.path] != change.before]:
                raise WorkdirError(
                    f"Nothing was applied: {printable(', '.join(conflicts))} changed since the search began. "
                    "Undo that, search again, or merge the diff by hand."
                )
            try:
                if due:
                    _write(due, folder)
            finally:
                _undo(folder)
    except OSError as error:
        raise WorkdirError(f"Nothing was applied: {error}") from error
    return [change.path for change in due]


def recover(folder: Path) -> None:
    """Undo an `apply` that was killed half way."""
    if os.path.lexists(folder / ASIDE):
        with _alone(folder), _uninterrupted():
            _undo(folder)


@contextlib.contextmanager
def _alone(folder: Path) -> Iterator[None]:
    """The lock is on the folder itself, so that it leaves no file, and ends with its process."""
    with contextlib.ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            stack.callback(os.close, handle := os.open(folder, os.O_RDONLY))
            with contextlib.suppress(OSError):  # A network's file system may have no such locks.
                fcntl.flock(handle, fcntl.LOCK_EX)
        yield


@contextlib.contextmanager
def _uninterrupted() -> Iterator[None]:
    """A request to end waits until the work is done. Only the main thread can arrange that."""
    is_main = threading.current_thread() is threading.main_thread()
    asked: list[int] = []
    numbers = [number for number in signal.Signals if is_main and number.name in ("SIGTERM", "SIGHUP", "SIGQUIT")]
    usual = {number: signal.signal(number, lambda number, _: asked.append(number)) for number in numbers}
    try:
        yield
    finally:
        for number, handler in usual.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)
        for received in asked:
            signal.raise_signal(received)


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
    (aside := folder / ASIDE).mkdir(0o700)
    for i, (path, before, after) in enumerate(changes):
        like = folder / path if before and before.mode != LINK else None
        if after:
            _create(aside / f"new-{i}", after, like)
        if before:
            _create(aside / f"old-{i}", before, like)
        if like:
            os.utime(aside / f"old-{i}", ns=(like.stat().st_atime_ns, like.stat().st_mtime_ns))
    made = {up for path, _, after in changes if after for up in parents(path) if not (folder / up).is_dir()}
    plan = {
        "new": {path: _digest(after) for path, _, after in changes},
        "added": [path for path, before, _ in changes if before is None],
        "made": sorted(made, reverse=True),
    }
    (aside / "draft").write_text(json.dumps(plan), "utf-8")
    os.replace(aside / "draft", aside / "plan")
    for path, _, after in changes:
        if after is None:
            (folder / path).unlink()
    for i, (path, _, after) in enumerate(changes):
        if after:
            _move(aside / f"new-{i}", folder, path)
    (aside / "plan").unlink()
    for path, _, after in changes:
        for name in reversed([] if after else parents(path)):
            _remove_if_empty(folder / name)


def _undo(folder: Path) -> None:
    """Put back the old files if there is a plan, and clear up. What the user has edited since stays as it is."""
    aside = folder / ASIDE
    try:
        if not aside.is_symlink() and (aside / "plan").is_file():
            plan = json.loads((aside / "plan").read_text("utf-8"))
            if not all(is_plain(path) and not is_private(path) for path in [*plan["new"], *plan["made"]]):
                raise ValueError("its plan is damaged")
            old = {path: aside / f"old-{i}" for i, path in enumerate(plan["new"])}
            ours = [
                path for path in old if _digest(_current(folder, Change(path, None, None), set())) == plan["new"][path]
            ]
            for path in set(ours).intersection(plan["added"]):
                (folder / path).unlink()
            for path in plan["made"]:
                _remove_if_empty(folder / path)
            for path in ours:
                if os.path.lexists(old[path]):
                    _move(old[path], folder, path)
        remove(aside)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise WorkdirError(
            f"An apply is unfinished, and cannot be undone: {error}. Old files are in {aside}."
        ) from error


def _move(source: Path, folder: Path, path: str) -> None:
    for parent in (folder / name for name in parents(path)):
        if parent.is_symlink():  # Where case is ignored, it may be one that was just written.
            raise WorkdirError(f"Nothing was applied: {printable(path)} lies beyond a link.")
        parent.mkdir(exist_ok=True)
    if not (folder / path).is_symlink():  # A folder that has been emptied.
        for inner, _, _ in os.walk(folder / path, topdown=False):
            os.rmdir(inner)
    os.replace(source, folder / path)


def _digest(content: Content | None) -> str | None:
    return hashlib.sha256(content.mode.encode() + content.data).hexdigest() if content else None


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
