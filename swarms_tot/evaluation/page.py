"""An evaluation as one page that fetches nothing."""

from collections.abc import Callable
from html import escape
from importlib.resources import files
from string import Template

from swarms_tot.evaluation import charts, summary
from swarms_tot.evaluation.figures import Case
from swarms_tot.evaluation.report import Evaluation
from swarms_tot.evaluation.trees import TreePack
from swarms_tot.text import cut_in_the_middle, one_line, printable

MAX_LISTED = 1000
_MARKS = {True: "right", False: "wrong", None: "error"}


def to_html(evaluation: Evaluation, tree_page: Callable[[str, Case], str]) -> str:
    """`tree_page` draws one method's search of a task. The page is pure ASCII, so any encoding can save it."""
    chosen = evaluation.choice.method if evaluation.choice else None
    headings, *rows = summary.cells(evaluation.figures)
    table = "<tr>" + "".join(f'<th scope="col">{heading}' for heading in headings)
    for name, *cells in rows:
        table += f'<tr class="{"chosen" * (name == chosen)}"><th scope="row">{_text(name)}'
        table += "".join(f'<td data-of="{of}">{cell}' for of, cell in zip(headings[1:], cells, strict=True))
    pack, differing = TreePack(), evaluation.differing
    listed = "\n".join(_case(case, evaluation, pack, tree_page) for case in differing[:MAX_LISTED])
    for kind, lines in summary.examples(evaluation.cases).items():
        listed += f"<h2>{kind}</h2>" + "".join(f'<pre dir="auto">{_text(line)}</pre>' for line in lines)
    more = f" The first {MAX_LISTED:,} are here, and all are in report.json." * (len(differing) > MAX_LISTED)
    more += " Where a tree is left out for room, swarms-tot view draws it from results.jsonl." * pack.is_full
    page = Template(_asset("report.html")).substitute(
        style=_asset("report.css"),
        script=_asset("report.js"),
        conclusion=_text(evaluation.conclusion),
        cautions="".join(f"<li>{_text(caution)}</li>" for caution in evaluation.cautions),
        table=table,
        legend=_text(summary.legend(len(evaluation.compared), evaluation.mark)),
        cost=charts.accuracy_against_cost(evaluation.figures, evaluation.cost_measure, chosen),
        agreement=charts.accuracy_by_agreement(evaluation.figures),
        differing=f"On {len(differing):,} of {len(evaluation.cases):,}, some were right and others wrong.{more}",
        cases=listed,
        trees=pack.packed(),
    )
    return page.encode("ascii", "xmlcharrefreplace").decode()


def _case(case: Case, evaluation: Evaluation, pack: TreePack, tree_page: Callable[[str, Case], str]) -> str:
    chips, rows, has_room = [], [], not pack.is_full
    for name in filter(case.marked.__contains__, evaluation.methods):
        marked, label = case.marked[name], _text(name)
        mark = _MARKS[marked.right]
        button = (
            f'<button data-tree="{pack.add(tree_page(name, case))}" value="{label}">Tree</button>' if has_room else ""
        )
        said = _text(cut_in_the_middle(marked.error or marked.answer, 600)) or "<i>No answer</i>"
        chips.append(f'<span class="{mark}">{label}</span>')
        rows.append(f'<li><span class="{mark}">{label}: {mark}</span><pre dir="auto">{said}</pre>{button}</li>')
    expected = (
        f'<p dir="auto"><b>Expected:</b> {_text(cut_in_the_middle(case.expected, 600))}</p>' if case.expected else ""
    )
    return (
        f'<details><summary><span dir="auto">{_text(one_line(case.task[:1000], 140))}</span>'
        f'<span class="chips">{"".join(chips)}</span></summary>'
        f'<pre dir="auto">{_text(cut_in_the_middle(case.task, 2000))}</pre>{expected}<ul>{"".join(rows)}</ul>'
        f'<p class="muted">Id {_text(one_line(case.id, 200))}</p></details>'
    )


def _text(text: str) -> str:
    return escape(printable(text))


def _asset(name: str) -> str:
    return (files("swarms_tot.evaluation") / "assets" / name).read_text(encoding="utf-8")
