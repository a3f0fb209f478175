"""Chooses each ask of `refine`: which line of versions to revise, or whether to begin another.

A line is a draft and its revisions. Its claim is the chance that one more revision gains, discounted by its rank.
A fresh draft's claim falls with the number of drafts so far, and with the asks that the leader took to get where
it is, since a new line would need as many. Merits are only compared with each other and with the goal, so
their scale does not matter.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

from swarms_tot.strategies.bandits import GainChance, WriterBandit
from swarms_tot.strategies.context import Writer
from swarms_tot.tree import ThoughtNode

Merit = tuple[bool, float]
"""Whether a version was let stand, and how good it is. More is better."""

PLAIN_REPAIRS = 2
"""The first revisions each follow the one before, whatever its merit, as in a retry loop."""
STALL = 3
"""After this many asks in a row with no gain on any line, several are made at once."""
MAX_LINES = 30
"""Those of lower rank are forgotten."""
FRESH_CLAIM = 0.13
"""That of a second draft, when the first has never gained. docs/benchmarks.md tells how it was chosen."""
BLIND = 0.6
"""Where there is only pass or fail, a gain would not show. So a fresh draft's claim is lowered by this factor."""
LEAST_GAIN = 0.06
"""The share of the way to the goal that counts as a gain. Smaller ones add up, so that jitter is not taken for one."""
DETOUR_CHANCE = 0.1
"""The chance, at first, that revising a setback beats the line's best. Scores can be noisy, or dip on the way up."""


@dataclass(eq=False, slots=True)
class Lineage:
    """A draft and its revisions."""

    best: ThoughtNode
    """Of equals the latest, which may have mended something that its merit does not show."""
    latest: ThoughtNode
    merit: Merit
    milestone: Merit
    """Its merit at its last gain."""
    asks: int = 0
    climb: int = 0
    """How many asks it had taken at its last gain."""
    misses: int = 0
    """Revisions since then."""
    waiting: int = 0
    """Asks that are under way."""


@dataclass(frozen=True, slots=True)
class Pick:
    """One ask."""

    line: Lineage | None
    """None for a fresh draft."""
    node: ThoughtNode
    writer: int
    is_detour: bool = False
    """Whether the node is worse than its line's best."""


class Lineages:
    """The lines of one search, best first."""

    def __init__(self, root: ThoughtNode, writers: Sequence[Writer], goal: float | None) -> None:
        """`goal` is the merit that is aimed at among versions that are let stand, if one is known."""
        self._root, self._goal = root, goal
        self._lines: list[Lineage] = []
        self._chance = GainChance()
        self._drafters, self._revisers = WriterBandit(writers), WriterBandit(writers)
        self._recent_drafts: deque[Merit] = deque(maxlen=9)
        self._drafts = self._revisions = self._misses = self._detours = self._detour_gains = 0

    @property
    def stalled(self) -> bool:
        return self._misses >= STALL

    def pick(self, afresh: bool = False) -> Pick:
        line = None if afresh else self._most_promising()
        if line is None:
            self._drafts += 1
            return Pick(None, self._root, self._drafters.take())
        self._revisions += 1
        promising = (self._detour_gains + DETOUR_CHANCE) / (self._detours + 1) > self._chance.after(line.misses)
        node = line.latest if self._revisions <= PLAIN_REPAIRS or (promising and not line.waiting) else line.best
        line.waiting += 1
        return Pick(line, node, self._revisers.take(), is_detour=node is not line.best)

    def adopt(self, draft: ThoughtNode, merit: Merit) -> None:
        """Begin a line from a draft that was not asked for here."""
        self._drafts += 1
        self._begin(draft, merit)

    def note(self, pick: Pick, version: ThoughtNode, merit: Merit) -> None:
        line = pick.line
        if line is None:
            earlier = self._recent_drafts
            self._drafters.note(pick.writer, sum(merit > other for other in earlier) / len(earlier) if earlier else 0.5)
            self._misses += bool(earlier)
            self._begin(version, merit)
            return
        gained = merit > line.merit and self._is_gain(line.milestone, merit)
        line.milestone = merit if gained else line.milestone
        self._revisers.note(pick.writer, merit > line.merit)
        self._chance.note(line.misses, gained)
        self._detours += pick.is_detour
        self._detour_gains += pick.is_detour and gained
        self._count(line, gained)
        line.latest = version
        if merit >= line.merit:
            line.best, line.merit = version, merit
            self._sort()

    def note_nothing(self, pick: Pick) -> None:
        """The ask brought no answer, which says nothing of whether revisions gain."""
        (self._revisers if pick.line else self._drafters).note(pick.writer, None)
        if pick.line:
            self._count(pick.line, gained=False)
        else:
            self._drafts -= not self._lines

    def close(self, version: ThoughtNode) -> None:
        """Its line needs no more revising."""
        self._lines = [line for line in self._lines if line.best is not version]

    def _is_gain(self, before: Merit, after: Merit) -> bool:
        goal = self._goal if after[0] else 1.0  # Full credit.
        return after[0] != before[0] or goal is None or after[1] - before[1] >= LEAST_GAIN * (goal - before[1])

    def _most_promising(self) -> Lineage | None:
        if not self._lines:
            return None
        leader = self._lines[0]
        if self._revisions < PLAIN_REPAIRS:
            return leader
        choice, most = None, FRESH_CLAIM / self._drafts ** (1 / 3) / (1 + leader.climb)
        if leader.best.score is None and leader.best.objective is None:
            most *= BLIND
        for rank, line in enumerate(self._lines, 1):
            if (claim := self._chance.after(line.misses + line.waiting) / rank) > most:
                choice, most = line, claim
        return choice

    def _begin(self, draft: ThoughtNode, merit: Merit) -> None:
        self._recent_drafts.append(merit)
        self._lines.append(Lineage(draft, draft, merit, merit))
        self._sort()
        del self._lines[MAX_LINES:]

    def _count(self, line: Lineage, gained: bool) -> None:
        line.waiting -= 1
        line.asks += 1
        if gained:
            line.climb, line.misses, self._misses = line.asks, 0, 0
        else:
            line.misses += 1
            self._misses += 1

    def _sort(self) -> None:
        self._lines.sort(key=lambda line: line.merit, reverse=True)
