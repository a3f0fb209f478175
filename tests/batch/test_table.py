"""A table in, and a table out."""

import csv
import datetime
import json
import shutil
from pathlib import Path

import openpyxl
import pytest
from pydantic import BaseModel

from swarms_tot import Budget, TreeOfThoughts
from swarms_tot.errors import SettingsError
from swarms_tot.testing import ScriptedModel
from tests.cli.conftest import BY_RULES, cli  # noqa: F401

SAMPLES = Path(__file__).parents[1] / "samples"


def table(name, delimiter=","):
    if name.endswith(".xlsx"):
        return [list(row) for row in openpyxl.load_workbook(name).active.values]
    with open(name, encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter=delimiter))


@pytest.fixture
def batch(cli):  # noqa: F811
    def run(text, output, *flags):
        Path("in.csv").write_text(text)
        return cli("batch", "in.csv", "-o", output, *BY_RULES, *flags)

    return run


def test_rows_keep_their_order_and_their_cells(batch):
    code, _, err = batch(
        ',goal,note,note,answer\n007,10, é,=1+1,-5\n1,1,"a\nb",@x,\n2,x', "out.csv", "--template", "{goal}"
    )
    assert code == 2 and "The first task:\n  | 10\nNot sent: note, note 2, answer." in err
    assert Path("out.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    header, *rows = table("out.csv")
    assert header == ["", "goal", "note", "note", "answer", "answer_2", "needs_review", "cost_usd"]
    assert [row[:5] for row in rows] == [
        ["007", "10", " é", "'=1+1", "-5"],
        ["1", "1", "a\nb", "'@x", ""],
        ["2", "x", "", "", ""],
    ]
    assert [row[6] for row in rows] == ["true", "false", "true"] and rows[1][5] == "1"


def test_semicolons_come_back(batch):
    batch("task;price\n1;2,50\n", "out.csv")
    assert table("out.csv", ";")[1][:4] == ["1", "2,50", "1", "false"]


def test_a_workbook_keeps_its_types_and_text_stays_text(cli):  # noqa: F811
    book, day = openpyxl.Workbook(), datetime.datetime(2024, 3, 5)
    for row in (["task", "code", "day", "count"], ["Go.", "007", day, 7]):
        book.active.append(row)
    book.active["D2"].number_format = "000"
    book.save("in.xlsx")
    for answer in ("=HYPERLINK(1)\x07", "a" * 40_000):
        agent = TreeOfThoughts(model=ScriptedModel(answer=lambda steps, answer=answer: answer), max_depth=1)
        assert agent.search_file("in.xlsx", f"{len(answer)}.xlsx") == {"solved": 1}
    assert table("14.xlsx")[1][:6] == ["Go.", "007", day, 7, "=HYPERLINK(1)_x0007_", False]
    sheet = openpyxl.load_workbook("14.xlsx").active
    assert (sheet["E2"].data_type, sheet["D2"].number_format) == ("s", "000")
    assert sheet.column_dimensions["C"].width > len(str(day))  # Or Excel shows ####.
    assert table("40000.xlsx")[1][4].endswith("[cut to fit this cell]") and table("40000.xlsx")[1][5] is True
    agent.search_file("in.xlsx", "out.csv")
    assert table("out.csv")[1][:4] == ["Go.", "007", "2024-03-05", "007"]


class Invoice(BaseModel):
    total: float
    items: list[str]


def test_a_schema_has_a_column_for_each_field_and_a_stopped_batch_resumes(cli):  # noqa: F811
    model = ScriptedModel(respond=lambda request: {"reasoning": "So.", "total": 1.5, "items": ["a"]}, price=(1, 2))
    agent = TreeOfThoughts(model=model, search_algorithm="consensus", answer_schema=Invoice)
    Path("in.jsonl").write_text("".join(json.dumps({"task": f"Read {n}.", f"n{n}": n}) + "\n" for n in range(3)))
    assert agent.search_file("in.jsonl", "out.csv", budget=Budget(calls=3)) == {"solved": 1, "not finished": 2}
    assert [row[-2] for row in table("out.csv")] == ["needs_review", "false", "true", "true"]
    assert agent.search_file("in.jsonl", "out.csv") == {"solved": 3} and len(model.requests) == 9
    header, *rows = table("out.csv")
    assert header == ["task", "n0", "n1", "n2", "total", "items", "needs_review", "cost_usd"]
    assert rows[1][:-1] == ["Read 1.", "", "1", "", "1.5", '["a"]', "false"] and float(rows[1][-1]) > 0
    with pytest.raises(SettingsError, match="redo=True"):
        TreeOfThoughts(model=model).search_file("in.jsonl", "out.csv")
    assert table("out.csv") == [header, *rows]
    with pytest.raises(SettingsError, match="End its name in"):
        agent.search_file("in.jsonl", "out.csv.gz")


def test_what_a_person_wrote_is_never_lost(batch):
    Path("mine.csv").write_text("a,b\n")
    assert "left as it is" in batch("task\n1\n", "mine.csv").complaint and Path("mine.csv").read_text() == "a,b\n"
    batch("task\n1\n", "out.csv")
    assert "kept as" not in batch("task\n1\n2\n", "out.csv").err
    Path("out.csv").write_text("Checked.")
    assert "out.edited.csv" in batch("task\n1\n2\n", "out.csv").err
    assert Path("out.edited.csv").read_text() == "Checked." and len(table("out.csv")) == 3
    Path("out.csv.jsonl").unlink()
    batch("task\n1\n", "out.csv")
    assert len(table("out.edited1.csv")) == 3


def test_a_table_that_is_held_open_is_written_by_the_next_run(batch, monkeypatch):
    def refuse(path, target):
        raise PermissionError(13, "Access is denied")  # As Windows does while Excel has the file.

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", refuse)
        assert "Close any program" in batch("task\n1\n2\n", "out.xlsx").complaint
    assert "(2 from earlier runs)" in batch("task\n1\n2\n", "out.xlsx").err and len(table("out.xlsx")) == 3


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_json_lines_under_such_a_name_are_resumed(batch, name):
    shutil.copy(SAMPLES / "batch-v1-settings.jsonl", name)
    assert "(1 from earlier runs)" in batch("task\n1\n2\n", name).err
    assert [row[:2] for row in table(name)] == [["task", "answer"], ["1", "1"], ["2", "2"]]
