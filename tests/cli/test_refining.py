import sys
from pathlib import Path

import pytest

CODE = """
def more(task, steps):
    return [str(int(steps[-1]) + 1) if steps else "100"]

def size(task, answer):
    return int(answer), "Go on."
"""
REFINE = ["run", "Count.", "-a", "refine", "--generator", "counting:more"]


@pytest.fixture(autouse=True)
def counting(cli):
    Path("counting.py").write_text(CODE)


@pytest.mark.parametrize(("flag", "best"), [("--maximize", "102\n"), ("--minimize", "100\n")])
def test_an_objective(cli, flag, best):
    code, out, err = cli(*REFINE, flag, "counting:size", "--budget-calls", 3)
    assert (code, out) == (0, best) and "[objective 101]" in err


def test_a_command_checks_the_users_draft_and_its_revisions(cli):
    Path("draft.txt").write_text("7")
    Path("check.py").write_text("assert open('n.txt').read().strip() == '9'")
    flags = ["--check-command", f"{sys.executable} check.py", "--check-file", "n.txt", "--start", "draft.txt"]
    code, out, err = cli(*REFINE, *flags)
    assert (code, out) == (0, "9\n") and "Verified" in err


def test_mistakes(cli):
    assert "refine" in cli("run", "Count.", "--maximize", "counting:size").complaint
    assert "absent.txt" in cli(*REFINE, "--maximize", "counting:size", "--start", "absent.txt").complaint
