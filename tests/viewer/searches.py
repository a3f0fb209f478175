"""Real searches, by scripted models or code, of the kinds that people open in the viewer."""

import json

from swarms_tot import Budget, Rating, Verdict
from swarms_tot.engine import Search, Settings
from swarms_tot.models import FunctionCall
from swarms_tot.testing import ScriptedModel
from swarms_tot.threads import run_sync
from swarms_tot.tools import file_tools
from tests.support.folders import put
from tests.support.searching import search

DRAFT = '''import re

UNITS = {"h": 3600, "m": 60, "s": 1}


def seconds(text):
    """How many seconds a duration such as "1h 30m" lasts."""
    total = 0
    parts = re.findall(r"(\\d)([hms])", text)
    for number, unit in parts:
        total = float(number) * UNITS[unit]
    return total


def minutes(text):
    """The same, in minutes."""
    return seconds(text) / 60'''
MENDS = [("total = float", "total += float"), (r"(\d)(", r"([\d.]+)("), (", text)", ", text.lower())")]
PROGRAMS = [DRAFT]
for old, new in MENDS:
    PROGRAMS.append(PROGRAMS[-1].replace(old, new))
CASES = {"5s": 5, "2h": 7200, "1h 5m": 3900, "2m 3s": 123, "45m": 2700, "1.5h": 5400, "2H": 7200}


def run_cases(task, answer):
    exec(answer, names := {})
    failed = [
        f"FAILED seconds({text!r})\n    AssertionError: {got:g} != {wanted}"
        for text, wanted in CASES.items()
        if (got := names["seconds"](text)) != wanted
    ]
    return not failed or Verdict.invalid("\n".join(failed), score=1 - len(failed) / len(CASES))


def named(name, **script):
    model = ScriptedModel(**script)
    model.name = name
    return model


def refined_code():
    """Two writers mend a program a line at a time. The first tries at its second fault go wrong."""
    slips = [PROGRAMS[1].replace(*slip) for slip in ((r"(\d)(", r"(\d\d)("), ("total = 0", "total = 1"))]

    def revise(path):
        if not path:
            return [DRAFT]
        version = PROGRAMS.index(path[0]) if path[0] in PROGRAMS else 1
        return [slips.pop(0) if version == 1 and slips else PROGRAMS[version + 1]]

    return search(
        'Write seconds(text), which reads a duration such as "1h 30m".',
        search_algorithm="refine",
        generator_model=[named(f"scripted-{letter}", propose=revise, price=(1, 4)) for letter in "ab"],
        check_answer=run_cases,
        breadth=2,
    )


ESSAY = (
    "Our town should close the high street to cars on Sundays. Traders fear for their takings, yet a trial would "
    "settle that at little cost.\n\nThe council could begin in spring, count the visitors, and publish what it finds. "
    "If trade falls, the barriers go back in the shed and the experiment is {}."
)


def refined_essay():
    """Three attempts that differ in their last word."""
    endings = {ESSAY.format(word): score for word, score in (("done", 0.5), ("finished", 0.7), ("over", 1.0))}
    drafts = list(endings)
    model = ScriptedModel(
        propose=lambda path: [drafts[drafts.index(path[0]) + 1] if path else drafts[0]],
        rate=lambda path: Rating(endings[path[0]], f"It ends on '{path[0].split()[-1]}' Find a firmer word."),
        price=None,
    )
    return search("Argue for a car-free Sunday.", search_algorithm="refine", model=model)


def optimised(direction="minimize", start=None):
    lengths = iter([940, 1010, 720, 815, 655.5, 700])
    return run_sync(
        Search(
            Settings(
                search_algorithm="refine",
                model=ScriptedModel(respond=lambda request: {"answer": f"A tour of {next(lengths)}"}),
                budget=Budget(calls=6),
                **{direction: lambda task, answer: (float(answer.split()[-1]), "Two of its legs cross.")},
            ),
            "Find a tour of the depots.",
            start=start,
        ).run()
    )


def voted(answers=("42", "17", "42.", "no idea", "17", "42", "42", "42"), **settings):
    model = ScriptedModel(
        respond=lambda request: {"reasoning": f"Working {request.sample}.", "answer": answers[request.sample]}
    )

    def is_number(task, answer):
        return answer[0].isdigit()

    return search("How many days?", search_algorithm="consensus", model=model, check_answer=is_number, **settings)


def edited(folder):
    """The first attempt mends one file, and its revision mends another and deletes a third."""
    put(folder, {"src/durations.py": f"{DRAFT}\n".encode(), "NEWS.md": b"# News\n", "old.txt": b"-- stale\n"})
    attempts = [
        [("edit_file", {"path": "src/durations.py", "old": old, "new": new}) for old, new in MENDS[:1]],
        [
            *(("edit_file", {"path": "src/durations.py", "old": old, "new": new}) for old, new in MENDS[1:]),
            ("write_file", {"path": "NEWS.md", "content": "# News\n\nDurations add up.\n"}),
            ("remove", {"path": "old.txt"}),
        ],
    ]
    replies = []
    for calls in attempts:
        replies += [*(FunctionCall(name, json.dumps(given)) for name, given in calls), {"answer": "Mended the parser."}]

    def remove(path: str, workdir):
        """Delete a file."""
        (workdir / path).unlink()

    return search(
        "Durations are parsed wrongly. Mend it.",
        search_algorithm="refine",
        model=ScriptedModel(respond=lambda request: replies.pop(0)),
        workdir=folder,
        tools=[*file_tools(), remove],
        max_tool_rounds=5,
        check_answer=lambda task, answer, workdir: run_cases(task, (workdir / "src/durations.py").read_text()),
    )


REPORT = "Take the train.\n\nIt is the quickest:\n\n```\nleave = 8\n  arrive = 9\n```\n\nSell the car."


def synthesized():
    scores = {"Go by train": 0.95, "Go by bus": 0.8, "Go by car": 0.2}
    model = ScriptedModel(
        propose=lambda steps: [f"Weigh its {what}" for what in ("cost", "time")] if steps else list(scores),
        rate=lambda steps: scores[steps[0]],
        answer=lambda steps: REPORT,
    )
    return search("How should I commute?", model=model, synthesize=True, max_depth=2)
