import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from swarms_tot import Budget, ModelSpec, TreeOfThoughtsResult, __version__
from swarms_tot.cli.config import read_settings
from swarms_tot.settings import ABOUT, SHORTHANDS
from tests.cli.conftest import BY_RULES
from tests.support.server import KEY, fail


def test_a_pipe_gets_only_the_answer(cli):
    Path("sums.py").write_text(Path("sums.py").read_text().replace("    total,", "    print('noise')\n    total,"))
    code, out, err = cli("run", "9", *BY_RULES)
    assert (code, out) == (0, "3+3+3\n")
    assert "noise" in err and "step 1 (depth 1): 1" in err and "Verified (0 calls" in err and "\x1b" not in err
    assert os.listdir() == ["sums.py"]


def test_unsolved_has_its_own_code(cli):
    code, out, err = cli("run", "10", *BY_RULES, "--json", "-q")
    assert (code, err, json.loads(out)["stop_reason"]) == (1, "", "exhausted")


def test_the_task_can_come_from_standard_input(cli):
    assert cli("run", *BY_RULES, stdin="9\r\n".encode("utf-16")).out == "3+3+3\n"


def test_a_model_with_its_key_from_a_dot_env_file(cli, server, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    Path(".env").write_text(f"OPENAI_API_KEY={KEY}\n", encoding="utf-8-sig")
    code, out, err = cli("run", "Why?", *server.flags, "--json", "--html", "tree.html", "--budget-calls", 9)
    result = TreeOfThoughtsResult.from_dict(json.loads(out))
    assert (code, result.answer, result.llm_calls) == (0, "42", len(server.requests))
    assert server.requests[0].headers["authorization"] == f"Bearer {KEY}" and KEY not in out + err
    assert "Solved, not verified (3/9 calls, 360 tokens, $0.0014" in err
    assert Path("tree.html").read_text() == result.to_html()


@pytest.mark.parametrize("store", ["--checkpoint", "--cache"])
def test_a_second_run_pays_nothing(cli, server, store):
    for _ in range(2):
        assert cli("run", "Why?", *server.flags, store, "kept.db")[:2] == (0, "42\n")
        assert len(server.requests) == 3


@pytest.mark.parametrize("path", ["nowhere/tree.html", ".", "kept.db"])
def test_a_bad_html_path_is_refused_before_any_call(cli, server, path):
    assert path in cli("run", "Why?", *server.flags, "--checkpoint", "kept.db", "--html", path).complaint
    assert not server.requests and os.listdir() == ["sums.py"]


def test_the_tree_so_far_is_kept_after_an_error(cli, server):
    server.handler = lambda seen: fail(401, "Bad key.") if seen.number else None
    code, out, err = cli("run", "Why?", *server.flags, "--json", "--html", "tree.html")
    assert code == 2 and "Error: " in err and "Traceback" not in err
    assert json.loads(out)["tree"]["children"] and Path("tree.html").exists()


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("run", "not empty"),
        ("rn x", "No such command"),
        ("run x --max-dept 3", "--max-depth"),
        ("run x --max-depth deep", "--max-depth"),
        ("run x --max-depth 0", "max_depth"),
        ("run x -a sideways", "best_first"),
        ("run x --budget-calls -1", "budget calls"),
        ("run x -m ollama_chat/x-cloud --budget-usd 1", "--price"),
        ("run x --base-url localhost", "--base-url must be a URL"),
        ("run x --rubric clear=very", "NAME=WEIGHT"),
        ("run x --verifier check", "module:name"),
        ("run x --verifier nothing:check", "there is no nothing"),
        ("run x --verifier nothing.py:check", "there is no nothing.py"),
        ("run x --verifier sums:chek", "has no chek"),
        ("run x --config none.toml", "Cannot read none.toml"),
        ("run x --config sums.py", "not valid TOML"),
        ("run x --image none.png", "none.png"),
        ("run --review", "as an argument"),
        (f"run x {' '.join(BY_RULES)}", "verifier raised ValueError"),
        ("demo a.b", "not one word"),
        ("demo --model local/none.gguf", "none.gguf"),
    ],
)
def test_a_mistake_gets_one_line(cli, arguments, complaint):
    assert complaint in cli(*arguments.split()).complaint


def test_verbose_logs_and_shows_where_the_users_code_failed(cli):
    code, out, err = cli("run", "x", *BY_RULES, "-v")
    assert (code, out) == (2, "") and "dfs search started" in err and re.search(r'sums\.py", line \d+, in check', err)


def test_code_from_a_file_that_imports_its_neighbour(cli):
    Path("my code").mkdir()
    Path("my code/helper.py").write_text("from swarms_tot import Verdict\nDONE = Verdict.solved(answer='\\x1b[2Jok')")
    Path("my code/json.py").write_text("import helper\ndef check(task, steps): return helper.DONE")
    assert cli("run", "1", *BY_RULES, "--verifier", "my code/json.py:check").out == "\\x1b[2Jok\n"
    assert sys.modules["json"] is json


