"""A deep task on which only ratings can guide: a lock with 4^8 codes, which says nothing until the last key."""

from collections import Counter
from collections.abc import Sequence
from random import Random

from swarms_tot import Verdict

DEPTH = 8
KEYS = ["press red", "press green", "press blue", "press white"]
RIGHT, WRONG, NOISE = 0.7, 0.3, 0.2
"""The mean rating of a path that is right so far, that of any other, and the spread of both."""


class Lock:
    """The lock, and a simulated model. Unless the noise is `fresh`, rating a path twice learns nothing."""

    def __init__(self, puzzle: str, seed: int, fresh: bool = False, noise: float = NOISE) -> None:
        self._fresh, self._noise = fresh, noise
        self._ratings: Counter[tuple[str, ...]] = Counter()
        self._seed = puzzle, seed
        self._code = Random(repr(self._seed)).choices(KEYS, k=DEPTH)

    def verify(self, task: str, steps: Sequence[str]) -> Verdict:
        return Verdict.solved() if self.is_right(steps) else Verdict.valid()

    def is_step(self, line: str) -> bool:
        return any(key in line for key in KEYS)

    def is_final(self, path: Sequence[str]) -> bool:
        return len(path) == DEPTH

    def is_right(self, path: Sequence[str]) -> bool:
        return list(path) == self._code

    def propose(self, path: Sequence[str], tried: Sequence[str], count: int) -> list[str]:
        keys = Random(repr((self._seed, "keys", *path))).sample(KEYS, len(KEYS))
        return [key for key in keys if not any(key in line for line in tried)][:count]

    def rate(self, path: Sequence[str]) -> float:
        mean = RIGHT if list(path) == self._code[: len(path)] else WRONG
        again = [count] if self._fresh and (count := self._ratings[tuple(path)]) else []
        self._ratings[tuple(path)] += 1
        return min(1.0, max(0.0, Random(repr((self._seed, *path, *again))).gauss(mean, self._noise)))
