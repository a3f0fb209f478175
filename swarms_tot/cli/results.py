"""Finds the saved result that `view` or `apply` is to use."""

import itertools
import json
from collections.abc import Iterator
from typing import Any, TextIO

from swarms_tot.errors import FormatError
from swarms_tot.files import open_text
from swarms_tot.result import TreeOfThoughtsResult
from swarms_tot.text import one_line


def read_result(name: str, label: str | None, line: int | None) -> TreeOfThoughtsResult:
    with open_text(name) as file:
        return TreeOfThoughtsResult.from_dict(_choose(_values(file), label, line))


def _values(file: TextIO) -> Iterator[tuple[int, Any]]:
    """The one value of a JSON file, or each of JSON Lines, with its line."""
    lines = ((number, line) for number, line in enumerate(file, 1) if line.strip())
    for place, (number, line) in enumerate(lines):
        if place == 0 and not line.rstrip().endswith("}"):
            line += file.read()
        try:
            yield number, json.loads(line)
        except (ValueError, RecursionError):
            if place and not line.endswith("\n"):
                return  # A batch is writing this line.
            raise FormatError(
                f"what begins on line {number} is not JSON. Give what run --json, batch or to_dict() wrote."
            ) from None


def _choose(values: Iterator[tuple[int, Any]], label: str | None, line: int | None) -> Any:
    if label is None and line is None:
        first = [value for _, value in itertools.islice(values, 2)]
        if len(first) == 1:
            return first[0]
        raise FormatError("it holds several results. Choose one with --id or --line." if first else "it is empty.")
    chosen = None
    for number, value in values:  # The last, since a task that was done again may still have two lines.
        if line in (None, number) and isinstance(value, dict) and label in (None, value.get("id")):
            chosen = value
    if chosen is None:
        wanted = [f"on line {line}" if line else "", f"with the id {one_line(label, 60)!r}" if label else ""]
        raise FormatError(f"it has no result {' '.join(filter(None, wanted))}.")
    return chosen
