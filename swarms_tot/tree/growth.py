"""The tree while it grows: numbering, merging equal states, and what may still be asked."""

import json
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from swarms_tot.errors import CallbackError
from swarms_tot.tree.node import Status, ThoughtNode, branch_of
from swarms_tot.tree.values import Evidence

MAX_NODES = 1_000_000
MAX_DEPTH = 300
"""`to_dict` nests two levels for each step, and Python's json module gives up near a thousand."""
MAX_ASKS = 20
"""How often one node is asked for steps."""
MAX_FRUITLESS_ASKS = 3
"""After this many asks in a row that bring nothing new, a node is not asked again."""
MAX_CHILDREN = 1000
"""While a code generator has more to give, its node may be asked until it has this many children."""

_canonical = json.JSONEncoder(sort_keys=True, allow_nan=False, separators=(",", ":")).encode


class Tree:
    """The tree while it grows, as a strategy sees it. The engine makes it. Change it only through its methods."""

    def __init__(self, max_depth: int, max_expansions: int | None = None):
        self.root = ThoughtNode()
        """Node 0, which has no step."""
        self.nodes = [self.root]
        """Every node, by its id."""
        self.max_depth = max_depth
        """The most steps on a path."""
        self.stages: Sequence[str] = ()
        """What each step is, in order, if there are stages."""
        self.guess: ThoughtNode | None = None
        """The direct answer, if one was tried. It hangs from the root, but is no step."""
        self.samples: list[ThoughtNode] = []
        """The answers that `Sample` made."""
        self.evidence: dict[ThoughtNode, Evidence] = {}
        """What a command's runs showed of each node's files."""
        self.gave_up: str | None = None
        """Why a strategy has stopped, for the result's reason, such as "the same edits kept coming"."""
        self.failed: ThoughtNode | None = None
        """The latest node whose whole answer was turned down."""
        self.method: str | None = None
        """In a `Chain`, the name of the latest strategy to work on the tree."""
        self.expansions = 0
        """How often steps or answers have been asked for."""
        self.rejected = 0
        """How many steps the verifier turned down before the last level."""
        self._max_expansions = max_expansions
        self._on_change: Callable[[ThoughtNode, bool], None] | None = None
        self._on_votes: Callable[[dict[str, int]], None] | None = None
        self._holders: dict[Hashable, tuple[ThoughtNode, ...]] = {}
        self._closed: set[ThoughtNode] = set()
        self._fruitless_asks: dict[int, int] = {}
        self._with_more: set[int] = set()

    @property
    def can_grow(self) -> bool:
        """Whether any node may still be asked."""
        return self.expansions != self._max_expansions and len(self.nodes) < MAX_NODES

    def can_ask(self, node: ThoughtNode) -> bool:
        """Whether asking this node for steps, once more or for the first time, may bring any.

        A node is asked 20 times at most, and no more after 3 times in a row that bring nothing new. A code generator
        with more to give is read up to 1,000 steps a node.
        """
        if node.is_final or node.status not in ("open", "expanded") or self.is_closed(node):
            return False
        return self.has_more(node) or (node.asks < MAX_ASKS and self.fruitless_asks(node) < MAX_FRUITLESS_ASKS)

    @contextmanager
    def allowing(self, asks: int | None) -> Iterator[None]:
        """Within the block, the tree can grow by this many more asks at most."""
        most = self._max_expansions
        if asks is not None and (most is None or self.expansions + asks < most):
            self._max_expansions = self.expansions + asks
        try:
            yield
        finally:
            self._max_expansions = most

    def reopen(self) -> None:
        """Forget that the root was asked for whole answers, so that the next strategy finds it as if it were new."""
        if not self.root.tried:
            self.root.status, self.root.asks = "open", 0
            self._fruitless_asks.pop(self.root.id, None)

    def close_branch(self, node: ThoughtNode) -> None:
        """Spend nothing more under this node's first step."""
        self._closed.add(branch_of(node))

    def is_closed(self, node: ThoughtNode) -> bool:
        """Whether `close_branch` has closed this node's branch."""
        return bool(self._closed) and branch_of(node) in self._closed

    def fruitless_asks(self, node: ThoughtNode) -> int:
        """How many of the node's latest asks in a row brought nothing new."""
        return self._fruitless_asks.get(node.id, 0)

    def has_more(self, node: ThoughtNode) -> bool:
        """Whether a code generator is known to have steps for this node that were not yet taken."""
        return node.id in self._with_more and len(node.children) < MAX_CHILDREN and not self.is_closed(node)

    def mark(self, node: ThoughtNode, status: Status, reason: str | None = None) -> None:
        """Set a node's status, and tell the listeners."""
        node.status, node.reason = status, reason
        self._changed(node, new=False)

    def announce_votes(self, count: Callable[[], dict[str, int]]) -> None:
        """Tell the listeners how the votes stand. `count` gives them, most first, and is called only if any listen."""
        if self._on_votes:
            self._on_votes(count())

    def release(self, node: ThoughtNode) -> None:
        """The node will never be asked for steps, so it stands for no later one with its state."""
        if node.state is not None:
            key = self._key(node)
            self._holders[key] = tuple(holder for holder in self._holders.get(key, ()) if holder is not node)

    def _changed(self, node: ThoughtNode, new: bool) -> None:
        if node.answer is not None and node.pruned:
            self.failed = node
        if self._on_change:
            self._on_change(node, new)

    def _key(self, node: ThoughtNode) -> Hashable:
        # The same state means something else with other files, or at another stage.
        key = _state_key(node.state) if node.snapshot is None else (_state_key(node.state), node.snapshot)
        return (key, node.depth) if self.stages else key


