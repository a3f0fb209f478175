import io
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console

from swarms_tot import Budget
from swarms_tot.engine import Search, Settings
from swarms_tot.events import NodeAdded, SearchStarted
from swarms_tot.models import FunctionCall
from swarms_tot.terminal import LiveTree, TerminalReviewer
from swarms_tot.terminal.formatting import spending
from swarms_tot.terminal.outline import Outline
from swarms_tot.testing import ScriptedModel
from swarms_tot.threads import run_sync
from swarms_tot.tree import Spend

HOSTILE = "[bold red]a[/x] :smile: \x1b]0;title\x07\x1b[2J"
SPELLED = r"[bold red]a[/x] :smile: \x1b]0;title\x07\x1b[2J"


def screen(terminal=True):
    size = {"width": 100, "height": 20}
    return Console(file=io.StringIO(), force_terminal=terminal, color_system=None, _environ={"TERM": "xterm"}, **size)


def node(number, parent, depth):
    return NodeAdded(number, parent, depth, f"node{number}.", "open", None, None, False)


@pytest.mark.parametrize("terminal", [True, False])
def test_a_search_is_shown_as_text_against_its_budget(terminal):
    view = LiveTree(screen(terminal))
    model = ScriptedModel(propose=lambda steps: [HOSTILE], price=(1, 1))
    settings = Settings(model=model, on_event=view, budget=Budget(calls=50, tokens=90_000, usd=2, seconds=60))
    run_sync(Search(settings, HOSTILE).run())
    shown = view.console.file.getvalue()
    assert shown.count(SPELLED) >= 3 and "\x1b]" not in shown and "\x1b[2J" not in shown
    assert all(part in shown for part in ("Solved, not verified (7/50 calls", "/90,000 tokens", "/$2", "/60 s"))
    assert ("└─✓ 0.90 " in shown) == ("\x1b" in shown) == terminal


@pytest.mark.parametrize(
    ("limit", "words"),
    [
        ({"budget": Budget(calls=4)}, "the limit on calls was reached (4/4 calls (2 to the model, 2 to tools)"),
        ({"budget": Budget(tokens=3000)}, "the limit on tokens was reached"),
        ({"budget": Budget(seconds=1), "max_expansions": 10**6}, "the limit on time was reached"),
        ({"max_expansions": 1}, "max_expansions was reached (3 calls (2 to the model, 1 to tools)"),
    ],
)
def test_the_limit_is_named_and_tool_calls_are_counted(limit, words):
    def look():
        """Look."""

    def respond(request):
        return FunctionCall("look", {}) if "budget" in limit or "look(" not in request.prompt else None

    view, model = LiveTree(screen(False)), ScriptedModel(respond=respond, price=None, latency=0.01)
    settings = {"search_algorithm": "refine", "check_answer": lambda *_: False, "max_tool_rounds": 100}
    run_sync(Search(Settings(model=model, tools=[look], on_event=view, **settings, **limit), "Go.").run())
    assert words in view.console.file.getvalue()


def test_no_cost_is_given_before_a_price_is_known():
    assert spending(Spend(calls=1), 6, Budget()) == "1 call, 0 tokens, 6.0 s"


def test_nothing_is_drawn_while_a_model_may_be_downloading():
    view = LiveTree(screen())
    view(SearchStarted("", "Task", "bfs", Budget()))
    assert not view.console.file.getvalue()


@given(st.lists(st.integers(0, 10**6), max_size=80), st.integers(3, 40), st.integers(30, 120))
def test_any_tree_fits_the_screen_and_shows_its_newest_node(choices, rows, width):
    outline, depths = Outline(), [0]
    for number, choice in enumerate(choices, 1):
        parent = number - 1 if choice % 2 else choice % number
        depths.append(depths[parent] + 1)
        outline.note(node(number, parent, depths[-1]))
    lines = [line.plain for line in outline.draw(screen(), rows, width)]
    assert len(lines) <= rows and len(set(lines)) == len(lines)
    assert not choices or any(f"node{len(choices)}." in line for line in lines)
    if len(choices) < rows and max(depths) <= width // 5:
        assert len(lines) == len(choices)


