"""What a strategy is."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from typing import ClassVar, Literal

from swarms_tot.strategies.actions import Rounds
from swarms_tot.strategies.common import worth
from swarms_tot.strategies.context import Context
from swarms_tot.tree import ThoughtNode
from swarms_tot.tree.growth import MAX_ASKS, MAX_CHILDREN, MAX_NODES, Tree

Ending = Literal["solved", "budget"] | None


@dataclass
class Ranking:
    """What a tree has come to."""

    solutions: list[ThoughtNode] = field(default_factory=list)
    """Best first. With none, the search is unsolved. Where code checks, those that it has not passed are dropped."""
    best: ThoughtNode | None = None
    """The node that the answer comes from."""
    votes: dict[str, int] | None = None
    """Each distinct answer's count, most first, if answers were counted."""
    sources: list[ThoughtNode] = field(default_factory=list)
    """If there are any, the answer is written from all these paths."""
    field_agreement: dict[str, float] | None = None
    """The winner's share of the votes on each field, if fields were voted on."""


class Strategy(ABC):
    """Subclass this and write `search`. One object serves many searches at once, so it keeps no state of its own.

    Make it a dataclass if it has options. A checkpoint compares its fields, unless they have `compare=False`.
    """

    name: ClassVar[str]
    """In events and checkpoints. By default, the class's."""
    default_calls: ClassVar[int | None] = 200
    """Where it stops, given neither `Budget.calls` nor `max_expansions`. None if it soon ends by itself."""
    needs_lockstep: ClassVar[bool] = True
    """False if it works through `Lanes`, and so can act on each reply as it lands."""
    uses_heuristic: ClassVar[bool] = False
    """Whether it reads `node.heuristic`."""
    prunes: ClassVar[bool] = False
    """Whether it drops a step for good on a score under the threshold."""
    confirms: ClassVar[bool] = False
    """Whether a model's rating makes a solution only once `Finish` has confirmed it."""
    whole_answers: ClassVar[bool] = False
    """Whether it asks only for whole answers, by `Attempt` or `Sample`. No call is then kept for writing an answer from
    steps. Any strategy may yield any action, and `node.whole` says what it made."""
    revises: ClassVar[bool] = False
    """Whether it takes `maximize`, `minimize` and `start=`. A draft is then a child of the root when it begins."""

    def __init_subclass__(cls) -> None:
        cls.name = vars(cls).get("name", cls.__name__)

    @abstractmethod
    def search(self, tree: Tree, context: Context) -> Rounds[Ending]:
        """Yield rounds of actions, chosen from the tree and the context alone.

        The engine stops asking when `Finish` has given it enough solutions, or the budget is spent. A strategy
        that judges for itself when it is done returns "solved", or "budget" if what is left cannot be enough.
        """

    def objection(self, context: Context) -> str | None:
        """Why it cannot work under these settings, and what to change. None if it can."""
        return None

    def needs_ratings(self, context: Context) -> bool:
        """Whether it yields `Rate`. The context does not yet tell of ratings."""
        return True

    def most_asks(self, context: Context) -> int:
        """For `max_calls()`. By default, any node may be asked for as long as `tree.can_ask` allows."""
        if self.whole_answers:
            return context.max_expansions or MAX_NODES
        return most_asks(context, each=MAX_ASKS + (0 if context.ask_calls else MAX_CHILDREN))

    def most_ratings(self, context: Context) -> int:
        """For `max_calls()`: how many nodes, or groups that are rated together. By default, each once."""
        asks = self.most_asks(context) if self.needs_ratings(context) else 0
        in_one = self.whole_answers or (context.rates_together and not context.rates_solutions)
        return asks if in_one else asks * context.thoughts

    def has_enough(self, solutions: Collection[ThoughtNode], tree: Tree, context: Context) -> bool:
        """Whether the search can end with these. It is asked after each round, once `Finish` has given any."""
        return len(solutions) >= context.solutions and any(map(context.is_good_enough, solutions))

    def order(self, solutions: Iterable[ThoughtNode], context: Context) -> list[ThoughtNode]:
        """The solutions, best first."""
        return sorted(solutions, key=lambda node: (-(node.score or 0), node.path_cost))

    def rank(self, tree: Tree, context: Context) -> Ranking:
        """Judge the tree as it stands, however the search ended. The engine marks the solutions as solved."""
        needs_more = context.checks or context.confirms

        def is_solution(node: ThoughtNode) -> bool:
            # The search may have stopped before it came to finish one.
            unfinished = node.is_final and node.status == "open"
            return node.status == "solved" or (unfinished and context.passes(node) and not needs_more)

        solutions = self.order(filter(is_solution, tree.nodes), context)
        best = solutions[0] if solutions else max(alive(tree), key=promise(tree, context.threshold), default=None)
        return Ranking(solutions, best)


def most_asks(context: Context, each: int, widest: int = MAX_NODES) -> int:
    """With `each` asks of a node, and no more than `widest` nodes asked on a level."""
    nodes = sum(min((context.thoughts * each) ** depth, widest) for depth in range(context.max_depth))
    return min(context.max_expansions or MAX_NODES * each, nodes * each)


def alive(tree: Tree) -> list[ThoughtNode]:
    return [node for node in tree.nodes[1:] if node.status not in ("rejected", "merged")]


def promise(tree: Tree, threshold: float) -> Callable[[ThoughtNode], tuple[float, int]]:
    """Ranks nodes by score and then by depth. One with no score has that of its parent."""
    scores = [threshold]
    for node in tree.nodes[1:]:
        assert node.parent
        scores.append(worth(node, scores[node.parent.id]))
    return lambda node: (scores[node.id], node.depth)
