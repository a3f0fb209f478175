"""From a grown tree to the best path and its answer."""

from dataclasses import dataclass, field

from pydantic import BaseModel

from swarms_tot.engine.settings import Settings
from swarms_tot.roles.writers import Answerer, parse_answer
from swarms_tot.strategies.base import worth
from swarms_tot.tree import ThoughtNode
from swarms_tot.tree.growth import Tree


@dataclass
class Conclusion:
    """Whole as soon as it is drawn. `write` then improves the answer, if a call is allowed."""

    solutions: list[ThoughtNode] = field(default_factory=list)
    best: ThoughtNode | None = None
    verified: bool = False
    answer: str = ""
    parsed: BaseModel | None = None

    @classmethod
    def draw(cls, tree: Tree, settings: Settings) -> "Conclusion":
        if not settings.checks:
            # The search may have stopped before its strategy came to them.
            for node in tree.nodes:
                if node.is_final and node.status == "open" and is_rated_a_solution(node, settings):
                    tree.mark(node, "solved")
        solutions = [node for node in tree.nodes if node.status == "solved"]
        solutions.sort(key=lambda node: (-(node.score or 0), node.path_cost))
        if settings.search_algorithm == "astar" and settings.good_enough is None:
            solutions.sort(key=lambda node: node.path_cost)
        best = solutions[0] if solutions else _most_promising(tree, settings.value_threshold)
        conclusion = cls(solutions[: settings.num_solutions], best, verified=bool(solutions) and settings.checks)
        if best:
            conclusion._set_answer(best.content if best.answer is None else best.answer, settings)
        return conclusion

    async def write(self, answerer: Answerer, root: ThoughtNode, settings: Settings) -> bool:
        """False if the budget refused a call that was needed."""
        best = self.best
        if best is None or not (self.verified or (best.answer is not None and len(self.solutions) <= 1)):
            paths = self.solutions or ([best] if best else [])
            answer, failure = await answerer.write(paths, root, solved=bool(self.solutions))
            if failure:
                raise failure  # The last step in its place would pass for the whole answer.
            if answer is not None:
                self._set_answer(answer, settings)
        elif settings.answer_schema and self.parsed is None:
            answer, failure = await answerer.restate(self.answer, best)
            self.parsed = parse_answer(answer or "", settings.answer_schema)
        else:
            return True
        return answer is not None or failure is not None

    def _set_answer(self, answer: str, settings: Settings) -> None:
        self.answer = answer
        self.parsed = parse_answer(answer, settings.answer_schema) if settings.answer_schema else None


def is_rated_a_solution(node: ThoughtNode, settings: Settings) -> bool:
    """For a final node, where there is no code to check it."""
    return node.score is not None and node.score >= settings.value_threshold and not node.dead_end


def _most_promising(tree: Tree, threshold: float) -> ThoughtNode | None:
    """The best-scored node, then the deepest. One with no score has that of its parent."""
    scores = [threshold]
    for node in tree.nodes[1:]:
        assert node.parent
        scores.append(worth(node, scores[node.parent.id]))
    alive = (node for node in tree.nodes[1:] if node.status not in ("rejected", "merged"))
    return max(alive, key=lambda node: (scores[node.id], node.depth), default=None)
