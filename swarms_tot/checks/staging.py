"""Makes sure that a command meets the answer, and nothing older in its place."""

import os
import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from swarms_tot.errors import SettingsError
from swarms_tot.sandbox import Scratch
from swarms_tot.workdir import copy_folder

PYTEST_SETTINGS = (
    "pytest.ini",
    ".pytest.ini",
    "pytest.toml",
    ".pytest.toml",
    "pyproject.toml",
    "tox.ini",
    "setup.cfg",
)


def write_answer(answer: bytes, file: str, root: Path, named: Iterable[Path]) -> None:
    """Write the answer to `file`, and over any older module that Python would import in its place.

    `named` are the paths in the command. Python and pytest look beside those first.
    """
    target, named = root / file, set(named)
    if not target.parent.resolve().is_relative_to(root):
        raise SettingsError(f"file={file!r} lies behind a link, so writing it would change your own files.")
    targets = [target]
    if target.parent == root and target.suffix == ".py":
        near = {root / "src", root / "tests", root / "test", *(p if p.is_dir() else p.parent for p in named)}
        for older in sorted(place / target.name for place in near if not (place / "__init__.py").exists()):
            if older.is_file() and older not in named:
                if not older.parent.resolve().is_relative_to(root):
                    raise SettingsError(
                        f"{older} would be imported in place of the answer. "
                        f"Give checks.command folder={str(older.parent)!r}, so that it is replaced in a copy."
                    )
                targets.append(older)
    for path in targets:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        path.write_bytes(answer)
        path.chmod(0o755)


def under_its_settings(root: Path, folder: Path | None, scratch: Scratch) -> Path:
    """The copy or, where pytest would take its settings from above the user's folder, a new one beneath those."""
    places = [folder, *folder.parents] if folder else []
    top = next((place for place in places if any(_sets_pytest(place / name) for name in PYTEST_SETTINGS)), folder)
    if not (folder and top) or top == folder:
        return root
    mirror = scratch.path / "above" / top.name
    shutil.copytree(root, moved := mirror / folder.relative_to(top), symlinks=True)
    for place in places[1 : places.index(top) + 1]:
        imported = re.findall(r"^\s*(?:from|import) +\.?(\w+)", _text(place / "conftest.py"), re.MULTILINE)
        for name in {*PYTEST_SETTINGS, "conftest.py", "__init__.py", *imported, *(f"{one}.py" for one in imported)}:
            source, target = place / name, mirror / place.relative_to(top) / name
            if source.is_file():
                shutil.copy(source, target)
            elif source.is_dir() and not target.exists():
                target.mkdir()
                copy_folder(source, target, scratch.stop_if_cancelled)
    return moved


def _sets_pytest(file: Path) -> bool:
    is_own = "pytest" in file.name and os.path.isfile(file)
    return is_own or bool(re.search(r"^\[(tool[.:])?pytest\b", _text(file), re.MULTILINE))


def _text(file: Path) -> str:
    with suppress(OSError):
        return file.read_text("utf-8-sig", "replace")
    return ""


def drop_bytecode(workdir: Path) -> None:
    """Python trusts a .pyc file if its source has the same size and was written in the same second."""
    for parent, folders, _ in os.walk(workdir):
        if "__pycache__" in folders:
            if (cache := Path(parent, "__pycache__")).is_symlink():
                cache.unlink(missing_ok=True)
            else:
                shutil.rmtree(cache, ignore_errors=True)
        folders[:] = [name for name in folders if name not in (".git", "node_modules", "site-packages")]
