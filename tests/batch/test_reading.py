import csv
import gzip
import io
import json
import sys

import openpyxl
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarms_tot.batch.reading import Fields, packed, read_rows
from swarms_tot.batch.tasklist import TaskList
from swarms_tot.errors import FormatError, MissingExtraError

TASKS = ["Use 4, 9; 10", 'Say "hi"', "写一首诗"]


def read(content, name, **options):
    content = content.encode() if isinstance(content, str) else content
    return list(read_rows(io.BytesIO(content), name, **options))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_files_as_people_save_them(encoding, newline):
    files = {
        'Use 4, 9; 10\n\n  Say "hi" \n写一首诗': "a.txt",
        '{"task": "Use 4, 9; 10"}\n\n{"Task": "Say \\"hi\\"", "id": 7}\n"写一首诗"\n': "a.jsonl",
        'id,task\n1,"Use 4, 9; 10"\n,\n2, "Say ""hi"""\n3,写一首诗\n': "a.csv",
        'sep=;\nMy tasks, 2025;\n;\n ID ; TASK ;\n1;"Use 4, 9; 10";\n2;Say "hi";\n ID ; TASK ;\n3;写一首诗\n': "a.CSV",
        'Task\tnote\nUse 4, 9; 10\tx\nSay "hi"\n写一首诗\t\n': "a.tsv",
        'task\nUse 4, 9; 10\n"Say ""hi"""\n写一首诗\n': "one.csv",
    }
    for text, name in files.items():
        assert [row.task for row in read(text.replace("\n", newline).encode(encoding), name)] == TASKS


texts = st.text(st.characters(codec="utf-8", exclude_characters="\0\r\ufeff\x1a"), min_size=1).map(str.strip)


@given(st.lists(texts.filter(bool), min_size=1, max_size=5), st.sampled_from(",;\t|"))
def test_what_a_writer_wrote_is_read_back(tasks, delimiter):
    table = io.StringIO()
    csv.writer(table, delimiter=delimiter).writerows([("id", "task"), *enumerate(tasks)])
    assert [row.task for row in read(table.getvalue(), "a.csv")] == tasks
    lines = "\n".join(json.dumps({"task": task}, ensure_ascii=False) for task in tasks)
    assert [row.task for row in read(lines, "a.jsonl")] == tasks


@given(st.text('task,;"\n\t {}:\0\ré', max_size=40), st.sampled_from(["a.txt", "a.csv", "a.jsonl"]))
def test_anything_is_read_or_refused_by_name(text, name):
    try:
        assert all(row.task == row.task.strip() for row in read("task,id\n" * (name == "a.csv") + text, name))
    except FormatError as error:
        assert str(error).startswith(name)


@pytest.mark.parametrize(
    ("content", "name", "complaint"),
    [
        ("Rank,Puzzles\n1,1 1 4 6\n", "a.csv", "no column named task; it begins with Rank, Puzzles.*--task-field"),
        ("n,text,kind\n1,Why?,task\n2,How?,trivia", "a.csv", "lines 1 and 2 both look like the header"),
        ("prompt,input\na,b", "a.csv", "in prompt or input; its fields are prompt, input"),
        ('[{"text": "a", "n": 1}]', "a.json", "item 1 has no .* its fields are text, n"),
        ('{"train": [{"input": "a"}], "test": [{"input": "b"}]}', "a.json", "several lists: train, test"),
        ('{\n"prompt": "Add.", "examples": [{"input": "a"}]}', "a.json", "one task, in prompt, or hold many"),
        ("id,question\n1,Why?", "standard input", "--format csv"),
        (gzip.compress(b"a\n" * 99)[:-9], "a.txt.gz", "no whole gzip"),
        (b"PAR1....", "a.parquet", "no whole Parquet"),
        ("Task\nid,task\n1,a\n", "a.csv", "lines 1 and 2 both look like the header"),
        ("task,Task\na,b\n", "a.csv", "two columns named task"),
        ("id,task\n1,a\n2,Use 4, 9\n", "a.csv", "line 3 has more cells"),
        ('id,task\n1,"Open\n2,b\n', "a.csv", "line 2 has a stray quotation mark"),
        ('task\n"Hi" is a word\n', "a.csv", "line 2 has a stray quotation mark"),
        ("id\ttask\n1\ta\n", "a.txt", "--format csv"),
        ('{"task": "a"}\n', "a.txt", "--format jsonl"),
        ('[\n{"task": "a"}\n{"task": "b"}]', "standard input", "line 3 is not JSON"),
        ('{"task": "a"}\n{"question": "b"}', "a.jsonl", 'line 2 has no "task"'),
        ('{"task": "a", "id": []}', "a.jsonl", '"id"'),
        ("写一首诗".encode("gb18030"), "a.txt", "--encoding"),
        (b"PK\x03\x04....", "a.xlsx", "workbook"),
    ],
)
def test_an_ambiguous_file_gets_its_cause(content, name, complaint):
    with pytest.raises(FormatError, match=complaint):
        read(content, name)


