"""Search only when it pays: this may come before any strategy."""

from swarms_tot.strategies.actions import Guess, Rate, Rounds
from swarms_tot.strategies.context import Context
from swarms_tot.strategies.moves import act, finish
from swarms_tot.tree.growth import Tree


def guess_first(tree: Tree, context: Context) -> Rounds[None]:
    """Try a direct answer. If it is a solution, the search goes no further."""
    for node in (yield from act([Guess()], context)):
        if not context.checks:
            yield [Rate([node])]
        yield from finish([node], context)
        if node.status == "open":
            tree.mark(node, "pruned", "The direct answer was not good enough.")
