"""Programs, essays, files and votes, from real searches, in real Chromium."""

import random
import re
from dataclasses import replace
from importlib.resources import files

import pytest
from playwright.sync_api import expect

from tests.support.folders import put
from tests.support.searching import nodes, search
from tests.viewer import projects, searches
from tests.viewer.reading import highlighted, ids, pasted, selected, texts
from tests.viewer.searches import DRAFT, PROGRAMS
from tests.viewer.trees import Tree, with_text


@pytest.fixture(scope="module")
def code():
    return searches.refined_code()


def test_code_is_shown_once_with_its_lines(show, code):
    page = show(code)
    page.click("#node-1")
    block = page.locator("#panel-node .code pre")
    assert block.all_text_contents() == [DRAFT]
    expect(block).to_have_css("white-space", "pre")
    expect(block).to_have_css("font-family", re.compile("monospace"))
    page.keyboard.press("End")
    page.get_by_role("button", name="Whole").click()
    assert block.all_text_contents() == [code.answer]
    assert page.text_content("aside").count("def seconds") == 1


@pytest.mark.parametrize(
    ("text", "is_code"),
    [
        ("SELECT name FROM users WHERE id = 3", True),
        ("fn main() {\nprintln!();\n}", True),
        ("steps:\n  run: make", True),
        ("x = 3\nprint(x)", True),
        ("10 - 4 = 6 (left: 6 9 13)", False),
        ("Two points:\n  - one\n  - two", False),
        ("import duties rose, and\nclass sizes fell", False),
        ("    " + "An indented paragraph goes on. " * 9, False),
    ],
)
def test_code_is_told_from_prose(show, text, is_code):
    assert texts(show(with_text(text)), f"#panel-node .lead {'pre' if is_code else '.prose'}") == [text]


def test_copy_gives_the_whole_text(show):
    program = "\n".join([DRAFT] * 9)
    page = show(with_text(program))
    page.click("#panel-node .copy")
    expect(page.locator("#panel-node .copy")).to_have_text("Copied")
    assert pasted(page) == program
    page.click("#task", click_count=3)
    page.keyboard.press("ControlOrMeta+c")
    assert pasted(page).startswith("import re UNITS"), "any other selection is copied as it is"
    page.click("#answer", click_count=3)
    page.keyboard.press("ControlOrMeta+c")
    assert pasted(page) == program


def test_a_revision_shows_its_changes_its_cause_and_its_writer(show, code):
    page, best = show(code), code.best_node
    assert code.verified and len({node.generated_by for node in nodes(code)[1:]}) == 2
    assert texts(page, "#panel-node .removed, #panel-node .added") == [PROGRAMS[i].split("\n")[8] for i in (2, 3)]
    assert texts(page, "#panel-node .added ins") == [".lower()"]
    assert page.get_attribute("#panel-node .added", "data-number") == "9"
    assert texts(page, "#panel-node .revision .output") == [best.parent.feedback]
    assert f"Written by {best.generated_by}" in page.inner_text("#panel-node")
    page.press("#stage", "-")
    for node in nodes(code)[2:]:
        assert page.text_content(f"#node-{node.id} .by") == node.generated_by
    assert len({page.inner_text(f"#node-{node.id} .step") for node in nodes(code)[2:]}) == len(nodes(code)[2:])
    page.click("#panel-node .revision .copy")
    assert pasted(page) == code.answer
    while page.locator("button.note").count():
        page.locator("button.note").first.click()
    assert "\n".join(texts(page, "#panel-node .line:not(.removed)")) == code.answer
    page.press("#handle", "End")
    cause, changes = (part.bounding_box() for part in page.locator(".revision > .part").all())
    assert cause["y"] == changes["y"] and cause["x"] + cause["width"] < changes["x"]


def test_essays_that_differ_in_one_word_look_different(show):
    page = show(searches.refined_essay())
    assert texts(page, ".card ins") == ["finished", "over"]
    assert texts(page, "#panel-node .changes :is(del, ins)") == ["finished", "over"]
    assert page.text_content("#panel-node .changes").count("The council could") == 1
    assert "It ends on 'finished.'" in page.inner_text(".revision")
    page.fill("#find", "experiment is over")
    assert highlighted(page) == [["experiment is finishedover", True]]


