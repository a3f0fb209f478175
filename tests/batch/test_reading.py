import csv
import gzip
import io
import json
import re
import shlex
import sys
import zipfile

import openpyxl
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarms_tot.batch.reading import Fields, lines, read_rows, workbooks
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
    text = "\n".join(json.dumps({"task": task}, ensure_ascii=False) for task in tasks)
    assert [row.task for row in read(text, "a.jsonl")] == tasks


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
        (gzip.compress(b"a\n" * 99, mtime=0)[:-9], "a.txt.gz", "no whole gzip"),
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
        ("id,task,sum\n1,a,2\nTotal,,1326.5", "a.csv", "line 3 has an empty task"),
        ('{"task": "a"}\n{"task": ' + "[" * 200 + "]" * 200 + "}", "a.jsonl", "line 2 is nested .* 100 levels"),
        pytest.param("[" * 100_000, "a.json", "line 1 is nested .* 100 levels", id="deep"),
        pytest.param('{"task": "' + "a" * 16_000_000, "a.jsonl", "line 1 is over the limit of 16,000,000", id="long"),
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
        (gzip.compress("\n".join(map(json.dumps, RECORDS)).encode(), mtime=0), "a.jsonl.GZ"),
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
        ("task,kind,target,gold", "GOLD", ("gold",), "task,kind,target"),
        ("task,output", None, ("output",), "task,output"),
        ("task,target", "", (), "task,target"),
        ("task,answer,label", None, ("answer", "label"), "task"),
    ],
)
def test_what_holds_the_answer_is_kept_from_a_search(names, said, expected, seen):
    (row,) = read(f"{names}\n{','.join('x' for _ in names.split(','))}", "a.csv", fields=Fields(expected=said))
    assert (row.roles.expected, ",".join(row.without_answers)) == (expected, seen)


def test_fields_can_be_named():
    (row,) = read("Rank,Puzzles,note,note\n1,1 1 4 6,a,b", "a.csv", fields=Fields(("puzzles",), "Rank"))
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
    for tasks in (["Input, process, output: explain.", "a, b, c"], ['["b", "a"]', '["d", "c"]'], ["[4, 9, 10]"]):
        assert tasks_in("\n".join(tasks), "a.txt") == tasks


def test_a_tsv_is_read_quoted_or_not():
    cells = ['"Hello" in French', '"Open', "plain", '"Two\nlines, ""quoted"""']
    wanted = [*cells[:3], 'Two\nlines, "quoted"']
    assert tasks_in("\n".join(["task", *cells]), "a.tsv") == wanted
    rows = read("id\ttask\n" + "\n".join(f"{number}\t{cell}" for number, cell in enumerate(cells)), "a.csv")
    assert [(row.line, row.task) for row in rows] == list(enumerate(wanted, 2))


def test_the_unpacked_size_is_limited(monkeypatch):
    monkeypatch.setattr(lines, "MAX_UNPACKED_BYTES", 100_000)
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


SECRET = "It must be the second one."
LISTED = "Which?\n\nA) tin\nB) lead"
SORTED = "Which?\n\nA) lead\nB) tin"
CHAT = [
    {"role": role, "content": text}
    for role, text in zip(["system", "user", "assistant"], ["Be brief.", "Which?", SECRET], strict=True)
]
PAIRS = [{"label": "A", "text": "tin"}, {"label": "B", "text": "lead"}]


