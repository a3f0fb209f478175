"""Real searches in a real folder, by scripted models."""

import json
import sys

from pydantic import BaseModel

from swarms_tot import Verdict, checks, tools
from swarms_tot.models import FunctionCall, Reply
from swarms_tot.strategies import BestOf
from swarms_tot.testing import ScriptedModel
from swarms_tot.tree import Usage
from tests.support.folders import put
from tests.support.searching import search

SOURCE = '''"""Two-digit years, as the bank's statements have them."""

from datetime import date


def parse(text):
    """The date that "31/12/69" stands for."""
    day, month, year = map(int, text.split("/"))
    return date(2000 + year, month, day)
'''
TESTS = """import unittest

from dates import parse


class Years(unittest.TestCase):
    def test_2024(self):
        self.assertEqual(parse("01/03/24").year, 2024)

    def test_1969(self):
        self.assertEqual(parse("31/12/69").year, 1969)
"""
NEW_TEST = """
    def test_turn_of_century(self):
        self.assertEqual(parse("01/01/50").year, 1950)
"""
UNITTEST = [sys.executable, "-S", "-m", "unittest"]


def turn(said, name, **arguments):
    usage = Usage(4200, 180, cached_tokens=3400)
    return Reply(said, (FunctionCall(name, json.dumps(arguments)),), usage)


def mended(folder, **settings):
    """The first attempt mends one test and breaks another. Its revision mends both, and adds a third."""
    put(folder, {"dates.py": SOURCE.encode(), "test_dates.py": TESTS.encode(), ".gitignore": b"__pycache__\n"})
    pivot = "century = 1900 if year >= 50 else 2000\n    return date(century + year"
    replies = [
        turn("I will see what fails first.", "run_command", command="python3 -S -m unittest 2>&1 | tail -8; false"),
        turn("", "read_file", path="dates.py"),
        turn("Every year is put in the 2000s.", "edit_file", path="dates.py", old="2000 + year", new="1900 + year"),
        {"answer": "Years are now counted from 1900."},
        turn("That broke 2024.", "edit_file", path="dates.py", old="return date(1900 + year", new=pivot),
        turn("", "write_file", path="test_dates.py", content=TESTS + NEW_TEST),
        turn("Now all three should pass.", "run_command", command="python3 -S -m unittest"),
        {"answer": "Years from 50 on are in the 1900s, and earlier ones in the 2000s. A new test holds the boundary."},
    ]
    return search(
        "Dates before 1970 are parsed wrongly. Mend it.",
        search_algorithm="refine",
        model=ScriptedModel(respond=lambda request: replies.pop(0), price=(3, 15)),
        workdir=folder,
        tools=[*tools.file_tools(), tools.shell(sandbox=False)],
        check_answer=checks.command(UNITTEST, sandbox=False),
        **settings,
    )


def rewritten(folder, before, *attempts, **settings):
    """Independent attempts, each of which writes its files. Only the last passes."""
    folder.mkdir(parents=True, exist_ok=True)
    put(folder, before)
    left = list(enumerate(attempts, 1))

    def write(task, steps, workdir):
        number, files = left.pop(0)
        put(workdir, files)
        return f"Way {number}"

    def check(task, answer):
        return answer == f"Way {len(attempts)}" or Verdict.invalid("Not this way.")

    settings = {"search_algorithm": BestOf(len(attempts)), "max_workers": 1, "check_answer": check, **settings}
    return search("Rewrite it.", generator=write, workdir=folder, **settings)


class Invoice(BaseModel):
    vendor: str
    total: float
    currency: str


def extracted():
    """The samples agree on the vendor, and differ on the total twice and on the currency once."""
    samples = [
        (1204.5, "EUR"),
        (1024.5, "EUR"),
        (1204.5, "USD"),
        (1204.5, "EUR"),
        (1024.5, "EUR"),
        *[(1204.5, "EUR")] * 9,
    ]

    def respond(request):
        total, currency = samples[request.sample]
        return {"reasoning": "Read.", "vendor": "Acme <b>Ltd</b>", "total": total, "currency": currency}

    model = ScriptedModel(respond=respond, price=(1, 4))
    return search("Read the invoice.", search_algorithm="consensus", model=model, answer_schema=Invoice)
