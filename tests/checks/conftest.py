import tempfile

import pytest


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
