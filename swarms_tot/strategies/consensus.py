"""Independent answers, until one is safely ahead.

A sample changes the lead by one at most. So asking for as many at once as the leader still lacks takes no more
calls than asking one at a time would.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from swarms_tot.errors import SettingsError
from swarms_tot.strategies.actions import Rounds, Sample
from swarms_tot.strategies.base import Ending, Ranking, Strategy
from swarms_tot.strategies.common import MAX_EMPTY_ASKS, need_count
from swarms_tot.strategies.context import Context
from swarms_tot.strategies.lanes import Lanes
from swarms_tot.strategies.voting import Poll
from swarms_tot.text import brief
from swarms_tot.tree import ThoughtNode
from swarms_tot.tree.growth import Tree


@dataclass(frozen=True)
class Consensus(Strategy):
    """`"consensus"`: for short answers that no code can check. A model may be wrong the same way each time.

    It asks at once for as many samples as the leader still lacks. A tie goes to the earliest answer. A blank or failed
    sample has no vote. Ten blanks in a row end the search. Three that fail through all their retries, with no other
    writer working, raise the provider's error, with the votes so far on its `result`. Other settings work with it so:

    - `answer_schema`: the parsed objects are compared. Their fields must match as answers do, but for `reasoning`.
    - `check_answer`: an answer that fails has no vote. One that passes still needs its margin.
    - `verifier`: is given the answer as one final step. Without `check_answer`, only `Verdict.solved` earns a vote.
    - `escalate`: a direct answer that passes ends the search, with one vote.
    - Several writers take turns, and stand in for one that is down.
    - A writing agent forgets each sample, and code is called afresh for each.
    - `tools`: each sample makes its own calls.
    - `workdir`: samples that made the same changes are one answer, unless `same` or `answer_schema` tells them apart.
    - `temperature=0` is refused, as is a writing agent with that temperature or with a `seed` in its `llm_args`.
    - A `seed` in `agent_kwargs["llm_args"]`: each sample is sent another, derived from it.
    - `cache`: keeps each sample apart. Cached samples count as calls here, so a second run ends as the first did.
    """

    margin: int = 3
    """By how many votes an answer must lead the next, from 1 to 1,000."""
    same: Callable[[Any, Any], Any] | None = field(default=None, metadata={"code": True})
    """Says whether two answers, or two `answer_schema` objects, are one. It may be async. Each new text is set against
    the first of each distinct answer. By default, case, spacing, closing punctuation and the spelling of a number make
    no difference."""

    name = "consensus"
    default_calls = 40
    needs_lockstep = False
    whole_answers = True

    def __post_init__(self) -> None:
        need_count("margin", self.margin)
        if self.same is not None and not callable(self.same):
            raise SettingsError(f"same must be a function of two answers; got {brief(self.same)}.")

    def objection(self, context: Context) -> str | None:
        if not context.samples_differ:
            return (
                "consensus needs samples that can differ, and at temperature 0 or with one seed they agree by rote. "
                "Raise the temperature, and take any seed out of a writing agent's llm_args."
            )
        if context.good_enough is not None or context.solutions > 1:
            return "consensus gives the one answer that leads by its margin. Leave out good_enough and num_solutions."
        return None

    def needs_ratings(self, context: Context) -> bool:
        return False

    def most_ratings(self, context: Context) -> int:
        return 0

    def search(self, tree: Tree, context: Context) -> Rounds[Ending]:
        poll = Poll(self.same, context.parse)

        def sample(samples: Sequence[Sample]) -> Rounds[None]:
            yield from tally((yield samples))

        def tally(nodes: Sequence[ThoughtNode]) -> Rounds[None]:
            for node in nodes:
                if not node.pruned:
                    poll.count(node, (yield from poll.find(node)), tree)
                    tree.announce_votes(poll.by_answer)

        yield from tally(list(tree.samples))
        lanes = Lanes(context, sample)
        most = min(math.inf if limit is None else limit for limit in (context.calls, context.max_expansions))
        while (lacking := self.margin - poll.lead) > 0:
            left = max(0, most - tree.expansions) if tree.can_grow else 0
            if left + len(lanes) < (lacking if poll.counts else 1):
                return "budget"
            if tree.fruitless_asks(tree.root) >= MAX_EMPTY_ASKS:
                return None
            yield from lanes.advance([Sample() for _ in range(int(min(lacking - len(lanes), left)))])
        return "solved"

    def rank(self, tree: Tree, context: Context) -> Ranking:
        guess = tree.guess
        if guess and guess.status == "solved":
            return Ranking([guess], guess, {guess.answer or "": 1})
        poll = Poll(self.same, context.parse)
        samples = [node for node in tree.samples if not node.pruned]
        for node in samples:
            # The search may have been cut short before it compared this one.
            poll.add(poll.look_up(node if node.merged_into is None else tree.nodes[node.merged_into]))
        if not samples:
            return Ranking([], guess if guess and guess.status != "rejected" else None, {})
        ((leader, _),) = poll.counts.most_common(1)
        return Ranking([leader] if poll.lead >= self.margin else [], leader, poll.by_answer())