def test_options_settle_it():
    assert read("写一首诗".encode("gb18030"), "a.txt", encoding="gb18030")[0].task == "写一首诗"
    assert [row.task for row in read("task\nWhy?", "a.csv", form="text")] == ["task", "Why?"]


def test_a_long_cell_leaves_the_csv_module_as_it_was():
    limit = csv.field_size_limit()
    assert len(read(f"id,task\n1,{'x' * 500_000}", "a.csv")[0].task) == 500_000
    assert csv.field_size_limit() == limit


def test_ids_follow_the_text_and_not_the_line():
    before, after = (
        {(row.id, row.task) for row in TaskList(read(text, "a.txt")).rows()} for text in ("a\nb\na", "c\nb\na\na")
    )
    assert len(before) == 3 and before < after


def test_an_id_given_twice_is_refused():
    with pytest.raises(FormatError, match="Lines 2 and 4 both have the id '7'"):
        TaskList(read("id,task\n7,a\n8,b\n7,c", "a.csv"))


def tasks_in(content, name, **fields):
    return [row.task for row in read(content, name, fields=Fields(**fields))]


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def parquet(records):
    file = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), file)
    return file.getvalue()


RECORDS = [{"id": str(number), "Question": task, "answer": "7"} for number, task in enumerate(TASKS)]
TABLE = [list(RECORDS[0]), *([number, task, 7.0] for number, task in enumerate(TASKS))]


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (json.dumps(RECORDS), "a.json"),
        (json.dumps(RECORDS), "standard input"),
        (json.dumps(RECORDS, indent=2), "standard input"),
        (json.dumps({"canary": "x", "keywords": ["a"], "examples": RECORDS}), "a.json"),
        (json.dumps({"examples": RECORDS}, indent=1), "a.jsonl"),
        (gzip.compress("\n".join(map(json.dumps, RECORDS)).encode()), "a.jsonl.GZ"),
        (workbook(Notes=[["Read me"]], Tasks=[["Spring exam"], [], *TABLE, []]), "a.xlsx"),
        (parquet(RECORDS), "test-00000-of-00001.parquet"),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_every_form_gives_the_same_rows(content, name):
    rows = list(TaskList(read(content, name)).rows())
    assert [(row.id, row.task) for row in rows] == [(str(number), task) for number, task in enumerate(TASKS)]
    assert [row.fields for row in rows] == RECORDS
    assert (rows[0].others, rows[0].without_answers) == ({"answer": "7"}, {"id": "0", "Question": TASKS[0]})


@pytest.mark.parametrize(
    ("names", "said", "expected", "seen"),
    [
        ("problem,solution,answer,level", None, ("answer",), "problem,level"),
        ("task_id,prompt,canonical_solution,test", None, (), "task_id,prompt,test"),
        ("input,target", None, ("target",), "input"),
        ("Type,Question,Best Answer,Correct Answers", None, ("Best Answer",), "Type,Question"),
        ("task,question,target,gold", "GOLD", ("gold",), "task,question,target"),
        ("task,target", "", (), "task,target"),
        ("task,answer,label", None, ("answer", "label"), "task"),
    ],
)
def test_what_holds_the_answer_is_kept_from_a_search(names, said, expected, seen):
    (row,) = read(f"{names}\n{','.join('x' for _ in names.split(','))}", "a.csv", fields=Fields(expected=said))
    assert (row.roles.expected, ",".join(row.without_answers)) == (expected, seen)


