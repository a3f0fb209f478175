"""Lets the searches of a process share one connection to each file."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, Generic, TypeVar, cast

T = TypeVar("T")


class SharedByPath(Generic[T]):
    """One object for each path, which all in a process use together. The last to leave closes it."""

    def __init__(self, make: Callable[[str], T], remembered: int = 0) -> None:
        """So many closed objects are `remembered`, and used again in place of new ones."""
        self._new, self._remembered = make, remembered
        self._reset()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._reset)

    def _reset(self) -> None:
        self._lock, self._make = threading.Lock(), lru_cache(self._remembered)(self._new)
        self._open: dict[str, tuple[Any, int]] = {}

    @contextmanager
    def use(self, path: str) -> Iterator[T]:
        with self._lock:
            shared, users = self._open.get(path) or (self._make(path), 0)
            self._open[path] = shared, users + 1
        try:
            yield shared
        finally:
            with self._lock:
                if (users := self._open.pop(path)[1] - 1) > 0:
                    self._open[path] = shared, users
                else:
                    cast(Any, shared).close()
