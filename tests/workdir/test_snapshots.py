"""Snapshots of real folders and repositories, and the copies that are lent from them."""

import gc
import json
import os
import pickle
import shutil
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from swarms_tot.errors import SettingsError, WorkdirError
from swarms_tot.workdir import Changes, Snapshots, Workdir, snapshots, survey
from tests.support.folders import Link, Script, commit, edited, git, given_back, held, put, seen

FILES = {
    "a.py": b"one\n",
    "deep/er/b.bin": b"\0\xff",
    "run": Script(b"#!/bin/sh\n"),
    "short": Link("a.py"),
    ':odd [*] "é"\t\n\\': b"",
}


def test_a_folder_that_is_no_repository(project, private):
    put(project, FILES)
    (project / "logs/today").mkdir(parents=True)
    os.mkfifo(project / "pipe")
    with Snapshots(Workdir(project)) as store, store.lend(store.base) as copy:
        assert held(copy.path) == FILES
        assert (copy.path.name, (copy.path / "logs/today").is_dir()) == ("project", True)
        assert given_back(copy) == store.base
    assert (held(project), list(private.iterdir())) == (FILES, [])


def test_a_repository_is_taken_as_it_is_and_left_untouched(project):
    put(project, {"a": b"1", "gone": b"1", ".gitignore": b"build/\n", "build/kept": b"1", "inner/c": b"1"})
    commit(project / "inner")
    commit(project)
    git(project, "add", "-f", "build/kept")
    put(project, {"a": b"2", "gone": None, "new": b"3", "build/junk": b"", "inner/c": b"4", "inner/d": b"5"})
    before = held(project)
    with Snapshots(Workdir(project)) as store:
        files = {"a": b"2", "new": b"3", "inner/c": b"4", "inner/d": b"5", "build/kept": b"1"}
        assert seen(store) == {".gitignore": b"build/\n", "build/junk": b"", **files}
        snapshot = edited(store, {"inner/c": b"6", "build/kept": b"7", "build/other": b"8"})
        assert store.changes(snapshot).changed_files == ["build/kept", "inner/c"]
    assert held(project) == before


def test_a_subfolder_keeps_every_rule_of_its_repository(project, tmp_path):
    put(project, {".gitignore": b"/app/*.one\r\n\r\nscratch/\r\n", "app/a": b"", "other": b"", "scratch/b": b""})
    commit(project)
    put(project, {".git/info/exclude": b"*.two"})
    put(tmp_path, {"home/.config/git/ignore": b"*.three"})
    new = dict.fromkeys(["x.one", "x.two", "x.three", "sub/x.four"], b"")
    with Snapshots(Workdir(project / "app")) as store:
        assert seen(store) == {"a": b""}
        assert store.changes(edited(store, new)).changed_files == ["sub/x.four"]
    with Snapshots(Workdir(project / "scratch")) as store:
        assert store.changes(edited(store, {"b": b"1", "c": b""})).changed_files == ["b", "c"]


def test_no_setting_of_the_users_alters_bytes_or_runs(project, tmp_path, monkeypatch):
    files = {
        ".gitattributes": b"* text eol=crlf ident filter=loud\n*.wide working-tree-encoding=UTF-16\n",
        "unix": b"$Id$\nb\n",
        "dos": b"a\r\nb\n",
    }
    put(project, files)
    commit(project)
    put(project, {"a.wide": b"abc"})
    hook = Script(f"#!/bin/sh\ntouch {tmp_path}/ran\n".encode())
    config = f"[core]\nautocrlf=true\nhooksPath={tmp_path}/hooks\nfsmonitor={tmp_path}/hooks/post-index-change\n"
    config += '[filter "loud"]\nclean=tr a-z A-Z\nsmudge=tr a-z A-Z\n'
    put(tmp_path, {"hooks/post-index-change": hook, "home/.gitconfig": config.encode()})
    monkeypatch.setenv("GIT_INDEX_FILE", str(project / ".git/index"))  # As inside a hook.
    monkeypatch.setenv("GIT_OBJECT_DIRECTORY", str(project / ".git/objects"))
    before = held(project)
    with Snapshots(Workdir(project)) as store:
        snapshot = edited(store, {"new": b"x\r\ny\n"})
        assert seen(store, snapshot) == {**files, "a.wide": b"abc", "new": b"x\r\ny\n"}
    assert (held(project), (tmp_path / "ran").exists()) == (before, False)


