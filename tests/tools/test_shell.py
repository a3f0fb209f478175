"""`tools.shell()` in a real search, with git and the sandbox."""

import re
import subprocess

import pytest

from swarms_tot import Budget, Workdir, tools
from swarms_tot.engine import Settings
from swarms_tot.errors import ContextWindowError, SettingsError
from swarms_tot.models import FunctionCall, Reply
from swarms_tot.testing import ScriptedModel
from tests.support.folders import Link, commit, held, put
from tests.support.searching import search


@pytest.fixture
def project(tmp_path):
    put(folder := tmp_path / "project", {"a.txt": b"one\r\n", ".gitignore": b"made\n", "made": b"built"})
    commit(folder)
    put(folder, {"b.txt": b"not committed\n"})
    before = held(folder)
    yield folder
    assert held(folder).items() >= before.items()


def running(project, *commands, shell=None, **settings):
    """The result, and what each command showed. A function makes a command from what the last one showed."""
    left = iter(commands)

    def respond(request):
        command = next(left, None)
        command = command(request.messages[-1]["content"]) if callable(command) else command
        return command and FunctionCall("run_command", {"command": command})

    usual = {"workdir": project, "search_algorithm": "refine", "max_expansions": 1, "check_answer": lambda *_: True}
    result = search(**usual | settings, tools=[shell or tools.shell()], model=ScriptedModel(respond=respond))
    return result, [call.observation for call in result.root.children[0].tool_calls]


def test_git_works_on_a_repository_of_the_copys_own(project):
    result, seen = running(
        project,
        "git status --short; git log --format=%s; echo try > .git/scratch/note",
        "echo two >> b.txt; git diff; git stash -q; cat b.txt; git stash pop -q",
        "git mv a.txt c.txt && git commit -qam Move && git log --format=%s && git gc -q; cat .git/scratch/note",
    )
    assert seen[0] == "The project before any edits"
    assert "+two\n" in seen[1] and seen[1].endswith("\nnot committed")
    assert seen[2] == "Move\nThe project before any edits\ntry"
    assert result.changed_files == ["a.txt", "b.txt", "c.txt"]


def test_a_generator_has_git_too_and_a_check_has_the_files_alone(project):
    def generator(task, steps, workdir):
        (workdir / "b.txt").write_text("new\n")
        line = "git diff --name-only && git commit -qam Mine && git log --format=%s"
        return subprocess.run(line, shell=True, cwd=workdir, capture_output=True, text=True, check=True).stdout

    settings = {"search_algorithm": "refine", "check_answer": lambda *_, workdir: not (workdir / ".git").exists()}
    result = search(workdir=project, generator=generator, **settings)
    assert result.verified and result.answer.startswith("b.txt\nMine\n") and result.changed_files == ["b.txt"]


def test_long_output_is_cut_in_the_middle_and_the_rest_can_be_read(project):
    result, (cut, rest) = running(
        project, "seq 100000; exit 3", lambda seen: "sed -n 50000p " + re.search(r"\.git/\S+", seen)[0]
    )
    assert cut.startswith("1\n2\n") and "\n100000\n[It exited with status 3.]" in cut and "\n50000\n" not in cut
    assert len(cut) < 31_000 and rest == "50000" and not result.changed_files


