"""The page's two charts. Places are percentages, so that they fit any width while the text keeps its size."""

import math
from collections.abc import Mapping
from html import escape

from swarms_tot.evaluation import summary
from swarms_tot.evaluation.figures import Figures
from swarms_tot.evaluation.statistics import share


def accuracy_against_cost(figures: Mapping[str, Figures], measure: str, chosen: str | None) -> str:
    shown = {name: (getattr(one, measure), one.accuracy) for name, one in figures.items() if one.accuracy}
    if not shown:
        return "<p>There is nothing to draw.</p>"
    dearest = max(cost for cost, _ in shown.values()) or 1
    step = next(
        size for times in (1, 2, 5, 10) if (size := times * 10 ** math.floor(math.log10(dearest / 4))) >= dearest / 4
    )
    steps = math.ceil(dearest / step)
    floor = 20 * math.floor(5 * min(accuracy.low for _, accuracy in shown.values()))

    def height(value: float) -> str:
        return f"{100 * (100 - 100 * value) / (100 - floor):.2f}%"

    marks, keys = [], []
    for percent in range(floor, 101, 20 if floor < 60 else 5):
        y = height(percent / 100)
        marks.append(f'<line x2="100%" y1="{y}" y2="{y}"/><text x="-14" y="{y}" class="y">{percent}%</text>')
    for tick in range(steps + 1):
        label = f"{tick * step:,.6f}".rstrip("0").rstrip(".")
        marks.append(f'<text x="{100 * tick / steps:.2f}%" y="100%" dy="24" class="x">{label}</text>')
    for number, (name, (cost, accuracy)) in enumerate(shown.items(), 1):
        x, y, kind = f"{100 * cost / (step * steps):.2f}%", height(accuracy.value), "chosen" * (name == chosen)
        said = escape(
            f"{name}: {summary.interval(accuracy)}% right, {summary.amount(cost, measure)} {summary.MEASURES[measure]}"
        )
        marks.append(
            f'<g class="point {kind}"><title>{said}</title>'
            f'<line x1="{x}" x2="{x}" y1="{height(accuracy.low)}" y2="{height(accuracy.high)}"/>'
            f'<circle cx="{x}" cy="{y}" r="9"/><text x="{x}" y="{y}">{number}</text></g>'
        )
        keys.append(f'<li class="{kind}"><b>{number}</b> {escape(name)}</li>')
    return (
        f'<div class="plot"><svg role="img" aria-label="Accuracy against cost, as in the table">'
        f"{''.join(marks)}</svg></div>"
        f'<p class="axis">Mean {summary.MEASURES[measure]} for a task</p><ul class="keys">{"".join(keys)}</ul>'
    )


def accuracy_by_agreement(figures: Mapping[str, Figures]) -> str:
    parts = []
    for name, one in figures.items():
        if one.by_agreement:
            rows = "".join(_band(band, *counts) for band, counts in one.by_agreement.items())
            parts.append(
                f'<h3>{escape(name)}</h3><table class="bands"><tr><th>Agreement<th colspan="2">Right{rows}</table>'
            )
    return "".join(parts) or "<p>No method here counts votes.</p>"


def _band(band: str, right: int, total: int) -> str:
    if not total:
        return f'<tr><th>{band}<td class="bar"><td class="muted">no tasks'
    value, low, high = (f"{100 * one:.1f}%" for one in share(right, total))
    shapes = f'<rect width="{value}" height="100%"/><line x1="{low}" x2="{high}" y1="50%" y2="50%"/>'
    bar = f'<svg aria-hidden="true">{shapes}</svg>'
    return (
        f'<tr><th>{band}<td class="bar">{bar}<td>{right / total:.0%} <span class="muted">{right:,} of {total:,}</span>'
    )
