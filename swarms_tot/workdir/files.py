"""One file before and after, and how that reads as a diff."""

import difflib
import io
import os
import re
from collections.abc import Iterator
from typing import NamedTuple

FILE, EXECUTABLE, LINK = "100644", "100755", "120000"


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


def diff_lines(change: Change) -> Iterator[str]:
    """The change in git's form. Of a binary file it says only that it differs."""
    path, before, after = change
    if before and after and (before.mode == LINK) != (after.mode == LINK):
        yield from diff_lines(Change(path, before, None))
        yield from diff_lines(Change(path, None, after))
        return
    yield f"diff --git {_quoted('a/' + path)} {_quoted('b/' + path)}\n"
    if before and after and before.mode != after.mode:
        yield f"old mode {before.mode}\nnew mode {after.mode}\n"
    elif after and not before:
        yield f"new file mode {after.mode}\n"
    elif before and not after:
        yield f"deleted file mode {before.mode}\n"
    old, new = before.data if before else b"", after.data if after else b""
    names = _quoted(f"a/{path}") if before else "/dev/null", _quoted(f"b/{path}") if after else "/dev/null"
    if old != new and (b"\0" in old or b"\0" in new):
        yield f"Binary files {names[0]} and {names[1]} differ\n"
    elif old != new:
        for line in difflib.unified_diff(_lines(old), _lines(new), *names):
            yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def _lines(data: bytes) -> list[str]:
    return io.StringIO(data.decode(errors="backslashreplace"), newline="\n").readlines()


def _quoted(path: str) -> str:
    if path.isprintable() and not re.search(r'["\\]', path):
        return path
    return '"' + re.sub(rb'[^ -~]|["\\]', lambda byte: b"\\%03o" % byte[0][0], os.fsencode(path)).decode() + '"'
