"""Sequences of rounds that many strategies share. Use each with `yield from`."""

from collections.abc import Iterable, Sequence

from swarms_tot.strategies.actions import Action, Finish, Rate, Rounds
from swarms_tot.strategies.context import Context
from swarms_tot.tree import ThoughtNode
from swarms_tot.tree.growth import Tree
from swarms_tot.tree.node import by_parent

ROOT_SCORE = 0.8
"""The root counts as rated this: a first step that is rated lower is compared with others before it is followed."""


def finish(nodes: Iterable[ThoughtNode], context: Context) -> Rounds[None]:
    """Take final nodes as solutions if they are: one at a time, since the first may end the search."""
    for node in nodes:
        yield [Finish(node)]
        if context.rates_solutions and node.status == "solved" and node.score is None:
            yield [Rate([node])]


def act(actions: Sequence[Action], context: Context) -> Rounds[list[ThoughtNode]]:
    """Play a round, take any solution that the verifier found, and give the new nodes that are open."""
    born = yield actions
    yield from finish([node for node in born if node.status == "solved"], context)
    return [node for node in born if node.status == "open"]


def rate_siblings(nodes: list[ThoughtNode], tree: Tree, context: Context) -> Rounds[None]:
    """Rate those that are worth it, each among its own siblings."""
    if unrated := [node for node in nodes if context.worth_rating(node, tree)]:
        yield [Rate(siblings) for siblings in by_parent(unrated)]


def worth(node: ThoughtNode, unscored: float) -> float:
    """The node's score, 0 for a dead end, or else the value given."""
    return unscored if node.score is None else 0.0 if node.dead_end else node.score


def survivors(nodes: list[ThoughtNode], tree: Tree, context: Context) -> Rounds[list[ThoughtNode]]:
    """Rate the nodes, prune those under the threshold, and give the rest, best first.

    A node with no score is just good enough to go on.
    """
    if nodes and context.rates:
        yield [Rate(nodes)]
    for node in nodes:
        if node.status != "open":
            continue
        if node.dead_end:
            tree.mark(node, "pruned", "The evaluator called it a dead end.")
        elif worth(node, context.threshold) < context.threshold:
            tree.mark(node, "pruned", "Its score is under value_threshold.")
    return sorted((node for node in nodes if node.status == "open"), key=lambda node: -worth(node, context.threshold))
