"""The checkpoint: a journal of finished work.

A tree depends on nothing but its replies and, out of lockstep, their order. So a search resumes by running again
from the start, with each piece of work that the journal holds answered from it.
No strategy has any state to save.
"""

import asyncio
import os
import time
from collections.abc import Awaitable, Callable, Iterator
from itertools import count
from typing import Any

from swarms_tot.engine.meter import Meter
from swarms_tot.engine.store import JournalStore, MemoryStore, Store, digest
from swarms_tot.threads import CallQueue

FLUSH_SECONDS = 1.0


class Journal:
    """Until `open` is called it keeps nothing, and all work is done afresh."""

    def __init__(self, meter: Meter) -> None:
        self.on_new_work: Callable[[], None] = lambda: None
        self._meter = meter
        self._store: JournalStore | None = None
        self._queue = CallQueue()
        self._opened: JournalStore | None = None
        self._recorded: dict[str, Any] = {}
        self._unsaved: dict[str, Any] = {}
        self._saved_at = time.monotonic()
        self._ends = count()

    @property
    def is_open(self) -> bool:
        return self._store is not None

    async def open(
        self, kept: JournalStore | str | os.PathLike[str], search: dict[str, Any], defaults: dict[str, Any]
    ) -> None:
        """Start or resume the journal of the search that these JSON values describe.

        `defaults` stand for what an older checkpoint does not say. However this ends, call `close`.
        """
        ours = {name: digest(value) for name, value in search.items()}
        store, self._recorded = await asyncio.wrap_future(self._queue.submit(self._read, kept))
        if self._recorded and not {"search", "meter"} <= self._recorded.keys():
            raise store.error("is damaged. Move it away to start afresh.")
        theirs = {name: digest(value) for name, value in defaults.items()} | self._recorded.pop("search", ours)
        if changed := [name for name in theirs if theirs[name] != ours.get(name)]:
            raise store.error(
                f"belongs to another search: it differs in {', '.join(changed)}. "
                "Use the same task and settings, or give another path."
            )
        if "meter" in self._recorded:
            self._meter.restore(self._recorded.pop("meter"))
        self._store, self._unsaved = store, {"search": ours}

    async def once(self, key: tuple[Any, ...], work: Callable[[], Awaitable[Any]], *, paid: bool = True) -> Any:
        """The JSON value that the work gave before, or else gives now. None is not recorded.

        Paid work is on disk before this returns. Other work is saved about once a second.
        """
        if self._store is None:
            return await work()
        name = digest(*key)
        if name in self._recorded:
            return self._recorded[name]
        self.on_new_work()
        value = await work()
        if value is not None:
            self._unsaved[name] = value
            if paid or time.monotonic() - self._saved_at > FLUSH_SECONDS:
                await self.save()
        return value

    def under_old_key(self, key: Callable[[], tuple[Any, ...] | None]) -> Any:
        """What a checkpoint of version 1 holds under the key that it would have used, or None."""
        old = key() if self._store is not None and self._store.version == 1 else None
        return old and self._recorded.get(digest(*old))

    def recorded_order(self) -> Iterator[int]:
        """The numbers of the rounds that had ended, in the order in which they did."""
        for place in count():
            if (number := self._recorded.get(f"order {place}")) is None:
                return
            yield number

    def record_end(self, number: int) -> None:
        """It is saved with the next piece of paid work, which is the first that can depend on it."""
        if self._store is not None:
            self._unsaved[f"order {next(self._ends)}"] = number

    async def save(self) -> None:
        """Writes happen in the order asked, and go on even if this is cancelled."""
        if self._store is not None:
            entries = {**self._unsaved, "meter": self._meter.snapshot()}
            self._unsaved, self._saved_at = {}, time.monotonic()
            if isinstance(self._store, MemoryStore):
                self._store.put(entries)
                return
            try:
                await asyncio.wrap_future(self._queue.submit(self._store.put, entries))
            except Exception:
                self._unsaved = entries | self._unsaved  # The last write may yet succeed.
                raise

    async def close(self) -> None:
        try:
            await self.save()
        finally:
            await asyncio.wrap_future(self._queue.submit(lambda: self._opened.close() if self._opened else None))

    def _read(self, kept: JournalStore | str | os.PathLike[str]) -> tuple[JournalStore, dict[str, Any]]:
        self._opened = kept if isinstance(kept, JournalStore) else Store(kept, "checkpoint")
        return self._opened, self._opened.read_all()
