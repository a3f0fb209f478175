"""The values that pass between a search and the user's own code."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, Literal, Self

from swarms_tot.errors import SettingsError
from swarms_tot.text import brief

StopReason = Literal["solved", "exhausted", "budget", "cancelled", "error"]


class Steps(tuple[str, ...]):
    """The path from the root, oldest step first."""

    state: Any
    """The latest state that the verifier gave on this path, or None."""
    tried: tuple[str, ...]
    """The steps already proposed after this path."""
    is_final: bool
    """Whether the last step claims to finish the task, or stands at the greatest depth."""
    feedback: str | None
    """Where the steps are versions of a whole answer: what was said of the last."""

    def __new__(
        cls,
        steps: Iterable[str] = (),
        state: Any = None,
        tried: Iterable[str] = (),
        is_final: bool = False,
        feedback: str | None = None,
    ) -> Self:
        self = super().__new__(cls, steps)
        self.state, self.tried, self.is_final, self.feedback = state, tuple(tried), is_final, feedback
        return self


@dataclass(frozen=True, slots=True)
class Verdict:
    """What code says of a step. Build one with `invalid`, `valid` or `solved`."""

    kind: Literal["invalid", "valid", "solved"]
    reason: str | None = None
    state: Any = None
    answer: str | None = None
    score: float | None = None

    @classmethod
    def invalid(cls, reason: str = "", *, score: float | None = None) -> Verdict:
        """The step is wrong. The model is shown `reason` when it is asked for other steps.

        `score` is partial credit from 0 to 1, such as the share of tests passed.
        """
        if score is not None and not (isinstance(score, Real) and 0 <= score <= 1):
            raise SettingsError(f"A verdict's score must be from 0 to 1, not {brief(score)}.")
        return cls("invalid", str(reason) or None, score=None if score is None else float(score))

    @classmethod
    def valid(cls, state: Any = None) -> Verdict:
        """The step is allowed. Nodes with an equal `state`, any JSON value, are merged."""
        return cls("valid", None, state)

    @classmethod
    def solved(cls, answer: Any = None, state: Any = None) -> Verdict:
        """The path solves the task. `answer`, or else the last step, is returned as it stands."""
        return cls("solved", None, state, None if answer is None else str(answer))

    def __bool__(self) -> bool:
        return self.kind != "invalid"


@dataclass(frozen=True, slots=True)
class ToolCall:
    """One call of a tool, made while a step was written."""

    name: str
    arguments: dict[str, Any]
    observation: str
    """What the tool returned, or its error."""
    failed: bool = False
    in_workdir: bool = False
    """Whether it was given the branch's folder. If so, its result is shown only within its own ask."""


@dataclass(frozen=True, slots=True)
class Thought:
    """A candidate step."""

    content: str
    is_final: bool = False
    """Whether the step finishes the task."""
    reason: str | None = None
    """Why the generator chose it."""
    tool_calls: tuple[ToolCall, ...] = ()


@dataclass(frozen=True, slots=True)
class Mark:
    """The mark for one criterion of a rubric."""

    score: float
    reason: str = ""


@dataclass(frozen=True, slots=True)
class Rating:
    """An evaluator's view of a path."""

    score: float
    """From 0 (hopeless) to 1 (sure to lead to a right answer)."""
    reason: str | None = None
    dead_end: bool = False
    """Whether no continuation can succeed."""
    marks: Mapping[str, Mark] = field(default_factory=dict)


@dataclass(frozen=True)
class Example:
    """A worked example: for the generator or, with a score, for the evaluator."""

    task: str
    steps: Sequence[str]
    score: float | None = None

    def __post_init__(self) -> None:
        if isinstance(self.steps, str) or not self.steps or not all(isinstance(s, str) for s in self.steps):
            raise SettingsError("An example's steps must be a list of one or more strings.")
        if self.score is not None and not 0 <= self.score <= 1:
            raise SettingsError(f"An example's score must be from 0 to 1, not {self.score!r}.")
