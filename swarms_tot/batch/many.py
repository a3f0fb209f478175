"""Hands out tasks, each with its part of the requests in flight and of the budget, and gathers the results."""

import os
import queue
import sqlite3
from collections import deque
from collections.abc import Callable, Collection, Generator, Iterable, Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from types import ModuleType
from typing import Any

from swarms_tot.batch.binding import asking_for_row, with_row
from swarms_tot.batch.job import Entry, Job, JobResult, empty_result, failure
from swarms_tot.batch.purse import Purse
from swarms_tot.batch.recipe import Recipe, for_checkpoints, recipe_of
from swarms_tot.batch.runners import ExecutorRunner, LoopRunner, Runner, Running
from swarms_tot.batch.shelf import Shelf
from swarms_tot.engine import Settings, digest
from swarms_tot.errors import SettingsError, TreeOfThoughtsError
from swarms_tot.result import TreeOfThoughtsResult
from swarms_tot.tree import Budget, Spend, Usage

DEFAULT_IN_FLIGHT = 32
MAX_IN_FLIGHT = 10_000
MAX_LOSSES = 3
MAX_RECIPES = 256

NOT_REACHED = "The batch's budget ran out before this task began."
CUT_SHORT = "The batch's budget ran out before this task was finished."

Finished = tuple[int, TreeOfThoughtsResult]


def search_many(
    settings: Settings,
    tasks: Iterable[str],
    *,
    executor: Executor | None = None,
    max_in_flight: int = DEFAULT_IN_FLIGHT,
    budget: Budget | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    on_spend: Callable[[Spend], None] = lambda spend: None,
) -> Generator[Finished, None, None]:
    """Search each task, and yield `(index, result)` as each finishes. Closing the iterator stops the work.

    A task that fails has `stop_reason="error"`. One that the batch's budget cut short or never reached has
    `stop_reason="budget"`. Either way `result.error` says why, and it is None for every other task.

    Args:
        tasks: Read only as places come free.
        executor: Any `concurrent.futures` executor, or a Dask client. With none, all runs in this process.
        max_in_flight: The most model requests at once, and the most searches, over the whole batch.
        budget: For the whole batch. `settings.budget` still limits each search.
        checkpoint: Every search keeps its progress in this file, and resumes from it.
        on_spend: Is given all that this run spends, in parts, however it ends.
    """
    if isinstance(tasks, str | bytes) or not isinstance(tasks, Iterable):
        raise SettingsError("tasks must be a list, or another iterable, of strings. For one task, use search().")
    if not isinstance(checkpoint, str | os.PathLike | None):
        raise SettingsError(f"checkpoint must be the path of a file, not a {type(checkpoint).__name__}.")
    if checkpoint and settings.cache and os.path.realpath(checkpoint) == os.path.realpath(settings.cache):
        raise SettingsError("checkpoint and cache must be two different files.")
    batch = Batch(settings, executor, max_in_flight, budget)

    def results() -> Generator[Finished, None, None]:
        with ExitStack() as stack:
            if checkpoint is None:
                yield from batch.run(map(Entry, tasks), None, on_spend)
            else:
                shelf = stack.enter_context(Shelf.open(checkpoint))
                yield from batch.run(stack.enter_context(closing(_labelled(tasks))), shelf, on_spend)

    return results()


def _labelled(tasks: Iterable[str]) -> Generator[Entry, None, None]:
    """By text and not by place, so that tasks can be added and removed. Copies are counted on disk."""
    with closing(sqlite3.connect("", check_same_thread=False)) as seen:
        seen.execute("CREATE TABLE copies (name TEXT PRIMARY KEY, count INTEGER)")
        for task in tasks:
            name = digest(task)
            (count,) = seen.execute("SELECT count FROM copies WHERE name = ?", [name]).fetchone() or (0,)
            seen.execute("INSERT OR REPLACE INTO copies VALUES (?, ?)", (name, count + 1))
            yield Entry(task, f"{name}-{count}")


class Batch:
    """Where searches run, and the limits that they share. It is run once, and bad arguments raise when it is built.

    `settings` serve the entries that have none, and say how many requests each search may have in flight.
    """

    def __init__(
        self, settings: Settings, executor: Executor | None, max_in_flight: int, budget: Budget | None
    ) -> None:
        if (
            isinstance(max_in_flight, bool)
            or not isinstance(max_in_flight, int)
            or not 1 <= max_in_flight <= MAX_IN_FLIGHT
        ):
            raise SettingsError(
                f"max_in_flight must be a whole number from 1 to {MAX_IN_FLIGHT:,}; got {max_in_flight!r}."
            )
        if not isinstance(budget, Budget | None):
            raise SettingsError(f"budget must be a Budget, such as Budget(usd=5), not a {type(budget).__name__}.")
        if budget and budget.usd is not None:
            settings.replace(budget=budget)  # Raises if a price is unknown.
        self._settings, self._slots, self._budget = settings, max_in_flight, budget or Budget()
        self._runner = _runner(settings, executor)
        self._recipes: dict[int, tuple[Settings, Recipe, list[str]]] = {}

    def recipe(self, entry: Entry) -> Recipe:
        _, recipe, asking = self._known(entry)
        row = {"row": digest(entry.row.without_answers)[:8]} if entry.row and asking else {}
        return {**recipe, **entry.also, **row}

    def _known(self, entry: Entry) -> tuple[Settings, Recipe, list[str]]:
        """Its settings, their recipe, and those of them that ask for the row."""
        settings = entry.settings or self._settings
        if id(settings) not in self._recipes:
            if len(self._recipes) >= MAX_RECIPES:
                self._recipes.clear()
            # The settings are held, so that their id stays their own.
            self._recipes[id(settings)] = settings, recipe_of(settings), asking_for_row(settings)
        return self._recipes[id(settings)]

    def run(
        self, entries: Iterable[Entry], shelf: Shelf | None, on_spend: Callable[[Spend], None]
    ) -> Generator[Finished, None, None]:
        jobs = (self._job(index, entry, shelf) for index, entry in enumerate(entries))
        return _Dealer(self._settings, jobs, self._runner, self._slots, on_spend).run(self._budget)

    def _job(self, index: int, entry: Entry, shelf: Shelf | None) -> Job:
        settings, _, asking = self._known(entry)
        job = Job(index, entry.task, with_row(settings, asking, entry.row) if entry.row and asking else settings)
        if shelf is None:
            return job
        section = shelf.section(entry.label, entry.task, for_checkpoints(self.recipe(entry)))
        meter = section.meter()
        return replace(job, section=section, before=meter.used, spent=meter.total, excused=section.get("excused") or {})


