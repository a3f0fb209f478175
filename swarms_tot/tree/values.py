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
    """A tuple of the steps from the root, oldest first."""

    state: Any
    """The latest state given on this path, or None. For the verifier, it is from before the new step. Do not change it
    in place."""
    tried: tuple[str, ...]
    """The steps already proposed after this path or, under `refine`, its latest 100 revisions."""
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
        self = tuple.__new__(cls, steps)
        self.state, self.tried, self.is_final, self.feedback = state, tuple(tried), is_final, feedback
        return self


CANNOT_TELL = 0.5
"""The score that a model is told to give when it does not know."""


@dataclass(frozen=True, slots=True)
class ComparedTests:
    """The names of tests, by how they fare with a change against the untouched folder."""

    fixed: list[str] = field(default_factory=list)
    """The user's own, which failed or could not be started, and pass now."""
    added: list[str] = field(default_factory=list)
    """New ones, which fail on the old code and pass on the new."""
    broken: list[str] = field(default_factory=list)
    """Those that passed, and now fail, are skipped or are gone."""
    still_failing: list[str] = field(default_factory=list)
    """Those that failed, and do not pass now."""


@dataclass(frozen=True, slots=True)
class Evidence:
    """What a command's runs show of a change."""

    tests: ComparedTests
    reason: str
    """One plain sentence."""
    proves: bool = False
    """Whether the user's own check shows the work to be done."""


@dataclass(frozen=True, slots=True)
class Verdict:
    """What code says of a step or an answer. Build one with `invalid`, `valid` or `solved`. It is false if invalid."""

    kind: Literal["invalid", "valid", "solved"]
    """Which of the three it is."""
    reason: str | None = None
    """Why it is invalid."""
    state: Any = None
    """A JSON value that holds all that matters for going on."""
    answer: str | None = None
    """The answer to return, if not the last step."""
    score: float | None = None
    """Partial credit for what is invalid."""
    evidence: Evidence | None = field(default=None, repr=False)
    """Set by a search, where `checks.command` has compared a change with the untouched `workdir`."""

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
        """The step is allowed. At `max_depth` it is a dead end.

        A node whose `state`, any JSON value, has been met before is merged into the earlier node and costs nothing,
        which also stops cycles. If it is shallower or cheaper than that one, it is kept open instead. With `stages`,
        only nodes of one stage merge. Solutions and final steps never do.

        Without a state, only repeats among siblings are dropped. With a checker or a code generator they must match
        exactly, and otherwise case and spacing are ignored.
        """
        return cls("valid", None, state)

    @classmethod
    def solved(cls, answer: Any = None, state: Any = None) -> Verdict:
        """The path solves the task. `answer`, or else the last step, is returned as it stands."""
        return cls("solved", None, state, None if answer is None else str(answer))

    def __bool__(self) -> bool:
        return self.kind != "invalid"


def is_yes_or_no(value: object) -> bool:
    """numpy's count too. Anything else is a slip, such as a message that would pass for true."""
    return isinstance(value, Verdict | bool) or type(value).__name__ in ("bool", "bool_")


@dataclass(frozen=True, slots=True)
class ToolCall:
    """One call of a tool, made while a step was written."""

    name: str
    """The tool's name."""
    arguments: dict[str, Any]
    """As the model gave them."""
    observation: str
    """What the tool returned, or its error, as the model saw it: cut at 8,000 characters, or a command's at 30,000."""
    failed: bool = False
    """Whether the arguments were refused, or the tool raised or ran out of time."""
    in_workdir: bool = False
    """Whether it was given the branch's folder. If so, later attempts are not shown its result."""
    said: str = field(default="", repr=False, compare=False)
    """What the model wrote before it, cut in the middle at 4,000 characters. It is only for people to read."""


@dataclass(frozen=True, slots=True)
class Thought:
    """A candidate step."""

    content: str
    """The text of the step."""
    is_final: bool = False
    """Whether the step finishes the task."""
    reason: str | None = None
    """Why the generator chose it."""
    tool_calls: tuple[ToolCall, ...] = ()
    """The tools that were called while it was written."""


@dataclass(frozen=True, slots=True)
class Mark:
    """The mark for one criterion of a rubric."""

    score: float
    """From 0 to 1."""
    reason: str = ""
    """Why the judge gave it."""


@dataclass(frozen=True, slots=True)
class Rating:
    """An evaluator's view of a path."""

    score: float
    """From 0 (hopeless) to 1 (sure to lead to a right answer)."""
    reason: str | None = None
    """The critique, kept as `node.evaluation`."""
    dead_end: bool = False
    """Whether no continuation can succeed."""
    marks: Mapping[str, Mark] = field(default_factory=dict)
    """The mark for each criterion of a rubric."""


@dataclass(frozen=True)
class Example:
    """A worked example. With no score it is shown to the generator, as one earlier turn for each step. With a score it
    is shown to the evaluator.
    """

    task: str
    """The task of the example."""
    steps: Sequence[str]
    """One or more steps, in order."""
    score: float | None = None
    """From 0 to 1: how the evaluator should rate these steps."""

    def __post_init__(self) -> None:
        if isinstance(self.steps, str) or not self.steps or not all(isinstance(s, str) for s in self.steps):
            raise SettingsError("An example's steps must be a list of one or more strings.")
        if self.score is not None and not 0 <= self.score <= 1:
            raise SettingsError(f"An example's score must be from 0 to 1, not {self.score!r}.")
