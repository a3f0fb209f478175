"""One task of a batch, as a worker runs it."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace

from swarms_tot.batch.checkpoint import Section
from swarms_tot.calls.meter import Meter
from swarms_tot.engine import Search, Settings
from swarms_tot.errors import described
from swarms_tot.result import TreeOfThoughtsResult
from swarms_tot.storage.store import JournalStore, MemoryStore
from swarms_tot.threads import run_sync
from swarms_tot.tree import Budget, Spend, StopReason, ThoughtNode, Usage
from swarms_tot.tree.shared import Amounts

POLL_SECONDS = 0.2
STOPPED = "The batch was stopped before this task was finished."
OUTAGE = "The provider failed or held up calls that this task needed."
_PROVIDER_FAULTS = ("rate_limit", "server_error", "timeout", "unreachable", "quota", "authentication")


@dataclass(frozen=True)
class JobResult:
    result: TreeOfThoughtsResult
    used: Amounts = field(default_factory=dict)
    """All that counts against a budget, since the task first began."""
    short_of: str | None = None
    """The limit that stopped the search, if it was the batch's and not the search's own."""
    progress: MemoryStore | None = None
    """From which a search that ran short goes on."""
    wasted: Amounts = field(default_factory=dict)
    """What a provider's faults wasted, if they left the task unfinished."""


@dataclass(frozen=True)
class Job:
    index: int
    task: str
    settings: Settings
    section: Section | None = None
    """Its part of the batch's checkpoint."""
    before: Amounts = field(default_factory=dict)
    """What it had used when it was last handed out, in this run or earlier ones."""
    spent: Spend = field(default_factory=Spend)
    """What it had paid by then."""
    wasted: Amounts = field(default_factory=dict)
    """What outages have cost it. That is added to its own budget, or else it could have nothing to go on with."""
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
        return self.before.get(name, 0)

    def limits(self, own: Budget) -> Amounts:
        """Those of the batch's limits that are tighter than the search's own."""
        granted = dict(self.loan)
        if self.deadline is not None:
            granted["seconds"] = max(0, self.deadline - time.time())
        totals = {name: self.used(name) + amount for name, amount in granted.items()}
        return {name: total for name, total in totals.items() if (most := getattr(own, name)) is None or total < most}


def empty_result(task: object, stop_reason: StopReason, error: str) -> TreeOfThoughtsResult:
    """The result of a task that has no tree to show."""
    return TreeOfThoughtsResult(
        task=task if isinstance(task, str) else "",
        answer="",
        solved=False,
        best_node=None,
        root=ThoughtNode(),
        nodes_expanded=0,
        llm_calls=0,
        usage=Usage().to_dict(),
        stop_reason=stop_reason,
        cost_usd=0.0,
        error=error,
        reason=error,
    )


def failure(task: object, error: BaseException) -> TreeOfThoughtsResult:
    return empty_result(task, "error", described(error))


async def run(job: Job, journal: JournalStore | None = None) -> JobResult:
    """A search that fails or is stopped gives an outcome too. `journal` stands in for a checkpoint elsewhere."""
    own = job.settings.limits
    more = {name: most + extra for name, extra in job.wasted.items() if (most := getattr(own, name)) is not None}
    own = replace(own, **more)
    tighter = job.limits(own)
    budget = replace(own, **tighter)  # type: ignore[arg-type]
    settings = job.settings.model_copy(update={"max_workers": job.workers, "budget": budget})
    journal = journal or job.section
    progress = MemoryStore(job.earlier.progress if job.earlier else None) if job.loan and not journal else None
    try:
        search = Search(settings, job.task, checkpoint=journal or progress)
    except Exception as error:
        return JobResult(failure(job.task, error))
    meter = search.meter
    try:
        result = await search.run()
    except asyncio.CancelledError:
        if not (search.result and (task := asyncio.current_task()) and task.cancelling()):
            raise  # From the user's code.
        return JobResult(replace(search.result, error=STOPPED), meter.used)
    except Exception as error:
        assert search.result
        result = replace(search.result, stop_reason="error", error=described(error))
        return JobResult(result, meter.used, wasted=_wasted(meter))
    # Even a solved search may have been denied ratings.
    limit = None if _is_complete(result, settings) else meter.limit_met(tighter)
    if limit in tighter:
        return JobResult(result, meter.used, limit, progress)
    if _lost_to_the_provider(job, result, meter, limit):
        return JobResult(replace(result, error=OUTAGE), meter.used, wasted=_wasted(meter))
    return JobResult(result, meter.used)


def _is_complete(result: TreeOfThoughtsResult, settings: Settings) -> bool:
    """Whether it has all the verified answers that were asked for, even if another step's check hung to the end."""
    context = settings.context
    has_more_to_do = context.objective or context.by_branch or context.parse or settings.step_cost
    has_enough = len(result.solutions) >= context.solutions and not has_more_to_do
    return result.verified and (result.stop_reason == "solved" or has_enough)


def _lost_to_the_provider(job: Job, result: TreeOfThoughtsResult, meter: Meter, limit: str | None) -> bool:
    """Whether failed or held-up calls left it without a solution, without its answer, or waiting as its time ended."""
    if result.solved:
        return limit == "seconds" and meter.lost_calls > 0
    wasted = _wasted(meter)
    if limit == "seconds" and meter.total.calls and not meter.any_succeeded:
        return True  # No reply ever came.
    has_new_faults = wasted["calls"] > job.wasted.get("calls", 0)
    return meter.lost_calls > 0 or bool(limit and has_new_faults and wasted[limit] > job.wasted.get(limit, 0))


def _wasted(meter: Meter) -> Amounts:
    """An answer that was written in the lack of a solution is waste too, as the next run must write another."""
    used, paid = meter.used, sum((spend for role, spend in meter.by_role.items() if role != "answer"), Spend())
    return {
        "calls": sum(meter.faults[kind] for kind in _PROVIDER_FAULTS),
        "tokens": used["tokens"] - paid.usage.total_tokens,
        "usd": max(0, round(used["usd"] - (paid.cost_usd or 0), 9)),
        "seconds": used["seconds"],
    }


def run_until(stopped: Callable[[], bool], job: Job, journal: JournalStore | None = None) -> JobResult | None:
    """Run on a worker, which no executor can interrupt, and so look now and then whether the batch has stopped."""

    async def watched() -> JobResult | None:
        running = asyncio.create_task(run(job, journal))
        while not (await asyncio.wait([running], timeout=POLL_SECONDS))[0]:
            if not running.cancelling() and stopped():
                running.cancel()
        with suppress(asyncio.CancelledError):
            return running.result()
        return None

    return None if stopped() else run_sync(watched())
