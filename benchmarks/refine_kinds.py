"""Simulated kinds of task for refine.py. No model is asked: a writer is a few chances.

An answer has a level, and passes at its kind's `top`. A draft may also have a ceiling that no revision gets it past.
"""

from dataclasses import dataclass
from random import Random
from typing import Literal, NamedTuple


class Version(NamedTuple):
    level: float
    ceiling: int
    score: float | None
    """What the checker says of it. None where there is only pass or fail."""
    passes: bool


@dataclass(frozen=True)
class Kind:
    name: str
    top: int = 10
    drafts: tuple[tuple[int, int], ...] = ((1, 4),)
    """For each writer, the lowest and highest level of a draft."""
    gains: tuple[float, ...] = (0.5,)
    """For each writer, the chance that a revision gains a level."""
    harm: float = 0.2
    """The chance that a revision which does not gain loses one level or two."""
    luck: float = 0.0
    """The chance that a draft passes as it is."""
    finishable: float = 1.0
    """The share of drafts with no ceiling. The rest stop up to three levels above where they began."""
    shown: Literal["level", "nothing", "thirds", "flattering", "dipping"] = "level"
    """A score may move only at every third level, favour drafts with a ceiling, or fall at every third level."""
    noise: float = 0.0
    jitter: float = 0.0
    """How far each revision also moves the level, either way, though never up to a pass."""
    calls: int = 32

    def write(self, before: Version | None, writer: int, random: Random) -> Version:
        if before is None:
            level = self.top if random.random() < self.luck else random.randint(*self.drafts[writer])
            free = level == self.top or random.random() < self.finishable
            ceiling = self.top if free else min(self.top - 1, level + random.randint(0, 3))
        elif random.random() < self.gains[writer]:
            level, ceiling = min(before.level + 1, before.ceiling), before.ceiling
        else:
            loss = random.randint(1, 2) if random.random() < self.harm else 0
            level, ceiling = max(0, before.level - loss), before.ceiling
            if self.jitter:
                level = min(random.gauss(level, self.jitter), self.top - 0.5)
        return Version(level, ceiling, self._score(level, ceiling, random), level == self.top)

    def _score(self, level: float, ceiling: int, random: Random) -> float | None:
        if self.shown == "nothing":
            return None
        seen = {
            "level": level,
            "thirds": level - level % 3,
            "flattering": level if ceiling == self.top else min(level + 3, self.top - 1),
            "dipping": level - 2 * (level % 3 == 2),
        }[self.shown]
        return min(0.99, max(0.0, random.gauss(seen, self.noise) / self.top))


MAIN = [
    Kind("revisions steadily help"),
    Kind("revisions never help", drafts=((1, 8),), gains=(0,), harm=0.5, luck=0.05),
    Kind("most drafts plateau", drafts=((4, 7),), gains=(0.7,), finishable=0.25),
    Kind("only pass or fail", top=2, drafts=((0, 1),), gains=(0.3,), luck=0.03, finishable=0.4, shown="nothing"),
    Kind("one drafts well, one revises well", drafts=((4, 6), (0, 2)), gains=(0.05, 0.6), finishable=0.6),
]
HARDER = [
    Kind("slow steady gains", drafts=((3, 5),), gains=(0.25,)),
    Kind("revisions usually harm", drafts=((4, 7),), gains=(0.2,), harm=0.9),
    Kind("noisy scores", gains=(0.6,), noise=1.0),
    Kind("deceptive partial credit", drafts=((4, 6),), gains=(0.7,), finishable=0.35, shown="flattering"),
    Kind("long plateaus", top=9, drafts=((0, 3),), gains=(0.6,), harm=0.1, shown="thirds"),
    Kind("pass or fail, revising helps", top=4, drafts=((0, 1),), gains=(0.5,), harm=0.1, shown="nothing"),
    Kind("pass or fail, revising is no use", gains=(0,), luck=0.07, shown="nothing"),
    Kind("revisions only jitter the score", drafts=((2, 5),), gains=(0,), harm=0, luck=0.05, jitter=0.1),
    Kind("a long climb, 100 calls", top=30, gains=(0.45,), calls=100),
    Kind("rare finishable drafts, 100 calls", drafts=((3, 6),), gains=(0.6,), finishable=0.1, calls=100),
    Kind("quick repairs, 8 calls", drafts=((6, 9),), gains=(0.6,), finishable=0.8, calls=8),
]
OTHER = [
    Kind("the score dips on the way", drafts=((3, 4),), gains=(0.7,), harm=0.1, shown="dipping"),
    Kind("noisy plateaus", drafts=((4, 7),), gains=(0.7,), finishable=0.3, noise=0.5),
    Kind("noise, and revising is no use", drafts=((2, 7),), gains=(0,), luck=0.06, noise=1.0),
    Kind("drafts vary widely, gains are rare", drafts=((0, 9),), gains=(0.12,), harm=0.5),
    Kind("slow gains under ceilings, 64 calls", drafts=((5, 7),), gains=(0.3,), finishable=0.4, calls=64),
    Kind("three writers, one good", drafts=((2, 4), (2, 4), (3, 5)), gains=(0.05, 0.1, 0.5)),
    Kind("pass or fail, one writer can revise", top=2, drafts=((0, 1),) * 2, gains=(0, 0.4), shown="nothing"),
    Kind("most drafts plateau, 16 calls", drafts=((6, 8),), gains=(0.8,), finishable=0.3, calls=16),
]
"""Most constants were set without these. They were consulted for the rules on setbacks and on the least gain."""
