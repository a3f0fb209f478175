"""Runs the tools that a model calls while it writes."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from swarms_tot.errors import CallbackError, InvalidReplyError, ToolError
from swarms_tot.events import ToolCalled
from swarms_tot.models import FunctionCall, Reply
from swarms_tot.models.calls import CallFinder
from swarms_tot.models.functions import function_for
from swarms_tot.models.reading import find_calls
from swarms_tot.roles.branches import BranchFiles
from swarms_tot.roles.briefing import Briefing
from swarms_tot.roles.host import Called, Host, keyed
from swarms_tot.roles.questions import Aside, Question
from swarms_tot.roles.subagent import SubAgent
from swarms_tot.roles.tool import Tool
from swarms_tot.text import cut_in_the_middle, one_line
from swarms_tot.threads import in_thread
from swarms_tot.tree import Thought, ThoughtNode, ToolCall

MAX_CALLS_PER_ROUND = 8
MAX_OBSERVATION_CHARS = 8000
MAX_ASIDE_CHARS = 2000
NO_SUMMARY = "Files were edited, and the attempt ended before it gave a summary."

Reader = Callable[[Reply, Sequence[str]], Any]
"""Reads an answer, given the names of the functions that it must not be taken from."""


class Work(NamedTuple):
    """What the tools did in one ask."""

    calls: tuple[ToolCall, ...]
    branch: BranchFiles
    has_edits: bool

    def thought(self, content: str, is_final: bool, reason: str | None) -> Thought:
        return self.branch.edit(Thought(content, is_final, reason, self.calls))

    def unfinished(self) -> list[Thought]:
        """Where no answer came, the edits are a candidate all the same, since they may be all that was needed."""
        return [self.thought(NO_SUMMARY, True, None)] if self.has_edits else []


class Toolbox:
    """The tools of one search. With none, an ask is a single call."""

    def __init__(self, tools: Sequence[Tool], host: Host, rounds: int, briefing: Briefing) -> None:
        self._tools, self._host, self._briefing = {tool.name: tool for tool in tools}, host, briefing
        self._rounds = rounds if tools else 0
        self.works_on_files = any(tool.takes_workdir for tool in tools)

    async def ask(
        self,
        agent: SubAgent,
        question: Question,
        schema: type[BaseModel],
        node: ThoughtNode,
        sample: int,
        read: Reader,
        users_schema: type[BaseModel] | None = None,
        purpose: tuple[Any, ...] = (),
    ) -> tuple[Called, Work]:
        """Ask, and run the tools that the model calls, until it answers. Gives that, and their work.

        Args:
            purpose: Tells the calls from those made for other questions about the same path.
        """
        made, asides, ending = list[ToolCall](), list[Aside](), function_for(schema).name
        names = one_line(", ".join([ending, *self._tools]), 400)
        if self.works_on_files:  # A version to revise has feedback of its own.
            question = replace(question, project=await self._briefing.project(with_verdict=not node.whole))

        def read_either(reply: Reply) -> Any:
            if question.may_use_tools and (calls := find_calls(reply, self._tools)):
                return self._round_in(reply, calls, ending, read)
            try:
                return read(reply, tuple(self._tools))
            except InvalidReplyError:
                if question.may_use_tools and not reply.truncated and self._unknown(reply, ending):
                    raise InvalidReplyError(f"It called a tool that does not exist. There are: {names}.") from None
                if not question.may_use_tools and branch.snapshot != node.snapshot and not users_schema:
                    return {"tool_calls": []}  # Only the summary is missing, which is worth no further request.
                raise

        async with self._host.branches.open(node.snapshot) as branch:
            for rounds_left in range(self._rounds, -1, -1):
                may_use_tools = rounds_left > 0 and not branch.fault
                question = replace(
                    question,
                    made=tuple(made),
                    asides=tuple(asides),
                    may_use_tools=may_use_tools,
                    is_last_round=rounds_left == 1,
                    files=branch.snapshot if self.works_on_files else None,
                )
                offered = [tool.offer for tool in self._tools.values()] if may_use_tools else []
                called = await agent.ask(
                    question, schema, [node], sample=sample, users_schema=users_schema, tools=offered, read=read_either
                )
                if called.value is None or "tool_calls" not in called.value:
                    break
                asked, called, first = called.value, Called(), len(made)
                due = asked["tool_calls"]
                if not (may_use_tools and await self._run_round(due, made, node, sample, purpose, branch)):
                    break
                if "answer" in asked and not (branch.fault or any(call.failed for call in made[first:])):
                    called = Called(asked["answer"])
                    break
                if "aside" in asked:
                    asides.append(Aside(first, **asked["aside"]))
        return called, Work(tuple(made), branch, branch.snapshot != node.snapshot)

    def _round_in(self, reply: Reply, calls: Sequence[FunctionCall], ending: str, read: Reader) -> dict[str, Any]:
        """A reply that calls tools, as it is stored."""
        due, unknown = calls[:MAX_CALLS_PER_ROUND], self._unknown(reply, ending)
        aside: dict[str, Any] = {
            "text": cut_in_the_middle(reply.text.strip(), MAX_ASIDE_CHARS) if reply.calls else "",
            "unknown": unknown[:MAX_CALLS_PER_ROUND],
            "unrun": len(calls) - len(due),
            "answered": bool(find_calls(reply, [ending])),
        }
        entry: dict[str, Any] = {"tool_calls": [[call.name, call.arguments] for call in due]}
        # An answer stands if the calls beside it can tell the model nothing, unless they fail.
        if aside["answered"] and not unknown and due == calls and all(self._tools[c.name].only_edits for c in due):
            with suppress(InvalidReplyError):
                entry["answer"] = read(reply, tuple(self._tools))
        return entry | {"aside": aside} if any(aside.values()) else entry

    def _unknown(self, reply: Reply, ending: str) -> list[str]:
        offered = CallFinder([ending, *self._tools], {})
        names = dict.fromkeys(call.name for call in reply.calls if call.name and not offered.name(call.name))
        return [one_line(name, 64) for name in names]

    async def _run_round(
        self,
        calls: Sequence[Sequence[str]],
        made: list[ToolCall],
        node: ThoughtNode,
        sample: int,
        purpose: tuple[Any, ...],
        branch: BranchFiles,
    ) -> bool:
        """Add one round's calls to `made`. False if the budget refused one."""
        for name, written in calls:
            key = keyed(("tool", node.steps, (sample, len(made), *purpose), name, written), node.snapshot)
            if not (call := await self._call(key, self._tools[name], written, branch)):
                return False
            made.append(call)
            self._host.emit(ToolCalled(node.id, call))
            if branch.fault:
                break
        return True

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
            if tool.only_edits and not (call.failed or branch.fault):
                call = await self._undo_if_protected(call, branch, before)
            await branches.remember(branch.snapshot, before)
            return {**asdict(call), "left": [branch.snapshot, branch.fault]}

        if (entry := await self._host.once(keyed(key, before), run)) is None:
            return None
        snapshot, fault = entry.get("left", (before, None))
        if (snapshot, fault) != (branch.snapshot, branch.fault):
            await branches.recall(snapshot, before)
            await branch.move_to(snapshot, fault)
        return ToolCall(**{name: part for name, part in entry.items() if name != "left"})

    async def _undo_if_protected(self, call: ToolCall, branch: BranchFiles, before: str | None) -> ToolCall:
        """Undo an edit of what is protected. It is judged once made, since only parts of some files are."""
        if branch.snapshot == before:
            said = "But no change is kept: the file held that already, or the project ignores it."
            return replace(call, observation=f"{call.observation} {said}")
        protected, after = self._host.branches.store.protected, branch.snapshot
        assert before and after
        if not (paths := await in_thread(lambda: {*protected(after)} - {*protected(before)})):
            return call
        await branch.move_to(before, None)
        said = f"Refused: that changes what is protected in {', '.join(sorted(paths))}. Do the task in another way."
        return replace(call, observation=said, failed=True)

    async def _run(self, tool: Tool, written: str, branch: BranchFiles) -> ToolCall:
        given: dict[str, Any] = {}

        async def run(folder: Path | None) -> Any:
            arguments, call = tool.prepare(written, folder)
            given.update(arguments)
            workers = self._host.workers
            return await workers.call(tool.name, call, timeout=workers.timeout)

        try:
            value, failed = await (branch.use(run) if tool.takes_workdir else run(None)), False
        except (InvalidReplyError, CallbackError) as error:  # The model may correct its call, or do without.
            value, failed = str(error.__cause__ if isinstance(error.__cause__, ToolError) else error), True
        text = branch.hide_path(value if isinstance(value, str) else json.dumps(_plain(value), ensure_ascii=False))
        if len(text) > MAX_OBSERVATION_CHARS:
            text = f"{text[:MAX_OBSERVATION_CHARS]}… (cut from {len(text)} characters)"
        return ToolCall(tool.name, given, text, failed, tool.takes_workdir)


def _plain(value: Any) -> Any:
    try:
        return to_jsonable_python(value, fallback=str)
    except ValueError:
        return str(value)
