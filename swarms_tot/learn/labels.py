"""What a finished tree shows of each step. A node of which it shows nothing gets no label."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from swarms_tot.result import TreeOfThoughtsResult
from swarms_tot.tree import ThoughtNode
from swarms_tot.tree.node import Judge

Basis = Literal["won", "rejected", "explored", "rated"]

LOW_SCORE = 0.5
"""A result does not hold its `value_threshold`, so the default stands for it."""
LEAST_WEIGHT = 1e-9
"""In a deep tree the share would otherwise round to nothing."""


class Label(NamedTuple):
    basis: Basis
    """A solution lies on or after the step; code ruled it out; what was tried after it failed; it was rated low,
    or the objective put it behind the winner."""
    by: Judge
    weight: float = 1.0
    """For an explored step, the share of what follows it that is known to fail."""

    @property
    def good(self) -> bool:
        return self.basis == "won"


def label_tree(result: TreeOfThoughtsResult) -> dict[ThoughtNode, Label]:
    """The labels of all steps whose outcome is known, parents before children."""
    nodes = {node.id: node for node in result.root.walk() if node.parent}
    originals = {node: _original(node, nodes) for node in nodes.values() if node.status == "merged" and not node.whole}
    # A longer way to a known state says nothing of its parent. It may even lead back to it.
    detours = {node for node, original in originals.items() if original and original.depth < node.depth}
    proposer: Judge = "model" if result.usage_by_role.get("generator", {}).get("calls") else "code"
    labels: dict[ThoughtNode, Label | None] = {}
    for node in sorted(nodes.values(), key=lambda node: (-node.depth, node in originals)):
        if node.whole:
            labels[node] = _answer_label(node, result)
        elif original := originals.get(node):
            labels[node] = labels.get(original)
        else:
            after = [labels.get(child) for child in node.children if child not in detours]
            labels[node] = _own_label(node) or _from_children(node, after, proposer)
    for node in detours:
        # With fewer steps left, it fails where the original fails, but need not win where the original wins.
        label = labels.get(originals[node] or node)
        labels[node] = label if label and not label.good else None
    return {node: label for node in nodes.values() if (label := labels[node])}


def _original(node: ThoughtNode, nodes: Mapping[int, ThoughtNode]) -> ThoughtNode | None:
    """The node that stands for a merged one, through any later merges."""
    seen = set()
    original: ThoughtNode | None = node
    while original and original.merged_into is not None and original not in seen:
        seen.add(original)
        original = nodes.get(original.merged_into)
    return None if original in seen else original


def _answer_label(node: ThoughtNode, result: TreeOfThoughtsResult) -> Label | None:
    """A whole answer stands or falls by itself, whatever became of its revisions. A repeat adds nothing."""
    if node.status == "merged":
        return None
    if node.objective is None:
        return _own_label(node)
    if node.status == "solved":
        return Label("won", "code")
    beaten = result.solved and all(node.objective != solution.objective for solution in result.solutions)
    return Label("rated", "code") if beaten else None


def _own_label(node: ThoughtNode) -> Label | None:
    if node.status == "solved":
        return Label("won", "code" if node.checked else node.scored_by or "model")
    if node.status == "rejected":
        return Label("rejected", "code")
    if node.score is None:
        # The verifier or the heuristic saw no way on. A direct answer may be dropped only for want of a rating.
        return Label("rejected", "code") if node.pruned and (node.checked or node.answer is None) else None
    if node.dead_end and node.scored_by == "code":
        return Label("rejected", "code")
    # A low score from code is left out, or a critic that guided the search would learn from its own guesses.
    if (node.is_final or (node.pruned and node.scored_by != "code")) and (node.dead_end or node.score < LOW_SCORE):
        return Label("rated", node.scored_by or "model")
    return None


def _from_children(node: ThoughtNode, after: list[Label | None], proposer: Judge) -> Label | None:
    known = [label for label in after if label]
    if winners := {label.by for label in known if label.good}:
        return Label("won", "code" if "code" in winners else "person" if "person" in winners else "model")
    if known:
        judges = {label.by for label in known}
        by: Judge = "model" if "model" in judges else "person" if "person" in judges else "code"
        return Label("explored", by, max(sum(label.weight for label in known) / len(after), LEAST_WEIGHT))
    # A node's reason tells of a request for steps that failed, which is not the step's fault.
    return Label("explored", proposer) if node.asks and not after and not node.reason else None
