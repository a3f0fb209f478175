"""The tree as a Mermaid flowchart."""

import re
from collections import Counter
from typing import Any

from swarms_tot.text import one_line
from swarms_tot.viewer.nodes import Node, flatten

# By default Mermaid refuses more than 500 edges or 50,000 characters.
_MAX_NODES = 400
_MAX_CHARACTERS = 45_000
_OVERHEAD = 90  # A node's edges, class and count of hidden children.

_WORDS = {"verified": "verified solution", "solved": "unverified solution"}
_STYLES = {
    "verified": "fill:#c9f0dc,stroke:#12794a,stroke-width:4px,color:#111",
    "solved": "fill:#fdf0c8,stroke:#946200,stroke-width:2px,color:#111",
    "pruned": "fill:#f1f2f4,stroke:#888,stroke-dasharray:6 4,color:#555",
    "rejected": "fill:#fde3e1,stroke:#b3261e,stroke-dasharray:6 4,color:#555",
    "merged": "fill:#f1f2f4,stroke:#888,stroke-dasharray:2 3,color:#555",
}
# What Mermaid, Markdown or HTML might obey. Mermaid reads "direction LR" even inside a label.
_SYNTAX = re.compile(r"""["#$%&*:;<>@\[\\\]^_`{|}~\u2060]|\.(?=[^\d\s])|(?<=direction) """)
# Mermaid 11 looks for maths, line breaks, icons and its own placeholders after it has undone the escapes.
# An invisible word joiner splits each of them.
_LATE_SYNTAX = re.compile(r"\$(?=\$)|\\(?=n)|:(?=fa-)|\ufb02(?=\xb0)|\xb6(?=\xdf)")


def to_mermaid(data: dict[str, Any]) -> str:
    """A flowchart that Mermaid can draw. The best path is in thick arrows, and each step is cut to 80 characters.

    Mermaid refuses large charts, so it holds at most 400 nodes, and fewer when steps are long: the best path, the
    solutions, and then the first levels. A node says how many of its branches were left out.
    """
    nodes = {node["id"]: node for node in flatten(data)}
    best = _path_to(data["best_node"], nodes)
    wanted = [*best, *(id for solution in data["solutions"] for id in _path_to(solution, nodes)), *nodes]

    labels: dict[int, str] = {}
    room = _MAX_CHARACTERS
    for id in dict.fromkeys(wanted):  # Every parent comes before its children.
        label = _label(nodes[id], data["task"])
        room -= len(label.encode("utf-16-le")) // 2 + _OVERHEAD
        if room < 0 or len(labels) == _MAX_NODES:
            break
        labels[id] = label

    shown = [node for id, node in nodes.items() if id in labels]
    hidden = Counter(node["parent"] for id, node in nodes.items() if id not in labels)
    lines = []
    for node in shown:
        id = node["id"]
        more = f"<br/>(+{hidden[id]} branches not shown)" if hidden[id] else ""
        lines.append(f'n{id}["{labels[id]}{more}"]')
        if node["parent"] is not None:
            lines.append(f"n{node['parent']} {'==>' if id in best else '-->'} n{id}")
    for kind, style in _STYLES.items():
        if members := [f"n{node['id']}" for node in shown if node["kind"] == kind]:
            lines += [f"classDef {kind} {style}", f"class {','.join(members)} {kind}"]
    return "flowchart LR\n" + "".join(f"  {line}\n" for line in lines)


def _path_to(id: int | None, nodes: dict[int, Node]) -> list[int]:
    path = []
    while id is not None:
        path.append(id)
        id = nodes[id]["parent"]
    return path[::-1]


def _label(node: Node, task: str) -> str:
    if node["parent"] is None:
        return f"Task<br/>{_escape(task)}"
    facts = [f"Node {node['id']}"]
    if node["kind"] == "merged":
        facts.append(f"merged into {node['merged_into']}")
    elif node["kind"] not in ("open", "expanded"):
        facts.append(_WORDS.get(node["kind"]) or node["kind"])
    if node["score"] is not None:
        facts.append(f"{node['score']:.2f}")
    return f"{', '.join(facts)}<br/>{_escape(node['content'])}"


def _escape(text: str) -> str:
    line = _LATE_SYNTAX.sub("\\g<0>\u2060", one_line(text, 80))
    return _SYNTAX.sub(lambda match: f"#{ord(match[0])};", line)
