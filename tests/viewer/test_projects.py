"""The verdict on a change, its transcript, and two attempts side by side, in real Chromium."""

import random
import re
from dataclasses import replace
from importlib.resources import files
from itertools import cycle

import pytest
from playwright.sync_api import expect

from swarms_tot import CommandAgent, Rating, TreeOfThoughtsResult, checks
from swarms_tot.tree import ComparedTests
from swarms_tot.workdir import Changes
from swarms_tot.workdir.diffs import FILE, Change, Content
from tests.support.folders import Script, git, held, put
from tests.support.searching import search
from tests.viewer import projects
from tests.viewer.reading import highlighted, ids, pasted, press, selected, texts
from tests.viewer.trees import HOSTILE, HOSTILE_SHOWN

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
SIDES = "removed", "added"
FIXED, ADDED, BROKEN = (f"test_dates.Years.test_{name}" for name in ("1969", "turn_of_century", "2024"))


@pytest.fixture(scope="module")
def mended(tmp_path_factory):
    result = projects.mended(tmp_path_factory.mktemp("project"))
    return TreeOfThoughtsResult.from_dict(result.to_dict())


def tiles(page):
    return dict(zip(texts(page, ".tiles dt"), texts(page, ".tiles dd"), strict=True))


@pytest.mark.parametrize("options", [{}, PHONE], ids=["wide", "phone"])
def test_it_opens_on_the_verdict(show, mended, options):
    page = show(mended, **options)
    assert texts(page, ".verdict > *") == ["Verified", "Your own check passed this change.", mended.reason]
    cost = f"cost of 8 calls, {mended.usage['cached_tokens'] / mended.usage['input_tokens']:.0%} of input cached"
    assert tiles(page) == {"test fixed": "1", "test added": "1", "tests broken": "0", cost: f"${mended.cost_usd:.2f}"}
    assert texts(page, ".tests > *") == ["fixed", FIXED, "added", ADDED]
    assert texts(page, ".file summary") == ["dates.py+2 −1", "test_dates.py+3 −0"]
    for part in ".verdict", ".tiles", ".tests", ".file summary", "#tab-help":
        expect(page.locator(part).first).to_be_in_viewport(ratio=0.99)
    assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]
    page.keyboard.press("ArrowLeft")
    expect(page.locator(".verdict")).to_be_visible()


def test_a_verdict_claims_no_more_than_was_shown(show, mended):
    page = show(replace(mended, verified=False, solved=False, tests=ComparedTests(broken=[HOSTILE] * 20)))
    assert "Do not merge" in page.inner_text(".verdict") and tiles(page)["tests broken"] == "20"
    page.get_by_text("12 more tests").click()
    expect(page.locator(".tests code")).to_have_text([HOSTILE_SHOWN] * 20)
    page = show(replace(mended, verified=False, tests=ComparedTests()))
    assert "Read the diff" in page.inner_text(".verdict") and "tests broken" not in tiles(page)


def test_a_change_that_no_test_shows_has_the_judges_words(show, tmp_path):
    before = {"dates.py": projects.SOURCE.encode(), "test_dates.py": projects.TESTS.replace("1969)", "2069)").encode()}
    settings = {
        "check_answer": checks.command(projects.UNITTEST, sandbox=False),
        "evaluator": lambda task, steps: Rating(0.9, "Only a comment is new."),
    }
    page = show(
        projects.rewritten(tmp_path / "project", before, {"dates.py": before["dates.py"] + b"# Plain.\n"}, **settings)
    )
    assert texts(page, ".verdict h2, .feedback") == ["Solved, unverified", "Only a comment is new."]


def test_the_gain_over_the_baseline(show, tmp_path):
    settings = {"check_answer": None, "minimize": checks.measure("cat n", sandbox=False)}
    settings |= {"search_algorithm": "refine", "max_expansions": 2}
    result = projects.rewritten(tmp_path / "project", {"n": b"120\n"}, {"n": b"130\n"}, {"n": b"80\n"}, **settings)
    assert tiles(show(result))["gain over the baseline, 120 → 80"] == "33.3%"


def test_a_noisy_gain_is_the_one_in_the_reason(show, tmp_path):
    noise = cycle([0, 3, 1, 4, 2, 5, 1])
    settings = {"check_answer": None, "search_algorithm": "refine", "max_expansions": 1}
    settings["minimize"] = lambda task, answer, workdir: int((workdir / "n").read_text()) + next(noise)
    result = projects.rewritten(tmp_path / "project", {"n": b"120\n"}, {"n": b"80\n"}, **settings)
    gain, _ = tiles(show(TreeOfThoughtsResult.from_dict(result.to_dict() | {"reason": ""}))).values()
    assert "±" in gain and gain in result.reason


