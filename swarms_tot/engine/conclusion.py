"""From a grown tree to the best path and its answer."""

from dataclasses import replace

from pydantic import BaseModel

from swarms_tot.engine.checks import Checks
from swarms_tot.engine.settings import Settings
from swarms_tot.errors import CallbackError, raised
from swarms_tot.roles.answerer import Answerer
from swarms_tot.roles.questions import Tried
from swarms_tot.strategies import Context, Ranking, Strategy
from swarms_tot.text import brief
from swarms_tot.tree import ThoughtNode
from swarms_tot.tree.growth import Tree


class Conclusion:
    """Whole as soon as it is drawn. `write` then improves the answer, if a call is allowed."""

    def __init__(self, tree: Tree, settings: Settings, strategy: Strategy, context: Context) -> None:
        self._tree, self._settings, self._context = tree, settings, context
        self.error: CallbackError | None = None
        """Why the strategy could not rank the tree. It is not raised here, since every search has a result."""
        ranking = self._ranking(strategy)
        if not context.checks:  # `bfs` and `dfs` stop at the threshold, as the built-in class does.
            for node in filter(context.is_doubtful, ranking.solutions):
                tree.mark(node, "open", 'Its rating is too near "cannot tell".')
            ranking.solutions = [node for node in ranking.solutions if not context.is_doubtful(node)]
        for node in sorted(ranking.solutions, key=lambda node: node.id):
            if node.status != "solved":
                tree.mark(node, "solved")
        self.solutions, self._sources = ranking.solutions[: context.solutions], ranking.sources
        self.best, self.votes = ranking.best, ranking.votes
        self.field_agreement = ranking.field_agreement
        if self.best is None and settings.strategy.whole_answers:
            self.best = self._best_answered()
        self._is_written = False
        self.verified = bool(self.solutions) and context.checks and self.solutions[0].checked
        self.evidence = tree.evidence.get(self.best) if self.best else None
        self.answer = ""
        self.parsed: BaseModel | None = None
        if self.best:
            self._set_answer(self.best.content if self.best.answer is None else self.best.answer)

    def _ranking(self, strategy: Strategy) -> Ranking:
        try:
            ranking = strategy.rank(self._tree, self._context)
            if not isinstance(ranking, Ranking):
                raise TypeError(f"rank must return a Ranking, not {brief(ranking)}")
            # Where code checks, no strategy's word makes a solution.
            solutions = [node for node in ranking.solutions if not self._context.checks or _has_passed(node)]
        except Exception as error:
            self.error = raised("search_algorithm", error)
            return Ranking()
        return replace(ranking, solutions=solutions)

    def keep_no_scratch(self, needs_writing: bool) -> None:
        """Where the budget left no answer from the best path, its last step must not pass for one."""
        best = self.best
        if self._is_written or (best and (best.answer is not None or (best.is_final and not needs_writing))):
            return
        other = self._best_answered()
        self.solutions, self.verified, self.best = [], False, other or best
        self._set_answer((other and other.answer) or "")

    def _best_answered(self) -> ThoughtNode | None:
        """Though a check may have refused it."""
        best = self.best
        nodes = [n for n in self._tree.nodes if n.answer is not None and (not best or n.snapshot == best.snapshot)]
        return max(reversed(nodes), key=lambda node: (not node.pruned, node.score or 0), default=None)

    async def write(self, answerer: Answerer, checks: Checks) -> bool:
        """False if the budget refused a call that was needed. A shorter prompt is then tried."""
        if self._sources and await self._synthesize(answerer, checks):
            return True
        paths = self.solutions or ([self.best] if self.best else [])
        if await self._write(answerer, paths[:1] if self._sources else paths):
            return not self._sources
        if paths and paths[0].answer is None and await self._write(answerer, []):
            self.solutions = []  # Nothing vouches for an answer that was written without the steps.
        return False

    async def _write(self, answerer: Answerer, paths: list[ThoughtNode]) -> bool:
        best, tree = self.best, self._tree
        # With no node at all, there is an answer only if a call was kept for it.
        is_whole = all(node.whole for node in paths) if paths else not answerer.agent.session.meter.kept
        if not (is_whole or self.verified or (best and best.answer is not None and len(paths) == 1)):
            failed = Tried.of(tree.failed) if tree.failed else None
            is_rated = best and best.is_final and not self._context.checks and self._context.meets_threshold(best)
            solved = bool(paths and (self.solutions or is_rated))
            answer, failure = await answerer.write(paths, tree.root, solved=solved, failed=failed)
            if failure:
                raise failure  # The last step in its place would pass for the whole answer.
            if answer is not None:
                self._set_answer(answer)
                self._is_written = True
        elif best and self._context.parse and self.parsed is None and not (is_whole and best.pruned):
            answer, failure = await answerer.restate(self.answer, best)
            self.parsed = self._context.parse(answer or "")
        else:
            return True
        return answer is not None or failure is not None

    async def _synthesize(self, answerer: Answerer, checks: Checks) -> bool:
        settings = self._settings
        answer, failure = await answerer.synthesize(self._sources, settings.evaluation_criteria, settings.rubric or {})
        if failure and not self.verified:
            raise failure
        if answer is None:
            return failure is not None
        if self.verified and settings.check_answer:
            if not await checks.check_answer(answer, self._tree.root):
                return True  # The best of the answers that did pass stands.
        else:
            self.verified = False
        self._set_answer(answer)
        self._is_written = True
        return True

    def _set_answer(self, answer: str) -> None:
        self.answer = answer
        self.parsed = self._context.parse(answer) if self._context.parse else None


def _has_passed(node: ThoughtNode) -> bool:
    """A whole answer is checked as it is written, and a path when it is finished."""
    return node.status == "solved" or (node.whole and not node.pruned)
