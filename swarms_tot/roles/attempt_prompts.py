"""The parts of a prompt that asks for a whole answer: a fresh one, or a revision."""

from swarms_tot.roles import formatting
from swarms_tot.roles.formatting import dashed, join, section, verbatim
from swarms_tot.roles.questions import Attempting, Tried
from swarms_tot.text import cut_in_the_middle


def attempt(question: Attempting) -> list[str]:
    judged = section("It will be judged by", join(question.criteria, dashed(question.rubric)))
    return [
        judged,
        *aim_of(question),
        *(revision(question, question.draft) if question.draft else _fresh_start(question)),
    ]


def aim_of(question: Attempting) -> list[str]:
    if not question.goal:
        return []
    better = "Higher" if question.goal == "maximize" else "Lower"
    best = question.record if question.baseline is None or _has_gained(question) else question.baseline
    record = "" if best is None else f" The best so far, which is to be beaten: {best:.12g}."
    record += f" At the start it was {question.baseline:.12g}." if _has_gained(question) else ""
    return [
        f"A program gives each answer a value. {better} is better.{record}",
        section("Answers that were already tried, oldest first", formatting.history(question.history)),
    ]


def _has_gained(question: Attempting) -> bool:
    record, start = question.record, question.baseline
    return not (record is None or start is None) and (record > start if question.goal == "maximize" else record < start)


def _fresh_start(question: Attempting) -> list[str]:
    if question.files:
        ask = "Do the task, in another way than the earlier attempts." if question.tried else "Do the task."
        return [
            section("Earlier attempts, whose edits are not in your files", formatting.revisions(None, question.tried)),
            ask,
        ]
    listed = {version.content for version in question.history if version.objective is not None}
    others = [version for version in question.tried if version.content not in listed]
    ask = "Answer the task, in the form and at the length that it asks for."
    if question.record is not None:
        ask = "Start afresh, with another approach, and find an answer with a better value than any so far."
    elif question.tried:
        ask = "Take a different approach from the most obvious one, and answer the whole task."
    return [section("How earlier answers fared", formatting.outcomes(others)), ask]


def revision(question: Attempting, draft: Tried) -> list[str]:
    content = verbatim(cut_in_the_middle(draft.content, formatting.MAX_DRAFT_CHARS))
    feedback, revisions = formatting.feedback(draft), formatting.revisions(draft, question.tried)
    last = "The last attempt" if question.repeats == 1 else f"The last {question.repeats} attempts"
    aim = "fix what is wrong, and keep what works"
    if draft.objective is not None:
        aim = "find a change that gives a better value than any so far"
        if question.files and _has_gained(question):
            aim += ", or, if you see no large gain left, finish at once with no edit"
    if question.files:
        return [
            section(formatting.SUMMARY, content),
            section(
                "The edits so far, which are already in your files", draft.total_diff and verbatim(draft.total_diff)
            ),
            f"{last} changed no file. A summary changes nothing: only a tool call does." if question.repeats else "",
            section("Feedback", feedback),
            section("Revisions that were already tried, whose edits are not in your files", revisions),
            f"Go on from the files as they are: {aim}.",
        ]
    return [
        section(formatting.TO_REVISE, content),
        section("Feedback on it", feedback),
        f"{last} gave this same version back. Write a different one." if question.repeats else "",
        section("Revisions of it that were already tried", revisions),
        f"Improve this version: {aim}. Give the whole new answer, not a list of changes.",
    ]
