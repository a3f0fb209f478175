"""What the exports hold, with no browser."""

import html
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarms_tot.errors import FormatError, SettingsError
from swarms_tot.text import one_line, printable
from swarms_tot.viewer import to_html, to_iframe, to_mermaid
from tests.viewer.trees import HOSTILE, Tree, bushy, chain, every_status, with_text

PIECES = [HOSTILE, "<!--", '"]', "`", "%%{init}%%", "#35;", "&lt;", "$$$", "direction LR", r"\neq", "fa:fa-x", "二"]
texts = st.lists(st.sampled_from(PIECES) | st.text(st.characters(), max_size=8), max_size=5).map("".join)


@given(texts)
def test_any_text_stays_inside_the_pages_data(text):
    page = with_text(text).to_html()
    assert page.isascii()
    assert (page.count("<script"), page.count("</script"), page.count("<!--")) == (2, 2, 0)
    data = json.loads(re.search(r'type="application/json">([^<]*)</script>', page)[1])
    shown = "".join(part if part in ("\r\n", "\f") else printable(part) for part in re.split("(\r\n|\f)", text))
    assert data["task"] == data["nodes"][1]["content"] == shown


@given(texts)
def test_any_text_stays_inside_its_mermaid_label(text):
    line = with_text(text).to_mermaid().split("\n")[2]
    label = re.fullmatch(r'  n1\["Node 1, unverified solution<br/>(.*)"\]', line)[1]
    assert not re.search(r'["<>&`%$#;*]|direction ', re.sub(r"#\d+;", "?", label))
    shown = re.sub(r"#(\d+);", lambda code: chr(int(code[1])), label)
    assert not re.search(r"\$\$|\\n|:fa-", shown)
    assert shown.replace("\u2060", "") == one_line(text, 80).replace("\u2060", "")


def test_the_frame_holds_the_page_and_may_only_run_scripts():
    data = with_text(HOSTILE).to_dict()
    frame = re.fullmatch(r'<iframe [^<>]*sandbox="(.*?)"[^<>]* srcdoc="([^"<>]*)"></iframe>', to_iframe(data))
    assert frame[1] == "allow-scripts"
    assert html.unescape(frame[2]) == to_html(data)


def test_a_tree_past_the_limits_is_told_so(monkeypatch):
    monkeypatch.setattr("swarms_tot.viewer.page.MAX_NODES", 11)
    monkeypatch.setattr("swarms_tot.viewer.page.MAX_NOTEBOOK_NODES", 10)
    assert chain(9)._repr_html_().startswith("<iframe")
    assert "11 nodes is too large" in chain(10)._repr_html_()
    assert chain(10).to_html().startswith("<!doctype")
    with pytest.raises(SettingsError, match="12 nodes, and a page holds up to 11"):
        chain(11).to_html()


def test_mermaid_shows_the_best_path_statuses_and_merges():
    lines = {line.strip() for line in every_status().to_mermaid().splitlines()}
    assert {line for line in lines if "==>" in line} == {"n0 ==> n2", "n2 ==> n7", "n7 ==> n9"}
    assert lines >= {
        "flowchart LR",
        'n1["Node 1, pruned, 0.10<br/>4 + 9 = 13 (left#58; 10 13 13)"]',
        'n9["Node 9, verified solution, 1.00<br/>4 #42; 6 = 24"]',
        'n8["Node 8, merged into 7<br/>10 - 4 = 6 (left#58; 4 6)"]',
        "class n3 rejected",
    }


def test_mermaid_keeps_a_large_tree_within_what_it_can_draw():
    result = bushy(5000)
    chart = result.to_mermaid()
    assert len(chart) < 50_000
    assert 100 < len(re.findall("-->|==>", chart)) < 500
    assert chart.count("==>") == result.best_node.depth
    assert "branches not shown" in chart
    assert chain(300).to_mermaid().count("==>") == 300


def test_mermaid_of_an_empty_tree():
    assert Tree().result(task="Think").to_mermaid() == 'flowchart LR\n  n0["Task<br/>Think"]\n'


@pytest.mark.parametrize("export", [to_html, to_iframe, to_mermaid])
def test_the_data_is_left_as_it_was_and_other_data_is_refused(export):
    data = every_status().to_dict()
    export(data)
    assert data == every_status().to_dict()
    for other in (None, {}, {**data, "format_version": 2}):
        with pytest.raises(FormatError, match="from_dict"):
            export(other)
