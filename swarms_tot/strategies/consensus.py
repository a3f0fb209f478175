"""Independent answers, until one is safely ahead.

A sample changes the lead by one at most. So asking for as many at once as the leader still lacks takes no more
calls than asking one at a time would.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import cycle
from typing import Any, Literal

from swarms_tot.errors import SettingsError
from swarms_tot.strategies.actions import Rounds, Sample
from swarms_tot.strategies.base import Ranking, Strategy
from swarms_tot.strategies.context import Context
from swarms_tot.strategies.lanes import Lanes
from swarms_tot.strategies.poll import Poll
from swarms_tot.text import brief
from swarms_tot.tree.growth import Tree

MAX_EMPTY_ASKS = 10
"""After this many in a row that bring no answer at all, the writers are taken to have none."""


@dataclass(frozen=True)
class Consensus(Strategy):
    """`"consensus"`: for short answers that no code can check. A model may be wrong the same way each time."""

    margin: int = 3
    """By how many votes an answer must lead the next."""
    same: Callable[[Any, Any], Any] | None = field(default=None, metadata={"code": True})
    """Says whether two answers, or two `answer_schema` objects, are one. By default, case, spacing, closing
    punctuation and the spelling of a number make no difference."""

    name = "consensus"
    default_calls = 40
    needs_lockstep = False
    whole_answers = True

    def __post_init__(self) -> None:
        if isinstance(self.margin, bool) or not isinstance(self.margin, int) or not 1 <= self.margin <= 1000:
            raise SettingsError(f"margin must be a whole number from 1 to 1,000; got {brief(self.margin)}.")
        if self.same is not None and not callable(self.same):
            raise SettingsError(f"same must be a function of two answers; got {brief(self.same)}.")

    def objection(self, context: Context) -> str | None:
        if context.temperature == 0:
            return "consensus needs samples that can differ, and at temperature 0 they agree by rote. Raise it."
        if context.fixed_seed:
            return "consensus needs samples that can differ. Take the seed out of the writing agent's llm_args."
        if context.good_enough is not None or context.solutions > 1:
            return "consensus gives the one answer that leads by its margin. Leave out good_enough and num_solutions."
        return None

    def needs_ratings(self, context: Context) -> bool:
        return False

    def most_ratings(self, context: Context) -> int:
        return 0

    def search(self, tree: Tree, context: Context) -> Rounds[Literal["solved", "budget"] | None]:
        poll = Poll(self.same, context.parse)

        def sample(writers: Sequence[int]) -> Rounds[None]:
            for node in (yield [Sample(writer) for writer in writers]):
                if node.status == "open":
                    first = yield from poll.find(node)
                    if first is not node:
                        node.merged_into = first.id
                        tree.mark(node, "merged", "Another sample gave the same answer.")
                    poll.add(first)
                    if tree.on_votes:
                        tree.announce(poll.by_answer())

        lanes, turns = Lanes(context, sample), cycle(range(len(context.writers)))
        most = min(math.inf if limit is None else limit for limit in (context.calls, context.max_expansions))
        while (lacking := self.margin - poll.lead) > 0:
            left = max(0, most - tree.expansions) if tree.can_grow else 0
            if left + len(lanes) < (lacking if poll.counts else 1):
                return "budget"
            if tree.dry_asks(tree.root) >= MAX_EMPTY_ASKS:
                return None
            yield from lanes.advance([next(turns) for _ in range(int(min(lacking - len(lanes), left)))])
        return "solved"

    def rank(self, tree: Tree, context: Context) -> Ranking:
        guess = tree.guess
        if guess and guess.status == "solved":
            return Ranking([guess], guess, {guess.answer or "": 1})
        poll = Poll(self.same, context.parse)
        samples = [node for node in tree.root.children if not node.pruned and node is not guess]
        for node in samples:
            # The search may have been cut short before it compared this one.
            poll.add(poll.look_up(node if node.merged_into is None else tree.nodes[node.merged_into]))
        if not samples:
            return Ranking([], guess if guess and guess.status != "rejected" else None, {})
        ((leader, _),) = poll.counts.most_common(1)
        return Ranking([leader] if poll.lead >= self.margin else [], leader, poll.by_answer())
