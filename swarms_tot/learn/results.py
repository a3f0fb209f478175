"""Finished searches, from a file or from the caller."""

import io
import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from swarms_tot.errors import FormatError, SettingsError
from swarms_tot.result import TreeOfThoughtsResult
from swarms_tot.result.loading import json_values

Results = Iterable[TreeOfThoughtsResult | dict[str, Any]]


def read_results(path: str | os.PathLike[str]) -> Iterator[TreeOfThoughtsResult]:
    """Iterate over the results in a file: JSON Lines, such as a batch's output, or JSON that holds one result or a
    list.

    Raises:
        FormatError: The file cannot be read, or a line holds no result. The message names the line.
    """
    try:
        with Path(path).open("rb") as file:
            for number, value in json_values(io.TextIOWrapper(file, json.detect_encoding(file.peek(4)[:4]))):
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
