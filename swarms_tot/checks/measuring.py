"""A program as the objective of a search."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from threading import Event, Lock

from swarms_tot.checks import commands, feedback
from swarms_tot.checks.commands import CommandCheck, PathName
from swarms_tot.sandbox import Sandbox, Scratch, ending_of, stoppable
from swarms_tot.tree import Verdict
from swarms_tot.workers import Cancellable

_NUMBER = re.compile(
    r"(?<![\w.])(?:(?P<minutes>\d++)m(?=[\d.]++s))?"
    r"(?P<number>[-+]?(?:(?:\d{1,3}(?:,\d{3})++(?!\d)|\d++)(?:\.\d++)?+|\.\d++)(?:e[-+]?\d++)?+"
    r"|[-+]?(?:nan|inf(?:inity)?)\b)(?!\.\d)"
    r"(?: ?(?-i:(?P<part>[nuµμm]|nano|micro|milli)s(?:ec(?:ond)?s?)?|(?P<size>[kKMG])(?:i?B)?"
    r"|(?P<long>min)(?:ute)?s?)\b(?P<timeit> per loop)?)?",
    re.IGNORECASE,
)
# Whether a program means 1,000 or 1,024, the larger keeps its values in their order.
_UNITS = {"n": 1e-9, "nano": 1e-9, "m": 1e-3, "milli": 1e-3, "min": 60, "k": 2**10, "K": 2**10, "M": 2**20, "G": 2**30}
_UNITS |= dict.fromkeys(["u", "µ", "μ", "micro"], 1e-6)
_THEN_ERRORS = "\n-- standard error --\n"
# Standard error is held back to the end, so that a number in a warning is not taken for the value.
_APART = 'exec 3>&1; errors=$("$@" 2>&1 >&3 3>&-); status=$?; printf "%s%s" "$0" "$errors"; exit $status'
_ONE_AT_A_TIME = Lock()
"""Across all the searches of this process."""


def measure(
    command: str | Sequence[PathName],
    *,
    file: PathName | None = None,
    timeout: float = 60,
    folder: PathName | None = ".",
    env: Mapping[str, str] | None = None,
    sandbox: Sandbox | bool = True,
) -> "CommandMeasure":
    """An objective for `minimize` or `maximize`: the last number that a program prints. It runs as `command` does.

    That is the last on its standard output or, if there is none, on its standard error. Where a unit of time or size
    follows, as in `950 ms` and `1.2 s`, a search gives every value in the baseline's unit, and `timeit`'s in seconds.
    The output is the feedback. An attempt fails if the program does, or prints no finite number; on the untouched
    `workdir`, that ends the search at once.

    A search repeats it as often as its spread demands, one run at a time, and guards the benchmark's own files.
    """
    return CommandMeasure(
        commands.command(command, file=file, timeout=timeout, folder=folder, env=env, sandbox=sandbox)
    )


@dataclass(frozen=True, repr=False)
class CommandMeasure(Cancellable):
    """What `checks.measure` returns."""

    program: CommandCheck
    """What it runs."""

    def __call__(self, task: str, answer: str, workdir: Path | None = None) -> tuple[float, str] | Verdict:
        """One run's value and output, or why it has no value."""
        return self._run(answer, workdir, Event())

    async def acall(self, task: str, answer: str, workdir: Path | None = None) -> tuple[float, str] | Verdict:
        """The same from async code. Cancelling it kills the program."""
        return await stoppable(partial(self._run, answer, workdir))

    def for_folder(self, folder: Path) -> "CommandMeasure":
        """For a search: the same for copies of another folder."""
        return replace(self, program=self.program.for_folder(folder))

    def __repr__(self) -> str:
        return repr(self.program).replace("command", "measure", 1)

    def _run(self, answer: str, workdir: Path | None, cancelled: Event) -> tuple[float, str] | Verdict:
        with Scratch(cancelled) as scratch:
            while not _ONE_AT_A_TIME.acquire(timeout=0.05):
                scratch.stop_if_cancelled()
            try:
                ending = self.program.output(answer, workdir, scratch, ["/bin/sh", "-c", _APART, _THEN_ERRORS])
            finally:
                _ONE_AT_A_TIME.release()
        printed, _, errors = ending.output.partition(_THEN_ERRORS)
        shown = feedback.shortened(f"{printed.strip()}\n{errors}".strip())
        if ending.status != 0:
            why = f"The measuring command {ending_of(ending, self.program.timeout)}. {ending.hindrance or ''}"
            return Verdict.invalid(f"{why.strip()}\n{shown}".strip())
        numbers = list(_NUMBER.finditer(printed)) or list(_NUMBER.finditer(errors))
        if not (numbers and math.isfinite(value := _reading(numbers[-1]))):
            return Verdict.invalid(f"The measuring command must print a finite number last.\n{shown}".strip())
        return value, shown


class Reading(float):
    """A number as it was printed."""

    unit: float = 1
    """In seconds or bytes."""


def _reading(found: re.Match[str]) -> float:
    value = Reading(float(found["number"].replace(",", "")) + 60 * float(found["minutes"] or 0))
    value.unit = _UNITS.get(found["part"] or found["size"] or found["long"], 1)
    return value * value.unit if found["timeit"] else value
