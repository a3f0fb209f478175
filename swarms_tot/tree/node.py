"""One node of the tree. Nothing here recurses, so depth costs no stack."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from swarms_tot.tree.values import ComparedTests, Mark, Steps, ToolCall

Status = Literal["open", "expanded", "pruned", "rejected", "merged", "solved"]
Judge = Literal["model", "code", "person"]


@dataclass(eq=False, slots=True)
class ThoughtNode:
    """A step or a whole answer, and all that is known of it."""

    content: str = ""
    """The step. Empty at the root."""
    depth: int = 0
    """How many steps from the root it is."""
    parent: ThoughtNode | None = field(default=None, repr=False)
    """None at the root."""
    is_final: bool = False
    """Whether the path ends here."""
    score: float | None = None
    """From 0 to 1. None when the node was not rated, or its rating failed."""
    evaluation: str | None = None
    """The evaluator's critique, or the tally of votes."""
    children: list[ThoughtNode] = field(default_factory=list, repr=False)
    """In the order in which they were made."""
    id: int = 0
    """Nodes are numbered from 0 in the order in which the search made them."""
    status: Status = "open"
    """"open", "expanded", "pruned", "rejected" (by code), "merged" or "solved"."""
    reason: str | None = None
    """Why the node has its status."""
    rationale: str | None = None
    """Why the generator proposed the step."""
    scored_by: Judge | None = None
    """"model", "code" or "person", if it has a score."""
    dead_end: bool = False
    """Whether the evaluator said that no continuation can succeed."""
    marks: Mapping[str, Mark] | None = None
    """The mark for each criterion of the rubric."""
    state: Any = None
    """The state that the verifier gave for this step."""
    merged_into: int | None = None
    """The id of the node that stands for this one."""
    checked: bool = False
    """Whether code accepted or rejected the step. Verified solutions are checked and solved."""
    answer: str | None = None
    """The answer that the verifier gave, or that was written from this path."""
    tool_calls: tuple[ToolCall, ...] = ()
    """The tools that were called while it was written."""
    asks: int = 0
    """How often the generator was asked for steps after this one."""
    path_cost: float = 0.0
    """The sum of `step_cost` from the root."""
    heuristic: float | None = None
    """What `heuristic` said of the cost still to come."""
    tokens: int = 0
    """Tokens spent on rating this node, asking it for steps and writing its answer."""
    cost_usd: float | None = 0.0
    """What those tokens cost, or None when the price is unknown."""
    whole: bool = False
    """Whether `content` is a whole answer, and not a step. Its children revise it."""
    objective: float | None = None
    """What `maximize` or `minimize` gave for it."""
    estimate: tuple[float, float] | None = None
    """For a new best under a noisy objective: its value had the machine stayed as at the start, and the 95% margin."""
    generated_by: str | None = None
    """The name of the model or function that wrote it."""
    snapshot: str | None = None
    """With a `workdir`, the id of its files. Nodes with the same files have the same id."""
    changed_files: tuple[str, ...] = ()
    """The paths in which its files differ from its parent's."""
    diff: str | None = None
    """Those changes, cut in the middle at 20,000 characters."""
    total_diff: str | None = None
    """The same for all the changes from the root to here."""
    patch: str | None = None
    """Those whole, as `git apply` takes them. Empty if that would show a secret, and None past 500,000 characters."""
    tests: ComparedTests | None = None
    """Once the search has ended, how the tests of `checks.command` fared with its files."""

    @property
    def pruned(self) -> bool:
        """Whether the search ruled the node out."""
        return self.status in ("pruned", "rejected")

    @property
    def feedback(self) -> str | None:
        """Why code refused it, and what the evaluator or the objective said of it."""
        refusal = self.reason if self.checked and self.pruned else None
        return "\n\n".join(filter(None, [refusal, self.evaluation])) or None

    @property
    def tried(self) -> list[ThoughtNode]:
        """The steps proposed after this one. A direct answer hangs from the root too, but is no step."""
        return [child for child in self.children if not child.whole]

    @property
    def steps(self) -> list[str]:
        """The steps from the root to this node."""
        return [node.content for node in self.lineage()]

    @property
    def path(self) -> Steps:
        """The same steps, as a generator or evaluator is given them."""
        steps, state, node = [], None, self
        while node.parent is not None:
            steps.append(node.content)
            if state is None:
                state = node.state
            node = node.parent
        steps.reverse()
        tried = [child.content for child in self.tried] if self.children else ()
        return Steps(steps, state, tried, self.is_final, self.feedback if self.whole else None)

    def lineage(self) -> list[ThoughtNode]:
        """The nodes from the first step to this one. The root is left out."""
        nodes, node = [], self
        while node.parent is not None:
            nodes.append(node)
            node = node.parent
        nodes.reverse()
        return nodes

    def walk(self) -> Iterator[ThoughtNode]:
        """This node and all below it, parents before children."""
        stack = [self]
        while stack:
            node = stack.pop()
            yield node
            stack.extend(reversed(node.children))

    def to_dict(self) -> dict[str, Any]:
        """This node and all below it, as JSON values."""
        top = self._own_dict()
        stack = [(self, top)]
        while stack:
            node, data = stack.pop()
            data["children"] = [child._own_dict() for child in node.children]
            stack.extend(zip(node.children, data["children"], strict=True))
        return top

    def _own_dict(self) -> dict[str, Any]:
        plain_state = self.state is None or isinstance(self.state, str | int)
        return {
            **{name: getattr(self, name) for name in _PLAIN_FIELDS},
            "pruned": self.pruned,
            "changed_files": list(self.changed_files),
            "estimate": self.estimate and list(self.estimate),
            "state": self.state if plain_state else json.loads(json.dumps(self.state)),
            "marks": {name: asdict(mark) for name, mark in (self.marks or {}).items()},
            "tool_calls": [asdict(call) for call in self.tool_calls],
            "tests": self.tests and asdict(self.tests),
        }


def by_parent(nodes: Iterable[ThoughtNode]) -> list[list[ThoughtNode]]:
    """The nodes in groups of siblings, in the order given."""
    groups: dict[ThoughtNode | None, list[ThoughtNode]] = {}
    for node in nodes:
        groups.setdefault(node.parent, []).append(node)
    return list(groups.values())


def branch_of(node: ThoughtNode) -> ThoughtNode:
    """A branch is a first step, and all that follows it. This gives that step, or for the root the root."""
    while node.parent is not None and node.parent.parent is not None:
        node = node.parent
    return node


def one_of_each_branch(nodes: Iterable[ThoughtNode]) -> list[ThoughtNode]:
    """The first of each, in the order given."""
    firsts: dict[ThoughtNode, ThoughtNode] = {}
    for node in nodes:
        firsts.setdefault(branch_of(node), node)
    return list(firsts.values())


_NOT_PLAIN = "parent", "children", "state", "marks", "tool_calls", "tests"
_PLAIN_FIELDS = [name for name in ThoughtNode.__slots__ if name not in _NOT_PLAIN]
