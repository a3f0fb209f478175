"""Reads a file of tasks: plain text, JSON Lines, or a table with a `task` column."""

import csv
import itertools
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import PurePath
from typing import Any, BinaryIO, NamedTuple, TextIO

from swarms_tot.errors import FormatError
from swarms_tot.files import decoded
from swarms_tot.text import one_line

MAX_LINE_CHARS = 16_000_000
MAX_TITLE_LINES = 100
"""A table's header is looked for this far down."""

_FORMATS = {".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl", ".csv": "csv", ".tsv": "csv", ".tab": "csv"}
_NO_DELIMITER = "\0"  # No line holds one.


class Row(NamedTuple):
    line: int
    id: str
    """Empty where the file gives none."""
    task: str


def read_rows(file: BinaryIO, name: str, form: str | None = None, encoding: str | None = None) -> Iterator[Row]:
    """`form` is "text", "jsonl" or "csv" (with any delimiter). By default the name's ending tells."""
    readers: dict[str | None, Callable[[Iterator[str]], Iterator[Row]]] = {
        "text": _text,
        "jsonl": _json_lines,
        "csv": _table,
        None: _plain_text,
    }
    try:
        with decoded(file, encoding) as text:
            yield from readers[form or _FORMATS.get(PurePath(name).suffix.lower())](_lines(text))
    except FormatError as error:
        raise FormatError(f"{name}: {error}") from None
    except UnicodeError:
        raise FormatError(
            f"{name} is not in {encoding or 'UTF-8 or UTF-16'}. Save it as UTF-8, or name its encoding: "
            "--encoding cp1252 for Western Windows, --encoding gb18030 for Chinese."
        ) from None
    except LookupError:
        raise FormatError(f"There is no text encoding {encoding!r}. Give one such as cp1252 or gb18030.") from None


def _lines(text: TextIO) -> Iterator[str]:
    for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_CHARS), ""), 1):
        if len(line) == MAX_LINE_CHARS:
            raise FormatError(f"line {number} is over the limit of {MAX_LINE_CHARS:,} characters. Shorten it.")
        if "\0" in line:
            raise FormatError(f"line {number} holds a NUL, so this is not text. Save it as UTF-8, or give --encoding.")
        yield line.lstrip("\ufeff").removesuffix("\x1a")  # Joined files keep their marks of beginning and end.


def _text(lines: Iterator[str]) -> Iterator[Row]:
    return (Row(number, "", task) for number, line in enumerate(lines, 1) if (task := line.strip()))


def _plain_text(lines: Iterator[str]) -> Iterator[Row]:
    """A task a line, unless the first shows that this was not meant."""
    rows = _text(lines)
    for first in itertools.islice(rows, 1):
        form = "jsonl" if first.task.startswith('{"') else "csv" if _header(first.task) else None
        if form:
            raise FormatError(
                f"line {first.line} looks like {'JSON' if form == 'jsonl' else 'the header of a table'}. "
                f"Give --format {form} if it is, or --format text if each line is a task."
            )
        yield first
    yield from rows


def _json_lines(lines: Iterator[str]) -> Iterator[Row]:
    for number, _, line in _text(lines):
        try:
            value = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise FormatError(
                f"line {number} is not JSON ({getattr(error, 'msg', 'it is too large')}). "
                'Write one whole {"task": "..."} on each line, with no list around them.'
            ) from None
        fields: dict[str, Any] = {"task": value}
        if isinstance(value, dict):
            fields = {_folded(key): part for key, part in value.items()}
        task, label = fields.get("task"), fields.get("id")
        if not isinstance(task, str):
            raise FormatError(f'line {number} has no "task" that is a string. Write one {{"task": "..."}} a line.')
        if isinstance(label, bool | dict | list):
            raise FormatError(f'line {number} has an "id" that is neither a string nor a number. Change it.')
        yield Row(number, "" if label is None else str(label).strip(), task.strip())


def _table(lines: Iterator[str]) -> Iterator[Row]:
    first = ""
    for above, line in enumerate(itertools.islice(lines, MAX_TITLE_LINES), 1):
        first = first or line.strip()
        if header := _header(line):
            with _long_fields():
                yield from _records(lines, above, *header)
            return
    if first:
        raise FormatError(
            f"it has no column named task; it begins {one_line(first, 60)!r}. "
            "Name the column task, or give --format text if each line is a task."
        )


def _header(line: str) -> tuple[str, list[str]] | None:
    """The delimiter and the names, if the line is a header."""
    for delimiter in (_NO_DELIMITER, "\t", ";", ",", "|"):
        cells = next(csv.reader([line[:100_000].rstrip("\n")], delimiter=delimiter, skipinitialspace=True), [])
        if "task" in (names := list(map(_folded, cells))):
            return delimiter, names
    return None


def _records(lines: Iterator[str], above: int, delimiter: str, names: list[str]) -> Iterator[Row]:
    for name in ("task", "id"):
        if names.count(name) > 1:
            raise FormatError(f"line {above} has two columns named {name}. Rename one.")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    width = max(place for place, name in enumerate(names, 1) if name)
    first = True
    while True:
        number = above + reader.line_num + 1
        try:
            cells = [cell.strip() for cell in next(reader)]
        except StopIteration:
            return
        except csv.Error:
            raise FormatError(
                f"line {number} has a stray quotation mark. Put that cell in quotes, and double each quote inside it."
            ) from None
        if not any(cells) or cells == ["```"] or list(map(_folded, cells)) == names:
            continue  # Empty, the end of a pasted block, or the header of a second file joined on.
        if first and _header(delimiter.join(cells).partition("\n")[0]):
            raise FormatError(f"lines {above} and {number} both look like the header. Delete or reword the title.")
        first = False
        if any(cells[len(names) :]) or (width == names.index("task") + 1 and any(cells[width:])):
            raise FormatError(
                f"line {number} has more cells than the header has names. "
                f"Put a task that holds {delimiter!r} in double quotes, or name the other columns."
            )
        record = dict(zip(names, cells, strict=False))
        yield Row(number, record.get("id", ""), record.get("task", ""))


def _folded(name: str) -> str:
    return name.strip().casefold()


@contextmanager
def _long_fields() -> Iterator[None]:
    usual = csv.field_size_limit(MAX_LINE_CHARS)
    try:
        yield
    finally:
        csv.field_size_limit(usual)
