"""The sub-agents that score steps: by value, by batch or by vote."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any

from pydantic import BaseModel

from swarms_tot.roles import schemas
from swarms_tot.roles.base import Judgement
from swarms_tot.roles.confirming import MAX_RATINGS, Stakes, is_confirmed
from swarms_tot.roles.conversation import Conversation
from swarms_tot.roles.formatting import test_results
from swarms_tot.roles.questions import Anticipating, Judging, Trail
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
    _replies: dict[ThoughtNode, list[Any]] = field(default_factory=dict)
    """For each final node, with None for a call that failed."""
    _chooses: bool = False
    """Whether it is choosing among attempts, and so is shown their test results."""

    def reviews(self, node: ThoughtNode) -> bool:
        return node.whole and (self.reviews_guess or node is not self.tree.guess)

    async def rate(self, group: Sequence[ThoughtNode]) -> list[Judgement]:
        schema, question = self._alone(group[0])
        return [await self._settled(group[0], await self._poll(schema, [question] * self.samples, group))]

    def _alone(self, node: ThoughtNode) -> tuple[type[BaseModel], Judging]:
        if self.reviews(node):
            answer, evidence = Trail.to(node, alone=True), self._chooses and self.tree.evidence.get(node)
            tests = test_results(evidence) if evidence else None
            return schemas.review_of(tuple(self.rubric)), replace(
                self.question, way="review", trails=[answer], tests=tests
            )
        return schemas.rating_of(tuple(self.rubric)), self._about([node])

    async def set_criteria(self) -> None:
        """Before any answer is seen, so that a polished one cannot set the standard. A failure leaves none."""
        self._chooses = True
        if not (self.question.criteria or self.rubric):
            question = Anticipating(task=self.question.task)
            talk = await Conversation(self.agent, question, schemas.WriteCriteria, [self.tree.root]).run()
            self.question = replace(self.question, own_criteria=talk.value and talk.value["criteria"])

    async def confirm(self, node: ThoughtNode, threshold: float) -> tuple[Judgement, bool]:
        """The mean of as many ratings of a final node as it takes, and whether they vouch for it."""
        replies = self._replies.setdefault(node, [])
        await self._look_again(node, replies, lambda scores: is_confirmed(scores, threshold) is None)
        return self._mean(node, replies), bool(is_confirmed(self._scores(replies), threshold))

    async def _settled(self, node: ThoughtNode, replies: list[Any]) -> Judgement:
        if node.is_final:
            self._replies[node] = replies
        if any(replies) and (stakes := self.stakes):
            left = 0 if node.is_final else self.tree.max_depth - node.depth
            await self._look_again(node, replies, lambda scores: stakes.wants_more(scores, left))
        return self._mean(node, replies)

    async def _look_again(self, node: ThoughtNode, replies: list[Any], is_open: Callable[[list[float]], bool]) -> None:
        schema, question = self._alone(node)
        while len(replies) < MAX_RATINGS and is_open(self._scores(replies)):
            talk = await Conversation(self.agent, question, schema, [node], len(replies)).run()
            if not (talk.value or talk.failure):  # The budget refused it.
                break
            replies.append(talk.value)

    def _scores(self, replies: list[Any]) -> list[float]:
        return [self._score(reply) for reply in replies if reply]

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

    def _mean(self, node: ThoughtNode, replies: list[Any]) -> Judgement:
        if not (replies := [reply for reply in replies if reply]):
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
        return await self.agent.session.workers.each(lambda each: self._settled(*each), rated)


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
