"""How paths, tool results and earlier tries are laid out in a prompt.

Only the steps of a path are numbered, and the rest is listed with dashes, so a path can be told from its notes.
"""

import difflib
import json
import re
from collections.abc import Sequence
from dataclasses import asdict

from swarms_tot.roles.questions import Findings, Tried
from swarms_tot.text import cut_in_the_middle, one_line
from swarms_tot.tree import Evidence, ToolCall
from swarms_tot.workdir.workspace import Project

TO_REVISE = "Version to revise"
SUMMARY = "Summary of the attempt that you go on from"
UNDER_REVIEW = "Answer to judge"

MAX_DRAFT_CHARS = 100_000
"""The version that is being revised has a high limit of its own, since what is left out cannot be kept."""
MAX_ATTEMPT_CHARS = 12_000
MAX_FEEDBACK_CHARS = 8_000
MAX_SHOWN_WHOLE = 4
"""Of the latest tries. Older ones are summed up in a line each."""
MAX_LINES = 60
MAX_OTHER_ATTEMPTS = 5
MAX_CHANGE_CHARS = 1_500

_TALLY = re.compile(r"^\d+ of \d+ tests passed\.$", re.MULTILINE)
"""It gives the score in better words."""
_SAME_AGAIN = "- The same answer again, which gains nothing. Give a different one."


def section(title: str, body: str | None) -> str:
    return f"{title}:\n{body}" if body else ""


def join(*parts: str | None) -> str:
    return "\n\n".join(filter(None, parts))


def numbered(steps: Sequence[str]) -> str:
    """Later lines of a step are indented, so that they do not pass for steps."""
    return "\n".join(f"{i}. " + step.replace("\n", "\n   ") for i, step in enumerate(steps, 1)) or "(none yet)"


def dashed(lines: Sequence[str]) -> str:
    return "\n".join("- " + line.replace("\n", "\n  | ") for line in lines)


def verbatim(text: str) -> str:
    """Character for character, in a fence that the text cannot close."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}\n{text}\n{fence}"


def tool_results(calls: Sequence[ToolCall], title: str = "Tool results") -> str:
    return section(title, dashed([f"{_called(call)}: {call.observation}" for call in calls]))


def work_so_far(calls: Sequence[ToolCall]) -> str:
    """What is kept of a conversation that filled the window: a line for each of its latest calls."""
    return dashed([f"{one_line(_called(call), 200)}: {_in_a_line(call.observation)}" for call in calls[-MAX_LINES:]])


def project(folder: Project, has_goal: bool) -> str:
    globs = "" if folder.only_tests else ", ".join(folder.protected)
    return join(
        section(
            "The project's files, before any edits", verbatim("\n".join(folder.files)) if folder.files else "None."
        ),
        section("The project's instructions, from AGENTS.md", folder.instructions and verbatim(folder.instructions)),
        globs and f"No attempt may change these protected paths: {globs}",
        section("When you finish, this command checks the files", folder.check and verbatim(folder.check)),
        "You may add tests, but the old ones, their runner and its settings must stay as they are. If the command "
        "fails when you finish, you are shown why and go on, so you need not run it just to be sure."
        * bool(folder.check),
        section("What it said before any edits", folder.failure),
        section(
            "The last number that this command prints is your value. Leave its own scripts as they are. It is run for "
            "you when you finish, and a gain must be greater than its noise",
            folder.measure and verbatim(folder.measure),
        ),
        "It passed before any edits, so it cannot show that the task is done. Keep it passing. If the task changes "
        "what the code does, add a test that this command runs, which fails without your change and passes with it."
        if folder.passes and not has_goal
        else "",
    )


def history(versions: Sequence[Tried]) -> str:
    values = ("Refused" if one.objective is None else f"Value {one.objective:.12g}" for one in versions)
    return dashed([f"{value}: {one.content}" for value, one in zip(values, versions, strict=True)])


def changes(title: str, snapshot: str | None, diff: str | None) -> str:
    """Nothing, in a search with no workdir."""
    return section(title, snapshot and (verbatim(diff) if diff else "No file is changed."))


def test_results(evidence: Evidence) -> str:
    groups = asdict(evidence.tests).items()
    named = [f"{kind.replace('_', ' ')}: {one_line(', '.join(names), 1000)}" for kind, names in groups if names]
    return dashed([evidence.reason, *named])


def tried(steps: Sequence[Tried], latest: int) -> str:
    """A line for each. Of the `latest`, those that were rejected are shown whole if a line cannot hold them."""
    steps = steps[-MAX_LINES:]
    rejected = [step for step in steps if step.status == "rejected"][-min(latest, MAX_SHOWN_WHOLE) :]
    entries = []
    for step in steps:
        text, outcome = step.answer or step.content, _outcome(step)
        outcome = f"it changed no file; {outcome}" if step.snapshot and not step.diff else outcome
        line = f"- {one_line(step.content, 400)} ({one_line(outcome, 200)})"
        if step in rejected and (step.diff or line != f"- {text} ({outcome})"):
            before = "" if text == step.content else f"{one_line(step.content, 400)}, which led to "
            line = f"- {before}this, which failed:\n{_with_feedback(step)}"
        entries.append(line)
    return "\n".join(entries)


def faults(steps: Sequence[Tried], latest: int) -> str:
    """Why they failed, without what they were."""
    reasons = list(dict.fromkeys(feedback(step) if step.status != "rejected" else step.reason or "" for step in steps))
    whole = reasons[-min(latest, MAX_SHOWN_WHOLE) :]
    shown = (
        cut_in_the_middle(reason, MAX_FEEDBACK_CHARS) if reason in whole else one_line(reason, 200)
        for reason in reasons[-MAX_LINES:]
    )
    return "\n".join(f"- {reason}" for reason in shown)


def failed_answer(failed: Tried) -> str:
    return section("An earlier answer, which was turned down", _with_feedback(failed))


def feedback(version: Tried) -> str:
    """All that was said of a whole answer."""
    refusal = version.reason if version.status != "merged" else None
    said = join(refusal, version.evaluation)
    return join(_standing(version), cut_in_the_middle(said, MAX_FEEDBACK_CHARS)) or "Nothing was said."


def outcomes(versions: Sequence[Tried]) -> str:
    """A line for each of the latest, which does not show the answer."""
    return dashed(list(dict.fromkeys(_in_a_line(feedback(version)) for version in versions[-MAX_OTHER_ATTEMPTS:])))


def revisions(draft: Tried | None, versions: Sequence[Tried]) -> str:
    """What each of the latest changed, and how it fared. The last one's feedback is whole."""
    entries = []
    for version in versions[-MAX_OTHER_ATTEMPTS:]:
        if version.snapshot or draft is None:
            lines = (version.diff or "").splitlines()
        else:
            before, after = (cut_in_the_middle(v.content, MAX_DRAFT_CHARS).splitlines() for v in (draft, version))
            lines = [line for line in list(difflib.unified_diff(before, after, n=0))[2:] if not line.startswith("@@")]
        last = version is versions[-1]
        change = cut_in_the_middle("\n".join(lines), MAX_ATTEMPT_CHARS if last else MAX_CHANGE_CHARS)
        fared = feedback(version) if last else _in_a_line(feedback(version))
        nothing = f"- One that changed no file.\n{fared}" if version.snapshot else _SAME_AGAIN
        entries.append(f"- This change:\n{verbatim(change)}\n{fared}" if lines else nothing)
    return "\n".join(dict.fromkeys(entries))