def test_flags_override_the_file_whose_paths_start_from_its_folder(cli):
    Path("conf").mkdir()
    Path("conf/mine.py").write_text("def check(task, answer): return True")
    Path("conf/search.toml").write_text(
        """
        model_name = "gpt-4o"
        max-depth = 5
        breadth = 4
        escalate = true
        cache = "replies.db"
        check_answer = "mine:check"
        evaluator_model = { name = "gpt-4o-mini", price = [1, 2] }
        rubric = { clarity = 2 }
        budget = { calls = 10, seconds = 60 }
        examples = [{ task = "T", steps = ["a"], score = 1 }]
        """
    )
    settings = read_settings({"config": Path("conf/search.toml"), "breadth": 1, "escalate": False, "budget_calls": 7})
    assert (settings.model_name, settings.max_depth, settings.breadth, settings.escalate) == ("gpt-4o", 5, 1, False)
    assert settings.budget == Budget(calls=7, seconds=60) and settings.cache == Path("conf/replies.db").resolve()
    assert settings.evaluator_model == ModelSpec("gpt-4o-mini", price=[1, 2])
    assert settings.check_answer("", "") and settings.rubric == {"clarity": 2} and settings.examples[0].score == 1


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ('agent_kwargs = { base_url = "http://127.0.0.1:1" }', "Did you mean llm_base_url?"),
        ("max_dept = 3", "Did you mean max_depth?"),
        ("budget = 3", "budget is a table"),
        ("budget = { dollars = 3 }", "usd"),
        ("model = { price = [1, 2] }", "needs name"),
        ("examples = [{ task = 'T', steps = 3 }]", "list of strings"),
        ("verifier = 3", "module:name"),
        ("price = 3", "price"),
    ],
)
def test_a_mistake_in_the_file(cli, line, complaint):
    Path("search.toml").write_text(line)
    assert complaint in cli("run", "x", "-c", "search.toml").complaint


def test_flags_reach_their_settings(cli):
    flags = {"stages": ["auto"], "rubric": ["a=b=2", "c"], "tools": ["sums:near"], "price": (1, 2), "model": "gpt-4o"}
    settings = read_settings(flags)
    assert (settings.stages, settings.rubric) == ("auto", {"a=b": 2, "c": 1})
    assert settings.tools[0].__name__ == "near" and settings.routes()["answer"].models[0].price[:2] == (1, 2)


def test_review_takes_scores_from_the_keyboard(cli):
    flags = [*BY_RULES[:4], "--evaluator", "sums:unsure", "--max-workers", 1, "-d", 2, "--review", "--json"]
    code, out, err = cli("run", "6", *flags, stdin=b"maybe\nn\n\n0.9\n")
    first = json.loads(out)["tree"]["children"]
    assert [(node["score"], node["scored_by"]) for node in first] == [(0, "person"), (0.5, "code"), (0.9, "person")]
    assert code == 0 and "maybe is not a number" in err


def test_the_demo_takes_the_users_words(cli, server):
    sentences = ["A fox ran far away.", "Nothing fits here at all.", "The river was very cold."]
    second = iter(sentences[1:])

    def write(seen):
        sentence = (
            next(second) if f"1. {sentences[0]}" in seen.prompt and "Steps so far" in seen.prompt else sentences[0]
        )
        return {"thoughts": [{"reason": "", "content": sentence, "is_final": False}]}

    server.handler = write
    code, out, err = cli("demo", "fox,", "river", *server.flags, "--json")
    result = json.loads(out)
    assert (code, result["verified"], result["answer"]) == (0, True, f"{sentences[0]} {sentences[2]}")
    assert '[rejected: it lacks the word "river"]' in err


def test_version_and_help(cli):
    assert cli("--version")[:2] == (0, f"swarms-tot {__version__}\n")
    assert "batch" in cli().out and cli() == cli("-h")
    reference = Path(__file__).parents[2] / "docs/reference"
    manual = "".join((reference / f"{page}.md").read_text("utf-8") for page in ("commands", "settings"))
    for name in [*SHORTHANDS, *(name for name, about in ABOUT.items() if about.flag)]:
        flag = "--" + name.replace("_", "-")
        assert flag in cli("run", "--help").out and flag in cli("batch", "--help").out and flag in manual


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "swarms_tot", "run", "--help"]
    ran = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert "typer" in imported and not imported & {"swarms", "litellm", "pydantic", "asyncio", "loguru"}


def test_any_console_encoding(cli):
    Path("wide.py").write_text(
        "import sys\nfrom swarms_tot import Verdict\n"
        "def steps(task, path): return ['\\u4e2d\\u6587']\n"
        "def check(task, path): return Verdict.invalid() if 'swarms' in sys.modules else Verdict.solved()"
    )
    command = [sys.executable, "-m", "swarms_tot", "run", "x", *(flag.replace("sums", "wide") for flag in BY_RULES)]
    environment = {**os.environ, "PYTHONIOENCODING": "ascii", "FORCE_COLOR": "1", "TERM": "xterm"}
    ran = subprocess.run(command, capture_output=True, env=environment, check=True)
    assert ran.stdout.strip() == rb"\u4e2d\u6587" and b"`-" in ran.stderr and ran.stderr.isascii()
    assert sorted(os.listdir()) == ["sums.py", "wide.py"]
