"""A branch is a first step, and all that follows it."""

from collections.abc import Iterable

from swarms_tot.tree.node import ThoughtNode


def branch_of(node: ThoughtNode) -> ThoughtNode:
    """Its first step. The root's is the root."""
    while node.parent is not None and node.parent.parent is not None:
        node = node.parent
    return node


def one_of_each_branch(nodes: Iterable[ThoughtNode]) -> list[ThoughtNode]:
    """The first of each, in the order given."""
    firsts: dict[ThoughtNode, ThoughtNode] = {}
    for node in nodes:
        firsts.setdefault(branch_of(node), node)
    return list(firsts.values())
