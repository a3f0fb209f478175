"""What people do without a search, and so what a search has to beat."""

from typing import Literal

from swarms_tot.strategies.actions import Attempt, Rounds, Sample
from swarms_tot.strategies.base import Ranking, Strategy
from swarms_tot.strategies.context import Context
from swarms_tot.tree.growth import MAX_FRUITLESS_ASKS, Tree


class _LatestAnswer(Strategy):
    whole_answers = True

    def needs_ratings(self, context: Context) -> bool:
        return False

    def most_ratings(self, context: Context) -> int:
        return 0

    def rank(self, tree: Tree, context: Context) -> Ranking:
        """The latest answer stands even if the check refused it, since it is all that there is."""
        latest = tree.nodes[-1]
        return Ranking() if latest is tree.root else Ranking([] if latest.pruned else [latest], latest)


class OneCall(_LatestAnswer):
    """One answer: the first of `CheckAndRetry` if code checks it, and otherwise the first of `Consensus`."""

    name = "one_call"
    default_calls = None

    def most_asks(self, context: Context) -> int:
        return 1

    def search(self, tree: Tree, context: Context) -> Rounds[Literal["solved"] | None]:
        born = yield [Attempt(tree.root) if context.checks else Sample()]
        return "solved" if born and not born[0].pruned else None


class CheckAndRetry(_LatestAnswer):
    """Shows the model its latest failure and what the check said, until an answer passes."""

    name = "check_and_retry"

    def objection(self, context: Context) -> str | None:
        return None if context.checks else "check_and_retry needs a check_answer or a verifier."

    def search(self, tree: Tree, context: Context) -> Rounds[Literal["solved"] | None]:
        latest = tree.root
        while tree.can_grow and tree.fruitless_asks(latest) < MAX_FRUITLESS_ASKS:
            for node in (yield [Attempt(latest)]):
                if not node.pruned:
                    return "solved"
                latest = node
        return None
