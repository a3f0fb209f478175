"""Gives a task's row to those of the user's functions that ask for it."""

import copy
import inspect
from functools import partial
from typing import Any

from swarms_tot.batch.reading import Row
from swarms_tot.engine import Settings

_JUDGES = ("verifier", "check_answer", "maximize", "minimize", "evaluator", "heuristic", "step_cost")


def asking_for_row(settings: Settings) -> list[str]:
    return [name for name in _JUDGES if (function := getattr(settings, name)) is not None and _asks(function)]


def with_row(settings: Settings, names: list[str], row: Row) -> Settings:
    """The answers are taken out here, so they never reach a search or a worker."""
    seen = copy.deepcopy(row.without_answers)
    return settings.model_copy(update={name: partial(getattr(settings, name), row=seen) for name in names})


def _asks(function: Any) -> bool:
    """Not if `row` is just its name for the task or the answer, or has a value of its own."""
    try:
        signature = inspect.signature(function)
        row = signature.parameters["row"]
        signature.bind_partial("task", "answer", row=None)
    except (KeyError, TypeError, ValueError):
        return False
    return row.default is row.empty or row.default is None
