"""A result as the last line of a cell, in a real kernel."""

import os
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from playwright.sync_api import expect

from tests.viewer.reading import pasted
from tests.viewer.searches import PROGRAMS


# A module's fixture, so that the kernel has ended before the browser takes this thread's event loop.
@pytest.fixture(scope="module")
def output(tmp_path_factory):
    cell = nbformat.v4.new_code_cell("from tests.viewer.searches import refined_code\nrefined_code()")
    home = str(tmp_path_factory.mktemp("ipython"))
    client = NotebookClient(
        nbformat.v4.new_notebook(cells=[cell]), timeout=120, startup_timeout=120, kernel_name="python3"
    )
    notebook = client.execute(cwd=Path(__file__).parents[2], env={**os.environ, "IPYTHONDIR": home})
    (output,) = notebook.cells[0].outputs
    return output


def test_a_cell_shows_the_viewer_and_copy_works_in_its_frame(output, load):
    assert output.output_type == "execute_result"
    page = load(output.data["text/html"], viewport={"width": 1000, "height": 800})
    frame = page.frame_locator("iframe")
    expect(frame.locator(".card.verified")).to_be_in_viewport(ratio=0.99)
    expect(frame.locator("#panel-node .added")).to_contain_text("text.lower()")
    frame.locator("header .copy").click()
    assert pasted(page) == PROGRAMS[-1]