@pytest.mark.parametrize(
    ("record", "task"),
    [
        ({"Body": "Al has 2.", "Question": "How many?", "Equation": SECRET, "Type": "Sum"}, "Al has 2.\n\nHow many?"),
        ({"instruction": "Translate.", "input": "Hola", "output": SECRET}, "Translate.\n\nHola"),
        ({"instruction": "Sing.", "input": "", "output": SECRET, "text": f"Sing. {SECRET}"}, "Sing."),
        ({"question": "Is it?", "passage": "It is.", "title": "On what is so"}, "It is.\n\nIs it?"),
        ({"question": "Which?", "options": ["tin", "lead"], "answer_index": 1, "cot_content": SECRET}, LISTED),
        ({"question": "Which?", "options": ["A)tin", "B)lead"], "rationale": SECRET, "correct": "B"}, LISTED),
        ({"Question": "Which?", "A": "tin", "B": "lead", "C": "", "explanation": SECRET}, LISTED),
        ({"question": "Which?", "opa": "tin", "opb": "lead"}, LISTED),
        ({"question": "Which?", "choices": "['tin', 'lead']"}, LISTED),
        ({"question": "Which?", "choices": {"label": ["A", "B"], "text": ["tin", "lead"]}}, LISTED),
        ({"question": "Which?", "options": {"A": "tin", "B": "lead"}}, LISTED),
        ({"question": "Which?", "options": [{"text": "tin"}, {"text": "lead", "is_correct": True}]}, LISTED),
        ({"question": {"stem": "Which?", "question_concept": "metal", "choices": PAIRS}, "answerKey": "B"}, LISTED),
        ({"input": "Which?", "target_scores": {"tin": 1, "lead": 0}}, SORTED),
        ({"question": "Which?", "correct_answer": "tin", "distractor1": "lead"}, SORTED),
        ({"goal": "Which?", "sol1": "tin", "sol2": "lead", "label": 1}, LISTED),
        (
            {"ctx_a": "Al asks which", "ctx": "Al asks which it is:", "endings": ["tin"]},
            "Al asks which it is:\n\nA) tin",
        ),
        ({"question": "Which?", "answer0": "tin", "answer1": "lead", "label": 1}, LISTED),
        ({"question": "Which?", "answer1": SECRET, "answer2": SECRET, "answer_aliases": [SECRET, "b"]}, "Which?"),
        ({"question": "Which?", "opa": "tin", "opb": "lead", "exp": SECRET, "reason": SECRET}, LISTED),
        ({"question": "Which?", "options": [{"name": "tin", "score": 0}, {"name": "lead", "label": 1}]}, LISTED),
        ({"question": "Which?", "mc1_targets": {"choices": ["tin", "lead"], "labels": [1, 0]}}, SORTED),
        ({"Body": "Al has 2.", "Question": "Why?", "question_concat": "Al has 2. Why?"}, "Al has 2.\n\nWhy?"),
        ({"messages": CHAT}, "system: Be brief.\n\nuser: Which?"),
        ({"prompt": CHAT[1:2]}, "Which?"),
        ({"conversations": [{"from": "human", "value": "Which?"}, {"from": "gpt", "value": SECRET}]}, "Which?"),
        ({"task": "Go.", "customer": "Acme Widgets and Sons", "notes": SECRET * 9}, "Go."),
    ],
)
def test_published_shapes_are_sent_whole_and_without_their_answers(record, task):
    assert tasks_in(json.dumps([record]), "a.json") == tasks_in(json.dumps(record), "a.jsonl") == [task]


def test_a_named_chat_is_sent_whole_unless_its_last_turn_is_the_answer():
    content = json.dumps([{"messages": CHAT}])
    assert SECRET in tasks_in(content, "a.json", template="Sum up: {messages}")[0]
    assert SECRET not in tasks_in(content, "a.json", template="Go on: {messages}", are_marked=True)[0]
    assert SECRET in tasks_in(json.dumps([{"context": CHAT, "question": "Who spoke?"}]), "a.json")[0]


def test_what_tells_two_rows_of_one_question_apart_is_in_doubt():
    with pytest.raises(FormatError, match=r"line 3 has country, .*{country}"):
        read("question,country,answer\nWhat is its capital?,Peru,Lima\nWhat is its capital?,Chad,N'Djamena", "a.csv")
    assert len(read("question,seed,answer\nWhy?,1,So.\nWhy?,2,So.", "a.csv")) == 2


@pytest.mark.parametrize(
    ("record", "named", "task"),
    [
        ({"question": "Why?", "report": "Sales fell in May."}, "has report,", "Sales fell in May.\n\nWhy?"),
        ({"question": "Which?", "names": ["Al", "Bo"]}, "has names,", "Al\nBo\n\nWhich?"),
        ({"question": "Spell this word.", "word": "cat"}, "has word,", "cat\n\nSpell this word."),
        ({"task": "sums", "question": "Why?"}, "has question,", "Why?\n\nsums"),
        ({"aim": "Which?", "sol1": "tin", "sol2": "lead"}, "are aim, sol1", LISTED),
        ({"question": "Why?", "support_ticket": "It is down."}, "has support_ticket,", "It is down.\n\nWhy?"),
        ({"question": "Solve the equation.", "equation": "x = 2"}, "has equation,", "Solve the equation."),
        ({"question": "Which is north?", "image": "map.png"}, "has image,", "Which is north?"),
        ({"question": "Why?", **{f"feedback{n}": SECRET for n in range(5)}}, "has feedback0,", "Why?"),
        ({"premise": "It rains.", "hypothesis": "Wet."}, "are premise", "premise: It rains.\n\nhypothesis: Wet."),
    ],
)
def test_a_field_in_doubt_is_named_with_a_template_that_works(record, named, task):
    content = json.dumps([record | {"rationale": SECRET, "label": 1}])
    with pytest.raises(FormatError, match=named) as raised:
        read(content, "a.json")
    (template,) = shlex.split(str(raised.value).partition("--template")[2])
    assert tasks_in(content, "a.json", template=template) == [task]


