"""Independent whole attempts, of which one is chosen."""

from dataclasses import dataclass

from swarms_tot.errors import check_count
from swarms_tot.strategies.actions import Attempt, Rate, Rounds, SetCriteria
from swarms_tot.strategies.base import Ending, Ranking, Strategy
from swarms_tot.strategies.common import finish_best, worth
from swarms_tot.strategies.context import Context
from swarms_tot.strategies.voting import MIN_AGREEMENT, Poll
from swarms_tot.tree import ThoughtNode
from swarms_tot.tree.growth import Tree

AGREEMENT = 0.1
"""What the agreement of every attempt would add to a score: enough to settle a close call, and no more."""


@dataclass(frozen=True)
class BestOf(Strategy):
    """`"best_of"`: several whole attempts side by side. The winner is returned word for word.

    Checks choose first, and a judge then rates those that are left. Unless you give a `rubric` or
    `evaluation_criteria`, it writes down its criteria before it sees any. It sees one at a time, so their order cannot
    sway it, and with a `workdir` it sees the diff and the test results. Attempts that gave the same answer, or made the
    same change, are rated once, and their number settles a close call. Of equally good ones, the shortest wins.

    Where only code writes and no model or `evaluator` is named, there is no judge. Checks and agreement then choose,
    and with no check it is solved only if three quarters of the attempts agree.
    """

    n: int = 4
    """How many attempts, from 1 to 1,000. Several writers take turns."""

    name = "best_of"
    default_calls = None
    whole_answers = True
    confirms = True

    def __post_init__(self) -> None:
        check_count("n", self.n, 1000)

    def needs_ratings(self, context: Context) -> bool:
        return context.has_judge

    def most_asks(self, context: Context) -> int:
        return min(self.n, context.max_expansions or self.n)

    def most_ratings(self, context: Context) -> int:
        return self.most_asks(context) + 1  # The criteria take a call.

    def search(self, tree: Tree, context: Context) -> Rounds[Ending]:
        born = yield [Attempt(tree.root) for _ in range(self.n)]
        poll = Poll(exact=True)
        for node in born:
            if not node.pruned:
                poll.count(node, poll.look_up(node), tree)
        left = list(poll.counts)
        if context.rates and len(left) > 1:
            yield [SetCriteria()]
        if context.rates and (len(left) > 1 or context.rates_solutions or not context.checks):
            yield [Rate(left)]
        if not context.checks:
            yield from finish_best(lambda: _standings(tree, context)[0], context)
        return "solved" if self.rank(tree, context).solutions else "budget" if not tree.can_grow else None

    def rank(self, tree: Tree, context: Context) -> Ranking:
        nodes, poll = _standings(tree, context)
        solutions = [node for node in nodes if node.status == "solved"]
        if nodes and not (context.checks or context.rates):
            agreed = poll.counts[nodes[0]] >= max(2, MIN_AGREEMENT * self.n)
            solutions = nodes[:1] if agreed and (nodes[0].changed_files or not nodes[0].snapshot) else []
        votes = poll.by_answer() if len(poll.counts) < poll.counts.total() else None
        return Ranking(solutions, next(iter(solutions or nodes), None), votes)


def _standings(tree: Tree, context: Context) -> tuple[list[ThoughtNode], Poll]:
    """The distinct attempts, best first, and how many agree with each."""
    attempts, poll = [node for node in tree.nodes if node.whole], Poll(exact=True)
    for node in attempts:
        if not node.pruned:
            poll.add(poll.look_up(node))

    def merit(node: ThoughtNode) -> tuple[bool, bool, float, int]:
        score = worth(node, 0.0) + AGREEMENT * poll.counts[node] / len(attempts)
        is_proved = node in tree.evidence and tree.evidence[node].proves
        # The shortest of some texts that nothing has judged is the likeliest to have dodged the task.
        size = len(node.total_diff or node.content) if node.checked or node.score is not None else 0
        return not node.pruned, is_proved, round(score, 9), -size

    return sorted([*poll.counts, *(node for node in attempts if node.pruned)], key=merit, reverse=True), poll
