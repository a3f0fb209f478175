import gzip
import json
import re
from pathlib import Path

import pytest

from swarms_tot import TreeOfThoughts
from tests.support.server import KEY

OWN_TESTS = """
import sys
from swarms_tot import checks

python = checks.command([sys.executable, "-S", "-"], folder=None)

def passes(task, answer, row):
    assert "canonical_solution" not in row
    return python(task, f"{row['prompt']}\\n{answer}\\n{row['test']}\\ncheck({row['entry_point']})\\n")

def marked(answer, row):
    return python("", f"{row['prompt']}\\n{answer}\\n{row['test']}\\ncheck({row['entry_point']})\\n")

def write(task, steps):
    return ["    return 2" if steps else "    return 1"]
"""


@pytest.fixture
def functions(cli):
    """A file in HumanEval's form. The second task's tests fail the first answer."""
    rows = [
        {
            "task_id": f"Own/{n}",
            "prompt": f'def f{n}():\n    """A small number."""\n',
            "entry_point": f"f{n}",
            "canonical_solution": f"    return {n}\n",
            "test": f"def check(candidate):\n    assert candidate() == {n}\n",
        }
        for n in (1, 2)
    ]
    Path("own.jsonl.gz").write_bytes(gzip.compress("\n".join(map(json.dumps, rows)).encode()))
    Path("own.py").write_text(OWN_TESTS)
    return ["own.jsonl.gz", "--id-field", "task_id", "--generator", "own:write", "--check-answer", "own:passes"]


def test_a_batch_checks_each_task_by_its_own_tests(cli, functions):
    assert cli("batch", *functions, "-a", "refine", "-o", "out.jsonl").code == 0
    lines = {line["id"]: line for line in map(json.loads, Path("out.jsonl").read_text().splitlines())}
    assert [lines[f"Own/{n}"]["answer"] for n in (1, 2)] == ["    return 1", "    return 2"]
    assert list(lines["Own/2"]["row"]) == ["entry_point", "canonical_solution", "test"]
    Path("own.jsonl.gz").write_bytes(gzip.decompress(Path("own.jsonl.gz").read_bytes()).replace(b"== 2", b"> 1"))
    assert "changed: row" in cli("batch", *functions, "-a", "refine", "-o", "out.jsonl").err


def test_row_goes_beside_workdir_and_leaves_other_parameters_alone(cli):
    Path("project").mkdir()
    Path("project/word").write_text("here")
    Path("a.csv").write_text("task,word\nGo.,here\n")
    Path("own.py").write_text(
        "def write(task, steps): return ['x']\n"
        "async def both(task, answer, workdir, row): return (workdir / 'word').read_text() == row['word']\n"
        "def blind(task, answer, workdir): return not (workdir / 'a.csv').exists()\n"
        "def named(task, row): return row == 'x'\n"
        "def counted(task, answer, row=3): return row == 3\n"
    )
    for name, more in {
        "both": ["--workdir", "project"],
        "blind": ["--workdir", "."],
        "named": [],
        "counted": [],
    }.items():
        flags = ["-a", "refine", "--generator", "own:write", "--check-answer", f"own:{name}", *more]
        assert cli("batch", "a.csv", "-o", f"{name}.jsonl", *flags).code == 0


def test_tasks_with_tests_and_no_answers_are_evaluated(cli, functions):
    command = ["eval", *functions, "--method", "one_call", "--method", "check_and_retry", "-o", "report"]
    assert "--mark" in cli(*command).complaint
    ran = cli(*command, "--mark", "own:marked")
    assert ran.code == 0 and re.search(r"one_call +\| +50.0 .*\n\| check_and_retry +\| +100.0", ran.out)
    assert "check_answer: own:passes" in Path("report/best.yaml").read_text()


def test_from_a_published_file_to_settings_that_run(cli, server, monkeypatch, tmp_path):
    rows = [{"question": f"What is {n} + 0?", "answer": f"Worked out.\n#### {n}"} for n in range(40)]
    Path("test.jsonl").write_text("\n".join(map(json.dumps, rows)))
    Path("own.py").write_text("def same(a, b): return a == b")
    Path("two.toml").write_text(
        f'search_algorithm = {{name = "consensus", margin = 2, same = "own:same"}}\nagent_kwargs.llm_api_key = "{KEY}"'
    )
    asked = []

    def handler(seen):
        number = re.search(r"What is (\d+)", json.dumps(seen.body))[1]
        asked.append(number)
        return {"reasoning": "So.", "answer": "-1" if asked.count(number) == 1 else number}

    server.handler = handler
    command = ["eval", "test.jsonl", *server.flags, "--method", "one_call", "-c", "two.toml", "--limit", 8]
    command += ["--total-usd", 5, "--max-in-flight", 1, "-o", "report"]
    ran = cli(*command)
    assert ran.code == 0 and "Choose two." in ran.out and len(asked) == 8 * 3
    assert re.match(r"8 tasks, by one_call, two\. .* at most \d+ calls, and \$5\.", ran.err) and "24 calls" in ran.err
    again = cli(*command)
    assert again.out == ran.out and "makes no calls" in again.err and len(asked) == 8 * 3
    assert not any(KEY in path.read_text() for path in Path("report").iterdir())
    assert "same: own:same" in Path("report/best.yaml").read_text()
    assert cli("run", "What is 3 + 0?", "--config", "report/best.yaml")[:2] == (0, "3\n")
    label = json.loads(Path("report/report.json").read_text())["tasks"][0]["id"]
    assert "What is 0" in cli("view", "report/results.jsonl", "--id", f"two/{label}").out
    monkeypatch.chdir(tmp_path.parent)
    assert TreeOfThoughts.from_config(tmp_path / "report/best.yaml").search("What is 4 + 0?").votes == {"4": 2}


def test_mistakes_cost_nothing(cli, server):
    Path("a.csv").write_text("question,answer\nWhy?,So\nHow?,\n")
    Path("file").write_text("")
    start = ["eval", "a.csv", *server.flags, "-o"]
    assert "Line 3 has no expected answer" in cli(*start, "report").complaint
    assert "not one of the methods" in cli(*start, "report", "--method", "guess").complaint
    assert "Cannot make the folder" in cli(*start, "file", "--limit", 1).complaint
    assert "--price" in cli(*start, "report", "--limit", 1, "-m", "openai/own", "--total-usd", 1).complaint
    assert not server.requests and not Path("report").exists()


def test_ctrl_c_keeps_what_is_done_and_says_so(cli):
    Path("a.csv").write_text("question,answer\nWhy?,So\nHow?,Thus\n")
    Path("own.py").write_text("def write(task, steps): return ['So']\ndef stop(a, b): raise KeyboardInterrupt")
    command = [
        "eval",
        "a.csv",
        "--generator",
        "own:write",
        "--method",
        "one_call",
        "--max-in-flight",
        1,
        "-o",
        "report",
    ]
    ran = cli(*command, "--mark", "own:stop")
    assert ran.code == 130 and "Run the command again" in ran.err
    assert "Searches to do: 1." in cli(*command).err
