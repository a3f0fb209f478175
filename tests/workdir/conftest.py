import tempfile

import pytest


@pytest.fixture(autouse=True)
def private(tmp_path, monkeypatch):
    """The folder for temporary files. The home folder is empty, so that the developer's git settings do not count."""
    for name in ("private", "home"):
        (tmp_path / name).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "private"))
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    return tmp_path / "private"


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project").mkdir()
    return tmp_path / "project"
