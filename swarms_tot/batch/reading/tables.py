"""Tasks in a table, from delimited text or from a sheet."""

import csv
import itertools
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TextIO

from swarms_tot.batch.reading.lines import MAX_LINE_CHARS, lines_of
from swarms_tot.batch.reading.rows import Fields, Row, TableHeader, listed
from swarms_tot.batch.reading.shapes import folded
from swarms_tot.batch.reading.tasks import advice, rows_of
from swarms_tot.errors import FormatError

MAX_TITLE_LINES = 100
"""A table's header is looked for this far down."""

_DELIMITERS = ("\0", "\t", ";", ",", "|")
_LIKE_A_NAME = re.compile(r"(?=.*[^\W\d]).*[^:]")


def text_rows(text: TextIO, fields: Fields, tabs: bool = False) -> Iterator[Row]:
    """With any delimiter. `tabs` says that the file is a TSV, which a single column would not show."""
    lines = lines_of(text)
    top = list(itertools.islice(lines, MAX_TITLE_LINES))
    found = [header for number, line in enumerate(top, 1) if (header := header_in(line, fields, number))]
    if not found:
        if first := next(filter(str.strip, top), None):
            names = max((cells_in(first, delimiter) for delimiter in _DELIMITERS), key=len)
            raise no_header(names, fields, "If each line is a task, give --format text. ")
        return
    header = choose_header(found)
    check_above(header, [cells_in(line, header.delimiter) for line in top[: header.line - 1]], fields, "line")
    below = itertools.chain(top[header.line :], lines)
    with _long_fields():
        yield from table_rows(header, _records(below, header, tabs or header.delimiter == "\t"), fields, "line")


def header_in(line: str, fields: Fields, number: int = 1) -> TableHeader | None:
    for delimiter in _DELIMITERS:
        if any(map(fields.names_the_task, names := cells_in(line, delimiter))):
            return TableHeader(number, names, delimiter)
    return None


def cells_in(line: str, delimiter: str) -> list[str]:
    reader = csv.reader([line[:100_000].rstrip("\n")], delimiter=delimiter, skipinitialspace=True)
    return [cell.strip() for cell in next(reader, [])]


def no_header(names: Sequence[str], fields: Fields, otherwise: str = "") -> FormatError:
    return FormatError(
        f"it has no column named {listed(fields.named or ['task'])}; it begins with {listed(names)}. "
        f"{otherwise}{advice(names, names)}"
    )


def choose_header(found: Sequence[TableHeader]) -> TableHeader:
    """The first, unless it is a title such as "Problem" above a plainer header."""
    first = found[0]
    if "task" in map(folded, first.names):
        below = next((one.names for one in found if one.line == first.line + 1), [])
        # A task may hold a word such as "input" between commas, so that alone makes it no header.
        if _width(first.names) == 1 < _width(below) and {"task", "id", "answer"} & set(map(folded, below)):
            raise FormatError(
                f"lines {first.line} and {first.line + 1} both look like the header. Delete or reword the title."
            )
        return first
    for later in found[1:]:
        names = set(map(folded, later.names))
        if {"id", "task"} <= names or ("task" in names and _width(first.names) == 1):
            return later
    return first


def check_above(header: TableHeader, above: Sequence[list[str]], fields: Fields, unit: str) -> None:
    """Refuse to take a row for the header just because one of its cells says "task"."""
    if fields.named or _width(header.names) < 2 or "id" in map(folded, header.names):
        return
    for number, cells in enumerate(above, 1):
        is_as_wide = len(cells) == len(header.names) and _width(cells) >= _width(header.names)
        if is_as_wide and all(map(_LIKE_A_NAME.fullmatch, filter(None, cells))) and all(map(any, above[number:])):
            raise FormatError(
                f"{unit}s {number} and {header.line} both look like the header: {listed(cells)}; or "
                f"{listed(header.names)}. Name the column of the tasks with --task-field."
            )


def table_rows(
    header: TableHeader, records: Iterable[tuple[int, list[str], Sequence[Any]]], fields: Fields, unit: str
) -> Iterator[Row]:
    """A record is a row's number, the text of its cells, and the cells as they stand."""
    keys, names = list(map(folded, header.names)), _distinct(header.names)
    tasks = [folded(name) for name in header.names if fields.names_the_task(name)]
    for name in (*tasks, folded(fields.id or "id")):
        if keys.count(name) > 1:
            raise FormatError(f"{unit} {header.line} has two columns named {name}. Rename one.")
    width = max(place for place, name in enumerate(names, 1) if name)
    as_they_stand: Sequence[Any] = ()

    def named() -> Iterator[tuple[int, dict[str, str]]]:
        nonlocal as_they_stand
        for number, cells, as_they_stand in records:  # noqa: B007 - the loop below reads it
            if not any(cells) or cells == ["```"] or _is_the_header(cells, keys):
                continue  # Empty, the end of a pasted block, or the header of a second file joined on.
            spills = any(cells[len(names) :]) or (keys[width - 1] in tasks and any(cells[width:]))
            if spills and unit == "line":
                raise FormatError(
                    f"line {number} has more cells than the header has names. "
                    f"Put a cell that holds {header.delimiter!r} in double quotes, or name the other columns."
                )
            yield number, {name: cell for name, cell in itertools.zip_longest(names, cells, fillvalue="") if name}

    return (row._replace(header=header, cells=as_they_stand) for row in rows_of(named(), fields, unit))


def _is_the_header(cells: Sequence[str], keys: Sequence[str]) -> bool:
    pairs = itertools.zip_longest(cells, keys, fillvalue="")
    return all(len(cell) < 200 and folded(cell) == key for cell, key in pairs)


def _records(lines: Iterator[str], header: TableHeader, may_be_unquoted: bool) -> Iterator[Any]:
    """Some programs quote the cells of a TSV and others never do, so a line that is badly quoted is not quoted."""
    taken: list[str] = []
    put_back: deque[str] = deque()

    def feed() -> Iterator[str]:
        while (line := put_back.popleft() if put_back else next(lines, None)) is not None:
            taken.append(line)
            yield line

    number = header.line + 1
    while True:
        if (line := next(more := feed(), None)) is None:
            return
        spaced = ' "' in line and bool(re.search(rf'(^|{re.escape(header.delimiter)}) +"', line))
        try:
            whole = itertools.chain([line], more)
            cells = next(csv.reader(whole, delimiter=header.delimiter, skipinitialspace=spaced, strict=True))
        except csv.Error:
            if not may_be_unquoted:
                raise FormatError(
                    f"line {number} has a stray quotation mark. "
                    "Put that cell in quotes, and double each quote inside it."
                ) from None
            put_back.extendleft(reversed(taken[1:]))
            del taken[1:]
            cells = line.rstrip("\n").split(header.delimiter)
        yield number, [cell.strip() for cell in cells], cells
        number += len(taken)
        taken.clear()


def _width(cells: Sequence[str]) -> int:
    return sum(map(bool, cells))


def _distinct(names: Sequence[str]) -> list[str]:
    """A second "note" becomes "note 2"."""
    seen, distinct = Counter[str](), []
    for name in names:
        seen[name] += 1
        distinct.append(f"{name} {seen[name]}" if name and seen[name] > 1 else name)
    return distinct


@contextmanager
def _long_fields() -> Iterator[None]:
    usual = csv.field_size_limit(MAX_LINE_CHARS)
    try:
        yield
    finally:
        csv.field_size_limit(usual)
