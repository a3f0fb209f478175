"""Each release runs some searches and stores them. Today's code must pay for none of their replies again."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from swarms_tot.roles import keys, prompts
from tests.release import searches
from tests.release.conftest import RELEASES, checked_out
from tests.release.searches import run


@pytest.fixture(scope="module", params=RELEASES)
def stored(request, tmp_path_factory):
    folder, version = tmp_path_factory.mktemp("stored"), list(RELEASES).index(request.param) + 1
    environment = {**os.environ, "PYTHONPATH": str(checked_out(request.param, tmp_path_factory))}
    command = [sys.executable, searches.__file__, folder, str(version)]
    done = subprocess.run(command, env=environment, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert (folder / "0.ckpt").read_bytes()[63] == version  # SQLite's user_version: the release wrote it.
    return folder, json.loads(done.stdout)


@pytest.mark.parametrize(("kind", "setting"), [("ckpt", "checkpoint"), ("cache", "cache")])
def test_what_a_release_stored_is_not_paid_for_again(stored, kind, setting, tmp_path):
    folder, released = stored
    for name, paid in released.items():
        path = shutil.copy(folder / f"{name}.{kind}", tmp_path)
        assert not {*paid} & {*run(name, folder, **{setting: path})}, name
    assert sum(map(len, released.values())) > 300


@pytest.mark.parametrize(("name", "left"), [("steps", 0), ("refined", 0), ("cached", 0), ("batch", 4)])
def test_nor_is_it_under_the_command_lines_new_defaults(stored, name, left, tmp_path, monkeypatch):
    if not (folder := stored[0] / "commands").exists():
        pytest.skip("That release had no workdir.")
    monkeypatch.chdir(tmp_path)
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    assert searches.command_line(name, folder, tmp_path) == (0, left)


def test_a_checkpoint_of_a_release_goes_on_and_then_holds_both_kinds_of_entry(stored, tmp_path):
    folder, more = stored[0], searches.Budget(calls=999)
    for name in (name for name in stored[1] if name.isdigit() and "budget" in searches.settings_for(int(name))):
        path = shutil.copy(folder / f"{name}.ckpt", tmp_path)
        assert not {*stored[1][name]} & {*run(name, folder, path, budget=more)}
        assert run(name, folder, path, budget=more) == []


@pytest.mark.parametrize("setting", ["checkpoint", "cache"])
def test_rewording_the_prompts_loses_no_reply(setting, tmp_path, monkeypatch):
    names = [str(seed) for seed in range(20) if "system_prompt" not in searches.settings_for(seed)]
    assert sum(len(run(name, tmp_path, **{setting: tmp_path / name})) for name in names) > 100
    worded = prompts.prompt_for
    monkeypatch.setattr(prompts, "prompt_for", lambda *asked: f"Please!\n\n{worded(*asked)} ")
    monkeypatch.setattr(keys, "SYSTEM_PROMPT", "Another default.")
    for name in names:
        assert run(name, tmp_path, system_prompt="Another default.", **{setting: tmp_path / name}) == []
