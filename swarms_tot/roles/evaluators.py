"""The sub-agents that score steps: by value, by batch or by vote."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean
from typing import Any

from pydantic import BaseModel

from swarms_tot.roles import prompts, schemas
from swarms_tot.roles.base import Shot, SubAgent
from swarms_tot.roles.slots import Judgement
from swarms_tot.tree import Example, Mark, Rating, ThoughtNode
from swarms_tot.tree.growth import Tree
from swarms_tot.tree.node import by_parent
from swarms_tot.workers import Workers


@dataclass
class Valuer:
    """Rates each node on its own."""

    agent: SubAgent
    task: str
    tree: Tree
    workers: Workers
    samples: int = 1
    criteria: str | None = None
    rubric: Mapping[str, float] = field(default_factory=dict)
    examples: Sequence[Example] = ()

    def groups(self, nodes: Sequence[ThoughtNode]) -> Iterable[Sequence[ThoughtNode]]:
        return ([node] for node in nodes)

    async def rate(self, group: Sequence[ThoughtNode]) -> list[Judgement]:
        (node,) = group
        prompt = prompts.value(self._opening, node.steps, node.is_final, prompts.tool_calls_on(node))
        replies = await self._poll(schemas.rating_of(tuple(self.rubric)), [prompt] * self.samples, group)
        return [self._mean([reply for reply in replies if reply])]

    async def _poll(self, schema: type[BaseModel], texts: list[str], group: Sequence[ThoughtNode]) -> list[Any]:
        """The arguments for each prompt, or None where the call failed."""

        async def ask(sample: int) -> Any:
            return (await self.agent.ask(schema, texts[sample], group, shots=self._shots, sample=sample)).value

        return await self.workers.each(ask, range(len(texts)))

    def _mean(self, replies: list[dict[str, Any]]) -> Judgement:
        if not replies:
            return None
        marks = {
            name: Mark(fmean(r["marks"][name]["score"] for r in replies), replies[0]["marks"][name]["reasoning"])
            for name in self.rubric
        }
        if marks:
            score = fmean([mark.score for mark in marks.values()], list(self.rubric.values()))
            reason = " ".join(f"{name}: {mark.reason}" for name, mark in marks.items())
        else:
            score, reason = fmean(reply["score"] for reply in replies), replies[0]["reasoning"]
        dead_end = 2 * sum(reply["dead_end"] for reply in replies) > len(replies)
        # Rounded, so that three ratings of 0.7 do not fall under a threshold of 0.7.
        return Rating(round(score, 12), reason, dead_end, marks), "model"

    @property
    def _opening(self) -> str:
        return prompts.judging(self.task, self.criteria, self.rubric, self.tree.stages)

    @cached_property
    def _shots(self) -> list[Shot]:
        shots: list[Shot] = []
        for example in self.examples:
            prompt = prompts.value(prompts.judging(example.task, None, self.rubric, ()), example.steps, False)
            mark = {"reasoning": "A worked example.", "score": example.score}
            shots.append((prompt, {"marks": dict.fromkeys(self.rubric, mark)} if self.rubric else mark))
        return shots


class BatchValuer(Valuer):
    """Rates a node's children in one call."""

    def groups(self, nodes: Sequence[ThoughtNode]) -> Iterable[Sequence[ThoughtNode]]:
        return by_parent(nodes)

    async def rate(self, group: Sequence[ThoughtNode]) -> list[Judgement]:
        if len(group) == 1:
            return await super().rate(group)
        schema = schemas.batch_of(len(group), tuple(self.rubric))
        replies = await self._poll(schema, [prompts.batch(self._opening, group)] * self.samples, group)
        return [self._mean([reply["ratings"][i] for reply in replies if reply]) for i in range(len(group))]


class Voter(Valuer):
    """Scores nodes by their votes, as a share of the leader's. A lone node has no rival, so it is rated."""

    def groups(self, nodes: Sequence[ThoughtNode]) -> Iterable[Sequence[ThoughtNode]]:
        return [nodes]

    async def rate(self, group: Sequence[ThoughtNode]) -> list[Judgement]:
        if len(group) == 1:
            return await super().rate(group)
        orders = [_ballot_order(list(group), number) for number in range(self.samples)]
        texts = [prompts.vote(self._opening, order) for order in orders]
        ballots = await self._poll(schemas.ballot_of(len(group)), texts, group)
        votes = Counter(order[b["best_candidate"] - 1] for order, b in zip(orders, ballots, strict=True) if b)
        if not votes:
            return [None] * len(group)
        most, cast = max(votes.values()), votes.total()
        return [(Rating(votes[node] / most, f"{votes[node]} of {cast} votes"), "model") for node in group]


def _ballot_order(nodes: list[ThoughtNode], ballot: int) -> list[ThoughtNode]:
    """Models favour some places in a list, so each ballot turns it by one, and each full turn reverses it."""
    turns, shift = divmod(ballot, len(nodes))
    order = nodes[::-1] if turns % 2 else nodes
    return order[shift:] + order[:shift]
