"""Find, the replay, the keys and the panel's handle, as they work together."""

import pytest
from playwright.sync_api import expect

from tests.viewer import searches
from tests.viewer.reading import highlighted, ids, press, selected
from tests.viewer.trees import Tree, bushy, chain, every_status

PHONE = {"viewport": {"width": 390, "height": 780}, "has_touch": True, "is_mobile": True}


def panel(page):
    return page.locator("aside").bounding_box()


def test_the_panel_resizes_by_mouse_and_keys(show):
    page = show(every_status())
    first = panel(page)
    page.mouse.move(first["x"], 400)
    page.mouse.down()
    page.mouse.move(first["x"] - 300, 420, steps=3)
    page.mouse.up()
    page.mouse.move(100, 400)
    assert panel(page)["width"] == pytest.approx(first["width"] + 300, abs=2)
    page.focus("#handle")
    assert press(page, "ArrowRight") == [9]
    assert panel(page)["width"] == pytest.approx(first["width"] + 260, abs=2)
    expect(page.locator("#node-9")).to_be_in_viewport(ratio=0.99)
    press(page, "Home")
    assert panel(page)["width"] == pytest.approx(260, abs=1)
    press(page, "End")
    assert panel(page)["x"] == pytest.approx(260, abs=1)
    for button in page.locator("#tools :is(button, input):visible").all():
        assert (box := button.bounding_box())["x"] + box["width"] < panel(page)["x"]


def test_on_a_phone_a_tap_shows_the_details_and_a_finger_resizes_them(show):
    page = show(every_status(), **PHONE)
    page.tap("#node-10")
    expect(page.locator("#panel-node").get_by_text("Node 10")).to_be_in_viewport(ratio=1)
    expect(page.locator("#panel-node .lead")).to_be_in_viewport(ratio=1)
    expect(page.locator("#node-10")).to_be_in_viewport(ratio=0.99)
    assert page.evaluate("[document.documentElement.scrollWidth, document.documentElement.scrollHeight]") == [390, 780]
    first, finger = panel(page), page.context.new_cdp_session(page)
    for kind, rises in ("touchStart", [0]), ("touchMove", [40]), ("touchMove", [80]), ("touchEnd", []):
        points = [{"x": 195, "y": first["y"] + 10 - rise} for rise in rises]
        finger.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    assert panel(page)["height"] == pytest.approx(first["height"] + 80, abs=2)


def test_a_replay_steps_by_button_and_keeps_solutions_to_its_end(show):
    page = show(every_status())
    page.get_by_role("button", name="One node back").click()
    assert (selected(page), page.inner_text("#clock")) == (9, "10 of 11 nodes")
    assert "verified" not in page.inner_text("body").lower() and "(10-4)" not in page.inner_text("body")
    page.fill("#find", "is:verified")
    assert ids(page, ".card.match") == []
    page.get_by_role("button", name="One node on").click()
    assert ids(page, ".card.verified.match") == [9]


def test_a_replay_of_refine_shows_each_rejection_at_once_and_best_path_ends_it(show):
    result = searches.refined_code()
    page = show(result)
    for time in range(1, result.best_node.id):
        page.fill("#time", str(time))
        assert ids(page, ".card.open, .card.expanded") == [] and time in ids(page, ".card.rejected")
    for leave in (lambda: page.click("#fold-best"), lambda: page.press("#stage", "End")):
        page.fill("#time", "2")
        leave()
        assert [selected(page)] == ids(page, ".card.verified") == [result.best_node.id]


def test_find_reaches_an_answer_that_is_in_no_node(show):
    page = show(searches.synthesized())
    page.click("#node-1")
    page.fill("#find", "sell the car")
    assert (page.inner_text("#found"), highlighted(page)) == ("1 of 1", [["Sell the car", True]])
    page.fill("#time", "2")
    assert page.inner_text("#found") == "No match"


def test_a_replay_leaves_the_selection_to_a_reader_who_types(show):
    page = show(chain(6))
    page.clock.install(time=0)
    page.clock.pause_at(3600)
    page.click("#play")
    page.clock.run_for(1000)
    assert selected(page) == 2
    page.type("#find", "step 1")
    page.clock.run_for(900)
    assert (selected(page), page.inner_text("#clock")) == (1, "5 of 7 nodes")
    page.click("#tab-result")
    page.clock.run_for(2000)
    assert (selected(page), page.inner_text("#clock")) == (1, "7 of 7 nodes")
    expect(page.locator("#panel-result")).to_be_visible()


@pytest.mark.parametrize("options", [{}, PHONE], ids=["wide", "phone"])
def test_find_highlights_its_match_and_scrolls_to_it(show, options):
    tree = Tree()
    tree.add(0, "def f():\n" + "    pass\n" * 300 + f"    x = {'1 + ' * 80}Needle(2)\n" + "    pass\n" * 50)
    page = show(tree.result(tree.add(0, "Another way")), **options)
    page.fill("#find", "needle(2")
    assert highlighted(page) == highlighted(page, "in-cards") == [["Needle(2", True]]
    page.press("#find", "Escape")
    assert highlighted(page) == highlighted(page, "in-cards") == []


def test_find_shows_a_line_that_a_revision_folds(show):
    page = show(searches.refined_code())
    page.fill("#find", "import re")
    page.press("#find", "Enter")
    assert page.is_visible(".changes") and highlighted(page) == [["import re", True]]


def test_find_by_status(show):
    page = show(every_status())
    for query, found in {"is:unverified": [10], "is:solved": [9, 10], "IS:best": [0, 2, 7, 9], "is:other": []}.items():
        page.fill("#find", query)
        assert ids(page, ".card.match") == found
    page.click("#legend [value=solved]")
    assert (page.input_value("#find"), selected(page)) == ("is:unverified", 10)


def test_an_id_that_is_not_there_leaves_the_view_as_it_was(show):
    page = show(bushy(1200))
    before = ids(page)
    page.type("#find", "#999")
    assert selected(page) == 999
    page.keyboard.type("99")
    assert (selected(page), page.inner_text("#found")) == (1199, "No match")
    assert 999 not in ids(page) and len(set(before) & set(ids(page))) > 1
    expect(page.locator("#node-1199")).to_be_in_viewport()


def test_best_path_ends_a_find(show):
    page = show(every_status())
    page.fill("#find", "is:rejected")
    page.click("#fold-best")
    assert (selected(page), ids(page, ".card.faded"), page.input_value("#find")) == (9, [], "")


def test_the_arrows_move_in_the_tree_after_a_click_on_any_button_but_the_panels(show):
    page = show(every_status())
    for button in ("#unfold", "#fold-best", "#zoom-in", "#theme", "#tab-node", "header .copy"):
        page.click(button)
        assert press(page, "ArrowLeft", "ArrowRight") == [7, 9], button
    page.click("#panel-node .copy")
    assert press(page, "ArrowLeft", "ArrowUp", "Home") == [9, 9, 9]
    page.press("#theme", "Enter")
    assert page.get_attribute("#theme", "aria-pressed") == "false", "Enter is still the button's"
