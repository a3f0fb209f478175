"""How the file tools reach a file: only inside the folder, and in the encoding and line endings that it has."""

import codecs
import difflib
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from swarms_tot.errors import ToolError
from swarms_tot.text import brief
from swarms_tot.workdir import is_private

MAX_FILE_BYTES = 10_000_000
_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


class TextFile(NamedTuple):
    """A file's text, with what it takes to write it back in the same form."""

    text: str = ""
    encoding: str = "utf-8"
    mark: bytes = b""
    """Its byte order mark."""

    @property
    def plain(self) -> str:
        """The text as a model is shown it, with every line ending in a line feed."""
        return self.text.replace("\r\n", "\n")

    def with_its_endings(self, text: str) -> str:
        """New text, with the line ending that this file mostly has."""
        if "\n" not in self.text:
            return text
        return re.sub(r"\r?\n", "\r\n" if 2 * self.text.count("\r\n") > self.text.count("\n") else "\n", text)

    def encoded(self, text: str) -> bytes:
        try:
            return self.mark + text.encode(self.encoding)
        except UnicodeEncodeError as error:
            sign = ascii(text[error.start])
            raise ToolError(f"The file is in {self.encoding}, which has no {sign}. Do without it.") from None


@contextmanager
def reaching(workdir: Path, path: str) -> Iterator[Path]:
    """The real place of a model's path. Errors of the system are told without the folder's own path."""
    root = os.path.realpath(workdir)
    try:
        place = Path(os.path.realpath(os.path.join(root, path)))
        if not place.is_relative_to(root):
            raise ToolError(f"{brief(path)} leads outside the project. Give a path from its top, as list_files does.")
        if is_private(place.relative_to(root).as_posix()) or is_private(path.removeprefix(root)):
            raise ToolError(f"{brief(path)} is private: .env and .git cannot be read or written. Do without it.")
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
    return sorted(file.relative_to(root).as_posix() for file in found if _is_shown(file, root))


def read_text(place: Path) -> TextFile:
    """What is not UTF-8, nor marked as UTF-16, is read as Latin-1, which gives every byte back as it was."""
    if place.stat().st_size > MAX_FILE_BYTES:
        raise ToolError(f"The file is over {MAX_FILE_BYTES // 10**6} MB, too large to read. Do without it.")
    data = place.read_bytes() if place.is_file() or place.is_dir() else b"\0"  # A pipe would block.
    mark = next((mark for mark in _MARKS if data.startswith(mark)), b"")
    encoding = _MARKS.get(mark, "utf-8")
    try:
        file = TextFile(data[len(mark) :].decode(encoding), encoding, mark)
    except UnicodeDecodeError:
        file = TextFile(data.decode("latin-1"), "latin-1")
    if "\0" in file.text:
        raise ToolError("The file is binary, and these tools work on text. Do without it.")
    return file


def _is_shown(file: Path, root: Path) -> bool:
    if not file.is_symlink():
        return True
    real = Path(os.path.realpath(file))
    return real.is_relative_to(root) and not is_private(real.relative_to(root).as_posix())
