"""Tells what kind of file holds the tasks, and has it read."""

import itertools
import re
from collections.abc import Callable, Generator, Iterator
from functools import partial
from pathlib import PurePath
from typing import BinaryIO, TextIO

from swarms_tot.batch.reading import objects, packed, tables
from swarms_tot.batch.reading.lines import filled_lines
from swarms_tot.batch.reading.rows import Fields, Row, folded
from swarms_tot.errors import FormatError
from swarms_tot.files import decoded

_ENDINGS = {".ndjson": "jsonl", ".tab": "tsv", ".xlsm": "xlsx", ".pq": "parquet"}
_BINARY = {"xlsx": packed.workbook_rows, "parquet": packed.parquet_rows}
_SHORT_NAME = re.compile(r"[\w()-]*( [\w()-]+){0,2}")


def read_rows(
    file: BinaryIO, name: str, form: str | None = None, encoding: str | None = None, fields: Fields | None = None
) -> Generator[Row, None, None]:
    """`form` is "text", "json", "jsonl", "csv", "tsv", "xlsx" or "parquet". By default the name's ending tells."""
    readers: dict[str, Callable[[TextIO, Fields], Iterator[Row]]] = {
        "json": objects.json_rows,
        "jsonl": objects.json_rows,
        "txt": partial(_unknown, txt=True),
        "csv": tables.text_rows,
        "tsv": partial(tables.text_rows, tabs=True),
    }
    ending = PurePath(name.lower().removesuffix(".gz")).suffix
    kind, fields = form or _ENDINGS.get(ending, ending[1:]), fields or Fields()
    try:
        with packed.unpacked(file) as file:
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
    return (Row(number, "", task) for number, task in filled_lines(text))


def _unknown(text: TextIO, fields: Fields, txt: bool = False) -> Iterator[Row]:
    """A task a line, unless the first lines show that this was not meant."""
    if not (top := list(itertools.islice(filled_lines(text), 2))):
        return iter(())
    (number, first), second = top[0], top[1][1] if top[1:] else ""
    opens_a_list = re.match(r"\[\s*\{" if txt and not second else r'\[\s*[{"]', first)  # ["b", "a"] may be one task.
    if first in ("[", "{") or (opens_a_list and objects.is_one_value(text)):
        return objects.json_rows(text, fields)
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
