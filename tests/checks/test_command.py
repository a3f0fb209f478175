"""What a command sees, and what is made of its output. Each test runs real programs."""

import os
import pickle
import py_compile
import subprocess
import sys
import sysconfig
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from swarms_tot import checks
from swarms_tot.errors import SettingsError
from swarms_tot.workdir import survey

RIGHT = "def slug(text):\n    return '-'.join(text.lower().split())\n"
HALF = "def slug(text):\n    return text.lower()\n"
TESTS = """
from slug import slug

def test_case():
    assert slug("A") == "a"

def test_space():
    assert slug("a b") == "a-b"
"""
SCRIPT = "from slug import slug\nassert slug('a b') == 'a-b'\n"
NO_PLUGINS = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}  # They take seconds to load.


def pytest_check(arguments="-q", file="slug.py"):
    return checks.command(f"pytest {arguments}", file=file, env=NO_PLUGINS)


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("older", ["slug.py", "src/slug.py", "tests/slug.py"])
def test_the_users_tests_judge_the_attempt_and_not_an_older_file(project, older, monkeypatch):
    folder = project({older: RIGHT, "tests/test_slug.py": TESTS, "pytest.ini": "[pytest]\npythonpath = src"})
    before, check = contents(folder), pytest_check("-q tests/test_slug.py")
    monkeypatch.setenv("PATH", os.defpath)  # No environment is active.
    monkeypatch.chdir(folder.parent)
    verdict = check("task", HALF)
    assert (verdict.kind, verdict.score) == ("invalid", 0.5)
    assert "assert 'a b' == 'a-b'" in verdict.reason and "1 failed, 1 passed" in verdict.reason
    assert older != "slug.py" or check("task", f"```python\n{RIGHT}```\n").kind == "solved"
    assert contents(folder) == before


@pytest.mark.parametrize("line", ["python check.py", "python {0}/check.py", "true && python '{0}/check.py'"])
def test_a_script_imports_the_attempt_however_it_is_named(project, line):
    check = checks.command(line.format(project({"slug.py": RIGHT, "check.py": SCRIPT})), file="slug.py")
    assert [bool(check("task", answer)) for answer in (RIGHT, HALF)] == [True, False]


def test_a_script_outside_the_folder_runs_unless_an_older_file_lies_beside_it(project, tmp_path):
    project({"check.py": SCRIPT}, tmp_path / "other")
    check = checks.command("python ../other/check.py", file="slug.py")
    assert check("task", RIGHT)
    project({"slug.py": RIGHT}, tmp_path / "other")
    with pytest.raises(SettingsError, match="imported in place of the answer"):
        check("task", HALF)


def test_checks_at_once_write_neither_each_others_files_nor_the_users(project):
    folder = project({"data/log": "", "real.txt": "mine"})
    (folder / "link").symlink_to(folder / "data")
    (folder / "answer.txt").symlink_to(folder / "real.txt")
    os.mkfifo(folder / "pipe")
    before = contents(folder)
    check = checks.command("cat answer.txt >> link/log; sleep 0.1; cat data/log; exit 1", file="answer.txt")
    with ThreadPoolExecutor(6) as pool:
        assert [v.reason.split("\n")[1] for v in pool.map(check, ["task"] * 6, "abcdef")] == list("abcdef")
    assert contents(folder) == before


@pytest.mark.parametrize(
    ("answer", "seen"),
    [
        ("$(echo a); 'b' é", "$(echo a); 'b' é"),
        ("  indented", "  indented"),
        ("~~~sql\r\n  x\r\n~~~", "  x"),
        ("````\n```\nx\n```\n````", "```\nx\n```"),
        ("```\na\n```\nor\n```\nb\n```", "```\na\n```\nor\n```\nb\n```"),
        (("first step", "last step"), "last step"),
    ],
)
def test_the_answer_reaches_standard_input_as_text(project, answer, seen):
    assert checks.command(["sh", "-c", "cat; exit 3"])("task", answer).reason.split("\n", 1)[1] == seen


