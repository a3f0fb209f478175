"""Lays out the folder in which a command runs."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from swarms_tot.errors import SettingsError
from swarms_tot.sandbox import PREFIX, Scratch
from swarms_tot.workdir import Origin

MAX_FILES = 20_000
MAX_BYTES = 500_000_000

# History, caches and the usual homes of secrets.
_LEFT_OUT = re.compile(
    rf"\.(git|hg|svn|tox|nox|hypothesis|cache|\w+_cache|ssh|aws|netrc|envrc|env(\.(?!example|sample).*)?)"
    rf"|__pycache__|{PREFIX}.*"
)


def copy_folder(folder: Path, copy: Path, scratch: Scratch) -> Origin:
    """Copy the user's files. Links would do for reading, but a program writes through them."""
    if not folder.is_dir():
        raise SettingsError(f"The check's folder {folder} is gone, or is not on this machine.")
    entries = _measured(folder)
    for source, linked in entries:
        scratch.stop_if_cancelled()
        target = copy / source.relative_to(folder)
        with suppress(FileNotFoundError, PermissionError):  # Such as a database's journal, which comes and goes.
            if linked:
                real = Path(os.path.realpath(source))
                inside = source.is_symlink() and real.is_relative_to(folder)
                target.symlink_to(copy / real.relative_to(folder) if inside else real)
            elif source.is_dir():
                target.mkdir()
            else:
                shutil.copy2(source, target)
    outside = [
        path
        for path, linked in entries
        if linked and (_is_installed(path) or not path.resolve().is_relative_to(folder))
    ]
    return Origin(folder, outside)


def _measured(folder: Path) -> list[tuple[Path, bool]]:
    entries, size = [], 0
    for entry, linked in _entries(folder, folder):
        entries.append((Path(entry), linked))
        with suppress(OSError):
            size += 0 if linked else entry.stat().st_size
        if len(entries) > MAX_FILES or size > MAX_BYTES:
            raise SettingsError(
                f"Each check runs in a copy of {folder}, which holds more than {MAX_FILES:,} files or "
                f"{MAX_BYTES // 10**6} MB. Give checks.command a smaller folder=, or folder=None if it needs no files."
            )
    return entries


def _entries(folder: Path, top: Path) -> Iterator[tuple[os.DirEntry[str], bool]]:
    """What the copy holds, parents first, and whether each is only linked."""
    with suppress(FileNotFoundError, PermissionError), os.scandir(folder) as entries:
        for entry in entries:
            path = Path(entry)
            if _is_installed(path):
                yield entry, True
            elif _LEFT_OUT.fullmatch(entry.name):
                continue
            elif entry.is_symlink():
                yield entry, not os.path.isfile(path) or path.resolve().is_relative_to(top)
            elif entry.is_file():
                yield entry, False
            elif entry.is_dir():
                yield entry, False
                yield from _entries(path, top)


def _is_installed(path: Path) -> bool:
    marks = ("pyvenv.cfg", "conda-meta")
    return os.path.isdir(path) and (path.name == "node_modules" or any(os.path.exists(path / m) for m in marks))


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


def drop_bytecode(workdir: Path) -> None:
    """Python trusts a .pyc file if its source has the same size and was written in the same second."""
    for parent, folders, _ in os.walk(workdir):
        if "__pycache__" in folders:
            if (cache := Path(parent, "__pycache__")).is_symlink():
                cache.unlink(missing_ok=True)
            else:
                shutil.rmtree(cache, ignore_errors=True)
        folders[:] = [name for name in folders if not (_LEFT_OUT.fullmatch(name) or _is_installed(Path(parent, name)))]
