"""The cache as searches use it: off the event loop, on one connection, and never in their way."""

import asyncio
import os
import time
from collections import deque
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from swarms_tot.errors import CacheError
from swarms_tot.storage.sharing import SharedByPath
from swarms_tot.storage.store import CacheUnavailableError, Store
from swarms_tot.threads import CallQueue, in_thread

PATIENCE_SECONDS = 0.5
"""When one read or write takes longer, searches go on without the cache until it ends."""
REST_SECONDS = 30
"""How long reads, or writes, are left out after one has failed."""


class Cache:
    """A file that cannot be a cache raises when it is opened. Later trouble only makes misses, and one warning."""

    def __init__(self, path: str) -> None:
        self._path, self._queue = path, CallQueue()
        self._store: Store | None = None
        self._unwritten: deque[tuple[str, Any]] = deque()
        self._resting_until: dict[str, float] = {}
        self._trouble: str | None = None
        self._has_warned = False

    @property
    def version(self) -> int | None:
        return store.version if (store := self._store) else None

    async def open(self) -> None:
        await self._wait_for(self._queue.submit(self._try, "read", lambda store: None, CacheUnavailableError))

    async def get(self, key: str) -> Any:
        """The value, or None."""
        return await self._wait_for(self._queue.submit(self._try, "read", lambda store: store.get(key)))

    def put(self, key: str, value: Any) -> None:
        """It is written in the background, in one transaction with any others that are waiting."""
        self._unwritten.append((key, value))
        self._queue.submit(self._write)

    async def flush(self) -> None:
        await self._wait_for(self._queue.submit(lambda: None))

    def close(self) -> None:
        """It can be opened again."""
        self._queue.submit(self._close)

    def _write(self) -> None:
        if entries := dict(self._unwritten.popleft() for _ in range(len(self._unwritten))):
            self._try("write", lambda store: store.put(entries))

    def _close(self) -> None:
        store, self._store, self._resting_until = self._store, None, {}
        if store:
            store.close()

    def _try(self, kind: str, use: Callable[[Store], Any], survived: type[CacheError] = CacheError) -> Any:
        """Reads and writes rest apart, since a cache that is full or read-only still answers."""
        if time.monotonic() < self._resting_until.get(kind, 0):
            return None
        try:
            self._store = self._store or Store(self._path, "cache")
            return use(self._store)
        except survived as error:
            self._resting_until[kind], self._trouble = time.monotonic() + REST_SECONDS, str(error)
            return None

    async def _wait_for(self, future: Future[Any]) -> Any:
        """Its result, or None if the queue is held up."""
        waiting = asyncio.wrap_future(future)
        # No sooner than need be: a thousand searches that kept looking would leave the queue's thread no turn.
        while not future.done() and (left := PATIENCE_SECONDS - self._queue.held_up_for()) > 0:
            await asyncio.wait([waiting], timeout=max(left, PATIENCE_SECONDS / 5))
        if not future.done():
            self._trouble = f"The cache {self._path} is locked by another program, or its disk is very slow."
        if self._trouble and not self._has_warned:
            self._has_warned = True
            from loguru import logger  # Not `warnings`, which `import swarms` silences.

            logger.warning(f"{self._trouble} Searches go on without it for now.")
        if future.done():
            return await waiting
        waiting.add_done_callback(lambda late: late.exception())  # Nobody is left to tell.
        return None


_caches = SharedByPath(Cache, remembered=64)
"""Remembered, so that searches that follow one another neither warn again nor wait again for one lock."""


@asynccontextmanager
async def open_cache(path: Path | None) -> AsyncIterator[Cache | None]:
    if path is None:
        yield None
        return
    with _caches.use(await in_thread(os.path.realpath, os.path.expanduser(path))) as cache:
        await cache.open()
        yield cache
        await cache.flush()  # Its replies are on disk when a search returns.
