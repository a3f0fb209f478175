"""`--workdir` and `apply`, on a real git repository, through litellm."""

import json
import os
import re
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from swarms_tot import TreeOfThoughts
from tests.support.folders import commit, held, put
from tests.support.server import HANG, call

PYTEST = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest -q"  # Plugins take seconds to load.
COMMAND = ["run", "Make the failing test pass.", "--workdir", ".", "--check-command", PYTEST]
BROKEN = b"def add(a, b):\n    return a - b\n"


def mender(seen):
    """Reads five times, in each attempt. Its first mend is wrong, and it learns of that."""
    prompt, roles = seen.prompt, [turn["role"] for turn in reversed(seen.body["messages"])]
    if (made := roles[: roles.index("user")].count("tool")) < 5:
        return call("read_file", {"path": "calc.py"})
    if made > 5:
        return {"answer": "Mended add."}
    old, new = ("a * b", "a + b  # \x1b[2J") if "assert 6 == 5" in prompt else ("a - b", "a * b")
    return call("edit_file", {"path": "calc.py", "old": old, "new": new})


@pytest.fixture
def project(cli, server, tmp_path):
    put(tmp_path, {"calc.py": BROKEN, "test_calc.py": b"from calc import add\ndef test_add(): assert add(2, 3) == 5\n"})
    commit(tmp_path)
    server.handler = mender
    return tmp_path


def test_it_shows_the_diff_and_writes_only_when_told(cli, server, project):
    before, kept = held(project), ["--checkpoint", "run.ckpt", "--html", "tree.html"]
    ran = cli(*COMMAND, *server.flags, *kept)
    assert ran.code == 0 and ran.out.startswith("Mended add.\n\n") and "\ndiff --git a/calc.py b/calc.py\n" in ran.out
    assert "# -    return a - b\n# +    return a + b  # \\x1b[2J\n" in ran.out and "\x1b" not in ran.out
    assert "no sandbox" not in ran.err and "unchanged" in ran.err
    assert {name: data for name, data in held(project).items() if name not in kept} == before
    paid = len(server.requests)
    ran = cli(*COMMAND, *server.flags, *kept, "--apply")
    assert ran.code == 0 and b"a + b" in held(project)["calc.py"] and len(server.requests) == paid == 14


def test_a_stored_result_is_applied_only_to_a_folder_that_is_meant(cli, server, project, monkeypatch):
    stored = project / "result.json"
    stored.write_text(cli(*COMMAND, *server.flags, "--json").out)
    assert "+    return a + b" in cli("apply", stored, "--dry-run").out and held(project)["calc.py"] == BROKEN
    put(project, {"other/calc.py": BROKEN, "calc.py": b"mine"})
    assert "calc.py" in cli("apply", stored).complaint
    put(project, {"calc.py": BROKEN})
    assert str(project) in cli("apply", stored).err and b"a + b" in held(project)["calc.py"]
    monkeypatch.chdir("other")
    assert "--workdir" in cli("apply", stored).complaint
    assert cli("apply", stored, "--workdir", ".").code == 0 and b"a + b" in held(project)["other/calc.py"]


@pytest.mark.parametrize(("more", "code"), [([], 1), (["--check-command", "grep -F + calc.py", "-a", "best_of"], 0)])
def test_an_agent_of_the_users_needs_no_key_of_ours(cli, project, monkeypatch, more, code):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    ran = cli("run", "Mend add.", "--workdir", ".", "--agent-command", "sed -i.old s/-/+/ calc.py", *more)
    assert ran.code == code and "+    return a + b\n" in ran.out


def test_what_is_unsolved_is_not_applied(cli, server, project):
    ran = cli(*COMMAND, *server.flags, "--max-expansions", 1, "--apply", "--json")
    assert ran.code == 1 and "max_expansions was reached" in ran.err and held(project)["calc.py"] == BROKEN
    assert "--unsolved" in cli("apply", "-", stdin=ran.out.encode()).complaint
    assert cli("apply", "-", "--unsolved", stdin=ran.out.encode()).code == 0 and b"a * b" in held(project)["calc.py"]


@pytest.mark.parametrize("flags", [["--apply"], ["--protect", "tests"], ["--workdir", "nowhere"]])
def test_flags_that_need_a_folder_say_so(cli, server, flags):
    assert "workdir" in cli("run", "Go.", *server.flags, *flags).complaint and not server.requests


