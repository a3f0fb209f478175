"""One file before and after, and how that reads as a diff."""

import base64
import difflib
import hashlib
import io
import os
import re
import string
import zlib
from collections.abc import Iterator
from typing import NamedTuple

from swarms_tot.text import printable

FILE, EXECUTABLE, LINK = "100644", "100755", "120000"
_LENGTHS = string.ascii_uppercase + string.ascii_lowercase


class Content(NamedTuple):
    """What is at a path."""

    mode: str
    """`FILE`, `EXECUTABLE` or `LINK`, as git writes them."""
    data: bytes
    """For a link, where it leads."""


class Change(NamedTuple):
    """A path's content on both sides. None means that nothing is there."""

    path: str
    before: Content | None
    after: Content | None


def diff_lines(change: Change, exact: bool = False) -> Iterator[str]:
    """The change in git's form. Of a binary file it says only that it differs, and it spells out what is not UTF-8.

    With `exact`, such a file comes in git's binary form, as does any that a terminal could not safely show.
    """
    path, before, after = change
    if before and after and (before.mode == LINK) != (after.mode == LINK):
        yield from diff_lines(Change(path, before, None), exact)
        yield from diff_lines(Change(path, None, after), exact)
        return
    old, new = before.data if before else b"", after.data if after else b""
    names = _quoted(f"a/{path}") if before else "/dev/null", _quoted(f"b/{path}") if after else "/dev/null"
    is_binary = old != new and (b"\0" in old or b"\0" in new)
    body = [] if is_binary else list(_hunks(old, new, names))
    is_packed = exact and (is_binary or any(map(_is_unsafe, body)))
    body = [line.encode(errors="surrogateescape").decode(errors="backslashreplace") for line in body]
    if is_packed:  # For people to read. git passes over it.
        yield from ("".join(f"# {part}\n" for part in printable(line).removesuffix("\n").split("\n")) for line in body)
    yield f"diff --git {_quoted('a/' + path)} {_quoted('b/' + path)}\n"
    if before and after and before.mode != after.mode:
        yield f"old mode {before.mode}\nnew mode {after.mode}\n"
    elif after and not before:
        yield f"new file mode {after.mode}\n"
    elif before and not after:
        yield f"deleted file mode {before.mode}\n"
    if is_packed:
        yield f"index {_blob_id(before)}..{_blob_id(after)}\nGIT binary patch\n"
        yield from _packed(new)
    else:
        yield from [f"Binary files {names[0]} and {names[1]} differ\n"] if is_binary else body


def _hunks(old: bytes, new: bytes, names: tuple[str, str]) -> Iterator[str]:
    texts = (io.StringIO(data.decode(errors="surrogateescape"), newline="\n").readlines() for data in (old, new))
    for line in difflib.unified_diff(next(texts), next(texts), *names):
        yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def _is_unsafe(line: str) -> bool:
    line = line.replace("\r\n", "\n").replace("\f", "")
    return printable(line) != line


def _blob_id(content: Content | None) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(content.data), content.data)).hexdigest() if content else "0" * 40


def _packed(data: bytes) -> Iterator[str]:
    """Deflated and in base 85. A letter says how many bytes each line holds."""
    yield f"literal {len(data)}\n"
    deflated = zlib.compress(data)
    for start in range(0, len(deflated), len(_LENGTHS)):
        part = deflated[start : start + len(_LENGTHS)]
        yield f"{_LENGTHS[len(part) - 1]}{base64.b85encode(part, pad=True).decode()}\n"
    yield "\n"


def _quoted(path: str) -> str:
    if path.isprintable() and not re.search(r'["\\]', path):
        return path
    return '"' + re.sub(rb'[^ -~]|["\\]', lambda byte: b"\\%03o" % byte[0][0], os.fsencode(path)).decode() + '"'
