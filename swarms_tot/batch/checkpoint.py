"""The checkpoint of a batch: the journals of all its searches, in one file."""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

from swarms_tot.calls.meter import Meter
from swarms_tot.storage.sharing import SharedByPath
from swarms_tot.storage.store import JournalStore, Store, digest
from swarms_tot.tree import Budget

_files = SharedByPath(lambda path: Store(path, "batch checkpoint"))


class Section(JournalStore):
    """One search's part of the file. It can be sent to another process on this machine."""

    def __init__(self, path: str, prefix: str, files: tuple[str, ...]) -> None:
        self.path, self.prefix, self.files = path, prefix, files
        self._held = ExitStack()

    def read_all(self) -> dict[str, Any]:
        return self._held.enter_context(_files.use(self.path)).read_under(self.prefix)

    def put(self, entries: Mapping[str, Any]) -> None:
        with _files.use(self.path) as store:
            store.put({self.prefix + key: value for key, value in entries.items()})

    def close(self) -> None:
        self._held.close()

    def get(self, key: str) -> Any:
        with _files.use(self.path) as store:
            return store.get(self.prefix + key)

    def meter(self) -> Meter:
        """What the search has spent, by its last write."""
        meter = Meter(Budget())
        if snapshot := self.get("meter"):
            meter.restore(snapshot)
        return meter


class BatchCheckpoint:
    def __init__(self, path: str, store: Store, beside: tuple[str, ...]) -> None:
        self._path, self._store = path, store
        self._files = (path, f"{path}-wal", f"{path}-shm", *beside)

    @classmethod
    @contextmanager
    def open(cls, path: str | os.PathLike[str], *beside: str) -> Iterator["BatchCheckpoint"]:
        """`beside` are the other files that the batch writes."""
        real = os.path.realpath(os.path.expanduser(path))
        with _files.use(real) as store:
            yield cls(real, store, beside)

    @property
    def is_empty(self) -> bool:
        return self._store.is_empty()

    def section(self, label: str, task: object, fingerprint: Mapping[str, str]) -> Section:
        """With another text or fingerprint, a task starts afresh."""
        return Section(self._path, f"{_short(label)}/{_short(task, fingerprint)}/", self._files)

    def drop(self, label: str) -> None:
        self._store.drop_under(f"{_short(label)}/")


def _short(*parts: Any) -> str:
    return digest(*parts)[:20]
