"""Tools that list, search, read, write and edit the files of a branch. A model reads their docstrings."""

import contextlib
import difflib
import fnmatch
import io
import re
import time
from collections.abc import Callable
from pathlib import Path

from swarms_tot.errors import ToolError
from swarms_tot.secrets import HIDDEN, Secrets
from swarms_tot.tools.access import files_under, reaching
from swarms_tot.tools.textfile import TextFile
from swarms_tot.workdir import Origin

PAGE_CHARACTERS = 7_500
"""With the note that says how to go on, a page stays under the length at which an observation is cut."""
SEARCH_SECONDS = 20
_HIT_CHARACTERS = 200


def file_tools() -> list[Callable[..., str]]:
    """`list_files`, `search_files`, `read_file`, `write_file` and `edit_file`, for a search with a `workdir`.

    They stay inside the branch's folder, neither show nor write `.git` and files of secrets, and refuse to change what
    is protected. A file keeps every byte that an edit did not touch, and a comment such as
    `# ... rest unchanged ...` is refused in place of code.
    """
    return list(_TOOLS)


def list_files(path: str = ".", pattern: str = "*", skip: int = 0, *, workdir: Path) -> str:
    """List the project's files under a folder. `pattern` narrows them, as in "*.py". `skip` goes on in a long list."""
    return _page(_matching(workdir, path, pattern), skip, "files")