def test_templates_and_repeated_fields():
    record = {"a.b": 1, "Ticket": {"lines": [{"say": "Hi"}, {"say": "{a.b}"}]}, "cars": ["Kia", "VW"], "answer": "x"}
    content = json.dumps(record)
    for template, task in {
        r"{a.b} {{x}}\n{ticket.lines[0].say}": "1 {x}\nHi",
        "{Ticket.lines.say}": "Hi\n{a.b}",
        "{cars:letters}, {cars.-1}": "A) Kia\nB) VW, VW",
    }.items():
        assert tasks_in(content, "a.jsonl", template=template) == [task]
    assert tasks_in("Title\nsubject;body\nHi;Help", "a.csv", template="{subject}: {body}") == ["Hi: Help"]
    assert tasks_in("subject,body\nHi,Help", "a.csv", task=("subject", "body")) == ["subject:\nHi\n\nbody:\nHelp"]
    data = json.dumps([{"rows": [["Al", 3], ["Bo", 1]], "bars": [{"label": "May", "score": 2}]}])
    assert tasks_in(data, "a.json", template=r"{rows}\n{bars}") == ["Al | 3\nBo | 1\nlabel: May\nscore: 2"]
    assert tasks_in("Lima", "a.txt", template="Where is {task}?") == ["Where is Lima?"]
    assert tasks_in(f"[{content}]", "a.json", template="{a.b} {answer}", expected="") == ["1 x"]
    for template, complaint in {
        "{Ticket.line}": 'no "Ticket.line".* Ticket.lines',
        "{a.b} {answer}": "no model",
    }.items():
        with pytest.raises(FormatError, match=complaint):
            tasks_in(f"[{content}]", "a.json", template=template)


def test_a_task_over_the_limit_is_named_by_its_line():
    with pytest.raises(FormatError, match="Line 2 has a task of 2,000,001 characters"):
        TaskList(read("a\n" + "b" * 2_000_001, "a.txt"))


def test_a_formula_with_no_value_is_named_where_it_is_needed():
    with pytest.raises(FormatError, match="cell A3 holds a formula"):
        read(workbook(Tasks=[["task"], ["a"], ['="b"&1']]), "a.xlsx")
    assert tasks_in(workbook(Tasks=[["task", "sum"], ["a", "=1+1"]]), "a.xlsx") == ["a"]


def with_cells(content, cells):
    """The workbook, with this XML at the end of each row."""
    packed, changed = zipfile.ZipFile(io.BytesIO(content)), io.BytesIO()
    with zipfile.ZipFile(changed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in packed.namelist():
            archive.writestr(name, re.sub(b"</row>", cells + b"</row>", packed.read(name)))
    return changed.getvalue()


def test_empty_cells_are_limited_and_a_far_one_is_not_read(monkeypatch):
    rows = read(with_cells(workbook(Tasks=TABLE), b'<c r="XFD1" s="0"/>'), "a.xlsx")
    assert [len(row.cells) for row in rows] == [3, 3, 3]
    monkeypatch.setattr(workbooks, "MAX_CELLS", 1000)
    with pytest.raises(FormatError, match="limit of 1,000 cells"):
        read(with_cells(workbook(Tasks=TABLE), b"<c/>" * 300), "a.xlsx")


def test_parquet_may_have_nanoseconds():
    file = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.table({"task": ["a"], "at": pyarrow.array([1], pyarrow.timestamp("ns"))}), file)
    assert read(file.getvalue(), "a.parquet")[0].fields["at"] == "1970-01-01 00:00:00.000000001"
