"""Tasks in Parquet, or in JSON: one on each line, a list, or an object that holds a list."""

import itertools
import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, BinaryIO, TextIO

from swarms_tot.batch.reading.lines import MAX_LINE_CHARS, check_size, damaged_as, filled_lines, without_marks
from swarms_tot.batch.reading.rows import Fields, Row, listed
from swarms_tot.batch.reading.shapes import turns_in
from swarms_tot.batch.reading.tasks import rows_of, too_deep
from swarms_tot.errors import FormatError, needs_extra

MAX_DOCUMENT_CHARS = 100_000_000
"""One JSON value is held in memory whole, as JSON Lines are not."""

_DECODER = json.JSONDecoder(parse_constant=lambda _: None)  # pandas writes NaN for an empty cell.


def json_rows(text: TextIO, fields: Fields, by_line: bool = False) -> Iterator[Row]:
    if _has_a_value_a_line(text, by_line):
        return rows_of(((number, _parsed(line, number)) for number, line in filled_lines(text)), fields, "line")
    text.seek(0)
    if len(whole := without_marks(text.read(MAX_DOCUMENT_CHARS + 1))) > MAX_DOCUMENT_CHARS:
        raise FormatError(f"it is over the limit of {MAX_DOCUMENT_CHARS:,} characters. Save it as JSON Lines.")
    if not whole.strip():
        return iter(())
    value = _parsed(whole, 1)
    if isinstance(value, dict):
        value = _list_in(value, fields, "\n" in whole.strip(), by_line)
    return rows_of(enumerate(value if isinstance(value, list) else [value], 1), fields)


def is_one_value(text: TextIO) -> bool:
    text.seek(0)
    return _is_json(without_marks(text.read(MAX_DOCUMENT_CHARS)))


def _has_a_value_a_line(text: TextIO, by_line: bool) -> bool:
    text.seek(0)
    if len(top := text.readline(MAX_LINE_CHARS)) == MAX_LINE_CHARS:
        return by_line and not without_marks(top).startswith("[")
    first = [line for _, line in itertools.islice(filled_lines(text), 2)]
    return len(first) == 2 and _is_json(first[0])


def _is_json(text: str) -> bool:
    try:
        _parsed(text, 1)
    except FormatError:
        return False
    return True


def _parsed(text: str, line: int) -> Any:
    try:
        return _DECODER.decode(text.rstrip())
    except RecursionError:
        raise too_deep(f"line {line}") from None
    except ValueError as error:
        cause = getattr(error, "msg", "a number is too long")
        raise FormatError(
            f"line {line + getattr(error, 'lineno', 1) - 1} is not JSON ({cause}). "
            'Write one whole {"task": "..."} on each line, or one list of them.'
        ) from None


def _list_in(holder: dict[str, Any], fields: Fields, indented: bool, by_line: bool) -> list[Any]:
    """The tasks that an object holds, or the object itself if it is one."""
    lists = {name: value for name, value in holder.items() if isinstance(value, list) and value}
    tables = {name: value for name, value in lists.items() if isinstance(value[0], dict)}
    tasks = {name: value for name, value in tables.items() if any(map(fields.names_the_task, value[0]))}
    named = [name for name in holder if fields.names_the_task(name) and name not in tasks]
    if own := [name for name in named if isinstance(holder[name], str) or (fields.named and not tasks)]:
        if tasks and indented:
            raise FormatError(
                f"it could be one task, in {listed(own)}, or hold many, in {listed(tasks)}. "
                "Name the field of the task with --task-field, or save the list alone."
            )
        return [holder]
    if not tasks and ((by_line and not indented) or any(map(turns_in, tables.values()))):
        return [holder]  # A file of one row.
    found = tasks or tables or lists
    if len(found) > 1:
        raise FormatError(f"it holds several lists: {listed(found)}. Save the one with the tasks alone.")
    items = next(iter(found.values()), [holder])
    shared = {name: holder[name] for name in ("task_prefix",) if holder.get(name)}  # BIG-bench's instruction.
    return [shared | item if shared and isinstance(item, dict) else item for item in items]


def parquet_rows(file: BinaryIO, fields: Fields) -> Iterator[Row]:
    with needs_extra("tables"):
        import pyarrow.parquet

    def values(name: str, column: Any) -> Any:
        with suppress(ValueError, OverflowError):
            return column.to_pylist()
        with suppress(pyarrow.ArrowException):  # Python has no nanoseconds, and no year after 9999.
            return column.cast("string").to_pylist()
        raise FormatError(f"the column {name} holds a {column.type} that cannot be read. Save it as text, or drop it.")

    def records() -> Iterator[Any]:
        table, size = pyarrow.parquet.ParquetFile(file), 0
        check_size(sum(table.metadata.row_group(group).total_byte_size for group in range(table.num_row_groups)))
        for batch in table.iter_batches(batch_size=64):
            check_size(size := size + batch.nbytes)  # The stated size counts a repeated value once.
            names = batch.schema.names
            rows = [dict(zip(names, row, strict=True)) for row in zip(*map(values, names, batch.columns), strict=True)]
            yield from _DECODER.decode(json.dumps(rows, default=lambda one: None if type(one) is bytes else str(one)))

    with damaged_as("Parquet file"):
        yield from rows_of(enumerate(records(), 1), fields, "row")
