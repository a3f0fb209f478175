"""What a search reports as it goes, to `on_event` and `astream_events`.

Each event is a snapshot, and its `type` tells it from the others.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

from swarms_tot.result import TreeOfThoughtsResult
from swarms_tot.tree import Budget, Spend, Status, ToolCall, Usage


@dataclass(frozen=True, slots=True)
class SearchStarted:
    """Always the first event. The root, node 0, exists from here on."""

    name: str
    task: str
    algorithm: str
    budget: Budget
    type: Literal["search_started"] = "search_started"


@dataclass(frozen=True, slots=True)
class StagesPlanned:
    stages: tuple[str, ...]
    type: Literal["stages_planned"] = "stages_planned"


@dataclass(frozen=True, slots=True)
class NodeEvent:
    """A node as it now stands. The fields are those of `ThoughtNode`."""

    id: int
    parent_id: int | None
    depth: int
    content: str
    status: Status
    reason: str | None
    score: float | None
    checked: bool


@dataclass(frozen=True, slots=True)
class NodeAdded(NodeEvent):
    type: Literal["node_added"] = "node_added"


@dataclass(frozen=True, slots=True)
class NodeUpdated(NodeEvent):
    """The node's score or status changed."""

    type: Literal["node_updated"] = "node_updated"


@dataclass(frozen=True, slots=True)
class CallStarted:
    """One request is about to be sent, or answered from the cache. Each retry has events of its own."""

    id: int
    role: str
    model: str
    messages: list[dict[str, Any]]
    type: Literal["call_started"] = "call_started"


@dataclass(frozen=True, slots=True)
class CallFinished:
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
class ToolCalled:
    node_id: int
    """The node whose next step was being written."""
    call: ToolCall
    type: Literal["tool_called"] = "tool_called"


@dataclass(frozen=True, slots=True)
class SearchFinished:
    """Always the last event, also after an error or a cancellation."""

    result: TreeOfThoughtsResult
    type: Literal["search_finished"] = "search_finished"


Event = (
    SearchStarted | StagesPlanned | NodeAdded | NodeUpdated | CallStarted | CallFinished | ToolCalled | SearchFinished
)
