"""Lets one strategy serve with `lockstep` on or off."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from swarms_tot.strategies.actions import Fork, Join, Rounds
from swarms_tot.strategies.context import Context

T = TypeVar("T")


@dataclass(eq=False)
class _Lane(Generic[T]):
    item: T
    begun: int
    overtaken: int = 0


class Lanes(Generic[T]):
    """The items that a strategy is at work on. Its length and its iterator give those that are not yet done.

    `work` gives the rounds for some items, and takes note of what came of them.
    """

    def __init__(self, context: Context, work: Callable[[Sequence[T]], Rounds[None]]) -> None:
        self._lockstep, self._work = context.lockstep, work
        self._busy: list[_Lane[T]] = []
        self._advances = 0

    def __len__(self) -> int:
        return len(self._busy)

    def __iter__(self) -> Iterator[T]:
        return (lane.item for lane in self._busy)

    def overtaken(self, times: int) -> list[T]:
        """Those that this many items, begun later, have ended before. They may be stuck on a slow call."""
        return [lane.item for lane in self._busy if lane.overtaken >= times]

    def advance(self, items: Sequence[T]) -> Rounds[None]:
        """In lockstep, work on the items together, to the end. Otherwise start each, and wait until any is done."""
        self._advances += 1
        if self._lockstep:
            yield from self._work(items)
        else:
            yield [*(Fork(self._alone(_Lane(item, self._advances))) for item in items), Join()]

    def _alone(self, lane: _Lane[T]) -> Rounds[None]:
        self._busy.append(lane)
        try:
            yield from self._work([lane.item])
        finally:
            self._busy.remove(lane)
            for other in self._busy:
                other.overtaken += other.begun < lane.begun
