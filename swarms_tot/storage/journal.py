"""The checkpoint: a journal of finished work.

A tree depends on nothing but its replies and, out of lockstep, their order. So a search resumes by running again
from the start, with each piece of work that the journal holds answered from it. No strategy has any state to save.
"""

import asyncio
import os
import time
from collections import deque
from collections.abc import Awaitable, Callable, Collection, Iterator
from itertools import count
from typing import Any

from swarms_tot.storage.store import JournalStore, MemoryStore, Store, digest
from swarms_tot.threads import CallQueue

FLUSH_SECONDS = 1.0


class Journal:
    """Until `open` is called it keeps nothing, and all work is done afresh.

    Args:
        spent: Gives what the search has spent, which is saved with every write.
    """

    def __init__(self, spent: Callable[[], Any]) -> None:
        self.on_new_work: Callable[[], None] = lambda: None
        self.recorded: dict[str, Any] = {}
        """What earlier runs left."""
        self.is_open = False
        self._spent, self._queue = spent, CallQueue()
        self._store: JournalStore | None = None
        self._unsaved: dict[str, Any] = {}
        self._queued: deque[dict[str, Any]] = deque()
        self._saved_at = time.monotonic()
        self._ends = count()

    async def open(
        self,
        kept: JournalStore | str | os.PathLike[str],
        search: dict[str, Any],
        defaults: dict[str, Any],
        retired: Collection[str] = (),
    ) -> Any:
        """Start or resume the journal of the search that these JSON values describe. Gives what it had spent.

        `defaults` stand for the settings that the checkpoint does not name, and `retired` ones are not compared.
        However this ends, call `close`.
        """
        ours = {name: digest(value) for name, value in search.items()}
        store, self.recorded = await asyncio.wrap_future(self._queue.submit(self._read, kept))
        if self.recorded and not {"search", "meter"} <= self.recorded.keys():
            raise store.error("is damaged. Move it away to start afresh.")
        theirs = {name: digest(value) for name, value in defaults.items()} | self.recorded.pop("search", ours)
        if changed := [name for name in theirs if theirs[name] != ours.get(name) and name not in retired]:
            raise store.error(
                f"belongs to another search: it differs in {', '.join(changed)}. "
                "Use the same task and settings, or give another path."
            )
        self.is_open, self._unsaved = True, {"search": ours}
        return self.recorded.pop("meter", None)

    async def once(self, key: tuple[Any, ...], work: Callable[[], Awaitable[Any]], *, paid: bool = True) -> Any:
        """The JSON value that the work gave before, or else gives now. None is not recorded.

        Paid work is on disk before this returns. Other work is saved about once a second.
        """
        if not self.is_open:
            return await work()
        name = digest(*key)
        if name in self.recorded:
            return self.recorded[name]
        self.on_new_work()
        value = await work()
        if value is not None:
            self._unsaved[name] = value
            if paid or time.monotonic() - self._saved_at > FLUSH_SECONDS:
                await self.save()
        return value

    def as_before(self, key: tuple[Any, ...], value: Any) -> Any:
        """What an earlier run had in this value's place, or else the value, which is then saved with the next write."""
        if not self.is_open:
            return value
        name = digest(*key)
        return self.recorded[name] if name in self.recorded else self._unsaved.setdefault(name, value)

    def recorded_order(self) -> Iterator[int]:
        """The numbers of the rounds that had ended, in the order in which they did."""
        for place in count():
            if (number := self.recorded.get(f"order {place}")) is None:
                return
            yield number

    def record_end(self, number: int) -> None:
        """It is saved with the next piece of paid work, which is the first that can depend on it."""
        if self.is_open:
            self._unsaved[f"order {next(self._ends)}"] = number

    async def save(self) -> None:
        """Writes happen in the order asked, and go on even if this is cancelled."""
        if self.is_open:
            self._queued.append({**self._unsaved, "meter": self._spent()})
            self._unsaved, self._saved_at = {}, time.monotonic()
            if isinstance(self._store, MemoryStore):
                self._write()
            else:
                await asyncio.wrap_future(self._queue.submit(self._write))

    async def close(self) -> None:
        try:
            await self.save()
        finally:
            await asyncio.wrap_future(self._queue.submit(lambda: self._store.close() if self._store else None))

    def _read(self, kept: JournalStore | str | os.PathLike[str]) -> tuple[JournalStore, dict[str, Any]]:
        self._store = kept if isinstance(kept, JournalStore) else Store(kept, "checkpoint")
        return self._store, self._store.read_all()

    def _write(self) -> None:
        """All that waits goes in one transaction, so a reply never queues for more than one other write."""
        assert self._store
        entries = {key: value for _ in range(len(self._queued)) for key, value in self._queued.popleft().items()}
        try:
            if entries:
                self._store.put(entries)
        except Exception:
            self._queued.appendleft(entries)  # The last write may yet succeed.
            raise
