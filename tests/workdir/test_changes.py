"""Stored changes: their diff, and applying them."""

import itertools
import json
import os
import random
import shutil
import signal
import sys
from pathlib import Path

import pytest

from swarms_tot.errors import FormatError, WorkdirError
from swarms_tot.workdir import Changes, Snapshots, Workdir
from swarms_tot.workdir.applying import recover
from tests.support.folders import Link, Script, commit, edited, git, held, put

BEFORE = {
    "a.py": b"one\ntwo\n",
    "old/gone": b"x\n",
    "run": b"go",
    "dos é": b"a\r\n\x0cb\r\n",
    "kind": b"f",
    "same": b"",
}
EDITS = {
    "a.py": b"one\nthree",
    "old/gone": None,
    "run": Script(b"go"),
    "dos é": b"a\r\nc\r\n",
    "kind": Link("a.py"),
    'new/"deep"\n': b"n\n",
    "new/empty": b"",
}
AFTER = {name: content for name, content in (BEFORE | EDITS).items() if content is not None}


def stored(project, edits=EDITS):
    put(project, BEFORE)
    with Snapshots(Workdir(project)) as store:
        return Changes.from_dict(json.loads(json.dumps(store.changes(edited(store, edits)).to_dict())))


def written(*files):
    return {"version": 1, "folder": ".", "files": [{"path": p, "before": None, "after": a} for p, a in files]}


TEXT = {"mode": "100644", "text": "x"}


def test_every_kind_of_change_is_applied(project, tmp_path):
    changes = stored(project, EDITS | {"image": b"\0\xff"})
    shutil.copytree(project, tmp_path / "elsewhere")
    (project / "a.py").chmod(0o600)
    put(project, {"same": b"edited meanwhile"})
    assert changes.apply() == changes.changed_files == sorted([*EDITS, "image"])
    assert held(project) == AFTER | {"image": b"\0\xff", "same": b"edited meanwhile"}
    assert ((project / "a.py").stat().st_mode & 0o777, (project / "old").exists()) == (0o600, False)
    assert changes.apply() == []
    changes.apply(tmp_path / "elsewhere")
    assert held(tmp_path / "elsewhere") == AFTER | {"image": b"\0\xff"}
    assert "Binary files /dev/null and b/image differ\n" in changes.diff


def test_git_reads_the_diff_as_the_same_changes(project):
    diff = stored(project).patch
    assert "--- a/a.py\n+++ b/a.py\n@@ -1,2 +1,2 @@\n one\n-two\n+three\n" in diff
    git(project, "apply", feed=diff.encode())
    assert held(project) == AFTER


@pytest.mark.parametrize("where", [".", "sub dir"])
def test_git_applies_the_patch_to_the_byte(project, where):
    before = {
        "latin": b"caf\xe9\n1\n",
        "image": b"\0" * 99,
        "gone": b"\0",
        "odd": b"\x1b[2J\ra\n",
        "dos": b"a\r\n\x0c\r\n",
    }
    edits = {"latin": b"caf\xe9\n2", "image": Script(random.Random(0).randbytes(999)), "gone": None, "new": b"\xff"}
    edits |= {"odd": b"\x1b[2J\rb\n", "dos": b"b\r\n\x0c\r\n"}
    put(folder := project / "sub dir", before)
    commit(project)
    with Snapshots(Workdir(folder)) as store:
        patch = Changes.from_dict(store.changes(edited(store, edits)).to_dict()).patch
    assert "#  caf\\xe9\n# -1\n# +2\n" in patch and "\x1b" not in patch and "\n+b\r\n" in patch
    git(project / where, "apply", feed=patch.encode())
    assert held(folder) == {name: data for name, data in edits.items() if data}


def killed_while_applying(changes, number, step):
    """Gives whether the signal came, at that one of the steps which alter the disk."""
    if (child := os.fork()) == 0:
        steps = itertools.count()

        def audit(event, arguments):
            if event in ("os.rename", "os.remove", "os.rmdir", "os.mkdir") and next(steps) == step:
                os.kill(os.getpid(), number)

        try:
            signal.signal(signal.SIGHUP, signal.SIG_DFL)
            sys.addaudithook(audit)
            changes.apply()
        finally:
            os._exit(0)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -number


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_signal_at_any_step_leaves_all_or_none(project, tmp_path, number):
    edits = EDITS | {"same/now a folder": b"", "old": b"now a file"}
    changes = stored(project, edits)
    shutil.copytree(project, tmp_path / "before")
    changes.apply()
    after = held(project)
    for step in itertools.count():
        shutil.rmtree(project)
        shutil.copytree(tmp_path / "before", project)
        if not killed_while_applying(changes, number, step):
            break
        if number == signal.SIGKILL:
            assert (project / "a.py").exists()
            recover(project)
            assert held(project) in (BEFORE, after)
            killed_while_applying(changes, number, step)
            changes.apply()
        assert held(project) == after
    assert step > len(edits)


