"""What the files of critics, policies and training data have in common."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from swarms_tot.errors import FormatError, SettingsError
from swarms_tot.text import one_line


def unknown_version(path: str | os.PathLike[str], found: str, newest: int) -> FormatError:
    return FormatError(
        f"{path} has format version {one_line(found, 20)}, and this swarms-tot reads up to {newest}. "
        "Upgrade swarms-tot to open it."
    )


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """What was at `path` stays until the block has ended without an error."""
    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_file():
        raise SettingsError(f"Cannot write {path}: it is a folder or a device. Give the name of a file.")
    draft = target.with_name(f"{target.name}.{uuid.uuid4().hex[:8]}.tmp")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        file = draft.open("xb")
        try:
            with file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise SettingsError(f"Cannot write {path}: {error.strerror or error}. Choose another place.") from error
