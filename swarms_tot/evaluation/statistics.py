"""Intervals for a share and for a paired difference, and the choice that follows from them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

Z = NormalDist().inv_cdf(0.975)
MATTERS = 0.10
"""While a dearer method could be this far ahead of the chosen one, there are too few tasks to tell."""


class Estimate(NamedTuple):
    """A share, or a difference of two, with its 95% interval: Wilson's, or Bonett and Price's."""

    value: float
    """As it was measured."""
    low: float
    """The interval's lower end."""
    high: float
    """Its upper end."""


@dataclass(frozen=True)
class Choice:
    """The cheapest method that is not clearly worse than the best.

    Clearly worse is by McNemar's mid-p test, one-sided, at 2.5%; with over three methods, at 5% shared among the rest.
    """

    method: str
    """Its name."""
    best: str
    """The method with the most right answers; of several, the cheapest."""
    rival: str | None
    """The dearer method that could be furthest ahead of it. None if it is the dearest."""
    could_lose: float
    """By what share of the tasks, at the top of the 95% interval."""

    @property
    def too_few_tasks(self) -> bool:
        """Whether more tasks could well show that a dearer method pays."""
        return self.could_lose > MATTERS


def share(right: int, total: int) -> Estimate:
    """Wilson's interval, which holds near 0 and 1 and for few tasks."""
    middle = (right + Z**2 / 2) / (total + Z**2)
    reach = Z * math.sqrt(right * (total - right) / total + Z**2 / 4) / (total + Z**2)
    return Estimate(right / total, middle - reach if right else 0.0, middle + reach if right < total else 1.0)


def difference(one: Sequence[bool], other: Sequence[bool]) -> Estimate:
    """How far `one` is ahead on the same tasks. Bonett and Price's interval: Wald's, with a win and a loss added."""
    wins, losses = _wins_and_losses(one, other)
    total = len(one) + 2
    middle = (wins - losses) / total
    reach = Z * math.sqrt(((wins + losses + 2) / total - middle**2) / total)
    return Estimate((wins - losses) / len(one), max(-1.0, middle - reach), min(1.0, middle + reach))


def choose(right: Mapping[str, Sequence[bool]], cost: Mapping[str, float]) -> Choice:
    """The best of many looks better than it is, so the more methods there are, the more it has to prove."""
    by_cost = sorted(right, key=cost.__getitem__)
    best = max(by_cost, key=lambda name: sum(right[name]))
    level = 0.05 / max(2, len(by_cost) - 1)
    chosen = next(name for name in by_cost if _chance_by_luck(right[best], right[name]) > level)
    leads = {name: difference(right[name], right[chosen]).high for name in by_cost[by_cost.index(chosen) + 1 :]}
    rival = max(leads, key=leads.__getitem__, default=None)
    return Choice(chosen, best, rival, max(0.0, *leads.values()) if leads else 0.0)


def _chance_by_luck(one: Sequence[bool], other: Sequence[bool]) -> float:
    """That `one` would be so far ahead if they were equal: McNemar's test, one-sided, as a mid-p value."""
    wins, losses = _wins_and_losses(one, other)
    ways, fewer = 1, 0
    for count in range(losses):
        fewer += ways
        ways = ways * (wins + losses - count) // (count + 1)
    return (2 * fewer + ways) / (2 << (wins + losses))


def _wins_and_losses(one: Sequence[bool], other: Sequence[bool]) -> tuple[int, int]:
    pairs = list(zip(one, other, strict=True))
    return pairs.count((True, False)), pairs.count((False, True))
