"""The cache as searches use it: off the event loop, on one connection, and never in their way."""

import asyncio
import math
import os
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from swarms_tot.engine.store import SharedByPath, Store
from swarms_tot.errors import CacheError
from swarms_tot.threads import CallQueue, in_thread

PATIENCE_SECONDS = 0.5
"""When one read or write takes longer, searches go on without the cache until it ends."""
REST_SECONDS = 30
"""How long a cache that has failed is left alone."""


class Cache:
    """A file that cannot be a cache raises when it is opened. Later trouble only makes misses, and one warning."""

    def __init__(self, path: str) -> None:
        self._path, self._queue = path, CallQueue()
        self._store: Store | None = None
        self._failed_at = -math.inf
        self._trouble: str | None = None
        self._has_warned = False

    @property
    def version(self) -> int | None:
        return self._store.version if self._store else None

    async def get(self, key: str) -> Any:
        """The value, or None."""
        return await self._outcome(self._queue.submit(self._try, lambda store: store.get(key)))

    def put(self, key: str, value: Any) -> None:
        """It is written in the background."""
        self._queue.submit(self._try, lambda store: store.put({key: value}))

    def close(self) -> None:
        self._queue.submit(lambda: self._store.close() if self._store else None)

    def _try(self, use: Callable[[Store], Any], strict: bool = False) -> Any:
        if time.monotonic() < self._failed_at + REST_SECONDS:
            return None
        try:
            self._store = self._store or Store(self._path, "cache")
            return use(self._store)
        except CacheError as error:
            if strict and not error.may_pass:
                raise
            self._failed_at, self._trouble = time.monotonic(), str(error)
            return None

    async def _outcome(self, future: Future[Any]) -> Any:
        waiting = asyncio.wrap_future(future)
        while not future.done() and self._queue.held_up_for() < PATIENCE_SECONDS:
            await asyncio.wait([waiting], timeout=PATIENCE_SECONDS / 5)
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


_caches = SharedByPath(Cache)


@asynccontextmanager
async def open_cache(path: Path | None) -> AsyncIterator[Cache | None]:
    if path is None:
        yield None
        return
    with _caches.use(await in_thread(os.path.realpath, os.path.expanduser(path))) as cache:
        await cache._outcome(cache._queue.submit(cache._try, bool, True))
        yield cache
        await cache._outcome(cache._queue.submit(bool))  # Its replies are on disk when a search returns.
