"""What a strategy may know of the settings."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from swarms_tot.tree import ThoughtNode
from swarms_tot.tree.values import CANNOT_TELL

CLEAR = 0.6
"""The next score above "cannot tell", for a judge that marks in tenths."""


@dataclass(frozen=True)
class Writer:
    """A model or a function that writes steps or answers."""

    name: str
    """As in `node.generated_by`."""
    price: float | None = None
    """Dollars for a million tokens read and a million written. Given only where there are several writers."""


@dataclass(frozen=True, kw_only=True)
class Context:
    """The settings of a search, as they bear on its choices."""

    lockstep: bool = True
    """Whether a round is waited for as a whole."""
    breadth: int = 1
    """How many things to do at once."""
    thoughts: int = 3
    """How many steps an ask is for: `num_thoughts`."""
    max_depth: int = 3
    """The most steps that a path can have. Once stages are planned, `tree.max_depth` may be less."""
    max_expansions: int | None = None
    """The most asks."""
    calls: int | None = None
    """The budget's limit on calls."""
    threshold: float = 0.5
    """The lowest score that passes: `value_threshold`."""
    good_enough: float | None = None
    """The score, or the value of the objective, that ends the search."""
    solutions: int = 1
    """How many solutions are wanted."""
    by_branch: bool = False
    """Whether solutions count only if their first steps differ, as under `synthesize`."""
    followed: bool = False
    """Whether another strategy of a `Chain` takes over if this one finds no solution."""
    follows: bool = False
    """Whether it is the last of a `Chain`, in which the others found no solution."""
    checks: bool = False
    """Whether code, and not a rating, says what is a solution."""
    objective: Literal["maximize", "minimize"] | None = None
    """Which way `node.objective` should go, if there is one."""
    patience: int | None = None
    """Where answers are costly to make or to judge, how many may bring nothing new before it is time to stop."""
    settles: bool = False
    """Whether a gain on the baseline will do, once more are hard to come by."""
    informed: bool = False
    """Whether nodes have a `heuristic`."""
    samples_differ: bool = True
    """Whether one question can bring two answers. False at temperature 0, or if a writing agent has a fixed seed."""
    parse: Callable[[str], Any] | None = None
    """Gives the `answer_schema` object that an answer holds, or None."""
    writers: tuple[Writer, ...] = (Writer("generator"),)
    """Those that can be asked."""
    has_judge: bool = True
    """Whether anything could give scores. False where only code writes, and no model or evaluator is named."""
    confirms: bool = False
    """Whether `Finish` takes a second look at a rating, before it makes a solution."""
    rates: bool = True
    """Whether anything gives scores."""
    rates_together: bool = False
    """Whether siblings are scored in one go, as by a vote or a batch."""
    votes: bool = False
    """Whether all the nodes of one `Rate` are set against each other, siblings or not."""
    calibrated: bool = False
    """Whether a score is the chance of success, as a trained critic's is."""
    ask_calls: int = 1
    """Model calls for one ask, without tools. 0 when code does it."""
    rate_calls: int = 1
    """The fewest model calls to rate a node. 0 when code does it."""
    finish_calls: int = 0
    """Model calls to check a final path."""

    @property
    def rates_solutions(self) -> bool:
        """Whether a solution needs a score even though code passed it."""
        return self.good_enough is not None and self.objective is None

    def is_good_enough(self, node: ThoughtNode) -> bool:
        """Whether its score, or its objective, meets `good_enough`. With none set, any does.

        An objective must also be better than the root's, which is that of the untouched folder or the user's draft.
        """
        value, bar, root = node.objective if self.objective else node.score, self.good_enough, node
        while self.objective and root.parent:
            root = root.parent
        if self.objective and value is not None and root.objective is not None:
            gain = root.objective - value if self.objective == "minimize" else value - root.objective
            if gain <= 0:
                return False
        if bar is None or value is None:
            return bar is None
        return value <= bar if self.objective == "minimize" else value >= bar

    def passes(self, node: ThoughtNode) -> bool:
        """Whether its rating makes a final node a solution, where there is no code to check it."""
        return self.meets_threshold(node) and not (self.confirms and self.is_doubtful(node))

    def meets_threshold(self, node: ThoughtNode) -> bool:
        """Whether it has a score of `threshold` or more, and is no dead end."""
        return node.score is not None and node.score >= self.threshold and not node.dead_end

    def is_doubtful(self, node: ThoughtNode) -> bool:
        """Whether a model rated it too near "cannot tell" to vouch for it. A threshold under that asks for less."""
        return node.scored_by == "model" and self.threshold >= CANNOT_TELL and (node.score or 0) < CLEAR
