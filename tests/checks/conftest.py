import math
import sys
import tempfile
from types import SimpleNamespace

import pytest

from swarms_tot.sandbox import process


@pytest.fixture
def project(tmp_path, monkeypatch):
    """The user's folder, as the current one. Call it with files to write."""
    folder = tmp_path / "project"
    folder.mkdir()
    (tmp_path / "temporary").mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))

    def write(files, into=folder):
        for name, text in files.items():
            (into / name).parent.mkdir(parents=True, exist_ok=True)
            (into / name).write_text(text)
        return into

    yield write
    assert list((tmp_path / "temporary").iterdir()) == []


@pytest.fixture
def time_is_up(monkeypatch):
    """Call it with some words. A command's clock stands still until it has printed them, and then its time is up."""

    def once_it_prints(words):
        def now():
            kept = sys._getframe(1).f_locals.get("kept", b"")
            return math.inf if words.encode() in kept else 0

        monkeypatch.setattr(process, "time", SimpleNamespace(monotonic=now))

    return once_it_prints
