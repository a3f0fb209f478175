"""How the file tools reach a file: only inside the folder, and never one that holds the user's secrets."""

import difflib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from swarms_tot.errors import ToolError
from swarms_tot.text import brief
from swarms_tot.workdir import Origin, is_private


@contextmanager
def reaching(workdir: Path, path: str) -> Iterator[Path]:
    """The real place of a model's path. Errors of the system are told without the folder's own path."""
    root = os.path.realpath(workdir)
    try:
        place = Path(os.path.realpath(os.path.join(root, path)))
        if not place.is_relative_to(root):
            raise ToolError(f"{brief(path)} leads outside the project. Give a path from its top, as list_files does.")
        if is_private(inner := place.relative_to(root).as_posix()) or is_private(path.removeprefix(root)):
            raise ToolError(f"{brief(path)} is private: .env and .git cannot be read or written. Do without it.")
        if Origin.of(Path(root)).hides(inner) and not place.is_dir():
            raise ToolError(
                f"{brief(path)} is private: it holds secrets, and cannot be read or written. Do without it."
            )
        yield place
    except FileNotFoundError:
        name = os.path.basename(path)
        known = {os.path.basename(file): file for file in files_under(workdir, Path(root))}
        hint = "".join(f" Did you mean {known[alike]!r}?" for alike in difflib.get_close_matches(name, known, 1, 0.8))
        raise ToolError(f"There is no {brief(path)}.{hint} list_files shows what there is.") from None
    except IsADirectoryError:
        raise ToolError(f"{brief(path)} is a folder. Name a file; list_files shows those in it.") from None
    except (NotADirectoryError, FileExistsError):
        raise ToolError(f"{brief(path)} has a file where a folder should be. Give another path.") from None
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise ToolError(f"{brief(path)} cannot be used: {reason}. Give another path.") from None


def files_under(workdir: Path, place: Path) -> list[str]:
    """The files at or under a place, from the top of the folder, sorted. No link to a folder is followed."""
    root = Path(os.path.realpath(workdir))
    place.stat()
    found = [] if place.is_dir() else [place]
    for folder, folders, files in os.walk(place):
        folders[:] = [name for name in folders if not is_private(name) and name != "__pycache__"]
        found += [Path(folder, name) for name in files if not is_private(name)]
    origin = Origin.of(root)
    return sorted(file.relative_to(root).as_posix() for file in found if _is_shown(file, root, origin))


def _is_shown(file: Path, root: Path, origin: Origin) -> bool:
    real = Path(os.path.realpath(file)) if file.is_symlink() else file
    return real.is_relative_to(root) and not origin.hides(real.relative_to(root).as_posix())
