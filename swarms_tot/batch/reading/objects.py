"""Tasks in JSON: one on each line, a list, or an object that holds a list."""

import itertools
import json
from collections.abc import Iterator
from typing import Any, TextIO

from swarms_tot.batch.reading.lines import MAX_LINE_CHARS, filled_lines, without_marks
from swarms_tot.batch.reading.rows import Fields, Row, listed, rows_of
from swarms_tot.errors import FormatError

MAX_DOCUMENT_CHARS = 100_000_000
"""One JSON value is held in memory whole, as JSON Lines are not."""

_DECODER = json.JSONDecoder(parse_constant=lambda _: None)  # pandas writes NaN for an empty cell.


def json_rows(text: TextIO, fields: Fields) -> Iterator[Row]:
    if _has_a_value_a_line(text):
        return rows_of(((number, _parsed(line, number)) for number, line in filled_lines(text)), fields, "line")
    text.seek(0)
    if len(whole := without_marks(text.read(MAX_DOCUMENT_CHARS + 1))) > MAX_DOCUMENT_CHARS:
        raise FormatError(f"it is over the limit of {MAX_DOCUMENT_CHARS:,} characters. Save it as JSON Lines.")
    if not whole.strip():
        return iter(())
    value = _parsed(whole, 1)
    if isinstance(value, dict):
        value = _list_in(value, fields, indented="\n" in whole.strip())
    return rows_of(enumerate(value if isinstance(value, list) else [value], 1), fields)


def is_one_value(text: TextIO) -> bool:
    text.seek(0)
    return _is_json(without_marks(text.read(MAX_DOCUMENT_CHARS)))


def _has_a_value_a_line(text: TextIO) -> bool:
    text.seek(0)
    if len(text.readline(MAX_LINE_CHARS)) == MAX_LINE_CHARS:
        return False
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
    except (ValueError, RecursionError) as error:
        raise FormatError(
            f"line {line + getattr(error, 'lineno', 1) - 1} is not JSON ({getattr(error, 'msg', 'it is too large')}). "
            'Write one whole {"task": "..."} on each line, or one list of them.'
        ) from None


def _list_in(holder: dict[str, Any], fields: Fields, indented: bool) -> list[Any]:
    """The tasks that an object holds, or the object itself if it is one."""
    lists = {name: value for name, value in holder.items() if isinstance(value, list) and value}
    tables = {name: value for name, value in lists.items() if isinstance(value[0], dict)}
    tasks = {name: value for name, value in tables.items() if any(map(fields.names_the_task, value[0]))}
    if own := [name for name, value in holder.items() if fields.names_the_task(name) and isinstance(value, str)]:
        if tasks and indented:
            raise FormatError(
                f"it could be one task, in {listed(own)}, or hold many, in {listed(tasks)}. "
                "Name the field of the task with --task-field, or save the list alone."
            )
        return [holder]
    found = tasks or tables or lists
    if len(found) > 1:
        raise FormatError(f"it holds several lists: {listed(found)}. Save the one with the tasks alone.")
    return next(iter(found.values()), [holder])
