"""A*: the cheapest path first, counting the cost so far and a guess at the rest."""

from collections.abc import Iterable, Sequence
from heapq import heappop, heappush

from swarms_tot.strategies.actions import Expand, Rounds
from swarms_tot.strategies.base import Strategy
from swarms_tot.strategies.common import finish, rate_siblings, worth
from swarms_tot.strategies.context import Context
from swarms_tot.strategies.lanes import Lanes
from swarms_tot.tree import ThoughtNode
from swarms_tot.tree.growth import Tree

DOUBT_WEIGHT = 2.0
"""Without a heuristic, a node rated 0 is taken to need this many times `max_depth` more steps."""


class AStar(Strategy):
    """`"astar"`: a cheapest path by `step_cost`, among the steps proposed, if `heuristic` never overestimates.

    A solution is taken only when its turn comes. The heuristic need not be consistent, since a state that is reached
    more cheaply is reopened, and `math.inf` prunes a node. If a limit cuts the search short, `stop_reason` is "budget",
    and a solution may not be the cheapest. A node is asked again only when nothing else is left.

    A heuristic takes the place of ratings, so it needs a checker or an `evaluator` to tell a solution. Without a
    heuristic, ratings estimate the cost to come, and the path may not be the cheapest. With no ratings either, it is.
    """

    name = "astar"
    confirms = True
    needs_lockstep = False
    uses_heuristic = True

    def search(self, tree: Tree, context: Context) -> Rounds[None]:
        queue: list[tuple[float, float, int]] = []
        cut_short = False

        def expand(nodes: Sequence[ThoughtNode]) -> Rounds[None]:
            nonlocal cut_short
            born = yield [Expand(node) for node in nodes]
            cut_short |= not all(node.asks for node in nodes)
            # A cheapest path needs every move that code can offer.
            while unfinished := [node for node in nodes if tree.has_more(node)]:
                if not tree.can_grow:
                    cut_short = True
                    return
                born += yield [Expand(node) for node in unfinished]
            # Beside a heuristic, a rating is needed only to tell whether a final step is a solution.
            unrated = [node for node in born if node.is_final and not context.checks] if context.informed else born
            yield from rate_siblings(unrated, tree, context)
            for node in born:
                if node.status in ("open", "solved"):
                    rest = _cost_to_come(node, tree, context)
                    heappush(queue, (node.path_cost + rest, rest, node.id))

        lanes = Lanes(context, expand)
        chosen = [tree.root]
        while chosen or lanes:
            yield from lanes.advance(chosen)
            if cut_short:
                return  # With a cheaper node left unasked, no solution is known to be the cheapest.
            chosen = []
            while queue and not cut_short and len(chosen) + len(lanes) < context.breadth:
                node = tree.nodes[queue[0][2]]
                if node.is_final and (chosen or any(_is_ahead(other, queue[0][0], tree, context) for other in lanes)):
                    break  # A node ahead of it may yet lead to a cheaper solution.
                heappop(queue)
                if node.is_final:
                    yield from finish([node], context)
                elif node.status == "open" and not tree.is_closed(node):
                    chosen.append(node)
            if not chosen and not lanes and not queue and tree.can_grow:
                askable = sorted(filter(tree.can_ask, tree.nodes), key=lambda node: (node.asks, node.path_cost))
                # Code is asked for a whole pass at once, since sorting anew for each round would be quadratic.
                chosen = askable[: context.breadth] if context.ask_calls else askable

    def order(self, solutions: Iterable[ThoughtNode], context: Context) -> list[ThoughtNode]:
        by_score = super().order(solutions, context)
        return by_score if context.rates_solutions else sorted(by_score, key=lambda node: node.path_cost)


def _is_ahead(node: ThoughtNode, cost: float, tree: Tree, context: Context) -> bool:
    return node.parent is None or node.path_cost + _cost_to_come(node, tree, context) < cost


def _cost_to_come(node: ThoughtNode, tree: Tree, context: Context) -> float:
    if node.status == "solved" or not (context.rates or context.informed):
        return 0.0
    if context.informed:
        return 0.0 if node.is_final else node.heuristic or 0.0
    scored = node if node.score is not None or node.parent is None else node.parent
    doubt = DOUBT_WEIGHT * tree.max_depth * (1 - worth(scored, context.threshold))
    return (tree.max_depth - node.depth + doubt) * node.path_cost / node.depth
