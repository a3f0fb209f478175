"""Hands out jobs, each with its part of the requests in flight and of the budget, and gathers the results."""

import queue
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import replace

from swarms_tot.batch.job import Job, JobResult, empty_result, failure
from swarms_tot.batch.loans import Loans
from swarms_tot.batch.runners import Runner, Running
from swarms_tot.engine import Settings
from swarms_tot.errors import TreeOfThoughtsError, described
from swarms_tot.result import TreeOfThoughtsResult
from swarms_tot.tree import Spend, Usage

MAX_LOSSES = 3

NOT_REACHED = "The batch's budget ran out before this task began."
CUT_SHORT = "The batch's budget ran out before this task was finished."

Finished = tuple[int, TreeOfThoughtsResult]


class Dispatcher:
    """Each search gets a part of the slots, up to its `max_workers`: one when tasks are many, more when they are few.

    One with a limit of `seconds` always gets all its workers, since waiting would cost it results.
    """

    def __init__(
        self,
        settings: Settings,
        jobs: Iterable[Job],
        runner: Runner,
        slots: int,
        loans: Loans,
        on_spend: Callable[[Spend], None],
    ) -> None:
        self._settings, self._runner, self._slots, self._loans = settings, runner, slots, loans
        self._unread, self._on_spend = self._read(jobs), on_spend
        self._waiting: deque[Job] = deque()
        self._running: dict[Running, Job] = {}
        self._done: queue.SimpleQueue[Running] = queue.SimpleQueue()
        self._fault: Exception | None = None
        """Raised once the work that is being paid for has come in."""

    def run(self) -> Generator[Finished, None, None]:
        try:
            self._start()
            while self._has_work:
                with suppress(queue.Empty):
                    future = self._done.get(timeout=0.05)  # On Windows an untimed wait ignores Ctrl-C.
                    if finished := self._collect(future):
                        yield finished
                self._start()
        finally:
            try:
                self._runner.stop(self._running)
            finally:  # Even after a second Ctrl-C.
                for future, job in self._running.items():
                    self._loans.settle(job, outcome := future.result() if _has_result(future) else None)
                    self._account(job, outcome)
        if self._fault is None:
            for job in self._running.values():  # Out of time.
                yield job.index, self._unfinished(job, CUT_SHORT)
            while left := self._next():
                yield left.index, self._unfinished(left, CUT_SHORT if left.losses else NOT_REACHED)
        if self._fault:
            raise self._fault

    @property
    def _has_work(self) -> bool:
        if self._loans.is_late and self._done.empty():
            return False
        # With none running, a job may still be waiting for what other users of a shared budget hold.
        return bool(self._running or (self._waiting and not self._loans.is_empty and not self._fault))

    def _read(self, jobs: Iterable[Job]) -> Iterator[Job]:
        try:
            yield from jobs
        except Exception as error:
            self._fault = error

    def _next(self) -> Job | None:
        return self._waiting.popleft() if self._waiting else next(self._unread, None)

    def _start(self) -> None:
        """A search with one worker always has a request in flight, so many narrow ones fill the slots best."""
        if self._done.empty():
            self._runner.check()
        widest = min(self._settings.max_workers, self._slots)
        narrowest = 1 if self._settings.limits.seconds is None else widest  # Against a clock, width is results.
        places = min(self._slots // narrowest, self._runner.places() or self._slots)
        free = self._slots - sum(job.workers for job in self._running.values())
        room = 0 if self._loans.is_empty or self._fault else min(places - len(self._running), free // narrowest)
        jobs: list[Job] = []
        while len(jobs) < room and (job := self._next()):
            if (loan := self._loans.lend(job, places)) is None:
                self._waiting.appendleft(job)
                break
            jobs.append(replace(job, loan=loan, deadline=self._loans.deadline))
        for job in jobs:
            job = replace(job, workers=min(widest, job.settings.max_workers, free // len(jobs)))
            try:
                future = self._runner.submit(job)
            except Exception as error:
                self._fault = TreeOfThoughtsError(f"The executor takes no more work ({described(error)}).")
                self._fault.__cause__ = error
                return
            self._running[future] = job
            future.add_done_callback(self._done.put)

    def _collect(self, future: Running) -> Finished | None:
        """None when the job is to run again."""
        self._runner.collect(future)
        job = self._running.pop(future)
        error = CancelledError("The executor cancelled it.") if future.cancelled() else future.exception()
        outcome: JobResult | None = None if error else future.result()
        self._loans.settle(job, outcome)
        job = self._account(job, outcome)
        if job.section and outcome and outcome.wasted and job.section.get("meter"):
            job.section.put({"wasted": outcome.wasted})
        if error:
            return job.index, failure(job.task, error)
        if outcome is None and job.losses + 1 >= MAX_LOSSES:
            return job.index, empty_result(job.task, "error", f"{MAX_LOSSES} workers died while they had this task.")
        if outcome is None:
            self._waiting.appendleft(replace(job, losses=job.losses + 1))
        elif outcome.short_of:
            self._waiting.appendleft(replace(job, earlier=outcome))
        else:
            return job.index, outcome.result
        return None

    def _account(self, job: Job, outcome: JobResult | None) -> Job:
        """Tell what the job has spent since it was handed out, and give it as it now stands."""
        if outcome and outcome.used:
            result, used = outcome.result, outcome.used
            spent = Spend(result.llm_calls, result.cached_calls, Usage.from_dict(result.usage), result.cost_usd)
        elif job.section:
            meter = job.section.meter()
            spent, used = meter.total, meter.used
        else:
            return job
        self._loans.claim.note(paid := _since(job.spent, spent))
        self._on_spend(paid)
        return replace(job, before=used, spent=spent)

    def _unfinished(self, job: Job, otherwise: str) -> TreeOfThoughtsResult:
        if job.earlier and (job.used("calls") or job.earlier.result.root.children):
            return replace(job.earlier.result, stop_reason="budget", error=CUT_SHORT)
        return empty_result(job.task, "budget", otherwise)


def _has_result(future: Running) -> bool:
    return future.done() and not future.cancelled() and not future.exception()


def _since(before: Spend, now: Spend) -> Spend:
    then = before.to_dict()
    return Spend.from_dict({name: count and max(0, count - (then[name] or 0)) for name, count in now.to_dict().items()})
