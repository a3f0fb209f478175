import io
import os
import subprocess
import tarfile
from pathlib import Path

import pytest

RELEASES = {"1.0.0": "8c9f74b", "1.1.0": "678e90a"}
ROOT = Path(__file__).parents[2]


def checked_out(version, tmp_path_factory):
    """A folder that holds the package as a release had it."""
    archive = subprocess.run(["git", "archive", RELEASES[version], "swarms_tot"], cwd=ROOT, capture_output=True)
    if archive.returncode and not os.environ.get("CI"):
        pytest.skip("The release is not in this clone's history.")
    folder = tmp_path_factory.mktemp("release")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    return checked_out(max(RELEASES), tmp_path_factory)
