"""What of a prompt is worth a provider's cache, which holds exact prefixes: tools, then system text, then turns."""

from collections.abc import Mapping
from typing import Any

from swarms_tot.models.base import TOKENS_PER_IMAGE, Function, Request, Turn, text_of
from swarms_tot.models.turns import attachments, parts_of

LEAST_TOKENS = 1024
"""Few models cache a shorter prefix."""


def shared_turns(request: Request) -> list[Turn]:
    """The start of the conversation, if the search will send it again and it is long enough to be cached."""
    if not request.results:
        return []
    *turns, task = request.messages[: request.task_turn + 1]
    turns.append(task | {"content": [*attachments([task]), *parts_of(text_of(task["content"])[: request.shared])]})
    return turns if _is_long(turns) else []


def _is_long(turns: list[Turn]) -> bool:
    size = sum(len(text_of(turn["content"]).encode(errors="replace")) for turn in turns)
    return size / 4 + len(attachments(turns)) * TOKENS_PER_IMAGE >= LEAST_TOKENS


def functions_for(request: Request, is_shared: bool) -> tuple[Function, ...]:
    """One list for the whole conversation and, where its start is shared, for all roles."""
    wanted = request.functions[0]
    is_listed = is_shared and any(result.name == wanted.name for result in request.results)
    return (*(request.results if is_listed else [wanted]), *request.tools)


def mark(turns: list[Turn], request: Request, config: Mapping[str, Any], is_shared: bool) -> list[Turn]:
    """The parts at which an entry should end, in order. If there are any, `turns`, a copy, is put in parts.

    An entry costs a quarter more to write, so it is left only where a later request can read it, or the user asks.
    """
    first, task = request.first_turn, request.task_turn
    is_asked, ends = config.get("asked"), set()
    if first and (is_asked or (request.results and _is_long(turns[:first]))):  # Searches of other tasks share these.
        ends |= {0, first - 1} if is_asked else {first - 1}
    if request.tools:  # This request leaves an entry at its end, and reads the one that the last request left.
        replies = [place for place in range(task + 1, len(turns)) if turns[place]["role"] == "assistant"]
        ends |= {len(turns) - 1, *(place - 1 for place in replies[-1:])}
    marked, in_parts = [], {}
    for place, turn in enumerate(turns):
        if not config.get("cache_system_prompt" if turn["role"] == "system" else "cache_messages", True):
            continue
        parts = [*parts_of(turn["content"])]
        if place == task and request.shared and (is_shared or is_asked) and parts[-1]["type"] == "text":
            text = parts[-1]["text"]
            cut = request.shared if text[request.shared :].strip() else len(text)
            parts[-1:] = [{"type": "text", "text": piece} for piece in (text[:cut], text[cut:]) if piece]
            marked.append(parts[-1 if cut == len(text) else -2])
        if place in ends and parts and not (marked and marked[-1] is parts[-1]):
            marked.append(parts[-1])
        in_parts[place] = parts if turn["content"] else ""
    for place, content in in_parts.items() if marked else ():
        turns[place]["content"] = content
    return marked