def test_an_edit_that_keeps_size_and_time_is_seen(project):
    put(project, {"a": b"00"})
    with Snapshots(Workdir(project)) as store:
        snapshot = store.base
        for number in range(10, 30):
            with store.lend(snapshot) as copy:
                stat = (copy.path / "a").stat()
                (copy.path / "a").write_text(str(number))
                os.utime(copy.path / "a", ns=(stat.st_atime_ns, stat.st_mtime_ns))
                snapshot = given_back(copy)
            assert store.changes(snapshot).files[0].after.data == str(number).encode()
        assert edited(store, {"a": b"29"}) == snapshot
        assert edited(store, {"a": b"00"}, snapshot) == store.base


@pytest.mark.parametrize("captured", [True, False])
def test_nothing_of_one_branch_reaches_the_next(project, tmp_path, captured):
    put(project, FILES | {".gitignore": b"*.log"})
    put(tmp_path, {"outside/er/b.bin": b"theirs"})
    with Snapshots(Workdir(project)) as store:
        with store.lend(store.base) as copy:
            put(copy.path, {"__pycache__/a.pyc": b"", "x.log": b"", ".env": b"", "run": None, "../beside": b""})
            put(copy.path, {"deep": Link(str(tmp_path / "outside")), "inner/c": b""})
            commit(copy.path / "inner")
            (copy.path / "empty/too").mkdir(parents=True)
            (copy.path / "a.py").chmod(0o400)
            os.mkfifo(copy.path / "pipe")
            if captured:
                assert store.changes(given_back(copy)).changed_files == ["deep", "deep/er/b.bin", "inner/c", "run"]
        with store.lend(store.base) as again:
            assert (again.path, held(again.path)) == (copy.path, held(project))
            assert sorted(os.listdir(again.path)) == sorted(os.listdir(project))
            assert (again.path / "a.py").stat().st_mode & 0o200
            assert os.listdir(again.path.parent) == ["project"]
    assert held(tmp_path / "outside") == {"er/b.bin": b"theirs"}


def test_what_is_ignored_is_linked_copied_or_left_out(project, monkeypatch):
    monkeypatch.setattr(survey, "MAX_EXTRA_BYTES", 10)
    put(project, {".gitignore": b"build/\ndata/\nbig/\nreports/\n_version.py\n", "packages/own/index.js": b"old"})
    put(project, {"env/pyvenv.cfg": b"", "env/lib/x.py": b"x", "node_modules/dep/index.js": b"dep"})
    put(project, {"node_modules/@us/own": Link("../../packages/own"), "node_modules/.cache/c": b"mine"})
    put(project, {"build/o": b"mine", "reports/r": b"mine", "_version.py": b"1", "__pycache__/a.pyc": b""})
    put(project, {"data/rows": b"many" * 9, "big/rows": b"many" * 9, "packages/_version.py": b""})
    before = held(project)
    with Snapshots(Workdir(project, link=["data"])) as store:
        assert store.too_large == ["big"]
        with store.lend(store.base) as copy:
            for name in ("env/lib/x.py", "node_modules/dep/index.js", "data/rows", "_version.py", "reports/r"):
                assert (copy.path / name).read_bytes() == before[name]
            assert (copy.path / "env").is_symlink()
            assert not any((copy.path / name).exists() for name in ("build", "big", "__pycache__"))
            written = ["build/o", "reports/r", "_version.py", "node_modules/.cache/c", "packages/own/index.js"]
            put(copy.path, dict.fromkeys(written, b"new"))
            assert (copy.path / "node_modules/@us/own/index.js").read_bytes() == b"new"
            snapshot = given_back(copy)
        assert store.changes(snapshot).changed_files == ["packages/own/index.js"]
        assert seen(store, snapshot)["reports/r"] == b"mine"
        assert edited(store, {"env/own": b""}) == store.base
        assert seen(store, edited(store, {"node_modules": None, "packages": b"a file"}))["packages"] == b"a file"
    assert held(project) == before


def test_a_link_means_in_a_copy_what_it_meant_in_the_folder(project, tmp_path):
    put(tmp_path, {"shared": b"beside"})
    put(project, {"a": b"1", "sub/absolute": Link(str(project / "a")), "sub/up": Link("../../shared")})
    with Snapshots(Workdir(project)) as store, store.lend(store.base) as copy:
        assert (copy.path / "sub/up").read_bytes() == b"beside"
        (copy.path / "sub/absolute").write_bytes(b"2")
        assert store.changes(given_back(copy)).changed_files == ["a"]
    assert (project / "a").read_bytes() == b"1"


