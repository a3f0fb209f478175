"""The Game of 24: join four numbers with `+ - * /`, using each once, to make 24.

Arithmetic is in exact fractions, from a parser that runs nothing: `10 / 4 = 2.5` passes, and `8 / 3 = 2.67` does not.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Any

from swarms_tot.errors import SettingsError
from swarms_tot.tasks._arithmetic import Term, bind_fractions, equations, numbers_in, plain
from swarms_tot.tree import Example, Verdict

__all__ = ["check_answer", "settings", "task", "verify"]

TARGET = 24
MAX_CHARACTERS = 2000
"""In one step or answer."""

_LIST = re.compile(r"(?<![\w./-])[0-9]{1,6}(?:(?:, ?| ){1,3}(?:and |& )?[0-9]{1,6}(?!\w|[./][0-9]))+")
_GOAL = re.compile(r"\b(?:make|reach|get|obtain|equals?|total|target|goal)(?::| is| of| to)? (-?\d+)\b", re.IGNORECASE)
_OTHER_OPERATION = re.compile(r"[\^²³√%]|sqrt|[\d)] ?\*\* ?\d|\)!|\d! *[-+*/)=]", re.IGNORECASE)
_LEFT = re.compile(r"\b(?:left|remaining)(?: numbers)?(?: are| with)?[ :=]*(?=[-(\d])", re.IGNORECASE)


def task(numbers: str | Iterable[int]) -> str:
    """The task for four whole numbers from 0 to 999,999, given as a list or as text such as "4 9 10 13"."""
    listed = isinstance(numbers, Iterable) and not isinstance(numbers, str)
    given = [str(number) for number in numbers] if listed else str(numbers).replace(",", " ").split()
    if len(given) != 4 or not all(re.fullmatch("[0-9]{1,6}", number) for number in given):
        raise SettingsError("The Game of 24 takes four whole numbers from 0 to 999999, such as 4 9 10 13.")
    return (
        f"Use the numbers {' '.join(given)}, each exactly once, with + - * / to make {TARGET}. "
        "Each step joins two of the numbers left, in the form: a + b = c (left: the numbers now left). "
        "Write a fraction as a/b, never rounded."
    )


def settings() -> dict[str, Any]:
    """Keyword arguments for `TreeOfThoughts`: a best-first search of three steps, with `verify` and one example."""
    steps = ["7 - 1 = 6 (left: 2 6 8)", "8 / 2 = 4 (left: 4 6)", "4 * 6 = 24 (left: 24)"]
    return {
        "search_algorithm": "best_first",
        "max_depth": 3,
        "num_thoughts": 8,
        "breadth": 1,
        "verifier": verify,
        "examples": [Example(task([1, 2, 7, 8]), steps)],
    }


def verify(task: str, steps: Sequence[str]) -> Verdict:
    """Check each step's arithmetic.

    The state is the numbers left, so paths that reach the same numbers are merged. The answer is one expression, built
    from the checked steps. A right whole expression is accepted at any step.

    Args:
        task: Its last list of four whole numbers is the puzzle, so "Use 4, 9, 10 and 13 to make 24." works too.
        steps: The first calculation in each is read, as `a op b = c`. It may use ×, x, ÷, −, brackets, fractions, LaTeX
            or Markdown, and have a list marker before it and prose after it. `(left: ...)` may be missing, but must be
            right if it is there. A step of over 2,000 characters is refused unread.

    Raises:
        SettingsError: The task has no such list, or names another target.
    """
    pool = [Term(number) for number in _puzzle(task)]
    for step in steps:
        try:
            pool = _play(step, pool)
        except ValueError as fault:
            # A model that sees the end often writes the whole expression in place of a step.
            return check_answer(task, step) or Verdict.invalid(str(fault))
    if len(pool) > 1:
        return Verdict.valid(state=_listed(pool))
    if pool[0].value != TARGET:
        return Verdict.invalid(f"this ends at {pool[0].value}, not {TARGET}")
    return Verdict.solved(answer=pool[0], state=_listed(pool))


def check_answer(task: str, answer: str) -> Verdict:
    """Check a whole expression: the last one in `answer` that holds four numbers or more.

    The verdict's `answer` is that expression, written plainly. An answer of over 2,000 characters is refused unread.
    """
    puzzle = _puzzle(task)
    if len(answer) > MAX_CHARACTERS:
        return Verdict.invalid(f"an answer may have {MAX_CHARACTERS} characters at most")
    if _OTHER_OPERATION.search(answer):
        return Verdict.invalid("only + - * / may be used")
    try:
        found = [each for each in equations(plain(answer)) if len(each.term.numbers()) >= len(puzzle)]
    except ZeroDivisionError:
        return Verdict.invalid("it divides by zero")
    if not found or sorted(found[-1].term.numbers()) != puzzle:
        return Verdict.invalid(
            f"it must end in an expression that uses each of {' '.join(map(str, puzzle))} exactly once"
        )
    term, claims = found[-1]
    if term.value != TARGET or any(claim != TARGET for claim in claims):
        return Verdict.invalid(f"{term} is {term.value}")
    return Verdict.solved(answer=term)


def _puzzle(task: str) -> list[Fraction]:
    """The last list of four numbers, since earlier messages come before the task."""
    lists = [numbers for run in _LIST.findall(task) if len(numbers := re.findall("[0-9]+", run)) == 4]
    goals = _GOAL.findall(task)
    if not lists or (goals and goals[-1] != str(TARGET)):
        raise SettingsError('This is no Game of 24. Write the task as "Use 4, 9, 10 and 13 to make 24."')
    return sorted(map(Fraction, lists[-1]))


def _play(step: str, pool: list[Term]) -> list[Term]:
    """The pool after the step's first calculation. Raises ValueError with what is wrong."""
    if len(step) > MAX_CHARACTERS:
        raise ValueError(f"a step may have {MAX_CHARACTERS} characters at most")
    text = plain(step)
    fault = "write one calculation, as a + b = c"
    try:
        said = _LEFT.search(text, max(text.find("="), 0))
        left = sorted(numbers_in(text[said.end() :])) if said else None
        for reading in dict.fromkeys([text, bind_fractions(text)]):
            for term, claims in [each for each in equations(reading) if each.claims][:1]:
                if any(claim != term.value for claim in claims):
                    fault = f"{term} is exactly {term.value}"
                    continue
                fault = f"it must use only the numbers left ({_listed(pool)}), each once"
                for after in ([made, *rest] for made, rest in _draw(term, pool) if len(rest) < len(pool) - 1):
                    if not left or left == sorted(each.value for each in after):
                        return after
                    fault = f"the numbers left would be {_listed(after)}"
    except ZeroDivisionError:
        fault = "it divides by zero"
    raise ValueError(fault)


def _draw(term: Term, pool: list[Term]) -> Iterator[tuple[Term, list[Term]]]:
    """Each way to build the term from the pool, with what then remains. `8/3` may be one number or two."""
    if not term.operands or (term.sign == "/" and term.value.denominator > 1 and len(term.numbers()) == 2):
        for at, held in enumerate(pool):
            if held.value == term.value:
                yield held, pool[:at] + pool[at + 1 :]
    if term.operands:
        for first, rest in _draw(term.operands[0], pool):
            for second, unused in _draw(term.operands[1], rest):
                yield Term.of(first, term.sign, second), unused


def _listed(pool: list[Term]) -> str:
    return " ".join(map(str, sorted(term.value for term in pool)))
