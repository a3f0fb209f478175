"""A batch's output: one result a line, appended as each finishes, and safe against a kill at any moment."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from filelock import FileLock, Timeout

from swarms_tot.batch.fingerprint import Fingerprint
from swarms_tot.batch.scratch import scratch_database
from swarms_tot.errors import FormatError
from swarms_tot.result import FORMAT_VERSION, TreeOfThoughtsResult
from swarms_tot.text import storable

FINISHED = ("verified", "solved", "unsolved")
"""The outcomes that are not done again."""

_OPENING = f'{{"format_version": {FORMAT_VERSION}, "id": "'.encode()
"""How every line that we write begins."""


class Output:
    """A task that is done again is appended too. Its old line goes when the file closes, so none is lost meanwhile.

    A torn last line is dropped, and the line of a task that has left the list stays. A file that holds anything else,
    or that another batch is writing to, is refused and left untouched.
    """

    def __init__(self, path: Path, file: BinaryIO) -> None:
        self._path, self._file = path, file
        self._db = scratch_database(
            "lines (id TEXT PRIMARY KEY, start INT, task BLOB, outcome TEXT, fingerprint TEXT) WITHOUT ROWID"
        )
        self._written = 0

    @classmethod
    @contextmanager
    def open(cls, path: Path) -> Iterator["Output"]:
        path = path.resolve()
        with ExitStack() as stack:
            stack.enter_context(_locked(path))
            output = cls(path, stack.enter_context(path.open("a+b")))
            stack.enter_context(closing(output._db))
            output._read()
            stack.callback(output._drop_old_lines)
            yield output

    @property
    def count(self) -> int:
        """How many ids have a line."""
        return int(self._db.execute("SELECT count(*) FROM lines").fetchone()[0])

    def find(self, label: str, task: str) -> tuple[str, Fingerprint | None]:
        """How the task ended and under what settings, if it has a line for this very text."""
        found = self._db.execute(
            "SELECT outcome, fingerprint FROM lines WHERE id = ? AND task = ?", (label, _digest(task))
        )
        return next(((outcome, json.loads(fingerprint)) for outcome, fingerprint in found), ("missing", None))

    def result(self, label: str) -> TreeOfThoughtsResult:
        """From its latest line."""
        (start,) = self._db.execute("SELECT start FROM lines WHERE id = ?", [label]).fetchone()
        self._file.seek(start)
        return TreeOfThoughtsResult.from_dict(json.loads(self._file.readline()))

    def write(
        self, label: str, result: TreeOfThoughtsResult, fingerprint: Fingerprint, row: dict[str, Any] | None = None
    ) -> str:
        """Gives the outcome."""
        data = {"format_version": FORMAT_VERSION, "id": label, **result.to_dict(), "settings": fingerprint}
        data |= {"row": row} if row else {}
        start = self._file.seek(0, os.SEEK_END)
        self._file.write(json.dumps(data).encode() + b"\n")
        self._file.flush()
        return self._note(data, start)

    def _read(self) -> None:
        """Nothing is changed until every line has proved to be ours."""
        self._file.seek(0)
        start, line = 0, b"\n"
        for number, line in enumerate(self._file, 1):
            if (data := _parsed(line)) is not None:
                self._note(data, start)
            elif _is_torn(line, after_ours=self._written > 0):
                self._file.truncate(start)
                return
            elif line.strip():
                raise FormatError(
                    f"{self._path} is not a batch's output that this version can add to (see line {number}), "
                    "and was left as it is. Give another path, or remove that line."
                )
            start += len(line)
        if not line.endswith(b"\n"):
            self._file.write(b"\n")

    def _note(self, data: dict[str, Any], start: int) -> str:
        outcome = _outcome(data)
        fingerprint = data["settings"] if isinstance(data.get("settings"), dict) else None
        row = storable(data["id"]), start, _digest(data["task"]), outcome, json.dumps(fingerprint)
        self._written += 1
        self._db.execute("INSERT OR REPLACE INTO lines VALUES (?, ?, ?, ?, ?)", row)
        return outcome

    def _drop_old_lines(self) -> None:
        if self._written == self.count:
            return
        fresh = self._path.with_name(f"{self._path.name}.part")
        try:
            with fresh.open("wb") as file:
                for (start,) in self._db.execute("SELECT start FROM lines ORDER BY start"):
                    self._file.seek(start)
                    file.write(self._file.readline())
                file.flush()
                os.fsync(file.fileno())
            shutil.copymode(self._path, fresh)
            self._file.close()  # Windows replaces no open file.
            fresh.replace(self._path)
        finally:
            fresh.unlink(missing_ok=True)


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """The system frees the lock when its process dies. It is a file apart, since the output itself gets replaced."""
    name = path.with_name(f"{path.name}.lock")
    try:
        held = FileLock(name).acquire(timeout=0)
    except Timeout:
        raise FormatError(f"Another batch is writing to {path}. Wait for it, or give another path.") from None
    with held:
        try:
            yield
        finally:
            with suppress(OSError):
                name.unlink()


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


def _digest(task: str) -> bytes:
    return hashlib.sha256(storable(task).encode()).digest()[:16]
