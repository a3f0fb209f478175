"""What has paid so far in a search of whole answers: revising at all, and each writer."""

from collections.abc import Sequence
from functools import lru_cache
from operator import mul

from swarms_tot.strategies.context import Writer

_GUESSES = {(gain, room): belief for gain in (0.03, 0.2, 0.45, 0.75) for room, belief in ((0.6, 1.0), (0.95, 3.0))}
"""What a task may be like, and how far each is believed at first: the chance that a revision gains on a version
that can be bettered, and the share of versions that can."""
_DOUBT = 1e-4
"""No guess is ever ruled out, since gains grow rarer as a long search goes on."""
_OVERHEAD = 0.15
"""What any call costs in time and budget, as a share of the dearest price. So no writer is too dear to be tried."""


class GainChance:
    """Learns the chance that a revision gains, after some misses in a row. Where gains come easily, a few misses mean
    a dead end. Where they come slowly, misses mean little.
    """

    def __init__(self) -> None:
        self._believe(list(_GUESSES.values()))

    def after(self, misses: int) -> float:
        return float(sum(map(mul, self._beliefs, _chances(misses))))

    def note(self, misses: int, gained: bool) -> None:
        likelihoods = (chance if gained else 1 - chance for chance in _chances(misses))
        self._believe(list(map(mul, self._beliefs, likelihoods)))

    def _believe(self, weights: list[float]) -> None:
        total = sum(weights)
        self._beliefs = [max(weight / total, _DOUBT) for weight in weights]


@lru_cache(1024)
def _chances(misses: int) -> list[float]:
    """Of a gain, under each guess. Each miss makes it likelier that the version cannot be bettered."""
    unlucky = [(gain, room, room * (1 - gain) ** min(misses, 300)) for gain, room in _GUESSES]
    return [gain * chance / (chance + 1 - room) for gain, room, chance in unlucky]


class WriterBandit:
    """Gives one job, drafting or revising, to the writer that has brought the most for its price."""

    def __init__(self, writers: Sequence[Writer]) -> None:
        paid = [writer.price for writer in writers if writer.price] or [1.0]
        unknown = sum(paid) / len(paid)
        self._prices = [_OVERHEAD * max(paid) + (unknown if one.price is None else one.price) for one in writers]
        # Each starts with one success, so that it is tried before it is judged.
        self._brought, self._asked = [1.0] * len(writers), [1] * len(writers)
        self._silences = [0] * len(writers)

    def take(self) -> int:
        """The writer to ask. The ask counts as a miss until it is noted."""
        writer = max(range(len(self._prices)), key=self._promise)
        self._asked[writer] += 1
        return writer

    def note(self, writer: int, brought: float | None) -> None:
        """`brought` is from 0 to 1, or None if the writer gave no answer."""
        self._brought[writer] += brought or 0
        self._silences[writer] = self._silences[writer] + 1 if brought is None else 0

    def _promise(self, writer: int) -> float:
        # However cheap it is, one that is down must soon give way.
        return self._brought[writer] / self._asked[writer] / self._prices[writer] * 0.1 ** self._silences[writer]
