"""The slots that the engine fills with a sub-agent or with the user's code."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

from swarms_tot.errors import CallFailedError
from swarms_tot.tree import Rating, Steps, Thought, ThoughtNode
from swarms_tot.tree.node import Judge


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
    async def propose(self, node: ThoughtNode, path: Steps) -> Proposal: ...


class Evaluator(Protocol):
    def groups(self, nodes: Sequence[ThoughtNode]) -> Iterable[Sequence[ThoughtNode]]:
        """The nodes, split into those that are rated together."""

    async def rate(self, group: Sequence[ThoughtNode]) -> list[Judgement]: ...
