"""Makes sure that a command meets the answer, and nothing older in its place."""

import os
import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from swarms_tot.errors import SettingsError
from swarms_tot.sandbox import Scratch
from swarms_tot.text import brief
from swarms_tot.workdir import Origin, copy_folder, put_settings_above, way_down_to

_FENCED = re.compile(r"(`{3,}+|~{3,}+)[ \t]*+([^\s`]*+)[^\n`]*+\n(.*\n)[ \t]*\1", re.DOTALL)


def in_new_copy(folder: Path | None, scratch: Scratch) -> tuple[Path, Origin]:
    """Where a command runs if it has no `workdir`, and where that came from."""
    root = scratch.path / "copy" / (folder.name if folder else "")
    root.mkdir(parents=True)
    origin = copy_folder(folder, root, scratch.stop_if_cancelled) if folder else Origin(None)
    return _under_its_settings(root, folder, scratch), origin


def in_workdir(workdir: Path, folder: Path | None, scratch: Scratch) -> tuple[Path, Origin]:
    """The same if it has one, which stands in for the user's `folder`."""
    if not (root := Path(workdir).resolve()).is_dir():
        raise SettingsError(f"There is no folder {brief(str(workdir))} for the command to run in.")
    _drop_bytecode(root)
    return _under_its_settings(root, folder, scratch), Origin.of(root, folder)


def unfenced(answer: str, file: str | None) -> str:
    """The inside of a Markdown fence that holds the whole answer."""
    match = _FENCED.fullmatch(answer.strip())
    if not match or f"\n{match[1]}" in f"\n{match[3]}":
        return answer
    belongs = file and file.endswith(".md") and match[2] not in ("md", "markdown")
    return answer if belongs else match[3]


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


def _under_its_settings(root: Path, folder: Path | None, scratch: Scratch) -> Path:
    """The copy or, where pytest would take its settings from above the user's folder, a new one beneath those."""
    if not folder or len((way := way_down_to(folder)).parts) < 2:
        return root
    shutil.copytree(root, moved := scratch.path / "above" / way, symlinks=True)
    put_settings_above(moved, folder, scratch.stop_if_cancelled)
    return moved


def _drop_bytecode(workdir: Path) -> None:
    """Python trusts a .pyc file if its source has the same size and was written in the same second."""
    for parent, folders, _ in os.walk(workdir):
        if "__pycache__" in folders:
            if (cache := Path(parent, "__pycache__")).is_symlink():
                cache.unlink(missing_ok=True)
            else:
                shutil.rmtree(cache, ignore_errors=True)
        folders[:] = [name for name in folders if name not in (".git", "node_modules", "site-packages")]
