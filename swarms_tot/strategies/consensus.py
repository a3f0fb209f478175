"""Independent answers, until one is safely ahead.

A sample changes the lead by one at most. So asking for as many at once as the leader still lacks takes no more
calls than asking one at a time would.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, ClassVar

from swarms_tot.errors import SettingsError, check_count
from swarms_tot.strategies.actions import Adopt, Rounds, Sample
from swarms_tot.strategies.base import Ending, Ranking, Strategy
from swarms_tot.strategies.common import MAX_EMPTY_ASKS
from swarms_tot.strategies.context import Context
from swarms_tot.strategies.fields import FieldPoll
from swarms_tot.strategies.lanes import Lanes
from swarms_tot.strategies.voting import MIN_AGREEMENT, Poll, declines
from swarms_tot.text import brief
from swarms_tot.tree import ThoughtNode
from swarms_tot.tree.growth import Tree


@dataclass(frozen=True)
class Consensus(Strategy):
    """`"consensus"`: for short answers that no code can check. A model may be wrong the same way each time.

    It asks at once for as many samples as the leader still lacks. A tie goes to the earliest answer. A blank or failed
    sample has no vote. Ten blanks in a row end the search. Three that fail through all their retries, with no other
    writer working, raise the provider's error, with the votes so far on its `result`. Other settings work with it so:

    - `answer_schema`: each field has its own vote, unless `same` is given or files were changed.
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
    min_agreement: float = field(default=MIN_AGREEMENT, compare=False)
    """The share of the votes that the leader needs for `solved`, from 0 to 1. It does not change when voting stops."""

    name = "consensus"
    default_calls: ClassVar[int | None] = 40
    needs_lockstep = False
    whole_answers = True

    def __post_init__(self) -> None:
        check_count("margin", self.margin, 1000)
        share = self.min_agreement
        if isinstance(share, bool) or not isinstance(share, int | float) or not 0 <= share <= 1:
            raise SettingsError(f"min_agreement must be a share from 0 to 1, such as 0.75; got {brief(share)}.")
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

    def search(self, tree: Tree, context: Context) -> Rounds[Ending]:
        parse = context.parse and cache(context.parse)
        poll, voters = Poll(self.same, parse), list[ThoughtNode]()

        def sample(samples: Sequence[Sample]) -> Rounds[None]:
            yield from tally((yield samples))

        def tally(nodes: Sequence[ThoughtNode]) -> Rounds[None]:
            for node in nodes:
                if not node.pruned:
                    poll.count(node, (yield from poll.find(node)), tree)
                    voters.append(node)
                    tree.announce_votes(poll.by_answer)

        def vote(lacking: Callable[[], int]) -> Rounds[Ending]:
            while (needed := lacking()) > 0:
                left = max(0, most - tree.expansions) if tree.can_grow else 0
                wanted = min(needed, last - tree.expansions + len(lanes))
                if not wanted or tree.fruitless_asks(tree.root) >= MAX_EMPTY_ASKS:
                    return None
                if left + len(lanes) < (wanted if voters else 1):
                    return "budget"
                yield from lanes.advance([self._sample(context) for _ in range(int(min(wanted - len(lanes), left)))])
            return None

        yield from tally(self._samples(tree, context))
        lanes, last = Lanes(context, sample), tree.expansions + self._most_votes(context) - len(voters)
        most = min(math.inf if limit is None else limit for limit in (context.calls, context.max_expansions))
        ending = yield from vote(lambda: self._lacking(self._fields(voters, parse), poll))
        if (fields := self._fields(voters, parse)) and fields.joined:
            (joined,) = yield [Adopt(fields.joined)]
            if joined.pruned and not ending:  # The fields depend on each other, so only a whole answer can win.
                ending = yield from vote(lambda: self._lacking(None, poll))
        return "solved" if voters and self._outcome(tree, poll, self._fields(voters, parse)).solutions else ending

    def rank(self, tree: Tree, context: Context) -> Ranking:
        guess = tree.guess
        if guess and guess.status == "solved":
            return Ranking([guess], guess, {guess.answer or "": 1})
        poll, samples = Poll(self.same, context.parse), self._samples(tree, context)
        for node in samples:
            # The search may have been cut short before it compared this one.
            poll.add(poll.look_up(node if node.merged_into is None else tree.nodes[node.merged_into]))
        if not samples:
            return Ranking([], guess if guess and guess.status != "rejected" else None, {})
        return self._outcome(tree, poll, self._fields(samples, context.parse))

    def _outcome(self, tree: Tree, poll: Poll, fields: FieldPoll | None) -> Ranking:
        ((leader, votes),) = poll.counts.most_common(1)
        solved = poll.lead >= self.margin and votes / poll.counts.total() >= self.min_agreement
        if not fields:
            return Ranking([leader] * (solved and not declines(leader)), leader, poll.by_answer())
        shares = fields.agreement()
        adopted = (node for node in tree.nodes if node.answer == fields.joined and not node.pruned)
        if winner := next(adopted, None) if fields.joined else fields.nearest:
            leads = all(one.top()[2] >= self.margin for one in fields.votes)
            leader, solved = winner, leads and min(shares.values(), default=1) >= self.min_agreement
        elif poll.lead < self.margin:
            leader = fields.nearest
        return Ranking([leader] * solved, leader, fields.by_answer(), field_agreement=shares)

    def _fields(self, samples: Sequence[ThoughtNode], parse: Callable[[str], Any] | None) -> FieldPoll | None:
        """None where answers can be compared only whole."""
        if not (parse and samples) or self.same or any(node.changed_files for node in samples):
            return None
        return FieldPoll(samples, parse) if all(parse(node.answer or "") is not None for node in samples) else None

    def _lacking(self, fields: FieldPoll | None, poll: Poll) -> int:
        """A long list always has some item on the edge, so items are waited for only so long."""
        if not (fields and fields.votes):
            return self.margin - poll.lead
        patience = 2 * self.margin + 1 - len(fields.samples)
        return max(min(self.margin - one.top()[2], patience if one.is_item else self.margin) for one in fields.votes)

    def _most_votes(self, context: Context) -> float:
        return math.inf

    def _sample(self, context: Context) -> Sample:
        return Sample()

    def _samples(self, tree: Tree, context: Context) -> list[ThoughtNode]:
        return [node for node in tree.samples if not node.pruned]