def test_that_output_is_written_through_no_link(project, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    _, (seen,) = running(project, f"rm -rf .git; ln -s {outside} .git; seq 100000")
    assert "send the output to a file" in seen and not held(outside)


def test_a_command_has_a_time_limit_and_keeps_what_it_wrote(project):
    result, (seen,) = running(project, "echo begun | tee new; sleep 600", shell=tools.shell(timeout=3))
    assert seen == "begun\n[It was stopped at its time limit of 3 s.]" and result.changed_files == ["new"]


def test_it_is_sandboxed_and_shows_no_secret(project, tmp_path, monkeypatch):
    monkeypatch.setenv("MY_API_KEY", "made-up-0123456789")
    put(tmp_path, {"mine": b"private", "project/key": b"made-up-0123456789"})
    _, (seen,) = running(project, f"cat key {tmp_path}/mine; echo $MY_API_KEY; echo x > {project}/a.txt")
    assert seen.startswith("[hidden]") and "private" not in seen and "made-up" not in seen


def test_a_change_to_what_is_protected_is_told_at_once_and_may_be_undone(project):
    result, seen = running(Workdir(project, ["a.txt"]), "echo x > a.txt", "git checkout -q a.txt; echo x > b.txt")
    assert "protected in a.txt. Undo it" in seen[0] and not seen[1]
    assert result.solved and result.changed_files == ["b.txt"]


def test_a_command_cannot_write_a_mark_over_a_key_or_a_comment_over_code(project, monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "postgres")
    put(project, {"db.py": b"DB = 'postgres'\nN = 1\n", "f.py": b"a = 1\nb = 2\nc = 3\n", "sjis": b"\x95\\"})
    result, seen = running(
        project,
        "cat db.py sjis",
        "cat > db.py <<END\nDB = '[hidden]'\nN = 2\nEND",
        "echo 'a = 0\n# ... rest unchanged ...' > f.py",
        "sed -i s/1/2/ db.py; echo 'p[hidden] {}' > new.css",
    )
    assert seen[0] == "DB = '[hidden]'\nN = 1\n\\x95\\" and "would be lost" in seen[1] and "3 real lines" in seen[2]
    assert result.changed_files == ["db.py", "new.css"] and b"'postgres'\nN = 2" in result.changes.files[0].after.data


def test_a_command_may_be_long_and_meets_the_settings_above_as_the_check_does(project):
    put(project, {"pytest.ini": b"[pytest]\n", "sub/conftest.py": b"shared\n", "sub/deep/f": b""})
    write = f"cat > f <<END\n{'x' * 200_000}\nEND\nwc -c < f; cat"
    result, seen = running(project / "sub/deep", "cat ../../pytest.ini ../conftest.py; ls ../..", write)
    assert seen == ["[pytest]\nshared\npytest.ini\nsub", "200001"] and result.changed_files == ["f"]


def test_it_needs_a_workdir_and_a_time_limit():
    with pytest.raises(SettingsError, match="Name the folder with workdir"):
        Settings(model=ScriptedModel(), tools=[tools.shell()])
    with pytest.raises(SettingsError, match="seconds above 0"):
        tools.shell(timeout=0)


def test_the_projects_instructions_reach_the_model(project, tmp_path):
    put(project, {"AGENTS.md": Link("CLAUDE.md"), "CLAUDE.md": b"Use tabs.", "../AGENTS.md": b"Not this project's."})
    put(project, {"sub/AGENTS.md": "Use ünits.".encode("utf-16"), "sub/deep/AGENTS.md": b"Later."})
    search(workdir=project / "sub", tools=tools.file_tools(), model=(model := ScriptedModel()), max_expansions=1)
    assert (
        "```\nUse tabs.\n\nUse ünits.\n\n" in (prompt := model.requests[0].prompt) and "read: deep/AGENTS.md" in prompt
    )


def test_a_hundred_rounds_outlast_the_window_and_four_such_attempts_fit_the_budget(project):
    def look(page: int) -> str:
        """Read a page."""
        return f"Page {page}. " + "x" * 2000

    def respond(request):
        if len(request.prompt) > 50_000:
            raise ContextWindowError("It is full.")
        seen.append(request.prompt)
        page = len(seen)
        return Reply(f"Note {page}.", (FunctionCall("look", {"page": page}),)) if request.functions[1:] else None

    seen = []
    settings = {"workdir": project, "search_algorithm": "refine", "tools": [look], "check_answer": lambda *_: True}
    assert search(model=ScriptedModel(respond=respond), **settings).solved and len(seen) == 101
    assert all(f"Page {page}. xxx" in seen[page] and f"Note {page - 1}." in seen[page] for page in range(2, 101))
    assert "10 rounds of tool calls are left" in seen[90] and "are left" not in seen[89]
    assert Settings(model=ScriptedModel(), **settings).limits.calls >= 4 * 201
    assert Settings(model=ScriptedModel(), budget=Budget(calls=9), **settings).limits.calls == 9
