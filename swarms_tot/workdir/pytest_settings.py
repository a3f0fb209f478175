"""pytest's settings and fixtures, where they lie above the user's folder."""

import os
import re
import shutil
from collections.abc import Callable
from pathlib import Path

from swarms_tot.workdir.copies import copy_folder
from swarms_tot.workdir.paths import text_of

PYTEST_SETTINGS = (
    "pytest.ini",
    ".pytest.ini",
    "pytest.toml",
    ".pytest.toml",
    "pyproject.toml",
    "tox.ini",
    "setup.cfg",
)


def way_down_to(folder: Path) -> Path:
    """The end of its path, from the folder that holds the settings. A copy's path ends alike."""
    places = (place for place in [folder, *folder.parents] if any(_sets_pytest(place / one) for one in PYTEST_SETTINGS))
    top = next(places, folder)
    return Path(top.name or "root", folder.relative_to(top))


def put_settings_above(copy: Path, folder: Path | None, stop_if_cancelled: Callable[[], None]) -> list[Path]:
    """Gives the folders above the copy that it wrote to."""
    way = way_down_to(folder).parts if folder else ()
    if not folder or copy.parts[-len(way) :] != way:
        return []
    mirrors = copy.parents[: len(way) - 1]
    for place, mirror in zip(folder.parents, mirrors, strict=False):
        imported = re.findall(r"^\s*(?:from|import) +\.?(\w+)", text_of(place / "conftest.py"), re.MULTILINE)
        for name in {*PYTEST_SETTINGS, "conftest.py", "__init__.py", *imported, *(f"{one}.py" for one in imported)}:
            source, target = place / name, mirror / name
            if source.is_file() and not os.path.lexists(target):
                shutil.copy(source, target)
            elif source.is_dir() and not os.path.lexists(target):
                target.mkdir()
                copy_folder(source, target, stop_if_cancelled)
    return list(mirrors)


def _sets_pytest(file: Path) -> bool:
    is_own = "pytest" in file.name and os.path.isfile(file)
    return is_own or bool(re.search(r"^\[(tool[.:])?pytest\b", text_of(file), re.MULTILINE))
