import os

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.viewer.browser import find_chromium

PATIENCE_MS = 120_000
expect.set_options(timeout=PATIENCE_MS)


# Not for the whole run: while Playwright is up it holds this thread's event loop, which other tests need.
@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        path = find_chromium(playwright)
        if path is None:
            give_up = pytest.fail if os.environ.get("CI") else pytest.skip
            give_up("No Chromium: put one on PATH, set SWARMS_TOT_CHROMIUM or run `playwright install chromium`.")
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def load(browser, tmp_path):
    """Opens HTML from a file. Any request, dialog, script error or broken policy fails the test."""
    pages, trouble = [], []

    def load(html, **options):
        file = tmp_path / f"{len(pages)}.html"
        file.write_text(html, encoding="ascii")
        page = browser.new_page(**{"viewport": {"width": 1440, "height": 900}, **options})
        page.set_default_timeout(PATIENCE_MS)
        pages.append(page)
        page.trouble = trouble
        page.on("request", lambda request: request.url == file.as_uri() or trouble.append(request.url))
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(error.stack))
        page.goto(file.as_uri())
        return page

    yield load
    for page in pages:
        page.close()
    assert trouble == []


@pytest.fixture
def show(load):
    def show(result, **options):
        page = load(result.to_html(), **options)
        page.wait_for_selector(".card", state="attached")
        return page

    return show
