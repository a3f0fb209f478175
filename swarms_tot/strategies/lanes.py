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
        self._busy: dict[object, tuple[T, int]] = {}
        self._advances = self._latest_done = 0

    def __len__(self) -> int:
        return len(self._busy)

    def __iter__(self) -> Iterator[T]:
        return (item for item, _ in self._busy.values())

    @property
    def on_time(self) -> list[T]:
        """Those that no item begun later has overtaken. The rest may be stuck on a slow call."""
        return [item for item, begun in self._busy.values() if begun >= self._latest_done]

    def advance(self, items: Sequence[T]) -> Rounds[None]:
        """In lockstep, work on the items together, to the end. Otherwise start each, and wait until any is done."""
        self._advances += 1
        if self._lockstep:
            yield from self._work(items)
        else:
            yield [*(Fork(self._alone(item, self._advances)) for item in items), Join()]

    def _alone(self, item: T, begun: int) -> Rounds[None]:
        lane = object()
        self._busy[lane] = item, begun
        try:
            yield from self._work([item])
        finally:
            del self._busy[lane]
            self._latest_done = max(self._latest_done, begun)
