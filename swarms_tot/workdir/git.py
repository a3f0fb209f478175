"""A private git repository in a temporary folder, which keeps bytes exactly as they are."""

import os
import shutil
import subprocess
import threading
import uuid
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from stat import S_ISREG, S_IXUSR

from swarms_tot.errors import SettingsError, WorkdirError
from swarms_tot.temporary import WatchedFolder, remove
from swarms_tot.text import one_line
from swarms_tot.workdir.diffs import EXECUTABLE, FILE, LINK, Content

Entries = dict[str, str]
"""For each path, its mode and the id of its blob, with a space between them."""

_RECENT_FILES, _RECENT_BYTES = 256, 100_000
_POSIX = str(os.name == "posix").lower()
_CONFIG = f"""
[core]
compression = 0
fsync = none
fileMode = {_POSIX}
ignoreCase = false
protectNTFS = {str(os.name == "nt").lower()}
attributesFile =
excludesFile =
"""
# These outrank every `.gitattributes`.
_ATTRIBUTES = "* -text -eol -filter -ident -working-tree-encoding\n"


class Git:
    """Runs git on the repository, with none of the user's settings. Safe to use from several threads."""

    def __init__(self) -> None:
        if shutil.which("git") is None:
            raise SettingsError("workdir needs the program git, which is not on the PATH. Install git.")
        self._home = WatchedFolder("swarms-tot-")
        self.root = self._home.path
        self.directory = self.root / "git"
        self.closed = False
        self.sizes: dict[str, int] = {}
        """Of every entry that has been stored."""
        self._recent: dict[str, Content] = {}
        """Starting git costs more than all else that a branch does with a file, so small ones are also kept here."""
        self._running: set[subprocess.Popen[bytes]] = set()
        self._lock = threading.Lock()

    def create(self) -> None:
        self.run("init", "--bare", "--quiet", "--template=")
        with open(self.directory / "config", "a", encoding="utf-8") as config:
            config.write(_CONFIG)
        (self.directory / "info").mkdir(exist_ok=True)
        (self.directory / "info/attributes").write_text(_ATTRIBUTES, "utf-8")

    def run(
        self, *args: str, feed: bytes = b"", folder: Path | None = None, index: Path | None = None, fine: int = 0
    ) -> bytes:
        """What a command prints. `folder` is its work tree, and `fine` a further exit code that is no failure."""
        settings = {"GIT_DIR": self.directory, "GIT_WORK_TREE": folder, "GIT_INDEX_FILE": index}
        settings |= {"HOME": self.root, "XDG_CONFIG_HOME": self.root}
        env = {name: str(value) for name, value in settings.items() if value}
        code, output, errors = self._spawn(args, feed, folder or self.root, env | {"GIT_CONFIG_NOSYSTEM": "1"})
        if code not in (0, fine):
            raise WorkdirError(f"workdir: git {args[0]} failed. {one_line(errors.decode(errors='replace'), 400)}")
        return output

    def ask_user(self, folder: Path, *args: str, strict: bool = False) -> bytes:
        """What a command that only reads prints in the user's own repository. Nothing if there is none.

        With `strict`, a repository that git will not read is an error.
        """
        env = {name: value for name, value in os.environ.items() if name.startswith("GIT_CONFIG_")}
        options = ("-c", "core.fsmonitor=", "--no-optional-locks")
        code, output, errors = self._spawn((*options, *args), b"", folder, env | {"LC_ALL": "C"})
        if code and strict and b"not a git repository" not in errors:
            raise SettingsError(f"workdir: git cannot read {folder}. {one_line(errors.decode(errors='replace'), 600)}")
        return b"" if code else output

    def add(self, paths: Collection[str], folder: Path) -> Entries:
        """Store these files of a folder."""
        if not paths:
            return {}
        if len(paths) == 1:  # The usual edit, which so takes one start of git and is at hand afterwards.
            (path,) = paths
            stat = (folder / path).lstat()
            if S_ISREG(stat.st_mode) and stat.st_size <= _RECENT_BYTES:  # A large one is never held in memory.
                kind = EXECUTABLE if stat.st_mode & S_IXUSR and os.name == "posix" else FILE
                return {path: self.put(Content(kind, (folder / path).read_bytes()))}
        feed = joined(sorted(paths))
        with self.index({}) as index:  # With --remove, a file may have gone meanwhile, as a database's journal does.
            self.run("update-index", "--add", "--remove", "-z", "--stdin", feed=feed, folder=folder, index=index)
            rows = (row.split("\t", 1) for row in split(self.run("ls-files", "--stage", "-z", index=index)))
            entries = {path: entry.removesuffix(" 0") for entry, path in rows}
        self.sizes.update({entry: os.lstat(f"{folder}/{path}").st_size for path, entry in entries.items()})
        return entries

    def put(self, content: Content) -> str:
        """Store one file, and give its entry."""
        blob = self.run("hash-object", "-w", "--no-filters", "--stdin", feed=content.data)
        entry = f"{content.mode} {blob.decode().strip()}"
        self.sizes[entry] = len(content.data)
        self._note({entry: content})
        return entry

    def read(self, entries: Collection[str]) -> dict[str, Content]:
        contents = {entry: content for entry in entries if (content := self._recent.get(entry))}
        if missing := [entry for entry in entries if entry not in contents]:
            feed = "\n".join(entry.split()[1] for entry in missing).encode()
            output, end = self.run("cat-file", "--batch=%(objectsize)", feed=feed), -1
            for entry in missing:
                start = output.index(b"\n", end + 1) + 1
                end = start + int(output[end + 1 : start])
                contents[entry] = Content(entry.split()[0], output[start:end])
            self._note(contents)
        return contents

    def _note(self, contents: dict[str, Content]) -> None:
        small = {entry: content for entry, content in contents.items() if len(content.data) <= _RECENT_BYTES}
        self._recent = dict([*self._recent.items(), *small.items()][-_RECENT_FILES:])

    def check_out(self, entries: Entries, folder: Path) -> None:
        """Write stored files into a folder."""
        recent = self._recent
        if all(entry in recent and recent[entry].mode != LINK for entry in entries.values()):
            for path, entry in entries.items():
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / path).touch(0o777 if recent[entry].mode == EXECUTABLE else 0o666, exist_ok=False)
                (folder / path).write_bytes(recent[entry].data)
        else:
            with self.index(entries) as index:
                self.run("checkout-index", "--all", folder=folder, index=index)

    @contextmanager
    def index(self, entries: Entries) -> Iterator[Path]:
        """An index for one job. One that listed every file would cost more to write than the job does."""
        index = self.root / uuid.uuid4().hex
        try:
            if entries:
                feed = joined(f"{entries[path]}\t{path}" for path in sorted(entries))
                self.run("update-index", "-z", "--index-info", feed=feed, index=index)
            yield index
        finally:
            remove(index)

    def close(self) -> None:
        with self._lock:
            self.closed = True
            running = list(self._running)
        for process in running:
            process.kill()
            process.wait()
        self._home.close()

    def _spawn(self, args: tuple[str, ...], feed: bytes, cwd: Path, env: dict[str, str]) -> tuple[int, bytes, bytes]:
        env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")} | env
        pipe = subprocess.PIPE
        with self._lock:
            if self.closed:
                raise WorkdirError("workdir: the search has ended, and its copies are gone.")
            # In a session of its own, so that Ctrl-C reaches the search alone.
            process = subprocess.Popen(
                ["git", *args], stdin=pipe, stdout=pipe, stderr=pipe, cwd=cwd, env=env, start_new_session=True
            )
            self._running.add(process)
        output, errors = process.communicate(feed)
        with self._lock:
            self._running.discard(process)
        return process.returncode, output, errors


def joined(paths: Iterable[str]) -> bytes:
    """Paths as git reads them with `-z`."""
    return os.fsencode("".join(f"{path}\0" for path in paths))


def split(output: bytes) -> list[str]:
    """The fields that git wrote with `-z`."""
    return os.fsdecode(output).split("\0")[:-1]
