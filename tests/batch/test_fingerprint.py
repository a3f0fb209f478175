"""Which edits of the user's code count as a change of settings."""

import importlib.util
import itertools
import sys

import pytest

from swarms_tot.batch.fingerprint import differences, fingerprint_of
from swarms_tot.engine import Settings
from swarms_tot.testing import ScriptedModel
from swarms_tot.tools import MCPServer

CODE = """
import functools, time

LIMIT = 10
API_KEY = "first"
BEGAN = time.time()
UNUSED = 1

def is_short(answer):
    return len(answer) < LIMIT

def plain(task, answer):  # A remark.
    return is_short(answer) and bool(API_KEY and BEGAN)

@functools.lru_cache
def cached(task, answer):
    return is_short(answer)

class Judge:
    def __call__(self, task, answer):
        return is_short(answer)

def at_least(size, url):
    calls = int(time.time() * 1e6)
    def check(task, answer):
        nonlocal calls
        calls += 1
        return len(answer) >= size and bool(url)
    return check

def between(task, answer, least=0, most=99, api_key=""):
    return least < len(answer) < most

judge, made = Judge(), at_least(3, "http://one")
bound = functools.partial(between, least=5, api_key="first")
short, calls = lambda task, answer: answer in {"x", "y"} and is_short(answer), 30
exec("def typed(task, answer): return answer == 'yes'")
"""


@pytest.fixture
def fingerprint(tmp_path, monkeypatch):
    numbers = itertools.count()

    def of(code, name):
        path = tmp_path / f"{next(numbers)}.py"
        path.write_text(code)
        spec = importlib.util.spec_from_file_location("own", path)
        monkeypatch.setitem(sys.modules, "own", module := importlib.util.module_from_spec(spec))
        spec.loader.exec_module(module)
        return fingerprint_of(Settings(model=ScriptedModel(), check_answer=getattr(module, name)))

    return of


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        *((name, "LIMIT = 10", "LIMIT = 0") for name in ("plain", "cached", "judge", "short")),
        ("judge", "< LIMIT", "> LIMIT"),
        ("made", "at_least(3", "at_least(4"),
        ("bound", "least=5", "most=5"),
        ("short", '"y"', '"z"'),
        ("typed", "'yes'", "'no'"),
    ],
)
def test_an_edit_that_can_change_a_verdict_is_noticed(fingerprint, name, old, new):
    assert differences(fingerprint(CODE, name), fingerprint(CODE.replace(old, new), name)) == {"check_answer"}


@pytest.mark.parametrize("name", ["plain", "cached", "judge", "made", "bound", "short", "typed"])
def test_remarks_keys_addresses_clocks_and_neighbours_are_not(fingerprint, name):
    edited = "\n\n" + CODE
    for old, new in {
        "remark": "note",
        "first": "second",
        "//one": "//two",
        ", 30": ", 9",
        "D = 1": "D = 2",
    }.items():
        edited = edited.replace(old, new)
    assert fingerprint(CODE, name) == fingerprint(edited, name)


def test_a_server_of_tools_may_move():
    one, other = (Settings(model=ScriptedModel(), tools=[MCPServer(f"http://127.0.0.1:{n}/mcp")]) for n in (1, 2))
    assert fingerprint_of(one) == fingerprint_of(other)
