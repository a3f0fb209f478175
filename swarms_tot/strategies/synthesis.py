"""One answer from several branches, around any strategy that works in steps."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from swarms_tot.strategies.actions import Rounds
from swarms_tot.strategies.base import Ending, Ranking, Strategy, alive, promise
from swarms_tot.strategies.common import worth
from swarms_tot.strategies.context import Context
from swarms_tot.tree import ThoughtNode
from swarms_tot.tree.growth import Tree
from swarms_tot.tree.node import branch_of, one_of_each_branch

MAX_BRANCHES = 6
"""That the answer draws on, unless more solutions were asked for."""


@dataclass
class Synthesis(Strategy):
    """Solutions count only if their first steps differ, and nothing more is spent under a first step that has one."""

    inner: Strategy
    insists: bool
    """Whether a number of solutions was asked for. If not, no weak branch is pursued."""

    def search(self, tree: Tree, context: Context) -> Rounds[Ending]:
        return self.inner.search(tree, context)

    def has_enough(self, solutions: Collection[ThoughtNode], tree: Tree, context: Context) -> bool:
        good = list(filter(context.is_good_enough, solutions))
        for node in good:
            tree.close_branch(node)
        solved = set(map(branch_of, solutions))
        firsts = (node for node in tree.root.children if node.status in ("open", "expanded"))
        sound = {node for node in firsts if worth(node, 1) >= context.threshold}
        return bool(good) and (len(solved) >= context.solutions or (not self.insists and sound <= solved))

    def rank(self, tree: Tree, context: Context) -> Ranking:
        ranking = self.inner.rank(tree, context)
        solutions = one_of_each_branch(ranking.solutions)[: context.solutions]
        if ranking.best is None or (ranking.best.whole and len(solutions) <= 1):
            return replace(ranking, solutions=solutions)
        # A branch with no solution is shown as far as it got, since a report should say what was ruled out.
        others = sorted(alive(tree), key=promise(tree, context.threshold), reverse=True)
        others.sort(key=lambda node: -node.depth)
        sources = one_of_each_branch([*solutions, *others])[: max(MAX_BRANCHES, len(solutions))]
        return replace(ranking, solutions=solutions, sources=sources)
