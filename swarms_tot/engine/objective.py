"""Gives answers their values, in such a way that noise does not pass for a gain.

An answer that may beat the best so far is run in turn with that one, so that a machine's drift falls on both, until
a t-test decides. The k-th answer is allowed a chance of `FALSE_GAINS / (k (k + 1))` to pass by luck, which adds up to
`FALSE_GAINS` however long the search is.
"""

import asyncio
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from swarms_tot.engine.significance import LOOKS, rescaled, rounded, t_statistic, t_tail
from swarms_tot.errors import CallbackError, SettingsError
from swarms_tot.roles.base import Session
from swarms_tot.text import brief, cut_in_the_middle
from swarms_tot.tree import ThoughtNode, Verdict
from swarms_tot.workdir.workspace import is_command, keyed, reads_answer

FALSE_GAINS = 0.005
"""Noise is seldom as the test assumes. In simulation the true chance is about twice this."""
MIN_PAIRS, MAX_PAIRS = 3, 20
FIRST_RUNS, FIRST_RUNS_IF_ALIKE = 5, 3


@dataclass(frozen=True)
class Measured:
    """Checkpoints hold these fields in this order."""

    value: float | None
    """None if the objective refused the answer."""
    feedback: str | None
    runs: Sequence[float] = ()
    gain: tuple[float, float] | None = None
    """For a new best among noisy ones: its value had the machine stayed as at the start, and the margin of that."""
    unit: float | None = None
    """What a command's value is in, which is that of its first run."""


class _Refused(Exception):
    pass


class Measurer:
    """A command is repeated, and so is a function that is given a folder. Any other is taken at its word."""

    def __init__(self, name: str, function: Any, session: Session) -> None:
        self._name, self._function, self._session = name, function, session
        self._sign = 1 if name == "maximize" else -1
        self._is_command, self._has_folder = is_command(function), session.workspace.lends_to(function)
        self._by_files = self._has_folder and (self._is_command or not reads_answer(function))
        self._is_repeated = self._is_command or self._has_folder
        self._turn = asyncio.Lock()
        self._known: dict[Any, Measured] = {}
        self._best: ThoughtNode | None = None
        self._record = self._level = self._margin = 0.0
        """The best's value, and the two parts of its `gain`."""
        self._is_noisy = False
        self._unit: float | None = None

    async def baseline(self, root: ThoughtNode) -> float | None:
        """The value of the untouched folder. A function may have none for it yet, but a command must."""
        if not self._has_folder:
            return None
        with suppress(*[] if self._is_command else [CallbackError]):
            if (found := await self.of(replace(root, answer=""))).value is None and self._is_command:
                said = cut_in_the_middle(found.feedback or "", 700)
                raise SettingsError(f"The untouched folder cannot be measured. {said}")
            return found.value
        return None

    async def of(self, node: ThoughtNode) -> Measured:
        key, journal = keyed((self._name, node.answer), node.snapshot), self._session.journal
        if not self._is_repeated:
            return Measured(*await journal.once(key, lambda: self._entry(node), paid=False))
        async with self._turn:
            subject = node.snapshot if self._by_files else key
            if subject not in self._known:
                found = self._known[subject] = Measured(*await journal.once(key, lambda: self._entry(node), paid=False))
                self._is_noisy |= len(set(found.runs)) > 1
                self._unit = self._unit or found.unit
                if found.value is not None and (not self._best or self._beats(found.value, self._record)):
                    self._best, self._record = node, found.value
                    self._level, self._margin = found.gain or (found.value, 0)
            return self._known[subject]

    async def _entry(self, node: ThoughtNode) -> list[Any]:
        try:
            if not self._is_repeated:
                return list(await self._run(node))
            async with self._session.workspace.alone():
                return list(vars(await self._repeated(node)).values())
        except _Refused as refusal:
            return [None, str(refusal)]

    async def _repeated(self, node: ThoughtNode) -> Measured:
        value, feedback = await self._run(node)
        runs, rival = [value], None
        if self._best:
            rival = await self._contest(node, runs, self._best)
        while not self._best and len(runs) < (FIRST_RUNS if self._is_noisy else FIRST_RUNS_IF_ALIKE):
            await self._again(node, runs)
        if not self._is_noisy:
            return Measured(value, feedback, runs, None, self._unit)
        value, gain = rounded(fmean(runs), runs), None
        said = f"Its runs vary. The mean of {len(runs)} is {value:.12g}."
        # Neither luck nor a drift of the machine may decide which is the best.
        if rival:
            value = value if self._beats(value, self._record) else rescaled(self._record, 0, runs, rival)[0]
            gain = rescaled(self._level, self._margin, runs, rival)
        elif self._best:
            value = min(value, self._record, key=lambda one: self._sign * one)
            said += " Run in turn with the best so far, it was no better by more than the noise."
        return Measured(value, "\n".join(filter(None, [said, feedback])), runs, gain, self._unit)

    async def _contest(self, node: ThoughtNode, ours: list[float], best: ThoughtNode) -> list[float] | None:
        """The runs of the best, if those of the node are surely better."""
        if not (self._is_noisy or self._beats(ours[0], self._record)):
            return None
        theirs, tried = list[float](), len(self._known)
        for pairs in range(1, MAX_PAIRS + 1):
            for one, runs in [(node, ours), (best, theirs)][:: 1 if pairs % 2 else -1]:
                if len(runs) < pairs:
                    await self._again(one, runs)
            self._is_noisy |= theirs[0] != self._record
            if pairs < MIN_PAIRS:
                continue
            t = self._sign * t_statistic(ours, theirs)
            if not self._is_noisy or LOOKS * t_tail(t, 2 * pairs - 2) < FALSE_GAINS / (tried * (tried + 1)):
                return theirs
            if t <= (pairs - MIN_PAIRS) / 5:  # More runs are unlikely to make it sure.
                break
        return None

    def _beats(self, value: float, other: float) -> bool:
        return self._sign * (value - other) > 0

    async def _again(self, node: ThoughtNode, runs: list[float]) -> None:
        runs.append((await self._run(node))[0])
        self._is_noisy |= runs[-1] != runs[0]

    async def _run(self, node: ThoughtNode) -> tuple[float, str | None]:
        name, session = self._name, self._session
        given = await session.workspace.check(name, self._function, node.snapshot, session.task.text, node.answer)
        if self._is_command and isinstance(given, Verdict):
            raise _Refused(given.reason)
        value, feedback = given if isinstance(given, tuple | list) and len(given) == 2 else (given, None)
        if isinstance(value, bool) or not math.isfinite(number := as_float(value)):
            raise CallbackError(
                f"{name} must return a finite number, or one with its feedback, not {brief(given)}. "
                "To refuse an answer that has no value, give check_answer too."
            )
        if self._is_command:  # Or going from 950 ms to 1.2 s would pass for a gain.
            unit = getattr(value, "unit", 1)
            self._unit = self._unit or unit
            number *= unit / self._unit
        return number, None if feedback is None else str(feedback)


def as_float(value: Any) -> float:
    try:
        return float(value) if hasattr(value, "__float__") else math.nan
    except (OverflowError, TypeError, ValueError):
        return math.nan
