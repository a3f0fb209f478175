"""Sorts whole answers into those that are one, and counts them."""

import inspect
import re
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Hashable, Sequence
from typing import Any

from swarms_tot.answers import Spellings
from swarms_tot.errors import CallbackError
from swarms_tot.strategies.actions import Compute, Rounds
from swarms_tot.strategies.fields import voting_key
from swarms_tot.text import brief
from swarms_tot.tree import ThoughtNode
from swarms_tot.tree.growth import Tree

Same = Callable[[Any, Any], Any]

MIN_AGREEMENT = 0.75
COMPARED_AT_ONCE = 32
"""A trip to a thread costs more than most comparisons do, and what was sent there cannot be called back."""
_REFUSAL = re.compile(
    r"\W*((I('m| am) )?(sorry|afraid)\W+|unfortunately\W+|as an AI[^,]*, )?(but )?I ?("
    r"(do not|don't) (know\b(?! (you|h[ei]|th|wh))|have (access|enough))|"
    r"(cannot|can't|won't|('m|am) (unable|not able) to) (answer|help|assist|comply|determine|provide|access|do th))",
    re.IGNORECASE,
)


def declines(node: ThoughtNode) -> bool:
    """Whether it only says that its writer has no answer. One that lacks a fact, or refuses, says so every time."""
    text = node.content.replace("\u2019", "'")
    return not (node.checked or node.changed_files) and len(text) < 400 and bool(_REFUSAL.match(text))


class Poll:
    """Votes, each under the node that first gave its answer."""

    def __init__(
        self, same: Same | None = None, parse: Callable[[str], Any] | None = None, exact: bool = False
    ) -> None:
        """`exact` is for answers whose every character may matter, such as programs."""
        self._exact = exact
        self.counts = Counter[ThoughtNode]()
        self._same, self._parse, self._spellings = same, parse, Spellings()
        self._known: dict[Hashable, ThoughtNode] = {}
        self._firsts: dict[str | None, list[tuple[ThoughtNode, Any]]] = defaultdict(list)
        """By their files."""
        self._most = self._next_most = 0

    @property
    def lead(self) -> int:
        """By how many votes the leader is ahead of the next."""
        return self._most - self._next_most

    def by_answer(self) -> dict[str, int]:
        """Most first, and in a tie the earliest."""
        votes: dict[str, int] = {}
        for node, count in self.counts.most_common():
            text = node.answer or ""
            votes[f"{text} (node {node.id})" if text in votes else text] = count  # The same words, with other files.
        return votes

    def add(self, first: ThoughtNode) -> None:
        self.counts[first] = count = self.counts[first] + 1
        if count > self._most:
            self._most = count
        else:
            self._next_most = max(self._next_most, count)

    def count(self, node: ThoughtNode, first: ThoughtNode, tree: Tree) -> None:
        """Add the node's vote, and show in the tree whom it joined."""
        if first is not node:
            node.merged_into = first.id
            tree.mark(node, "merged", "Another sample gave the same answer.")
        self.add(first)

    def look_up(self, node: ThoughtNode) -> ThoughtNode:
        """The first node with this answer, as far as can be told without `same`. It may be this one."""
        if (said := self._said(node)) not in self._known:
            files, text = said
            is_refusal = declines(node) and not self._exact  # However they are worded, those are one answer.
            key = None if self._same or is_refusal else self._key(self._value(text))
            self._known[said] = node if self._same else self._known.setdefault((files, key), node)
        return self._known[said]

    def find(self, node: ThoughtNode) -> Rounds[ThoughtNode]:
        """The first node with this answer. Others may be found meanwhile, so `_firsts` can grow at each yield."""
        if self._same is None:
            return self.look_up(node)
        files, text = key = self._said(node)
        value, firsts, done = self._value(text), self._firsts[files], 0
        while key not in self._known:
            if some := firsts[done : done + COMPARED_AT_ONCE]:
                comparing = Compute("same", _compare, (self._same, [other for _, other in some], value, []))
                yield [comparing]
                if (said := comparing.value[-1]) not in (True, False):
                    raise CallbackError(f"same must return True or False, not {brief(said)}.")
                if said:
                    self._known.setdefault(key, some[len(comparing.value) - 1][0])
                done += len(some)
            else:
                self._known[key] = node
                firsts.append((node, value))
        return self._known[key]

    def _said(self, node: ThoughtNode) -> tuple[str | None, str]:
        """Its files and its answer. No two samples word a summary of changes alike, so that is left out."""
        is_summary = node.changed_files and not (self._same or self._parse)
        return node.snapshot, "" if is_summary else node.answer or ""

    def _key(self, value: Any) -> Hashable:
        """Equal for answers that are one, and never equal to an answer's own text."""
        if isinstance(value, str):
            return (value.strip() if self._exact else self._spellings.key(value),)
        return voting_key(value)

    def _value(self, text: str) -> Any:
        parsed = self._parse(text) if self._parse else None
        return text if parsed is None else parsed


def _compare(same: Same, others: Sequence[Any], value: Any, said: list[Any]) -> Any:
    """What `same` says of each of the others, up to its first yes. If it is async, an awaitable of that."""
    while len(said) < len(others) and (not said or said[-1] in (False,)):
        if inspect.isawaitable(reply := same(others[len(said)], value)):
            return _compare_after(reply, same, others, value, said)
        said.append(reply)
    return said


async def _compare_after(reply: Awaitable[Any], same: Same, others: Sequence[Any], value: Any, said: list[Any]) -> Any:
    rest = _compare(same, others, value, [*said, await reply])
    return await rest if inspect.isawaitable(rest) else rest
