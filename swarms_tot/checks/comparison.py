"""Compares the runs of a check on old code with its runs on new code, test by test."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from swarms_tot.checks.judging import CheckRun
from swarms_tot.checks.reports import Outcome
from swarms_tot.tree import ComparedTests

STATUS = "the exit status"
"""Stands for a test where a check fails and no test does."""
_BAD = {"failed", "unloaded"}


@dataclass(frozen=True)
class BeforeAndAfter:
    """Each side may have been run more than once, and only what held every time counts as a difference."""

    before: Sequence[CheckRun]
    after: Sequence[CheckRun]

    @property
    def mended(self) -> list[str]:
        """The tests that failed before, or could not be started, and pass now."""
        before, after = self.before, self.after
        if any(run.verdict for run in before):
            return []
        all_ran = any(run.results.is_whole for run in before)
        names = [
            name
            for name in _names([*before, *after])
            if (was <= _BAD if (was := seen(before, name)) else not all_ran) and seen(after, name) == {"passed"}
        ]
        by_status = not all(run.results.failures for run in before)
        return names or [STATUS] * (by_status and all(run.verdict or run.results.failures for run in after))

    @property
    def lost(self) -> list[str]:
        """The old tests that fail, are skipped or are gone, and should pass."""
        names = [name for name in _names([*self.before, *self.after]) if self._is_lost(name)]
        return names + self.unsteady or self._lost_by_count()

    @property
    def wavering(self) -> list[str]:
        """The tests that pass only sometimes now, and have not been seen to waver before."""
        now = [name for name in _names(self.after) if seen(self.after, name) >= {"passed", "failed"}]
        return [name for name in now if len(seen(self.before, name)) == 1]

    @property
    def unsteady(self) -> list[str]:
        """Those of them that are held against the change. One failure of a test that used to pass is chance."""
        return [
            name
            for name in self.wavering
            if seen(self.before, name) <= _BAD or sum(run.results.of(name) == "failed" for run in self.after) > 1
        ]

    @property
    def never_run(self) -> list[str]:
        """The tests that could not be started before, and are skipped now."""
        names = (name for name in _names(self.after) if seen(self.after, name) == {"skipped"})
        return [name for name in names if seen(self.before, name) <= {None}]

    @property
    def renamed_failures(self) -> list[str]:
        """Nothing shows that the cases which took their place ask as much."""
        return [name for name in failing(self.before) if self._is_renamed(name)]

    @property
    def tests(self) -> ComparedTests:
        failed, lost = failing(self.before), self.lost
        still = [name for name in failed if name in lost or not seen(self.after, name)]
        if not any(run.results.is_whole for run in self.before):
            still = [name for name in still if name in lost]
            still += [name for name in failing(self.after) if not seen(self.before, name)]
        fixed = [name for name in self.mended if name != STATUS]
        return ComparedTests(fixed, [], [name for name in lost if name not in failed], still)

    def _is_lost(self, name: str) -> bool:
        before, after = self.before, self.after
        was, now = seen(before, name), seen(after, name)
        if was == {"unloaded"}:  # Its tests take its place.
            own = (new for new in _names(after) if new.startswith(name) or not name.endswith(".py"))
            has_new = any(not seen(before, new) and "passed" in seen(after, new) for new in own)
            return now != {"passed"} and not (now <= {None} and has_new)
        if not (was and now) or was & {"skipped", None} or self._is_renamed(name):
            return False
        # A test that has another name in each run cannot be missed.
        keeps_its_name = len(before) == 1 or sum(run.results.of(name) is not None for run in before) > 1
        return keeps_its_name and ("passed" not in now or bool(now & {"skipped", None}))

    def _is_renamed(self, name: str) -> bool:
        """A parametrised case is named by its values, which the source may give. As many must pass as there were."""
        test, bracket, _ = name.partition("[")
        if not bracket or seen(self.after, name) != {None}:
            return False
        was, now = (
            [one for one in _names(runs[-1:]) if one.startswith(test + bracket)] for runs in (self.before, self.after)
        )
        return len(now) >= len(was) and all(seen(self.after, one) == {"passed"} for one in set(now) - set(was))

    def _lost_by_count(self) -> list[str]:
        """Where a runner names only its failures, as many must run as before, and no more be skipped."""
        old = [run.results for run in self.before if run.results.unnamed or run.results.failures]
        for now in (run.results for run in self.after if run.verdict and run.results.unnamed and old):
            ran, skipped = max(one.count("passed", "failed") for one in old), max(one.count("skipped") for one in old)
            if now.count("passed") < ran or now.count("skipped") > skipped:
                return failing(self.before) or ["a test that the runner does not name"]
        if any(one.unnamed for one in old) and any(run.verdict and not run.results.runner for run in self.after):
            return ["every test"]
        return []


def seen(runs: Iterable[CheckRun], name: str) -> set[Outcome | None]:
    """How a test ended in these runs. None is for its absence, which says nothing of a run that failed."""
    return {outcome for run in runs if (outcome := run.results.of(name)) or run.verdict}


def failing(runs: Sequence[CheckRun]) -> list[str]:
    """The tests that never passed."""
    return [name for name in _names(runs) if seen(runs, name) <= _BAD]


def _names(runs: Iterable[CheckRun]) -> list[str]:
    return list(dict.fromkeys(name for run in runs for name in run.results.tests))
