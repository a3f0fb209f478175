import io
import os
import sys
from typing import NamedTuple

import pytest
from loguru import logger

from swarms_tot.cli import main
from tests.support.server import KEY, Server

RULES = """
from swarms_tot import Verdict

def steps(task, path):
    return ["1", "2", "3"]

def check(task, path):
    total, goal = sum(map(int, path)), int(task)
    if total == goal:
        return Verdict.solved(answer="+".join(path))
    return Verdict.valid(state=total) if total < goal else Verdict.invalid("too much")

def near(task, path):
    return sum(map(int, path)) / int(task)

def unsure(task, path):
    return 0.5
"""
BY_RULES = ["--generator", "sums:steps", "--verifier", "sums:check", "-e", "none", "-a", "dfs"]
"""Three numbers from 1 to 3 must add up to the task, so 1 to 9 can be solved."""


class Ran(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def complaint(self):
        """The one line that a mistake gets."""
        assert (self.code, self.out) == (2, "") and "Traceback" not in self.err
        (line,) = [line for line in self.err.splitlines() if line.startswith("Error: ")]
        assert self.err.endswith(line + "\n")
        return line


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs a command in this process, in a folder that holds only sums.py, and undoes what it does as a host."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", sys.dont_write_bytecode)
    (tmp_path / "sums.py").write_text(RULES)
    environment = dict(os.environ)

    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        sys.path_importer_cache.pop(str(tmp_path), None)
        return Ran(main([str(argument) for argument in arguments]), *capsys.readouterr())

    yield run
    logger.remove()
    os.environ.clear()
    os.environ.update(environment)
    for name, module in list(sys.modules.items()):
        if str(getattr(module, "__dict__", {}).get("__file__")).startswith(str(tmp_path)):
            del sys.modules[name]


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with Server() as running:
        running.flags = ["-m", "gpt-4o", "--base-url", running.url]
        yield running
