"""The keys of checkpoints and caches of version 1, which were made from the wording of their prompts.

Nothing here is shown to a model, and nothing here may change.
"""

import json
import re
from collections.abc import Sequence
from typing import Any

from swarms_tot.models import Function
from swarms_tot.roles.keys import Key
from swarms_tot.roles.questions import Answering, Judging, Planning, Proposing, Restating, Trail, Tried
from swarms_tot.tree import ToolCall

Json = dict[str, Any]
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def key(asked: Key) -> tuple[Any, ...] | None:
    """None for a question that version 1 never held."""
    question, who, users_schema = asked.question, asked.persona, asked.users_schema
    system, images = who.system_prompt, who.attachments
    shots: list[tuple[str, Json]] = []
    tools: Sequence[Function] = ()
    match question:
        case Proposing():
            prompt, function, tools = _propose(question, bool(asked.tools)), _proposal(question.count), asked.tools
            for example in question.examples:
                for i, step in enumerate(example.steps):
                    before, depth = Trail(example.steps[:i]), len(example.steps)
                    shown = _propose(Proposing(task=example.task, trail=before, count=1, max_depth=depth))
                    shots.append((shown, {"thoughts": [{"content": step, "is_final": i + 1 == depth}]}))
        case Judging() if question.way != "review":
            prompt, function, rubric = _judge(question), _judgement(question), question.rubric
            for example in question.examples:
                shown = _judge(Judging(task=example.task, way="value", trails=[Trail(example.steps)], rubric=rubric))
                mark = {"reasoning": "A worked example.", "score": example.score}
                shots.append((shown, {"marks": dict.fromkeys(rubric, mark)} if rubric else mark))
        case Answering() | Restating() if not question.made:
            prompt = _answer(question)
            function = (users_schema.name, users_schema.parameters) if users_schema else _FINAL_ANSWER
        case Planning():
            prompt, function = _plan(question), _stages(question.most)
        case _:
            return None
    messages: list[Json] = [{"role": "system", "content": system}] if system else []
    for shown, reply in shots:
        messages.append({"role": "user", "content": shown})
        messages.append({"role": "assistant", "content": json.dumps(reply, ensure_ascii=False)})
    parts: list[Json] = [{"type": "image_url", "image_url": {"url": url}} for url in images]
    messages.append({"role": "user", "content": [*parts, {"type": "text", "text": prompt}] if parts else prompt})
    functions = [function, *((tool.name, tool.parameters) for tool in tools)]
    return "call", who.role, messages, functions, who.temperature, asked.sample


def _propose(question: Proposing, has_tools: bool = False) -> str:
    number, depth, tried = len(question.trail.steps) + 1, question.max_depth, question.tried
    ask = f"Offer {question.count} different alternatives for step {number} of at most {depth}, likeliest first."
    if question.count == 1:
        ask = f"Write step {number} of at most {depth}."
    if number >= depth:
        ask += " It is the last step, so it must finish the task."
    if question.stages:
        ask += f"\nThis step: {question.stages[number - 1]}"
    faults = []
    if question.samples > 1:
        faults = list(dict.fromkeys(step.reason or "" for step in tried if step.status == "rejected"))
        tried = [step for step in tried if step.status != "rejected"]
    lines = [f"{_line(step.content, 400)} ({_line(_fate(step), 200)})" for step in tried[-60:]]
    return _join(
        _section("Task", question.task),
        _section("What one step is", question.description),
        _section("Stages, one step each", _dashed(question.stages)),
        _section("Steps so far", _numbered(question.trail.steps)),
        _tool_results([*question.trail.tool_calls, *question.made]),
        _section("Already tried as the next step, so offer something else", _dashed(lines)),
        _section("Other tries failed because", _dashed([_line(fault, 200) for fault in faults[-60:]])),
        "If you need a fact that a tool can give, call the tool first." if has_tools else "",
        ask,
    )


def _fate(step: Tried) -> str:
    if step.reason:
        return step.reason
    if step.status == "solved":
        return "a solution that is already known"
    if step.score is not None:
        return f"rated {step.score:.1f}" + (f": {step.evaluation}" if step.evaluation else "")
    return "no solution found after it" if step.asked else "already offered"


def _judge(question: Judging) -> str:
    trails = question.trails
    paths = [
        _section(f"Candidate {i}{' (claims to be finished)' if trail.is_final else ''}", _path(trail))
        for i, trail in enumerate(trails, 1)
    ]
    if question.way == "vote":
        ask = "Choose the one most likely to end in a right answer."
    elif question.way == "batch":
        ask = "Rate each on its own: how likely is it to end in a right answer?"
    else:
        paths = [_section("Steps so far", _path(trails[0]))]
        ask = (
            "These steps claim to finish the task. Check every one, and rate whether the result is right and whole."
            if trails[0].is_final
            else "These steps are only a start. Rate whether they are sound and can still lead to a right answer."
        )
    return _join(
        _section("Task", question.task),
        _section("How to judge", question.criteria),
        _section("Criteria to mark", _dashed(question.rubric)),
        _section("Stages, one step each", _dashed(question.stages)),
        *paths,
        ask,
    )


