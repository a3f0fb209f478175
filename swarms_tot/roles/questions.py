"""What a model is asked, as data. Stored replies are keyed on these, so `prompts.py` is free to change.

A field that is at its default is no part of a key. So one may be added with a default, but none may be renamed.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from swarms_tot.tree import Example, Mark, Status, ThoughtNode, ToolCall
from swarms_tot.workdir.workspace import Project


@dataclass(frozen=True, slots=True)
class Trail:
    """A path, as a model is shown it."""

    steps: Sequence[str] = ()
    is_final: bool = False
    tool_calls: Sequence[ToolCall] = ()
    """Less those on a branch's files, whose results go out of date. The diff stands for them."""
    snapshot: str | None = None
    diff: str | None = None
    """From the user's folder to the files at its end."""

    @classmethod
    def to(cls, node: ThoughtNode, alone: bool = False) -> "Trail":
        """`alone` leaves out the earlier versions of a whole answer."""
        nodes = [node] if alone else node.lineage()
        calls = tuple(call for step in nodes for call in step.tool_calls if not call.in_workdir)
        return cls(tuple(step.content for step in nodes), node.is_final, calls, node.snapshot, node.total_diff)


@dataclass(frozen=True, slots=True)
class Tried:
    """A step or an answer that was written earlier, and what had come of it when the question was put."""

    content: str
    status: Status
    reason: str | None = None
    score: float | None = None
    evaluation: str | None = None
    asked: bool = False
    answer: str | None = None
    objective: float | None = None
    snapshot: str | None = None
    diff: str | None = None
    total_diff: str | None = None

    @classmethod
    def of(cls, node: ThoughtNode) -> "Tried":
        # The reason of a node that is still alive tells of its asks, and not of the step.
        reason = node.reason if node.pruned or node.status == "merged" else None
        asked = bool(node.asks) and not node.whole
        said = reason, node.score, node.evaluation, asked, node.answer, node.objective
        return cls(node.content, node.status, *said, node.snapshot, node.diff, node.total_diff)


@dataclass(frozen=True, kw_only=True)
class Question:
    task: str
    examples: Sequence[Example] = ()
    known: Sequence[ToolCall] = ()
    """Tool calls from earlier asks, which need not be made again."""
    made: Sequence[ToolCall] = ()
    """Those of this ask, if its conversation filled the model's window and begins anew."""
    edits: str | None = None
    """In that case, the diff that they left."""
    project: Project | None = None
    files: str | None = None
    """The snapshot that its tools work on, if any of them do."""


@dataclass(frozen=True, kw_only=True)
class Proposing(Question):
    trail: Trail
    count: int
    max_depth: int
    description: str | None = None
    stages: Sequence[str] = ()
    tried: Sequence[Tried] = ()
    failed: Tried | None = None
    """The search's latest answer that was turned down, unless it is among `tried`."""
    samples: int = 0
    """Under "sample", how many calls are made side by side. They are not shown what was rejected, only why."""
    for_synthesis: bool = False


@dataclass(frozen=True, kw_only=True)
class Judging(Question):
    way: Literal["value", "batch", "vote", "review"]
    """A review is of a whole answer, which is the trail's one step."""
    trails: Sequence[Trail]
    criteria: str | None = None
    rubric: Sequence[str] = ()
    stages: Sequence[str] = ()
    own_criteria: str | None = None
    """What the judge wrote down before it saw any answer."""
    tests: str | None = None
    """What the user's command showed of the change under review."""


@dataclass(frozen=True, kw_only=True)
class Anticipating(Question):
    """What will the judge look for?"""


@dataclass(frozen=True, kw_only=True)
class Answering(Question):
    trails: Sequence[Trail] = ()
    solved: bool = False
    failed: Tried | None = None
    hides_failed: bool = False


@dataclass(frozen=True, slots=True)
class Critique:
    """What the evaluator made of one step."""

    depth: int
    score: float
    evaluation: str | None
    marks: Sequence[tuple[str, Mark]] = ()


@dataclass(frozen=True, slots=True)
class Findings:
    """A branch that a synthesis draws on."""

    trail: Trail
    solved: bool
    critiques: Sequence[Critique]

    @classmethod
    def to(cls, node: ThoughtNode) -> "Findings":
        critiques = [
            Critique(step.depth, step.score, step.evaluation, tuple((step.marks or {}).items()))
            for step in node.lineage()
            if step.score is not None
        ]
        return cls(Trail.to(node), node.status == "solved", critiques)


@dataclass(frozen=True, kw_only=True)
class Synthesizing(Question):
    branches: Sequence[Findings]
    criteria: str | None = None
    rubric: Sequence[tuple[str, float]] = ()


@dataclass(frozen=True, kw_only=True)
class Restating(Question):
    text: str


@dataclass(frozen=True, kw_only=True)
class Planning(Question):
    description: str | None
    most: int
    for_synthesis: bool = False


@dataclass(frozen=True, kw_only=True)
class Attempting(Question):
    draft: Tried | None = None
    """The version to revise, or None for a fresh start."""
    tried: Sequence[Tried] = ()
    """The other attempts that began from the same place."""
    criteria: str | None = None
    rubric: Sequence[str] = ()
    goal: Literal["maximize", "minimize"] | None = None
    repeats: int = 0
    """How many attempts in a row, up to the draft, changed nothing."""
    record: float | None = None
    """With a goal, the best value so far."""
    baseline: float | None = None
    """With a goal, the value at the start."""
    history: Sequence[Tried] = ()
    """With a goal, the best and the latest of the search's short answers."""


@dataclass(frozen=True, kw_only=True)
class Sampling(Question):
    """One of several independent answers."""
