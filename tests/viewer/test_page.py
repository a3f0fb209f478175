"""The page, in real Chromium."""

import itertools
import json
import re
from pathlib import Path
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from swarms_tot.result import TreeOfThoughtsResult
from swarms_tot.viewer import to_html
from tests.viewer.reading import ids, press, selected
from tests.viewer.trees import HOSTILE, HOSTILE_SHOWN, Tree, bushy, chain, every_status, with_text


def boxes(page):
    return page.eval_on_selector_all(".card", "cards => cards.map(c => c.getBoundingClientRect().toJSON())")


def test_opens_on_the_best_path_and_tells_each_status_in_words(show):
    page = show(every_status())
    assert ids(page) == list(range(11))
    assert ids(page, ".card.best") == [0, 2, 7, 9]
    assert selected(page) == 9
    words = {1: "pruned", 3: "rejected", 5: "unscored", 8: "merged into #7", 9: "verified", 10: "unverified"}
    for id, word in words.items():
        assert re.search(rf"\b{word}\b", " ".join(page.inner_text(f"#node-{id} .top").split()))
    assert len({page.get_attribute(f"#node-{id} use", "href") for id in words}) == len(words)
    colour = "tag => getComputedStyle(tag).backgroundColor"
    assert len({page.eval_on_selector(f"#node-{id} .score", colour) for id in (1, 4, 7)}) == 3


def test_a_selected_node_shows_all_that_is_known_of_it(show):
    page = show(every_status())
    page.click("#node-2")
    text = page.inner_text("#panel-node")
    for fact in [
        *("Six is a factor of 24.", "A four is within reach", "progress", "0.90", "One factor is made."),
        *("calculate", "sum 10 - 4", "failed", "no page", str(2**63 + 1), "1,234", "$0.0042"),
    ]:
        assert fact in text
    page.click("#node-3")
    assert "9 + 10 is 19" in page.inner_text("#panel-node")
    page.click("#node-9")
    assert page.locator("#panel-node .steps .prose").all_inner_texts() == every_status().steps


def test_the_result_is_summed_up(show):
    page = show(every_status())
    for fact in ("Verified", "(10-4)*(13-9)", "4,321", "$0.0123", "3.2 s"):
        assert fact in page.inner_text("header")
    page.get_by_role("tab", name="Node").press("ArrowLeft")
    assert "generator\t9\t4,321\t$0.0123" in page.inner_text("#panel-result")
    assert "rate_limit" in page.inner_text("#panel-result")
    page.click("#panel-result [data-node='10']")
    assert selected(page) == 10


def test_a_merged_node_leads_to_its_original_and_back(show):
    page = show(every_status())
    page.click("#node-2 .fold")
    assert 7 not in ids(page)
    page.click("#node-8 .link")
    assert selected(page) == 7
    page.click("#panel-node .links button")
    assert selected(page) == 8
    assert press(page, "m") == [7]


def test_folding(show):
    page = show(every_status())
    page.click("#node-2 .fold")
    assert ids(page) == [0, 1, 2, 3, 4, 5, 8]
    assert page.get_attribute("#node-2", "aria-expanded") == "false"
    assert page.inner_text("#node-2 .fold") == "+2"
    page.click("#fold-best")
    assert ids(page) == [0, 1, 2, 3, 4, 5, 6, 7, 9, 10]
    page.click("#unfold")
    assert ids(page) == list(range(11))


def test_find_looks_in_every_field_and_unfolds_to_a_match(show):
    page = show(every_status())
    for query, found in {"FACTOR": [2], "no page": [2], "is 19": [3], "#4": [4], "(.*": []}.items():
        page.fill("#find", query)
        assert ids(page, ".card.match") == found
    page.fill("#find", "is:unscored")
    assert ids(page, ".card.match") == [3, 5, 8]
    page.click("#legend [value=pruned]")
    assert ids(page, ".card.match") == [1]
    page.click("#fold-best")
    page.fill("#find", "left: 4 6")
    assert (selected(page), page.inner_text("#found")) == (7, "1 of 2")
    assert press(page, "Enter", "Enter", "Shift+Enter", "Escape") == [8, 7, 8, 8]
    assert ids(page, ".card.faded") == []


