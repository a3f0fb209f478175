"""Lets one strategy serve with `lockstep` on or off."""

from collections.abc import Callable, Iterator, Sequence
from typing import Generic, TypeVar

from swarms_tot.strategies.actions import Fork, Join, Rounds
from swarms_tot.strategies.context import Context

T = TypeVar("T")


class Lanes(Generic[T]):
    """The items that a strategy is at work on. Its length and its iterator give those that are not yet done.

    Args:
        work: Gives the rounds for some items, and takes note of what came of them.
    """

    def __init__(self, context: Context, work: Callable[[Sequence[T]], Rounds[None]]) -> None:
        self._lockstep, self._work = context.lockstep, work
        self._busy: dict[object, T] = {}

    def __len__(self) -> int:
        return len(self._busy)

    def __iter__(self) -> Iterator[T]:
        return iter(self._busy.values())

    def advance(self, items: Sequence[T]) -> Rounds[None]:
        """In lockstep, work on the items together, to the end. Otherwise start each, and wait until any is done."""
        if self._lockstep:
            yield from self._work(items)
        else:
            yield [*(Fork(self._alone(item)) for item in items), Join()]

    def _alone(self, item: T) -> Rounds[None]:
        lane = object()
        self._busy[lane] = item
        try:
            yield from self._work([item])
        finally:
            del self._busy[lane]
