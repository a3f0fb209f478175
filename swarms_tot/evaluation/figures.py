"""From marked results to each method's figures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean, median

from swarms_tot.evaluation.statistics import Estimate, difference, share

BASELINE = "one_call"
BANDS = {"under 50%": 0.0, "50% to 74%": 0.5, "75% to 99%": 0.75, "100%": 1.0}
"""Of agreement, each with where it begins."""


@dataclass(frozen=True)
class Marked:
    """What one method made of one task."""

    answer: str
    """As it was given."""
    right: bool | None
    """None if the search failed."""
    solved: bool = False
    """Whether the search claimed a solution."""
    calls: int = 0
    """Requests to models."""
    tokens: int = 0
    """Input and output."""
    usd: float | None = None
    """None when a price is unknown."""
    seconds: float = 0.0
    """How long the search took."""
    agreement: float | None = None
    """Under consensus, the leader's share of the votes."""
    error: str | None = None
    """Why the search failed."""
    unreadable: bool = False
    """Whether the mark could not tell what was answered. It is then not right, and is counted apart from the wrong."""


@dataclass(frozen=True)
class Case:
    """One task, with what each method made of it."""

    id: str
    """As in the files of results."""
    task: str
    """Its text."""
    expected: str | None
    """The final answer that is expected, if the row has one. Several are parted by ` | `."""
    marked: dict[str, Marked] = field(default_factory=dict)
    """By the method's name. One that has not finished the task is absent."""

    def is_marked_for(self, method: str) -> bool:
        """Whether that method finished the task with no error."""
        return method in self.marked and self.marked[method].right is not None


@dataclass(frozen=True)
class Figures:
    """One method, over the tasks that are compared. If it takes no part, it has only its errors."""

    errors: int
    """Tasks on which its search failed. They are not wrong answers, and are compared for no method."""
    right: int | None = None
    """How many answers were right."""
    accuracy: Estimate | None = None
    """Their share."""
    falsely_solved: int | None = None
    """How many wrong answers it called solved."""
    calls: float | None = None
    """The mean for a task."""
    tokens: float | None = None
    """The mean for a task."""
    usd: float | None = None
    """The mean for a task. None when a price is unknown."""
    median_seconds: float | None = None
    """For a task, with the others running beside it."""
    over_one_call: Estimate | None = None
    """Its accuracy less that of one call, paired by task."""
    by_agreement: dict[str, tuple[int, int]] | None = None
    """If it counts votes: for each band of agreement, how many answers were right, and of how many."""
    unreadable: int | None = None
    """How many answers the mark could not read. They are neither right nor falsely solved."""


def taking_part(methods: Sequence[str], cases: Sequence[Case]) -> list[str]:
    """A method that failed on most of its tasks would leave the others none to be compared on."""

    def mostly_failed(name: str) -> bool:
        return _errors(name, cases) > sum(case.is_marked_for(name) for case in cases)

    return [name for name in methods if not mostly_failed(name)]


def compared(methods: Sequence[str], cases: Sequence[Case]) -> list[Case]:
    """Those that every method has finished."""
    return [case for case in cases if methods and all(map(case.is_marked_for, methods))]


def figures_of(methods: Sequence[str], cases: Sequence[Case]) -> dict[str, Figures]:
    included = taking_part(methods, cases)
    common = compared(included, cases)
    marks = {name: [case.marked[name] for case in common] for name in included if common}
    return {name: _figures(name, marks, _errors(name, cases)) for name in methods}


def cost_measure(figures: Mapping[str, Figures]) -> str:
    """The first of dollars, tokens and calls that is known for all, and is not nothing for all."""
    for measure in ("usd", "tokens"):
        costs = [getattr(one, measure) for one in figures.values() if one.accuracy]
        if None not in costs and any(costs):
            return measure
    return "calls"


def _figures(name: str, marks: Mapping[str, list[Marked]], errors: int) -> Figures:
    if not (own := marks.get(name)):
        return Figures(errors)
    right = [bool(one.right) for one in own]
    baseline = [bool(one.right) for one in marks.get(BASELINE, ())] if name != BASELINE else None
    prices = [one.usd for one in own if one.usd is not None]
    return Figures(
        errors=errors,
        right=sum(right),
        accuracy=share(sum(right), len(own)),
        falsely_solved=sum(one.solved and not (one.right or one.unreadable) for one in own),
        calls=fmean(one.calls for one in own),
        tokens=fmean(one.tokens for one in own),
        usd=fmean(prices) if len(prices) == len(own) else None,
        median_seconds=median(one.seconds for one in own),
        over_one_call=difference(right, baseline) if baseline else None,
        by_agreement=_by_agreement(own),
        unreadable=sum(one.unreadable for one in own),
    )


def _by_agreement(marks: Sequence[Marked]) -> dict[str, tuple[int, int]] | None:
    bands: dict[str, list[bool]] = {band: [] for band in BANDS}
    for one in marks:
        if one.agreement is not None:
            bands[[band for band, start in BANDS.items() if one.agreement >= start][-1]].append(bool(one.right))
    return {band: (sum(right), len(right)) for band, right in bands.items()} if any(bands.values()) else None


def _errors(name: str, cases: Sequence[Case]) -> int:
    return sum(name in case.marked and not case.is_marked_for(name) for case in cases)
