"""The sub-agents that score steps: by value, by batch or by vote."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any

from pydantic import BaseModel

from swarms_tot.roles import schemas
from swarms_tot.roles.base import Judgement
from swarms_tot.roles.confirming import MAX_RATINGS, Stakes
from swarms_tot.roles.conversation import Conversation
from swarms_tot.roles.questions import Judging, Trail
from swarms_tot.roles.subagent import SubAgent
from swarms_tot.tree import Mark, Rating, ThoughtNode
from swarms_tot.tree.growth import Tree


@dataclass
class Valuer:
    """Rates each node on its own."""

    agent: SubAgent
    tree: Tree
    question: Judging
    """What all its questions have in common."""
    samples: int = 1
    rubric: Mapping[str, float] = field(default_factory=dict)
    stakes: Stakes | None = None
    """Given where it rates again for as long as a decision hangs on that."""
    reviews_guess: bool = False
    """Whether a direct answer is reviewed as other whole answers are. Before a search in steps, it is rated as one."""

    def reviews(self, node: ThoughtNode) -> bool:
        return node.whole and (self.reviews_guess or node is not self.tree.guess)

    async def rate(self, group: Sequence[ThoughtNode]) -> list[Judgement]:
        schema, question = self._alone(group[0])
        return [await self._confirmed(group[0], await self._poll(schema, [question] * self.samples, group))]

    def _alone(self, node: ThoughtNode) -> tuple[type[BaseModel], Judging]:
        if self.reviews(node):
            answer = Trail.to(node, alone=True)
            return schemas.review_of(tuple(self.rubric)), replace(self.question, way="review", trails=[answer])
        return schemas.rating_of(tuple(self.rubric)), self._about([node])

    async def _confirmed(self, node: ThoughtNode, replies: list[Any]) -> Judgement:
        replies = [reply for reply in replies if reply]
        if not (replies and self.stakes):
            return self._mean(node, replies)
        schema, question = self._alone(node)
        scores = [self._score(reply) for reply in replies]
        for sample in range(1, MAX_RATINGS):
            if not self.stakes.wants_more(scores, 0 if node.is_final else self.tree.max_depth - node.depth):
                break
            if reply := (await Conversation(self.agent, question, schema, [node], sample).run()).value:
                replies.append(reply)
                scores.append(self._score(reply))
            elif self.agent.session.meter.exhausted:
                break
        return None if self.stakes.is_unconfirmed(scores, node.is_final) else self._mean(node, replies)

    def _score(self, reply: dict[str, Any]) -> float:
        if not self.rubric:
            return float(reply["score"])
        return fmean([reply["marks"][name]["score"] for name in self.rubric], list(self.rubric.values()))

    def _about(self, nodes: Sequence[ThoughtNode], **way: Any) -> Judging:
        return replace(self.question, trails=[Trail.to(node) for node in nodes], stages=self.tree.stages, **way)

    async def _poll(self, schema: type[BaseModel], questions: list[Judging], group: Sequence[ThoughtNode]) -> list[Any]:
        """The arguments for each question, or None where the call failed."""

        async def ask(sample: int) -> Any:
            return (await Conversation(self.agent, questions[sample], schema, group, sample).run()).value

        return await self.agent.session.workers.each(ask, range(len(questions)))

    def _mean(self, node: ThoughtNode, replies: list[dict[str, Any]]) -> Judgement:
        if not replies:
            return None
        marks = {
            name: Mark(fmean(r["marks"][name]["score"] for r in replies), replies[0]["marks"][name]["reasoning"])
            for name in self.rubric
        }
        if marks:
            score = fmean([mark.score for mark in marks.values()], list(self.rubric.values()))
            reason = " ".join(f"{name}: {mark.reason}" for name, mark in marks.items())
            if self.reviews(node):  # Its writer will be shown this, to revise it from.
                reason = "\n".join(
                    f"- {name} ({mark.score:.2f}): {' '.join(mark.reason.split())}" for name, mark in marks.items()
                )
        else:
            score, reason = fmean(reply["score"] for reply in replies), replies[0]["reasoning"]
        dead_end = 2 * sum(reply.get("dead_end", False) for reply in replies) > len(replies)
        # Rounded, so that three ratings of 0.7 do not fall under a threshold of 0.7.
        return Rating(round(score, 12), reason, dead_end, marks), "model"


class BatchValuer(Valuer):
    """Rates a node's children in one call."""

    async def rate(self, group: Sequence[ThoughtNode]) -> list[Judgement]:
        if len(group) == 1:
            return await super().rate(group)
        schema = schemas.batch_of(len(group), tuple(self.rubric))
        replies = await self._poll(schema, [self._about(group, way="batch")] * self.samples, group)
        rated = [(node, [reply["ratings"][i] for reply in replies if reply]) for i, node in enumerate(group)]
        return await self.agent.session.workers.each(lambda each: self._confirmed(*each), rated)


class Voter(Valuer):
    """Scores nodes by their votes, as a share of the leader's. A lone node has no rival, so it is rated."""

    async def rate(self, group: Sequence[ThoughtNode]) -> list[Judgement]:
        if len(group) == 1:
            return await super().rate(group)
        orders = [_ballot_order(list(group), number) for number in range(self.samples)]
        questions = [self._about(order, way="vote") for order in orders]
        ballots = await self._poll(schemas.ballot_of(len(group)), questions, group)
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
