"""Runs the tools that a model calls while it writes."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from swarms_tot.errors import CallbackError, InvalidReplyError, ToolError
from swarms_tot.events import ToolCalled
from swarms_tot.models import Reply
from swarms_tot.models.reading import find_calls
from swarms_tot.roles.branches import BranchFiles, keyed
from swarms_tot.roles.host import Called, Host
from swarms_tot.roles.questions import Question
from swarms_tot.roles.subagent import SubAgent
from swarms_tot.roles.tool import Tool
from swarms_tot.tree import Thought, ThoughtNode, ToolCall

MAX_CALLS_PER_ROUND = 8
MAX_OBSERVATION_CHARS = 8000


class Work(NamedTuple):
    """What the tools did in one ask."""

    calls: tuple[ToolCall, ...]
    branch: BranchFiles

    def thought(self, content: str, is_final: bool, reason: str | None) -> Thought:
        return self.branch.edit(Thought(content, is_final, reason, self.calls))


class Toolbox:
    """It may be empty."""

    def __init__(self, tools: Sequence[Tool], host: Host, rounds: int) -> None:
        self._tools, self._host = {tool.name: tool for tool in tools}, host
        self._rounds = rounds if tools else 0
        self.works_on_files = any(tool.takes_workdir for tool in tools)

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
    ) -> tuple[Called, Work]:
        """Ask, and run the tools that the model calls, until it answers. Gives that, and their work.

        Args:
            read: Reads an answer, given the names of the functions that it must not be taken from.
            errand: Tells the calls from those made for other questions about the same path.
        """
        names, made = tuple(self._tools), list[ToolCall]()

        def read_either(reply: Reply) -> Any:
            if question.may_use_tools and (calls := find_calls(reply, names)):
                return {"tool_calls": [[call.name, call.arguments] for call in calls[:MAX_CALLS_PER_ROUND]]}
            return read(reply, names)

        async with self._host.branches.open(node.snapshot) as branch:
            for rounds_left in range(self._rounds, -1, -1):
                may_use_tools = rounds_left > 0 and not branch.fault
                files = branch.snapshot if self.works_on_files else None
                question = replace(question, made=tuple(made), may_use_tools=may_use_tools, files=files)
                offered = [tool.offer for tool in self._tools.values()] if may_use_tools else []
                called = await agent.ask(
                    question, schema, [node], sample=sample, users_schema=users_schema, tools=offered, read=read_either
                )
                if called.value is None or "tool_calls" not in called.value:
                    break
                for name, written in called.value["tool_calls"]:
                    key = keyed(("tool", node.steps, (sample, len(made), *errand), name, written), node.snapshot)
                    if not (call := await self._call(key, self._tools[name], written, branch)):
                        return Called(), Work((), branch)  # The budget refused it.
                    made.append(call)
                    self._host.emit(ToolCalled(node.id, call))
                    if branch.fault:
                        break
        return called, Work(tuple(made), branch)

    async def _call(self, key: tuple[Any, ...], tool: Tool, written: str, branch: BranchFiles) -> ToolCall | None:
        """Run a tool or, if the checkpoint holds the call, move the branch to the files that it left."""
        branches, before = self._host.branches, branch.snapshot

        async def run() -> dict[str, Any] | None:
            if not self._host.admit():
                return None
            call = await self._run(tool, written, branch)
            if not tool.takes_workdir:
                return asdict(call)
            await branch.keep(tool.paths_written(call.arguments))
            await branches.remember(branch.snapshot, before)
            return {**asdict(call), "left": [branch.snapshot, branch.fault]}

        if (entry := await self._host.once(keyed(key, before), run)) is None:
            return None
        snapshot, fault = entry.get("left", (before, None))
        if (snapshot, fault) != (branch.snapshot, branch.fault):
            await branches.recall(snapshot, before)
            await branch.move_to(snapshot, fault)
        return ToolCall(**{name: part for name, part in entry.items() if name != "left"})

    async def _run(self, tool: Tool, written: str, branch: BranchFiles) -> ToolCall:
        given: dict[str, Any] = {}

        async def run(folder: Path | None) -> Any:
            arguments, call = tool.prepare(written, folder)
            given.update(arguments)
            return await self._host.workers.check(tool.name, call)

        try:
            value, failed = await (branch.use(run) if tool.takes_workdir else run(None)), False
        except (InvalidReplyError, CallbackError) as error:  # The model may mend its call, or do without.
            value, failed = str(error.__cause__ if isinstance(error.__cause__, ToolError) else error), True
        text = branch.steady(value if isinstance(value, str) else json.dumps(_plain(value), ensure_ascii=False))
        if len(text) > MAX_OBSERVATION_CHARS:
            text = f"{text[:MAX_OBSERVATION_CHARS]}… (cut from {len(text)} characters)"
        return ToolCall(tool.name, given, text, failed, tool.takes_workdir)


def _plain(value: Any) -> Any:
    try:
        return to_jsonable_python(value, fallback=str)
    except ValueError:
        return str(value)
