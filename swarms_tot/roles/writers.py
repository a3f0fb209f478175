"""The sub-agents that plan the stages and write the answer."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from swarms_tot.errors import CallFailedError, InvalidReplyError
from swarms_tot.models import Reply
from swarms_tot.models.reading import function_for, read_arguments, read_call
from swarms_tot.roles import schemas
from swarms_tot.roles.questions import Answering, Branch, Planning, Question, Restating, Synthesizing, Trail, Tried
from swarms_tot.roles.subagent import SubAgent, arguments
from swarms_tot.roles.toolbox import Toolbox
from swarms_tot.tree import Thought, ThoughtNode


@dataclass
class Planner:
    agent: SubAgent
    question: Planning

    async def plan(self, root: ThoughtNode) -> list[str] | None:
        """None when the budget refuses the call. A search cannot go on without its plan, so a failure is raised."""
        called = await self.agent.ask(self.question, schemas.plan_of(self.question.most), [root])
        if called.failure:
            raise called.failure
        return [stage.strip() for stage in called.value["stages"]] if called.value else None


Written = tuple[str | None, CallFailedError | None]
"""The text, or why there is none. Neither, if the budget refused the call."""


@dataclass
class Answerer:
    """With a `schema`, the model fills it in at once, and the answer is its JSON."""

    agent: SubAgent
    task: str
    toolbox: Toolbox
    schema: type[BaseModel] | None = None
    hides_failed: bool = False

    async def write(
        self, nodes: Sequence[ThoughtNode], root: ThoughtNode, *, solved: bool, failed: Tried | None
    ) -> Written:
        """The answer that these paths lead to, if there are any. `failed` is the last that was turned down."""
        trails, hidden = [Trail.to(node) for node in nodes], bool(failed) and self.hides_failed
        question = Answering(task=self.task, trails=trails, solved=solved, failed=failed, hides_failed=hidden)
        return await self._ask(question, nodes[0] if nodes else root)

    async def synthesize(
        self, nodes: Sequence[ThoughtNode], criteria: str | None, rubric: Mapping[str, float]
    ) -> Written:
        """One answer from all these paths, with what the evaluator said of each."""
        branches = [Branch.to(node) for node in nodes]
        question = Synthesizing(task=self.task, branches=branches, criteria=criteria, rubric=tuple(rubric.items()))
        return await self._ask(question, nodes[0])

    async def guess(self, root: ThoughtNode) -> Thought | None:
        """A direct answer. It is another sample, so that one that fails does not come back from a cache."""
        function = self._function
        if self.toolbox.works_on_files and not self.schema:
            function = schemas.summing_up(function)
        called, work = await self.toolbox.ask(
            self.agent, Answering(task=self.task), function, root, 1, self._read, self.schema, errand=("guess",)
        )
        return work.thought(called.value["answer"], True, None) if called.value else next(iter(work.unfinished()), None)

    async def restate(self, answer: str, node: ThoughtNode) -> Written:
        """An answer that was given as text, as the schema's JSON."""
        return await self._ask(Restating(task=self.task, text=answer), node)

    @property
    def _function(self) -> type[BaseModel]:
        return self.schema or schemas.FinalAnswer

    async def _ask(self, question: Question, node: ThoughtNode) -> Written:
        called = await self.agent.ask(question, self._function, [node], users_schema=self.schema, read=self._read)
        return called.value and called.value["answer"], called.failure

    def _read(self, reply: Reply, tools: Sequence[str] = ()) -> dict[str, Any]:
        if self.schema is None:
            return arguments(reply, schemas.FinalAnswer, tools)
        # As the model wrote them: what the schema's validators make of them may not be valid input again.
        written, _ = read_arguments(reply, function_for(self.schema).name, self.schema, tools)
        return {"answer": json.dumps(written, ensure_ascii=False)}


def parse_answer(answer: str, schema: type[BaseModel]) -> BaseModel | None:
    """The object that the answer's text holds, if it holds one."""
    if "{" not in answer:
        return None
    try:
        return read_call(Reply(text=answer), schema.__name__, schema)
    except InvalidReplyError:
        return None
