"""The work that a session gives out. Doing it leaves the tree's shape alone, and gives plain data."""

from collections.abc import Sequence
from dataclasses import dataclass

from swarms_tot.roles.questions import Tried
from swarms_tot.roles.slots import Ask
from swarms_tot.strategies.actions import Compute, Guess, Plan
from swarms_tot.tree import Steps, Thought, ThoughtNode


@dataclass(slots=True)
class Propose:
    """Gives the place of the writer that answered, and its `Proposal`."""

    ask: Ask
    writer: int | None
    """None for the one whose turn it is."""
    turn: int


@dataclass(slots=True)
class ExamineStep:
    """Gives the step's node, not yet in the tree."""

    parent: ThoughtNode
    before: Steps
    thought: Thought


@dataclass(slots=True)
class ExamineAnswer:
    """Gives a whole answer's node, not yet in the tree."""

    parent: ThoughtNode
    before: Steps
    thought: Thought


@dataclass(slots=True)
class Appraise:
    """Gives a `Judgement` for each node."""

    nodes: Sequence[ThoughtNode]


@dataclass(slots=True)
class WriteUp:
    """Gives the answer that a path leads to, or None."""

    node: ThoughtNode
    failed: Tried | None


@dataclass(slots=True)
class Check:
    """Gives the `Verdict` of `check_answer`."""

    answer: str
    snapshot: str | None


Job = Propose | ExamineStep | ExamineAnswer | Appraise | WriteUp | Check | Guess | Plan | Compute
"""A `Guess` gives a `Thought` or None, a `Plan` the stages or None, and a `Compute` its function's value."""