@pytest.mark.parametrize("rest", [b"", b"a line\n" * 80_000, b"\xe9\n"], ids=["short", "long", "packed"])
def test_a_secret_beside_the_winners_change_is_not_in_the_page(show, tmp_path, monkeypatch, rest):
    monkeypatch.setenv("BANK_TOKEN", key := "tok-1234567890abcdef")
    before = f"{key}\nold\n".encode()
    result = projects.rewritten(tmp_path / "project", {"a.cfg": before}, {"a.cfg": before + b"new\n" + rest})
    assert key in result.diff and not re.search(rf"{key}|literal \d", result.to_html())
    page = show(result)
    assert texts(page, ".line")[:3] == ["[hidden]", "old", "new"] and "would show a secret" in page.inner_text("aside")
    assert page.get_by_role("button", name="Copy diff").count() == 0


def test_the_transcript_has_all_that_led_to_the_winner_in_order(show, mended):
    page = show(mended)
    page.locator(".attempts li").last.get_by_text("Transcript").click()
    told = [
        *(mended.task, "Attempt #1", "I will see what fails first.", "python3 -S -m unittest", "exited with status 1"),
        *("2069 != 1969", "read_file", "Every year is put", "1900 + year", "Years are now counted", BROKEN),
        *("Feedback that #2 was given", mended.best_node.parent.feedback, "Attempt #2", "That broke 2024."),
        *("Ran 3 tests", mended.answer, mended.reason),
    ]
    assert re.search(".*".join(map(re.escape, told)), page.text_content("#panel-transcript"), re.DOTALL)
    page.get_by_text("read_file").click()
    expect(page.locator("#panel-transcript").get_by_text("as the bank's statements")).to_be_visible()
    page.click("#node-1")
    assert texts(page, ".attempt > summary b") == ["Attempt #1"]
    page.fill("#find", "ran 3 tests")
    assert page.is_visible("#panel-transcript") and highlighted(page) == [["Ran 3 tests", True]]


def test_only_the_shells_calls_are_shown_as_commands(show, mended):
    data = mended.to_dict()
    data["tree"]["children"][0]["tool_calls"][0]["name"] = "query"
    page = show(TreeOfThoughtsResult.from_dict(data))
    page.click("#tab-transcript")
    assert texts(page, ".tool summary")[0].startswith("querycommand ")
    assert texts(page, ".command, .tool .status") == ["python3 -S -m unittest"]


def test_an_agents_output_is_its_transcript(show, tmp_path):
    put(folder := tmp_path / "project", {"a.txt": b"a\n"})
    agent = CommandAgent("seq 1 9000; echo b > a.txt")
    page = show(search(search_algorithm="refine", generator=agent, workdir=folder, check_answer=lambda *_: True))
    expect(page.locator(".file")).to_be_in_viewport(ratio=0.99)
    page.click("#tab-transcript")
    assert [page.text_content("#panel-transcript").count(f"\n{number}\n") for number in (7, 4500)] == [1, 1]


def test_find_reaches_a_diffs_context_and_stays_on_the_verdict(show, mended):
    page = show(mended)
    page.fill("#find", "stands for")
    assert page.is_visible(".verdict") and highlighted(page) == [["stands for", True]]
    assert press(page, "Enter") == [1] and highlighted(page)[0] == ["stands for", True]


def test_two_attempts_are_compared_by_their_tests_and_their_files(show, mended):
    page = show(mended)
    page.click("#tab-compare")
    assert texts(page, ".pair .tests code") == [BROKEN, FIXED, FIXED, ADDED]
    assert texts(page, "#panel-compare .removed") == ["    return date(1900 + year, month, day)"]
    page.get_by_label("Compare to").select_option("1")
    assert selected(page) == 1 and texts(page, "#panel-compare .added") == ["    return date(1900 + year, month, day)"]
    page.click("#tab-node")
    page.click("#node-2", modifiers=["Shift"])
    assert "From #1 to #2" in page.text_content("#panel-compare")


def test_what_lies_between_two_diffs_turns_the_one_file_into_the_other(browser):
    dice, cases = random.Random(0), []
    for _ in range(200):
        base = [f"line {number}\n" for number in range(dice.randrange(40))]
        sides = [list(base), list(base)]
        for side in sides * dice.randrange(4):
            at = dice.randint(0, len(side))
            side[at : at + dice.randrange(3)] = dice.choices(["x\n", "y\r\n", "\n"], k=dice.randrange(3))
        cases.append(["".join(lines)[: dice.choice([None, None, -1])] for lines in (base, *sides)])

    def node(base, text):
        change = Change("f", Content(FILE, base.encode()), Content(FILE, text.encode()))
        return {"diff": Changes("", (change,)).patch}

    source = "\n".join(
        (files("swarms_tot.viewer") / f"assets/{name}.js").read_text("utf-8") for name in ("diff", "patch")
    )
    with browser.new_page() as page:
        pairs = [[node(base, a), node(base, b)] for base, a, b in cases]
        found = page.evaluate(f"pairs => {{ {source}; return pairs.map(filesBetween) }}", pairs)
    for (_, a, b), between in zip(cases, found, strict=True):
        lines, at = a.splitlines(keepends=True), 0
        for run in between[0]["runs"] if between else ():
            old, new = ([f"{x}\n".replace("\0\n", "") for x in run.get("same", run.get(side, ()))] for side in SIDES)
            at = run.get("line", at + 1) - 1
            assert lines[at : at + len(old)] == old
            lines[at : at + len(old)] = new
            at += len(new)
        assert "".join(lines) == b and bool(between) == (a != b)


