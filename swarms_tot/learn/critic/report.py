"""How well a critic does on tasks that it was not trained on."""

import json
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from swarms_tot.learn.critic.examples import LabelledPath

BINS = 5
WEAK_RANKING = 0.6

Scored = tuple[LabelledPath, float]


@dataclass(frozen=True)
class Report:
    """How well a critic does on tasks that it was not trained on. Printed, it says so in words.

    The figures are those of a trial critic, fitted without the held-out tasks. The critic itself learns from all.
    """

    tasks: int
    """How many different tasks there were, those held out included."""
    steps: int
    """How many steps had a label."""
    good_steps: int
    """How many of those led to a solution."""
    labelled_by: dict[str, int]
    """How many labels came from code, a model and a person."""
    held_out_tasks: int
    """How many tasks were kept from the trial fit, to be scored by it."""
    ranking: float | None
    """How often a good step outscores a bad one of the same task and depth.

    0.5 is chance, and under 0.6 the printed report warns. None if there is no such pair.
    """
    brier: float
    """The mean squared error of the scores."""
    baseline_brier: float
    """The same for a guess that knows only how often steps succeed at each depth."""
    calibration_error: float
    """The mean gap between score and success, over the bands of `calibration`."""
    calibration: tuple[tuple[float, float, int], ...]
    """For up to five bands of scores: the mean score, the share that succeeded, and the number of steps."""
    states_seen: float | None
    """The share of held-out steps whose state was met in training. None without states.

    When it is high, the figures owe much to memory.
    """

    def __str__(self) -> str:
        sources = ", ".join(f"{count:,} by {judge}" for judge, count in self.labelled_by.items())
        ranking = "unknown, as none has a good and a bad step at one depth"
        if self.ranking is not None:
            ranking = f"a good step outscores a bad one {self.ranking:.1%} of the time (chance is 50%)"
        lines = [
            f"Learned from {self.steps:,} steps of {self.tasks:,} tasks; {self.good_steps:,} led to a solution.",
            f"Labels: {sources}.",
            f"On {self.held_out_tasks:,} tasks held out from a trial fit:",
            f"  Ranking      {ranking}",
            f"  Brier score  {self.brier:.3f} (depth alone gives {self.baseline_brier:.3f}; lower is better)",
            f"  Calibration  scores are off by {self.calibration_error:.3f} on average",
            *(f"    scored {s:.2f}, succeeded {won:.2f} ({count:,} steps)" for s, won, count in self.calibration),
        ]
        if self.states_seen is not None:
            lines.append(f"  States       {self.states_seen:.0%} were met in training")
        if self.ranking is not None and self.ranking < WEAK_RANKING:
            lines.append("This critic ranks little better than chance. Search more tasks, or give it features.")
        return "\n".join(lines)


def judge(trained: Sequence[LabelledPath], scored: Sequence[Scored]) -> Report:
    """`scored` holds each held-out example with its score. Means count each step by its label's weight."""
    held = [each for each, _ in scored]
    everything = [*trained, *held]
    by_depth, bands = defaultdict(list), defaultdict(list)
    for each in trained:
        by_depth[len(each.steps)].append(each)
    for each, score in scored:
        bands[min(int(score * BINS), BINS - 1)].append((each, score))
    rates, overall = {depth: _success(group) for depth, group in by_depth.items()}, _success(trained)
    table = {band: (_mean(pairs), _success(each for each, _ in pairs), len(pairs)) for band, pairs in bands.items()}
    known = set(_states(trained))
    met = [state in known for state in _states(held)]
    return Report(
        tasks=len({each.task for each in everything}),
        steps=len(everything),
        good_steps=sum(each.label.good for each in everything),
        labelled_by=dict(Counter(each.label.by for each in everything).most_common()),
        held_out_tasks=len({each.task for each in held}),
        ranking=_ranking(scored),
        brier=_mean((each, (score - each.label.good) ** 2) for each, score in scored),
        baseline_brier=_mean((each, (rates.get(len(each.steps), overall) - each.label.good) ** 2) for each in held),
        calibration_error=_mean(
            (each, abs(score - won)) for band, (score, won, _) in table.items() for each, _ in bands[band]
        ),
        calibration=tuple(sorted(table.values())),
        states_seen=sum(met) / len(met) if met else None,
    )


def _ranking(scored: Sequence[Scored]) -> float | None:
    """Only rivals are compared, since telling easy tasks from hard ones guides no search."""
    bad = defaultdict(list)
    for each, score in sorted(scored, key=lambda pair: pair[1]):
        if not each.label.good:
            bad[each.task, len(each.steps)].append(score)
    wins = [
        (bisect_left(rivals, score) + bisect_right(rivals, score)) / 2 / len(rivals)
        for each, score in scored
        if each.label.good and (rivals := bad.get((each.task, len(each.steps))))
    ]
    return sum(wins) / len(wins) if wins else None


def _mean(values: Iterable[Scored]) -> float:
    weighted = [(each.label.weight, value) for each, value in values]
    return sum(weight * value for weight, value in weighted) / sum(weight for weight, _ in weighted)


def _success(examples: Iterable[LabelledPath]) -> float:
    return _mean((each, each.label.good) for each in examples)


def _states(examples: Iterable[LabelledPath]) -> list[str]:
    return [json.dumps(each.steps.state, sort_keys=True) for each in examples if each.steps.state is not None]
