"""Each node's score or objective, against the calls made up to it."""

from typing import Any

from swarms_tot.viewer.nodes import Node


def progress(data: dict[str, Any], nodes: list[Node]) -> dict[str, Any] | None:
    """The chart's `points`, each a node's id, calls and value. None if fewer than two nodes have a value.

    A result counts each role's calls, but not when each was made. So the generator's are spread over the nodes that
    it wrote, and the evaluator's over those that it rated. `exact` says that this came out at one call for each piece
    of work. A search with no model is drawn against its nodes.
    """
    made = sorted(nodes[1:], key=lambda node: node["id"])
    goal, values = _values(made, data["best_node"])
    if len(values) < 2:
        return None
    total = data["llm_calls"] + data["cached_calls"]
    calls = {role: _calls(spend) for role, spend in data["usage_by_role"].items()} or {"generator": total}
    work = {"generator": list(map(_writing, made, [nodes[0], *made])), "evaluator": list(map(_rating, made))}
    rates = {role: calls.get(role, 0) / (sum(pieces) or 1) for role, pieces in work.items()}
    by_calls = total > 0 and any(rates.values())
    points, spent = [], 0.0
    for place, node in enumerate(made):
        spent += sum(rates[role] * work[role][place] for role in work) if by_calls else 1
        if node["id"] in values:
            points.append([node["id"], round(spent, 2), values[node["id"]]])
    return {
        "goal": goal,
        "points": points,
        "unit": "call" if by_calls else "node",
        "calls": total if by_calls else len(made),
        "exact": not by_calls or (set(rates.values()) <= {0, 1} and spent == total),
    }


def _values(nodes: list[Node], best: int | None) -> tuple[str, dict[int, float]]:
    if objectives := {node["id"]: node["objective"] for node in nodes if node.get("objective") is not None}:
        # A result does not name its objective's direction, but its best node is at one end.
        lowest = objectives.get(best) == min(objectives.values()) < max(objectives.values())
        return "minimize" if lowest else "maximize", objectives
    answers = [node for node in nodes if node.get("whole")]
    if len(answers) < len(nodes):
        return "score", {node["id"]: node["score"] for node in nodes if node["score"] is not None}
    # Partial credit and ratings are two scales, and an answer that passed beats any that did not.
    if rated := {node["id"]: node["score"] for node in answers if node["score"] is not None and not node["pruned"]}:
        return "score", rated
    checked = (node for node in answers if node["kind"] in ("verified", "rejected"))
    return "score", {node["id"]: 1 if node["kind"] == "verified" else node["score"] or 0 for node in checked}


def _calls(spend: dict[str, Any]) -> int:
    return int(spend.get("calls") or 0) + int(spend.get("cached_calls") or 0)


def _writing(node: Node, before: Node) -> int:
    """A call for the text, and one before each tool call."""
    if node.get("whole"):
        is_free = not node.get("generated_by")  # The user's own draft.
    else:
        is_free = node["parent"] == before["parent"] and not node.get("snapshot")  # One call gives several steps.
    return 0 if is_free else 1 + len(node["tool_calls"])


def _rating(node: Node) -> int:
    return int(node["scored_by"] == "model" and node["kind"] != "merged")