def test_the_keyboard_reaches_everything(show):
    page = show(every_status())
    page.focus("#stage")
    keys = ["Home", "ArrowLeft", "ArrowRight", "ArrowRight", "ArrowDown", "ArrowDown", "ArrowLeft", "ArrowUp"]
    assert press(page, *keys) == [0, 0, 2, 7, 8, 8, 4, 3]
    assert press(page, "Home", "Enter") == ids(page) * 2
    assert press(page, "End") == [9]
    width = boxes(page)[0]["width"]
    press(page, "-")
    assert boxes(page)[0]["width"] == pytest.approx(width * 0.8, abs=0.1)
    page.keyboard.type("/pat")  # Letters that are commands outside the box.
    assert page.input_value("#find") == "pat"
    item = page.get_by_role("treeitem", name="4 * 6 = 24, verified, 1.00, on the best path", level=4)
    assert (item.get_attribute("aria-posinset"), item.get_attribute("aria-setsize")) == ("1", "2")


def test_a_replay_keeps_the_outcome_to_its_end(show):
    page = show(every_status())
    page.click("#fold-best")
    page.fill("#time", "4")
    assert (ids(page), selected(page)) == ([0, 1, 2, 3, 4], 4)
    assert ids(page, ".card.best, .card.pruned") == []
    assert ids(page, ".card.open") == [1, 2, 4]
    assert ids(page, ".card.rejected") == [3]
    told = page.locator("header, aside, footer").all_text_contents()
    assert not re.search(r"\(10-4\)|Verified", "".join(told))
    assert not page.is_visible("#legend [value=verified]")
    assert press(page, "]", "]", "]", "]") == [5, 6, 7, 8]
    assert ids(page, ".card.pruned, .card.merged") == [1, 8]
    page.fill("#time", "10")
    assert ids(page, ".card.best") == [0, 2, 7, 9]
    assert 8 not in ids(page), "the folds come back"


def test_play_runs_from_the_start_to_the_end(show):
    page = show(chain(3))
    page.clock.install(time=0)
    page.clock.pause_at(3600)
    page.get_by_role("button", name="Play the replay").click()
    assert ids(page) == [0]
    page.clock.run_for(500)
    assert (ids(page), page.inner_text("#outcome")) == ([0, 1], "Replay")
    page.clock.run_for(1000)
    assert page.get_attribute("#play", "aria-label") == "Play the replay"
    assert page.inner_text("#clock") == "4 of 4 nodes"


