"""Runs the tools that a model calls while it writes."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

from pydantic_core import to_jsonable_python

from swarms_tot.engine.journal import Journal
from swarms_tot.engine.meter import Meter
from swarms_tot.errors import CallbackError, InvalidReplyError
from swarms_tot.events import Event, ToolCalled
from swarms_tot.models import FunctionCall, Reply
from swarms_tot.models.reading import read_call
from swarms_tot.roles.tool import Tool
from swarms_tot.tree import ThoughtNode, ToolCall
from swarms_tot.workers import Workers

MAX_TOOL_ROUNDS = 4
MAX_CALLS_PER_ROUND = 8
MAX_OBSERVATION_CHARS = 8000


class Toolbox:
    def __init__(
        self,
        tools: Sequence[Tool],
        workers: Workers,
        meter: Meter,
        journal: Journal,
        emit: Callable[[Event], None],
    ) -> None:
        self._tools = {tool.name: tool for tool in tools}
        self.names = tuple(self._tools)
        self.functions = tuple(tool.offer for tool in tools)
        self._workers, self._meter, self._journal, self._emit = workers, meter, journal, emit

    async def call(self, name: str, written: str, node: ThoughtNode, place: tuple[int, int]) -> ToolCall | None:
        """Run a call as the model wrote it, once for this `place` at this node. None if the budget refuses."""
        key = "tool", node.steps, place, name, written
        entry = await self._journal.once(key, lambda: self._run(self._tools[name], written))
        if entry is None:
            return None
        call = ToolCall(**entry)
        self._emit(ToolCalled(node.id, call))
        return call

    async def _run(self, tool: Tool, written: str) -> dict[str, Any] | None:
        if not self._meter.admit_tool_call():
            return None
        given: dict[str, Any] = {}
        try:
            valid = read_call(Reply(calls=(FunctionCall(tool.name, written.strip() or "{}"),)), tool.name, tool.schema)
            given = json.loads(valid.model_dump_json(by_alias=True, exclude_unset=True))
            value, failed = await self._workers.call(tool.name, tool.bind(valid)), False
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
