"""A versioned SQLite file of JSON values, under both the cache and the checkpoint."""

import hashlib
import json
import os
import sqlite3
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from swarms_tot.errors import CacheError, CheckpointError, FormatError

FORMAT_VERSION = 2
"""In version 1, replies are keyed on their wording. Such a file keeps its version, and is given new keys too."""

_APPLICATION_IDS = {"cache": 0x546F5463, "checkpoint": 0x546F546B}  # "ToTc" and "ToTk"
_LOCK_WAIT_SECONDS = {"cache": 30, "checkpoint": 0.5}


def digest(*parts: Any) -> str:
    """A key that stands for some JSON values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=repr).encode()).hexdigest()


class Store:
    """Each write is one transaction, so a kill at any moment leaves the last whole state.

    A cache is shared by any number of processes. A checkpoint is held by one search at a time.
    """

    def __init__(self, path: str | os.PathLike[str], kind: Literal["cache", "checkpoint"]) -> None:
        self.version = FORMAT_VERSION
        self.path, self.kind = Path(os.path.expanduser(path)).absolute(), kind
        with self._explained():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._db = sqlite3.connect(self.path, timeout=_LOCK_WAIT_SECONDS[kind], isolation_level=None)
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
            stray_byte = self.path.stat().st_size == 1  # SQLite would take such a file for a new database.
        with self._transaction():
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

    def put(self, entries: Mapping[str, Any]) -> None:
        texts = {key: json.dumps(value) for key, value in entries.items()}
        with self._transaction():
            rows = [(key, text, _checksum(key, text)) for key, text in texts.items()]
            self._db.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", rows)

    def close(self) -> None:
        self._db.close()

    def error(self, complaint: str) -> FormatError:
        return (CacheError if self.kind == "cache" else CheckpointError)(f"The {self.kind} {self.path} {complaint}")

    def damaged(self) -> FormatError:
        return self.error(f"is damaged, or is not a swarms-tot {self.kind}. Move it away to start afresh.")

    def _ask(self, query: str) -> Any:
        return self._db.execute(query).fetchone()[0]

    def _decode(self, key: str, text: str, checksum: int) -> Any:
        if _checksum(key, text) != checksum:
            raise self.damaged()
        return json.loads(text)

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._explained():
            self._db.execute("BEGIN IMMEDIATE")
            with self._db:
                yield

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, UnicodeError) as error:
            code = getattr(error, "sqlite_errorname", None) or ""
            if code.startswith("SQLITE_BUSY"):
                raise self.error("is in use by another search. Wait for it, or give another path.") from None
            if isinstance(error, OSError) or code.startswith(_FILE_TROUBLE):
                raise self.error(f"cannot be written: {error}. Check the path, its rights and the disk.") from None
            raise self.damaged() from None


class MemoryStore:
    """A checkpoint that writes no file, and can travel to another worker."""

    version = FORMAT_VERSION

    def __init__(self, earlier: "MemoryStore | None" = None) -> None:
        self._entries: dict[str, Any] = earlier.read_all() if earlier else {}

    def read_all(self) -> dict[str, Any]:
        return dict(self._entries)

    def put(self, entries: Mapping[str, Any]) -> None:
        self._entries |= entries

    def close(self) -> None:
        """Nothing is held open."""

    def error(self, complaint: str) -> FormatError:
        return CheckpointError(f"The checkpoint {complaint}")


_FILE_TROUBLE = ("SQLITE_CANTOPEN", "SQLITE_FULL", "SQLITE_IOERR", "SQLITE_PERM", "SQLITE_READONLY")


def _checksum(key: str, text: str) -> int:
    return zlib.crc32(f"{key}{text}".encode())
