"""One task of a batch, as a worker runs it."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace

from swarms_tot.engine import MemoryStore, Meter, Search, Settings
from swarms_tot.result import TreeOfThoughtsResult
from swarms_tot.threads import run_sync
from swarms_tot.tree import Budget, StopReason, ThoughtNode, Usage

Amounts = dict[str, float]
"""By the names of a budget's fields."""

POLL_SECONDS = 0.2


@dataclass(frozen=True)
class JobResult:
    result: TreeOfThoughtsResult
    used: Amounts = field(default_factory=dict)
    """All that counts against a budget, since the task first began."""
    short_of: str | None = None
    """The limit that stopped the search, if it was the batch's and not the search's own."""
    progress: MemoryStore | None = None
    """From which a search that ran short goes on."""


@dataclass(frozen=True)
class Job:
    index: int
    task: str
    workers: int = 1
    """Its part of the batch's requests in flight."""
    loan: Amounts = field(default_factory=dict)
    """Its part of the batch's budget."""
    deadline: float | None = None
    """The end of the batch's time, by `time.time`."""
    earlier: JobResult | None = None
    """How far it got on a smaller loan."""
    losses: int = 0
    """How often a worker died with it."""

    def used(self, name: str) -> float:
        return self.earlier.used[name] if self.earlier else 0

    def limits(self, own: Budget) -> Amounts:
        """Those of the batch's limits that are tighter than the search's own."""
        granted = dict(self.loan)
        if self.deadline is not None:
            granted["seconds"] = max(0, self.deadline - time.time())
        totals = {name: self.used(name) + amount for name, amount in granted.items()}
        return {name: total for name, total in totals.items() if (most := getattr(own, name)) is None or total < most}


def empty_result(task: object, stop_reason: StopReason, error: str) -> TreeOfThoughtsResult:
    """The result of a task that has no tree to show."""
    text = task if isinstance(task, str) else ""
    usage = Usage().to_dict()
    return TreeOfThoughtsResult(
        text, "", False, None, ThoughtNode(), 0, 0, usage, stop_reason=stop_reason, cost_usd=0.0, error=error
    )


def failure(task: object, error: BaseException) -> TreeOfThoughtsResult:
    return empty_result(task, "error", _described(error))


async def run(settings: Settings, job: Job) -> JobResult:
    """A search that fails gives an outcome too."""
    tighter = job.limits(settings.limits)
    budget = replace(settings.limits, **tighter)  # type: ignore[arg-type]
    settings = settings.model_copy(update={"max_workers": job.workers, "budget": budget})
    progress = MemoryStore(job.earlier.progress if job.earlier else None) if job.loan else None
    try:
        search = Search(settings, job.task, checkpoint=progress)
    except Exception as error:
        return JobResult(failure(job.task, error))
    try:
        result = await search.run()
    except Exception as error:
        assert search.result
        return JobResult(replace(search.result, stop_reason="error", error=_described(error)), search.meter.used)
    limit, used = _limit_met(search.meter, result, tighter), search.meter.used
    return JobResult(result, used, limit, progress) if limit in tighter else JobResult(result, used)


def run_until(stopped: Callable[[], bool], settings: Settings, job: Job) -> JobResult | None:
    """Run on a worker, which no executor can interrupt, and so look now and then whether the batch has stopped."""

    async def watched() -> JobResult | None:
        running = asyncio.create_task(run(settings, job))
        while not (await asyncio.wait([running], timeout=POLL_SECONDS))[0]:
            if stopped():
                running.cancel()
        with suppress(asyncio.CancelledError):
            return running.result()
        return None

    return None if stopped() else run_sync(watched())


def _limit_met(meter: Meter, result: TreeOfThoughtsResult, tighter: Amounts) -> str | None:
    """The limit without which the search might have done better. Even a solved one may have been denied ratings."""
    used, budget = meter.used, meter.budget
    if result.verified and result.stop_reason == "solved":
        return None
    if used["seconds"] >= meter.deadline - 0.02:  # A timer may fire one tick of the clock early.
        return "seconds"
    if not meter.exhausted:
        return None
    if budget.calls is not None and used["calls"] >= budget.calls - 1:  # One may have been kept for the answer.
        return "calls"
    shares = {
        name: (used[name] / most if most else 1, name in tighter)
        for name in ("tokens", "usd")
        if (most := getattr(budget, name)) is not None
    }
    return max(shares, key=shares.__getitem__, default="calls")


def _described(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"
