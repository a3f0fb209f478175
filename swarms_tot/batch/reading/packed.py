"""Files that are not text as they stand: gzip, Excel workbooks and Parquet."""

import datetime
import gzip
import itertools
import json
import tempfile
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any, BinaryIO, cast

from swarms_tot.batch.reading import tables
from swarms_tot.batch.reading.rows import Fields, Row, listed, rows_of
from swarms_tot.errors import FormatError, TreeOfThoughtsError, needs_extra
from swarms_tot.text import one_line

MAX_UNPACKED_BYTES = 500_000_000


@contextmanager
def unpacked(file: BinaryIO) -> Iterator[BinaryIO]:
    """The file itself, unless it is gzip."""
    is_packed = file.read(2) == b"\x1f\x8b"
    file.seek(0)
    if not is_packed:
        yield file
        return
    with tempfile.TemporaryFile() as copy:
        with _whole("gzip file"), gzip.open(file) as packed:
            while block := packed.read(2**20):
                _check_size(copy.tell() + len(block))
                copy.write(block)
        copy.seek(0)
        yield cast(BinaryIO, copy)


def workbook_rows(file: BinaryIO, fields: Fields) -> Iterator[Row]:
    """From the one sheet that has tasks. Cells are text, as they would be in its CSV."""
    with needs_extra("tables"):
        import openpyxl
    with _whole(".xlsx workbook"):
        _check_size(sum(part.file_size for part in zipfile.ZipFile(file).infolist()))
        with warnings.catch_warnings(action="ignore"):  # Of styles and the like, which are not read.
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        with closing(book):
            sheets = {sheet.title: sheet for sheet in book.worksheets if sheet.sheet_state == "visible"}
            tops = {name: list(itertools.islice(_cells(sheets[name]), tables.MAX_TITLE_LINES)) for name in sheets}
            found = {name: headers for name, top in tops.items() if (headers := _headers(top, fields))}
            if len(found) > 1:
                raise FormatError(f"it has tasks on several sheets: {listed(found)}. Hide all but one.")
            if not found:
                raise tables.no_header(next(filter(any, itertools.chain(*tops.values())), []), fields)
            ((name, headers),) = found.items()
            header = tables.chosen(headers)
            tables.check_above(header, tops[name][: header.line - 1], fields, "row")
            below = itertools.islice(enumerate(_cells(sheets[name]), 1), header.line, None)
            yield from tables.table_rows(header, below, fields, "row")


def parquet_rows(file: BinaryIO, fields: Fields) -> Iterator[Row]:
    with needs_extra("tables"):
        import pyarrow.parquet

    def records() -> Iterator[Any]:
        table, size = pyarrow.parquet.ParquetFile(file), 0
        _check_size(sum(table.metadata.row_group(group).total_byte_size for group in range(table.num_row_groups)))
        for batch in table.iter_batches(batch_size=64):
            _check_size(size := size + batch.nbytes)  # The stated size counts a repeated value once.
            text = json.dumps(batch.to_pylist(), default=lambda value: None if isinstance(value, bytes) else str(value))
            yield from json.loads(text, parse_constant=lambda _: None)

    with _whole("Parquet file"):
        yield from rows_of(enumerate(records(), 1), fields, "row")


def _headers(top: list[list[str]], fields: Fields) -> list[tables.TableHeader]:
    return [
        tables.TableHeader(number, row) for number, row in enumerate(top, 1) if any(map(fields.names_the_task, row))
    ]


def _cells(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # Some programs state a wrong size, which would hide rows.
    return ([_text(value) for value in row] for row in sheet.iter_rows(values_only=True))


def _text(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.15g}"  # As many digits as Excel keeps.
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return "" if value is None else str(value).strip()


def _check_size(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise FormatError(f"it unpacks to over {MAX_UNPACKED_BYTES:,} bytes. Save it as plain JSON Lines, or split it.")


@contextmanager
def _whole(kind: str) -> Iterator[None]:
    """These libraries raise errors of many kinds on a damaged file."""
    try:
        yield
    except TreeOfThoughtsError:
        raise
    except Exception as error:
        raise FormatError(f"it is no whole {kind} ({one_line(str(error), 100)}). Save or fetch it again.") from None
