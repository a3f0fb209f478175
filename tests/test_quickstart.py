"""The README's test command installs locked versions, and goes on where torch has no wheel."""

import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import quickstart


@pytest.mark.parametrize("has_torch", [True, False])
def test_a_missing_torch_does_not_stop_the_install(has_torch, monkeypatch, tmp_path, capsys):
    asked = []

    def pip(arguments, stdout):
        asked.append((arguments[-1], arguments[arguments.index("--constraint") + 1].name))
        return int(arguments[-1] == ".[ppo]" and not has_torch)

    monkeypatch.setattr(quickstart, "VENV", tmp_path)
    monkeypatch.setattr(quickstart.venv, "create", lambda *arguments, **options: None)
    monkeypatch.setattr(quickstart, "run", pip)
    quickstart.install("dev")
    quickstart.install("dev")
    assert asked == [(".[dev]", "constraints.txt"), (".[ppo]", "constraints.txt")]
    assert ("will be skipped" in capsys.readouterr().err) != has_torch


def test_every_dependency_is_locked():
    project = tomllib.loads((quickstart.ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    pins = [Requirement(line) for line in quickstart.LOCK.read_text("utf-8").splitlines() if line[0] != "#"]
    locked = {pin.name: str(pin.specifier).removeprefix("==") for pin in pins}
    for group in [project["dependencies"], *project["optional-dependencies"].values()]:
        for wanted in map(Requirement, group):
            name = canonicalize_name(wanted.name)
            fits = name in locked and wanted.specifier.contains(locked[name], prereleases=True)
            assert fits or name == project["name"], f"Run .ci/lock, for {wanted}"