def test_undoing_a_killed_apply_spares_what_was_edited_since(project):
    changes = stored(project, {"a.py": b"new", "run": b"new", "same": b"new"})
    assert killed_while_applying(changes, signal.SIGKILL, 5) and held(project)["run"] == b"new"
    put(project, {"a.py": b"mine"})
    Snapshots(Workdir(project)).close()
    assert held(project) == BEFORE | {"a.py": b"mine"}


@pytest.mark.parametrize(
    ("since", "named"),
    [
        ({"a.py": b"one\nTWO\n"}, "a.py"),
        ({"a.py": None}, "a.py"),
        ({"a.py": Link("same")}, "a.py"),
        ({"old/gone": b"y\n"}, "old/gone"),
        ({"new/empty": b"mine"}, "new/empty"),
        ({"new/empty/mine": b""}, "new/empty"),
        ({"new": Link("../home")}, "new/empty"),
    ],
)
def test_a_file_that_changed_since_is_refused_by_name(project, tmp_path, since, named):
    changes = stored(project)
    put(project, since)
    before = held(tmp_path)
    with pytest.raises(WorkdirError, match=f"(?s)Nothing was applied: .*{named}"):
        changes.apply()
    assert held(tmp_path) == before


@pytest.mark.parametrize("error", [OSError(28, "No space left"), KeyboardInterrupt()])
def test_a_failure_at_any_step_leaves_the_folder_as_it_was(project, monkeypatch, error):
    changes, replace, steps = stored(project), os.replace, 7
    names = sorted(project.rglob("*"))
    for failing in range(steps):
        calls = iter(range(99))

        def fallible(*args, calls=calls, failing=failing):
            if next(calls) == failing:
                raise error
            replace(*args)

        monkeypatch.setattr(os, "replace", fallible)
        with pytest.raises(WorkdirError if isinstance(error, OSError) else KeyboardInterrupt):
            changes.apply()
        assert (held(project), sorted(project.rglob("*"))) == (BEFORE, names)


@pytest.mark.parametrize(
    "path", ["../x", "/x", "a/../../x", "", "a//b", "a\0", ".git/config", "a/.GIT/x", "git~1/x", ".git./x", ".env", 3]
)
def test_a_stored_path_cannot_leave_the_folder_or_enter_git(path):
    with pytest.raises(FormatError):
        Changes.from_dict(written((path, TEXT)))


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (written(("a", {"mode": "120000", "text": ".."}), ("a/x", TEXT)), "inside a file or a link"),
        (written(("a", TEXT), ("a", TEXT)), "twice"),
        (written(("a", {"mode": "160000", "text": ""})), "damaged"),
        (written(("a", {"mode": "100644", "base64": "?"})), "damaged"),
        (written() | {"version": 2}, "Upgrade"),
        ([], "damaged"),
    ],
)
def test_damaged_changes_are_refused(data, said):
    with pytest.raises(FormatError, match=said):
        Changes.from_dict(data)


def test_a_link_in_the_folder_is_not_written_through(project):
    put(project, {".git/config": b"", "inside": Link(".git")})
    with pytest.raises(WorkdirError, match="inside/hook"):
        Changes.from_dict(written(("inside/hook", TEXT))).apply(project)
    with pytest.raises(WorkdirError, match="no project's folder"):
        Changes.from_dict(written(("hook", TEXT)) | {"folder": str(project / ".git")}).apply()
    assert os.listdir(project / ".git") == ["config"]


def test_changes_of_version_1_still_apply(project):
    put(project, BEFORE)
    Changes.from_dict(json.loads((Path(__file__).parents[1] / "samples/changes-v1.json").read_text())).apply(project)
    assert held(project) == AFTER | {"image": b"\0\xff"}