def test_the_theme_follows_the_system_until_it_is_switched(show):
    page = show(every_status(), color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(28, 31, 41)")
    page.get_by_role("button", name="Dark theme", pressed=True).click()
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")


def test_hostile_text_is_shown_as_text(show):
    page = show(with_text(HOSTILE))
    assert page.locator("img").count() == 0
    assert page.locator("script").count() == 2
    assert page.title().startswith("</script><img")
    assert page.text_content("#node-1 .step") == page.text_content("#task") == HOSTILE_SHOWN
    # Step, writer, reason, rationale, critique and state; two in the mark; five in the tool call.
    assert page.text_content("#panel-node").count(HOSTILE_SHOWN) == 13
    page.click("#tab-result")
    # Error, answer, vote, task and stage.
    assert page.text_content("#panel-result").count(HOSTILE_SHOWN) == 5
    page.click("#tab-transcript")
    assert page.text_content("#panel-transcript").count(HOSTILE_SHOWN) == 10 and page.locator("img").count() == 0


def test_the_policy_stops_any_script_but_our_own(load):
    page = load(every_status().to_html().replace("<body>", "<body><script>window.ran = true</script>"))
    page.wait_for_selector(".card")
    assert page.evaluate("window.ran") is None
    assert "Content Security Policy" in page.trouble.pop()


def test_in_a_notebook_it_is_sandboxed(load):
    page = load(f"<details><summary>Output</summary>{with_text(HOSTILE)._repr_html_()}</details>")
    page.click("summary")  # Notebooks often build an output before they show it.
    expect(page.frame_locator("iframe").locator("#node-1 .step")).to_have_text(HOSTILE_SHOWN)
    assert page.frames[1].evaluate("origin") == "null"


@pytest.mark.parametrize("width", [340, 800, 1440])
def test_long_and_chinese_text_stays_inside_the_page(show, width):
    text = "先把十减去四得到六。" * 500 + "x" * 5000
    page = show(with_text(text), viewport={"width": width, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == width
    page.click("#tab-node")
    assert page.text_content("#panel-node .lead") == text
    expect(page.locator("#node-1")).to_be_in_viewport(ratio=0.99)


def test_an_error_with_an_empty_tree(show):
    page = show(Tree().result(stop_reason="error", error="The key is missing."))
    assert "Error" in page.inner_text("#outcome")
    expect(page.locator("#panel-result").get_by_text("The key is missing.")).to_be_visible()
    assert page.is_disabled("#time")
    assert set(press(page, "ArrowRight", "ArrowDown", "End", "Enter", *"p[]nmba")) == {0}


def test_a_result_stored_by_the_first_release(show):
    stored = json.loads((Path(__file__).parents[1] / "samples/result-v1.json").read_text("utf-8"))
    for page in show(TreeOfThoughtsResult.from_dict(stored)), show(SimpleNamespace(to_html=lambda: to_html(stored))):
        assert (len(ids(page)), selected(page)) == (15, stored["best_node"])
        page.click("#tab-result")
        told = "".join(page.locator("header, aside, main").all_text_contents())
        assert stored["answer"] in told and "Best score so far" in told and not re.search("undefined|NaN|null", told)


def test_a_result_of_the_built_in_class(show):
    from swarms.agents import tree_of_thoughts as built_in

    root = built_in.ThoughtNode(content="", depth=0)
    for content, pruned in (("wrong", True), ("right", False)):
        root.children.append(built_in.ThoughtNode(content, 1, root, True, 1.0 - pruned, pruned=pruned))
    theirs = built_in.TreeOfThoughtsResult("task", "42", True, root.children[1], root, 1, 3, {})
    page = show(TreeOfThoughtsResult.from_dict(theirs.to_dict()))
    assert (ids(page, ".card.pruned"), ids(page, ".card.solved.best")) == ([1], [2])
    assert page.inner_text("#outcome") == "Solved, unverified"
    assert not re.search("undefined|NaN|null", "".join(page.locator("header, aside").all_text_contents()))


@pytest.mark.parametrize("depth", [300, 1100])
def test_a_deep_tree(show, depth):
    page = show(chain(depth))
    expect(page.locator(f"#node-{depth}")).to_be_in_viewport(ratio=0.99)
    page.click("#panel-node summary")
    expect(page.locator("#panel-node .steps li")).to_have_count(depth)
    page.click("#panel-node [data-node='1']")
    expect(page.locator("#node-1")).to_be_in_viewport(ratio=0.99)


def test_a_large_tree_draws_only_what_is_in_sight_and_no_cards_overlap(show):
    page = show(bushy(5000))
    page.click("#unfold")
    for id in (1, 777, 2500, 4998):
        page.fill("#find", f"thought {id}.")
        expect(page.locator(f"#node-{id}")).to_be_in_viewport(ratio=0.99)
        cards = boxes(page)
        assert 5 < len(cards) < 200
        for a, b in itertools.combinations(cards, 2):
            assert abs(a["x"] - b["x"]) > a["width"] or abs(a["y"] - b["y"]) > a["height"]
    page.click("#minimap", position={"x": 5, "y": 30})
    expect(page.locator("#node-4998")).not_to_be_in_viewport()


def test_a_wide_tree_draws_few_edges(show):
    tree = Tree()
    for number in range(2000):
        tree.add(0, f"way {number}")
    page = show(tree.result(1000))
    assert page.get_attribute("#edges-plain", "d").count("M") == len(ids(page)) < 40


def test_the_mouse_drags_and_zooms(show):
    page = show(chain(30))
    before = page.locator("#node-30").bounding_box()
    page.mouse.move(300, 200)
    page.mouse.down()
    page.mouse.move(400, 200, steps=4)
    page.mouse.up()
    assert page.locator("#node-30").bounding_box()["x"] == pytest.approx(before["x"] + 100, abs=2)
    page.keyboard.down("Control")
    page.mouse.wheel(0, 100)
    expect(page.locator("#plane")).not_to_have_attribute("style", re.compile(r"scale\(1\)"))
