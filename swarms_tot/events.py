"""What a search reports as it goes, to `on_event` and `astream_events`.

Each event is a frozen snapshot. Its text is as the model wrote it, so escape it before you show it.
"""

from __future__ import annotations

import copy
from dataclasses import asdict, dataclass, field, fields, is_dataclass
from typing import Any, Literal

from swarms_tot.result import TreeOfThoughtsResult
from swarms_tot.tree import Budget, Spend, Status, ToolCall, Usage


class BaseEvent:
    """What all events can do."""

    __slots__ = ()

    def to_dict(self) -> dict[str, Any]:
        """The fields as JSON values, to send on or to store."""
        return {one.name: _plain(getattr(self, one.name)) for one in fields(self)}  # type: ignore[arg-type]


def _plain(value: Any) -> Any:
    if hasattr(value, "to_dict"):
        return value.to_dict()
    if is_dataclass(value) and not isinstance(value, type):
        return asdict(value)
    return list(value) if isinstance(value, tuple) else copy.deepcopy(value)


@dataclass(frozen=True, slots=True)
class SearchStarted(BaseEvent):
    """Always the first event. The root, node 0, exists from here on."""

    name: str
    """The agent's."""
    task: str
    """The text that the model is shown."""
    algorithm: str
    """The strategy's name."""
    budget: Budget
    """The limits that hold for this search."""
    type: Literal["search_started"] = "search_started"
    """Tells it from the other events."""


@dataclass(frozen=True, slots=True)
class StagesPlanned(BaseEvent):
    """`stages="auto"` has its plan."""

    stages: tuple[str, ...]
    """What each step is, in order."""
    type: Literal["stages_planned"] = "stages_planned"
    """Tells it from the other events."""


@dataclass(frozen=True, slots=True)
class NodeEvent(BaseEvent):
    """A node as it now stands. The fields are those of `ThoughtNode`."""

    id: int
    """The node's number."""
    parent_id: int | None
    """That of its parent."""
    depth: int
    """How many steps from the root it is."""
    content: str
    """The step or answer."""
    status: Status
    """Such as "open" or "solved"."""
    reason: str | None
    """Why it has its status."""
    score: float | None
    """From 0 to 1, if it has one."""
    checked: bool
    """Whether code accepted or rejected it."""
    objective: float | None = field(default=None, kw_only=True)
    """What `maximize` or `minimize` gave."""
    generated_by: str | None = field(default=None, kw_only=True)
    """The model or function that wrote it."""
    merged_into: int | None = field(default=None, kw_only=True)
    """The id of the node that stands for it."""


@dataclass(frozen=True, slots=True)
class NodeAdded(NodeEvent):
    """A step or an answer has joined the tree."""

    type: Literal["node_added"] = "node_added"
    """Tells it from the other events."""


@dataclass(frozen=True, slots=True)
class NodeUpdated(NodeEvent):
    """The node's score or status changed."""

    type: Literal["node_updated"] = "node_updated"
    """Tells it from the other events."""


@dataclass(frozen=True, slots=True)
class CallStarted(BaseEvent):
    """One request is about to be sent, or answered from the cache. Each retry has events of its own."""

    id: int
    """The call's number in this search."""
    role: str
    """"generator", "evaluator", "answer" or "planner"."""
    model: str
    """The model's name."""
    messages: list[dict[str, Any]]
    """What the model is shown."""
    type: Literal["call_started"] = "call_started"
    """Tells it from the other events."""


@dataclass(frozen=True, slots=True)
class CallFinished(BaseEvent):
    """Follows every `CallStarted`, with the same `id`."""

    id: int
    """That of its `CallStarted`."""
    role: str
    """As there."""
    model: str
    """As there."""
    output: str
    """The reply's function arguments or text. Empty when none came."""
    usage: Usage
    """This call's tokens."""
    cost_usd: float | None
    """What they cost, or None if the price is unknown."""
    cached: bool
    """Whether the cache answered."""
    fault: str | None
    """The kind of fault, as `result.faults` names it, or "cancelled"."""
    total: Spend
    """What the whole search has spent so far."""
    type: Literal["call_finished"] = "call_finished"
    """Tells it from the other events."""


@dataclass(frozen=True, slots=True)
class ToolCalled(BaseEvent):
    """A tool has returned or failed."""

    node_id: int
    """The node whose next step was being written."""
    call: ToolCall
    """Its name, arguments and result."""
    type: Literal["tool_called"] = "tool_called"
    """Tells it from the other events."""


@dataclass(frozen=True, slots=True)
class VotesCounted(BaseEvent):
    """Under consensus, after each vote. The fields are those of the result."""

    votes: dict[str, int]
    """Each distinct answer's count so far, most first."""
    agreement: float
    """The leader's share of them."""
    type: Literal["votes_counted"] = "votes_counted"
    """Tells it from the other events."""


@dataclass(frozen=True, slots=True)
class SearchFinished(BaseEvent):
    """Always the last event, also after an error or a cancellation."""

    result: TreeOfThoughtsResult
    """The result, or the tree so far."""
    limit: str | None = field(default=None, kw_only=True)
    """Which one ended the search, if any: "calls", "tokens", "usd", "seconds" or "max_expansions"."""
    type: Literal["search_finished"] = "search_finished"
    """Tells it from the other events."""


Event = (
    SearchStarted
    | StagesPlanned
    | NodeAdded
    | NodeUpdated
    | CallStarted
    | CallFinished
    | ToolCalled
    | VotesCounted
    | SearchFinished
)
