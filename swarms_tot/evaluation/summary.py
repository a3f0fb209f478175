"""What the terminal and the page both say of an evaluation."""

from collections.abc import Iterator, Mapping, Sequence

from swarms_tot.evaluation.figures import BASELINE, Case, Figures, cost_measure
from swarms_tot.evaluation.statistics import Choice, Estimate
from swarms_tot.text import count, one_line

HEADINGS = ("Method", "Right, %", "Over one call", "Falsely solved", "Unreadable", "Errors")
HEADINGS_OF_COSTS = ("Calls", "Tokens", "Dollars", "Seconds")
EXAMPLES = 3
MEASURES = {"usd": "dollars", "tokens": "tokens", "calls": "calls"}


def cells(figures: Mapping[str, Figures]) -> list[Sequence[str]]:
    """The table, with its headings first."""
    rows: list[Sequence[str]] = [HEADINGS + HEADINGS_OF_COSTS]
    places = 6 if any(one.usd and one.usd < 0.001 for one in figures.values()) else 4
    for name, one in figures.items():
        if one.accuracy is None:
            rows.append([name, "-", "-", "-", "-", f"{one.errors:,}", "-", "-", "-", "-"])
            continue
        shares = [interval(one.accuracy), interval(one.over_one_call, "+") if one.over_one_call else "-"]
        costs = [amount(getattr(one, measure), measure, places) for measure in ("calls", "tokens", "usd")]
        counts = [f"{number:,}" for number in (one.falsely_solved, one.unreadable, one.errors)]
        rows.append([name, *shares, *counts, *costs, f"{one.median_seconds:.1f}"])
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


def cautions(figures: Mapping[str, Figures], cases: Sequence[Case], common: Sequence[Case]) -> Iterator[str]:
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
    if unreadable := [f"{one.unreadable:,} of {name}" for name, one in figures.items() if one.unreadable]:
        yield (
            f"Some answers could not be read ({', '.join(unreadable)}), and do not count as right. If they are, "
            "give --mark same_math or a function of your own. Marking again makes no calls."
        )


def examples(cases: Sequence[Case]) -> dict[str, list[str]]:
    """A few answers of each kind, by which to check the marking. They are from different tasks."""
    found: dict[str, dict[str, str]] = {"Marked right": {}, "Marked wrong": {}, "Unreadable": {}}
    for case in cases:
        for name, one in case.marked.items():
            kind = found["Unreadable" if one.unreadable else "Marked right" if one.right else "Marked wrong"]
            if len(kind) < EXAMPLES and one.right is not None and one.answer != case.expected:
                said = one_line(one.answer if len(one.answer) <= 100 else f"…{one.answer[-99:]}")
                wanted = f", where {one_line(case.expected, 60)} is expected" if case.expected else ""
                kind.setdefault(case.id, f'{name}/{one_line(case.id, 50)}: "{said}"{wanted}')
    return {heading: list(lines.values()) for heading, lines in found.items() if lines}
