"""What the roles are asked and give back, whether a sub-agent or the user's code plays them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from swarms_tot.calls.meter import Meter
from swarms_tot.errors import CallFailedError
from swarms_tot.models import Function, Request
from swarms_tot.roles.questions import Tried
from swarms_tot.roles.task import Task
from swarms_tot.storage.journal import Journal
from swarms_tot.tree import Rating, Steps, Thought, ThoughtNode, ToolCall
from swarms_tot.tree.node import Judge
from swarms_tot.workdir.workspace import Workspace
from swarms_tot.workers import Workers


@dataclass(slots=True)
class Session:
    """What the roles of one search share."""

    task: Task
    workers: Workers
    workspace: Workspace
    meter: Meter
    journal: Journal
    results: Sequence[Function] = ()
    """As in `Request.results`."""
    conversations: dict[Any, Request] = field(default_factory=dict)
    """The conversations in which tools were used, each whole, for a revision of its answer to go on with."""


@dataclass(slots=True)
class Ask:
    """One request to a writer, with all that it may be shown of the tree, which goes on changing meanwhile."""

    kind: Literal["steps", "attempt", "sample"]
    node: ThoughtNode
    path: Steps
    number: int
    """How many such asks came before."""
    tried: Sequence[Tried] = ()
    earlier: Tried | None = None
    """For steps, the latest answer that was turned down. For an attempt, the version to revise."""
    known: Sequence[ToolCall] = ()
    answers: Sequence[ThoughtNode] = ()
    """With an objective, all those of the search so far."""

    @property
    def whole(self) -> bool:
        """Whether it is for a whole answer, and not for steps."""
        return self.kind != "steps"


@dataclass(slots=True)
class Proposal:
    thoughts: Sequence[Thought]
    more: bool = False
    """Whether the generator is known to have further steps."""
    failure: CallFailedError | None = None
    """Set when no call of the generator's got a reply."""


Judgement = tuple[Rating, Judge] | None
"""None when the rating failed."""


class Generator(Protocol):
    async def propose(self, ask: Ask) -> Proposal: ...


class Evaluator(Protocol):
    async def rate(self, group: Sequence[ThoughtNode]) -> list[Judgement]: ...
