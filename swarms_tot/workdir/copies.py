"""Copies of the user's folder on disk."""

import os
import shutil
import tempfile
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from operator import attrgetter
from pathlib import Path
from stat import S_ISDIR, S_ISLNK, S_ISREG
from typing import NamedTuple

from swarms_tot.errors import SettingsError, WorkdirError
from swarms_tot.temporary import remove
from swarms_tot.workdir.diffs import LINK
from swarms_tot.workdir.git import Entries, Git
from swarms_tot.workdir.ignoring import Ignoring
from swarms_tot.workdir.origin import Origin
from swarms_tot.workdir.paths import is_private, parents
from swarms_tot.workdir.survey import MAX_BYTES, MAX_FILES, Survey

_stamp = attrgetter("st_ctime_ns", "st_mtime_ns", "st_size", "st_mode", "st_ino")


class _Scan(NamedTuple):
    touched: dict[str, os.stat_result]
    """Whatever is no folder, and is new or may have changed."""
    gone: Collection[str]
    folders: dict[str, int]
    """Every folder, with its mode."""


class FolderCopy:
    """A folder that can be set to hold any files. One thread uses it at a time.

    It remembers what it holds, so that only what differs is read or written.

    Args:
        way: How its path ends. Some tools go by the folder's name, or look above it.
        times: By path and entry. The user's own files keep theirs, so that `make` sees which output is stale.
    """

    def __init__(self, git: Git, ignoring: Ignoring, way: Path, times: Mapping[tuple[str, str], int]) -> None:
        self._git, self._ignoring, self._times = git, ignoring, times
        self.home = Path(tempfile.mkdtemp(prefix="copy-", dir=git.root))
        self.path = self.home / way
        self.path.mkdir(parents=True)
        self._folder_mode = self.path.stat().st_mode
        self._held: Entries = {}
        self._wanted: set[str] = set()
        """The folders that go with what it holds."""
        self._stamps: dict[str, tuple[int, ...] | None] = {}
        self._seen: _Scan | None = None
        """What a scan would have found at the last reset or capture."""

    def forget(self) -> None:
        """Anything may have been written since the last reset or capture."""
        self._seen = None

    def reset(self, files: Entries, empty: Collection[str]) -> None:
        """Hold these files and these empty folders, and nothing that an earlier borrower left."""
        place = self.home
        for name in self.path.relative_to(self.home).parts:
            for stray in set(place.iterdir()) - {place := place / name}:
                remove(stray)
            if not S_ISDIR(place.lstat().st_mode):
                raise WorkdirError("workdir: the copy's own folder has been replaced.")
        (touched, gone, folders), self._seen = self._seen or self._scan(), None
        empty = [path for path in empty if files.keys().isdisjoint([path, *parents(path)])]
        if not self._wanted or files.keys() != self._held.keys():
            self._wanted = {path.rpartition("/")[0] for path in files}.union(empty, [""])
            self._wanted.update(*map(parents, self._wanted))
        wanted = self._wanted
        for path, mode in folders.items():
            if mode != self._folder_mode:
                (self.path / path).chmod(self._folder_mode)
        stale = differing(files, self._held).union(touched, gone)
        there = [path for path in stale if path in touched or (path in self._held and path not in gone)]
        for path in [*there, *(folders.keys() - wanted)]:
            remove(self.path / path)
        due = {path: files[path] for path in stale if path in files}
        self._git.check_out(due, self.path)
        latest = time.time_ns() - 2 * 10**9  # Before any edit, on a disk that counts in whole seconds too.
        for path, entry in due.items():
            if (written := self._times.get((path, entry))) and not entry.startswith(LINK):
                os.utime(f"{self.path}/{path}", ns=(min(written, latest),) * 2)
        for path in set(empty) - folders.keys():
            (self.path / path).mkdir(parents=True, exist_ok=True)

        # A file that was written within this tick of the disk's clock could change again and keep its stamp.
        os.utime(self.home)
        now = self.home.stat().st_mtime_ns
        for path in stale:
            self._stamps.pop(path, None)
        for path in due:
            stamp = _stamp(os.lstat(f"{self.path}/{path}"))
            self._stamps[path] = stamp if max(stamp[:2]) < now else None
        self._held, self._seen = files, _Scan({}, (), dict.fromkeys(wanted, self._folder_mode))

    def capture(self, extras: Entries, written: Collection[str] | None) -> Entries:
        """The files that it holds now, less what is ignored. It takes the `extras` to be as they were."""
        seen, self._seen = self._seen, None
        touched, gone, _ = self._seen = (seen and self._rewritten(seen, written)) or self._scan()
        stale = {
            path
            for path in [*touched, *gone]
            if not is_private(path) and extras.keys().isdisjoint([path, *parents(path)])
        }
        kept = {path for path, stat in touched.items() if S_ISREG(stat.st_mode) or S_ISLNK(stat.st_mode)} & stale
        kept -= self._ignoring.among(kept.difference(self._held))
        if len(kept) > MAX_FILES or sum(touched[path].st_size for path in kept) > MAX_BYTES:
            raise WorkdirError(f"The attempt wrote over {MAX_FILES:,} files or {MAX_BYTES // 10**6:,} MB.")
        files = dict(self._held)
        for path in [*stale, *extras]:
            files.pop(path, None)
        return files | self._git.add(kept, self.path)

    def _rewritten(self, seen: _Scan, written: Collection[str] | None) -> _Scan | None:
        """Spares a scan where all that was written is plain files that it already held."""
        if written is None or seen.gone or not all(path in self._held for path in written):
            return None
        stats = {path: os.lstat(self.path / path) for path in written}
        plain = all(S_ISREG(stat.st_mode) for stat in [*stats.values(), *seen.touched.values()])
        return seen._replace(touched=seen.touched | stats) if plain else None

    def _scan(self) -> _Scan:
        """This is most of what a branch costs."""
        touched, unseen, folders, waiting = {}, self._stamps.copy(), {"": self.path.stat().st_mode}, [""]
        while waiting:
            prefix = waiting.pop()
            with _listing(f"{self.path}/{prefix}") as entries:
                for entry in entries:
                    path, stat = prefix + entry.name, entry.stat(follow_symlinks=False)
                    if path == ".git":  # A writer's own, which goes before the next loan.
                        continue
                    if S_ISDIR(stat.st_mode):
                        folders[path] = stat.st_mode
                        waiting.append(f"{path}/")
                    elif unseen.pop(path, None) != _stamp(stat):
                        touched[path] = stat
        return _Scan(touched, unseen.keys(), folders)


