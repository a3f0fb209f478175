"""Mends a small project with a seeded bug. Each attempt edits its own copy, and pytest checks it there.

The model's code runs in a sandbox. It needs git and pytest.
"""

import tempfile
from pathlib import Path

from choice import MODEL

from swarms_tot import Budget, TreeOfThoughts, checks, tools

PROJECT = {
    "years.py": """\
def is_leap(year):
    return year % 4 == 0 and year % 100 != 0


def days_between(first, last):
    return sum(365 + is_leap(year) for year in range(first, last))
""",
    "test_years.py": """\
from years import days_between


def test_a_century():
    assert days_between(1801, 1901) == 36524


def test_four_centuries():
    assert days_between(1601, 2001) == 146097
""",
}

with tempfile.TemporaryDirectory() as folder:
    for name, text in PROJECT.items():
        Path(folder, name).write_text(text)
    agent = TreeOfThoughts(
        model_name=MODEL,
        search_algorithm="refine",
        workdir=folder,
        tools=tools.file_tools(),
        max_tool_rounds=15,
        check_answer=checks.command("pytest -q"),
        budget=Budget(calls=60),
    )
    result = agent.search("test_four_centuries fails. Mend the code.")
    print(f"{result.answer} (verified: {result.verified})\n{result.diff}")
    if result.solved:
        print("Wrote", *result.apply())
