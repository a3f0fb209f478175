"""Release 1.0.0 runs some searches and stores them. Today's code must choose the same, and pay nothing again."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from swarms_tot.roles import prompts, subagent, wording_v1
from tests.release import searches
from tests.release.searches import SEEDS, run


@pytest.fixture(scope="module")
def stored(release, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    command, environment = [sys.executable, searches.__file__, folder], {**os.environ, "PYTHONPATH": str(release)}
    done = subprocess.run(command, env=environment, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert (folder / "0.ckpt").read_bytes()[60:64] == b"\0\0\0\1"  # SQLite's user_version: the release wrote it.
    return folder, json.loads(done.stdout)


def test_every_search_makes_the_same_choices_and_calls(stored):
    for seed, released in enumerate(stored[1]):
        assert run(seed) == released | {"paid": released["calls"]}, seed


@pytest.mark.parametrize(("kind", "setting"), [("ckpt", "checkpoint"), ("cache", "cache")])
def test_what_the_release_stored_is_not_paid_for_again(stored, kind, setting, tmp_path):
    for seed, released in enumerate(stored[1]):
        path = shutil.copy(stored[0] / f"{seed}.{kind}", tmp_path)
        assert run(seed, **{setting: path}) == released | {"paid": 0}, seed


def test_a_checkpoint_of_the_release_goes_on_and_then_holds_both_kinds_of_key(stored, tmp_path):
    for seed in (seed for seed in SEEDS if "budget" in searches.settings_for(seed)):
        path, whole = shutil.copy(stored[0] / f"{seed}.ckpt", tmp_path), run(seed, budget=searches.Budget(calls=999))
        for _ in range(2):
            resumed = run(seed, path, budget=searches.Budget(calls=999))
            assert resumed["nodes"] == whole["nodes"]
        assert resumed["paid"] == 0


@pytest.mark.parametrize("setting", ["checkpoint", "cache"])
def test_rewording_the_prompts_loses_no_reply(setting, tmp_path, monkeypatch):
    seeds = [seed for seed in SEEDS[:25] if "system_prompt" not in searches.settings_for(seed)]
    first = [run(seed, **{setting: tmp_path / str(seed)}) for seed in seeds]
    worded = prompts.prompt_for
    monkeypatch.setattr(prompts, "prompt_for", lambda question: f"Please!\n\n{worded(question)} ")
    monkeypatch.setattr(subagent, "SYSTEM_PROMPT", "Another default.")
    for persona in ("Another default.", wording_v1.SYSTEM_PROMPT):
        again = [run(seed, system_prompt=persona, **{setting: tmp_path / str(seed)}) for seed in seeds]
        assert again == [each | {"paid": 0} for each in first]
