"""The sub-agent that writes steps, or whole answers."""

from dataclasses import dataclass, replace
from itertools import takewhile

from pydantic import BaseModel

from swarms_tot.roles import schemas
from swarms_tot.roles.base import Ask, Proposal
from swarms_tot.roles.conversation import Conversation
from swarms_tot.roles.questions import Attempting, Proposing, Question, Sampling, Trail, Tried
from swarms_tot.roles.subagent import SubAgent
from swarms_tot.roles.toolbox import Toolbox
from swarms_tot.text import trimmed
from swarms_tot.tree import ThoughtNode
from swarms_tot.tree.growth import Tree

MAX_HISTORY = 30
"""With an objective, a writer is shown so many of the latest answers with their values, and the best."""
MAX_SHORT_CHARS = 300
"""Longer ones are left out of that list."""


@dataclass
class ModelGenerator:
    """Steps are proposed (one call for several) or sampled (a call for each). A whole answer takes one conversation."""

    agent: SubAgent
    toolbox: Toolbox
    tree: Tree
    proposing: Proposing
    attempting: Attempting
    """What all its questions of each kind have in common."""
    calls: int
    """For each ask for steps."""
    schema: type[BaseModel] | None = None
    """With one, a whole answer is its JSON."""

    def function(self, kind: str) -> type[BaseModel]:
        """The one that answers an ask of this kind."""
        if kind == "steps":
            return schemas.proposal_of(self.proposing.count)
        if self.schema:
            return schemas.after_reasoning(self.schema)
        plain = schemas.ReasonThenAnswer if kind == "sample" else schemas.WriteAnswer
        return schemas.summing_up(plain) if self.toolbox.works_on_files else plain

    async def propose(self, ask: Ask) -> Proposal:
        if ask.whole:
            return await self._write_answer(ask)
        question = replace(
            self.proposing,
            trail=Trail.to(ask.node),
            max_depth=self.tree.max_depth,
            stages=self.tree.stages,
            tried=ask.tried,
            failed=ask.earlier,
            known=ask.known,
        )
        samples = range(ask.number * self.calls, (ask.number + 1) * self.calls)
        proposals = await self.agent.session.workers.each(lambda one: self._write_steps(question, ask, one), samples)
        failed = all(proposal.failure for proposal in proposals)
        thoughts = [thought for proposal in proposals for thought in proposal.thoughts]
        return Proposal(thoughts, failure=proposals[0].failure if failed else None)

    async def _write_steps(self, question: Proposing, ask: Ask, sample: int) -> Proposal:
        function = self.function(ask.kind)
        talk = await Conversation(self.agent, question, function, [ask.node], sample, toolbox=self.toolbox).run()
        if talk.value is None:
            return _cut_short(talk)
        thoughts = []
        for step in talk.value["thoughts"][: question.count]:
            # A final step may become the answer, which keeps its indent.
            is_final = step["is_final"] or len(ask.path) + 1 >= question.max_depth
            content = trimmed(step["content"]) if is_final else step["content"].strip()
            thoughts.append(talk.thought(content, step["is_final"], step["reason"] or None))
        return Proposal(thoughts)

    async def _write_answer(self, ask: Ask) -> Proposal:
        question: Question = self._attempting(ask)
        if ask.kind == "sample":
            question = Sampling(task=question.task, examples=question.examples)
        talk = await Conversation(
            self.agent,
            question,
            self.function(ask.kind),
            [ask.node],
            ask.number,
            users_schema=self.schema,
            toolbox=self.toolbox,
            purpose=(ask.kind, ask.node.id),
        ).run()
        if talk.value is None:
            return _cut_short(talk)
        return Proposal([talk.thought(talk.value["answer"], True, talk.value["reasoning"] or None)])

    def _attempting(self, ask: Ask) -> Attempting:
        repeats = sum(1 for _ in takewhile(_changes_nothing, reversed(ask.node.lineage())))
        question = replace(self.attempting, draft=ask.earlier, tried=ask.tried, known=ask.known, repeats=repeats)
        valued = [node for node in ask.answers if node.objective is not None]
        best = (max if question.goal == "maximize" else min)(valued, key=lambda node: node.objective or 0, default=None)
        short = {(node.content, node.snapshot): node for node in ask.answers if len(node.content) <= MAX_SHORT_CHARS}
        latest = list(short.values())[-MAX_HISTORY:]
        if best and len(best.content) <= MAX_SHORT_CHARS and all(node.content != best.content for node in latest):
            latest.insert(0, best)
        # Only what a node is born with, since the tree may have changed since the ask.
        history = [Tried(node.content, "open", objective=node.objective) for node in latest]
        return replace(
            question, record=best.objective if best else None, history=history, baseline=self.tree.root.objective
        )


def _changes_nothing(node: ThoughtNode) -> bool:
    return not node.changed_files if node.snapshot else node.parent is not None and node.content == node.parent.content


def _cut_short(talk: Conversation) -> Proposal:
    thoughts = talk.unfinished()
    return Proposal(thoughts, failure=None if thoughts else talk.failure)
