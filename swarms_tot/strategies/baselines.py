"""What people do without a search, and so what a search has to beat."""

from swarms_tot.strategies.actions import Action, Attempt, Guess, Rate, Rounds, Sample
from swarms_tot.strategies.base import Ending, Ranking, Strategy
from swarms_tot.strategies.common import finish
from swarms_tot.strategies.context import Context
from swarms_tot.tree.growth import MAX_FRUITLESS_ASKS, Tree


class OneCall(Strategy):
    """One answer: the first of `CheckAndRetry` if code checks it, and otherwise the first of `Consensus`.

    In a `Chain` with other strategies, an answer that no code checks is rated, in a second call.
    """

    name = "one_call"
    default_calls = None
    needs_lockstep = False
    whole_answers = True

    def needs_ratings(self, context: Context) -> bool:
        return _must_convince(context) and not context.objective and (context.rates_solutions or not context.checks)

    def most_asks(self, context: Context) -> int:
        return 1

    def action(self, tree: Tree, context: Context) -> Action:
        """How the answer is asked for."""
        return Attempt(tree.root) if context.checks or _must_convince(context) else Sample()

    def search(self, tree: Tree, context: Context) -> Rounds[Ending]:
        for node in (yield [self.action(tree, context)]):
            tree.guess = node
            if node.pruned:
                break
            if not _must_convince(context):
                return "solved"
            if context.objective:  # Whether it can be bettered is for the next to find out.
                break
            if not context.checks:
                yield [Rate([node])]
            if context.checks or not context.is_doubtful(node):
                yield from finish([node], context)
            if node.status == "open" and not context.meets_threshold(node):
                tree.mark(node, "pruned", "The direct answer was not good enough.")
        return None

    def rank(self, tree: Tree, context: Context) -> Ranking:
        """The answer stands even if the check refused it, since it is all that there is."""
        node = tree.guess
        if node is None or (context.followed and node.status != "solved"):
            return Ranking()
        is_solution = node.status == "solved" if _must_convince(context) else not node.pruned
        return Ranking([node] * is_solution, node)


def _must_convince(context: Context) -> bool:
    """After others have failed, a mere answer is no solution."""
    return context.followed or (context.follows and not context.checks and not context.objective)


class Escalation(OneCall):
    """The start of the chain that `escalate` means. The model that writes answers gives this one."""

    name = "one_call"

    def action(self, tree: Tree, context: Context) -> Action:
        return Guess()


class CheckAndRetry(Strategy):
    """Shows the model its latest failure and what the check said, until an answer passes."""

    name = "check_and_retry"
    whole_answers = True

    def objection(self, context: Context) -> str | None:
        return None if context.checks else "check_and_retry needs a check_answer or a verifier."

    def needs_ratings(self, context: Context) -> bool:
        return False

    def search(self, tree: Tree, context: Context) -> Rounds[Ending]:
        latest = tree.failed if tree.failed and tree.failed.whole else tree.root
        while tree.can_grow and tree.fruitless_asks(latest) < MAX_FRUITLESS_ASKS:
            for node in (yield [Attempt(latest)]):
                if not node.pruned:
                    return "solved"
                latest = node
        return None

    def rank(self, tree: Tree, context: Context) -> Ranking:
        """The latest answer stands even if the check refused it, since it is all that there is."""
        latest = next((node for node in reversed(tree.nodes) if node.whole), None)
        return Ranking([latest] if latest and latest.status == "solved" else [], latest)
