"""Reads out whatever is lazy in a tool's result, so that its work and its errors are part of the call."""

import dataclasses
import inspect
from collections.abc import AsyncGenerator, AsyncIterable, Callable, Generator, Iterable, Iterator, MappingView
from concurrent.futures import Future
from typing import Any

from swarms_tot.threads import in_thread

MAX_ITEMS = 10_000
MAX_CHARACTERS = 1_000_000
MORE = "… (there may be more, which was not read)"


async def read_out(call: Callable[[], Any]) -> Any:
    """Make the call. Iterators in its result become lists, and awaitables and futures their values."""
    reader = _LazyReader()
    if inspect.iscoroutinefunction(call):
        return await reader.awaited(call())
    # On the thread that made it, as a database's cursor demands.
    return await reader.awaited(await in_thread(lambda: reader.drained(call())))


class _LazyReader:
    """All that is lazy in one result shares one allowance, since any of it may never end."""

    def __init__(self) -> None:
        self._items = self._characters = 0

    def drained(self, value: Any, inside: tuple[int, ...] = ()) -> Any:
        """Reads what blocks."""
        if id(value) in inside or _is_async(value):
            return value
        inside = (*inside, id(value))
        if isinstance(value, Future):
            return self.drained(value.result(), inside)
        if _is_lazy(value):
            items = []
            for item in value:
                items.append(self.drained(item, inside))
                if self._is_spent_by(item):
                    if isinstance(value, Generator):
                        value.close()
                    return [*items, MORE]
            return items
        parts = _parts(value)
        return _rebuilt(value, parts, {key: self.drained(part, inside) for key, part in parts.items()})

    async def awaited(self, value: Any, inside: tuple[int, ...] = ()) -> Any:
        """Reads what must be awaited."""
        if id(value) in inside:
            return value
        inside = (*inside, id(value))
        if inspect.isawaitable(value):
            return await self._both(await value, inside)
        if isinstance(value, AsyncIterable):
            items = []
            async for item in value:
                items.append(await self._both(item, inside))
                if self._is_spent_by(item):
                    if isinstance(value, AsyncGenerator):
                        await value.aclose()
                    return [*items, MORE]
            return items
        parts = _parts(value)
        return _rebuilt(value, parts, {key: await self.awaited(part, inside) for key, part in parts.items()})

    async def _both(self, value: Any, inside: tuple[int, ...]) -> Any:
        if isinstance(value, str | int | float | None):
            return value
        return await self.awaited(await in_thread(self.drained, value), inside)

    def _is_spent_by(self, item: Any) -> bool:
        self._items += 1
        self._characters += len(item) if isinstance(item, str | bytes) else 0
        return self._items >= MAX_ITEMS or self._characters >= MAX_CHARACTERS


def _is_async(value: Any) -> bool:
    return inspect.isawaitable(value) or isinstance(value, AsyncIterable)


def _is_lazy(value: Any) -> bool:
    kind: Any = type(value)
    shows_only_an_address = kind.__repr__ is object.__repr__ and kind.__str__ is object.__str__
    return isinstance(value, Iterator | range | MappingView) or (isinstance(value, Iterable) and shows_only_an_address)


def _parts(value: Any) -> dict[Any, Any]:
    if isinstance(value, list | tuple):
        return dict(enumerate(value))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
    return value if isinstance(value, dict) else {}


def _rebuilt(value: Any, parts: dict[Any, Any], read: dict[Any, Any]) -> Any:
    if all(read[key] is part for key, part in parts.items()):
        return value
    return list(read.values()) if isinstance(value, list | tuple) else read
