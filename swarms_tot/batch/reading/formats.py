"""Tells what kind of file holds the tasks, and has it read."""

import gzip
import itertools
import re
import tempfile
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import PurePath
from typing import BinaryIO, TextIO, cast

from swarms_tot.batch.reading import records, tables, workbooks
from swarms_tot.batch.reading.lines import check_size, damaged_as, filled_lines
from swarms_tot.batch.reading.rows import Fields, Row
from swarms_tot.batch.reading.shapes import folded
from swarms_tot.batch.reading.tasks import rows_of
from swarms_tot.errors import FormatError
from swarms_tot.files import decoded

_ENDINGS = {".ndjson": "jsonl", ".tab": "tsv", ".xlsm": "xlsx", ".pq": "parquet"}
_BINARY = {"xlsx": workbooks.workbook_rows, "parquet": records.parquet_rows}
_SHORT_NAME = re.compile(r"[\w()-]*( [\w()-]+){0,2}")


def read_rows(
    file: BinaryIO, name: str, form: str | None = None, encoding: str | None = None, fields: Fields | None = None
) -> Generator[Row, None, None]:
    """`form` is "text", "json", "jsonl", "csv", "tsv", "xlsx" or "parquet". By default the name's ending tells."""
    readers: dict[str, Callable[[TextIO, Fields], Iterator[Row]]] = {
        "json": records.json_rows,
        "jsonl": partial(records.json_rows, by_line=True),
        "txt": partial(_unknown, txt=True),
        "csv": tables.text_rows,
        "tsv": partial(tables.text_rows, tabs=True),
    }
    ending = PurePath(name.lower().removesuffix(".gz")).suffix
    kind, fields = form or _ENDINGS.get(ending, ending[1:]), fields or Fields()
    try:
        with _unpacked(file) as file:
            if kind in _BINARY:
                yield from _BINARY[kind](file, fields)
                return
            with _decoded(file, encoding) as text:
                yield from (_text if form == "text" else readers.get(kind, _unknown))(text, fields)
    except FormatError as error:
        raise FormatError(f"{name}: {error}") from None
    except UnicodeError:
        raise FormatError(
            f"{name} is not in {encoding or 'UTF-8 or UTF-16'}. Save it as UTF-8, or name its encoding: "
            "--encoding cp1252 for Western Windows, --encoding gb18030 for Chinese."
        ) from None


@contextmanager
def _unpacked(file: BinaryIO) -> Iterator[BinaryIO]:
    """The file itself, unless it is gzip."""
    is_packed = file.read(2) == b"\x1f\x8b"
    file.seek(0)
    if not is_packed:
        yield file
        return
    with tempfile.TemporaryFile() as copy:
        with damaged_as("gzip file"), gzip.open(file) as packed:
            while block := packed.read(2**20):
                check_size(copy.tell() + len(block))
                copy.write(block)
        copy.seek(0)
        yield cast(BinaryIO, copy)


def _decoded(file: BinaryIO, encoding: str | None) -> TextIO:
    start = file.read(64)
    file.seek(0)
    if start.startswith(b"PAR1\x15") or (start.startswith(b"PK\x03\x04") and re.search(rb"\.xml|_rels|xl/", start)):
        kind = "parquet" if start.startswith(b"PAR1") else "xlsx"
        raise FormatError(f"it looks like a workbook or Parquet, and not text. Give --format {kind}.")
    try:
        return decoded(file, encoding)
    except LookupError:
        raise FormatError(f"There is no text encoding {encoding!r}. Give one such as cp1252 or gb18030.") from None


def _text(text: TextIO, fields: Fields) -> Iterator[Row]:
    if fields.task or fields.id:
        raise FormatError("it is read as one task a line, which has no fields. Give --format csv or --format jsonl.")
    return rows_of(filled_lines(text), fields, "line")


def _unknown(text: TextIO, fields: Fields, txt: bool = False) -> Iterator[Row]:
    """A task a line, unless the first lines show that this was not meant."""
    if not (top := list(itertools.islice(filled_lines(text), 2))):
        return iter(())
    (number, first), second = top[0], top[1][1] if top[1:] else ""
    opens_a_list = re.match(r"\[\s*\{" if txt and not second else r'\[\s*[{"]', first)  # ["b", "a"] may be one task.
    if first in ("[", "{") or (opens_a_list and records.is_one_value(text)):
        return records.json_rows(text, fields)
    if form := "jsonl" if re.match(r'\{\s*"', first) else "csv" if _is_a_header(first, second, fields) else None:
        raise FormatError(
            f"line {number} looks like {'JSON' if form == 'jsonl' else 'the header of a table'}. "
            f"Give --format {form} if it is, or --format text if each line is a task."
        )
    return _text(text, fields)


def _is_a_header(first: str, second: str, fields: Fields) -> bool:
    """A sentence may well hold a word such as "problem" between commas."""
    if not (header := tables.header_in(first, fields)):
        return False
    names = header.names
    fits = 1 < len(names) == len(tables.cells_in(second, header.delimiter)) and all(map(_SHORT_NAME.fullmatch, names))
    return fits or "task" in map(folded, names)
