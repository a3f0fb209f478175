"""The `view` command."""

import itertools
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from swarms_tot.cli import codes
from swarms_tot.errors import FormatError, SettingsError
from swarms_tot.files import check_writable, open_text
from swarms_tot.result import TreeOfThoughtsResult
from swarms_tot.text import one_line


def view(name: str, output: Path | None, label: str | None, line: int | None, mermaid: bool) -> int:
    mermaid = mermaid or bool(output and output.suffix.lower() in (".mmd", ".mermaid"))
    if output:
        check_writable(output, name)
    elif not mermaid and sys.stdout.isatty():
        raise SettingsError("Say where to save the page: -o tree.html.")
    result = read_result(name, label, line)
    drawing = (result.to_mermaid() if mermaid else result.to_html()).rstrip("\n") + "\n"
    if output:
        output.write_text(drawing, encoding="utf-8")
    else:
        sys.stdout.write(drawing)
    return codes.OK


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
