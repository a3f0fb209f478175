"""What every sub-agent shares: turning a prompt into a validated function call."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from swarms_tot.engine.calls.caller import Caller, Outcome
from swarms_tot.engine.calls.sender import Reader
from swarms_tot.models import Function, Reply, Request
from swarms_tot.models.reading import function_for, read_call
from swarms_tot.tree import ThoughtNode

Shot = tuple[str, dict[str, Any]]
"""An example: a prompt, and the arguments that answer it."""


@dataclass(frozen=True)
class SubAgent:
    role: str
    caller: Caller
    system_prompt: str
    temperature: float | None = None
    images: Sequence[str] = ()

    async def ask(
        self,
        schema: type[BaseModel],
        prompt: str,
        about: Sequence[ThoughtNode],
        *,
        shots: Sequence[Shot] = (),
        sample: int = 0,
        tools: Sequence[Function] = (),
        read: Reader | None = None,
    ) -> Outcome:
        """The call's arguments as validated JSON values. The nodes that it is `about` share its cost."""
        functions = function_for(schema), *tools
        request = Request(self._messages(prompt, shots), functions, self.role, self.temperature, sample=sample)
        outcome = await self.caller.call(request, read or (lambda reply: arguments(reply, schema)))
        for node in about:
            node.tokens += outcome.tokens // len(about)
            if node.cost_usd is None or outcome.cost_usd is None:
                node.cost_usd = None
            else:
                node.cost_usd = round(node.cost_usd + round(outcome.cost_usd / len(about), 12), 12)
        return outcome

    def _messages(self, prompt: str, shots: Sequence[Shot]) -> list[dict[str, Any]]:
        route = self.caller.route
        system = "\n\n".join(filter(None, [route.system_prompt or self.system_prompt, route.rules]))
        messages: list[dict[str, Any]] = [{"role": "system", "content": system}] if system else []
        for question, reply in shots:
            messages.append({"role": "user", "content": question})
            messages.append({"role": "assistant", "content": json.dumps(reply, ensure_ascii=False)})
        images = [{"type": "image_url", "image_url": {"url": url}} for url in self.images]
        content = [*images, {"type": "text", "text": prompt}] if images else prompt
        return [*messages, {"role": "user", "content": content}]


def arguments(reply: Reply, schema: type[BaseModel], others: Sequence[str] = ()) -> dict[str, Any]:
    valid = read_call(reply, function_for(schema).name, schema, others)
    return valid.model_dump(mode="json", by_alias=True, round_trip=True)
