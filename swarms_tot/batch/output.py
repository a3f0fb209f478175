"""A batch's output: one result a line, appended as each finishes, and safe against a kill at any moment."""

import json
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from swarms_tot.batch.fingerprint import Fingerprint
from swarms_tot.batch.scratch import scratch_database
from swarms_tot.errors import FormatError
from swarms_tot.files import atomic_write, keep_a_copy
from swarms_tot.result import FORMAT_VERSION
from swarms_tot.storage.store import digest
from swarms_tot.text import storable

FINISHED = ("verified", "solved", "unsolved")
"""The outcomes that are not done again."""

_OPENING = f'{{"format_version": {FORMAT_VERSION}, "id": "'.encode()
"""How every line that we write begins."""


class Output:
    """A task that is done again is appended too. Its old line goes when the file closes, so none is lost meanwhile.

    A torn last line is dropped, and the line of a task that has left the list stays. A file that holds anything else
    is refused and left untouched. Every line is also kept apart, since an editor may replace the file during a run.
    """

    def __init__(self, path: Path) -> None:
        self._path, self._appended, self._as_left = path, 0, _state(path)
        self._db = scratch_database("lines (id TEXT UNIQUE, task TEXT, outcome TEXT, fingerprint TEXT, line BLOB)")

    @classmethod
    @contextmanager
    def open(cls, path: Path) -> Iterator["Output"]:
        output = cls(path)
        with closing(output._db):
            output._read()
            try:
                yield output
            finally:
                output._restore()
                if output._appended > output._db.execute("SELECT count(*) FROM lines").fetchone()[0]:
                    output._rewrite()

    def find(self, label: str, task: str) -> tuple[str, Fingerprint | None]:
        """How the task ended and under what settings, if it has a line for this very text."""
        found = self._db.execute(
            "SELECT outcome, fingerprint FROM lines WHERE id = ? AND task = ?", (label, digest(storable(task)))
        )
        return next(((outcome, json.loads(fingerprint)) for outcome, fingerprint in found), ("missing", None))

    def latest(self, label: str) -> Any:
        """What its line holds."""
        (line,) = self._db.execute("SELECT line FROM lines WHERE id = ?", [label]).fetchone()
        return json.loads(zlib.decompress(line))

    def write(self, label: str, result: dict[str, Any], fingerprint: Fingerprint, row: dict[str, Any] | None) -> str:
        """Gives the outcome."""
        data = {"format_version": FORMAT_VERSION, "id": label, **result, "settings": fingerprint}
        data |= {"row": row} if row else {}
        line = json.dumps(data).encode() + b"\n"
        self._restore()
        self._note(data, line)
        inode, size, _ = self._as_left
        try:
            with self._path.open("ab") as file:
                file.write(line)
        except BaseException:  # A torn line is no edit of the user's, and the next run drops it.
            self._as_left = _state(self._path)
            raise
        self._as_left = inode, size + len(line), _state(self._path)[2]
        return _outcome(data)

    def _read(self) -> None:
        """Nothing is changed until every line has proved to be ours."""
        with self._path.open("a+b") as file:
            file.seek(0)
            start, line = 0, b"\n"
            for number, line in enumerate(file, 1):
                if (data := _parsed(line)) is not None:
                    self._note(data, line)
                elif _is_torn(line, after_ours=self._appended > 0):
                    file.truncate(start)
                    break
                elif line.strip():
                    raise FormatError(
                        f"{self._path} is not a batch's output that this version can add to (see line {number}), "
                        "and was left as it is. Give another path, or remove that line."
                    )
                start += len(line)
            else:
                file.write(b"" if line.endswith(b"\n") else b"\n")
        self._as_left = _state(self._path)

    def _note(self, data: dict[str, Any], line: bytes) -> None:
        self._appended += 1
        self._db.execute("INSERT OR REPLACE INTO lines VALUES (?, ?, ?, ?, ?)", _columns(data, line))

    def _restore(self) -> None:
        """If the file has been replaced, edited or deleted, put back what it lacks, and keep its edits."""
        if _state(self._path) == self._as_left:
            return
        is_foreign = False
        with suppress(FileNotFoundError), self._path.open("rb") as file:
            for line in filter(bytes.strip, file):
                if (data := _parsed(line)) is None:
                    is_foreign = True
                    continue
                self._db.execute(  # An editor's copy may still hold the line of a task that has been done again.
                    "INSERT INTO lines VALUES (?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET line = excluded.line "
                    "WHERE (task, outcome, fingerprint) = (excluded.task, excluded.outcome, excluded.fingerprint)",
                    _columns(data, line),
                )
        if is_foreign:
            keep_a_copy(self._path)
        self._rewrite()

    def _rewrite(self) -> None:
        with atomic_write(self._path) as file:
            lines = self._db.execute("SELECT line FROM lines ORDER BY rowid")
            file.writelines(zlib.decompress(line) for (line,) in lines)
        self._as_left = _state(self._path)


def is_output(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_OPENING)) == _OPENING


def _state(path: Path) -> tuple[int, int, int]:
    with suppress(FileNotFoundError):
        found = path.stat()
        return found.st_ino, found.st_size, found.st_mtime_ns
    return 0, 0, 0


def _columns(data: dict[str, Any], line: bytes) -> tuple[object, ...]:
    fingerprint = json.dumps(data["settings"] if isinstance(data.get("settings"), dict) else None)
    packed = zlib.compress(line.rstrip(b"\r\n") + b"\n", 1)
    return storable(data["id"]), digest(storable(data["task"])), _outcome(data), fingerprint, packed


def _parsed(line: bytes) -> dict[str, Any] | None:
    with suppress(ValueError, RecursionError):
        match data := json.loads(line):
            case {"format_version": int(version), "id": str(), "task": str(), "stop_reason": str(), "tree": dict()}:
                return dict(data) if version <= FORMAT_VERSION else None
    return None


def _is_torn(line: bytes, after_ours: bool) -> bool:
    """Whether it is the beginning of a line of ours. After a power cut, zeros can stand for what was not written."""
    written = line.rstrip(b"\0") if after_ours else line
    if line.endswith(b"\n") or not _OPENING.startswith(written[: len(_OPENING)]):
        return False
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return True
    return False


def _outcome(data: dict[str, Any]) -> str:
    if data["stop_reason"] == "error":
        return "failed"
    if data.get("error"):
        return "cut short"
    return "verified" if data.get("verified") else "solved" if data.get("solved") else "unsolved"
