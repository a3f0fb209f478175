"""Files that the user names. "-" is standard input."""

import io
import itertools
import json
import os
import shutil
import sys
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO

from swarms_tot.errors import FormatError, SettingsError

MAX_TEXT_CHARS = 16_000_000

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def decoded(file: BinaryIO, encoding: str | None = None) -> TextIO:
    """A seekable file as text: in UTF-8, UTF-16 or UTF-32, unless told otherwise."""
    start = file.read(4)
    file.seek(0)
    if start in _WORKBOOKS:
        raise FormatError("it is a workbook or an archive, not text. Save it as CSV UTF-8.")
    return io.TextIOWrapper(file, encoding or json.detect_encoding(start))


def shown(name: str) -> str:
    return "standard input" if name == "-" else name


@contextmanager
def open_bytes(name: str) -> Iterator[BinaryIO]:
    """Seekable, even if it is a pipe."""
    with ExitStack() as stack:
        try:
            file = sys.stdin.buffer if name == "-" else stack.enter_context(open(name, "rb"))
        except OSError as error:
            raise SettingsError(f"Cannot read {name}: {error.strerror}.") from None
        if name == "-" or not file.seekable():
            copy = stack.enter_context(tempfile.SpooledTemporaryFile(2**20))
            shutil.copyfileobj(file, copy)
            copy.seek(0)
            file = copy
        yield file


@contextmanager
def open_text(name: str) -> Iterator[TextIO]:
    try:
        with open_bytes(name) as file, decoded(file) as text:
            yield text
    except UnicodeError:
        raise FormatError(f"{shown(name)} is not in UTF-8 or UTF-16. Save it as UTF-8.") from None
    except FormatError as error:
        raise FormatError(f"{shown(name)}: {error}") from None


def read_text(name: str) -> str:
    with open_text(name) as file:
        if len(text := file.read(MAX_TEXT_CHARS + 1)) > MAX_TEXT_CHARS:
            raise FormatError(f"it is over the limit of {MAX_TEXT_CHARS:,} characters.")
        return text


def check_writable(path: Path, *others: str | Path | None) -> None:
    """Before any work is paid for, and leaving nothing behind. `others` are files that it must not replace."""
    if any(other and os.path.realpath(other) == os.path.realpath(path) for other in others):
        raise SettingsError(f"{path} is also a file that this command reads. Give another path to write to.")
    existed = os.path.lexists(path)
    try:
        if not path.is_fifo():  # Opening one would wait for its reader.
            path.open("ab").close()
        if not existed:
            path.unlink()
    except OSError as error:
        reason = f"there is no folder {path.parent}" if isinstance(error, FileNotFoundError) else error.strerror
        is_held = isinstance(error, PermissionError) and existed
        raise SettingsError(f"Cannot write {path}: {reason}.{' Is it open in another program?' * is_held}") from None


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """What was at `path` stays until the block has ended without an error."""
    draft = path.with_name(f"{path.name}.{uuid.uuid4().hex[:8]}.tmp")
    try:
        with draft.open("xb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def keep_a_copy(path: Path) -> Path:
    """Beside it, for a file that someone has edited and that is about to be written over."""
    names = (path.with_stem(f"{path.stem}.edited{number or ''}") for number in itertools.count())
    return Path(shutil.copy2(path, next(name for name in names if not name.exists())))
