"""A conversation in the plainer shapes that some models need."""

import json
from collections.abc import Iterable

from swarms_tot.errors import ModelError
from swarms_tot.models.base import Turn, text_of


def parts_of(content: str | list[Turn]) -> list[Turn]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def with_text(turn: Turn, more: str | list[Turn]) -> Turn:
    """The turn with more content at its end."""
    content = turn["content"]
    if isinstance(content, str) and isinstance(more, str):
        return turn | {"content": "\n\n".join(filter(None, [content, more]))}
    *parts, last = parts_of(content) or parts_of("")
    if isinstance(more, str) and last["type"] == "text":
        return turn | {"content": [*parts, last | {"text": f"{last['text']}\n\n{more}"}]}
    return turn | {"content": [*parts, last, *parts_of(more)]}


def without_tool_turns(turns: Iterable[Turn]) -> list[Turn]:
    """Calls as the JSON that `functions.instructions` asks for, and their results as the user's words."""
    plain: list[Turn] = []
    names: dict[str, str] = {}
    after_result = False
    for turn in turns:
        role, content = turn["role"], turn["content"]
        if calls := turn.get("tool_calls"):
            names |= {call["id"]: call["function"]["name"] for call in calls}
            content = "\n".join(filter(None, [text_of(content), *(_written(**call["function"]) for call in calls)]))
        if role == "tool":
            content = f"Result of {names.get(turn['tool_call_id'], 'the call')}:\n{text_of(content)}"
        if after_result and role in ("tool", "user"):
            plain[-1] = with_text(plain[-1], content)
        else:
            plain.append({"role": "user" if role == "tool" else role, "content": content})
        after_result = role == "tool" or (after_result and role == "user")
    return plain


def _written(name: str, arguments: str) -> str:
    return f'{{"name": {json.dumps(name)}, "arguments": {arguments or "{}"}}}'


def alternating(turns: Iterable[Turn], after_tools: str = "tool") -> list[Turn]:
    """One system turn, and then the user and the assistant by turns. Every word keeps its place.

    What the user says straight after a tool's result joins that result, unless `after_tools` is "user".
    """
    regular: list[Turn] = []
    for turn in turns:
        role, last = turn["role"], regular[-1]["role"] if regular else "system"
        if role == "system" and last != "system":
            role, turn = "user", {"role": "user", "content": f"<system>\n{text_of(turn['content'])}\n</system>"}
        if role == "assistant" and last == "system":
            regular.append({"role": "user", "content": "(The conversation begins.)"})
        joins = role == last != "tool" or (role, last, after_tools) == ("user", "tool", "tool")
        if joins and regular and "tool_calls" not in turn:
            regular[-1] = with_text(regular[-1], turn["content"])
        else:
            regular.append(turn)
    return regular


def attachments(turns: Iterable[Turn]) -> list[Turn]:
    """The parts that are not text."""
    return [part for turn in turns for part in parts_of(turn["content"]) if part["type"] != "text"]


def files_in(turns: Iterable[Turn]) -> list[Turn]:
    """The attachments that are not images."""
    return [part for part in attachments(turns) if part["type"] != "image_url"]


def refused_file(model: str, part: Turn, why: str = "") -> ModelError:
    file = part.get("file") or {}
    name = file.get("filename") or file.get("file_id") or f"of type {part['type']}"
    return ModelError(
        f"{model} cannot be sent the attachment {name}{why and f' ({why})'}. "
        "Put its text in the task, or use a model that reads such files."
    )
