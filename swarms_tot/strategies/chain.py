"""Strategies one after another, on one tree."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from swarms_tot.errors import SettingsError
from swarms_tot.strategies.actions import Action, Rounds
from swarms_tot.strategies.base import Ending, Ranking, Strategy
from swarms_tot.strategies.context import Context
from swarms_tot.text import brief
from swarms_tot.tree import ThoughtNode
from swarms_tot.tree.growth import Tree

SHORT_PART = 40
"""The calls that are left for a strategy that ends by itself, and so has no budget of its own."""


@dataclass(init=False)
class Chain(Strategy):
    """Runs each strategy on one tree until the search is solved, as in `Chain(OneCall(), Refine())`.

    Each finds what the earlier ones made: `Refine` revises their answers, `Consensus` counts their samples, and a
    search in steps is shown the last answer that failed. The budget is the whole chain's. By default it is the sum of
    the strategies' own, and each but the last gives way once it has used its own part.
    """

    parts: tuple[Strategy, ...]
    """The strategies, in order."""

    name = "chain"

    def __init__(self, first: Strategy, *then: Strategy) -> None:
        self.parts = parts = (first, *then)
        for part in parts:
            if not isinstance(part, Strategy):
                raise SettingsError(f"Chain takes strategies, as in Chain(OneCall(), Refine()); got {brief(part)}.")
        calls = [part.default_calls or SHORT_PART * (part is parts[-1] or not part.whole_answers) for part in parts]
        vars(self).update(
            {quality: any(getattr(part, quality) for part in parts) for quality in _OF_ANY_PART},
            whole_answers=all(part.whole_answers for part in parts),
            default_calls=sum(calls) if any(part.default_calls for part in parts) else None,
        )

    def search(self, tree: Tree, context: Context) -> Rounds[Ending]:
        *earlier, (last, last_context) = self._each(context)
        for part, its in earlier:
            with tree.allowing(_asks_for(part, self.default_calls, context)):
                ending = yield from _played(part, tree, its)
            if ending == "solved" or part.has_enough(part.rank(tree, its).solutions, tree, its):
                return "solved"
            tree.reopen()
        return (yield from _played(last, tree, last_context))

    def rank(self, tree: Tree, context: Context) -> Ranking:
        """That of the last strategy that finds a solution or, failing that, an answer."""
        rankings = [part.rank(tree, its) for part, its in reversed(self._each(context))]
        return max(rankings, key=lambda ranking: (bool(ranking.solutions), ranking.best is not None))

    def order(self, solutions: Iterable[ThoughtNode], context: Context) -> list[ThoughtNode]:
        return self.parts[-1].order(solutions, context)

    def objection(self, context: Context) -> str | None:
        return next(filter(None, (part.objection(its) for part, its in self._each(context))), None)

    def needs_ratings(self, context: Context) -> bool:
        return any(part.needs_ratings(its) for part, its in self._each(context))

    def most_asks(self, context: Context) -> int:
        return sum(part.most_asks(its) for part, its in self._each(context))

    def most_ratings(self, context: Context) -> int:
        return sum(part.most_ratings(its) for part, its in self._each(context))

    def _each(self, context: Context) -> list[tuple[Strategy, Context]]:
        """Each part, with its own context."""
        followed = replace(context, followed=True)
        last = replace(context, follows=context.follows or len(self.parts) > 1)
        return [*((part, followed) for part in self.parts[:-1]), (self.parts[-1], last)]


_OF_ANY_PART = ("needs_lockstep", "uses_heuristic", "prunes", "confirms", "revises")


def _played(part: Strategy, tree: Tree, context: Context) -> Rounds[Ending]:
    before, nodes, tree.method = tree.method, len(tree.nodes), part.name
    ending = yield from part.search(tree, context)
    if before and len(tree.nodes) == nodes:
        tree.method = before
    return ending


def _asks_for(part: Strategy, all_calls: int | None, context: Context) -> int | None:
    """Its part of the budget, or one that never ends by itself would leave nothing for the next."""
    if part.default_calls is None or all_calls is None:
        return None
    calls = part.default_calls * min(1, (context.calls or all_calls) / all_calls)
    each = 1 if part.whole_answers else context.ask_calls
    return max(1, int(calls / max(1, each + context.rate_calls * part.needs_ratings(context))))


@dataclass
class Opening(Strategy):
    """One action that prepares the tree for the rest of a chain."""

    action: Action

    name = ""

    def search(self, tree: Tree, context: Context) -> Rounds[None]:
        yield [self.action]

    def rank(self, tree: Tree, context: Context) -> Ranking:
        return Ranking()