def test_fields_can_be_named():
    (row,) = read("Rank,Puzzles,note,note\n1,1 1 4 6,a,b", "a.csv", fields=Fields("puzzles", "Rank"))
    assert (row.id, row.task, row.others) == ("1", "1 1 4 6", {"note": "a", "note 2": "b"})
    with pytest.raises(FormatError, match='no "key"; its fields are task'):
        tasks_in('{"task": "a"}', "a.jsonl", id="key")


def test_a_cell_that_says_task_is_no_header():
    for kinds in (["task", "trivia"], ["trivia", "task"]):
        for name in ("question", "task"):
            table = "id,{},category\n1,Why?,{}\n2,How?,{}".format(name, *kinds)
            assert tasks_in(table, "a.csv") == ["Why?", "How?"]
    assert tasks_in("Problem\nExported,2025-01-01\ntask,note\nWhy?,x", "a.csv") == ["Why?"]


def test_text_that_only_resembles_a_table_or_json_is_text():
    for lines in (["Input, process, output: explain.", "a, b, c"], ['["b", "a"]', '["d", "c"]'], ["[4, 9, 10]"]):
        assert tasks_in("\n".join(lines), "a.txt") == lines


def test_a_tsv_is_read_quoted_or_not():
    cells = ['"Hello" in French', '"Open', "plain", '"Two\nlines, ""quoted"""']
    wanted = [*cells[:3], 'Two\nlines, "quoted"']
    assert tasks_in("\n".join(["task", *cells]), "a.tsv") == wanted
    rows = read("id\ttask\n" + "\n".join(f"{number}\t{cell}" for number, cell in enumerate(cells)), "a.csv")
    assert [(row.line, row.task) for row in rows] == list(enumerate(wanted, 2))


def test_the_unpacked_size_is_limited(monkeypatch):
    monkeypatch.setattr(packed, "MAX_UNPACKED_BYTES", 100_000)
    files = {
        "a.txt.gz": gzip.compress(b"a\n" * 60_000),
        "a.xlsx": workbook(Tasks=[["task"], *([f"{number} " * 5000] for number in range(20))]),
        "a.parquet": parquet([{"task": "a" * 1000}] * 200),
    }
    for name, content in files.items():
        with pytest.raises(FormatError, match="unpacks to over 100,000 bytes"):
            read(content, name)


def test_a_workbook_says_what_it_needs(monkeypatch):
    content = workbook(One=TABLE, Two=TABLE)
    with pytest.raises(FormatError, match="several sheets: One, Two"):
        read(content, "a.xlsx")
    with pytest.raises(FormatError, match="--format xlsx"):
        read(content, "standard input")
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    with pytest.raises(MissingExtraError, match=r"swarms-tot\[tables\]"):
        read(content, "a.xlsx")


@pytest.mark.parametrize(
    ("name", "above", "tasks"),
    [
        ("a.csv", "task\n", ["Define prompt, input, and output", "Go on"]),
        ("a.txt", "", ["Say what these mean: prompt, input, output", "Red, green, or blue"]),
        ("a.txt", "", ["Explain the terms prompt, input, and output", "Red, green, or blue"]),
        ("a.txt", "", ["problem, input"]),
        ("a.txt", "", ['["pear", "apple"]']),
    ],
)
def test_tasks_that_the_first_release_read_are_still_tasks(name, above, tasks):
    assert [row.task for row in read(above + "\n".join(tasks), name)] == tasks


def test_the_key_to_a_choice_is_kept_from_a_search():
    (row,) = read(
        '{"question": "Which?", "answer": "B", "answer_index": 1, "answerKey": "B", "answer_type": "x"}', "a.json"
    )
    assert list(row.without_answers) == ["question", "answer_type"]