def critiques(branch: Findings) -> str:
    lines = []
    for one in branch.critiques:
        marks = [f"{name} {mark.score:.2f}: {mark.reason}" for name, mark in one.marks]
        said = cut_in_the_middle("\n".join(marks) or one.evaluation or "", MAX_FEEDBACK_CHARS)
        lines.append(f"Step {one.depth} scored {one.score:.2f} out of 1.\n{said}".strip())
    return dashed(lines)


def weighted(rubric: Sequence[tuple[str, float]]) -> str:
    return dashed([f"{name} (weight {weight:g})" for name, weight in rubric])


def _called(call: ToolCall) -> str:
    return f"{call.name}({json.dumps(call.arguments, ensure_ascii=False)}) {'failed' if call.failed else 'returned'}"


def _with_feedback(step: Tried) -> str:
    text = cut_in_the_middle(step.answer or step.content, MAX_ATTEMPT_CHARS)
    diff = step.diff and cut_in_the_middle(step.diff, MAX_ATTEMPT_CHARS)
    edits = "\nIt changed no file." if step.snapshot and not step.total_diff else ""
    edits = f"\nIts edits, made in another copy of the files:\n{verbatim(diff)}" if diff else edits
    return f"{verbatim(text)}{edits}\nFeedback:\n{feedback(step)}"


def _in_a_line(text: str) -> str:
    """Programs tend to give their verdict last."""
    return one_line(cut_in_the_middle(" ".join(text.split()), 300), 400)


def _standing(version: Tried) -> str:
    if version.objective is not None:
        return f"Its value is {version.objective:.12g}."
    if version.score is None or _TALLY.search(version.reason or ""):
        return ""
    return f"It scored {version.score:.2f} out of 1."


def _outcome(step: Tried) -> str:
    if step.reason:
        return step.reason
    if step.status == "solved":
        return "a solution that is already known"
    if step.score is not None:
        return f"rated {step.score:.1f}" + (f": {step.evaluation}" if step.evaluation else "")
    return "no solution found after it" if step.asked else "already offered"
