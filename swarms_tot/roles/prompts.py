"""Puts a question into words. The functions that answer it are in `schemas.py`.

What does not change within a search comes first, so that providers' prompt caches hit.
"""

from collections.abc import Sequence
from typing import Any

from swarms_tot.roles import layout
from swarms_tot.roles.layout import dashed, join, numbered, section, tool_results, verbatim
from swarms_tot.roles.questions import (
    Answering,
    Attempting,
    Judging,
    Planning,
    Proposing,
    Question,
    Restating,
    Sampling,
    Synthesizing,
    Trail,
)
from swarms_tot.text import cut_in_the_middle

Shot = tuple[str, dict[str, Any]]
"""An example: a prompt, and the arguments that answer it."""

_IN_A_FOLDER = (
    "You work in your own copy of a project's folder, through the tools. Look at the files before you change them. "
    "Only a tool changes a file: code in your reply changes nothing. You may call several tools at once."
)
_THEN_SUM_UP = (
    "Make every change that is needed with the tools. When all are made, reply with a short summary of them or, "
    "if the task asks a question, with its answer."
)


def opening(question: Question) -> str:
    """What every prompt of a search begins with."""
    return section("Task", question.task)


def prompt_for(question: Question) -> str:
    match question:
        case Proposing():
            *shown, ask = _propose(question)
        case Judging():
            *shown, ask = _judge(question)
        case Answering():
            *shown, ask = _answer(question)
        case Synthesizing():
            *shown, ask = _synthesize(question)
        case Attempting():
            *shown, ask = _attempt(question)
        case Sampling():
            shown = []
            ask = "Work the task out step by step, and then give the answer. Copy any names and wording exactly."
            ask = "Do the task." if question.files else ask
        case Restating():
            shown = [section("Answer", question.text)]
            ask = "Put this answer into the function's fields, and change nothing of its substance."
        case Planning():
            shown = [section("What one step is", question.description)]
            ask = (
                f"Do not solve the task yet. Split it into as few ordered stages as it needs, {question.most} at most. "
                "Each stage will be written as one step, and the last must finish the task."
            )
            if question.for_synthesis:
                ask += (
                    " Several writers will each go through these stages alone, and their work will then be combined. "
                    "So have the first stage commit to one option or point of view, and the rest develop that one."
                )
    if question.files:
        step = "Make the step's changes with the tools, and then give a short summary of them as the step."
        return join(
            opening(question),
            _IN_A_FOLDER,
            *shown,
            section("Tool results from earlier tries", layout.work_so_far(question.known)),
            section("Your tool calls so far, oldest first", layout.work_so_far(question.made)),
            f"{ask} {step if isinstance(question, Proposing) else _THEN_SUM_UP}"
            if question.may_use_tools
            else "No more tools can be called. Reply now with a short summary of what you have changed or found.",
        )
    return join(
        opening(question),
        *shown,
        tool_results(question.known, "Tool results from earlier tries"),
        tool_results(question.made, "Your tool calls so far"),
        "If you need something that a tool can give or do, call the tool first." if question.may_use_tools else "",
        ask,
    )


def examples_for(question: Question) -> list[Shot]:
    shots: list[Shot] = []
    for example in question.examples:
        task, steps = example.task, example.steps
        if isinstance(question, Judging):
            way = "review" if question.way == "review" else "value"
            asked = Judging(task=task, way=way, trails=[Trail(steps)], rubric=question.rubric)  # type: ignore[arg-type]
            mark = {"reasoning": "A worked example.", "score": example.score}
            marks = {"marks": dict.fromkeys(question.rubric, mark)}
            shots.append((prompt_for(asked), marks if question.rubric else mark))
        elif isinstance(question, Proposing):
            for i, step in enumerate(steps):
                prompt = prompt_for(Proposing(task=task, trail=Trail(steps[:i]), count=1, max_depth=len(steps)))
                shots.append((prompt, {"thoughts": [{"content": step, "is_final": i + 1 == len(steps)}]}))
        else:
            reply = {"reasoning": "\n".join(steps[:-1]), "answer": steps[-1]}
            shots.append((prompt_for(type(question)(task=task)), reply))
    return shots


def _propose(question: Proposing) -> list[str]:
    number, depth = len(question.trail.steps) + 1, question.max_depth
    if question.count == 1:
        ask = f"Write step {number} of at most {depth}."
    else:
        ask = (
            f"Offer {question.count} alternatives for step {number} of at most {depth}, most promising first. "
            "They are rivals for this one step, not a sequence. Each must differ from the others in substance: "
            "another approach, choice or claim. Offer fewer rather than say one thing twice."
        )
    if question.for_synthesis:
        ask += (
            " Each first step is followed up on its own, and the answer will draw on them all, so commit to one "
            "option or point of view in each."
            if number == 1
            else " Keep to the option or point of view that the first step took: another writer will compare them."
        )
    if number >= depth and question.for_synthesis and number > 1:
        ask += " It is the last step, so finish the case for this one, with its evidence, costs and risks."
    elif number >= depth:
        ask += " It is the last step, so it must finish the task."
    if question.stages:
        ask += f"\nThis step: {question.stages[number - 1]}"
    tried, failed = question.tried, [question.failed] if question.failed else []
    hidden = []
    if question.samples:  # Samples are meant to be fresh draws, and small models copy a wrong step.
        hidden = [*failed, *(step for step in tried if step.status == "rejected")]
        tried, failed = [step for step in tried if step.status != "rejected"], []
    return [
        section("What one step is", question.description),
        section("Stages, one step each", dashed(question.stages)),
        section("Steps so far", _path(question.trail)),
        *map(layout.failed_answer, failed),
        section("Already tried as the next step, so offer something else", layout.tried(tried, question.count)),
        section("Other tries failed because", layout.faults(hidden, question.samples)),
        ask,
    ]


