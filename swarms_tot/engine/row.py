"""Which of the user's functions ask for the task's row, which only a file of tasks has."""

import inspect
from collections.abc import Iterator
from typing import Any

from swarms_tot.errors import SettingsError
from swarms_tot.settings import Declared

_JUDGES = ("verifier", "check_answer", "maximize", "minimize", "evaluator", "heuristic", "step_cost")


def asking_for_row(settings: Declared) -> list[str]:
    """Not those whose `row` has a value of its own."""
    return [name for name, default in _defaults(settings) if default is None or default is inspect.Parameter.empty]


def refuse_missing_row(settings: Declared) -> None:
    # A decorator may give the row itself.
    for name, default in _defaults(settings, follow_wrapped=False):
        if default is inspect.Parameter.empty:
            raise SettingsError(
                f"{name} has a parameter named row, and a task has a row only in `swarms-tot batch` or an evaluation. "
                "Give it a default, as in row=None, or bind it with functools.partial."
            )


def _defaults(settings: Declared, follow_wrapped: bool = True) -> Iterator[tuple[str, Any]]:
    """That of each function's `row`, unless that is just its name for the task or the answer."""
    for name in _JUDGES:
        if (function := getattr(settings, name)) is None:
            continue
        try:
            signature = inspect.signature(function, follow_wrapped=follow_wrapped)
            default = signature.parameters["row"].default
            signature.bind_partial("task", "answer", row=None)
        except (KeyError, TypeError, ValueError):
            continue
        yield name, default