def test_secrets_and_the_searchs_own_files_are_in_no_snapshot(project, private):
    committed = {".env.test": b"KEY=test", ".env.example": b"KEY="}
    put(project, committed)
    commit(project)
    put(project, {".env": b"KEY=hunter2", "api/.env.local": b"KEY=hunter2", "run.db": b"1", "run.db-wal": b"1"})
    with Snapshots(Workdir(project), leave_out=[project / "run.db"]) as store:
        assert seen(store) == committed
        assert edited(store, {".env": b"KEY=other", ".env.test": b"KEY=other"}) == store.base
    with Snapshots(Workdir(project, link=[".env"])) as store, store.lend(store.base) as copy:
        assert (copy.path / ".env").read_bytes() == b"KEY=hunter2"


def test_there_are_as_many_copies_as_are_lent_at_once(project):
    put(project, FILES)
    together = threading.Barrier(3)

    def branch(number):
        with store.lend(store.base) as copy:
            assert held(copy.path) == FILES
            put(copy.path, {f"own-{number}": b""})
            together.wait(60)
            return copy.path, store.changes(given_back(copy)).changed_files

    with Snapshots(Workdir(project)) as store, ThreadPoolExecutor(3) as pool:
        paths, changed = zip(*pool.map(branch, range(12)), strict=True)
    assert (len(set(paths)), list(changed)) == (3, [[f"own-{number}"] for number in range(12)])


def test_a_copy_is_not_lent_again_after_an_error(project):
    with Snapshots(Workdir(project)) as store:
        with pytest.raises(TimeoutError), store.lend(store.base) as copy:
            raise TimeoutError
        assert not copy.path.exists()
        assert store.lend(store.base).path != copy.path


def test_a_copy_that_was_destroyed_is_made_anew(project):
    put(project, FILES)
    with Snapshots(Workdir(project)) as store:
        for replacement in (None, Link(str(project))):
            with store.lend(store.base) as copy:
                put(copy.path.parent, {copy.path.name: replacement})
            assert seen(store, edited(store, {"a.py": None})).keys() == FILES.keys() - {"a.py"}
    assert held(project) == FILES


def test_closing_leaves_nothing_while_a_copy_is_still_held(project, private):
    put(project, FILES)
    store = Snapshots(Workdir(project))
    with store.lend(store.base) as copy:
        (copy.path / "deep").chmod(0o500)
        store.close()
        assert list(private.iterdir()) == []
        put(copy.path, {"late/file": b""})
        with pytest.raises(WorkdirError, match="has ended"):
            given_back(copy)
    assert list(private.iterdir()) == []
    with pytest.raises(WorkdirError):
        store.lend(store.base)
    Snapshots(Workdir(project))
    gc.collect()
    assert list(private.iterdir()) == []


def test_limits_and_bad_settings_are_refused(project, private, monkeypatch):
    put(project, {"a": b""})
    monkeypatch.setattr(snapshots, "MAX_CHANGED_BYTES", 5)
    with Snapshots(Workdir(project)) as store, pytest.raises(WorkdirError, match="too much to keep"):
        store.changes(edited(store, {"a": b"123456"}))
    with pytest.raises(SettingsError, match="not a folder"):
        Snapshots(Workdir(project / "a"))
    with pytest.raises(SettingsError, match="'data', which is no file"):
        Snapshots(Workdir(project, link=["data"]))
    os.truncate(project / "a", survey.MAX_BYTES + 1)
    with pytest.raises(SettingsError, match=r"1,000 MB.*largest part is a\. .*\.gitignore"):
        Snapshots(Workdir(project))
    for bad in ({"path": 3}, {"path": ".", "protect": [3]}, {"path": ".", "protect": ["../x"]}):
        with pytest.raises(SettingsError):
            Workdir(**bad)
    monkeypatch.setenv("PATH", "")
    with pytest.raises(SettingsError, match="Install git"):
        Snapshots(Workdir(project))
    assert list(private.iterdir()) == []


def test_the_setting_holds_across_processes_and_folders(project, monkeypatch):
    monkeypatch.chdir(project)
    workdir = pickle.loads(pickle.dumps(Workdir(".", protect="*.md")))
    assert (workdir.path, workdir.protect, Workdir(".", []).protect) == (project, ("*.md",), ())