def test_an_answer_can_be_the_program_and_need_not_be_read(project):
    check = checks.command("./run.sh", file="run.sh")
    assert check("task", "#!/bin/sh\nexit 0") and "#!" in check("task", "exit 0").reason
    assert checks.command("true")("task", "x" * 1_000_000)


@pytest.mark.parametrize(
    ("arguments", "answer", "score"),
    [
        ("-qq", HALF, 0.5),
        ("-q --junitxml=mine.xml", HALF, 0.5),
        ("-q | tail -20", HALF, 0.5),
        ("-q", "def slug(:", 0),
        ("-q -k nothing", RIGHT, None),
        ("-q", "import os\nos._exit(0)", None),
        ("-q", "import pytest\ndef slug(text): pytest.skip()", None),
    ],
)
def test_only_tests_that_ran_and_passed_count(project, arguments, answer, score):
    project({"test_slug.py": TESTS})
    verdict = pytest_check(arguments)("task", answer)
    assert (verdict.kind, verdict.score) == ("invalid", score)


def test_many_fresh_scripts_start_at_once(project):
    with ThreadPoolExecutor(16) as pool:
        assert all(pool.map(checks.command("./run.sh", file="run.sh"), ["task"] * 32, ["#!/bin/sh\n"] * 32))


def test_unittest_with_no_tests_is_no_pass(project):
    assert not checks.command("python -m unittest", file="slug.py")("task", RIGHT)


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("no-such-program --now", "no-such-program"),
        ("no-such-program | cat", "no-such-program"),
        ("python gone.py", "gone.py"),
        ("sh gone.sh", "gone.sh"),
        ("python -S -m pytest", "No module named pytest"),
        ("pytest gone.py", "gone.py"),
        ("pytest --no-such-flag", "no-such-flag"),
    ],
)
def test_a_command_that_cannot_run_is_an_error_and_no_failed_attempt(project, line, named):
    with pytest.raises(SettingsError, match=named):
        checks.command(line, file="slug.py", env=NO_PLUGINS)("task", RIGHT)


def test_what_the_answer_itself_cannot_find_is_a_failed_attempt(project):
    answer = "import os\nos.system('no-such-program; python gone.py')\nexit(127)"
    assert "no-such-program" in checks.command("python slug.py", file="slug.py")("task", answer).reason
    assert not checks.command("false; ./built")("task", "")


def test_pytest_that_could_not_see_the_answer_is_refused(project):
    project({"slug.py": RIGHT, "test_slug.py": TESTS})
    with pytest.raises(SettingsError, match="file="):
        checks.command("pytest -q")("task", HALF)


@pytest.mark.parametrize(
    "given",
    [{"command": c} for c in ("", [], "echo 'a", [1], None)]
    + [{"file": f} for f in ("../a.py", "/a.py", "")]
    + [{"timeout": 0}, {"timeout": float("nan")}, {"folder": "gone"}],
)
def test_bad_arguments_are_refused_at_once(project, given):
    with pytest.raises(SettingsError, match=next(iter(given))):
        checks.command(**{"command": "true", **given})


def test_a_large_folder_is_refused_but_installed_packages_do_not_count(project, monkeypatch):
    monkeypatch.setattr(survey, "MAX_FILES", 3)
    project({f"node_modules/{name}": "" for name in "abcd"})
    assert checks.command("test -f node_modules/d")("task", "")
    project(dict.fromkeys("abcd", ""))
    with pytest.raises(SettingsError, match="folder=None"):
        checks.command("true")("task", "")
    assert checks.command("test ! -e a", folder=None)("task", "")


NOISY = """
import random, tempfile, time
from unittest.mock import Mock

class AClassWithAVeryLongNameThatGetsShortened: ...

def test_noise(tmp_path):
    time.sleep(random.random() / 30)
    print(__file__, tmp_path, tempfile.mkdtemp(), object(), Mock(), set("abcdefgh"))
    assert [AClassWithAVeryLongNameThatGetsShortened(), tmp_path] == [__file__, 1]

def test_path(tmp_path):
    assert tmp_path == __file__

def test_own_values():
    assert "0x7f12345678 in 1.5s" == "done in 2.5s"
"""


