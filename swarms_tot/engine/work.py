"""An action that has begun, and the state of the search that it acts on."""

from collections import Counter
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass, field
from typing import Any

from swarms_tot.engine.checks import Checks
from swarms_tot.engine.roles import Roles
from swarms_tot.engine.settings import Settings
from swarms_tot.errors import CallFailedError
from swarms_tot.roles.base import Session
from swarms_tot.strategies import Context
from swarms_tot.tree import ThoughtNode
from swarms_tot.tree.growth import GrowingTree


@dataclass(slots=True)
class SearchState:
    settings: Settings
    context: Context
    tree: GrowingTree
    session: Session
    roles: Roles
    checks: Checks
    accepted: set[ThoughtNode] = field(default_factory=set)
    """The solutions that `Finish` has given."""
    unanswered: dict[ThoughtNode, CallFailedError] = field(default_factory=dict)
    """Nodes that have no children because asking for them failed."""
    asking: dict[ThoughtNode, int] = field(default_factory=dict)
    """How many asks for each node's steps are under way."""
    confirming: set[ThoughtNode] = field(default_factory=set)
    """Those whose second look is under way. Out of lockstep, two rounds may come to finish one node."""
    attempts: Counter[str] = field(default_factory=Counter)
    """How often each text has been asked to be revised. Two alike would otherwise make one request."""

    def attach(self, node: ThoughtNode) -> None:
        if node.status == "rejected":
            node.reason = self.feedback(node, len(self.tree.nodes), node.reason)
        self.tree.attach(node)

    def feedback(self, node: ThoughtNode, number: int, reason: str | None) -> Any:
        """Checks run again when a search resumes. Where one ends as it did, its words are those that the model was
        shown, so that a time or an address in them costs no reply.
        """
        key = "feedback", number, node.content, node.answer, node.snapshot, node.score
        return self.session.journal.as_before(key, reason)


class Work:
    """It reads the tree as it is made, does its jobs, and writes to the tree when its round ends."""

    def __init__(self, state: SearchState) -> None:
        self.state = state

    def jobs(self) -> Sequence[Callable[[], Coroutine[Any, Any, None]]]:
        """What it has to wait for. They run side by side, and leave the tree's shape alone."""
        return [self.run]

    async def run(self) -> None:
        pass

    def apply(self) -> Sequence[ThoughtNode]:
        """Put what has come in into the tree, even if the search was cut short. Gives any new nodes."""
        return ()
