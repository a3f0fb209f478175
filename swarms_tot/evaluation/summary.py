"""What the terminal and the page both say of an evaluation."""

from collections.abc import Iterator, Mapping, Sequence

from swarms_tot.evaluation.figures import BASELINE, Case, Figures, cost_measure
from swarms_tot.evaluation.marking import MARKS, mentions
from swarms_tot.evaluation.statistics import Choice, Estimate
from swarms_tot.text import count, one_line

HEADINGS = ("Method", "Right, %", "Over one call", "Falsely solved", "Errors", "Calls", "Tokens", "Dollars", "Seconds")
MEASURES = {"usd": "dollars", "tokens": "tokens", "calls": "calls"}


def cells(figures: Mapping[str, Figures]) -> list[Sequence[str]]:
    """The table, with its headings first."""
    rows: list[Sequence[str]] = [HEADINGS]
    places = 6 if any(one.usd and one.usd < 0.001 for one in figures.values()) else 4
    for name, one in figures.items():
        if one.accuracy is None:
            rows.append([name, "-", "-", "-", f"{one.errors:,}", "-", "-", "-", "-"])
            continue
        shares = [interval(one.accuracy), interval(one.over_one_call, "+") if one.over_one_call else "-"]
        costs = [amount(getattr(one, measure), measure, places) for measure in ("calls", "tokens", "usd")]
        rows.append([name, *shares, f"{one.falsely_solved:,}", f"{one.errors:,}", *costs, f"{one.median_seconds:.1f}"])
    return rows


def padded(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [[row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])] for row in rows]
    lines.insert(1, ["-" * widths[0], *(":".rjust(width, "-") for width in widths[1:])])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def interval(estimate: Estimate, sign: str = "") -> str:
    value, low, high = (100 * share for share in estimate)
    return f"{value:{sign}z.1f} ({low:{sign}z.0f} to {high:{sign}z.0f})"


def amount(value: float | None, measure: str, places: int = 6) -> str:
    if value is None:
        return "unknown"
    return format(value, {"calls": ",.1f", "tokens": ",.0f", "usd": f".{places}f"}[measure])


def legend(tasks: int, mark: str) -> str:
    return (
        f"{count(tasks, 'task')}, marked by {mark}, with 95% intervals. "
        "Calls, tokens and dollars are the mean for a task, and seconds the median."
    )


def conclusion(choice: Choice | None, figures: Mapping[str, Figures], tasks: int) -> str:
    if not tasks:
        return "No task was finished by every method, so there is nothing to compare."
    if choice is None:
        return "No method got a task right, so there is nothing to choose."
    name, measure = choice.method, MEASURES[cost_measure(figures)]
    if sum(bool(one.accuracy) for one in figures.values()) == 1:
        return f"Only {name} has figures, so there is nothing to compare it with."
    margin = f"{choice.rival} could be up to {100 * choice.could_lose:.0f} points ahead"
    if choice.too_few_tasks:
        return (
            f"Too few tasks to tell. On {count(tasks, 'task')}, {name} is the cheapest in {measure} that is not "
            f"clearly worse than the best, but {margin} of it. Run more tasks."
        )
    opening = "One call wins: no search here is shown to pay. It" if name == BASELINE else f"Choose {name}. It"
    if name == choice.best:
        return f"{opening} has the most right answers, and any that is cheaper in {measure} is clearly worse."
    return f"{opening} is the cheapest in {measure} that is not clearly worse than the best, {choice.best}; {margin}."


def cautions(figures: Mapping[str, Figures], cases: Sequence[Case], common: Sequence[Case], mark: str) -> Iterator[str]:
    if unfinished := sum(len(case.marked) < len(figures) for case in cases):
        yield f"Not every method has finished {unfinished:,} of the {count(len(cases), 'task')}. Run it again to go on."
    told: set[str] = set()
    for name, one in figures.items():
        if one.errors:
            first = next(marked.error for case in cases if (marked := case.marked.get(name)) and marked.error)
            effect = "so it takes no part" if common and not one.accuracy else "left out for every method"
            why = "The first error is as above." if first in told else f"The first error: {one_line(first, 300)}"
            told.add(first)
            yield f"{name} failed on {count(one.errors, 'task')}, {effect}. {why}"
    wordy = {name: sum(_is_wordy(case, name) for case in common) for name in figures if figures[name].accuracy}
    if mark in MARKS and any(wordy.values()):
        counts = ", ".join(f"{number:,} of {name}" for name, number in wordy.items() if number)
        yield (
            f"Some answers that are marked wrong hold the expected one among other words ({counts}). If they are "
            "right, give --mark a function of your own. Marking again makes no calls."
        )


def _is_wordy(case: Case, method: str) -> bool:
    marked = case.marked[method]
    return not marked.right and case.expected is not None and mentions(marked.answer, case.expected)