TOML = b'[project]\nname = "x"\n[tool.pytest.ini_options]\naddopts = "-q"\n'
PACKAGE = b'{"version": "1", "scripts": {"test": "npm run unit", "unit": "sh bin/all.sh", "start": "node ."}}'
PROJECT = {
    "app.py": b'def one():\n    """\n    >>> one()\n    1\n    """\n\ndef test_one():\n    assert one() == 1\n',
    "tests/test_a.py": b"from app import one\nassert one",
    "tests/data/rows": b"1\n",
    "pyproject.toml": TOML,
    "package.json": PACKAGE,
    "Makefile": b"test:\n\tsh check.sh\n",
    "check.sh": b"./greet.sh | grep hi\n",
    "greet.sh": b"echo\n",
    "bin/all.sh": b"pytest\n",
}


@pytest.mark.parametrize(
    ("options", "command", "files", "refused"),
    [
        ({}, "pytest", {"tests/test_new.py": b"", "conftest.py": b"", "pyproject.toml": TOML.replace(b"x", b"y")}, []),
        ({}, "pytest", {"tests/test_a.py": b"from app import one, two\nassert one\nassert two\n"}, []),
        ({}, "pytest", {"tests/test_a.py": None, "tests/data/rows": b"2"}, ["tests/data/rows", "tests/test_a.py"]),
        ({}, "pytest", {"tests/pytest.ini": b"", "pytest.py": b"", "Makefile": b""}, ["pytest.py", "tests/pytest.ini"]),
        ({}, "pytest", {"pyproject.toml": TOML.replace(b"-q", b"--co")}, ["pyproject.toml"]),
        ({}, "pytest", {"pyproject.toml": b"["}, ["pyproject.toml"]),
        ({}, "pytest", {"setup.cfg": b"[tool:pytest]\naddopts=--co", "tox.ini": b"[flake8]\n"}, ["setup.cfg"]),
        ({}, "pytest", {".gitignore": b"pytest.ini", "pytest.ini": b""}, ["pytest.ini"]),
        ({}, "pytest", {"app.py": PROJECT["app.py"].replace(b"== 1", b"== 2")}, ["app.py"]),
        ({}, "pytest", {"app.py": PROJECT["app.py"].replace(b" 1\n    ", b" 2\n    ")}, []),
        ({}, "pytest --doctest-modules", {"app.py": PROJECT["app.py"].replace(b" 1\n    ", b" 2\n    ")}, ["app.py"]),
        ({}, "make test", {"Makefile": b"", "check.sh": b"", "greet.sh": b"echo hi"}, ["Makefile", "check.sh"]),
        ({}, "npm test", {"package.json": PACKAGE.replace(b'"1"', b'"2"').replace(b"node .", b"")}, []),
        (
            {},
            "npm test",
            {"package.json": PACKAGE.replace(b"sh ", b"ls "), "bin/all.sh": b""},
            ["bin/all.sh", "package.json"],
        ),
        ({}, "mypy app.py && pytest", {"app.py": PROJECT["app.py"].replace(b"def one()", b"def one(a=1)")}, []),
        ({}, "ruff check", {"ruff.toml": b"", "mypy.ini": b""}, ["ruff.toml"]),
        ({}, None, {"tests/test_a.py": b"1", "pytest.ini": b""}, []),
        ({"protect": ["*.lock"]}, "pytest", {"tests/test_a.py": b"1", "a.lock": b""}, ["a.lock", "tests/test_a.py"]),
        ({"allow": ["test_a.py"]}, "pytest", {"tests/test_a.py": b"1", "tests/data/rows": b""}, ["tests/data/rows"]),
        (
            {"protect": ["data/", "/*.md"]},
            None,
            {"tests/data/new": b"", "a.md": b"", "b/a.md": b""},
            ["a.md", "tests/data/new"],
        ),
        (
            {"protect": ["./tests"]},
            None,
            {"tests": b"", "app.py": b"1"},
            ["tests", "tests/data/rows", "tests/test_a.py"],
        ),
    ],
)
def test_protected_paths(project, options, command, files, refused):
    put(project, PROJECT)
    with Snapshots(Workdir(project, **options), command=command) as store:
        snapshot = edited(store, files)
        assert store.protected(snapshot) == refused
        left = store.changes(store.restored(snapshot, refused)).changed_files
        assert left == [path for path in store.changes(snapshot).changed_files if path not in refused]


