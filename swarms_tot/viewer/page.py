"""Joins the files in assets/ and a result into one page."""

import base64
import hashlib
import html
import json
import re
from importlib.resources import files
from string import Template
from typing import Any

from swarms_tot.errors import SettingsError
from swarms_tot.text import one_line, printable
from swarms_tot.viewer.nodes import Node, flatten
from swarms_tot.viewer.progress import progress
from swarms_tot.viewer.votes import fields, votes

MAX_NODES = 200_000
MAX_NOTEBOOK_NODES = 20_000
"""A notebook shows a result unasked, and keeps the page in its file."""

# They share one scope. As it loads, each uses only those before it.
_SCRIPTS = (
    *("dom", "tree", "diff", "patch", "edits", "text", "highlight", "changes", "votes", "progress"),
    *("cards", "layout", "stage", "minimap", "node", "transcript", "compare", "verdict", "summary", "panel"),
    *("selection", "find", "replay", "controls", "start"),
)
_STYLES = ("page", "panel", "evidence", "charts", "tree")
_NOT_SHOWN = ("children", "status", "pruned", "snapshot", "patch")
_INEXACT = re.compile(r"^\[\.\.\. .* left out \.\.\.\]$|^Binary files |\[hidden\]|\\x[89a-f]", re.MULTILINE)
"""The signs that a diff was made only to be read."""


def to_html(data: dict[str, Any]) -> str:
    """One page that fetches nothing. It is pure ASCII, so any encoding can save it.

    All that users and models wrote is shown, and copied, as text: control characters are spelled out, and line ends
    are kept. The page's Content-Security-Policy allows only its own script and style, by their hashes.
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
    summary = {key: value for key, value in data.items() if key not in ("tree", "steps", "changes", "diff")}
    summary |= {"parsed": _json_text(data["parsed"]), "has_workdir": bool(nodes[0].get("snapshot"))}
    summary |= {"votes": votes(data, nodes), "fields": fields(data), "progress": progress(data, nodes)}
    patches = {node.get("snapshot"): node.get("patch") for node in nodes}
    best = next((node for node in nodes if node["id"] == data["best_node"]), {})
    if data.get("diff") and best.get("patch") is None:  # The best node's is whole at any size, and in any release.
        patches[best.get("snapshot")] = data["diff"]
    payload = _printable({**summary, "nodes": [_node(node, patches[node.get("snapshot")]) for node in nodes]})
    script = "\n".join(_asset(f"{name}.js") for name in _SCRIPTS).encode("ascii", "backslashreplace").decode()
    style = "\n".join(_asset(f"{name}.css") for name in _STYLES)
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


def _node(node: Node, patch: str | None) -> Node:
    """What the page shows of a node. Empty fields are left out, which halves a large page."""
    shown = {
        **{key: value for key, value in node.items() if key not in _NOT_SHOWN},
        **_diffs(node.get("diff"), node.get("total_diff"), patch),
        "answer": None if node["answer"] == node["content"] else node["answer"],
        "state": _json_text(node["state"]),
        "tool_calls": [
            {**call, "arguments": [[name, _json_text(value) or ""] for name, value in call["arguments"].items()]}
            for call in node["tool_calls"]
        ],
        "marks": [{"name": name, **mark} for name, mark in node["marks"].items()],
    }
    return {key: value for key, value in shown.items() if value is not False and value not in (None, [])}


def _diffs(own: str | None, total: str | None, patch: str | None) -> Node:
    """The patch stands for the branch's diff, which may be cut. `applies` says that git would take what is shown."""
    if not total:
        return {"diff": own, "undoes_all": bool(own)}
    whole = patch or total
    applies = _printable(whole) == whole and (not _INEXACT.search(total) if patch is None else bool(patch))
    diffs = {"diff": whole, "total_diff": None} if own == total else {"diff": own, "total_diff": whole}
    return {**diffs, "applies": applies, "hides_secret": patch == ""}


def _json_text(value: Any) -> str | None:
    """A user's value as text, since JavaScript would round its large integers."""
    if value is None or isinstance(value, str):
        return value
    line = json.dumps(value, ensure_ascii=False, default=str)
    return line if len(line) <= 80 else json.dumps(value, ensure_ascii=False, default=str, indent=2)


def _printable(value: Any) -> Any:
    """A copy must have the line ends and the form feeds of its original."""
    if isinstance(value, dict):
        return {key: _printable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_printable(item) for item in value]
    if not isinstance(value, str):
        return value
    return "\f".join("\r\n".join(map(printable, page.split("\r\n"))) for page in value.split("\f"))


def _asset(name: str) -> str:
    return (files("swarms_tot.viewer") / "assets" / name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
