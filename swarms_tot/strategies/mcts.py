"""Monte Carlo tree search."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from swarms_tot.strategies.actions import Action, Expand, Rate, Rounds
from swarms_tot.strategies.base import Strategy
from swarms_tot.strategies.common import (
    ROOT_SCORE,
    act,
    finish,
    has_run_out,
    rate_siblings,
    rates_lazily,
    rating_due,
    worth,
)
from swarms_tot.strategies.context import Context
from swarms_tot.strategies.lanes import Lanes
from swarms_tot.tree import ThoughtNode
from swarms_tot.tree.growth import Tree

EXPLORATION = 0.1
OWN_WEIGHT = 0.2
"""How much a node's own rating or rollouts count against its best option."""
ASKED = 0.15
"""What each ask of a node takes from the value of asking it again."""
FRUITLESS = 0.2
"""The same, for each of its latest asks that brought nothing new."""


@dataclass(eq=False, slots=True)
class _Arm:
    """A node, and what the search has learned below it."""

    node: ThoughtNode
    parent: "_Arm | None"
    own: float
    """Its rating, or the mean of the rollouts through it. Until then, its parent's."""
    here: float
    """The value of acting on the node itself."""
    value: float
    visits: int = 0
    children: list["_Arm"] = field(default_factory=list)
    """Those below which something is left to do."""


class MCTS(Strategy):
    """`"mcts"`: for ratings that are too noisy to follow greedily, or none.

    Each round walks down from the root by UCT. Ratings are backed up. With `evaluation_strategy="none"`, a path is
    played out to its end and scored by how far it got, and its nodes stay in the tree, since they are paid for.

    One right step among many wrong ones is the usual case, and a plain mean would sink its parent. So a node's value
    leans on its best option. Asking the node again is one of those options, which is how the tree widens.
    """

    name = "mcts"
    confirms = True
    needs_lockstep = False

    def search(self, tree: Tree, context: Context) -> Rounds[None]:
        root = _Arm(tree.root, None, ROOT_SCORE, ROOT_SCORE, ROOT_SCORE)
        rollouts: list[_Arm] = []
        rated: set[ThoughtNode] = set()

        def play(arms: Sequence[_Arm]) -> Rounds[None]:
            actions = {arm: _action(arm.node, rated, tree, context) for arm in arms}
            born = yield from act([action for action in actions.values() if action], context)
            if not rates_lazily(context):
                yield from rate_siblings(born, tree, context)
            new = _adopt(born, {arm.node: arm for arm in arms})
            for arm, action in actions.items():
                node = arm.node
                arm.own = worth(node, arm.own)
                arm.here = _value_of_asking(arm, tree, context)
                if node.is_final and context.checks and isinstance(action, Rate):
                    arm.here = arm.own  # Its check costs a call, and must win its turn.
                elif node.is_final:
                    yield from finish([node], context)
                if context.rates:
                    _back_up(arm, None)
                elif arm in new:
                    rollouts.append(new[arm])
                else:  # Getting further before failing is all that a rollout can show.
                    _back_up(arm, ROOT_SCORE * node.depth / tree.max_depth)

        lanes = Lanes(context, play)
        while tree.can_grow:
            taken = dict.fromkeys([*lanes, *rollouts])
            rollouts.clear()
            while len(taken) < context.breadth and (arm := _select(root, taken)):
                taken[arm] = None
            if not taken:
                return
            yield from lanes.advance(list(taken)[len(lanes) :])
        while lanes:
            yield from lanes.advance([])
        # No node may be asked any more, but the final steps that are paid for can still be tried.
        for node in sorted(_finals_below(root), key=lambda node: -worth(node, context.threshold)):
            if not context.checks and rates_lazily(context) and node not in rated:
                yield [Rate([node])]
            yield from finish([node], context)


def _finals_below(root: _Arm) -> list[ThoughtNode]:
    arms = [root]
    for arm in arms:
        arms += arm.children
    return [arm.node for arm in arms if arm.node.is_final]


def _select(root: _Arm, taken: dict[_Arm, None]) -> _Arm | None:
    """Walk down by UCT to a node to rate, ask or finish, passing over those that the round has taken."""
    passed: set[_Arm] = set()
    arm: _Arm | None = root
    while arm:
        reach = EXPLORATION * math.sqrt(math.log(arm.visits + 2))
        best, top = None, -math.inf
        for child in arm.children:
            score = child.value + reach / math.sqrt(child.visits + 1)
            if score > top and child not in passed:
                best, top = child, score
        if arm not in taken and arm.here + reach / math.sqrt(arm.node.asks + 1) > top:
            return arm
        if best is None:
            passed.add(arm)
        arm = best or arm.parent
    return None


def _value_of_asking(arm: _Arm, tree: Tree, context: Context) -> float:
    node = arm.node
    if not tree.can_ask(node):
        return -math.inf
    return arm.own - ASKED * node.asks - FRUITLESS * tree.fruitless_asks(node) - has_run_out(node, tree, context)


def _action(node: ThoughtNode, rated: set[ThoughtNode], tree: Tree, context: Context) -> Action | None:
    return rating_due(node, rated, tree, context) or (Expand(node) if tree.can_ask(node) else None)


def _adopt(born: list[ThoughtNode], arms: dict[ThoughtNode, _Arm]) -> dict[_Arm, _Arm]:
    """Give the new nodes their arms. Returns each parent's first."""
    firsts: dict[_Arm, _Arm] = {}
    for node in born:
        assert node.parent
        parent = arms[node.parent]
        own = worth(node, parent.own)
        if node.status == "open":
            parent.children.append(_Arm(node, parent, own, own, own))
            firsts.setdefault(parent, parent.children[-1])
    return firsts


def _back_up(arm: _Arm | None, rollout: float | None) -> None:
    while arm:
        arm.visits += 1
        if rollout is not None:
            shift = (rollout - arm.own) / (arm.visits + 1)
            arm.own += shift
            arm.here += shift
        best = arm.here
        for child in arm.children:
            if child.value > best:
                best = child.value
        arm.value = OWN_WEIGHT * arm.own + (1 - OWN_WEIGHT) * best
        if best == -math.inf and arm.parent and arm in arm.parent.children:
            arm.parent.children.remove(arm)
        arm = arm.parent
