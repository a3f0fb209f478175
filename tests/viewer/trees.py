"""Results built node by node, so that each test knows what it should see."""

import random

from swarms_tot.result import TreeOfThoughtsResult
from swarms_tot.tree import Mark, Spend, ThoughtNode, ToolCall, Usage

HOSTILE = "</script><img src=x onerror=alert(1)><!-- <script> $data \x1b[31mred \ud83d \u202e"
HOSTILE_SHOWN = "</script><img src=x onerror=alert(1)><!-- <script> $data \\x1b[31mred \\ud83d \\u202e"


class Tree:
    def __init__(self):
        self.nodes = [ThoughtNode()]

    def add(self, parent_id, content, **fields):
        parent = self.nodes[parent_id]
        node = ThoughtNode(content, parent.depth + 1, parent, id=len(self.nodes), **fields)
        parent.children.append(node)
        if parent.status == "open":
            parent.status, parent.asks = "expanded", 1
        self.nodes.append(node)
        return node.id

    def result(self, best=None, **fields):
        solutions = [node for node in self.nodes if node.status == "solved"]
        defaults = {
            "task": "Use 4, 9, 10 and 13 to make 24.",
            "answer": "",
            "solved": bool(solutions),
            "solutions": solutions,
            "stop_reason": "solved" if solutions else "exhausted",
            "best_node": None if best is None else self.nodes[best],
            "root": self.nodes[0],
            "nodes_expanded": sum(node.asks for node in self.nodes),
            "llm_calls": 0,
            "usage": Usage().to_dict(),
        }
        return TreeOfThoughtsResult(**{**defaults, **fields})


def every_status():
    """The best path is 0, 2, 7, 9."""
    tree = Tree()
    tree.add(0, "4 + 9 = 13 (left: 10 13 13)", score=0.1, status="pruned", reason="below the threshold")
    tree.add(
        0,
        "10 - 4 = 6 (left: 6 9 13)",
        score=0.8,
        scored_by="model",
        checked=True,
        rationale="Six is a factor of 24.",
        evaluation="A four is within reach of the other two.",
        marks={"progress": Mark(0.9, "One factor is made."), "care": Mark(0.7, "The sum holds.")},
        tool_calls=(ToolCall("calculate", {"sum": "10 - 4"}, "6"), ToolCall("look_up", {}, "no page", True)),
        state={"left": [6, 9, 13], "key": 2**63 + 1},
        tokens=1234,
        cost_usd=0.0042,
    )
    tree.add(0, "9 + 10 = 20 (left: 4 13 20)", status="rejected", checked=True, reason="9 + 10 is 19")
    tree.add(0, "13 - 9 = 4 (left: 4 4 10)", score=0.6)
    tree.add(0, "13 - 10 = 3 (left: 3 4 9)")
    tree.add(2, "6 + 9 = 15 (left: 13 15)", score=0.35)
    tree.add(2, "13 - 9 = 4 (left: 4 6)", score=0.95)
    tree.add(4, "10 - 4 = 6 (left: 4 6)", status="merged", merged_into=7, reason="same state")
    tree.add(7, "4 * 6 = 24", status="solved", checked=True, score=1.0, answer="(10-4)*(13-9)")
    tree.add(7, "6 * 4 is 24", status="solved", score=0.9)
    spend = Spend(9, 0, Usage(4000, 321), 0.0123)
    return tree.result(
        9,
        answer="(10-4)*(13-9)",
        verified=True,
        llm_calls=9,
        usage=spend.usage.to_dict(),
        usage_by_role={"generator": spend.to_dict()},
        cost_usd=spend.cost_usd,
        faults={"rate_limit": 2},
        seconds=3.2,
    )


def with_text(text):
    """The text stands in every field that can hold any."""
    tree = Tree()
    fields = dict.fromkeys(["rationale", "evaluation", "reason", "answer", "generated_by"], text)
    extras = {"marks": {text: Mark(1, text)}, "tool_calls": (ToolCall(text, {text: text}, text, said=text),)}
    tree.add(0, text, status="solved", state=text, **fields, **extras)
    return tree.result(1, task=text, answer=text, error=text, stages=[text], parsed=text, votes={text: 1})


def chain(depth):
    tree = Tree()
    for parent in range(depth):
        tree.add(parent, f"step {parent + 1}", score=parent / depth)
    return tree.result(depth)


def bushy(size, seed=0):
    """A random tree of `size` nodes, the last of them the best."""
    tree, dice = Tree(), random.Random(seed)
    while len(tree.nodes) < size:
        parent = dice.choice([node for node in tree.nodes[-200:] if not node.children])
        for _ in range(min(dice.randint(2, 7), size - len(tree.nodes))):
            tree.add(parent.id, f"thought {len(tree.nodes)}.", score=dice.random())
    return tree.result(size - 1)
