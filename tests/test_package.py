"""The package as a whole: how it is layered, what it loads, and that it runs outside the checkout."""

import ast
import math
import os
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "swarms_tot"

LAYERS = [
    {"errors", "text", "threads", "answers", "secrets", "temporary"},
    {"workers", "files", "tree", "viewer", "storage"},
    {"workdir"},
    {"result", "strategies", "sandbox", "models"},
    {"events", "settings"},
    {"observers", "calls"},
    {"roles"},
    {"legacy"},
    {"engine"},
    {"batch", "checks", "learn", "serving", "tasks", "terminal", "testing", "tools"},
    {"config"},
    {"evaluation"},
    {"agent", "cli"},
    {"__init__", "__main__"},
]
"""Each part imports only those in earlier rows."""
LAYER = {part: number for number, parts in enumerate(LAYERS) for part in parts}
EDGES = {part for part in LAYER if LAYER[part] > LAYER["engine"]}


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_imports_run_one_way():
    for path in PACKAGE.rglob("*.py"):
        where = path.relative_to(PACKAGE).as_posix()
        part = where.split("/")[0].removesuffix(".py")
        for name in imports_of(path):
            top, _, rest = name.partition(".")
            assert top != "swarms" or part == "agent", where
            assert top != "litellm" or where.startswith("models/provider/"), where
            other, *inside = rest.split(".")
            if top == "swarms_tot" and other != part:
                assert LAYER.get(other, math.inf) < LAYER[part], f"{where} imports {name}"
                if part in EDGES and other in EDGES | {"engine"}:
                    assert len(inside) <= 1, f"{where} reaches inside {other} for {name}"


def test_no_two_classes_share_a_name():
    trees = [ast.parse(path.read_text("utf-8")) for path in PACKAGE.rglob("*.py")]
    names = Counter(node.name for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


USE = """
import sys, swarms_tot
from swarms_tot.testing import ScriptedModel
assert "swarms" not in sys.modules
agent = swarms_tot.TreeOfThoughts(model=ScriptedModel(answer=lambda steps: "It works."))
print(agent.run("Go."), swarms_tot.__file__)
assert "It works." in agent.last_result.to_html()
assert not {"litellm", "torch", "sklearn", "dask", "xllamacpp"} & set(sys.modules)
"""


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_runs_installed_elsewhere(source, tmp_path):
    copy, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(PACKAGE, copy / PACKAGE.name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, copy)
    pip, alone = [sys.executable, "-m", "pip"], ["--no-deps", "--no-build-isolation", "--no-index"]
    if source == "wheel":
        run(*pip, "wheel", *alone, "--wheel-dir", tmp_path, copy)
        (wanted,) = tmp_path.glob("*.whl")
    else:
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
        for command in (["init"], ["add", "."], [*identity, "commit", "-m", "All"]):
            run("git", *command, cwd=copy)
        wanted = f"git+{copy.as_uri()}"
    run(*pip, "install", *alone, "--target", site, wanted)

    elsewhere = {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": str(site)}}
    assert run(sys.executable, "-c", USE, **elsewhere) == f"It works. {site / 'swarms_tot' / '__init__.py'}\n"
    assert (site / "swarms_tot/py.typed").exists()
    assert "demo" in run(site / "bin/swarms-tot", "--help", **elsewhere)
