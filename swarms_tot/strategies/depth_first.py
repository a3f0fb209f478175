"""Depth-first search that follows the best child and backtracks."""

from swarms_tot.strategies.actions import Expand, Rounds
from swarms_tot.strategies.base import Strategy, most_asks
from swarms_tot.strategies.common import act, finish, survivors
from swarms_tot.strategies.context import Context
from swarms_tot.tree.growth import Tree


class DepthFirst(Strategy):
    """`"dfs"`: the first path whose every step passes. It follows the best child, and backtracks."""

    name = "dfs"
    default_calls = None
    prunes = True

    def search(self, tree: Tree, context: Context) -> Rounds[None]:
        stack = [tree.root]
        while stack:
            node = stack.pop()
            if node.is_final:
                yield from finish([node], context)
            elif node.status == "open":
                children = yield from act([Expand(node)], context)
                stack += reversed((yield from survivors(children, tree, context)))

    def most_asks(self, context: Context) -> int:
        return most_asks(context, each=1)
