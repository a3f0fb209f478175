"""An attempt is a conversation in a workspace. A call with no tools is a conversation of one turn."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from pydantic import BaseModel

from swarms_tot.errors import CallFailedError, ContextWindowError, InvalidReplyError
from swarms_tot.models import FunctionCall, Reply, Request
from swarms_tot.models.base import TOOL_ERROR, Turn
from swarms_tot.models.functions import function_for
from swarms_tot.models.reading import find_calls, read_arguments, read_call
from swarms_tot.roles import follow_ups, prompts
from swarms_tot.roles.follow_ups import ANSWERED_TOO_SOON, TAKEN
from swarms_tot.roles.keys import Key, Round
from swarms_tot.roles.questions import Attempting, Question
from swarms_tot.roles.subagent import SubAgent
from swarms_tot.roles.toolbox import Toolbox
from swarms_tot.storage.store import digest
from swarms_tot.text import cut_in_the_middle, one_line
from swarms_tot.tree import Thought, ThoughtNode, ToolCall

MAX_CALLS_PER_ROUND = 8
MAX_SAID_CHARS = 4000
MAX_CONTINUED_CHARS = 400_000
"""After a longer conversation, a revision would spend more on its history than on reading the files again."""


class Conversation:
    """Puts a question to a model, and runs the tools that it calls until it answers. Turns are only ever appended.

    Args:
        schema: The function that delivers the answer.
        about: The nodes that share its cost. It starts from the files of the first.
        users_schema: The user's `answer_schema`, if `schema` was made from it.
        purpose: Tells its tool calls from those made for other questions about the same path.
    """

    value: Any = None
    """The answer's arguments, as validated JSON values. None if the call failed, or the budget refused it."""
    failure: CallFailedError | None = None

    def __init__(
        self,
        agent: SubAgent,
        question: Question,
        schema: type[BaseModel],
        about: Sequence[ThoughtNode],
        sample: int = 0,
        *,
        users_schema: type[BaseModel] | None = None,
        toolbox: Toolbox | None = None,
        purpose: tuple[Any, ...] = (),
    ) -> None:
        self._agent, self._question, self._about, self._sample = agent, question, about, sample
        self._schema, self._users_schema, self._result = schema, users_schema, function_for(schema)
        self._toolbox, self._purpose = toolbox or Toolbox(agent.session), purpose
        self._branch = agent.session.workspace.open(about[0].snapshot)
        self._calls: list[ToolCall] = []
        self._rounds: list[Round] = []
        """Since the conversation last began."""
        self._rounds_left = self._toolbox.rounds
        self._continues = False
        self._last: list[Turn] = []
        """The turns that followed the last request."""

    async def run(self) -> "Conversation":
        """Raises only what the search cannot survive."""
        if self._toolbox.works_on_files:  # A version to revise has feedback of its own.
            project = await self._agent.session.workspace.project(with_verdict=not self._about[0].whole)
            self._question = replace(self._question, project=project, files=self._branch.snapshot)
        async with self._branch:
            self._begin(self._conversation_to_continue())
            while reply := await self._next_reply():
                if not (calls := self._tool_calls(reply)):
                    self.value = self._read(reply)
                    self._last = self._closing(reply) if self._toolbox.rounds else []
                    break
                if not await self._play_round(reply, calls):
                    break
        return self

    def thought(self, content: str, is_final: bool, reason: str | None = None) -> Thought:
        """A step or an answer, with the work that the tools did for it."""
        if self._calls or self._continues:
            whole = replace(self._request, messages=[*self._request.messages, *self._last])
            self._agent.session.conversations[self._name_of(self._about[0], content, self._calls)] = whole
        return self._branch.edit(Thought(content, is_final, reason, tuple(self._calls)))

    def unfinished(self) -> list[Thought]:
        """Where no answer came, the edits are a candidate all the same, since they may be all that was needed."""
        return [self.thought(prompts.NO_SUMMARY, True)] if self._has_edits else []

    @property
    def _has_edits(self) -> bool:
        return self._branch.snapshot != self._about[0].snapshot

    def _name_of(self, parent: ThoughtNode | None, content: str, calls: Sequence[ToolCall]) -> Any:
        return self._agent.identity, parent, content, digest(*calls)

    def _conversation_to_continue(self) -> Request | None:
        """The one that gave the version to revise, if this one can go on with it."""
        node = self._about[0]
        if not (isinstance(self._question, Attempting) and self._question.draft and self._toolbox.rounds):
            return None
        talk = self._agent.session.conversations.get(self._name_of(node.parent, node.content, node.tool_calls))
        return talk if talk and len(talk.prompt) <= MAX_CONTINUED_CHARS else None

    def _begin(self, earlier: Request | None = None, note: str = "") -> None:
        self._request = self._agent.opening(self._question, self._result, self._toolbox.offers, self._sample)
        self._rounds, self._continues = [], earlier is not None
        if earlier:
            assert isinstance(self._question, Attempting)
            places = {name: getattr(earlier, name) for name in ("messages", "first_turn", "task_turn")}
            self._request = replace(self._request, **places)
            note = follow_ups.going_on(self._question, self._result.name)
        self._go_on(*([{"role": "user", "content": note}] if note else ()))

    def _closing(self, reply: Reply) -> list[Turn]:
        """The reply that gave the answer, as turns that others may follow."""
        if not (reply.calls and all(call.name for call in reply.calls)):
            return [*reply.earlier, {"role": "assistant", "content": reply.output}]
        calls = self._with_ids(reply.calls)
        taken = ({"role": "tool", "tool_call_id": call.id, "content": TAKEN} for call in calls)
        return [*reply.earlier, _turn_of(reply, calls), *taken]

    def _go_on(self, *turns: Turn) -> None:
        """The next request: the last one whole, then these turns and any word on the rounds that are left."""
        request, left = self._request, self._rounds_left
        note = follow_ups.rounds_note(self._question, left, self._toolbox.rounds, self._result.name)
        messages = [*request.messages, *turns, *([{"role": "user", "content": note}] if note else ())]
        users = function_for(self._users_schema) if self._users_schema else None
        key = Key(
            self._agent.persona, self._question, self._sample, users, request.tools, tuple(self._rounds), not left
        )
        functions = (self._result, *(request.tools if left else ()))
        self._request = replace(request, messages=messages, functions=functions, check=self._check, key=key)

    async def _next_reply(self) -> Reply | None:
        try:
            reply, self.failure = await self._agent.send(self._request, self._about)
        except ContextWindowError:
            if not (self._rounds or self._continues):
                if self._has_edits:  # They may be all that was needed.
                    return None
                raise
            note = ""
            if self._rounds:
                made, files = tuple(self._calls), self._question.files and self._branch.snapshot
                self._question = replace(self._question, made=made, files=files, edits=await self._branch.diff())
                note = follow_ups.carried_over(self._request, self._rounds[-1].calls)
            self._begin(note=note)
            return await self._next_reply()
        return reply

    def _check(self, reply: Reply) -> None:
        if not self._tool_calls(reply):
            self._read(reply)

    def _tool_calls(self, reply: Reply) -> list[FunctionCall]:
        """All the reply's calls, each with an id, if any is of a tool that may be called."""
        if not (self._rounds_left and find_calls(reply, self._toolbox.names)):
            return []
        calls: Sequence[FunctionCall] = reply.calls
        if not (calls and all(call.name for call in calls)):  # They are written as text, or came in pieces.
            calls = find_calls(reply, [*self._toolbox.names, self._result.name])
        return self._with_ids(calls)

    def _with_ids(self, calls: Sequence[FunctionCall]) -> list[FunctionCall]:
        ids, turn = [call.id for call in calls], len(self._request.messages)
        if not all(ids) or len(set(ids)) < len(ids):
            ids = [f"c{turn:04}n{place:03}" for place in range(len(calls))]
        return [replace(call, id=name) for call, name in zip(calls, ids, strict=True)]

    def _read(self, reply: Reply) -> Any:
        schema, name, tools = self._schema, self._result.name, self._toolbox.names
        try:
            if self._users_schema is None:
                return read_call(reply, name, schema, tools).model_dump(mode="json", by_alias=True, round_trip=True)
            # As written, since what the user's validators make of them may not be valid input again.
            written = dict(read_arguments(reply, name, schema, tools)[0])
        except InvalidReplyError:
            if self._rounds_left and reply.calls and not reply.truncated and not find_calls(reply, [name]):
                raise InvalidReplyError(f"It called a tool that does not exist. {self._on_offer}") from None
            if not self._rounds_left and self._has_edits and not self._users_schema:
                return None  # Only the summary is missing, which is worth no further request.
            raise
        reasoning = "" if schema is self._users_schema else written.pop("reasoning", "")
        return {"reasoning": reasoning, "answer": json.dumps(written, ensure_ascii=False)}

    @property
    def _on_offer(self) -> str:
        return f"There are: {one_line(', '.join([self._result.name, *self._toolbox.names]), 400)}."

    async def _play_round(self, reply: Reply, calls: Sequence[FunctionCall]) -> bool:
        """Run the calls, and answer each with a turn. False if the conversation ends here."""
        done: dict[FunctionCall, ToolCall] = {}
        turns, tells_nothing = [*reply.earlier, _turn_of(reply, calls)], True
        for call in calls:
            due = find_calls(Reply(calls=(call,)), self._toolbox.names)  # One call may wrap several.
            for one in due:
                if one not in done and len(done) < MAX_CALLS_PER_ROUND and not self._branch.fault:
                    place = self._sample, len(self._calls), *self._purpose
                    if not (made := await self._toolbox.call(one, self._about[0], place, self._branch)):
                        return False
                    if not done and reply.calls and (words := self._branch.hide_path(reply.text).strip()):
                        made = replace(made, said=cut_in_the_middle(words, MAX_SAID_CHARS))
                    self._calls.append(done.setdefault(one, made))
                tells_nothing &= one in done and not done[one].failed and self._toolbox.only_edits(one.name)
            said = "\n\n".join(follow_ups.tool_result(done.get(one), MAX_CALLS_PER_ROUND) for one in due)
            if not due and find_calls(Reply(calls=(call,)), [self._result.name]):
                said = ANSWERED_TOO_SOON
            elif not due:
                said, tells_nothing = f"{TOOL_ERROR}There is no such tool. {self._on_offer}", False
            turns.append({"role": "tool", "tool_call_id": call.id, "content": said})
        # An answer stands if the calls beside it can tell the model nothing.
        if tells_nothing and not self._branch.fault and find_calls(reply, [self._result.name]):
            with suppress(InvalidReplyError):
                self.value = self._read(reply)
                self._last = [one | {"content": TAKEN} if one["content"] == ANSWERED_TOO_SOON else one for one in turns]
                return False
        self._rounds.append(Round(tuple(done.values()), self._question.files and self._branch.snapshot))
        self._rounds_left = 0 if self._branch.fault else self._rounds_left - 1
        self._go_on(*turns)
        return True


def _turn_of(reply: Reply, calls: Sequence[FunctionCall]) -> Turn:
    made = [{"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}} for c in calls]
    turn = {"role": "assistant", "content": reply.text if reply.calls else "", "tool_calls": made}
    return turn if reply.thinking is None else turn | {"thinking": reply.thinking}
