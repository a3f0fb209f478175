"""Finished searches, from a file or from the caller."""

import io
import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TextIO

from swarms_tot.errors import FormatError, SettingsError
from swarms_tot.result import TreeOfThoughtsResult

MAX_RESULT_CHARS = 1_000_000_000
"""Above what the largest tree takes."""

Results = Iterable[TreeOfThoughtsResult | dict[str, Any]]


def read_results(path: str | os.PathLike[str]) -> Iterator[TreeOfThoughtsResult]:
    """Iterate over the results in a file: JSON Lines, such as a batch's output, or JSON that holds one result or a
    list.

    Raises:
        FormatError: The file cannot be read, or a line holds no result. The message names the line.
    """
    try:
        with Path(path).open("rb") as file:
            text = io.TextIOWrapper(file, json.detect_encoding(file.peek(4)[:4]))
            for number, value in _values(text):
                yield from _parsed(value, f"line {number}")
    except FormatError as error:
        raise FormatError(f"{path}: {error}") from None
    except UnicodeError:
        raise FormatError(f"{path} is not text in UTF-8. Give a batch's output, or a result saved as JSON.") from None
    except OSError as error:
        raise FormatError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def each_result(results: Results) -> Iterator[TreeOfThoughtsResult]:
    if isinstance(results, TreeOfThoughtsResult | dict):
        results = [results]
    if isinstance(results, str | bytes) or not isinstance(results, Iterable):
        raise SettingsError("results must be a list or an iterator of results. For a file, give read_results(path).")
    for number, result in enumerate(results, 1):
        match result:
            case TreeOfThoughtsResult():
                yield result
            case (int(), TreeOfThoughtsResult() as paired):  # As search_many gives them.
                yield paired
            case _:
                yield from _parsed(result, f"result {number}")


def _parsed(value: Any, where: str) -> Iterator[TreeOfThoughtsResult]:
    for number, data in enumerate(value if isinstance(value, list) else [value], 1):
        try:
            yield TreeOfThoughtsResult.from_dict(data)
        except FormatError as error:
            item = f", item {number}" if isinstance(value, list) else ""
            raise FormatError(f"{where}{item}: {error}") from None


def _values(text: TextIO) -> Iterator[tuple[int, Any]]:
    """Each JSON value, with the line on which it begins."""
    first = True
    for number, line in enumerate(iter(lambda: text.readline(MAX_RESULT_CHARS), ""), 1):
        line = line.lstrip("\ufeff").removesuffix("\x1a")  # Joined files keep their marks of beginning and end.
        if not line.strip():
            continue
        if first and line.strip() in ("{", "[", "[{"):  # One value, laid out over the whole file.
            line += text.read(MAX_RESULT_CHARS).removesuffix("\x1a")
        first = False
        if len(line) >= MAX_RESULT_CHARS:
            raise FormatError(f"line {number} is over the limit of {MAX_RESULT_CHARS:,} characters. Remove it.")
        try:
            yield number, json.loads(line.rstrip())
        except (ValueError, RecursionError) as error:
            advice = "Each line must hold one whole result, as a batch writes it."
            if line.startswith("{") and "\n" not in line:
                advice = "The file ends in the middle of it: let the batch finish, or remove that line."
            number += getattr(error, "lineno", 1) - 1
            raise FormatError(f"line {number} is not JSON ({getattr(error, 'msg', 'too large')}). {advice}") from None
