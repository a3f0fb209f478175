"""The sub-agents that write steps, or whole answers."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

from pydantic import BaseModel

from swarms_tot.models import Reply
from swarms_tot.roles import schemas
from swarms_tot.roles.host import Called, Host
from swarms_tot.roles.questions import Attempting, Proposing, Question, Sampling, Trail, Tried
from swarms_tot.roles.slots import Ask, Proposal
from swarms_tot.roles.subagent import SubAgent, arguments, arguments_as_written
from swarms_tot.roles.toolbox import Toolbox, Work
from swarms_tot.text import trimmed
from swarms_tot.tree import ThoughtNode
from swarms_tot.tree.growth import Tree

MAX_HISTORY = 30
"""With an objective, a writer is shown so many of the latest answers with their values, and the best."""
MAX_SHORT_CHARS = 300
"""Longer ones are left out of that list."""


@dataclass
class StepWriter:
    """Proposes (one call for several steps) or samples (several calls for one step each)."""

    agent: SubAgent
    host: Host
    toolbox: Toolbox
    tree: Tree
    question: Proposing
    """What all its questions have in common."""
    calls: int
    """For each ask."""

    async def propose(self, ask: Ask) -> Proposal:
        question = replace(
            self.question,
            trail=Trail.to(ask.node),
            max_depth=self.tree.max_depth,
            stages=self.tree.stages,
            tried=ask.tried,
            failed=ask.earlier,
            known=ask.known,
        )
        samples = range(ask.number * self.calls, (ask.number + 1) * self.calls)
        proposals = await self.host.workers.each(lambda sample: self._write(question, ask, sample), samples)
        failed = all(proposal.failure for proposal in proposals)
        thoughts = [thought for proposal in proposals for thought in proposal.thoughts]
        return Proposal(thoughts, failure=proposals[0].failure if failed else None)

    async def _write(self, question: Proposing, ask: Ask, sample: int) -> Proposal:
        schema = schemas.proposal_of(question.count)
        called, work = await self.toolbox.ask(
            self.agent, question, schema, ask.node, sample, lambda reply, tools: arguments(reply, schema, tools)
        )
        if called.value is None:
            return _cut_short(called, work)
        thoughts = []
        for step in called.value["thoughts"][: question.count]:
            # A final step may become the answer, which keeps its indent. Release 1.0.0 kept none.
            is_final = step["is_final"] or len(ask.path) + 1 >= question.max_depth
            content = trimmed(step["content"]) if is_final and not called.from_version_1 else step["content"].strip()
            thoughts.append(work.thought(content, step["is_final"], step["reason"] or None))
        return Proposal(thoughts)


@dataclass
class AnswerWriter:
    """Writes one whole answer for each ask. With a `schema`, the answer is its JSON."""

    agent: SubAgent
    toolbox: Toolbox
    attempting: Attempting
    """What all its attempts have in common."""
    schema: type[BaseModel] | None = None

    async def propose(self, ask: Ask) -> Proposal:
        schema: type[BaseModel] = schemas.WriteAnswer
        question: Question = self._attempting(ask)
        if ask.kind == "sample":
            schema, question = schemas.ReasonThenAnswer, Sampling(task=question.task, examples=question.examples)
        if self.schema:
            schema = schemas.after_reasoning(self.schema)
        elif self.toolbox.works_on_files:
            schema = schemas.summing_up(schema)

        def read(reply: Reply, tools: Sequence[str]) -> dict[str, Any]:
            if self.schema is None:
                return arguments(reply, schema, tools)
            written = dict(arguments_as_written(reply, schema, tools))
            reasoning = "" if schema is self.schema else written.pop("reasoning", "")
            return {"reasoning": reasoning, "answer": json.dumps(written, ensure_ascii=False)}

        called, work = await self.toolbox.ask(
            self.agent, question, schema, ask.node, ask.number, read, self.schema, purpose=(ask.kind, ask.node.id)
        )
        if called.value is None:
            return _cut_short(called, work)
        return Proposal([work.thought(called.value["answer"], True, called.value["reasoning"] or None)])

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
        return replace(question, record=best.objective if best else None, history=history)


def _changes_nothing(node: ThoughtNode) -> bool:
    return not node.changed_files if node.snapshot else node.parent is not None and node.content == node.parent.content


def _cut_short(called: Called, work: Work) -> Proposal:
    thoughts = work.unfinished()
    return Proposal(thoughts, failure=None if thoughts else called.failure)
