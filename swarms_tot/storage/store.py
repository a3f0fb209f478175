"""A versioned SQLite file of JSON values, under both the cache and the checkpoint."""

import hashlib
import json
import os
import sqlite3
import threading
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, Literal

from swarms_tot.errors import CacheError, CheckpointError, FormatError

FORMAT_VERSION = 3
"""A file keeps the version that it was made with, and is given entries of the newest kind too."""

_APPLICATION_IDS = {"cache": 0x546F5463, "checkpoint": 0x546F546B, "batch checkpoint": 0x546F5462}
"""In ASCII, "ToTc", "ToTk" and "ToTb"."""
_LOCK_WAIT_SECONDS = {"cache": 10, "checkpoint": 0.5, "batch checkpoint": 30}

_ROWS_AT_ONCE = 333
"""An old SQLite takes 999 parameters."""
_PASSING_TROUBLE = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY")
_FILE_TROUBLE = ("SQLITE_CANTOPEN", "SQLITE_PERM", *_PASSING_TROUBLE)


def digest(*parts: Any) -> str:
    """A key that stands for some JSON values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=repr).encode()).hexdigest()


class CacheUnavailableError(CacheError):
    """The cache is only locked, full or read-only, so a search can go on without it."""


class JournalStore(ABC):
    """Where a search keeps its journal. The methods may block."""

    version = FORMAT_VERSION
    files: tuple[str, ...] = ()
    """Those that change while a search runs, and so are no part of its `workdir`."""

    @abstractmethod
    def read_all(self) -> dict[str, Any]: ...

    @abstractmethod
    def put(self, entries: Mapping[str, Any]) -> None: ...

    def close(self) -> None:  # noqa: B027 - optional
        """Let go of what is held open."""

    def error(self, complaint: str) -> FormatError:
        return CheckpointError(f"The checkpoint {complaint}")


class Store(JournalStore):
    """Each write is one transaction, so a kill at any moment leaves the last whole state.

    A cache, or a batch's checkpoint, is shared by any threads and processes.
    A checkpoint is held by one search at a time. A batch's is in write-ahead mode, so it must be on a local disk,
    and a power cut may lose its last writes.
    """

    def __init__(self, path: str | os.PathLike[str], kind: Literal["cache", "checkpoint", "batch checkpoint"]) -> None:
        self._lock = threading.RLock()
        self.path, self.kind = Path(os.path.expanduser(path)).absolute(), kind
        with self._explained():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._db = sqlite3.connect(
                self.path, timeout=_LOCK_WAIT_SECONDS[kind], isolation_level=None, check_same_thread=False
            )
        try:
            self._open()
        except BaseException:
            self.close()
            raise

    def _open(self) -> None:
        with self._explained():
            self._db.execute("PRAGMA synchronous = NORMAL")
            if self.kind == "checkpoint":
                self._db.execute("PRAGMA locking_mode = EXCLUSIVE")
            size = self.path.stat().st_size
        stray_byte = size == 1  # SQLite would take such a file for a new database.
        with self._transaction(writes=self.kind == "checkpoint" or not size):
            found = self._ask("PRAGMA application_id")
            if not stray_byte and not found and not self._ask("SELECT count(*) FROM sqlite_master"):
                self._db.execute(f"PRAGMA application_id = {_APPLICATION_IDS[self.kind]}")
                self._db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
                self._db.execute("CREATE TABLE entries (key TEXT PRIMARY KEY, value TEXT, checksum INTEGER)")
            elif found != _APPLICATION_IDS[self.kind]:
                raise self.error(f"is not a swarms-tot {self.kind}. Give another path.")
            self.version = self._ask("PRAGMA user_version")
            if self.version > FORMAT_VERSION:
                raise self.error(
                    f"has format version {self.version}, and this swarms-tot reads up to {FORMAT_VERSION}. "
                    "Upgrade swarms-tot to use it."
                )
        if self.kind == "batch checkpoint":  # Many searches write to it, and so none waits for the disk.
            with self._explained():
                self._db.execute("PRAGMA journal_mode = WAL")

    def get(self, key: str) -> Any:
        """The value, or None."""
        with self._explained():
            row = self._db.execute("SELECT key, value, checksum FROM entries WHERE key = ?", [key]).fetchone()
            return row and self._decode(*row)

    def read_all(self) -> dict[str, Any]:
        with self._explained():
            if self._ask("PRAGMA integrity_check") != "ok":
                raise self.damaged()
            rows = self._db.execute("SELECT key, value, checksum FROM entries")
            return {row[0]: self._decode(*row) for row in rows}

    def read_under(self, prefix: str) -> dict[str, Any]:
        with self._explained():
            query = "SELECT key, value, checksum FROM entries WHERE key BETWEEN ? AND ?"
            rows = self._db.execute(query, [prefix, f"{prefix}~"])
            return {row[0].removeprefix(prefix): self._decode(*row) for row in rows}

    def drop_under(self, prefix: str) -> None:
        with self._transaction():
            self._db.execute("DELETE FROM entries WHERE key BETWEEN ? AND ?", [prefix, f"{prefix}~"])

    def is_empty(self) -> bool:
        with self._explained():
            return not self._ask("SELECT EXISTS (SELECT 1 FROM entries)")

    def put(self, entries: Mapping[str, Any]) -> None:
        texts = {key: json.dumps(value) for key, value in entries.items()}
        with self._transaction():
            rows = [(key, text, _checksum(key, text)) for key, text in texts.items()]
            # Not `executemany`, which beside a busy event loop waits for Python's lock again after each row.
            for start in range(0, len(rows), _ROWS_AT_ONCE):
                some = rows[start : start + _ROWS_AT_ONCE]
                places = ", ".join(["(?, ?, ?)"] * len(some))
                self._db.execute(f"INSERT OR REPLACE INTO entries VALUES {places}", [*chain(*some)])

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def error(self, complaint: str, may_pass: bool = False) -> FormatError:
        message = f"The {self.kind} {self.path} {complaint}"
        if self.kind != "cache":
            return CheckpointError(message)
        return CacheUnavailableError(message) if may_pass else CacheError(message)

    def damaged(self) -> FormatError:
        return self.error(f"is damaged, or is not a swarms-tot {self.kind}. Move it away to start afresh.")

    def _ask(self, query: str) -> Any:
        return self._db.execute(query).fetchone()[0]

    def _decode(self, key: str, text: str, checksum: int) -> Any:
        if _checksum(key, text) != checksum:
            raise self.damaged()
        return json.loads(text)

    @contextmanager
    def _transaction(self, writes: bool = True) -> Iterator[None]:
        with self._explained(), self._db:
            self._db.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
            yield

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except (sqlite3.Error, OSError, UnicodeError) as error:
            code = getattr(error, "sqlite_errorname", None) or ""
            if code.startswith("SQLITE_BUSY"):
                raise self.error("is in use by another search. Wait for it, or give another path.", True) from None
            if isinstance(error, OSError) or code.startswith(_FILE_TROUBLE):
                complaint = f"cannot be written: {error}. Check the path, its rights and the disk."
                raise self.error(complaint, code.startswith(_PASSING_TROUBLE)) from None
            raise self.damaged() from None


class MemoryStore(JournalStore):
    """A checkpoint that writes no file, and can travel to another worker."""

    def __init__(self, earlier: "MemoryStore | None" = None) -> None:
        self._entries: dict[str, Any] = earlier.read_all() if earlier else {}

    def read_all(self) -> dict[str, Any]:
        return dict(self._entries)

    def put(self, entries: Mapping[str, Any]) -> None:
        self._entries |= entries


def _checksum(key: str, text: str) -> int:
    return zlib.crc32(f"{key}{text}".encode())
