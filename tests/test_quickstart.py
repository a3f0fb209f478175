"""The README's test command goes on wherever torch's pinned wheel, or any, is missing."""

import pytest

import quickstart


@pytest.mark.parametrize("wheels", [[quickstart.TORCH], ["torch"], []])
def test_a_missing_torch_does_not_stop_the_install(wheels, monkeypatch, tmp_path, capsys):
    installed = []

    def pip(arguments, stdout):
        if arguments[-1] not in (".[dev]", *wheels):
            return 1
        installed.append(arguments[-1])
        return 0

    monkeypatch.setattr(quickstart, "VENV", tmp_path)
    monkeypatch.setattr(quickstart.venv, "create", lambda *arguments, **options: None)
    monkeypatch.setattr(quickstart, "run", pip)
    quickstart.install("dev")
    assert installed == [".[dev]", *wheels]
    assert ("will be skipped" in capsys.readouterr().err) == (not wheels)
