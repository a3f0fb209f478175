"""The votes, by answer and by field. They are lists, since JavaScript would sort keys such as "42"."""

import json
from collections import Counter
from typing import Any

from swarms_tot.viewer.nodes import Node


def votes(data: dict[str, Any], nodes: list[Node]) -> list[dict[str, Any]] | None:
    """Each answer with the node that first gave it."""
    if data.get("votes") is None:
        return None
    firsts: dict[str, int] = {}
    for node in nodes[1:]:
        if not node["pruned"] and node["kind"] != "merged":
            firsts.setdefault(node["answer"] or "", node["id"])
            firsts[f"{node['answer'] or ''} (node {node['id']})"] = node["id"]  # The same words, with other files.
    return [{"answer": answer, "count": count, "node": firsts.get(answer)} for answer, count in data["votes"].items()]


def fields(data: dict[str, Any]) -> list[dict[str, Any]]:
    """Each field, least agreed first, with the answer's value and any others that the samples wrote."""
    if not (shares := data.get("field_agreement")):
        return []
    chosen, rows = _values(data["answer"]), []
    samples = [(_values(answer), count) for answer, count in (data["votes"] or {}).items()]
    for name, share in sorted(shares.items(), key=lambda field: field[1]):
        key = name if name in chosen else next((key for key in chosen if _letters(key) == _letters(name)), name)
        others = Counter[str]()
        for values, count in samples:
            if share < 1 and key in values and values[key] != chosen.get(key):
                others[values[key]] += count
        rows.append({"name": name, "share": share, "value": chosen.get(key), "others": others.most_common()})
    return rows


def _letters(name: str) -> str:
    """An answer has a field under its alias, such as "totalDue" for `total_due`."""
    return "".join(filter(str.isalnum, name)).casefold()


def _values(answer: str) -> dict[str, str]:
    try:
        written = json.loads(answer[answer.find("{") : answer.rfind("}") + 1])  # Code may put words around it.
    except ValueError:
        return {}
    return {name: json.dumps(value, ensure_ascii=False) for name, value in written.items()}
