"""Runs the tools that a model calls while it writes."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from swarms_tot.errors import CallbackError, InvalidReplyError
from swarms_tot.events import ToolCalled
from swarms_tot.models import FunctionCall, Reply
from swarms_tot.models.reading import find_calls, read_call
from swarms_tot.roles.host import Called, Host
from swarms_tot.roles.questions import Question
from swarms_tot.roles.subagent import SubAgent
from swarms_tot.roles.tool import Tool
from swarms_tot.tree import ThoughtNode, ToolCall

MAX_CALLS_PER_ROUND = 8
MAX_OBSERVATION_CHARS = 8000


class Toolbox:
    """It may be empty."""

    def __init__(self, tools: Sequence[Tool], host: Host, rounds: int) -> None:
        self._tools, self._host = {tool.name: tool for tool in tools}, host
        self._rounds = rounds if tools else 0

    async def ask(
        self,
        agent: SubAgent,
        question: Question,
        schema: type[BaseModel],
        node: ThoughtNode,
        sample: int,
        read: Callable[[Reply, Sequence[str]], Any],
        users_schema: type[BaseModel] | None = None,
        errand: tuple[Any, ...] = (),
    ) -> tuple[Called, tuple[ToolCall, ...]]:
        """Ask, and run the tools that the model calls, until it answers. Gives that, and the calls.

        Args:
            read: Reads an answer, given the names of the functions that it must not be taken from.
            errand: Tells the calls from those made for other questions about the same path.
        """
        names, made = tuple(self._tools), list[ToolCall]()

        def read_either(reply: Reply) -> Any:
            if question.may_use_tools and (calls := find_calls(reply, names)):
                return {"tool_calls": [[call.name, call.arguments] for call in calls[:MAX_CALLS_PER_ROUND]]}
            return read(reply, names)

        for rounds_left in range(self._rounds, -1, -1):
            question = replace(question, made=tuple(made), may_use_tools=rounds_left > 0)
            offered = [tool.offer for tool in self._tools.values()] if rounds_left else []
            called = await agent.ask(
                question, schema, [node], sample=sample, users_schema=users_schema, tools=offered, read=read_either
            )
            if called.value is None or "tool_calls" not in called.value:
                break
            for name, written in called.value["tool_calls"]:
                key = "tool", node.steps, (sample, len(made), *errand), name, written
                entry = await self._host.once(key, partial(self._run, self._tools[name], written))
                if entry is None:  # The budget refused it.
                    return Called(), ()
                made.append(ToolCall(**entry))
                self._host.emit(ToolCalled(node.id, made[-1]))
        return called, tuple(made)

    async def _run(self, tool: Tool, written: str) -> dict[str, Any] | None:
        if not self._host.admit():
            return None
        given: dict[str, Any] = {}
        try:
            valid = read_call(Reply(calls=(FunctionCall(tool.name, written.strip() or "{}"),)), tool.name, tool.schema)
            given = json.loads(valid.model_dump_json(by_alias=True, exclude_unset=True))
            value, failed = await self._host.workers.check(tool.name, tool.bind(valid)), False
        except (InvalidReplyError, CallbackError) as error:
            value, failed = str(error), True  # The model may mend its call, or do without.
        text = value if isinstance(value, str) else json.dumps(_plain(value), ensure_ascii=False)
        if len(text) > MAX_OBSERVATION_CHARS:
            text = f"{text[:MAX_OBSERVATION_CHARS]}… (cut from {len(text)} characters)"
        return asdict(ToolCall(tool.name, given, text, failed))


def _plain(value: Any) -> Any:
    try:
        return to_jsonable_python(value, fallback=str)
    except ValueError:
        return str(value)
