"""What a search reports as it goes, to `on_event` and `astream_events`.

Each event is a snapshot, and its `type` tells it from the others.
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
    task: str
    algorithm: str
    budget: Budget
    type: Literal["search_started"] = "search_started"


@dataclass(frozen=True, slots=True)
class StagesPlanned(BaseEvent):
    stages: tuple[str, ...]
    type: Literal["stages_planned"] = "stages_planned"


@dataclass(frozen=True, slots=True)
class NodeEvent(BaseEvent):
    """A node as it now stands. The fields are those of `ThoughtNode`."""

    id: int
    parent_id: int | None
    depth: int
    content: str
    status: Status
    reason: str | None
    score: float | None
    checked: bool
    objective: float | None = field(default=None, kw_only=True)
    generated_by: str | None = field(default=None, kw_only=True)
    merged_into: int | None = field(default=None, kw_only=True)


@dataclass(frozen=True, slots=True)
class NodeAdded(NodeEvent):
    type: Literal["node_added"] = "node_added"


@dataclass(frozen=True, slots=True)
class NodeUpdated(NodeEvent):
    """The node's score or status changed."""

    type: Literal["node_updated"] = "node_updated"


@dataclass(frozen=True, slots=True)
class CallStarted(BaseEvent):
    """One request is about to be sent, or answered from the cache. Each retry has events of its own."""

    id: int
    role: str
    model: str
    messages: list[dict[str, Any]]
    type: Literal["call_started"] = "call_started"


@dataclass(frozen=True, slots=True)
class CallFinished(BaseEvent):
    """Follows every `CallStarted`, with the same `id`."""

    id: int
    role: str
    model: str
    output: str
    """The reply's function arguments or text. Empty when none came."""
    usage: Usage
    cost_usd: float | None
    cached: bool
    fault: str | None
    """The kind of fault, as `result.faults` names it, or "cancelled"."""
    total: Spend
    """What the whole search has spent so far."""
    type: Literal["call_finished"] = "call_finished"


@dataclass(frozen=True, slots=True)
class ToolCalled(BaseEvent):
    node_id: int
    """The node whose next step was being written."""
    call: ToolCall
    type: Literal["tool_called"] = "tool_called"


@dataclass(frozen=True, slots=True)
class VotesCounted(BaseEvent):
    """Under consensus, after each vote. The fields are those of the result."""

    votes: dict[str, int]
    agreement: float
    type: Literal["votes_counted"] = "votes_counted"


@dataclass(frozen=True, slots=True)
class SearchFinished(BaseEvent):
    """Always the last event, also after an error or a cancellation."""

    result: TreeOfThoughtsResult
    type: Literal["search_finished"] = "search_finished"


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
