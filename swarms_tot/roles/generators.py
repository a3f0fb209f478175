"""The sub-agent that writes steps."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from swarms_tot.models import Reply
from swarms_tot.models.reading import find_calls
from swarms_tot.roles import prompts, schemas
from swarms_tot.roles.base import Shot, SubAgent, arguments
from swarms_tot.roles.slots import Proposal
from swarms_tot.roles.toolbox import MAX_CALLS_PER_ROUND, MAX_TOOL_ROUNDS, Toolbox
from swarms_tot.tree import Example, Steps, Thought, ThoughtNode, ToolCall
from swarms_tot.tree.growth import Tree
from swarms_tot.workers import Workers


@dataclass
class ModelGenerator:
    """Proposes (one call for several steps) or samples (several calls for one step each)."""

    agent: SubAgent
    task: str
    tree: Tree
    workers: Workers
    calls: int
    per_call: int
    description: str | None = None
    examples: Sequence[Example] = ()
    toolbox: Toolbox | None = None

    async def propose(self, node: ThoughtNode, path: Steps) -> Proposal:
        samples = range(node.asks * self.calls, (node.asks + 1) * self.calls)
        proposals = await self.workers.each(lambda sample: self._write(node, sample), samples)
        failed = all(proposal.failure for proposal in proposals)
        thoughts = [thought for proposal in proposals for thought in proposal.thoughts]
        return Proposal(thoughts, failure=proposals[0].failure if failed else None)

    async def _write(self, node: ThoughtNode, sample: int) -> Proposal:
        schema = schemas.proposal_of(self.per_call)
        made: list[ToolCall] = []
        for rounds_left in range(MAX_TOOL_ROUNDS, -1, -1):
            toolbox = self.toolbox if rounds_left else None
            prompt = self._prompt(node, made, may_use_tools=toolbox is not None)
            tools = toolbox.functions if toolbox else ()
            read = partial(self._read, may_use_tools=toolbox is not None)
            outcome = await self.agent.ask(
                schema, prompt, [node], shots=self._shots, sample=sample, tools=tools, read=read
            )
            if outcome.value is None or toolbox is None or "tool_calls" not in outcome.value:
                break
            for name, written in outcome.value["tool_calls"]:
                call = await toolbox.call(name, written, node, place=(sample, len(made)))
                if call is None:
                    return Proposal([])
                made.append(call)
        steps = outcome.value["thoughts"][: self.per_call] if outcome.value else []
        thoughts = [Thought(s["content"].strip(), s["is_final"], s["reason"] or None, tuple(made)) for s in steps]
        return Proposal(thoughts, failure=outcome.failure)

    def _read(self, reply: Reply, may_use_tools: bool) -> dict[str, Any]:
        names = self.toolbox.names if self.toolbox else ()
        if may_use_tools and not reply.truncated and (calls := find_calls(reply, names)):
            return {"tool_calls": [[call.name, call.arguments] for call in calls[:MAX_CALLS_PER_ROUND]]}
        return arguments(reply, schemas.proposal_of(self.per_call), names)

    def _prompt(self, node: ThoughtNode, made: list[ToolCall], may_use_tools: bool) -> str:
        tried, faults = self.tree.tried(node), []
        if self.calls > 1:  # Samples are meant to be fresh draws, and small models copy a wrong step.
            faults = list(dict.fromkeys(step.reason or "" for step in tried if step.status == "rejected"))
            tried = [step for step in tried if step.status != "rejected"]
        return prompts.propose(
            self.task,
            node.steps,
            count=self.per_call,
            max_depth=self.tree.max_depth,
            description=self.description,
            stages=self.tree.stages,
            tried=tried,
            faults=faults,
            tool_calls=prompts.tool_calls_on(node) + made,
            may_use_tools=may_use_tools,
        )

    @cached_property
    def _shots(self) -> list[Shot]:
        """A turn for each step of each example."""
        return [
            (
                prompts.propose(example.task, example.steps[:i], count=1, max_depth=len(example.steps)),
                {"thoughts": [{"content": step, "is_final": i + 1 == len(example.steps)}]},
            )
            for example in self.examples
            for i, step in enumerate(example.steps)
        ]