@pytest.mark.parametrize("files", [{"tests": b"a file"}, {"tests/a/inner": b""}, {"tests": Link("app")}])
def test_what_stands_in_the_way_of_a_restored_file_goes(project, files):
    put(project, {"app": b"", "tests/a": b"1"})
    with Snapshots(Workdir(project, ["tests/a"])) as store:
        snapshot = edited(store, files)
        assert store.restored(snapshot, store.protected(snapshot)) == store.base


@pytest.mark.parametrize("content", [b"", b"a\r\nb", b"\0\xff" * 60_000, Script(b"#!/bin/sh\n"), Link("a.py")], ids=len)
@pytest.mark.parametrize("name", ["run", "short", "deep", ':odd [*] "é"\t\n\\'])
def test_a_file_is_stored_alike_alone_and_beside_others(project, name, content):
    put(project, FILES)
    with Snapshots(Workdir(project)) as store:
        alone = edited(store, {name: content})
        assert edited(store, {"other": b"1"}, alone) == edited(store, {name: content, "other": b"1"})
        assert seen(store, alone)[name] == content and seen(store) == FILES


def test_a_copy_that_holds_the_same_paths_again_has_the_same_folders(project):
    put(project, FILES)
    (project / "empty").mkdir()
    with Snapshots(Workdir(project)) as store:
        with store.lend(store.base) as copy:
            (copy.path / "empty").rmdir()
            (copy.path / "litter").mkdir()
            put(copy.path, {"deep": None})
        with store.lend(store.base) as copy:
            assert sorted(os.listdir(copy.path)) == sorted(os.listdir(project)) and held(copy.path) == FILES


def test_a_branch_is_not_rebuilt_on_other_files(project):
    put(project, {"a": b"1"})
    with Snapshots(Workdir(project)) as store:
        changes = store.changes(edited(store, {"a": b"2"}))
    put(project, {"a": b"3"})
    with Snapshots(Workdir(project)) as store, pytest.raises(WorkdirError, match="a has changed"):
        store.rebuild(changes)


contents = st.sampled_from([b"", b"a\n", b"a\r\nb", b"\0\xff", Script(b"a\n"), Link("a"), Link("../nowhere")])
edits = st.dictionaries(st.sampled_from(["a", "b", "a/b", "a/c", "a/b/c", "b/é f"]), contents | st.none(), max_size=4)


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(edits, edits, edits)
def test_any_edits_are_captured_rebuilt_and_applied(start, first, second):
    project, control = Path(tempfile.mkdtemp()), Path(tempfile.mkdtemp())
    put(project, start)
    for files in (start, first, second):
        put(control, files)
    with Snapshots(Workdir(project)) as store:
        parent = edited(store, first)
        child = edited(store, second, parent)
        assert seen(store) == held(project)
        stored = json.dumps([store.changes(parent).to_dict(), store.changes(child, parent).to_dict()])
    with Snapshots(Workdir(project)) as store:
        one, two = map(Changes.from_dict, json.loads(stored))
        assert store.rebuild(two, store.rebuild(one)) == child
        assert seen(store, child) == held(control)
        store.changes(child).apply()
    assert held(project) == held(control)


def test_an_edit_is_newer_than_the_output_built_before_it(project):
    put(project, {".gitignore": b"*.o", "a.c": b"1", "a.o": b"1", "b.c": b"1", "b.o": b"1"})
    for second, name in enumerate(["a.c", "b.c", "a.o", "b.o"], 1):
        os.utime(project / name, (second, second))
    with Snapshots(Workdir(project)) as store, store.lend(edited(store, {"a.c": b"2"})) as copy:
        names = sorted(["a.c", "b.c", "a.o", "b.o"], key=lambda name: (copy.path / name).stat().st_mtime)
    assert names == ["b.c", "a.o", "b.o", "a.c"]


def test_a_repository_that_git_distrusts_gets_gits_own_message(project, monkeypatch):
    put(project, {"a": b""})
    commit(project)
    program = project.parent / "bin/git"
    put(
        program.parent,
        {"git": Script(f'#!/bin/sh\nGIT_TEST_ASSUME_DIFFERENT_OWNER=1 exec {shutil.which("git")} "$@"'.encode())},
    )
    monkeypatch.setenv("PATH", f"{program.parent}:{os.environ['PATH']}")
    with pytest.raises(SettingsError, match=r"dubious ownership.*safe\.directory"):
        Snapshots(Workdir(project))
