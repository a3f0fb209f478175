"""Sorts what is in the user's folder by how a copy gets it.

The project's files are versioned. Of what it ignores, installed dependencies are linked; caches and build output,
which checks write to, are left out; and the rest, such as generated sources, is copied while it is small, without the
secrets in it. A `.env` is left out unless git tracks it.
"""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path

from swarms_tot.errors import SettingsError
from swarms_tot.text import one_line
from swarms_tot.workdir.credentials import is_secret_file
from swarms_tot.workdir.git import Git, split
from swarms_tot.workdir.ignoring import CACHES, DEPENDENCIES, Ignoring
from swarms_tot.workdir.origin import Origin
from swarms_tot.workdir.paths import is_private, parents

MAX_FILES = 100_000
MAX_BYTES = 1_000_000_000
MAX_EXTRA_FILES = 2_000
MAX_EXTRA_BYTES = 100_000_000

_OUTPUT = {"build", "_build", "dist", "target", "out", "obj", "coverage", "htmlcov", ".next", ".gradle", ".cache"}
_KEY_STORES = {".ssh", ".aws", ".gnupg", ".netrc"}
_NODE_CACHES = {".cache", ".tmp", ".vite", ".vite-temp", ".vitest"}


class Survey:
    """All paths are relative to the folder, with forward slashes.

    Args:
        whole: Whether ignored files are all copied, build output too, and what cannot be read is passed over.
    """

    def __init__(
        self,
        git: Git,
        ignoring: Ignoring,
        folder: Path,
        link: Collection[str],
        leave_out: Collection[Path],
        whole: bool = False,
    ) -> None:
        self.files: list[str] = []
        """The project's own."""
        self.extras: list[str] = []
        """Ignored files that each copy gets, but whose changes are not kept."""
        self.links = {Path(path.strip("/")).as_posix(): str(folder / path.strip("/")) for path in link}
        """Where each link leads."""
        self.empty: list[str] = []
        """Folders with no file, which git cannot hold."""
        self.too_large: list[str] = []
        """Ignored paths that are left out for their size."""
        self.stand_ins: dict[str, bytes] = {}
        """Ignored files that hold secrets, as copies get them."""
        self.times: dict[str, int] = {}
        """When each file was last written."""
        self._folder, self._whole = folder, whole
        self._temporary = git.root.parent
        self._tracked: set[str] = set()
        self._left_behind: list[str] = []
        self._outside: list[str] = []
        for path, target in self.links.items():
            if path == "." or not os.path.exists(target):
                raise SettingsError(f"Workdir's link names {path!r}, which is no file or folder inside {folder}.")
        # With the files that SQLite and batches keep beside them.
        self._left_out = {
            f"{path}{end}" for path in leave_out for end in ("", "-wal", "-shm", "-journal", ".lock", ".part")
        }
        self._add_extras(self._walk(git, ignoring))
        self.origin = self._find_secrets()

    def make(self, place: Path) -> list[str]:
        """Write the links and the stand-ins under a folder, and give their paths."""
        for path in (paths := [*self.links, *self.stand_ins]):
            (place / path).parent.mkdir(parents=True, exist_ok=True)
            if path in self.links:
                (place / path).symlink_to(self.links[path])
            else:
                (place / path).write_bytes(self.stand_ins[path])
        return paths

    def _find_secrets(self) -> Origin:
        # A `node_modules` stands for its packages.
        targets = [re.sub(r"(?<=/node_modules)/.*", "", target) for target in [*self.links.values(), *self._outside]]
        origin = Origin(self._folder, (Path(target) for target in dict.fromkeys(targets) if os.path.isabs(target)))
        origin.withheld = {path for path in self._left_behind if os.path.isfile(self._folder / path)}
        for path in sorted(set(self.extras) - self._tracked):
            if (without := origin.learn(self._folder / path, path)) is not None:
                self.stand_ins[path] = without
        self.extras = [path for path in self.extras if path not in self.stand_ins]
        # These stay as they are: the user has linked them, or has not told git to ignore them.
        others = [path for path in [*self.files, *self.links] if path not in self._tracked and is_secret_file(path)]
        with_secrets = {
            path for path in [*origin.withheld, *others] if origin.learn(self._folder / path, path) is not None
        }
        origin.withheld.update(self.stand_ins)
        origin.private = origin.withheld | with_secrets
        return origin

    def _size(self, path: str, stat: os.stat_result) -> int:
        self.times[path] = stat.st_mtime_ns
        return stat.st_size

    def _too_large(self, paths: Collection[str]) -> SettingsError:
        sizes = Counter[str]()
        for path in paths:
            sizes.update(dict.fromkeys([*parents(path), path], 4096 + (self._folder / path).lstat().st_size))
        half = max(sizes.values(), default=0) / 2
        largest = max(
            (path for path in sizes if sizes[path] > half), key=lambda p: (p.count("/"), sizes[p]), default="."
        )
        fix = (
            "Give checks.command a smaller folder=, or folder=None"
            if self._whole
            else "List what is large in .gitignore"
        )
        return SettingsError(
            f"{self._folder} holds over {MAX_FILES:,} files or {MAX_BYTES // 10**6:,} MB, which is too much to copy. "
            f"Its largest part is {one_line(largest, 200)}. {fix}."
        )

    def _walk(self, git: Git, ignoring: Ignoring) -> list[str]:
        """Finds the project's files, a level at a time, and gives the ignored paths that are yet to be sorted."""
        tracked = self._tracked
        others, level, size, folders = [], [""], 0, 0
        while level:
            entries: dict[str, os.DirEntry[str]] = {}
            for prefix in level:
                if not prefix or os.path.lexists(self._folder / prefix / ".git"):
                    for path in split(git.ask_user(self._folder / prefix, "ls-files", "-z", strict=not self._whole)):
                        tracked.update([prefix + path, *parents(prefix + path)])
                entries |= self._entries(prefix)
            ignored = ignoring.among(entries.keys() - tracked)
            level = []
            for path, entry in entries.items():
                if path not in tracked and (path in ignored or _is_environment(entry)):
                    others += self._sort_ignored(path, entry)
                elif is_private(entry.name):  # Tests may need one that is committed, but no attempt may change it.
                    others.append(path)
                elif entry.is_symlink() and (target := self._from_a_copy(entry)):
                    self.links[path] = target
                elif entry.is_dir(follow_symlinks=False):
                    level.append(f"{path}/")
                else:
                    self.files.append(path)
                    size += self._size(path, entry.stat(follow_symlinks=False))
            folders += len(level)
            if max(len(self.files), folders) > MAX_FILES or size > MAX_BYTES:
                raise self._too_large(self.files)
        return others

    def _entries(self, prefix: str) -> dict[str, os.DirEntry[str]]:
        with os.scandir(self._folder / prefix) as found:
            entries = {prefix + entry.name: entry for entry in found if not self._is_left_out(entry)}
        if prefix and not entries:
            self.empty.append(prefix[:-1])
        kept = {}
        for path, entry in entries.items():
            if path in self.links or not (entry.is_symlink() or entry.is_file() or entry.is_dir()):
                continue
            is_kept_back = is_private(entry.name) or entry.name in _KEY_STORES
            if is_kept_back and path not in self._tracked and not _is_environment(entry):
                self._left_behind += [] if entry.name in (".git", *_KEY_STORES) else [path]
            elif not self._whole or entry.is_symlink() or os.access(entry, os.R_OK):
                kept[path] = entry
        return kept

    def _is_left_out(self, entry: os.DirEntry[str]) -> bool:
        """The temporary folder may lie in the project, with the copies of other checks in it."""
        is_ours = entry.name.startswith("swarms-tot-") and Path(entry.path).parent == self._temporary
        return is_ours or entry.path in self._left_out

    def _from_a_copy(self, link: os.DirEntry[str]) -> str | None:
        """Where a link must lead, if from a copy it would lead back to the user's folder, or nowhere."""
        target, above = os.readlink(link), os.path.dirname(link)
        if os.path.isabs(target):
            real = Path(os.path.realpath(link))
            self._outside += [] if real.is_relative_to(self._folder) else [target]
            return os.path.relpath(real, above) if real.is_relative_to(self._folder) else None
        place = Path(os.path.normpath(os.path.join(above, target)))
        return str(place) if os.path.exists(place) and not place.is_relative_to(self._folder) else None

    def _sort_ignored(self, path: str, entry: os.DirEntry[str]) -> list[str]:
        if entry.name == "node_modules" and os.path.isdir(entry):
            self._link_packages(path)
        elif entry.name in DEPENDENCIES or _is_environment(entry):
            self.links[path] = entry.path
        elif not (_is_cache(entry) or (entry.name in _OUTPUT and not self._whole)):
            if not (entry.is_symlink() and (target := self._from_a_copy(entry))):
                return [path]
            self.links[path] = target
        return []

    def _link_packages(self, path: str) -> None:
        """One by one, as tools keep caches among them, and a workspace's packages lead back into the project."""
        for name in set(os.listdir(self._folder / path)) - _NODE_CACHES:
            package = self._folder / path / name
            real = Path(os.path.realpath(package))
            if name.startswith("@") and package.is_dir():
                self._link_packages(f"{path}/{name}")
            elif real.is_relative_to(self._folder) and "node_modules" not in real.relative_to(self._folder).parts:
                self.links[f"{path}/{name}"] = os.path.relpath(real, package.parent)
            else:
                self.links[f"{path}/{name}"] = str(package)
                self._outside += [] if real.is_relative_to(self._folder) else [str(real)]

    def _add_extras(self, paths: list[str]) -> None:
        """The smallest first, while they fit."""
        measured = []
        most, room = (MAX_FILES, MAX_BYTES) if self._whole else (MAX_EXTRA_FILES, MAX_EXTRA_BYTES)
        for path in paths:
            files, size = [], 0
            try:
                for file in self._files_under(path):
                    files.append(file)
                    size += self._size(file, (self._folder / file).lstat())
                    if len(files) > most:
                        break
            except OSError:  # Such as a container's data, which the user cannot read either.
                continue
            measured.append((size, path, files))
        for size, path, files in sorted(measured):
            if size <= room and len(self.extras) + len(files) <= most:
                self.extras += files
                room -= size
            elif self._whole:
                raise self._too_large([path])
            else:
                self.too_large.append(path)

    def _files_under(self, path: str) -> Iterator[str]:
        place = self._folder / path
        if place.is_symlink() or (place.is_file() and os.access(place, os.R_OK)):
            yield path
        elif place.is_dir():
            for inner, entry in self._entries(f"{path}/").items():
                if self._sort_ignored(inner, entry):
                    yield from self._files_under(inner)


def _is_environment(entry: os.DirEntry[str]) -> bool:
    marks = () if entry.is_file(follow_symlinks=False) else ("pyvenv.cfg", "conda-meta")
    return any(os.path.exists(f"{entry.path}/{mark}") for mark in marks)


def _is_cache(entry: os.DirEntry[str]) -> bool:
    return entry.name in CACHES or entry.name.endswith(".pyc") or os.path.exists(f"{entry.path}/CACHEDIR.TAG")
