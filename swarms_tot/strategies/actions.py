"""What a strategy can ask for. It yields a round of these, and is sent the nodes that they made."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from swarms_tot.tree import ThoughtNode

T = TypeVar("T")


class Action:
    """The base of all actions."""

    __slots__ = ()


Rounds = Generator[Sequence[Action], list[ThoughtNode], T]
"""A generator of rounds, which in the end returns a `T`."""


@dataclass(slots=True)
class Expand(Action):
    """Ask a node for steps that it does not have yet. A final or rejected node is never asked."""

    node: ThoughtNode
    """The end of the path to go on from."""
    writer: int | None = None
    """Its place in `context.writers`. By default they take turns, and stand in for one that fails."""


@dataclass(slots=True)
class Attempt(Action):
    """Ask for one whole answer: a revision of `node` in the light of its feedback or, at the root, a fresh one.

    It is "rejected" if a checker refuses it, and "solved" if a checker passes it and there is no objective.
    """

    node: ThoughtNode
    """The answer to revise, or the root."""
    writer: int | None = None
    """Its place in `context.writers`. By default they take turns, and stand in for one that fails."""


@dataclass(slots=True)
class Sample(Action):
    """Ask for reasoning and then a short answer, with no sight of any other, as a child of the root.

    It is "rejected" if a checker refuses it, and otherwise "open".
    """

    writer: int | None = None
    """Its place in `context.writers`. By default they take turns, and stand in for one that fails."""


@dataclass(slots=True)
class Rate(Action):
    """Score some nodes. A vote sets them against each other."""

    nodes: Sequence[ThoughtNode]
    """Each gets a new `score`, unless its rating fails."""


@dataclass(slots=True)
class Finish(Action):
    """Take a final node as a solution, if it proves to be one. With enough of them, the search ends.

    Where the strategy `confirms` and no code checks, a model's rating gets its second look here.
    """

    node: ThoughtNode
    """The end of the path."""


@dataclass(slots=True)
class Compute(Action):
    """Call a function that may be slow or async, without holding up other work. A resumed search calls it again."""

    name: str
    """What to call the function if it raises."""
    function: Callable[..., Any]
    """Sync or async."""
    arguments: tuple[Any, ...] = ()
    """What to give it."""
    value: Any = None
    """What it returned, once the round is over."""


# The rest are the engine's own, and `Lanes`'s.


@dataclass(slots=True)
class Guess(Action):
    """Answer the whole task in one call to the answering model, as a child of the root."""


@dataclass(slots=True)
class Adopt(Action):
    """Take the user's draft as a child of the root."""

    draft: str


@dataclass(slots=True)
class Plan(Action):
    """Plan the stages."""


@dataclass(slots=True)
class SetCriteria(Action):
    """Have the judge write down what it will look for, unless the user has."""


@dataclass(slots=True)
class Fork(Action):
    """Play other rounds beside these."""

    rounds: Rounds[None]


@dataclass(slots=True)
class Join(Action):
    """Wait until some rounds that were forked have ended."""
