"""Best-first search: one queue of nodes, and each call goes to the most promising."""

from collections.abc import Sequence
from dataclasses import dataclass
from heapq import heappop, heappush
from math import inf, log2

from swarms_tot.strategies.actions import Action, Expand, Finish, Rounds
from swarms_tot.strategies.base import Strategy, most_asks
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
from swarms_tot.tree.growth import MAX_ASKS, Tree

MEMORY = 0.6
"""The share of its parent's promise that a rated node keeps."""
NEARNESS = 0.1
"""A bonus, divided by the steps left, since less can go wrong near the end."""
ASKED = 0.02
"""A penalty, times the square of how often the node was asked."""
FRUITLESS = 0.1
"""A penalty for each of the node's latest asks that brought nothing new."""
THOROUGH = 0.25
"""A penalty on asking any node again, times the share of second asks in this search that brought nothing."""
PROGRESS = 1.0
"""With no ratings, a bonus for each step made, times the share of steps that the verifier turns down on the way.
Steps that were hard to come by are not given up lightly."""
SPREAD = 0.15
"""A round is not filled up with actions whose priority is more than this below its best."""
LANE_SPREAD = 0.1
"""The same out of lockstep, where a place that is left empty can be filled a moment later."""
PATIENCE = 8
"""Out of lockstep, a node goes back in the queue when this many calls that began after its own have ended."""
HALVING = 0.1
"""Where scores are chances: the priority lost each time that a chance is halved."""
LEAST_CHANCE = 0.002


@dataclass(eq=False, slots=True)
class _Pick:
    node: ThoughtNode
    action: Action
    priority: float


class _Queue:
    def __init__(self, tree: Tree, context: Context) -> None:
        self._tree, self._context = tree, context
        self._heap: list[tuple[float, int, int]] = []
        self._promise = {tree.root: ROOT_SCORE}
        self._second_asks, self._fruitless_second_asks = 1, 0

    def __bool__(self) -> bool:
        return bool(self._heap)

    @property
    def top(self) -> float:
        """The priority of the node that is next."""
        return -self._heap[0][0]

    def pop(self) -> ThoughtNode:
        return self._tree.nodes[heappop(self._heap)[2]]

    def count_ask(self, node: ThoughtNode) -> None:
        """Learn how often a second ask brings nothing."""
        if node.asks == 2:
            self._second_asks += 1
            self._fruitless_second_asks += self._tree.fruitless_asks(node) > 0

    def push(self, node: ThoughtNode) -> None:
        if node.parent:
            inherited = self._promise[node.parent]
            self._promise[node] = inherited + (1 - MEMORY) * (self._rating(node, inherited) - inherited)
        elif node.asks == 1 and not self._context.rate_calls:
            # Code's scores may all be low. Beside a root far above them, every shallow node would beat every deep one.
            self._promise[node] = min(ROOT_SCORE, max((worth(c, ROOT_SCORE) for c in node.children), default=1))
        bonus = -self._staleness(node) if node.asks else NEARNESS / (1 + self._tree.max_depth - node.depth)
        if not self._context.rates:
            bonus += PROGRESS * node.depth * self._tree.rejected / len(self._tree.nodes)
        heappush(self._heap, (-self._promise[node] - bonus, -node.depth, node.id))

    def _rating(self, node: ThoughtNode, inherited: float) -> float:
        # If the generator ran out of steps and code ruled out all that it had, that is as bad as a rating gets.
        ran_out = node.asks and len(node.children) < self._context.thoughts
        return 0.0 if ran_out and all(child.pruned for child in node.children) else worth(node, inherited)

    def _staleness(self, node: ThoughtNode) -> float:
        fruitless = self._tree.fruitless_asks(node)
        if not self._context.ask_calls:
            return ASKED * node.asks + FRUITLESS * fruitless + has_run_out(node, self._tree, self._context)
        return ASKED * node.asks**2 + FRUITLESS * fruitless + THOROUGH * self._fruitless_second_asks / self._second_asks


