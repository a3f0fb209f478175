"""Tasks in an Excel workbook."""

import datetime
import itertools
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, closing
from typing import Any, BinaryIO, NamedTuple

from swarms_tot.batch.reading import tables
from swarms_tot.batch.reading.lines import check_size, damaged_as
from swarms_tot.batch.reading.rows import Fields, Row, TableHeader, Uncomputed, listed
from swarms_tot.errors import FormatError, needs_extra

MAX_CELLS = 10_000_000
"""Empty ones too, since each takes time and memory to read."""
MAX_COLUMNS = 16_384
"""Excel's own limit."""
_UNNAMED_COLUMNS = 20
"""So many are kept to the right of the header."""


class Formatted(NamedTuple):
    """A cell that is no text."""

    value: Any
    number_format: str

    def __str__(self) -> str:
        is_padded = isinstance(self.value, int) and re.fullmatch("0+", self.number_format)
        return _text(self.value).zfill(len(self.number_format) if is_padded else 0)


def workbook_rows(file: BinaryIO, fields: Fields) -> Iterator[Row]:
    """From the one sheet that has tasks. Fields are text, as they would be in its CSV."""
    with needs_extra("tables"):
        import openpyxl

    def opened(values: bool) -> Any:
        with warnings.catch_warnings(action="ignore"):  # Of styles and the like, which are not read.
            return stack.enter_context(closing(openpyxl.load_workbook(file, read_only=True, data_only=values)))

    with damaged_as(".xlsx workbook"), ExitStack() as stack:
        has_formulas = _survey(zipfile.ZipFile(file))
        sheets = {sheet.title: sheet for sheet in opened(True).worksheets if sheet.sheet_state == "visible"}
        tops = {name: _top(sheet) for name, sheet in sheets.items()}
        found = {name: headers for name, top in tops.items() if (headers := _headers(top, fields))}
        if len(found) > 1:
            raise FormatError(f"it has tasks on several sheets: {listed(found)}. Hide all but one.")
        if not found:
            raise tables.no_header(next(filter(any, itertools.chain(*tops.values())), []), fields)
        ((name, headers),) = found.items()
        header = tables.choose_header(headers)
        tables.check_above(header, tops[name][: header.line - 1], fields, "row")
        below = _records(sheets[name], opened(False)[name] if has_formulas else None, header)
        yield from tables.table_rows(header, below, fields, "row")


def _survey(archive: zipfile.ZipFile) -> bool:
    """Whether it has formulas. Counting tags is a hundred times as quick as parsing them, and takes no memory."""
    check_size(sum(part.file_size for part in archive.infolist()))
    rows = cells = formulas = 0
    for name in archive.namelist():
        with archive.open(name) as part:
            last = b""
            while "worksheets/" in name and (block := last + part.read(2**20)) != last:
                cut = max(0, block.rfind(b"<", -20)) or len(block)  # A tag is counted in one piece.
                block, last = block[:cut], block[cut:]
                rows, cells = rows + _tags(block, b"row"), cells + _tags(block, b"c")
                formulas += _tags(block, b"f")
                if rows + cells > MAX_CELLS or cells > MAX_COLUMNS * (rows + 1):
                    raise FormatError(
                        f"it is over the limit of {MAX_CELLS:,} cells, or {MAX_COLUMNS:,} in a row, empty ones "
                        "included. Copy the tasks to a new workbook, or save it as CSV."
                    )
    return formulas > 0


def _tags(xml: bytes, name: bytes) -> int:
    return sum(xml.count(start + name + end) for start in (b"<", b"<x:") for end in (b" ", b">", b"/"))


def _top(sheet: Any) -> list[list[str]]:
    sheet.reset_dimensions()  # Some programs state a wrong size, which would hide rows.
    rows = sheet.iter_rows(max_row=tables.MAX_TITLE_LINES, values_only=True)
    return [list(map(_text, _trimmed(row))) for row in rows]


def _headers(top: list[list[str]], fields: Fields) -> list[TableHeader]:
    return [TableHeader(number, row) for number, row in enumerate(top, 1) if any(map(fields.names_the_task, row))]


def _records(sheet: Any, formulas: Any, header: TableHeader) -> Iterator[tuple[int, list[str], list[Any]]]:
    """openpyxl gives either a cell's value or its formula, so the sheet is read twice, side by side."""
    span = {"min_row": header.line + 1, "max_col": min(len(header.names) + _UNNAMED_COLUMNS, MAX_COLUMNS)}
    if formulas is not None:
        formulas.reset_dimensions()
    written = itertools.repeat(()) if formulas is None else formulas.iter_rows(**span)
    for number, (row, sources) in enumerate(zip(sheet.iter_rows(**span), written, strict=False), header.line + 1):
        values = [cell.value for cell in row]
        for place, source in enumerate(sources):
            if source.data_type == "f" and values[place] is None and row[place].data_type != "str":
                values[place] = Uncomputed(getattr(source.value, "text", source.value))
                values[place].cell = source.coordinate
        values = _trimmed(values)
        cells = [
            Formatted(value, cell.number_format) if not isinstance(value, str | None) else value
            for value, cell in zip(values, row, strict=False)
        ]
        yield number, [value if isinstance(value, Uncomputed) else _text(value) for value in values], cells


def _trimmed(values: Any) -> list[Any]:
    end = len(values)
    while end and values[end - 1] is None:
        end -= 1
    return list(values[:end])


def _text(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.15g}"  # As many digits as Excel keeps.
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return "" if value is None else str(value).replace("_x000D_", "").strip()  # Excel's carriage return.
