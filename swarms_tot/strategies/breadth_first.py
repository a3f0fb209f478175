"""Breadth-first search that keeps the best `breadth` nodes of each level."""

from swarms_tot.strategies.actions import Expand, Rounds
from swarms_tot.strategies.base import Strategy, most_asks
from swarms_tot.strategies.common import act, finish, survivors, worth
from swarms_tot.strategies.context import Context
from swarms_tot.tree import ThoughtNode
from swarms_tot.tree.growth import Tree
from swarms_tot.tree.node import one_of_each_branch


class BreadthFirst(Strategy):
    """`"bfs"`: a fixed, small number of calls, as in the built-in class.

    It expands the best `breadth` nodes of each level, and prunes those under `value_threshold` or called a dead end.
    Without a checker, it goes on past a solution while some unfinished path outscores it.
    """

    name = "bfs"
    default_calls = None
    prunes = True

    def search(self, tree: Tree, context: Context) -> Rounds[None]:
        level = [tree.root]
        waiting: list[ThoughtNode] = []
        while level:
            children = yield from act([Expand(node) for node in level], context)
            ranked = yield from survivors(children, tree, context)
            level = [node for node in ranked if not node.is_final]
            if context.by_branch:
                level = [node for node in level if not tree.is_closed(node)]
                level = list(dict.fromkeys([*one_of_each_branch(level), *level]))
            for dropped in level[_width(context) :]:
                tree.release(dropped)
            del level[_width(context) :]
            waiting += [node for node in ranked if node.is_final]
            waiting.sort(key=lambda node: -worth(node, context.threshold))
            # Where only a rating vouches for a final step, it waits until no open path looks better.
            bar = worth(level[0], context.threshold) if level and not context.checks else 0
            ready = sum(worth(node, context.threshold) >= bar for node in waiting)
            yield from finish(waiting[:ready], context)
            del waiting[:ready]

    def most_asks(self, context: Context) -> int:
        return most_asks(context, each=1, widest=_width(context))

    def most_ratings(self, context: Context) -> int:
        if context.votes and not context.rates_solutions:
            return min(context.max_depth, self.most_asks(context))  # One vote for each level.
        return super().most_ratings(context)


def _width(context: Context) -> int:
    return max(context.breadth, context.solutions) if context.by_branch else context.breadth