def _answer(question: Answering | Restating) -> str:
    task = _section("Task", question.task)
    if isinstance(question, Restating):
        ask = "Put this answer into the function's fields, and change nothing of its substance."
        return _join(task, _section("Answer", question.text), ask)
    match question.trails:
        case []:
            return _join(task, "Answer the task.")
        case [trail]:
            ask = (
                "Write the answer to the task that these steps arrive at."
                if question.solved
                else "These steps may be unfinished or wrong. Keep what holds, do the rest, and answer the task."
            )
            return _join(task, _section("Steps so far", _path(trail)), ask)
    paths = [_section("Another solution" if i else "Best solution", _path(t)) for i, t in enumerate(question.trails)]
    ask = "Write one answer to the task. Follow the best solution, and take from the others what improves it."
    return _join(task, *paths, ask)


def _plan(question: Planning) -> str:
    ask = (
        f"Do not solve the task yet. Split it into as few ordered stages as it needs, {question.most} at most. "
        "Each stage will be written as one step, and the last must finish the task."
    )
    return _join(_section("Task", question.task), _section("What one step is", question.description), ask)


def _path(trail: Trail) -> str:
    return _join(_numbered(trail.steps), _tool_results(trail.tool_calls))


def _numbered(steps: Sequence[str]) -> str:
    return "\n".join(f"{i}. " + step.replace("\n", "\n   ") for i, step in enumerate(steps, 1)) or "(none yet)"


def _tool_results(calls: Sequence[ToolCall]) -> str:
    lines = [
        f"{call.name}({json.dumps(call.arguments, ensure_ascii=False)}) "
        f"{'failed' if call.failed else 'returned'}: {call.observation}"
        for call in calls
    ]
    return _section("Tool results", _dashed(lines))


def _line(text: str, width: int) -> str:
    line = _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], " ".join(text.split()))
    return line if len(line) <= width else line[: width - 1] + "…"


def _dashed(lines: Sequence[str]) -> str:
    return "\n".join("- " + line.replace("\n", "\n  | ") for line in lines)


def _section(title: str, body: str | None) -> str:
    return f"{title}:\n{body}" if body else ""


def _join(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def _object(**properties: Json) -> Json:
    required = [name for name, field in properties.items() if "default" not in field]
    return {"type": "object", "properties": properties, "required": required}


def _field(kind: str, description: str, **more: Any) -> Json:
    return {"type": kind, "description": description, **more}


def _proposal(count: int) -> tuple[str, Json]:
    step = _object(
        reason=_field("string", "Why this step, in a few words.", default=""),
        content=_field("string", "The step itself, with no numbering."),
        is_final=_field("boolean", "True if this step finishes the task.", default=False),
    )
    return "ProposeThoughts", _object(thoughts={"type": "array", "items": step, "maxItems": count})


def _judgement(question: Judging) -> tuple[str, Json]:
    count, share = len(question.trails), {"minimum": 0, "maximum": 1}
    if question.way == "vote":
        return "VoteForThought", _object(
            reasoning=_field("string", "Weigh the candidates against each other, briefly."),
            best_candidate=_field("integer", "The number of your choice.", minimum=1, maximum=count),
        )
    rating = {
        "dead_end": _field("boolean", "True only if nothing that follows could make this path succeed.", default=False)
    }
    if question.rubric:
        mark = _object(
            reasoning=_field("string", "One sentence."),
            score=_field("number", "From 0 (fails the criterion) to 1 (meets it fully).", **share),
        )
        rating["marks"] = _object(**dict.fromkeys(question.rubric, mark))
    else:
        rating["reasoning"] = _field("string", "Check the latest step and what can follow it, briefly.")
        scale = "From 0 (wrong or hopeless) through 0.5 (cannot tell) to 1 (surely right)."
        rating["score"] = _field("number", scale, **share)
    if question.way == "value":
        return "EvaluateThought", _object(**rating)
    each = _object(candidate={"type": "integer", "minimum": 1, "maximum": count}, **rating)
    return "EvaluateThoughts", _object(ratings={"type": "array", "items": each, "minItems": count, "maxItems": count})


def _stages(most: int) -> tuple[str, Json]:
    stages = _field("array", "What each step must do, in order.", items={"type": "string"}, minItems=1, maxItems=most)
    return "PlanStages", _object(stages=stages)


_FINAL_ANSWER = (
    "FinalAnswer",
    _object(answer=_field("string", "The whole answer, for a reader who has seen only the task.")),
)
