"""Finds out whether a change did the work, by which runs of the check it takes to be sure."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from swarms_tot.checks.comparison import STATUS, BeforeAndAfter, failing, seen
from swarms_tot.checks.judging import CheckRun
from swarms_tot.errors import SettingsError
from swarms_tot.text import one_line
from swarms_tot.tree import ComparedTests, Evidence, Verdict
from swarms_tot.workdir import Parts
from swarms_tot.workers import OverrunError

REPEATS, SLOW_REPEATS = 4, 2
"""A difference is believed once it has held so many more times on the new code, and half as many on the old."""
FLAKY_REPEATS = 10
"""The most, where a test wavers on the new code and has not been seen to on the old."""

Run = Callable[[str, bool, Sequence[str]], Awaitable[CheckRun]]
"""Runs the check on a snapshot. It may ask a runner to go on after a failure, and to run only some tests."""
Runs = defaultdict[str, list[CheckRun]]
"""By snapshot."""


class Baseline:
    """What one check says of the untouched folder, and of each change against that.

    Args:
        base: The snapshot of the untouched folder.
        has_objective: Whether something else shows the work to be done, so that the check need only pass.
        is_slow: Whether whole runs must be few.
    """

    def __init__(self, run: Run, base: str, has_objective: bool = False, is_slow: bool = False) -> None:
        self._run_on, self._base, self._has_objective = run, base, has_objective
        self._repeats = SLOW_REPEATS if is_slow else REPEATS
        self._before: list[CheckRun] = []
        self._obstacle: str | None = None
        """What kept the check from judging the untouched folder, until some change has got past it."""

    async def start(self) -> Verdict:
        """Run the check on the untouched folder."""
        self._before.append(first := await self._run(self._base, False))
        if first.fault:
            raise SettingsError(first.fault)
        if first.warning:
            from loguru import logger  # Not `warnings`, which `import swarms` silences.

            logger.warning(first.warning)
        self._obstacle = first.obstacle
        if first.results.count("unloaded"):  # pytest then runs no test at all.
            self._before.append(await self._run(self._base, True))
        return first.verdict

    async def examine(self, parts: Parts) -> Verdict:
        """The verdict on a change, with its evidence. It is only `valid` where no test can tell, and a judge must."""
        before, first = self._before, self._before[0]
        runs: Runs = defaultdict(list, {self._base: before})
        passes = await self._passes(parts.whole, whole := runs[parts.whole])
        if self._obstacle and whole[-1].obstacle == self._obstacle:
            raise SettingsError(f"The check fails alike on the untouched folder and after an attempt. {self._obstacle}")
        self._obstacle = None
        if parts.whole == self._base and not (passes and self._has_objective):
            said = Verdict.invalid("No file was changed, so the task is not done.") if passes else first.verdict
            return replace(said, evidence=Evidence(BeforeAndAfter(before, before).tests, "No file was changed."))
        if not passes:
            return _unsolved("The check fails", BeforeAndAfter(before, whole).tests, whole[0].verdict)
        # The old tests are put back over the new source: all of them or, failing that, all but those that are free.
        for source in [parts.whole] if first.is_empty else parts.sources:
            if await self._passes(source, runs[source]):
                return await self._weigh(parts, source, runs)
        why, failed = "The check passes only by what was added to the tests or their runner", runs[source]
        told = f"{why}. Only --allow-edit could permit that, so mend the source. With those as they were:"
        said = replace(failed[0].verdict, reason=f"{told}\n{failed[0].verdict.reason}")
        return _unsolved(why, BeforeAndAfter(before, failed).tests, said)

    async def _weigh(self, parts: Parts, source: str, runs: Runs) -> Verdict:
        """For a change that passes as a whole, and also as this one of its `sources`."""
        before, whole, had_tests = self._before, runs[parts.whole], not self._before[0].is_empty
        proof = parts.whole if source == self._base else source
        more = [] if proof == parts.whole else whole
        await self._repeat(self._base, proof, runs, more)
        proven, tests = BeforeAndAfter(before, runs[proof]), BeforeAndAfter(before, runs[proof] + more).tests
        if had_tests and source != self._base:
            is_forced = any(run.results.source_skipped for run in runs[proof])
            never_run = [name for name in proven.never_run if is_forced or not parts.skips_itself(name)]
            tests = replace(tests, still_failing=tests.still_failing + never_run)
        may_remove = parts.sources[1] != parts.sources[0]
        if tests.still_failing or not all(may_remove and seen(whole, name) == {None} for name in tests.broken):
            passed = whole[-1].results.count("passed")
            return _unsolved("A test was skipped, left out or made unreliable", tests, passed=passed)

        needed = had_tests and source != parts.sources[0]
        fixed, added = proven.mended if had_tests else [], []
        if parts.tests not in (self._base, parts.whole):
            runs[parts.tests].append(trial := await self._run(parts.tests, True))
            disarmed = [name for name in fixed if trial.verdict or trial.results.tests.get(name) == "passed"]
            if disarmed and not needed:
                why = "What was added to the tests makes them pass on the old code too"
                return _unsolved(why, ComparedTests(broken=_named(disarmed)))
            added = await self._added(parts, runs, fixed)
        tests = replace(tests, fixed=_named(fixed), added=_named(added))

        decided, proves = self._has_objective, False
        if needed and source != parts.sources[1]:
            reason = "The check passes only with a change to a file that may be a part of it"
        elif tests.broken:
            reason = f"The check passes, but tests were removed{_listed(tests.broken)}"
        elif renamed := proven.renamed_failures:
            reason = f"The check passes, but has other cases in place of those that failed{_listed(renamed)}"
        elif parts.tampers:
            decided = False
            reason = f"The check passes, but the source may now act on the check itself{_listed(parts.tampers)}"
        elif parts.exits and not (whole[-1].results.runner or whole[-1].results.ran_to_end):
            decided = False
            reason = f"The check passes, but the change adds an exit that may end it early{_listed(parts.exits)}"
        elif needed:
            decided, reason = True, f"The check passes only with an allowed change to old tests{_listed(tests.fixed)}"
        elif fixed:
            decided = proves = True
            reason = f"The check failed on the untouched folder and passes now{_listed(tests.fixed)}"
        elif added and parts.is_hollow and not self._has_objective:
            reason = f"{self._no_failure}, and the change or its new test may be a stub{_listed(tests.added)}"
        elif added:
            decided, proves = True, self._has_objective and had_tests
            reason = f"{self._no_failure}, and a new test fails on the old code and passes now{_listed(tests.added)}"
        else:
            proves, reason = self._has_objective and had_tests, f"{self._no_failure}, and no test shows the change"
        reason += "." if whole[-1].results.runner else "; no test results could be read, so its exit status served."
        return replace(Verdict.solved() if decided else Verdict.valid(), evidence=Evidence(tests, reason, proves))

    async def _added(self, parts: Parts, runs: Runs, fixed: Sequence[str]) -> list[str]:
        """The attempt's own tests that fail on the old code."""
        if not fixed:  # Then they are all the evidence that there is.
            await self._repeat(parts.tests, parts.whole, runs, [])
        old = {name for run in self._before + runs[parts.sources[0]] for name in run.results.tests}
        on_old_code = runs[parts.tests]
        # An old test that merely shares a file with one that cannot be imported shows nothing.
        names = [name for name in BeforeAndAfter(on_old_code, runs[parts.whole]).mended if name not in fixed]
        names = [name for name in names if name not in old or on_old_code[0].results.of(name)]
        return [name for name in names if "failed" not in seen(self._before, name)]

    async def _run(self, snapshot: str, thorough: bool, only: Sequence[str] = ()) -> CheckRun:
        try:
            return await self._run_on(snapshot, thorough, only)
        except OverrunError as overrun:
            return CheckRun(Verdict.invalid(str(overrun)), obstacle=str(overrun))

    @property
    def _no_failure(self) -> str:
        if self._before[0].is_empty:
            return "The check had no test to run"
        return "The check passed already" if all(run.verdict for run in self._before) else "The check is flaky"

    async def _passes(self, snapshot: str, runs: list[CheckRun]) -> bool:
        """Whether the check passes there. A failure that may be chance is tried again."""
        if not runs:
            runs.append(await self._run(snapshot, False))
            if not self._may_be_chance(runs):
                return bool(runs[0].verdict)
            holds = await self._holds_alone(snapshot, runs[0], failing(runs), REPEATS + 1)
            most = FLAKY_REPEATS if holds is False else self._repeats + 1
            while not holds and len(runs) <= most and self._may_be_chance(runs):
                runs.append(await self._run(snapshot, False))
        return any(run.verdict for run in runs)

    def _may_be_chance(self, runs: Sequence[CheckRun]) -> bool:
        """Whether all that fails may be flaky. That is no hope for a change that has mended nothing."""
        last, failed = runs[-1], failing(self._before)
        if last.verdict or last.obstacle:
            return False
        if not last.results.runner:
            return len(runs) <= SLOW_REPEATS and last.verdict.reason != self._before[0].verdict.reason
        has_gained = not failed or any(last.results.of(name) != "failed" for name in failed)
        return last.results.is_whole and last.results.failures > 0 and has_gained

    async def _holds_alone(self, snapshot: str, run: CheckRun, names: Sequence[str], times: int) -> bool | None:
        """Whether these tests, run by themselves, end each time as they did in that run. None if they cannot be."""
        if not (run.results.can_select and names) or STATUS in names:
            return None
        for _ in range(times):
            alone = await self._run(snapshot, True, names)
            if any(alone.results.of(name) != run.results.of(name) for name in names):
                return False
        return True

    async def _repeat(self, old: str, new: str, runs: Runs, more: list[CheckRun]) -> None:
        """Run both sides again until it is plain whether they differ by more than chance. `more` count as new."""
        if runs[old][0].is_empty:
            return
        sides, usual = [new, old], self._repeats
        mended = BeforeAndAfter(runs[old], runs[new] + more).mended
        holds = await self._holds_alone(old, runs[old][-1], mended, REPEATS)
        # The new side still runs whole, since the change may have made any test flaky.
        usual -= bool(holds)
        holds = holds and await self._holds_alone(new, runs[new][-1], mended, REPEATS - usual)
        for done in range(FLAKY_REPEATS):
            both = BeforeAndAfter(runs[old], runs[new] + more)
            is_calm = holds is not False and not (both.lost or both.wavering)
            differs = both.mended or both.lost or both.wavering or not any(run.verdict for run in runs[old])
            if not ((differs and done < usual + 2 * (holds is False or bool(both.wavering))) or both.unsteady):
                return
            for snapshot in [new] if is_calm and (holds or done >= usual // 2) else sides:
                runs[snapshot].append(await self._run(snapshot, True))
            sides.reverse()  # Or a test that fails every other time would always fail on one side.


def _named(names: Sequence[str]) -> list[str]:
    return [name for name in names if name != STATUS]


def _listed(names: Sequence[str], label: str = "") -> str:
    more = f" and {len(names) - 5:,} more" if len(names) > 6 else ""
    shown = ", ".join(one_line(name, 120) for name in (names[:5] if more else names))
    return f" ({label}{shown}{more})" if names else ""


def _unsolved(why: str, tests: ComparedTests, said: Verdict | None = None, passed: int = 0) -> Verdict:
    """`said` is the verdict of the run that failed, if one did."""
    reason = f"{why}{_listed(tests.broken, 'broken: ')}{_listed(tests.still_failing, 'still failing: ')}."
    if said is None:
        score = passed / (passed + len(tests.broken) + len(tests.still_failing)) if passed else None
        said = Verdict.invalid(f"{reason} Every old test must still run as it is, and pass.", score=score)
    return replace(said, evidence=Evidence(tests, reason))