def revised(show, *versions):
    tree = Tree()
    for parent, text in enumerate(versions):
        tree.add(parent, text, whole=True)
    return show(tree.result(len(versions)))


@pytest.mark.parametrize("fence", ["````", "~~~"])
def test_fenced_code_is_compared_by_line_and_the_prose_around_it_by_word(show, fence):
    text = f"Run this {{}}:\n\n{fence}sh\nmake clean\n```\n{{}}make all\n{fence}\n\nThat is all {{}}."
    page = revised(show, text.format("first", "", "there is"), text.format("now", "  ", "it takes"))
    assert texts(page, ".line:is(.removed, .added)") == ["make all", "  make all"]
    expect(page.locator(".line.added")).to_have_css("font-family", re.compile("monospace"))
    assert texts(page, ".worded ins") == ["now", "it takes"]


@pytest.mark.parametrize(("ends", "side"), [(("", "\n"), "del"), (("\n", ""), "ins")])
@pytest.mark.parametrize("text", [DRAFT, "A line of prose."], ids=["code", "prose"])
def test_a_change_of_the_last_newline_is_shown(show, text, ends, side):
    page = revised(show, *(text + end for end in ends))
    expect(page.locator(f"#panel-node .changes {side} .no-newline")).to_be_visible()


def test_siblings_that_differ_in_one_word_look_different(show):
    steps = [DRAFT.replace("/ 60", f"/ {word}") for word in ("60", "sixty", "MINUTE")]
    page = show(search(generator=lambda task, path: steps, evaluator=lambda task, path: 0.9, max_depth=1))
    assert texts(page, ".card ins") == ["sixty", "MINUTE"]
    page.click("#node-3")
    assert "Compared with #1" in page.text_content("#panel-node")


def test_the_comparison_is_exact_and_shortest(browser):
    def common(a, b):
        row = [0] * (len(b) + 1)
        for x in a:
            last, row = row, [0]
            for j, y in enumerate(b):
                row.append(last[j] + 1 if x == y else max(last[j + 1], row[j]))
        return row[-1]

    dice = random.Random(0)
    pairs = [[dice.choices("abc", k=dice.randrange(12)) for _ in "ab"] for _ in range(300)]
    pairs.append([["first", "last"], ["first", *map(str, range(1500)), "last"]])
    source = (files("swarms_tot.viewer") / "assets/diff.js").read_text("utf-8")
    with browser.new_page() as page:
        found = page.evaluate(f"pairs => {{ {source}; return pairs.map(([a, b]) => runs(a, b)) }}", pairs)
    for (a, b), runs in zip(pairs, found, strict=True):
        assert [[x for run in runs for x in run.get("same", run.get(side))] for side in ("removed", "added")] == [a, b]
        assert sum(len(run.get("same", ())) for run in runs) == common(a, b)


def test_a_branch_shows_its_files(show, tmp_path):
    result = searches.edited(tmp_path / "project")
    page = show(result)
    assert texts(page, "#panel-result .file summary") == ["NEWS.md+2 −0", "old.txt+0 −1", "src/durations.py+2 −2"]
    assert "-- stale" in texts(page, "#panel-result .removed")
    assert texts(page, ".card .by") == ["", "durations.py", "3 files"]
    page.click("#node-2")
    assert texts(page, "#panel-node .file summary")[-1] == "src/durations.py+1 −1"
    assert result.best_node.parent.feedback in page.text_content(".revision")
    page.get_by_role("button", name="Branch").click()
    assert texts(page, "#panel-node .file summary")[-1] == "src/durations.py+2 −2"
    page.click(".revision .copy")
    assert pasted(page) == result.diff
    page.fill("#find", "news.md")
    assert ids(page, ".card.match") == [2]


