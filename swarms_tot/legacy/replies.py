"""Versions 1 and 2 stored a call's validated arguments, where version 3 stores the reply.

Version 2 keyed them on the question, which held the attempt's tool calls so far. Nothing here may change.
"""

import json
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import Any

from swarms_tot.calls.stored import Older, identities
from swarms_tot.errors import InvalidReplyError
from swarms_tot.legacy import version_1
from swarms_tot.models import FunctionCall, Model, Reply, Request
from swarms_tot.models.reading import unmistakable
from swarms_tot.roles.keys import Key, data_of
from swarms_tot.roles.questions import Attempting
from swarms_tot.storage.cache import Cache
from swarms_tot.storage.journal import Journal
from swarms_tot.storage.store import digest
from swarms_tot.tree import ToolCall, Usage

Entry = dict[str, Any]
LookUp = Callable[[tuple[Any, ...], int], Awaitable[Entry | None]]
"""Gives the entry under a key of some version."""


def in_checkpoint(journal: Journal, model: str) -> Older:
    async def find(request: Request, before: int) -> Reply | None:
        async def look_up(key: tuple[Any, ...], version: int) -> Entry | None:
            more = [] if version == 1 else [model, before] if before else [model]
            return journal.recorded.get(digest(*key, *more))

        return await _find(request, look_up) if journal.recorded else None

    return find


def in_cache(cache: Cache, models: Sequence[Model]) -> Older:
    async def look_up(key: tuple[Any, ...], version: int) -> Entry | None:
        value = await cache.get(digest(*key, identities(models))) if version >= (cache.version or 3) else None
        return None if value is None else {"value": value}

    async def find(request: Request, before: int) -> Reply | None:
        return await _find(request, look_up) if cache.version in (1, 2) else None

    return find


async def _find(request: Request, look_up: LookUp) -> Reply | None:
    key: Key = request.key
    if project := key.question.project:
        key = replace(key, question=replace(key.question, project=replace(project, instructions=None)))
    if isinstance(key.question, Attempting):
        key = replace(key, question=replace(key.question, baseline=None))
    # The shell is newer than these versions, but a tool of the user's may have had its name.
    older = [tool for tool in key.tools if tool.name != "run_command"]
    found = await _under(replace(key, tools=older), look_up) if len(older) < len(key.tools) else None
    found = found or await _under(key, look_up)
    return found and _reply(*found, request)


async def _under(key: Key, look_up: LookUp) -> tuple[Entry, int] | None:
    made: list[ToolCall] = []
    asides: list[Entry] = []
    files = key.question.files
    for round_ in key.rounds:  # What each earlier reply held beside its calls was part of the next key.
        if not (found := await _entry(key, made, asides, files, look_up)):
            return None
        if aside := found[0]["value"].get("aside"):
            asides.append({"place": len(made), **{name: part for name, part in aside.items() if part}})
        made, files = [*made, *round_.calls], round_.files
    return await _entry(key, made, asides, files, look_up)


async def _entry(
    key: Key, made: Sequence[ToolCall], asides: list[Entry], files: str | None, look_up: LookUp
) -> tuple[Entry, int] | None:
    """With the version of its key. How many rounds were left is not known, so each case is tried."""
    question, who = replace(key.question, made=made, files=files), key.persona
    cases = [{"may_use_tools": True}, {"may_use_tools": True, "is_last_round": True}] if key.tools else []
    for case in (*cases, {}):
        tools = key.tools if case else ()
        data = [data_of(question) | case | ({"asides": asides} if asides else {})]
        data += data_of([key.users_schema, tools, who.attachments])
        second = "ask", who.role, type(question).__name__, data, who.system_prompt, who.temperature, key.sample
        for version, old in ((1, version_1.key(replace(key, question=question, tools=tools))), (2, second)):
            if old and (entry := await look_up(old, version)):
                return entry, version
    return None


def _reply(entry: Entry, version: int, request: Request) -> Reply:
    if (value := entry["value"]) is None:
        raise InvalidReplyError("The rating failed.")
    calls = [FunctionCall(name, written) for name, written in value.get("tool_calls", ())]
    if answer := value.get("answer") if "tool_calls" in value else value:
        if version == 1 and "thoughts" in answer:  # Its steps kept no indent.
            answer = {"thoughts": [step | {"content": step["content"].strip()} for step in answer["thoughts"]]}
        if schema := request.key.users_schema:
            own = {"reasoning": answer.get("reasoning", "")} if request.functions[0] != schema else {}
            answer = own | json.loads(answer["answer"])
        calls.append(FunctionCall(request.functions[0].name, unmistakable(json.dumps(answer))))
    return Reply(calls=tuple(calls), usage=Usage(entry.get("tokens", 0)), cost_usd=entry.get("cost_usd", 0.0))
