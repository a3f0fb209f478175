"""A person's say on doubtful nodes, as a wrapper around any evaluator."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from swarms_tot.roles.base import Evaluator, Judgement, Session
from swarms_tot.roles.code import as_score
from swarms_tot.tree import Rating, Steps, ThoughtNode
from swarms_tot.workdir.workspace import keyed

DOUBT = 0.15
"""A score this near the threshold is doubtful."""


@dataclass
class Reviewed:
    evaluator: Evaluator | None
    review: Callable[[str, Steps, float | None], float | None]
    threshold: float
    session: Session
    _turn: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def rate(self, group: Sequence[ThoughtNode]) -> list[Judgement]:
        judgements = await self.evaluator.rate(group) if self.evaluator else [None]
        return [await self._settle(node, judged) for node, judged in zip(group, judgements, strict=True)]

    async def _settle(self, node: ThoughtNode, judgement: Judgement) -> Judgement:
        rating = judgement[0] if judgement else None
        if rating and round(abs(rating.score - self.threshold), 9) > DOUBT:
            return judgement
        if not rating and self.session.meter.exhausted:
            return None  # The rating did not fail: the search is over.

        async def ask() -> dict[str, Any]:
            async with self._turn:
                shown = self.session.task.text, node.path, rating and rating.score
                score = await self.session.workspace.check("review", self.review, node.snapshot, *shown, timed=False)
            return {"score": None if score is None else as_score(score, "review")}

        score = (await self.session.journal.once(keyed(("review", node.steps), node.snapshot), ask))["score"]
        if score is None:
            return judgement
        return (replace(rating, score=score, dead_end=False) if rating else Rating(score)), "person"