def test_the_same_attempt_gives_the_same_feedback(project):
    project({"test_noise.py": NOISY})
    first, second = (pytest_check("--durations=0")("task", "").reason for _ in range(2))
    assert first == second
    assert "assert '0x7f12345678 in 1.5s' == 'done in 2.5s'" in first


def test_long_output_keeps_its_beginning_and_end(project):
    flood = "print('first'); [print('x' * 999) for _ in range(5_000)]; print('\\x1b[31mlast\\x07'); exit(1)"
    reason = checks.command(["python", "-c", flood])("task", "").reason
    assert len(reason) <= 6000 and "\nfirst\n" in reason and "cut here" in reason and reason.endswith("\nlast\\x07")


def test_secrets_reach_neither_the_program_nor_the_feedback(project, monkeypatch):
    made_up = {"OPENAI_API_KEY": "sk-made-up-123456", "DB": "postgres://me:made-up-word@db/app", "ODD": "made-up-too"}
    for name, value in made_up.items():
        monkeypatch.setenv(name, value)
    project({".env": "MY_TOKEN=made-up-in-a-file", "notes": "sk-made-up-123456 made-up-word made-up-in-a-file"})
    check = checks.command("cat .env notes; env; exit 1", env={"MODE": "quick", "APP_TOKEN": "made-up-and-given"})
    reason = check("task", "").reason
    assert "MODE=quick" in reason and "APP_TOKEN=[hidden]" in reason and "[hidden] [hidden] [hidden]" in reason
    assert not [word for word in ("made-up", "OPENAI", "ODD", "MY_TOKEN") if word in reason + repr(check)]


@pytest.mark.parametrize("layout", [".", "src"])
def test_a_branch_is_tested_and_not_the_editable_install_or_old_bytecode(project, tmp_path, monkeypatch, layout):
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    files = {f"{layout}/slug/__init__.py": RIGHT, "tests/check.py": SCRIPT}
    folder, branch = project(files), project(files, tmp_path / "branch")
    venv.create(folder / ".venv", symlinks=True)
    site = Path(sysconfig.get_path("purelib", "venv", {"base": folder / ".venv"}))
    (site / "editable.pth").write_text(str(folder / layout))
    subprocess.run([folder / ".venv/bin/python", "-B", "tests/check.py"], cwd=branch, check=True)
    assert checks.command("python -c 'import sys; sys.exit(\".venv\" not in sys.prefix)'")("task", "", workdir=branch)

    check, source = checks.command("python tests/check.py", file="summary.txt"), branch / layout / "slug/__init__.py"
    assert check("task", "A summary.", workdir=branch)
    py_compile.compile(str(source))
    written = source.stat().st_mtime_ns
    source.write_text(RIGHT.replace("-", "+"))
    os.utime(source, ns=(written, written))
    assert not check("task", "A summary.", workdir=branch)
    assert {str(path.relative_to(branch)) for path in branch.rglob("*.*")} == set(map(os.path.normpath, files))


def test_an_editable_installs_hook_finds_a_package_in_the_branch_under_any_name(project, tmp_path):
    folder = project({"lib/__init__.py": RIGHT, "tests/check.py": SCRIPT})
    branch = project({"lib/__init__.py": HALF, "tests/check.py": SCRIPT}, tmp_path / "branch")
    venv.create(folder / ".venv", symlinks=True)
    hook = f"""
import importlib.util, sys

MAPPING = {{'slug': {str(folder / "lib")!r}}}

class Finder:
    def find_spec(name, path=None, target=None):
        if name in MAPPING:
            return importlib.util.spec_from_file_location(name, MAPPING[name] + '/__init__.py')
"""
    start = "import sys, __editable___slug_finder as hook; sys.meta_path.append(hook.Finder)"
    site = Path(sysconfig.get_path("purelib", "venv", {"base": folder / ".venv"}))
    project({"__editable___slug_finder.py": hook, "__editable__.slug.pth": start}, site)
    check = checks.command("python tests/check.py")
    assert check("task", "") and "AssertionError" in check("task", "", workdir=branch).reason