def test_what_is_left_out_is_counted():
    outline = Outline()
    for number in range(1, 5301):
        outline.note(node(number, min(number - 1, 300), min(number, 301)))
    lines = [line.plain for line in outline.draw(screen(), 24, 80)]
    assert lines[0] == "(285 steps above)" and lines[15].endswith("node300. (+4,992)")


def typing(*lines):
    left = list(lines)

    def read():
        if not left:
            raise EOFError
        return left.pop(0)

    return read


@pytest.mark.parametrize(
    ("typed", "score"),
    [
        (["0.8"], 0.8),
        (["0,3"], 0.3),
        ([" Y "], 1),
        (["n"], 0),
        ([""], None),
        (["2", "nan", "[/x]", "1"], 1),
        ([], None),
    ],
)
def test_the_reviewer_asks_until_it_understands(typed, score):
    view = LiveTree(screen())
    assert TerminalReviewer(view, read=typing(*typed))(HOSTILE, ["First", HOSTILE], 0.5) == score
    shown = view.console.file.getvalue()
    assert shown.count("Score from 0 to 1") == max(len(typed), 1) and shown.count(SPELLED) == 2


def test_no_question_follows_the_end_of_input(capsys):
    reviewer = TerminalReviewer(read=typing())
    assert [reviewer("Task", ["Step"], None) for _ in range(3)] == [None] * 3
    out, err = capsys.readouterr()
    assert not out and err.count("Score from") == 1


def test_one_question_at_a_time():
    keyboard = threading.Lock()

    def read():
        assert keyboard.acquire(blocking=False)
        time.sleep(0.005)
        keyboard.release()
        return "1"

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: TerminalReviewer(read=read)("Task", ["Step"], None), range(8))) == [1] * 8


@pytest.mark.parametrize("terminal", [True, False])
def test_votes_are_shown_as_text_while_they_come_and_at_the_end(terminal):
    view = LiveTree(screen(terminal))

    def watch(event):
        view(event)
        if view._live:
            view._live.refresh()

    model = ScriptedModel(propose=lambda steps: ["[/x]\x1b[2J", "b", "c", "d", "[/x]\x1b[2J"])
    run_sync(Search(Settings(model=model, search_algorithm="consensus", max_expansions=7, on_event=watch), "Go.").run())
    shown = view.console.file.getvalue()
    assert r'Agreement 50% of 2 votes: 1 for "[/x]\x1b[2J", 1 for "b"' in shown and "\x1b[2J" not in shown
    closing = shown.splitlines()[-1]
    assert "Unsolved: no answer was far enough ahead (7 calls" in closing
    assert closing.endswith(r'Agreement 43% of 7 votes: 3 for "[/x]\x1b[2J", 2 for "b", 1 for "c", 1 other answer')


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        ("42", "Method: consensus. Agreement 100%"),
        ("I don't know", "Method: one_call. The model said that it could not"),
    ],
)
def test_auto_says_what_it_ran(answer, said):
    view, model = LiveTree(screen(False)), ScriptedModel(answer=lambda steps: answer)
    run_sync(Search(Settings(model=model, search_algorithm="auto", on_event=view), "Go.").run())
    assert said in view.console.file.getvalue().splitlines()[-1]


def test_an_objective_is_shown_in_place_of_a_score():
    view = LiveTree(screen())
    settings = {"search_algorithm": "refine", "minimize": lambda task, answer: 106.5, "max_expansions": 1}
    run_sync(Search(Settings(model=ScriptedModel(), on_event=view, **settings), "Plan.").run())
    assert "✓ 106.5 Draft 1" in view.console.file.getvalue()