def test_a_file_of_settings_names_the_folder_from_its_own_place(cli, tmp_path):
    text = b'workdir = {path = "..", protect = ["tests"]}\ntools = [{mcp = "python server.py", only = ["add"]}]\n'
    put(tmp_path, {"conf/tot.toml": text})
    agent = TreeOfThoughts.from_config("conf/tot.toml")
    assert (agent.workdir.path, agent.workdir.protect, agent.max_tool_rounds) == (tmp_path, ("tests",), 100)
    assert agent.tools[0].__name__ == "list_files" and agent.tools[-2].cwd == str(tmp_path / "conf")
    json.dumps(agent.to_dict())


def test_the_printed_diff_can_be_applied_with_no_second_search(cli, server, project):
    server.handler = lambda seen: call("edit_file", {"path": "calc.py", "old": "a - b", "new": "a + b"})
    before, ran = held(project), cli(*COMMAND, *server.flags, "--budget-calls", 2)
    assert ran.code == 0 and "Verified (2/2 calls (1 to the model, 1 to tools)" in ran.err and "git apply" in ran.err
    assert held(project) == before
    subprocess.run(["git", "apply"], input=ran.out.encode(), cwd=project, check=True)
    assert b"a + b" in held(project)["calc.py"] and len(server.requests) == 1


def test_a_diff_of_windows_lines_keeps_their_endings(cli, server, project):
    put(project, {"calc.py": BROKEN.replace(b"\n", b"\r\n")})
    server.handler = lambda seen: call("edit_file", {"path": "calc.py", "old": "a - b", "new": "a + b"})
    assert cli(*COMMAND[:-1], "true", *server.flags, "--budget-calls", 2).out.endswith("+    return a + b\r\n")


def test_changes_that_cannot_be_applied_are_not_lost(cli, server, project):
    def meanwhile(seen):
        put(project, {"calc.py": b"mine"})
        return call("edit_file", {"path": "calc.py", "old": "a - b", "new": "a + b"})

    server.handler = meanwhile
    ran = cli(*COMMAND[:-1], "grep -F + calc.py", *server.flags, "--budget-calls", 2, "--apply")
    assert ran.code == 2 and "calc.py changed since" in ran.err
    assert "+    return a + b" in ran.out and held(project)["calc.py"] == b"mine"


def test_timeout_is_a_shorthand(cli, server):
    server.handler = lambda seen: HANG if seen.number == 0 else {"answer": "One."}
    ran = cli("run", "Go.", *server.flags, "-a", "consensus", "--timeout", 3, "--json")
    assert ran.code == 0 and json.loads(ran.out)["faults"]["timeout"] >= 1
    assert "timeout" in cli("run", "Go.", *server.flags, "--timeout", 0).complaint
    kwargs = {"llm_args": {"timeout": 5, "seed": 1}}
    agent = TreeOfThoughts.from_config({"timeout": 9, "agent_kwargs": kwargs})
    assert agent.agent_kwargs["llm_args"] == {"timeout": 9, "seed": 1} and kwargs["llm_args"]["timeout"] == 5