@contextmanager
def connected(address: str, modules: Collection[ModuleType]) -> Iterator[Any]:
    """A client of the Dask scheduler at this address. Its workers need no copy of these modules."""
    from swarms_tot.batch.cluster import connect, send_by_value

    with connect(address) as client, send_by_value(modules):
        yield client


def _runner(settings: Settings, executor: Executor | None) -> Runner:
    if executor is None:
        return LoopRunner()
    if any(kind.__module__.startswith("distributed.") for kind in type(executor).__mro__):
        from swarms_tot.batch.cluster import DaskRunner

        if hasattr(executor, "submit"):
            return DaskRunner(settings, executor)
    elif hasattr(executor, "submit"):
        return ExecutorRunner(settings, executor)
    raise SettingsError(
        f"executor must be a concurrent.futures executor or a Dask client, not a {type(executor).__name__}."
    )


class _Dealer:
    def __init__(
        self, settings: Settings, jobs: Iterable[Job], runner: Runner, slots: int, on_spend: Callable[[Spend], None]
    ) -> None:
        self._settings, self._runner, self._slots = settings, runner, slots
        self._unread = self._read(jobs)
        self._on_spend = on_spend
        self._waiting: deque[Job] = deque()
        self._running: dict[Running, Job] = {}
        self._done: queue.SimpleQueue[Running] = queue.SimpleQueue()
        self._fault: Exception | None = None
        """Raised once the work that is being paid for has come in."""

    def run(self, budget: Budget) -> Generator[Finished, None, None]:
        purse = Purse(budget)
        try:
            self._start(purse)
            while self._running and not (purse.is_late and self._done.empty()):
                with suppress(queue.Empty):
                    future = self._done.get(timeout=0.05)  # On Windows an untimed wait ignores Ctrl-C.
                    if finished := self._collect(future, purse):
                        yield finished
                self._start(purse)
        finally:
            self._runner.stop(self._running)
            for future, job in self._running.items():
                self._account(job, future.result() if _has_result(future) else None)
        if self._fault is None:
            for job in self._running.values():  # Out of time.
                yield job.index, self._unfinished(job, CUT_SHORT)
            while left := self._next():
                yield left.index, self._unfinished(left, CUT_SHORT if left.losses else NOT_REACHED)
        if self._fault:
            raise self._fault

    def _read(self, jobs: Iterable[Job]) -> Iterator[Job]:
        try:
            yield from jobs
        except Exception as error:
            self._fault = error

    def _next(self) -> Job | None:
        return self._waiting.popleft() if self._waiting else next(self._unread, None)

    def _start(self, purse: Purse) -> None:
        """A search with one worker always has a request in flight, so many narrow ones fill the slots best."""
        if self._done.empty():
            self._runner.check()
        widest = min(self._settings.max_workers, self._slots)
        narrowest = 1 if self._settings.limits.seconds is None else widest  # Against a clock, width is results.
        places = min(self._slots // narrowest, self._runner.places() or self._slots)
        free = self._slots - sum(job.workers for job in self._running.values())
        room = 0 if purse.is_empty or self._fault else min(places - len(self._running), free // narrowest)
        jobs: list[Job] = []
        while len(jobs) < room and (job := self._next()):
            if (loan := purse.lend(job, places)) is None:
                self._waiting.appendleft(job)
                break
            jobs.append(replace(job, loan=loan, deadline=purse.deadline))
        for job in jobs:
            job = replace(job, workers=min(widest, job.settings.max_workers, free // len(jobs)))
            try:
                future = self._runner.submit(job)
            except Exception as error:
                self._fault = TreeOfThoughtsError(f"The executor takes no more work ({type(error).__name__}: {error}).")
                self._fault.__cause__ = error
                return
            self._running[future] = job
            future.add_done_callback(self._done.put)

    def _collect(self, future: Running, purse: Purse) -> Finished | None:
        """None when the job is to run again."""
        self._runner.collect(future)
        job = self._running.pop(future)
        error = CancelledError("The executor cancelled it.") if future.cancelled() else future.exception()
        outcome: JobResult | None = None if error else future.result()
        purse.settle(job, outcome)
        job = self._account(job, outcome)
        if job.section and outcome and outcome.excused and job.section.get("meter"):
            job.section.put({"excused": outcome.excused})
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
        self._on_spend(_since(job.spent, spent))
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
