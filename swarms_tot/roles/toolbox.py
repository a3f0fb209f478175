"""Runs the tools that a model calls, each once however often the search is resumed."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from swarms_tot.errors import CallbackError, InvalidReplyError, ToolError
from swarms_tot.events import ToolCalled
from swarms_tot.models import FunctionCall
from swarms_tot.roles.base import Session
from swarms_tot.roles.tool import Tool, is_shell
from swarms_tot.tree import ThoughtNode, ToolCall
from swarms_tot.workdir.workspace import Branch, keyed

MAX_OBSERVATION_CHARS = 8000


class Toolbox:
    """The tools of one search, and how many rounds of them a conversation has."""

    def __init__(self, session: Session, tools: Sequence[Tool] = (), rounds: int = 0) -> None:
        self._session, self._tools = session, {tool.name: tool for tool in tools}
        self.names, self.offers = tuple(self._tools), [tool.offer for tool in tools]
        self.rounds = rounds if tools else 0
        self.works_on_files = any(tool.takes_workdir for tool in tools)

    def only_edits(self, name: str) -> bool:
        return self._tools[name].only_edits

    async def call(
        self, call: FunctionCall, node: ThoughtNode, place: tuple[Any, ...], branch: Branch
    ) -> ToolCall | None:
        """Run a tool or, if the checkpoint holds the call, move the branch to the files that it left.

        None if the budget refuses it. `place` tells it from the other calls that are made from this node.
        """
        session, tool, before = self._session, self._tools[call.name], branch.snapshot

        async def run() -> dict[str, Any] | None:
            if not session.meter.admit_work():
                return None
            made = await self._run(tool, call.arguments, branch)
            if not tool.takes_workdir:
                return asdict(made)
            made = await branch.keep_call(made, tool.paths_written(made.arguments), tool.only_edits)
            return {**asdict(made), "left": [branch.snapshot, branch.fault]}

        key = keyed(keyed(("tool", node.steps, place, call.name, call.arguments), node.snapshot), before)
        if (entry := await session.journal.once(key, run)) is None:
            return None
        snapshot, fault = entry.get("left", (before, None))
        if (snapshot, fault) != (branch.snapshot, branch.fault):
            await branch.move_to(snapshot, fault)
        made = ToolCall(**{name: part for name, part in entry.items() if name != "left"})
        session.meter.emit(ToolCalled(node.id, made))
        return made

    async def _run(self, tool: Tool, written: str, branch: Branch) -> ToolCall:
        given: dict[str, Any] = {}

        async def run(folder: Path | None) -> Any:
            arguments, call = tool.prepare(written, folder)
            given.update(arguments)
            workers = self._session.workers
            return await workers.call(tool.name, call, timeout=workers.timeout)

        try:
            value, failed = await (branch.use(run, with_git=True) if tool.takes_workdir else run(None)), False
        except (InvalidReplyError, CallbackError) as error:  # The model may correct its call, or do without.
            value, failed = str(error.__cause__ if isinstance(error.__cause__, ToolError) else error), True
        text = branch.hide_path(value if isinstance(value, str) else json.dumps(_plain(value), ensure_ascii=False))
        if len(text) > MAX_OBSERVATION_CHARS and not is_shell(tool.function):  # That cuts its own.
            text = f"{text[:MAX_OBSERVATION_CHARS]}… (cut from {len(text)} characters)"
        return ToolCall(tool.name, given, text, failed, tool.takes_workdir)


def _plain(value: Any) -> Any:
    try:
        return to_jsonable_python(value, fallback=str)
    except ValueError:
        return str(value)