@pytest.mark.parametrize(("sign", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_signal_leaves_nothing_behind(server, project, tmp_path_factory, sign, code):
    reached, private = threading.Event(), tmp_path_factory.mktemp("private")
    server.handler = lambda seen: reached.set() or HANG if seen.number == 2 else mender(seen)
    before = held(project)
    env = {**os.environ, "TMPDIR": str(private), "PYTHONPATH": str(Path(__file__).parents[2])}
    command = [sys.executable, "-m", "swarms_tot", *COMMAND, *server.flags]
    with subprocess.Popen(command, env=env, stderr=subprocess.DEVNULL) as process:
        try:
            assert reached.wait(120) and list(private.glob("*/copy-*"))
            process.send_signal(sign)
            process.wait(120)
        finally:
            process.kill()
    deadline = time.monotonic() + (120 if sign == signal.SIGKILL else 0)
    while list(private.iterdir()) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert process.returncode == code and not list(private.iterdir()) and held(project) == before


def test_the_sandbox_is_widened_by_flags_or_a_file(cli, tmp_path, tmp_path_factory):
    put(beside := tmp_path_factory.mktemp("beside"), {"data/rows": b"", "tot.toml": b'allow_read = ["data"]'})
    put(tmp_path, {"four.py": b"def four(task, steps): return ['4']"})
    asked = ("run", "Add.", "-a", "refine", "--generator", "four:four", "--check-command", f"cat {beside}/data/rows")
    ways = [[], ["--allow-read", beside / "data", "--allow-network"], ["--no-sandbox"], ["-c", beside / "tot.toml"]]
    assert [cli(*asked, "--budget-calls", 1, *flags).code for flags in ways] == [1, 0, 0, 0]


def test_the_last_line_says_which_ending_and_verified_can_be_demanded(cli, server, project):
    put(project, {"check.sh": b"true\n"})
    added = call("write_file", {"path": "check.sh", "content": "true\ngrep -q + calc.py\n"})
    replies = [call("edit_file", {"path": "calc.py", "old": "a - b", "new": "a + b"}), added, {"answer": "Done."}]
    server.handler = lambda seen: replies[seen.number % 3]
    command = [*COMMAND[:-1], "sh check.sh", *server.flags, "--apply"]
    ran = cli(*command, "--require-verified")
    assert ran.code == 1 and held(project)["calc.py"] == BROKEN
    (line,) = (line for line in ran.err.splitlines() if line.startswith("Solved, not verified ("))
    assert "a new test fails on the old code and passes now" in line
    assert cli(*command).code == 0 and b"a + b" in held(project)["calc.py"]
    assert "needs a check" in cli("run", "Go.", *server.flags, "--require-verified").complaint


def test_it_is_checked_again_on_the_folder_as_it_stands(cli, server, project):
    def meanwhile(seen):
        put(project, {"sign": b"a / b"})
        return call("edit_file", {"path": "calc.py", "old": "a - b", "new": "a + b"})

    put(project, {"sign": b"a + b"})
    server.handler = meanwhile
    ran = cli(*COMMAND[:-1], "grep -Ff sign calc.py", *server.flags, "--budget-calls", 2, "--apply")
    assert ran.code == 1 and "as it now stands fails" in ran.err and held(project)["calc.py"] == BROKEN


def test_a_stored_result_is_checked_again_if_apply_is_given_the_check(cli, server, project):
    server.handler = lambda seen: call("edit_file", {"path": "calc.py", "old": "a - b", "new": "a + b"})
    case = "<testsuite><testcase name='adds'>$(grep -qFf sign calc.py || echo '<failure/>')</testcase></testsuite>"
    put(project, {"sign": b"a + b", "check.sh": f'echo "{case}" > out.xml'.encode()})
    check = ["--check-command", "sh check.sh", "--check-report", "out.xml"]
    stored = cli(*COMMAND[:-2], *check, *server.flags, "--budget-calls", 2, "--json").out.encode()
    assert json.loads(stored)["tests"]["fixed"] == ["adds"]
    put(project, {"sign": b"a / b"})
    ran = cli("apply", "-", *check, stdin=stored)
    assert ran.code == 1 and "as it now stands fails" in ran.err and held(project)["calc.py"] == BROKEN
    assert "--check-command" in cli("apply", "-", "--allow-network", stdin=stored).complaint
    assert "not run again" in cli("apply", "-", stdin=stored).err
    put(project, {"sign": b"a + b", "calc.py": BROKEN})
    assert cli("apply", "-", *check, stdin=stored).code == 0 and b"a + b" in held(project)["calc.py"]


def test_the_verdict_in_the_readme_is_a_real_one(cli, server, project):
    edit = call("edit_file", {"path": "calc.py", "old": "a - b", "new": "a + b"})
    replies = iter([call("read_file", {"path": "calc.py"}), edit, {"answer": "add subtracted. Now it adds."}])
    server.handler = lambda seen: next(replies)
    ran = cli(*COMMAND, *server.flags)
    verdict = re.sub(r"(?m)^Verified \(.*?\)\. ", "Verified (...). ", ran.err).splitlines()[-2]
    shown = f"```text\n{verdict}\n{ran.out[ran.out.index('--- a/') :]}```"
    assert shown in (Path(__file__).parents[2] / "README.md").read_text("utf-8")