def copy_folder(folder: Path, copy: Path, stop_if_cancelled: Callable[[], None]) -> Origin:
    """A copy for one use. Nothing is kept of it, so its files skip the store, which is slower."""
    if not folder.is_dir():
        raise SettingsError(f"The check's folder {folder} is gone, or is not on this machine.")
    with closing(Git()) as git:
        git.create()
        survey = Survey(git, Ignoring(git, folder), folder, (), (), whole=True)
    files = [*survey.files, *survey.extras]
    for parent in {*survey.empty, *(path.rpartition("/")[0] for path in files)}:
        (copy / parent).mkdir(parents=True, exist_ok=True)
    for path in files:
        stop_if_cancelled()
        with suppress(FileNotFoundError):  # Such as a database's journal, which comes and goes.
            shutil.copy2(folder / path, copy / path, follow_symlinks=False)
    survey.make(copy)
    return survey.origin


@contextmanager
def _listing(folder: str) -> Iterator[Iterator[os.DirEntry[str]]]:
    """From an open folder, the system need not follow the whole path again for each file."""
    with ExitStack() as stack:
        place: int | str = folder
        if os.scandir in os.supports_fd:
            stack.callback(os.close, place := os.open(folder, os.O_RDONLY))
        yield stack.enter_context(os.scandir(place))


def differing(one: Entries, other: Entries) -> set[str]:
    """The paths that only one has, or for which they have different values."""
    return {path for path, _ in one.items() ^ other.items()}
