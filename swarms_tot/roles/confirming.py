"""When one more rating is worth its call.

This is a sequential test. Each rating's distance from the bar is added up, until the sum is large beside the
spread of the ratings. A search meets many wrong final steps and stops at the first that passes, so passing takes
much more evidence than failing does.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from swarms_tot.tree.values import CANNOT_TELL

MAX_RATINGS = 9
MAX_RATINGS_OF_A_STEP = 3
FAR = 3
"""With this many steps still to come, following a wrong one costs more than rating it again."""

USUAL_VARIANCE = 0.04
PRIOR_RATINGS = 4
"""A judge is taken to have the usual variance, as firmly as if this many ratings had shown it."""
TO_PASS = 16.0
TO_FAIL = 6.0
"""The sums that decide, in variances."""


@dataclass(frozen=True)
class Stakes:
    """The scores on which a decision hangs."""

    final: Sequence[float]
    """Those at which a final node is taken as a solution, or ends the search."""
    threshold: float
    prunes: bool
    """Whether a step under the threshold is dropped for good."""

    def wants_more(self, scores: Sequence[float], steps_left: int) -> bool:
        if not steps_left and self.final:
            return any(-TO_FAIL < _evidence(scores, bar) < TO_PASS for bar in self.final)
        evidence = _evidence(scores, self.threshold)
        costly = steps_left >= FAR or (self.prunes and evidence < 0)
        return costly and abs(evidence) < TO_FAIL and len(scores) < MAX_RATINGS_OF_A_STEP


def is_confirmed(scores: Sequence[float], threshold: float) -> bool | None:
    """Whether the ratings of a final node are surely above "cannot tell". None if that takes another."""
    if len(scores) > 1 and _evidence(scores, min(threshold, CANNOT_TELL)) >= TO_PASS:
        return True
    if len(scores) >= MAX_RATINGS:
        return threshold < CANNOT_TELL  # Then the user asked for less than certainty.
    return False if scores and _evidence(scores, threshold) <= -TO_FAIL else None


def _evidence(scores: Sequence[float], bar: float) -> float:
    mean = fmean(scores)
    squares = PRIOR_RATINGS * USUAL_VARIANCE + sum((score - mean) ** 2 for score in scores)
    return len(scores) * round(mean - bar, 12) / (squares / (PRIOR_RATINGS + len(scores) - 1))
