"""The parts of the chains that `"auto"` chooses from. Each asks the cheapest writer that has not yet failed."""

import re
from dataclasses import dataclass

from swarms_tot.strategies.actions import Action, Attempt, Rounds, Sample
from swarms_tot.strategies.base import Ending, Ranking
from swarms_tot.strategies.baselines import OneCall
from swarms_tot.strategies.consensus import Consensus
from swarms_tot.strategies.context import Context
from swarms_tot.strategies.fields import FieldPoll, word_count
from swarms_tot.strategies.voting import Poll, declines
from swarms_tot.tree import ThoughtNode
from swarms_tot.tree.growth import Tree

FEW_VOTES = 11
"""A vote that needs more is too split to end solved, so the rest would buy little."""
_UNIT = re.compile(r"[0-9]( (?![ap]m\b)[^\W\d_]{2}| ?[%°€])|(?<!\\)[$€£¥] ?[0-9.,]+$", re.IGNORECASE)


def by_price(context: Context) -> list[int]:
    """The writers' places, cheapest first. Where a price is unknown, the user's order stands."""
    prices = [writer.price for writer in context.writers]
    return sorted(range(len(prices)), key=lambda place: 0 if None in prices else prices[place] or 0)


@dataclass(frozen=True)
class CallByPrice(OneCall):
    tier: int
    """The writer's place by price."""

    name = "one_call"

    def action(self, tree: Tree, context: Context) -> Action:
        return Attempt(tree.root, by_price(context)[self.tier])


class FirstAnswer(OneCall):
    """Only an answer shows whether the task has a short one, on which votes can agree. Nothing vouches for it."""

    name = "one_call"

    def needs_ratings(self, context: Context) -> bool:
        return False

    def most_asks(self, context: Context) -> int:
        return len(context.writers)

    def search(self, tree: Tree, context: Context) -> Rounds[Ending]:
        for writer in by_price(context):
            for node in (yield [Attempt(tree.root, writer)]):
                if declines(node):
                    continue
                words = word_count(node.content)
                is_short = words <= (12 if re.search(r"\d", node.content) else 5) and "\n" not in node.content.strip()
                if not (is_short and context.followed):
                    tree.guess = node
                elif words <= 3 and not _UNIT.search(node.content):  # Or it would pass for a rival of the bare answer.
                    tree.samples.append(node)
                return None
        return None

    def rank(self, tree: Tree, context: Context) -> Ranking:
        return Ranking([], tree.nodes[-1] if len(tree.nodes) > 1 else None)


@dataclass(frozen=True)
class FewVotes(Consensus):
    """One writer's votes. Where a dearer one follows, they must be unanimous."""

    tier: int = 0
    """The writer's place by price."""

    name = "consensus"
    default_calls = None

    def search(self, tree: Tree, context: Context) -> Rounds[Ending]:
        if tree.guess or any(map(declines, self._own(tree.nodes, context))):
            return None
        return (yield from super().search(tree, context))

    def rank(self, tree: Tree, context: Context) -> Ranking:
        return super().rank(tree, context) if self._samples(tree, context) else Ranking()

    def most_asks(self, context: Context) -> int:
        return self.margin if context.followed else FEW_VOTES

    def _lacking(self, fields: FieldPoll | None, poll: Poll) -> int:
        """Phrases of which no two are alike, such as slogans, show that the task has no one answer to agree on."""
        is_open = fields.is_all_text if fields else all(map(_is_phrase, poll.counts))
        all_differ = len(poll.counts) == poll.counts.total() >= self.margin
        return 0 if is_open and all_differ else super()._lacking(fields, poll)

    def _most_votes(self, context: Context) -> float:
        return self.most_asks(context)

    def _sample(self, context: Context) -> Sample:
        return Sample(by_price(context)[self.tier])

    def _samples(self, tree: Tree, context: Context) -> list[ThoughtNode]:
        return self._own(super()._samples(tree, context), context)

    def _own(self, nodes: list[ThoughtNode], context: Context) -> list[ThoughtNode]:
        writer = context.writers[by_price(context)[self.tier]].name
        return [node for node in nodes if node.generated_by == writer]


def _is_phrase(node: ThoughtNode) -> bool:
    return word_count(node.content) > 2 and not re.search(r"[\d\\]", node.content)