class GrowingTree(Tree):
    """The same tree, with what only the engine may do to it."""

    def __init__(self, max_depth: int, stages: Sequence[str] | None = None, max_expansions: int | None = None):
        super().__init__(max_depth, max_expansions)
        if stages:
            self.set_stages(stages)

    def watch(self, on_change: Callable[[ThoughtNode, bool], None], on_votes: Callable[[dict[str, int]], None]) -> None:
        """`on_change` is told of each node that changes, and whether it is new."""
        self._on_change, self._on_votes = on_change, on_votes

    def set_stages(self, stages: Sequence[str]) -> None:
        self.stages, self.max_depth = stages, len(stages)

    def record_ask(self, node: ThoughtNode, *, fruitless: bool, more: bool) -> None:
        node.asks += 1
        if fruitless:
            self._fruitless_asks[node.id] = self.fruitless_asks(node) + 1
        else:
            self._fruitless_asks.pop(node.id, None)
        (self._with_more.add if more and not fruitless else self._with_more.discard)(node.id)
        if node.status in ("open", "expanded"):
            self.mark(node, "expanded", "The generator has more steps than were taken." if more else None)

    def attach(self, node: ThoughtNode) -> None:
        """Give a new node its id and its place under its parent."""
        assert node.parent is not None
        node.id = len(self.nodes)
        if node.state is not None:
            self._merge(node)
        self.rejected += node.status == "rejected" and node.depth < self.max_depth
        self.nodes.append(node)
        node.parent.children.append(node)
        self._changed(node, new=True)

    def _merge(self, node: ThoughtNode) -> None:
        """Let the shallower and cheaper of two nodes with one state stand for both."""
        key = self._key(node)
        if node.is_final or node.status != "open":
            return  # A path that may be a solution is never merged.
        holders = self._holders.get(key, ())
        for holder in holders:
            if holder.depth <= node.depth and holder.path_cost <= node.path_cost:
                node.status, node.reason, node.merged_into = "merged", _SAME_STATE, holder.id
                return
        for holder in holders:
            if holder.status == "open" and node.depth <= holder.depth and node.path_cost <= holder.path_cost:
                holder.merged_into = node.id
                self.mark(holder, "merged", _SAME_STATE)
        self._holders[key] = (*holders, node)


_SAME_STATE = "Another path reaches the same state."


def _state_key(state: Any) -> Hashable:
    if type(state) is int:
        return state
    if type(state) is str:
        return (state,)  # Apart from the JSON text of any other state.
    try:
        return _canonical(state)
    except (TypeError, ValueError, RecursionError) as error:
        raise CallbackError(
            f"The verifier's state must be a JSON value, such as a string or a sorted list: {error}"
        ) from None
