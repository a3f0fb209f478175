"""The table and the plot of a comparison. Each row holds a list of trials for each seed."""

from collections.abc import Collection, Mapping
from pathlib import Path
from statistics import fmean
from typing import NamedTuple


class Trial(NamedTuple):
    right: bool
    solved: bool
    calls: int
    seconds: float

    @property
    def rightly_solved(self) -> bool:
        return self.solved and self.right

    @property
    def falsely_solved(self) -> bool:
        return self.solved and not self.right


Rows = Mapping[str, list[list[Trial]]]


def table(rows: Rows, timed: bool) -> str:
    """Means over the seeds, with the lowest and highest seed in brackets."""
    lines = [["Search", "Right, %", "Solved and right, %", "Solved and wrong, %", "Mean calls"]]
    lines[0] += ["Calls per right answer", *["Seconds"] * timed]
    lines.append(["---"] * len(lines[0]))
    for name, seeds in rows.items():
        fields = "right", "rightly_solved", "falsely_solved", "calls", "seconds"
        right, true, false, calls, seconds = (_by_seed(seeds, field) for field in fields)
        each = f"{fmean(calls) / fmean(right):.0f}" if any(right) else "none right"
        lines.append([name, _spread(right, 100), _spread(true, 100), _spread(false, 100), _spread(calls), each])
        lines[-1] += [_spread(seconds, digits=2)] * timed
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def plot(rows: Rows, curves: Collection[str], cap: int, title: str, path: Path) -> None:
    """Each of `curves` as it would have done under every lower cap, and the other rows as points."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8.5, 4.8), layout="constrained")
    axes = figure.subplots()
    markers = iter("s^DvP")
    for name, seeds in rows.items():
        caps = range(1, cap + 1) if name in curves else [float("inf")]
        calls = [fmean(min(trial.calls, limit) for seed in seeds for trial in seed) for limit in caps]
        right = [[100 * fmean(t.right and t.calls <= limit for t in seed) for seed in seeds] for limit in caps]
        means, lows, highs = ([pick(each) for each in right] for pick in (fmean, min, max))
        if name in curves:
            (line,) = axes.plot(calls, means, label=name, marker="o", markevery=[-1])
            axes.fill_between(calls, lows, highs, color=line.get_color(), alpha=0.15, linewidth=0)
        else:
            spread = [[max(0, means[0] - lows[0])], [max(0, highs[0] - means[0])]]
            axes.errorbar(calls, means, spread, fmt=next(markers), color="0.25", capsize=3, label=name)
    axes.set(xlabel="Mean calls per puzzle", ylabel="Right answers, %", title=title, xlim=(0, None), ylim=(-2, 102))
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right center", frameon=False, fontsize=9)
    figure.savefig(path, dpi=110)


def _by_seed(seeds: list[list[Trial]], field: str) -> list[float]:
    return [fmean(getattr(trial, field) for trial in seed) for seed in seeds]


def _spread(values: list[float], scale: float = 1, digits: int = 1) -> str:
    mean, low, high = (f"{scale * pick(values):.{digits}f}" for pick in (fmean, min, max))
    return mean if low == high else f"{mean} ({low}-{high})"
