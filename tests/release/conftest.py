import io
import os
import subprocess
import tarfile
from pathlib import Path

import pytest

RELEASE = "8c9f74b"
ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    """A folder that holds the package as release 1.0.0 had it."""
    archive = subprocess.run(["git", "archive", RELEASE, "swarms_tot"], cwd=ROOT, capture_output=True)
    if archive.returncode and not os.environ.get("CI"):
        pytest.skip("The release is not in this clone's history.")
    folder = tmp_path_factory.mktemp("release")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return folder