def search_files(
    text: str, path: str = ".", pattern: str = "*", regex: bool = False, skip: int = 0, *, workdir: Path
) -> str:
    """Find the lines that hold `text`, in a file or under a folder. Case counts only if `text` has a capital.

    With `regex`, `text` is a regular expression. `pattern` narrows the files, as in "*.py".
    """
    import regex as expressions  # Unlike `re`, it can give up.

    try:
        wanted = expressions.compile(text if regex else re.escape(text), expressions.I if text.islower() else 0)
    except expressions.error as error:
        raise ToolError(f"text is no regular expression: {error}. Correct it, or set regex to false.") from None
    secrets, hits, deadline = _secrets(workdir), [], time.monotonic() + SEARCH_SECONDS
    for name in _matching(workdir, path, pattern):
        lines = []
        with contextlib.suppress(ToolError, OSError):
            lines = TextFile.read(Path(workdir, name), secrets).shown.removesuffix("\n").split("\n")
        for number, line in enumerate(lines, 1):
            try:
                found = wanted.search(line, timeout=max(0.0, deadline - time.monotonic()))
            except TimeoutError:
                raise ToolError("The search took too long. Give a simpler text, or a narrower path.") from None
            if found:
                start = max(0, found.start() - _HIT_CHARACTERS // 2) if len(line) > _HIT_CHARACTERS else 0
                hits.append(f"{name}:{number}: {line[start : start + _HIT_CHARACTERS]}")
    return _page(hits, skip, "matches")


def read_file(path: str, line: int = 1, column: int = 1, *, workdir: Path) -> str:
    """Read a text file, from `line` on. A long one comes in pages, each of which ends by saying how to go on."""
    with reaching(workdir, path) as place:
        lines = io.StringIO(TextFile.read(place, _secrets(workdir)).shown, newline="\n").readlines()
    if not lines:
        return "[The file is empty.]"
    if line > len(lines):
        raise ToolError(f"The file has {len(lines)} lines. Give a line from 1 to {len(lines)}.")
    line, column = max(1, line), max(1, column)
    rest = "".join(lines[line - 1 :])[column - 1 :]
    if len(rest) <= PAGE_CHARACTERS:
        return rest
    if page := rest[: rest.rfind("\n", 0, PAGE_CHARACTERS) + 1]:
        following = line + page.count("\n")
        return f"{page}[Lines {line} to {following - 1} of {len(lines)}. Go on with line={following}.]"
    return f"{rest[:PAGE_CHARACTERS]}\n[The line goes on. Go on with line={line}, column={column + PAGE_CHARACTERS}.]"


def write_file(path: str, content: str, *, workdir: Path) -> str:
    """Make a text file, or replace all of one. To change a part of a file, use edit_file."""
    with reaching(workdir, path) as place:
        data = (TextFile.read(place, _secrets(workdir)) if place.exists() else TextFile()).rewritten(content)
        place.parent.mkdir(parents=True, exist_ok=True)
        place.write_bytes(data)
    return f"Wrote {path}."


def edit_file(path: str, old: str, new: str, replace_all: bool = False, *, workdir: Path) -> str:
    """Replace `old` with `new` in a text file. `old` must match exactly, indent included, and only once.

    With `replace_all`, every match is replaced.
    """
    if not old:
        raise ToolError("old is empty. Give the text to replace, or use write_file to make a file.")
    if old == new:
        raise ToolError("old and new are the same. Give the changed text as new.")
    with reaching(workdir, path) as place:
        file = TextFile.read(place, _secrets(workdir))
        old, new = old.replace("\r\n", "\n"), new.replace("\r\n", "\n")
        # A key that the model was shown is still hidden in its reply.
        wanted = re.compile(
            re.escape(old) if old in file.shown else r"[\w+/.-]{8,}".join(map(re.escape, old.split(HIDDEN)))
        )
        found = list(wanted.finditer(file.shown))
        if not found:
            raise ToolError(f"old is not in {path}. {_nearest(old, file.shown)}")
        lines = ", ".join(str(file.shown.count("\n", 0, match.start()) + 1) for match in found[:10])
        if len(found) > 1 and not replace_all:
            raise ToolError(
                f"old is in {path} {len(found)} times, at lines {lines}. "
                "Add the lines around it until it is there only once, or set replace_all to true."
            )
        place.write_bytes(file.edited(wanted, new))
    return f"Edited {path} at line {lines}." if len(found) == 1 else f"Edited {path} in {len(found)} places."


_TOOLS: tuple[Callable[..., str], ...] = (list_files, search_files, read_file, write_file, edit_file)
for _tool in _TOOLS:
    # In a search with no workdir, the model would be the one to name the folder.
    vars(_tool)["needs_workdir"] = True
    vars(_tool)["writes_only"] = ("path",) if _tool in (write_file, edit_file) else ()


def _secrets(workdir: Path) -> Secrets:
    return Origin.of(workdir, workdir).secrets()


def _matching(workdir: Path, path: str, pattern: str) -> list[str]:
    patterns = [form for glob in (pattern or "*", pattern.replace("**/", "")) for form in (glob, f"*/{glob}")]
    with reaching(workdir, path) as place:
        return [name for name in files_under(workdir, place) if any(fnmatch.fnmatchcase(name, p) for p in patterns)]


def _page(lines: list[str], skip: int, things: str) -> str:
    skip = max(0, skip)
    text = "\n".join(lines[skip:])
    if len(text) <= PAGE_CHARACTERS:
        return text or f"[No {'more ' if lines else ''}{things}.]"
    page = text[: text.rfind("\n", 0, PAGE_CHARACTERS) + 1]
    shown = skip + page.count("\n")
    return f"{page}[{len(lines) - shown} more {things}. Narrow the path or the pattern, or go on with skip={shown}.]"


def _nearest(old: str, text: str) -> str:
    """Shows the place that the model most likely meant, so that it need not read the file again."""
    lines, wanted = text.split("\n"), old.strip().split("\n")
    bare = [line.strip()[:_HIT_CHARACTERS] for line in lines]
    for alike in difflib.get_close_matches(wanted[0].strip()[:_HIT_CHARACTERS], set(bare) - {""}, 1):
        start = bare.index(alike)
        shown = "\n".join(lines[start : start + len(wanted)])[:2000]
        return f"Copy it exactly, spaces included. The nearest text is at line {start + 1}:\n{shown}"
    return "Read the file, and copy the text exactly, spaces included."
