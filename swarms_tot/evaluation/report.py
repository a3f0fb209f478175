"""What an evaluation found."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, Self

from swarms_tot.errors import FormatError, described
from swarms_tot.evaluation import summary
from swarms_tot.evaluation.figures import Case, Figures, Marked, compared, cost_measure, figures_of, taking_part
from swarms_tot.evaluation.marking import DEFAULT_MARK
from swarms_tot.evaluation.statistics import Choice, Estimate, choose

FORMAT_VERSION = 1


@dataclass
class Evaluation:
    """What `evaluate` returns. `print` shows its table and its conclusion."""

    methods: Sequence[str]
    """Their names."""
    cases: Sequence[Case] = field(repr=False)
    """Every task, with what each method made of it."""
    mark: str = DEFAULT_MARK
    """The name of the function that marked the answers."""
    notes: list[str] = field(default_factory=list)
    """What was left out or changed to make the comparison."""
    settings: dict[str, Any] | None = field(default=None, repr=False)
    """Those of the chosen method, for `TreeOfThoughts.from_config`."""

    @cached_property
    def figures(self) -> dict[str, Figures]:
        """For each method."""
        return figures_of(self.methods, self.cases)

    @cached_property
    def compared(self) -> list[Case]:
        """The tasks that all methods finished, and so that the figures are of."""
        return compared(taking_part(self.methods, self.cases), self.cases)

    @property
    def cost_measure(self) -> str:
        """Which figure says what is cheapest: "usd", "tokens" or "calls"."""
        return cost_measure(self.figures)

    @cached_property
    def choice(self) -> Choice | None:
        """None if no task could be compared, or no answer was right."""
        costs = {name: getattr(one, self.cost_measure) for name, one in self.figures.items() if one.accuracy}
        right = {name: [bool(case.marked[name].right) for case in self.compared] for name in costs}
        return choose(right, costs) if any(map(any, right.values())) else None

    @property
    def differing(self) -> list[Case]:
        """The tasks that some methods got right and others wrong."""
        return [case for case in self.cases if {True, False} <= {one.right for one in case.marked.values()}]

    @property
    def conclusion(self) -> str:
        """The choice, in words."""
        return summary.conclusion(self.choice, self.figures, len(self.compared))

    @property
    def cautions(self) -> list[str]:
        """The notes, and all else that bears on how far to trust the figures."""
        return [*summary.cautions(self.figures, self.cases, self.compared), *self.notes]

    def table(self) -> str:
        """The figures as a Markdown table, padded so that it reads as it is."""
        return summary.padded(summary.cells(self.figures))

    def __str__(self) -> str:
        legend = summary.legend(len(self.compared), self.mark)
        examples = ["\n  ".join([f"{kind}:", *lines]) for kind, lines in summary.examples(self.cases).items()]
        return "\n\n".join([self.table(), legend, *examples, self.conclusion, *self.cautions])

    def to_dict(self) -> dict[str, Any]:
        """As JSON values, as in `report.json`. Shares run from 0 to 1.

        `methods` has each method's `Figures` by name, `tasks` has each `Case`, and `choice` is the `Choice`, or null if
        there is none. `compared` counts the tasks that the figures are of. `mark`, `cost_measure`, `conclusion` and
        `notes` are as on this class.
        """
        choice = self.choice and {**asdict(self.choice), "too_few_tasks": self.choice.too_few_tasks}
        return {
            "format_version": FORMAT_VERSION,
            "mark": self.mark,
            "compared": len(self.compared),
            "cost_measure": self.cost_measure,
            "choice": choice,
            "conclusion": self.conclusion,
            "notes": list(self.notes),
            "methods": {
                name: {key: _plain(value) for key, value in vars(one).items()} for name, one in self.figures.items()
            },
            "tasks": [asdict(case) for case in self.cases],
        }

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        """Read what `to_dict` wrote. The figures are worked out again from the tasks."""
        try:
            if data["format_version"] > FORMAT_VERSION:
                raise FormatError("This evaluation is from a newer version of swarms-tot. Upgrade to read it.")
            cases = [
                Case(one["id"], one["task"], one["expected"], {n: Marked(**m) for n, m in one["marked"].items()})
                for one in data["tasks"]
            ]
            return cls(list(data["methods"]), cases, data["mark"], list(data["notes"]))
        except (KeyError, TypeError, AttributeError) as error:
            raise FormatError(f"This is not an evaluation's report.json ({described(error)}).") from None


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {band: {"right": right, "tasks": total} for band, (right, total) in value.items()}
    return value._asdict() if isinstance(value, Estimate) else value
