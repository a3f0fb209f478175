"""From a grown tree to the best path and its answer."""

from pydantic import BaseModel

from swarms_tot.engine.settings import Settings
from swarms_tot.roles.questions import Tried
from swarms_tot.roles.writers import Answerer
from swarms_tot.tree.growth import Tree


class Conclusion:
    """Whole as soon as it is drawn. `write` then improves the answer, if a call is allowed."""

    def __init__(self, tree: Tree, settings: Settings) -> None:
        self._tree, self._context = tree, settings.context
        ranking = settings.strategy.rank(tree, self._context)
        for node in sorted(ranking.solutions, key=lambda node: node.id):
            if node.status != "solved":
                tree.mark(node, "solved")
        self.solutions = ranking.solutions[: settings.num_solutions]
        self.best, self.votes = ranking.best, ranking.votes
        self.verified = bool(self.solutions) and self._context.checks and self.solutions[0].checked
        self.answer = ""
        self.parsed: BaseModel | None = None
        if self.best:
            self._set_answer(self.best.content if self.best.answer is None else self.best.answer)

    async def write(self, answerer: Answerer) -> bool:
        """False if the budget refused a call that was needed."""
        best, tree = self.best, self._tree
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

    def _set_answer(self, answer: str) -> None:
        self.answer = answer
        self.parsed = self._context.parse(answer) if self._context.parse else None
