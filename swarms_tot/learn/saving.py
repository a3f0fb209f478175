"""What the files of critics, policies and training data have in common."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from swarms_tot.errors import FormatError, SettingsError
from swarms_tot.files import atomic_write
from swarms_tot.text import one_line


def unknown_version(path: str | os.PathLike[str], found: str, newest: int) -> FormatError:
    return FormatError(
        f"{path} has format version {one_line(found, 20)}, and this swarms-tot reads up to {newest}. "
        "Upgrade swarms-tot to open it."
    )


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """`atomic_write` to a place that the user named, which may be a link or in a new folder."""
    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_file():
        raise SettingsError(f"Cannot write {path}: it is a folder or a device. Give the name of a file.")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(target) as file:
            yield file
    except OSError as error:
        raise SettingsError(f"Cannot write {path}: {error.strerror or error}. Choose another place.") from error
