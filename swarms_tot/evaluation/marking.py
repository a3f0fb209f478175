"""Says whether an answer is right. Nothing here is ever seen by a search."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from swarms_tot.answers import final_answer, plain_form
from swarms_tot.batch import Row
from swarms_tot.checks import same_math
from swarms_tot.config import load
from swarms_tot.errors import CallbackError, SettingsError
from swarms_tot.evaluation.conclusions import readings
from swarms_tot.evaluation.expected import Expected, expected_of, missing
from swarms_tot.evaluation.matching import says
from swarms_tot.text import brief
from swarms_tot.threads import run_sync
from swarms_tot.tree.values import is_yes_or_no

_PARAMETERS = {"task", "answer", "expected", "row"}


def _same_text(answer: str, expected: str, task: str, options: Mapping[str, str]) -> bool | None:
    """As `consensus` compares answers."""
    forms = {plain_form(expected), plain_form(options.get(expected, expected))}
    said = says(answer, expected, task, options)
    return said is not False and (plain_form(answer) in forms or None)


def _same_math(answer: str, expected: str, task: str, options: Mapping[str, str]) -> bool | None:
    said = says(answer, expected, task, options)
    return said or any(same_math(one, expected) for one in readings(answer)) or said


DEFAULT_MARK = "same_answer"
MARKS = {DEFAULT_MARK: says, "same_text": _same_text, "same_math": _same_math}


class BuiltInMarker:
    reads_the_row = False

    def __init__(self, name: str) -> None:
        self.name = name

    def expected(self, rows: Sequence[Row]) -> list[Expected]:
        return _all_given(expected_of(rows, interpreted=True), rows, lambda one: one.accepted)

    def is_right(self, answer: str, row: Row, expected: Expected) -> bool | None:
        """None if the answer cannot be read."""
        said = {MARKS[self.name](answer, one, row.task, expected.options) for one in expected.accepted}
        return True if True in said else None if None in said else False


class FunctionMarker:
    """A function is given `answer` and `expected`, or else those of `task`, `answer`, `expected` and `row` it names."""

    def __init__(self, function: Any) -> None:
        try:
            signature = inspect.signature(function)
            names = signature.parameters
            required = {name for name, parameter in names.items() if parameter.default is parameter.empty}
            self._by_name = "answer" in names and required <= _PARAMETERS
            self._wants = _PARAMETERS & set(names) if self._by_name else {"row"} & set(names)
            self._in_order = (
                [] if self._by_name else ["answer", "expected"][: 1 if len(names) == 2 and self._wants else 2]
            )
            signature.bind(*self._in_order, **dict.fromkeys(self._wants))
        except (TypeError, ValueError):
            raise SettingsError(
                f"mark must be one of {', '.join(MARKS)}, or a function of (answer, expected) or (answer, row); "
                f"got {brief(function)}."
            ) from None
        self._function, self._compares = function, "expected" in (*self._wants, *self._in_order)
        self.reads_the_row = "row" in self._wants
        self.name = str(getattr(function, "__name__", type(function).__name__))

    def expected(self, rows: Sequence[Row]) -> list[Expected]:
        return _all_given(expected_of(rows, interpreted=False), rows, lambda one: one.written or not self._compares)

    def is_right(self, answer: str, row: Row, expected: Expected) -> bool | None:
        """A function that compares gets the final answer alone. One that judges for itself gets it whole."""
        if not (final_answer(answer) if self._compares else answer.strip()):
            return None
        known = {"task": row.task, "expected": expected.written or None, "row": dict(row.fields)}
        known["answer"] = final_answer(answer) if self._compares else answer
        try:
            said = self._function(*map(known.get, self._in_order), **{name: known[name] for name in self._wants})
            said = run_sync(said) if inspect.iscoroutine(said) else said
        except (Exception, SystemExit) as error:
            raise CallbackError(
                f"mark raised {type(error).__name__} on task {brief(row.id)}, whose answer was {brief(answer)}: {error}"
            ) from error
        if not is_yes_or_no(said):
            raise CallbackError(f"mark must return True, False or a Verdict, not {brief(said)}.")
        return bool(said)


Marker = BuiltInMarker | FunctionMarker


def marker_for(mark: str | Callable[..., Any]) -> Marker:
    """From a function, the name of one of ours, or `module:name`."""
    function = load("mark", mark, Path.cwd()) if isinstance(mark, str) and ":" in mark else mark
    if function in (same_math, "same_math"):
        same_math("1", "1")  # A missing extra is found before anything is paid for.
        function = "same_math"
    return BuiltInMarker(function) if isinstance(function, str) and function in MARKS else FunctionMarker(function)


def _all_given(found: list[Expected], rows: Sequence[Row], is_given: Callable[[Expected], object]) -> list[Expected]:
    if row := next((row for row, one in zip(rows, found, strict=True) if not is_given(one)), None):
        raise missing(row)
    return found
