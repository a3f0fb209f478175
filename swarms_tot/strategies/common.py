"""What many strategies share. Use each sequence of rounds with `yield from`."""

from collections.abc import Callable, Iterable, Sequence

from swarms_tot.strategies.actions import Action, Finish, Rate, Rounds
from swarms_tot.strategies.context import Context
from swarms_tot.tree import ThoughtNode
from swarms_tot.tree.growth import Tree
from swarms_tot.tree.node import by_parent

ROOT_SCORE = 0.8
"""The root counts as rated this: a first step that is rated lower is compared with others before it is followed."""
MAX_EMPTY_ASKS = 10
"""After this many asks in a row that bring no whole answer at all, the writers are taken to have none."""
RATED_AT_ONCE = 4
"""In one action. The session plays a large round in parts, so a wide level's ratings do not all wait in memory."""


def finish(nodes: Iterable[ThoughtNode], context: Context) -> Rounds[None]:
    """Take final nodes as solutions if they are: one at a time, since the first may end the search."""
    for node in nodes:
        yield [Finish(node)]
        if context.rates_solutions and node.status == "solved" and node.score is None:
            yield [Rate([node])]


def finish_best(ranked: Callable[[], list[ThoughtNode]], context: Context) -> Rounds[None]:
    """Finish the best until enough are solutions. A second look may lower a score, so they are ranked anew."""
    seen: set[ThoughtNode] = set()
    while True:
        left = [node for node in ranked() if node.status == "solved" or (node not in seen and context.passes(node))]
        if not (leader := next((node for node in left[: context.solutions] if node.status != "solved"), None)):
            return
        seen.add(leader)
        yield [Finish(leader)]


def act(actions: Sequence[Action], context: Context) -> Rounds[list[ThoughtNode]]:
    """Play a round, take any solution that the verifier found, and give the new nodes that are open."""
    born = yield actions
    yield from finish([node for node in born if node.status == "solved"], context)
    return [node for node in born if node.status == "open"]


def rate_siblings(nodes: list[ThoughtNode], tree: Tree, context: Context) -> Rounds[None]:
    """Rate those that are worth it, each among its own siblings."""
    if unrated := [node for node in nodes if worth_rating(node, tree, context)]:
        yield [Rate(siblings) for siblings in by_parent(unrated)]


def rates_lazily(context: Context) -> bool:
    """Where a rating is free, or one call serves all siblings, nothing is gained by putting it off."""
    return bool(context.rate_calls) and not context.rates_together


def worth_rating(node: ThoughtNode, tree: Tree, context: Context) -> bool:
    """False when finding out for certain costs no more than the rating would."""
    if not context.rates or node.status != "open" or node.parent is None:
        return False
    if not context.checks or not context.rate_calls:
        return True
    levels = 0 if node.is_final else tree.max_depth - node.depth
    # A step from code is cheap in calls, but a whole subtree of them is not.
    return levels > 1 or context.rate_calls < levels * context.ask_calls + context.finish_calls


def rating_due(node: ThoughtNode, rated: set[ThoughtNode], tree: Tree, context: Context) -> Rate | None:
    """The rating that was put off until the node's turn, if it is still owed. The node is then added to `rated`."""
    if rates_lazily(context) and node not in rated and worth_rating(node, tree, context):
        rated.add(node)
        return Rate([node])
    return None


def has_run_out(node: ThoughtNode, tree: Tree, context: Context) -> bool:
    """Whether code has given all its steps for the node. It seldom has others, so it is asked again last."""
    return bool(node.asks) and not context.ask_calls and not tree.has_more(node)


def worth(node: ThoughtNode, unscored: float) -> float:
    """The node's score, 0 for a dead end, or else the value given."""
    return unscored if node.score is None else 0.0 if node.dead_end else node.score


def survivors(nodes: list[ThoughtNode], tree: Tree, context: Context) -> Rounds[list[ThoughtNode]]:
    """Rate the nodes, prune those under the threshold, and give the rest, best first.

    A node with no score is just good enough to go on.
    """
    if nodes and context.rates:
        size = len(nodes) if context.rates_together else RATED_AT_ONCE
        yield [Rate(nodes[first : first + size]) for first in range(0, len(nodes), size)]
    for node in nodes:
        if node.status != "open":
            continue
        if node.dead_end:
            tree.mark(node, "pruned", "The evaluator called it a dead end.")
        elif worth(node, context.threshold) < context.threshold:
            tree.mark(node, "pruned", "Its score is under value_threshold.")
    return sorted((node for node in nodes if node.status == "open"), key=lambda node: -worth(node, context.threshold))
