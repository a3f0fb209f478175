"""Makes sure that a command meets the answer, and nothing older in its place."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from swarms_tot.errors import SettingsError
from swarms_tot.sandbox import Scratch
from swarms_tot.workdir import put_settings_above, way_down_to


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
    if not folder or len((way := way_down_to(folder)).parts) < 2:
        return root
    shutil.copytree(root, moved := scratch.path / "above" / way, symlinks=True)
    put_settings_above(moved, folder, scratch.stop_if_cancelled)
    return moved


def drop_bytecode(workdir: Path) -> None:
    """Python trusts a .pyc file if its source has the same size and was written in the same second."""
    for parent, folders, _ in os.walk(workdir):
        if "__pycache__" in folders:
            if (cache := Path(parent, "__pycache__")).is_symlink():
                cache.unlink(missing_ok=True)
            else:
                shutil.rmtree(cache, ignore_errors=True)
        folders[:] = [name for name in folders if name not in (".git", "node_modules", "site-packages")]