class _ChanceQueue(_Queue):
    """A calibrated score speaks for its whole path already. Each ask halves it, and a fruitless one halves it again."""

    def push(self, node: ThoughtNode) -> None:
        halvings = node.asks + self._tree.fruitless_asks(node) - log2(worth(node, 1.0) + LEAST_CHANCE)
        cost = HALVING * halvings + has_run_out(node, self._tree, self._context)
        heappush(self._heap, (cost, -node.depth, node.id))


class BestFirst(Strategy):
    """`"best_first"`: right answers for the fewest calls, where steps can be judged.

    One queue holds every node, ordered by a running mean of the ratings on its path, so one bad rating defers a node
    and does not bury it. An unrated node has its parent's place, so a good child is followed at once and its siblings
    cost nothing. When a node's children disappoint it is asked for others, and less often if that has been bringing
    nothing. A round is left short sooner than filled with actions far below its best.

    With no ratings it goes deep first, and the pickier the verifier, the longer it tries a step again before it goes
    back. If a code evaluator's scores are true chances of success, as a critic's are, set `calibrated = True` on it,
    and each node is ranked by its own score.

    With `lockstep=False` it goes on without a rating that is long overdue, and asks again for steps that are.
    """

    name = "best_first"
    confirms = True
    needs_lockstep = False

    def search(self, tree: Tree, context: Context) -> Rounds[None]:
        queue = (_ChanceQueue if context.calibrated else _Queue)(tree, context)
        queue.push(tree.root)
        rated: set[ThoughtNode] = set()
        given_up: dict[ThoughtNode, _Pick] = {}

        def play(picks: Sequence[_Pick]) -> Rounds[None]:
            if picks and isinstance(picks[0].action, Finish):
                return (yield from finish([picks[0].node], context))
            born = yield from act([pick.action for pick in picks], context)
            if not rates_lazily(context):
                yield from rate_siblings(born, tree, context)
            changed = [pick.node for pick in picks] + born
            if picks and given_up.get(picks[0].node) is picks[0]:
                del given_up[changed.pop(0)]  # It is back in the queue already.
            for node in changed:
                queue.count_ask(node)
                queue.push(node)
            if not context.checks:  # A final step that is rated costs nothing more, so it need not wait its turn.
                done = [node for node in changed if node.is_final and node.score is not None]
                yield from finish(sorted(done, key=lambda node: -worth(node, 0)), context)

        lanes = Lanes(context, play)
        while (busy := len(lanes)) or queue:
            for pick in lanes.overtaken(PATIENCE) if busy else ():
                if pick.node not in given_up and not pick.node.is_final:  # Go on without its rating, or ask it again.
                    given_up[pick.node] = pick
                    queue.push(pick.node)
            picks: list[_Pick] = []
            late = lanes.overtaken(1) if busy else ()
            while len(picks) + len(lanes) < context.breadth and queue:
                priority = queue.top
                if (picks or busy) and priority < _floor([*(one for one in lanes if one not in late), *picks], context):
                    break
                node = queue.pop()
                if not node.is_final and not (tree.can_grow and tree.can_ask(node)):
                    continue
                if rating := rating_due(node, rated, tree, context):
                    picks.append(_Pick(node, rating, priority))
                elif node.is_final and context.checks and not context.lockstep:
                    picks.append(_Pick(node, Finish(node), priority))  # Its check may be slow.
                elif node.is_final:
                    yield from finish([node], context)
                else:
                    picks.append(_Pick(node, Expand(node), priority))
            yield from lanes.advance(picks)

    def most_asks(self, context: Context) -> int:
        if context.lockstep or not context.ask_calls:
            return super().most_asks(context)
        return most_asks(context, each=MAX_ASKS + 1)  # One that was given up on may still come in.


def _floor(picks: Sequence[_Pick], context: Context) -> float:
    """The lowest priority that is worth a call beside these."""
    if context.lockstep:
        return picks[0].priority - SPREAD if picks else -inf
    # The best never goes alone, or nothing would go on if its call were slow.
    return max(pick.priority for pick in picks) - LANE_SPREAD if len(picks) > 1 else -inf
