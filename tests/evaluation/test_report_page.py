import pytest
from playwright.sync_api import expect

from swarms_tot import evaluate
from swarms_tot.evaluation import trees
from tests.evaluation.test_evaluate import VOTING, model_that, slips_at_first, sums
from tests.viewer.conftest import browser, load  # noqa: F401

MARKUP = "</script></pre><img src=x onerror=alert(1)>\"'$style 写"


def page_of(folder, rows, answers=slips_at_first):
    evaluate(rows, model=model_that(answers), methods=VOTING, output=folder)
    return (folder / "report.html").read_text("ascii")


@pytest.mark.parametrize("width", [1280, 375])
def test_text_stays_text_and_each_tree_opens(load, tmp_path, width):  # noqa: F811
    rows = [{"id": f"{n}{MARKUP}", "task": f"What is {n} + {n}? {MARKUP}", "answer": MARKUP} for n in range(4)]
    html = page_of(tmp_path, rows, lambda n, request: f"Not {MARKUP}" if n % 2 and not request.sample else MARKUP)
    page = load(html, viewport={"width": width, "height": 800})
    assert page.locator("details").count() == page.locator(".point").count() == 2
    page.locator("summary").last.click()
    assert page.locator("details").last.inner_text().count(MARKUP) == 6 and page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate("figures.offsetWidth <= figures.parentElement.clientWidth")  # No figure is out of sight.
    for place, cards in enumerate((2, 6)):
        page.locator("details").last.get_by_role("button").nth(place).click()
        tree = page.frame_locator("iframe")
        tree.locator(".card").nth(cards - 1).wait_for(state="attached")
        assert f"What is 3 + 3? {MARKUP}" in tree.locator("body").text_content()
        if place:
            page.get_by_role("button", name="Close").click()
        else:
            tree.locator("#find").fill("what")
            page.keyboard.press("Escape")  # This one only ends the find.
            expect(tree.locator("#find")).to_be_empty()
            page.keyboard.press("Escape")
        expect(page.locator("dialog")).to_be_hidden()


def test_trees_share_the_viewer_and_stop_at_a_limit(tmp_path, monkeypatch):
    whole = page_of(tmp_path, sums(100))
    assert whole.count("data-tree=") == 100 and len(whole) < 150_000
    monkeypatch.setattr(trees, "MAX_CHARS", 1)
    cut = page_of(tmp_path, sums(100))
    assert (cut.count("data-tree="), cut.count("<details>")) == (2, 50) and "swarms-tot view" in cut
