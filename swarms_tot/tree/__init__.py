"""Plain, serialisable data: what a search is given, and what it grows."""

from swarms_tot.tree.budget import Budget
from swarms_tot.tree.node import Status, ThoughtNode
from swarms_tot.tree.shared import SharedBudget
from swarms_tot.tree.usage import Spend, Usage
from swarms_tot.tree.values import (
    ComparedTests,
    Evidence,
    Example,
    Mark,
    Rating,
    Steps,
    StopReason,
    Thought,
    ToolCall,
    Verdict,
)

__all__ = [
    "Budget",
    "ComparedTests",
    "Evidence",
    "Example",
    "Mark",
    "Rating",
    "SharedBudget",
    "Spend",
    "Status",
    "Steps",
    "StopReason",
    "Thought",
    "ThoughtNode",
    "ToolCall",
    "Usage",
    "Verdict",
]
