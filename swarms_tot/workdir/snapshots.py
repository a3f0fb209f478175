"""The files of every branch of one search."""

import contextlib
import hashlib
import json
import os
import shlex
import threading
import weakref
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Self

from swarms_tot.errors import SettingsError, WorkdirError
from swarms_tot.temporary import remove
from swarms_tot.workdir.applying import recover
from swarms_tot.workdir.changes import Changes
from swarms_tot.workdir.copies import FolderCopy, differing
from swarms_tot.workdir.diffs import Change
from swarms_tot.workdir.git import Entries, Git
from swarms_tot.workdir.ignoring import Ignoring
from swarms_tot.workdir.origin import Origin
from swarms_tot.workdir.overview import instructions_for
from swarms_tot.workdir.paths import parents
from swarms_tot.workdir.protection import Guard, Parts
from swarms_tot.workdir.pytest_settings import way_down_to
from swarms_tot.workdir.repository import Repository
from swarms_tot.workdir.setting import Workdir
from swarms_tot.workdir.survey import Survey

MAX_CHANGED_BYTES = 100_000_000
"""Of the files that differ from the user's, before and after together."""


class Snapshots:
    """Takes a snapshot of the user's folder, and lends copies. A snapshot is known by the id of its content.

    Every method blocks, and may be called from any thread. The user's folder is only read, unless an `apply`
    was killed there and must be undone.

    Args:
        workdir: The folder. It may hold 100,000 files and 1,000 MB, not counting what it ignores.
        leave_out: Files that are no part of the project though they may lie in it, such as the search's checkpoint.
        command: The line of the check, whose tests, runner and settings are guarded.
        measure: That of the objective, whose benchmark is.
    """

    folder: Path
    """The user's folder."""
    base: str
    """The snapshot of the user's folder."""
    origin: Origin
    """What copies link to, and the user's secrets."""
    too_large: list[str]
    """Ignored paths that copies lack because of their size. `Workdir(link=...)` makes them reachable."""

    def __init__(
        self,
        workdir: Workdir,
        leave_out: Iterable[str | os.PathLike[str]] = (),
        command: str | None = None,
        measure: str | None = None,
    ) -> None:
        self.folder = Path(workdir.path)
        if not self.folder.is_dir():
            raise SettingsError(f"workdir: {self.folder} is not a folder.")
        self._git = git = Git()
        weakref.finalize(self, git.close)  # For a search that is cancelled before it has this in hand.
        self._idle: list[FolderCopy] = []
        self._lock = threading.Lock()
        try:
            with self._working():
                recover(self.folder)
                git.create()
                self._ignoring = Ignoring(git, self.folder)
                left_out = [git.root, *(Path(path).expanduser().resolve() for path in (*leave_out, *workdir.leave_out))]
                survey = Survey(git, self._ignoring, self.folder, workdir.link, left_out)
                self.origin = survey.origin
                self.origin.owns(git.root)
                self.origin.named = shlex.split(command := " && ".join(filter(None, [command, measure])))
                self._base = git.add(survey.files, self.folder)
                made = survey.make(git.root / "made")
                self._extras = git.add(survey.extras, self.folder)
                self._extras |= git.add(made, git.root / "made")
                self._guard = Guard(workdir, self._base, command, measure)
        except BaseException:
            self.close()
            raise
        self.too_large, self._empty = sorted(survey.too_large), survey.empty
        self._above_extras = {parent for path in self._extras for parent in parents(path)}
        self._times = {
            (path, entry): survey.times[path]
            for path, entry in (self._base | self._extras).items()
            if path in survey.times
        }
        self.instructions = instructions_for(self.origin, self._ignoring.top, self._base)
        self.base = _digest(self._base)
        self._deltas: dict[str, dict[str, str | None]] = {self.base: {}}

    @property
    def paths(self) -> Collection[str]:
        """Those of the user's files."""
        return self._base.keys()

    @cached_property
    def _repository(self) -> Repository:
        return Repository(self._git, self._base, self._extras)

    def __contains__(self, snapshot: str) -> bool:
        return snapshot in self._deltas

    def lend(self, snapshot: str, with_git: bool = False) -> "Loan":
        """A copy that holds the snapshot and is the borrower's alone. A new one is made only if none is idle."""
        with self._working():
            files = self._with_extras(snapshot)
            with self._lock:
                copy = self._idle.pop() if self._idle else None
            if copy is not None:
                try:
                    copy.reset(files, self._empty)
                    remove(copy.path / ".git")
                except (OSError, WorkdirError):  # Its last borrower has left it beyond repair.
                    remove(copy.home)
                    copy = None
            if copy is None:
                copy = FolderCopy(self._git, self._ignoring, way_down_to(self.folder), self._times)
                copy.reset(files, self._empty)
            if with_git:
                self._repository.put_in(copy.path)
            return Loan(self, copy)

    def changes(self, snapshot: str, since: str | None = None) -> Changes:
        """How a snapshot differs from another, by default from the base."""
        deltas = self._deltas[since or self.base], self._deltas[snapshot]
        either = {path: self._base.get(path) for delta in deltas for path in delta}
        old, new = ({path: entry for path, entry in (either | delta).items() if entry} for delta in deltas)
        paths = sorted(differing(old, new))
        read = self._git.read({side[path] for path in paths for side in (old, new) if path in side})
        files = (Change(path, read.get(old.get(path, "")), read.get(new.get(path, ""))) for path in paths)
        return Changes(str(self.folder), tuple(files), self._ignoring.prefix)

    def rebuild(self, changes: Changes, since: str | None = None) -> str:
        """The snapshot that `changes` gave these for. Raises `WorkdirError` if they started from other files."""
        files = self._files(since or self.base)
        read = self._git.read({files[path] for path in changes.changed_files if path in files})
        for path, before, after in changes.files:
            if read.get(files.pop(path, "")) != before:
                raise WorkdirError(f"{path} has changed since this branch's files were stored.")
            if after:
                files[path] = self._git.put(after)
        return self._keep(files)

    def protected(self, snapshot: str) -> list[str]:
        """The protected paths in which a snapshot differs from the base."""
        return self._guard.refused(self.changes(snapshot).files) if self._guard.guards_any else []

    def parts(self, snapshot: str) -> Parts:
        """Take a snapshot apart into its source and its tests."""
        changes = self.changes(snapshot)
        return self._guard.parts(
            snapshot, changes.files, lambda some: self.rebuild(replace(changes, files=tuple(some)))
        )

    def restored(self, snapshot: str, paths: Collection[str]) -> str:
        """The snapshot with these paths as they are in the base, and without whatever stood in their way."""
        undone, above = set(paths), {parent for path in paths if path in self._base for parent in parents(path)}
        files = self._files(snapshot)
        for path in self._deltas[snapshot]:
            if path in undone or path in above or any(up in undone and up in self._base for up in parents(path)):
                files.pop(path, None)
        return self._keep(files | {path: self._base[path] for path in paths if path in self._base})

    def close(self) -> None:
        """Remove all that is on disk, lent copies too. It may be called again."""
        self._git.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @contextlib.contextmanager
    def _working(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            fix = " Make it readable, or list it in .gitignore." if isinstance(error, PermissionError) else ""
            raise WorkdirError(f"workdir: {error}.{fix}") from error
        finally:
            if self._git.closed:  # Meanwhile, so this thread may have written after the rest was removed.
                self.close()

    def _files(self, snapshot: str) -> Entries:
        files = dict(self._base)
        for path, entry in self._deltas[snapshot].items():
            if entry:
                files[path] = entry
            else:
                del files[path]
        return files

    def _with_extras(self, snapshot: str) -> Entries:
        files, extras = self._files(snapshot), self._extras
        if not self._above_extras.isdisjoint(files):  # A file has taken the place of their folder.
            extras = {path: entry for path, entry in extras.items() if files.keys().isdisjoint(parents(path))}
        files.update(extras)
        return files

    def _keep(self, files: Entries) -> str:
        """A snapshot is kept as what differs from the base, so that it takes little memory."""
        delta = {path: files.get(path) for path in differing(files, self._base)}
        snapshot = _digest([self.base, delta]) if delta else self.base
        # Refused here, so that the changes of any snapshot that is kept can be read.
        entries = {entry for path in delta for entry in (delta[path], self._base.get(path)) if entry}
        if sum(self._git.sizes[entry] for entry in entries) > MAX_CHANGED_BYTES:
            raise WorkdirError(f"The changed files hold over {MAX_CHANGED_BYTES // 10**6} MB, too much to keep.")
        self._deltas[snapshot] = delta
        return snapshot


class Loan:
    """A lent copy. As a context manager it is released at the end, and is not used again after an error."""

    path: Path
    """The copy's folder."""

    def __init__(self, lender: Snapshots, copy: FolderCopy) -> None:
        self.path = copy.path
        self._lender = lender
        self._copy: FolderCopy | None = copy

    def keep(self, written: Collection[str] | None = None) -> str:
        """Keep the copy's files as a snapshot. Ignored files and `.env` are no part of that.

        Args:
            written: The only paths that may have been written since it was lent or last kept, if they are known.
        """
        with self._lender._working():
            return self._lender._keep(self._held().capture(self._lender._extras, written))

    def reset(self, snapshot: str) -> None:
        """Straight after `keep`, set the copy to another snapshot."""
        with self._lender._working():
            self._held().reset(self._lender._with_extras(snapshot), self._lender._empty)

    def release(self, reuse: bool = True, kept: bool = False) -> None:
        """Give the copy back, unless that is done.

        Args:
            reuse: False removes it, as when something may still run there.
            kept: Whether nothing has been written since it was lent or last kept, which spares the next loan a scan.
        """
        lender = self._lender
        with lender._working():
            with lender._lock:
                copy, self._copy = self._copy, None
            if copy is None:
                return
            if not kept:
                copy.forget()
            if reuse:
                with lender._lock:
                    lender._idle.append(copy)
            else:
                remove(copy.home)

    def _held(self) -> FolderCopy:
        if self._copy is None:
            raise WorkdirError("workdir: this copy has been given back.")
        return self._copy

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *error: object) -> None:
        self.release(reuse=kind is None)


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]
