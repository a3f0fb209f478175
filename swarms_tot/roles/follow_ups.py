"""What a model is told after the first turn of a conversation."""

from collections.abc import Sequence
from dataclasses import replace

from swarms_tot.models.base import TOOL_ERROR, Request, text_of
from swarms_tot.roles.attempt_prompts import aim_of, revision
from swarms_tot.roles.formatting import join, section, tool_results
from swarms_tot.roles.prompts import ending
from swarms_tot.roles.questions import Attempting, Question
from swarms_tot.text import cut_in_the_middle
from swarms_tot.tree import ToolCall

TAKEN = "Taken."
ANSWERED_TOO_SOON = "It was not taken, as you had not seen your other calls' results. Call it again when you are ready."


def tool_result(call: ToolCall | None, most: int) -> str:
    """None for a call that was not run."""
    if call is None:
        return f"Not run: a round takes {most} calls at most, and none once the files cannot be kept."
    return TOOL_ERROR + call.observation if call.failed else call.observation or "(no output)"


def rounds_note(question: Question, left: int, rounds: int, function: str) -> str:
    """What a model is told when so many of its rounds of tools are left, if anything."""
    if left in (3, 10) and left < rounds / 2:
        return f"{left} rounds of tool calls are left. Put what matters most first, and leave your work whole."
    if left or not rounds:
        return "This is your last round of tool calls." if left == 1 else ""
    how = "a short summary of what you have changed or found" if question.files else "what you have"
    return f"No more tools can be called. Call {function} now, with {how}."


def going_on(question: Attempting, function: str) -> str:
    """What asks for a revision in the conversation that gave the version, where the model has seen all the rest."""
    assert question.draft
    anew = "You have all your rounds of tools again."
    if question.files:
        anew += " Your edits are still in the files, uncommitted, unless told otherwise above. Ignored files are gone."
    *shown, ask = revision(question, replace(question.draft, total_diff=None))
    return join(*aim_of(question), *shown, anew, ask + ending(question, function))


def carried_over(full: Request, unseen: Sequence[ToolCall]) -> str:
    """What the model last wrote, and the results that it never saw, in a small share of the window that it filled."""
    turns = full.messages[full.task_turn + 1 : -len(unseen) or None]
    room = sum(len(text_of(turn["content"])) for turn in turns) // 10
    notes = join(*(text_of(turn["content"]) for turn in turns if turn["role"] == "assistant"))
    parts = section("What you last wrote", notes[-room:]), tool_results(unseen, "The results of your last calls")
    return join(parts[0], cut_in_the_middle(parts[1], room)) if room >= 100 else ""
