"""Says whether an answer is right. Nothing here is ever seen by a search."""

import inspect
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from swarms_tot.answers import plain_form
from swarms_tot.batch import Row
from swarms_tot.checks import same_math
from swarms_tot.config import load
from swarms_tot.errors import CallbackError, FormatError, SettingsError
from swarms_tot.evaluation.sentences import as_a_vote, short_answers
from swarms_tot.text import brief, one_line
from swarms_tot.threads import run_sync
from swarms_tot.tree import Verdict

_LAST_LINE = re.compile(r"(?:^|\s)####[ \t]*([^\n#]+)\Z")
_BRACES = re.compile(r"\\boxed\s*\{|\\.|[{}]")
_PARAMETERS = {"task", "answer", "expected", "row"}


def final_answer(text: str) -> str:
    r"""What follows `####` on the last line, or else what the last `\boxed{}` holds, or else all of it."""
    text = text.strip()
    if match := _LAST_LINE.search(text):
        text = match[1].strip()
    opened: list[int | None] = []
    boxed = text
    for match in _BRACES.finditer(text):
        if match[0] == "}":
            if opened and (start := opened.pop()) is not None:
                boxed = text[start : match.start()].strip()
        elif match[0] != r"\{" and match[0].endswith("{"):
            opened.append(None if match[0] == "{" else match.end())
    return boxed


def same_text(answer: str, expected: str) -> bool:
    """As `consensus` compares answers: case, spacing, closing punctuation and a number's spelling do not count."""
    return plain_form(answer) == plain_form(expected)


def _also_in_a_sentence(same: Callable[[str, str], bool], name: str) -> Callable[..., bool]:
    def mark(answer: str, expected: str, task: str) -> bool:
        if same(answer, expected) or same_text(answer, as_a_vote(expected)):
            return True
        return any(same(short, expected) for short in short_answers(answer, expected, task))

    mark.__name__ = name
    return mark


DEFAULT_MARK = "same_answer"
MARKS: dict[str, Callable[..., Any]] = {
    DEFAULT_MARK: _also_in_a_sentence(same_text, DEFAULT_MARK),
    "same_text": same_text,
    "same_math": _also_in_a_sentence(same_math, "same_math"),
}


class Marker:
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
        self.name = str(getattr(function, "__name__", type(function).__name__))

    def expected(self, row: Row) -> str | None:
        """None where there is none, and none is needed."""
        names = row.roles.expected
        value = row.fields[names[0]] if len(names) == 1 else None
        text = "" if value is None else final_answer(value if isinstance(value, str) else _as_text(value))
        if text or not self._compares:
            return text or None
        trouble = f"could have its expected answer in {' or '.join(names)}" if names[1:] else "has no expected answer"
        names_given = one_line(", ".join(row.fields), 300) or "none"
        raise FormatError(
            f"{row.unit.title()} {row.line} {trouble}; its fields are {names_given}. "
            "Add it, name its field with --expected-field, or give --mark a function of (answer, row)."
        )

    def is_right(self, answer: str, row: Row) -> bool:
        """A function that compares gets the final answer alone. One that judges for itself gets it whole."""
        if not answer.strip():
            return False
        known = {"task": row.task, "expected": self.expected(row), "row": dict(row.fields)}
        known["answer"] = final_answer(answer) if self._compares else answer
        try:
            said = self._function(*map(known.get, self._in_order), **{name: known[name] for name in self._wants})
            said = run_sync(said) if inspect.iscoroutine(said) else said
        except (Exception, SystemExit) as error:
            raise CallbackError(
                f"mark raised {type(error).__name__} on task {brief(row.id)}, whose answer was {brief(answer)}: {error}"
            ) from error
        if not isinstance(said, Verdict | bool) and type(said).__name__ not in ("bool", "bool_"):
            raise CallbackError(f"mark must return True, False or a Verdict, not {brief(said)}.")
        return bool(said)


def marker_for(mark: str | Callable[..., Any]) -> Marker:
    """From a function, the name of one of ours, or `module:name`."""
    function = load("mark", mark, Path.cwd()) if isinstance(mark, str) and ":" in mark else mark
    if function in (same_math, "same_math"):
        same_math("1", "1")  # A missing extra is found before anything is paid for.
        function = "same_math"
    return Marker(MARKS.get(function, function) if isinstance(function, str) else function)


def mentions(answer: str, expected: str) -> bool:
    """Whether the expected answer stands in it among other words. That hints at marking that is too strict."""
    return f" {plain_form(expected)} " in f" {plain_form(answer)} "


def _as_text(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)
