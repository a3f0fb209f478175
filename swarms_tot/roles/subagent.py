"""A model in a role: turns a question into a validated function call."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from swarms_tot.models import Function, Reply, Request
from swarms_tot.models.functions import function_for
from swarms_tot.models.reading import read_arguments, read_call
from swarms_tot.roles import prompts, wording_v1
from swarms_tot.roles.host import Called, Calls, Keys
from swarms_tot.roles.questions import Question, data_of
from swarms_tot.settings import SYSTEM_PROMPT
from swarms_tot.tree import ThoughtNode


@dataclass(frozen=True)
class SubAgent:
    role: str
    calls: Calls
    system_prompt: str
    temperature: float | None = None
    images: Sequence[str] = ()

    async def ask(
        self,
        question: Question,
        schema: type[BaseModel],
        about: Sequence[ThoughtNode],
        *,
        sample: int = 0,
        users_schema: type[BaseModel] | None = None,
        tools: Sequence[Function] = (),
        read: Callable[[Reply], Any] | None = None,
    ) -> Called:
        """The call's arguments as validated JSON values. The nodes that it is `about` share its cost."""
        request = Request(
            self._messages(question, function_for(schema).name),
            (function_for(schema), *tools),
            self.role,
            self.temperature,
            sample=sample,
            shared=len(prompts.opening(question)),
        )
        users, system = function_for(users_schema) if users_schema else None, keyed_wording(self.system_prompt)

        def key() -> tuple[Any, ...]:
            data = data_of([question, users, tools, self.images])
            return "ask", self.role, type(question).__name__, data, system, self.temperature, sample

        keys = Keys(key, lambda: wording_v1.key(question, request, system, self.images, users))
        called = await self.calls(request, keys, read or (lambda reply: arguments(reply, schema)))
        for node in about:
            node.tokens += called.tokens // len(about)
            if node.cost_usd is None or called.cost_usd is None:
                node.cost_usd = None
            else:
                node.cost_usd = round(node.cost_usd + round(called.cost_usd / len(about), 12), 12)
        return called

    def _messages(self, question: Question, function: str) -> list[dict[str, Any]]:
        messages: list[dict[str, Any]] = []
        if self.system_prompt:
            messages.append({"role": "system", "content": self.system_prompt})
        for shown, reply in prompts.examples_for(question):
            messages.append({"role": "user", "content": shown})
            messages.append({"role": "assistant", "content": json.dumps(reply, ensure_ascii=False)})
        prompt = prompts.prompt_for(question) + prompts.ending(question, function)
        images = [{"type": "image_url", "image_url": {"url": url}} for url in self.images]
        content = [*images, {"type": "text", "text": prompt}] if images else prompt
        return [*messages, {"role": "user", "content": content}]


def keyed_wording(system_prompt: str) -> str:
    """In a key, our default persona always has its first wording, whatever has been added to it."""
    return system_prompt.replace(SYSTEM_PROMPT, wording_v1.SYSTEM_PROMPT)


def arguments(reply: Reply, schema: type[BaseModel], others: Sequence[str] = ()) -> dict[str, Any]:
    valid = read_call(reply, function_for(schema).name, schema, others)
    return valid.model_dump(mode="json", by_alias=True, round_trip=True)


def arguments_as_written(reply: Reply, schema: type[BaseModel], others: Sequence[str]) -> Any:
    """For a schema of the user's, since what its validators make of them may not be valid input again."""
    return read_arguments(reply, function_for(schema).name, schema, others)[0]
