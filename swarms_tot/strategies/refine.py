"""Whole answers, each a revision of an earlier one or a fresh start."""

from typing import Literal

from swarms_tot.strategies.actions import Attempt, Rate, Rounds
from swarms_tot.strategies.base import Ranking, Strategy
from swarms_tot.strategies.context import Context
from swarms_tot.strategies.moves import finish
from swarms_tot.tree import ThoughtNode
from swarms_tot.tree.growth import Tree


class Refine(Strategy):
    """`"refine"`: for a whole answer, and something that says what is wrong with it."""

    name = "refine"
    whole_answers = True
    revises = True

    def needs_ratings(self, context: Context) -> bool:
        return context.rates_solutions or not (context.checks or context.objective)

    def search(self, tree: Tree, context: Context) -> Rounds[Literal["solved"] | None]:
        born = list(tree.root.children)
        while True:
            for node in born:
                if context.rates and not node.pruned:
                    yield [Rate([node])]
                if not node.pruned and (context.good_enough is not None or node.status == "solved"):
                    yield from finish([node] if context.is_good_enough(node) else [], context)
            latest = tree.nodes[-1]
            if not tree.can_grow or tree.dry_asks(latest) >= 3:
                return None
            born = yield [Attempt(latest)]

    def rank(self, tree: Tree, context: Context) -> Ranking:
        def merit(node: ThoughtNode) -> tuple[bool, float]:
            if node.objective is not None:
                return True, node.objective if context.objective == "maximize" else -node.objective
            return not node.pruned, node.score or 0

        def is_solution(node: ThoughtNode) -> bool:
            if context.objective:
                return not node.pruned and context.is_good_enough(node)
            return node.status == "solved" or (not context.checks and not node.pruned and context.passes(node))

        ranked = sorted(tree.nodes[1:], key=merit, reverse=True)
        return Ranking(list(filter(is_solution, ranked)), next(iter(ranked), None))