def _judge(question: Judging) -> list[str]:
    trail = question.trails[0]
    measure = "on each criterion" if question.rubric else "by how well it serves the task"
    paths = [
        section(f"Candidate {i}{' (claims to be finished)' if each.is_final else ''}", _path(each))
        for i, each in enumerate(question.trails, 1)
    ]
    if question.way == "vote":
        ask = "Choose the candidate that leads to the best answer. One with a mistake in it loses to one without."
    elif question.way == "batch":
        ask = f"Check each candidate, and rate it on its own, {measure}."
        if any(each.is_final for each in question.trails):
            ask += " Where one claims to be finished, mark down anything that it leaves out."
        if not all(each.is_final for each in question.trails):
            ask += " Where one is still under way, do not mark it down for what is still to come."
    elif question.way == "review":
        paths = [section(layout.UNDER_REVIEW, verbatim(trail.steps[-1])), tool_results(trail.tool_calls)]
        paths.append(layout.changes("What it really changed in the project's files", trail.snapshot, trail.diff))
        ask = (
            f"Check this answer against the task, and rate it {measure}. Wherever it falls short, say exactly what to "
            "change, since its writer will revise it from your words. Keep the top mark for what cannot be improved."
        )
    else:
        paths = [section("Steps so far", _path(trail))]
        if trail.is_final:
            aim = f"mark the result {measure}" if question.rubric else "rate whether the result is sound and whole"
            ask = f"These steps claim to finish the task. Check every one, and {aim}."
        else:
            aim = f"Mark them {measure}" if question.rubric else "Rate whether they are sound and can lead to success"
            ask = f"These steps are not finished, so do not mark them down for what is still to come. {aim}."
    return [
        section("How to judge", question.criteria),
        section("Criteria to mark", dashed(question.rubric)),
        section("Stages, one step each", dashed(question.stages)),
        *paths,
        ask,
    ]


def _answer(question: Answering) -> list[str]:
    trails, failed = question.trails, question.failed
    titles: Sequence[str] = ["Steps so far"]
    if not trails:
        ask = "Answer the task."
    elif len(trails) > 1:
        titles = ["Best solution", *["Another solution"] * (len(trails) - 1)]
        ask = "Write one answer to the task. Follow the best solution, and take from the others what improves it."
    elif question.solved:
        ask = "Write the answer to the task that these steps arrive at, in the form and at the length that it asks for."
    else:
        ask = "These steps may be unfinished or wrong. Keep what holds, do the rest, and answer the task."
    shown = [section(title, _path(trail)) for title, trail in zip(titles, trails, strict=False)]
    if failed:
        hidden = section("Other tries failed because", layout.faults([failed], 1))
        shown.append(hidden if question.hides_failed else layout.failed_answer(failed))
        ask += " Avoid the fault that was found in the earlier answer."
    return [*shown, ask]


def _synthesize(question: Synthesizing) -> list[str]:
    branches = []
    for i, branch in enumerate(question.branches, 1):
        title = f"Branch {i}{'' if branch.solved else ' (unfinished, or judged too weak)'}"
        branches += [
            section(title, _path(branch.trail)),
            section("What the judge said of it", layout.critiques(branch)),
        ]
    return [
        section("The answer will be judged by", join(question.criteria or "", layout.weighted(question.rubric))),
        *branches,
        "These branches were worked out apart, and the best comes first. Write one answer to the task, in the form and "
        "at the length that it asks for. Take the best of each, weigh them against each other where they disagree, and "
        "correct what the judge faulted. The reader has seen only the task, so do not speak of branches or marks.",
    ]


def _attempt(question: Attempting) -> list[str]:
    draft, earlier = question.draft, layout.outcomes(question.tried)
    goal = {"maximize": "Higher is better.", "minimize": "Lower is better.", None: ""}[question.goal]
    shown = [
        section("It will be judged by", join(question.criteria or "", dashed(question.rubric))),
        goal and f"A program gives each answer a value. {goal}",
    ]
    if draft is None and question.files:
        ask = "Do the task, in another way than the earlier attempts." if earlier else "Do the task."
        failed = layout.revisions(None, question.tried)
        return [*shown, section("Earlier attempts, whose edits are not in your files", failed), ask]
    if draft is None:
        ask = "Take a different approach from the most obvious one, and answer" if earlier else "Answer"
        return [*shown, section("How earlier answers fared", earlier), f"{ask} the task in full."]
    shown += [
        section(layout.TO_REVISE, verbatim(cut_in_the_middle(draft.content, layout.MAX_DRAFT_CHARS))),
        layout.changes("Its edits, which are already in your files", draft.snapshot, draft.total_diff),
        section("Feedback on it", layout.feedback(draft)),
    ]
    revisions = layout.revisions(draft, question.tried)
    if question.files:
        tried = section("Revisions of it that were already tried, whose edits are not in your files", revisions)
        return [*shown, tried, "Go on from this version's files: fix what is wrong, and keep what works."]
    return [
        *shown,
        section("Revisions of it that were already tried", revisions),
        "Improve this version: fix what is wrong with it, and keep what works. Give the whole new answer, "
        "not a list of changes.",
    ]


def _path(trail: Trail) -> str:
    edits = layout.changes("What these steps have changed in the project's files", trail.snapshot, trail.diff)
    return join(numbered(trail.steps), tool_results(trail.tool_calls), edits if trail.steps else "")
