"""Finds the saved result that `view` or `apply` is to use."""

import itertools
from collections.abc import Iterator
from typing import Any

from swarms_tot.errors import FormatError
from swarms_tot.files import open_text
from swarms_tot.result import TreeOfThoughtsResult
from swarms_tot.result.loading import json_values
from swarms_tot.text import one_line


def read_result(name: str, label: str | None, line: int | None) -> TreeOfThoughtsResult:
    with open_text(name) as file:
        return TreeOfThoughtsResult.from_dict(_choose(json_values(file, growing=True), label, line))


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
