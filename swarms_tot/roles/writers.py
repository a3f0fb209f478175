"""The sub-agents that plan the stages and write the answer."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from swarms_tot.errors import CallFailedError, InvalidReplyError
from swarms_tot.models import Reply
from swarms_tot.models.reading import function_for, read_arguments, read_call
from swarms_tot.roles import prompts, schemas
from swarms_tot.roles.base import SubAgent, arguments
from swarms_tot.tree import ThoughtNode


@dataclass
class Planner:
    agent: SubAgent
    task: str
    description: str | None
    most: int

    async def plan(self, root: ThoughtNode) -> list[str] | None:
        """None when the budget refuses the call. A search cannot go on without its plan, so a failure is raised."""
        prompt = prompts.plan(self.task, self.description, self.most)
        outcome = await self.agent.ask(schemas.plan_of(self.most), prompt, [root])
        if outcome.failure:
            raise outcome.failure
        return outcome.value["stages"] if outcome.value else None


Written = tuple[str | None, CallFailedError | None]
"""The text, or why there is none. Neither, if the budget refused the call."""


@dataclass
class Answerer:
    """With a `schema`, the model fills it in at once, and the answer is its JSON."""

    agent: SubAgent
    task: str
    schema: type[BaseModel] | None = None

    async def write(self, nodes: Sequence[ThoughtNode], root: ThoughtNode, *, solved: bool) -> Written:
        """The answer that these paths lead to, if there are any."""
        return await self._ask(prompts.answer(self.task, nodes, solved), nodes[0] if nodes else root)

    async def guess(self, root: ThoughtNode) -> Written:
        """A direct answer. It is another sample, so that one that fails does not come back from a cache."""
        return await self._ask(prompts.answer(self.task, [], False), root, sample=1)

    async def restate(self, answer: str, node: ThoughtNode) -> Written:
        """An answer that was given as text, as the schema's JSON."""
        return await self._ask(prompts.restate(self.task, answer), node)

    async def _ask(self, prompt: str, node: ThoughtNode, sample: int = 0) -> Written:
        outcome = await self.agent.ask(
            self.schema or schemas.FinalAnswer, prompt, [node], sample=sample, read=self._read
        )
        return outcome.value and outcome.value["answer"], outcome.failure

    def _read(self, reply: Reply) -> dict[str, Any]:
        if self.schema is None:
            return arguments(reply, schemas.FinalAnswer)
        # As the model wrote them: what the schema's validators make of them may not be valid input again.
        written, _ = read_arguments(reply, function_for(self.schema).name, self.schema)
        return {"answer": json.dumps(written, ensure_ascii=False)}


def parse_answer(answer: str, schema: type[BaseModel]) -> BaseModel | None:
    """The object that the answer's text holds, if it holds one."""
    if "{" not in answer:
        return None
    try:
        return read_call(Reply(text=answer), schema.__name__, schema)
    except InvalidReplyError:
        return None