def test_branches_with_the_same_files_get_the_same_feedback_and_stay_clean(project, tmp_path):
    branches = [project({"slug.py": HALF, "test_slug.py": TESTS}, tmp_path / name) for name in ("one", "another")]
    before = contents(branches[0])
    first, second = (pytest_check("", None)("task", "A summary.", workdir=branch) for branch in branches)
    assert first == second and first.score == 0.5 and contents(branches[0]) == before


def test_pytest_protects_its_tests_and_their_configuration():
    globs = checks.command("python -m pytest -q src qa/slug.py::test_case").protects
    assert {"**/test_*.py", "**/conftest.py", "tests/**", "pyproject.toml", "qa/slug.py"} <= set(globs)
    assert not [glob for glob in globs if "src" in glob]
    assert checks.command("make").protects == ()


def test_it_pickles_and_its_repr_changes_only_with_the_check(project):
    check = checks.command("grep -q yes")
    copy = pickle.loads(pickle.dumps(check))
    assert copy("task", "yes") and not copy("task", "no") and repr(copy) == repr(check)
    changes = [{}, {"file": "a"}, {"timeout": 1}, {"env": {"A": "1"}}, {"command": "grep no"}]
    assert len({repr(checks.command(**{"command": "grep yes", **change})) for change in changes}) == len(changes)


@pytest.mark.parametrize("slot", ["check_answer", "verifier"])
def test_a_search_returns_the_attempt_that_passed(project, slot):
    from swarms_tot import Thought, TreeOfThoughts

    project({"check.py": SCRIPT})
    agent = TreeOfThoughts(
        generator=lambda task, steps: [Thought(HALF, is_final=True), Thought(RIGHT, is_final=True)],
        evaluator=lambda task, steps: 0.9,
        max_depth=1,
        **{slot: checks.command("python check.py", file="slug.py")},
    )
    result = agent.search("Write slug.")
    assert result.verified and result.answer.strip() == RIGHT.strip()


def test_importing_it_loads_nothing_heavy():
    code = "from swarms_tot import checks; import sys; print({'swarms', 'litellm', 'sympy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_parametrised_tests_source_is_shown_once_and_rules_are_short(project):
    tests = """
import pytest
from slug import slug

@pytest.mark.parametrize("text", ["a b", "c d", None, "e f"])
def test_it(text):
    assert slug(text) == text.replace(" ", "-")
"""
    project({"test_slug.py": tests})
    reason = pytest_check()("task", HALF).reason
    assert reason.count("def test_it") == 1 and "return text.lower()" in reason and "\n_ _ _\n" in reason
    assert all(f"\nE       AssertionError: assert '{text}' ==" in reason for text in ("a b", "c d", "e f"))


@pytest.mark.parametrize("blank", ["\n", " "])
def test_long_output_is_cut_between_lines_or_words(project, blank):
    script = f"print({blank!r}.join(['unbroken-word'] * 2000)); raise SystemExit(1)"
    before, after = checks.command(["python", "-c", script])("task", "").reason.split("[... output cut here ...]")
    assert {*before.partition("\n")[2].split(), *after.split()} == {"unbroken-word"}


@pytest.mark.parametrize(
    ("line", "passes"),
    [
        ("grep -q new a.txt 2> {0}/log; false", False),
        ("grep -q new a.txt 2>{0}/log||false", True),
        ("grep -q old {0}/a.txt&&true", False),
        ("sh -c 'cd {0} && grep -q new a.txt'", True),
        ('(cd "{0}"; grep -q new {0}/*.txt)', True),
        ("python -c \"assert open('{0}/a.txt').read() == 'new'\" && true", True),
    ],
)
def test_a_full_path_means_the_copy_and_the_shell_reads_the_rest_as_written(project, line, passes):
    folder = project({"a.txt": "old"})
    assert bool(checks.command(line.format(folder), folder=folder, file="a.txt")("Write it.", "new")) == passes
