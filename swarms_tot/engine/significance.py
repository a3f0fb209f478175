"""The statistics of two sets of noisy runs."""

import math
from itertools import count, pairwise
from statistics import fmean, stdev, variance

LOOKS = 7
"""Testing after each pair gives luck about so many times the chance that one test would."""


def t_statistic(ours: list[float], theirs: list[float]) -> float:
    """For as many of each. Times vary by a share of their size, and now and then by far more, so logarithms suit."""
    if min(*ours, *theirs) > 0:
        ours, theirs = ([math.log(value) for value in runs] for runs in (ours, theirs))
    # On a coarse clock, a few runs may agree by chance. Each is then unsure by its rounding.
    tick = min((high - low for low, high in pairwise(sorted({*ours, *theirs}))), default=1)
    spread = max(variance(ours) + variance(theirs), tick**2 / 6)
    return (fmean(ours) - fmean(theirs)) / math.sqrt(spread / len(ours)) if spread else 0


def t_tail(t: float, freedom: int) -> float:
    """The chance that Student's t exceeds this, by the series for an even number of degrees of freedom."""
    angle, term, total = math.atan(t / math.sqrt(freedom)), 1.0, 0.0
    for k in range(1, freedom // 2 + 1):
        total += term
        term *= math.cos(angle) ** 2 * (2 * k - 1) / (2 * k)
    return (1 - math.sin(angle) * total) / 2


def rounded(mean: float, runs: list[float]) -> float:
    """To two digits of its standard error."""
    error = stdev(runs) / math.sqrt(len(runs))
    return round(mean, 1 - math.floor(math.log10(error))) if error else mean


def rescaled(level: float, margin: float, ours: list[float], theirs: list[float]) -> tuple[float, float]:
    """Where our runs stand if theirs stand at this level, with the half-width of a 95% interval.

    It is wider than usual, since the runs were stopped when they looked good.
    """
    pairs, new, old = len(ours), fmean(ours), fmean(theirs)
    width = next(t / 100 for t in count(196) if LOOKS * t_tail(t / 100, 2 * pairs - 2) <= 0.025) / math.sqrt(pairs)
    if min(*ours, *theirs, level) <= 0:
        return level + new - old, math.hypot(margin, width * stdev(ours), width * stdev(theirs))
    share = math.hypot(margin / level, width * stdev(ours) / new, width * stdev(theirs) / old)
    return level * new / old, level * new / old * share
