"""One copy on disk. It remembers what it holds, so that only what differs is read or written."""

import os
import tempfile
from collections.abc import Collection, Mapping
from pathlib import Path
from stat import S_ISLNK, S_ISREG
from typing import Any

from swarms_tot.errors import WorkdirError
from swarms_tot.workdir.git import Entries, Git
from swarms_tot.workdir.ignoring import Ignoring
from swarms_tot.workdir.paths import is_private, parents, remove
from swarms_tot.workdir.survey import MAX_BYTES, MAX_FILES

Stamp = tuple[int, int, int, int]
"""A file's change time, modification time, size and mode."""


class FolderCopy:
    """A folder that can be set to hold any files. One thread uses it at a time."""

    def __init__(self, git: Git, ignoring: Ignoring, name: str) -> None:
        self._git, self._ignoring = git, ignoring
        self.home = Path(tempfile.mkdtemp(prefix="copy-", dir=git.root))
        self.path = self.home / (name or "root")  # Some tools go by the folder's name.
        self.path.mkdir()
        self._folder_mode = self.path.stat().st_mode
        self._held: Entries = {}
        self._stamps: dict[str, Stamp | None] = {}
        self._seen: tuple[dict[str, Stamp], dict[str, int]] | None = None
        """The scan of a capture. That ends a loan, so the next reset need not scan again."""

    def reset(self, files: Entries, empty: Collection[str]) -> None:
        """Hold these files and these empty folders, and nothing that an earlier borrower left."""
        for stray in self.home.iterdir():
            if stray != self.path or stray.is_symlink():
                remove(stray)
        self.path.mkdir(exist_ok=True)
        (found, folders), self._seen = self._seen or self._scan(), None
        empty = [path for path in empty if files.keys().isdisjoint([path, *parents(path)])]
        wanted = {path.rpartition("/")[0] for path in files}.union(empty, [""])
        wanted.update(*map(parents, wanted))
        for path, mode in folders.items():
            if mode != self._folder_mode:
                (self.path / path).chmod(self._folder_mode)
        stale = differing(found, self._stamps) | differing(files, self._held)
        for path in [*(stale & found.keys()), *(folders.keys() - wanted)]:
            remove(self.path / path)
        due = {path: files[path] for path in stale if path in files}
        self._git.check_out(due, self.path)
        for path in set(empty) - folders.keys():
            (self.path / path).mkdir(parents=True, exist_ok=True)

        # A file that was written within this tick of the disk's clock could change again and keep its stamp.
        os.utime(self.home)
        now = self.home.stat().st_mtime_ns
        for path in stale:
            self._stamps.pop(path, None)
        for path in due:
            stat = os.lstat(f"{self.path}/{path}")
            stamp = stat.st_ctime_ns, stat.st_mtime_ns, stat.st_size, stat.st_mode
            self._stamps[path] = stamp if max(stamp[:2]) < now else None
        self._held = files

    def capture(self, extras: Entries) -> Entries:
        """The files that it holds now, less what is ignored. It takes the `extras` to be as they were."""
        found, _ = self._seen = self._scan()
        stale = differing(found, self._stamps)
        stale = {path for path in stale if not is_private(path) and extras.keys().isdisjoint([path, *parents(path)])}
        touched = {path for path in stale if path in found and (S_ISREG(found[path][3]) or S_ISLNK(found[path][3]))}
        touched -= self._ignoring.among(touched.difference(self._held))
        if len(touched) > MAX_FILES or sum(found[path][2] for path in touched) > MAX_BYTES:
            raise WorkdirError(f"The attempt wrote over {MAX_FILES:,} files or {MAX_BYTES // 10**6:,} MB.")
        files = dict(self._held)
        for path in [*stale, *extras]:
            files.pop(path, None)
        return files | self._git.add(touched, self.path)

    def _scan(self) -> tuple[dict[str, Stamp], dict[str, int]]:
        """Every file's stamp and every folder's mode. This is most of what a branch costs."""
        files, folders, waiting = {}, {"": self.path.stat().st_mode}, [""]
        while waiting:
            prefix = waiting.pop()
            with os.scandir(f"{self.path}/{prefix}") as entries:
                for entry in entries:
                    stat = entry.stat(follow_symlinks=False)
                    if entry.is_dir(follow_symlinks=False):
                        folders[prefix + entry.name] = stat.st_mode
                        waiting.append(f"{prefix}{entry.name}/")
                    else:
                        files[prefix + entry.name] = stat.st_ctime_ns, stat.st_mtime_ns, stat.st_size, stat.st_mode
        return files, folders


def differing(one: Mapping[str, Any], other: Mapping[str, Any]) -> set[str]:
    """The paths that only one has, or for which they have different values."""
    return {path for path, _ in one.items() ^ other.items()}
