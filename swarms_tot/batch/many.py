"""Sets up a batch: checks its arguments, chooses where it runs, and makes a job of each task."""

import copy
import os
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Mapping
from concurrent.futures import Executor
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from types import ModuleType
from typing import Any

from swarms_tot import legacy
from swarms_tot.batch.checkpoint import BatchCheckpoint
from swarms_tot.batch.dispatcher import Dispatcher, Finished
from swarms_tot.batch.fingerprint import Fingerprint, fingerprint_of, for_checkpoints
from swarms_tot.batch.job import Job
from swarms_tot.batch.loans import Loans
from swarms_tot.batch.reading import Row
from swarms_tot.batch.runners import ExecutorRunner, LoopRunner, Runner
from swarms_tot.batch.scratch import COPIES, copies_before, scratch_database
from swarms_tot.engine import Settings, asking_for_row
from swarms_tot.errors import SettingsError, check_count
from swarms_tot.storage.store import digest
from swarms_tot.tree import Budget, SharedBudget, Spend
from swarms_tot.tree.shared import BudgetLoan

DEFAULT_IN_FLIGHT = 32
MAX_IN_FLIGHT = 10_000
MAX_FINGERPRINTS = 256


@dataclass(frozen=True)
class Entry:
    """One search that a batch is to make."""

    task: str
    label: str = ""
    """Names it in an output and a checkpoint, from run to run."""
    settings: Settings | None = None
    """In place of the batch's. Entries may share the object, which saves working out its fingerprint again."""
    row: Row | None = None
    """For its line of the output, and for the functions that ask for it."""
    also: Mapping[str, str] = field(default_factory=dict)
    """More for its fingerprint."""


def search_many(
    settings: Settings,
    tasks: Iterable[str],
    *,
    executor: Executor | None = None,
    max_in_flight: int = DEFAULT_IN_FLIGHT,
    budget: Budget | SharedBudget | None = None,
    claim: BudgetLoan | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    on_spend: Callable[[Spend], None] = lambda spend: None,
) -> Generator[Finished, None, None]:
    """As `TreeOfThoughts.search_many`. Bad arguments raise at once, before the first result is asked for.

    `claim` is on the agent's shared budgets, in place of `budget` if that is one. `on_spend` is given all that this run
    spends, in parts, however it ends.
    """
    if isinstance(tasks, str | bytes) or not isinstance(tasks, Iterable):
        raise SettingsError("tasks must be a list, or another iterable, of strings. For one task, use search().")
    settings.check_checkpoint(checkpoint)
    batch = Batch(settings, executor, max_in_flight, budget, claim)

    def results() -> Generator[Finished, None, None]:
        if checkpoint is None:
            yield from batch.run(map(Entry, tasks), None, on_spend)
        else:
            with BatchCheckpoint.open(checkpoint) as opened, closing(_labelled(tasks)) as entries:
                yield from batch.run(entries, opened, on_spend)

    return results()


def _labelled(tasks: Iterable[str]) -> Generator[Entry, None, None]:
    """By text and not by place, so that tasks can be added and removed."""
    with closing(scratch_database(COPIES)) as seen:
        for task in tasks:
            name = digest(task)
            yield Entry(task, f"{name}-{copies_before(seen, name)}")


class Batch:
    """Where searches run, and the limits that they share. It is run once, and bad arguments raise when it is built.

    `settings` serve the entries that have none, and say how many requests each search may have in flight.
    """

    def __init__(
        self,
        settings: Settings,
        executor: Executor | None,
        max_in_flight: int,
        budget: Budget | SharedBudget | None,
        claim: BudgetLoan | None = None,
    ) -> None:
        check_count("max_in_flight", max_in_flight, MAX_IN_FLIGHT)
        if not isinstance(budget, Budget | SharedBudget | None):
            raise SettingsError(f"budget must be a Budget, such as Budget(usd=5), not a {type(budget).__name__}.")
        self._budget, self._claim = budget if isinstance(budget, Budget) else Budget(), claim or BudgetLoan([budget])
        settings.check_totals(self._budget, *(one.limits for one in self._claim.budgets))
        self.settings, self._slots = settings, max_in_flight
        self._runner = _runner(settings, executor)
        self._fingerprints: dict[int, tuple[Settings, Fingerprint, list[str]]] = {}

    def fingerprint(self, entry: Entry) -> Fingerprint:
        _, fingerprint, asking = self._known(entry)
        row = {"row": digest(entry.row.without_answers)[:8]} if entry.row and asking else {}
        return {**fingerprint, **entry.also, **row}

    def _known(self, entry: Entry) -> tuple[Settings, Fingerprint, list[str]]:
        """Its settings, their fingerprint, and those of them that ask for the row."""
        settings = entry.settings or self.settings
        if id(settings) not in self._fingerprints:
            if len(self._fingerprints) >= MAX_FINGERPRINTS:
                self._fingerprints.clear()
            # The settings are held, so that their id stays their own.
            self._fingerprints[id(settings)] = settings, fingerprint_of(settings), asking_for_row(settings)
        return self._fingerprints[id(settings)]

    def run(
        self, entries: Iterable[Entry], checkpoint: BatchCheckpoint | None, on_spend: Callable[[Spend], None]
    ) -> Generator[Finished, None, None]:
        jobs = (self._job(index, entry, checkpoint) for index, entry in enumerate(entries))
        with self._claim, closing(Loans(self._budget, self._claim)) as loans:
            yield from Dispatcher(self.settings, jobs, self._runner, self._slots, loans, on_spend).run()

    def _job(self, index: int, entry: Entry, checkpoint: BatchCheckpoint | None) -> Job:
        settings, _, asking = self._known(entry)
        if entry.row and asking:  # The answers are taken out here, so they never reach a search or a worker.
            row = copy.deepcopy(entry.row.without_answers)
            settings = settings.model_copy(update={name: partial(getattr(settings, name), row=row) for name in asking})
        job = Job(index, entry.task, settings)
        if checkpoint is None:
            return job
        mark = for_checkpoints(self.fingerprint(entry))
        marks = [mark, *(legacy.fingerprints(mark, settings.tool_rounds) if settings.tools else ())]
        section, *older = (checkpoint.section(entry.label, entry.task, one) for one in marks)
        section = next((one for one in older if one.get("meter")), section)
        meter = section.meter()
        return replace(job, section=section, before=meter.used, spent=meter.total, wasted=section.get("wasted") or {})


@contextmanager
def connected(address: str, modules: Collection[ModuleType]) -> Iterator[Any]:
    """A client of the Dask scheduler at this address. Its workers need no copy of these modules."""
    from swarms_tot.batch.cluster import connect, send_by_value

    with connect(address) as client, send_by_value(modules):
        yield client


def _runner(settings: Settings, executor: Executor | None) -> Runner:
    if executor is None:
        return LoopRunner()
    if not hasattr(executor, "submit"):
        raise SettingsError(
            f"executor must be a concurrent.futures executor or a Dask client, not a {type(executor).__name__}."
        )
    if any(kind.__module__.startswith("distributed.") for kind in type(executor).__mro__):
        from swarms_tot.batch.cluster import DaskRunner

        return DaskRunner(settings, executor)
    return ExecutorRunner(settings, executor)
