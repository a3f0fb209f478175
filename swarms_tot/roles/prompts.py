"""Every word that a model is shown, apart from the schemas.

What does not change within a search comes first, so that providers' prompt caches hit. Only the steps
of a path are numbered, and the rest is listed with dashes, so a path can always be told from its notes.
"""

import json
from collections.abc import Mapping, Sequence

from swarms_tot.text import one_line
from swarms_tot.tree import ThoughtNode, ToolCall

SYSTEM_PROMPT = (
    "You work on one part of a step-by-step search for the answer to a task. "
    "Be exact and brief, and reply by calling the function that you are given."
)

MAX_TRIED_SHOWN = 60


def numbered(steps: Sequence[str]) -> str:
    """Later lines of a step are indented, so that they do not pass for steps."""
    return "\n".join(f"{i}. " + step.replace("\n", "\n   ") for i, step in enumerate(steps, 1)) or "(none yet)"


def propose(
    task: str,
    steps: Sequence[str],
    *,
    count: int,
    max_depth: int,
    description: str | None = None,
    stages: Sequence[str] = (),
    tried: Sequence[ThoughtNode] = (),
    faults: Sequence[str] = (),
    tool_calls: Sequence[ToolCall] = (),
    may_use_tools: bool = False,
) -> str:
    number = len(steps) + 1
    if count == 1:
        ask = f"Write step {number} of at most {max_depth}."
    else:
        ask = f"Offer {count} different alternatives for step {number} of at most {max_depth}, likeliest first."
    if number >= max_depth:
        ask += " It is the last step, so it must finish the task."
    if stages:
        ask += f"\nThis step: {stages[number - 1]}"
    return _join(
        _section("Task", task),
        _section("What one step is", description),
        _section("Stages, one step each", _dashed(stages)),
        _section("Steps so far", numbered(steps)),
        _tool_results(tool_calls),
        _section("Already tried as the next step, so offer something else", _tried(tried)),
        _section("Other tries failed because", _dashed([one_line(fault, 200) for fault in faults[-MAX_TRIED_SHOWN:]])),
        "If you need a fact that a tool can give, call the tool first." if may_use_tools else "",
        ask,
    )


def judging(task: str, criteria: str | None, rubric: Mapping[str, float], stages: Sequence[str]) -> str:
    """The opening of every evaluator's prompt."""
    return _join(
        _section("Task", task),
        _section("How to judge", criteria),
        _section("Criteria to mark", _dashed(list(rubric))),
        _section("Stages, one step each", _dashed(stages)),
    )


def value(opening: str, steps: Sequence[str], is_final: bool, tool_calls: Sequence[ToolCall] = ()) -> str:
    ask = (
        "These steps claim to finish the task. Check every one, and rate whether the result is right and whole."
        if is_final
        else "These steps are only a start. Rate whether they are sound and can still lead to a right answer."
    )
    return _join(opening, _section("Steps so far", numbered(steps)), _tool_results(tool_calls), ask)


def vote(opening: str, nodes: Sequence[ThoughtNode]) -> str:
    return _join(opening, *_candidates(nodes), "Choose the one most likely to end in a right answer.")


def batch(opening: str, nodes: Sequence[ThoughtNode]) -> str:
    return _join(opening, *_candidates(nodes), "Rate each on its own: how likely is it to end in a right answer?")


def answer(task: str, nodes: Sequence[ThoughtNode], solved: bool) -> str:
    if not nodes:
        return _join(_section("Task", task), "Answer the task.")
    if len(nodes) > 1:
        titles = ["Best solution", *["Another solution"] * (len(nodes) - 1)]
        ask = "Write one answer to the task. Follow the best solution, and take from the others what improves it."
    else:
        titles = ["Steps so far"]
        ask = (
            "Write the answer to the task that these steps arrive at."
            if solved
            else "These steps may be unfinished or wrong. Keep what holds, do the rest, and answer the task."
        )
    paths = [_section(title, _path(node)) for title, node in zip(titles, nodes, strict=True)]
    return _join(_section("Task", task), *paths, ask)


def restate(task: str, text: str) -> str:
    ask = "Put this answer into the function's fields, and change nothing of its substance."
    return _join(_section("Task", task), _section("Answer", text), ask)


def plan(task: str, description: str | None, most: int) -> str:
    ask = (
        f"Do not solve the task yet. Split it into as few ordered stages as it needs, {most} at most. "
        "Each stage will be written as one step, and the last must finish the task."
    )
    return _join(_section("Task", task), _section("What one step is", description), ask)


def tool_calls_on(node: ThoughtNode) -> list[ToolCall]:
    return [call for step in node.lineage() for call in step.tool_calls]


def _path(node: ThoughtNode) -> str:
    return _join(numbered(node.steps), _tool_results(tool_calls_on(node)))


def _candidates(nodes: Sequence[ThoughtNode]) -> list[str]:
    return [
        _section(f"Candidate {i}{' (claims to be finished)' if node.is_final else ''}", _path(node))
        for i, node in enumerate(nodes, 1)
    ]


def _tried(nodes: Sequence[ThoughtNode]) -> str:
    return _dashed(
        [f"{one_line(node.content, 400)} ({one_line(_fate(node), 200)})" for node in nodes[-MAX_TRIED_SHOWN:]]
    )


def _fate(node: ThoughtNode) -> str:
    if node.status in ("rejected", "merged", "pruned") and node.reason:
        return node.reason
    if node.status == "solved":
        return "a solution that is already known"
    if node.score is not None:
        return f"rated {node.score:.1f}" + (f": {node.evaluation}" if node.evaluation else "")
    return "no solution found after it" if node.asks else "already offered"


def _tool_results(calls: Sequence[ToolCall]) -> str:
    lines = [
        f"{call.name}({json.dumps(call.arguments, ensure_ascii=False)}) "
        f"{'failed' if call.failed else 'returned'}: {call.observation}"
        for call in calls
    ]
    return _section("Tool results", _dashed(lines))


def _dashed(lines: Sequence[str]) -> str:
    return "\n".join("- " + line.replace("\n", "\n  | ") for line in lines)


def _section(title: str, body: str | None) -> str:
    return f"{title}:\n{body}" if body else ""


def _join(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))
