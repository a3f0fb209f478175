"""From a grown tree to the best path and its answer."""

from dataclasses import replace

from pydantic import BaseModel

from swarms_tot.engine.checks import Checks
from swarms_tot.engine.settings import Settings
from swarms_tot.errors import CallbackError
from swarms_tot.roles.answerer import Answerer
from swarms_tot.roles.questions import Tried
from swarms_tot.strategies.base import Ranking, most_promising
from swarms_tot.text import brief
from swarms_tot.tree import ThoughtNode
from swarms_tot.tree.branches import one_of_each_branch
from swarms_tot.tree.growth import Tree

MAX_BRANCHES = 6
"""That a synthesis draws on, unless more solutions were asked for."""


class Conclusion:
    """Whole as soon as it is drawn. `write` then improves the answer, if a call is allowed."""

    def __init__(self, tree: Tree, settings: Settings) -> None:
        self._tree, self._settings, self._context = tree, settings, settings.context
        self.error: CallbackError | None = None
        """Why the strategy could not rank the tree. It is not raised here, since every search has a result."""
        ranking = self._ranking()
        for node in sorted(ranking.solutions, key=lambda node: node.id):
            if node.status != "solved":
                tree.mark(node, "solved")
        solutions = one_of_each_branch(ranking.solutions) if self._context.by_branch else ranking.solutions
        self.solutions = solutions[: self._context.solutions]
        self.best, self.votes = ranking.best, ranking.votes
        self.verified = bool(self.solutions) and self._context.checks and self.solutions[0].checked
        self.answer = ""
        self.parsed: BaseModel | None = None
        if self.best:
            self._set_answer(self.best.content if self.best.answer is None else self.best.answer)

    def _ranking(self) -> Ranking:
        try:
            ranking = self._settings.strategy.rank(self._tree, self._context)
            if not isinstance(ranking, Ranking):
                raise TypeError(f"rank must return a Ranking, not {brief(ranking)}")
            # Where code checks, no strategy's word makes a solution.
            solutions = [node for node in ranking.solutions if not self._context.checks or _has_passed(node)]
        except Exception as error:
            self.error = CallbackError(f"search_algorithm raised {type(error).__name__}: {error}")
            self.error.__cause__ = error
            return Ranking()
        return replace(ranking, solutions=solutions)

    async def write(self, answerer: Answerer, checks: Checks) -> bool:
        """False if the budget refused a call that was needed."""
        best, tree = self.best, self._tree
        if self._context.by_branch and best and (best is not tree.guess or len(self.solutions) > 1):
            return await self._synthesize(answerer, checks)
        if best is None or not (self.verified or (best.answer is not None and len(self.solutions) <= 1)):
            paths = self.solutions or ([best] if best else [])
            failed = Tried.of(tree.failed) if tree.failed else None
            answer, failure = await answerer.write(paths, tree.root, solved=bool(self.solutions), failed=failed)
            if failure:
                raise failure  # The last step in its place would pass for the whole answer.
            if answer is not None:
                self._set_answer(answer)
        elif self._context.parse and self.parsed is None:
            answer, failure = await answerer.restate(self.answer, best)
            self.parsed = self._context.parse(answer or "")
        else:
            return True
        return answer is not None or failure is not None

    async def _synthesize(self, answerer: Answerer, checks: Checks) -> bool:
        settings = self._settings
        # A branch with no solution is shown as far as it got, since a report should say what was ruled out.
        others = sorted(most_promising(self._tree, self._context.threshold), key=lambda node: -node.depth)
        paths = one_of_each_branch([*self.solutions, *others])[: max(MAX_BRANCHES, len(self.solutions))]
        answer, failure = await answerer.synthesize(paths, settings.evaluation_criteria, settings.rubric or {})
        if failure and not self.verified:
            raise failure
        if answer is None:
            return failure is not None
        if self.verified and settings.check_answer:
            if not await checks.check_answer(answer, None):
                return True  # The best of the answers that did pass stands.
        else:
            self.verified = False
        self._set_answer(answer)
        return True

    def _set_answer(self, answer: str) -> None:
        self.answer = answer
        self.parsed = self._context.parse(answer) if self._context.parse else None


def _has_passed(node: ThoughtNode) -> bool:
    """A whole answer is checked as it is written, and a path when it is finished."""
    return node.status == "solved" or (node.whole and not node.pruned)
