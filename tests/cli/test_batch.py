import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from swarms_tot import TreeOfThoughtsResult
from tests.batch.rules import until
from tests.cli.conftest import BY_RULES
from tests.support.server import fail

SAMPLES = Path(__file__).parents[1] / "samples"
OUT = Path("out.jsonl")


def lines():
    rows = [json.loads(line) for line in OUT.read_text().splitlines()]
    assert len({row["id"] for row in rows}) == len(rows)
    return {row["id"]: row for row in rows}


@pytest.fixture
def batch(cli):
    def run(text, *flags, name="tasks.txt"):
        Path(name).write_text(text)
        return cli("batch", name, "-o", OUT, *(flags or BY_RULES))

    return run


def test_each_task_gets_a_line_and_a_summary_closes(batch):
    code, out, err = batch("3\n3\n10\nx\n")
    assert (code, out) == (2, "")
    assert "4 tasks: 2 verified, 1 unsolved, 1 failed." in err and "failed: CallbackError" in err
    results = [TreeOfThoughtsResult.from_dict(row) for row in lines().values()]
    assert sorted(result.task for result in results) == ["10", "3", "3", "x"]
    assert sorted(os.listdir()) == ["out.jsonl", "out.jsonl.unfinished", "sums.py", "tasks.txt"]  # For "x".
    assert (batch("3\n10\n").code, batch("3\n").code) == (1, 0)


def test_only_what_is_missing_is_done_after_an_edit(batch):
    batch("1\n2\n2\n")
    before = OUT.read_bytes()
    assert "(3 from earlier runs)" in batch("5\n2\n2\n2\n1\n").err
    assert OUT.read_bytes().startswith(before) and len(lines()) == 5


def test_a_task_reworded_under_its_id_is_done_again(batch):
    batch("id,task\na,1\nb,2\n", name="tasks.csv")
    batch("id,task\na,9\nb,2\n", name="tasks.csv")
    assert {label: row["task"] for label, row in lines().items()} == {"a": "9", "b": "2"}


def test_failed_tasks_are_retried_in_place(batch, server):
    server.handler = lambda seen: fail(400, "No.") if "second" in seen.prompt else None
    assert batch("first\nsecond\n", *server.flags).code == 2
    server.handler, server.requests = lambda seen: None, []
    assert batch("first\nsecond\n", *server.flags).code == 0
    assert len(server.requests) == 3 and [row["answer"] for row in lines().values()] == ["42", "42"]


def test_the_next_run_does_what_the_budget_did_not(batch, server):
    text = "a\nb\nc\nd\ne\n"
    code, _, err = batch(text, *server.flags, "--total-calls", 8)
    assert code == 1 and len(server.requests) <= 8 and len(lines()) == 3
    assert "2 solved, 1 cut short, 2 not finished" in err and "the 3 tasks left" in err
    paid, server.requests = len(server.requests), []
    assert batch(text, *server.flags).code == 0
    # One more call had gone on the answer so far of the task that was cut short.
    assert paid + len(server.requests) == 5 * 3 + 1 and len(lines()) == 5


def test_a_wrong_key_does_not_fail_every_task(batch, server):
    server.handler = lambda seen: fail(401, "Bad key.")
    assert "20 failures in a row" in batch("x\n" * 500, *server.flags, "--max-in-flight", 2).complaint
    assert len(server.requests) < 25


@pytest.mark.parametrize("kept", [1, 15, 100, -2, -1])
def test_a_torn_last_line_is_mended(batch, kept):
    batch("1\n2\n")
    first, second = OUT.read_bytes().splitlines(keepends=True)
    OUT.write_bytes(first + second[:kept])
    assert batch("1\n2\n3\n").code == 0 and len(lines()) == 3


@pytest.mark.parametrize(
    "content", ["Notes", "Notes\n", '{"id": "a", "task": "1"}', '{"format_version": 1, "id": "a"}', "\0\0\0"]
)
def test_a_foreign_file_is_left_untouched(batch, content):
    OUT.write_text(content)
    assert "was left as it is" in batch("1\n").complaint
    assert OUT.read_text() == content and len(os.listdir()) == 3


def test_output_of_version_1_is_resumed(cli):
    shutil.copy(SAMPLES / "batch-v1.jsonl", OUT)
    code, _, err = cli("batch", "-", "-o", OUT, *BY_RULES, stdin=b"1\n2\n2\n")
    assert code == 0 and "(3 from earlier runs)" in err
    assert OUT.read_bytes() == (SAMPLES / "batch-v1.jsonl").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("none.txt -o out.jsonl", "Cannot read none.txt"),
        ("tasks.txt", "--output"),
        ("tasks.txt -o nowhere/out.jsonl", "no folder nowhere"),
        ("tasks.txt -o tasks.txt", "also a file"),
        ("tasks.txt -o .", "must be a file"),
        ("tasks.txt -o out.jsonl --max-in-flight 0", "max_in_flight"),
        ("tasks.txt -o out.jsonl --encoding runes", "no text encoding"),
        ("- -o out.jsonl", "holds no task"),
    ],
)
def test_a_mistake_gets_one_line_and_makes_no_file(cli, arguments, complaint):
    Path("tasks.txt").write_text("1\n")
    assert complaint in cli("batch", *arguments.split(), *BY_RULES).complaint
    assert not OUT.exists()


@pytest.mark.skipif(os.name == "nt", reason="It sends POSIX signals.")
@pytest.mark.parametrize(("sign", "code"), [("SIGKILL", -9), ("SIGINT", 130), ("SIGTERM", 143)])
def test_one_run_at_a_time_and_a_stopped_one_is_resumed(batch, sign, code):
    text = "1\n2\n3\n9\n"
    Path("tasks.txt").write_text(text)
    Path("slow.py").write_text(
        "import time\ndef steps(task, path):\n    time.sleep(600 * (task == '9'))\n    return [task]"
    )
    command = [sys.executable, "-m", "swarms_tot", "batch", "tasks.txt", "-o", OUT, *BY_RULES, "--generator"]
    # A test run in the background ignores SIGINT, and its children would too.
    usual = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen([*command, "slow:steps"], stderr=subprocess.PIPE, text=True, preexec_fn=usual) as first:
        try:
            until(lambda: OUT.exists() and OUT.read_text().count("\n") == 3)
            assert "Another batch" in batch(text).complaint
            first.send_signal(getattr(signal, sign))
            assert first.wait(120) == code and "Traceback" not in (said := first.stderr.read())
            assert sign == "SIGKILL" or "3 verified, 1 not finished.\nThis run: " in said
        finally:
            first.kill()
    assert "1 verified, 3 made under other settings" in batch(text).err and len(lines()) == 4
    assert not Path("out.jsonl.lock").exists()