BEFORE = {
    "dos.txt": b"one\r\ntwo\r\nthree\r\n",
    "ends.txt": b"page\n\x0c\nlast\n",
    "latin.txt": b"caf\xe9\nold\n",
    "gone.txt": b"stale\n",
    "unix.txt": b"a\n",
}
AWKWARD = {
    "dos.txt": b"one\r\n2\r\nthree\r\n",
    "ends.txt": b"page\n\x0c\nlast",
    "latin.txt": b"caf\xe9\nnew\n",
    "gone.txt": None,
    "unix.txt": b"a\r\n",
    "logo.png": bytes(range(256)),
    "run.sh": Script(b"echo \x1b[1m\n"),
    "long.txt": "".join(f"写 {number} </script>\n" for number in range(2000)).encode(),
}


def test_every_copied_or_saved_diff_goes_through_git_apply(show, tmp_path):
    ways = [AWKWARD, {**AWKWARD, "long.txt": AWKWARD["long.txt"] + b"end\n"}]
    (top := tmp_path / "top").mkdir()
    git(top, "init")
    page = show(projects.rewritten(top / "app", BEFORE, *ways))
    assert page.locator(".line").count() < 1000 and "GIT binary patch" not in page.inner_text("aside")
    shown = {name: page.locator(".file", has_text=name) for name in AWKWARD}
    assert texts(shown["latin.txt"], ".line") == ["caf\\xe9", "old", "new"]
    expect(shown["ends.txt"].locator(".added .no-newline")).to_be_visible()
    assert [shown[name].locator(".return").last.is_visible() for name in ("dos.txt", "unix.txt")] == [False, True]

    with page.expect_download() as saved:
        page.get_by_role("button", name="Save").click()
    patches = [(saved.value.path().read_bytes(), ways[1])]
    for place, way in ("#tab-result", ways[1]), ("#node-1", ways[0]), ("#node-2", ways[1]):
        page.click(place)
        page.get_by_role("button", name="Copy diff").click()
        patches.append((pasted(page).encode(), way))
    for number, (patch, way) in enumerate(patches):
        put(copy := tmp_path / f"copy-{number}", {f"app/{name}": data for name, data in BEFORE.items()})
        git(copy, "apply", feed=patch)
        assert held(copy / "app") == {name: data for name, data in way.items() if data}
    page.click("#tab-compare")
    assert texts(page, "#panel-compare :is(.file summary, .added)") == ["app/long.txt+1 −0", "end"]


def test_a_revisions_long_diff_is_shown_whole(show, tmp_path):
    ways = {"a.txt": b"first\n"}, {"long.txt": AWKWARD["long.txt"]}
    page = show(projects.rewritten(tmp_path / "project", {"a.txt": b"a\n"}, *ways, search_algorithm="refine"))
    page.click("#node-2")
    assert "It revises #1" in page.inner_text("#panel-node")
    assert texts(page, ".file summary") == ["long.txt+2,000 −0"]
    page.fill("#find", "写 1000 ")
    assert highlighted(page) == [["写 1000", True]]


def test_in_an_older_result_a_diff_that_was_cut_cannot_be_copied(show, tmp_path):
    long = {f"{name}.txt": AWKWARD["long.txt"] for name in "abc"}
    data = projects.rewritten(tmp_path / "project", BEFORE, long, {"dos.txt": b"\r\n"}, long | {"d": b"d"}).to_dict()
    for node in data["tree"]["children"]:
        del node["patch"], node["tests"]
    page = show(TreeOfThoughtsResult.from_dict({key: data[key] for key in data.keys() - {"reason", "tests", "method"}}))
    assert not re.search("undefined|NaN|null", page.inner_text("aside")) and ids(page) == [0, 1, 2, 3]
    assert "An earlier release stored this" in page.inner_text(".verdict")
    offered = []
    for id in 3, 2, 1:
        page.click(f"#node-{id}")
        offered.append(page.get_by_role("button", name="Copy diff").count())
    assert offered == [1, 1, 0]
    assert texts(page, ".file summary") == ["a.txt", "Further on"], "no count, which would be too low"
    assert re.search("characters left out.*Also changed: b.txt, c.txt", page.text_content(".revision"))
    page.click("#tab-compare")
    assert "What #1 changed" in page.text_content("#panel-compare")