def test_files_and_writers_keep_their_names_as_text(show, tmp_path):
    names = ['<img src=x onerror=alert(1)> "é".txt', "a b/写.py", "back\u202etxt.py"]

    def write(task, steps, workdir):
        put(workdir, dict.fromkeys(names, b"</script>\n"))
        yield "Wrote them."

    write.__name__ = "</script><img src=x onerror=alert(2)>"
    (folder := tmp_path / "project").mkdir()
    page = show(search(search_algorithm="refine", generator=write, check_answer=lambda *_: True, workdir=folder))
    assert texts(page, "#panel-result .file summary .text") == [*names[:2], r"back\342\200\256txt.py"]
    page.click("#node-1")
    assert f"Written by {write.__name__}" in page.inner_text("#panel-node") and page.locator("img").count() == 0


def test_a_consensus_shows_its_votes_as_they_come(show):
    result = searches.voted()
    page = show(result)
    assert texts(page, "#overview .votes :is(.said, b)") == ["42", "5", "17", "2"]
    assert "Agreement 71%: 5 of 7 votes" in page.inner_text("#overview")
    assert "1 answer failed the check" in page.inner_text("#overview")
    assert "agreement71%" in page.text_content("#totals")
    assert "5 votes" in page.inner_text("#node-1") and "same as#1" in page.inner_text("#node-3").replace("\n", "")
    page.click("#overview [data-node='2']")
    assert selected(page) == 2
    page.fill("#time", "3")
    assert texts(page, "#overview .votes :is(.said, b)") == ["42", "2", "17", "1"]
    assert "agreement" not in page.text_content("#totals")
    page = show(result, viewport={"width": 390, "height": 780})
    expect(page.locator("#panel-result .votes")).to_be_in_viewport()


@pytest.mark.parametrize(
    ("direction", "told"), [("minimize", "Lowest objective so far655.5 at #5"), ("maximize", "Highest .*1,010 at #2")]
)
def test_the_chart_shows_the_best_so_far(show, direction, told):
    page = show(searches.optimised(direction))
    assert re.search(told + r", after \d calls", page.text_content("#overview"))
    assert page.get_attribute(".tries", "d").count("M") == 6
    box = page.locator(".plot").bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] * 0.8)
    assert selected(page) == 3
    page.fill("#time", "1")
    assert "940 at #1, after 1 call" in page.text_content("#overview")


def test_each_fields_agreement_is_shown_with_the_doubtful_first(show):
    page = show(projects.extracted(), viewport={"width": 390, "height": 780})
    assert texts(page, ".fields li") == [
        "total71%1204.5Also given: 1024.5 ×2",
        'currency86%"EUR"Also given: "USD" ×1',
        'vendor100%"Acme <b>Ltd</b>"',
    ]
    expect(page.locator(".fields")).to_be_in_viewport(ratio=1)
    assert "Read this answer" in page.inner_text(".verdict")


def test_a_field_is_found_under_its_alias(show):
    votes = {'{"totalDue": 1}': 3, '{"totalDue": 2}': 1}
    result = replace(searches.voted(), answer='{"totalDue": 1}', votes=votes, field_agreement={"total_due": 0.75})
    assert texts(show(result), ".fields li") == ["total_due75%1Also given: 2 ×1"]


def test_an_answer_that_is_a_diff_is_copied_as_it_stands(show):
    diff = "--- a/x\n+++ b/x\n@@ -1,2 +1,3 @@\n \f\r\n+new\r\n \r\n"
    page = revised(show, "None yet.", diff)
    page.click("#panel-node .copy")
    assert pasted(page) == diff


def test_an_unknown_cost_is_said_and_a_share_is_labelled(show, code):
    page = show(searches.refined_essay())
    assert "cost unknown" in page.inner_text("header") and "$" not in page.inner_text("body")
    page = show(code)
    page.click("#node-1")
    share = re.search(r"Share of the cost\s\$(\S+)", page.inner_text("#panel-node"))[1]
    assert float(share) == pytest.approx(nodes(code)[1].cost_usd, rel=0.01) != 0


def test_a_synthesis_opens_on_its_answer_and_its_branches(show):
    page = show(searches.synthesized())
    expect(page.locator("#panel-result .lead").get_by_text("Sell the car.")).to_be_in_viewport()
    assert texts(page, "#panel-result .lead pre") == ["leave = 8\n  arrive = 9"]
    assert [text.split(" … ")[0] for text in texts(page, "#panel-result .steps .prose")] == ["Go by train", "Go by bus"]
    page.click("header .copy")
    assert pasted(page) == searches.REPORT
