"""Joins the files in assets/ and a result into one page."""

import base64
import hashlib
import html
import json
from importlib.resources import files
from string import Template
from typing import Any

from swarms_tot.errors import SettingsError
from swarms_tot.text import one_line, printable
from swarms_tot.viewer.nodes import Node, flatten
from swarms_tot.viewer.progress import progress

MAX_NODES = 200_000
MAX_NOTEBOOK_NODES = 20_000
"""A notebook shows a result unasked, and keeps the page in its file."""

# They share one scope. As it loads, each uses only those before it.
_SCRIPTS = (
    *("dom.js", "tree.js", "diff.js", "compare.js", "text.js", "highlight.js", "changes.js", "votes.js", "progress.js"),
    *("cards.js", "layout.js", "stage.js", "minimap.js", "node.js", "summary.js", "panel.js"),
    *("selection.js", "find.js", "replay.js", "controls.js", "start.js"),
)
_STYLES = ("page.css", "panel.css", "charts.css", "tree.css")


def to_html(data: dict[str, Any]) -> str:
    """One page that fetches nothing. It is pure ASCII, so any encoding can save it.

    All that users and models wrote is shown, and copied, as text: control characters are spelled out, and each line
    ends in a line feed. The page's Content-Security-Policy allows only its own script and style, by their hashes.
    It needs a browser of 2023 or later, and is tested in Chromium only.

    Raises:
        SettingsError: If the tree has more than 200,000 nodes.
    """
    nodes = flatten(data)
    if len(nodes) > MAX_NODES:
        raise SettingsError(
            f"This tree has {len(nodes):,} nodes, and a page holds up to {MAX_NODES:,}. "
            "to_mermaid() shows its best path and first levels."
        )
    summary = {key: value for key, value in data.items() if key not in ("tree", "steps", "changes")}
    summary |= {"parsed": _json_text(data["parsed"]), "votes": _votes(data, nodes), "progress": progress(data, nodes)}
    payload = _printable({**summary, "nodes": list(map(_node, nodes))})
    script = "\n".join(map(_asset, _SCRIPTS)).encode("ascii", "backslashreplace").decode()
    style = "\n".join(map(_asset, _STYLES))
    page = Template(_asset("page.html")).substitute(
        title=html.escape(one_line(data["task"], 60)),
        script=script,
        script_hash=_hash(script),
        style=style,
        style_hash=_hash(style),
        # With no "<" in it, no text can end the element or open a comment.
        data=json.dumps(payload, separators=(",", ":")).replace("<", "\\u003c"),
    )
    return page.encode("ascii", "xmlcharrefreplace").decode()


def to_iframe(data: dict[str, Any]) -> str:
    """The page in a frame that cannot reach the notebook around it, or past 20,000 nodes a note.

    The notebook must be trusted. A host page that forbids inline scripts forbids the frame's too.
    """
    if (size := len(flatten(data))) > MAX_NOTEBOOK_NODES:
        return f"<p>A tree of {size:,} nodes is too large to show here. Save <code>to_html()</code> to a file.</p>"
    return (
        '<iframe title="Tree of Thoughts search" sandbox="allow-scripts" '
        'style="box-sizing:border-box;width:100%;height:680px;border:1px solid #8886;border-radius:8px" '
        f'srcdoc="{html.escape(to_html(data))}"></iframe>'
    )


def _node(node: Node) -> Node:
    """What the page shows of a node. Empty fields are left out, which halves a large page."""
    shown = {
        **{key: value for key, value in node.items() if key not in ("children", "status", "pruned", "snapshot")},
        "answer": None if node["answer"] == node["content"] else node["answer"],
        "total_diff": None if node.get("total_diff") == node.get("diff") else node.get("total_diff"),
        "state": _json_text(node["state"]),
        "tool_calls": [{**call, "arguments": _json_text(call["arguments"])} for call in node["tool_calls"]],
        "marks": [{"name": name, **mark} for name, mark in node["marks"].items()],
    }
    return {key: value for key, value in shown.items() if value is not False and value not in (None, [])}


def _votes(data: dict[str, Any], nodes: list[Node]) -> list[dict[str, Any]] | None:
    """Each answer with the node that first gave it. A list, since JavaScript would sort keys such as "42"."""
    if data.get("votes") is None:
        return None
    firsts: dict[str, int] = {}
    for node in nodes[1:]:
        if not node["pruned"] and node["kind"] != "merged":
            firsts.setdefault(node["answer"] or "", node["id"])
            firsts[f"{node['answer'] or ''} (node {node['id']})"] = node["id"]  # The same words, with other files.
    return [{"answer": answer, "count": count, "node": firsts.get(answer)} for answer, count in data["votes"].items()]


def _json_text(value: Any) -> str | None:
    """A user's value as text, since JavaScript would round its large integers."""
    if value is None or isinstance(value, str):
        return value
    line = json.dumps(value, ensure_ascii=False, default=str)
    return line if len(line) <= 80 else json.dumps(value, ensure_ascii=False, default=str, indent=2)


def _printable(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _printable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_printable(item) for item in value]
    return printable(value) if isinstance(value, str) else value


def _asset(name: str) -> str:
    return (files("swarms_tot.viewer") / "assets" / name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
