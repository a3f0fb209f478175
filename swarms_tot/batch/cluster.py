"""Runs the jobs of a batch on Dask."""

import json
import pickle
import threading
import time
import uuid
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from types import ModuleType
from typing import Any

from swarms_tot.batch.checkpoint import Section
from swarms_tot.batch.job import Job, JobResult, run_until
from swarms_tot.batch.runners import Runner, Running, check_sendable
from swarms_tot.engine import Settings
from swarms_tot.errors import SettingsError, TreeOfThoughtsError, needs_extra
from swarms_tot.storage.store import MemoryStore
from swarms_tot.text import one_line

with needs_extra("dask"):
    import cloudpickle
    import distributed

CONNECT_SECONDS = 10
RECOUNT_SECONDS = 1.0
LAST_REPORT_SECONDS = 1.0
"""How long a batch that stops still listens to its workers."""


def connect(address: str) -> Any:
    """A client of the scheduler at this address."""
    try:
        return distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SettingsError(
            f"No Dask scheduler answers at {one_line(address, 80)} ({one_line(str(error), 100)}). "
            "Give the address that `dask scheduler` printed."
        ) from None


@contextmanager
def send_by_value(modules: Collection[ModuleType]) -> Iterator[None]:
    """Send these modules' functions as code, so that the workers need no copy of their files."""
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


class DaskRunner(Runner):
    def __init__(self, settings: Settings, executor: Any) -> None:
        check_sendable(settings, cloudpickle.dumps)
        self._executor = executor.get_executor() if isinstance(executor, distributed.Client) else executor
        self._client = self._executor._client
        self._threads, self._counted = 0, -RECOUNT_SECONDS
        self._keys: dict[Running, str] = {}
        self._claims: set[str] = set()
        self._topic = f"swarms-tot-{uuid.uuid4().hex}"
        self._sections: dict[str, Section] = {}
        self._writing = threading.Lock()
        self._listens = False

    def places(self) -> int:
        """Workers come and go. With none, one job waits for the first."""
        if time.monotonic() - self._counted >= RECOUNT_SECONDS:
            with suppress(Exception):  # If the scheduler is gone, `check` says so.
                self._threads, self._counted = sum(self._client.nthreads().values()), time.monotonic()
        return max(1, self._threads)

    def check(self) -> None:
        if self._client.status != "running":
            raise TreeOfThoughtsError("The connection to the Dask scheduler is lost. Check the cluster, and run again.")

    def submit(self, job: Job) -> Running:
        key, kept = f"search-{uuid.uuid4().hex}", None
        if job.section:
            if not self._listens:
                self._client.subscribe_topic(self._topic, lambda event: self._keep(*event[1]))
                self._listens = True
            self._sections[key] = job.section
            with closing(job.section):
                kept = job.section.read_all()
        if job.loan or job.section:
            self._claims.add(key)
        # As bytes, since Dask would look through anything else for work of its own.
        sent = cloudpickle.dumps((replace(job, section=None), kept, self._topic))
        future: Running = self._executor.submit(_run, sent, key=key)
        self._keys[future] = key
        return future

    def collect(self, future: Running) -> None:
        key = self._keys.pop(future)
        with self._writing:
            section = self._sections.pop(key, None)
        outcome = None if future.cancelled() or future.exception() else future.result()
        if section and outcome and outcome.progress:  # It may have overtaken the last reports.
            section.put(outcome.progress.read_all())
        self._forget(key)

    def stop(self, running: Collection[Running]) -> None:
        with suppress(Exception):
            self.check()  # With no scheduler, the work has stopped already.
            for future in running:
                future.cancel()
            if running and self._listens:
                time.sleep(LAST_REPORT_SECONDS)
            for key in list(self._claims):
                self._forget(key)
            if self._listens:
                self._client.unsubscribe_topic(self._topic)
        with self._writing:
            self._sections.clear()

    def _keep(self, key: str, entries: str) -> None:
        with self._writing:
            if section := self._sections.get(key):
                section.put(json.loads(entries))

    def _forget(self, key: str) -> None:
        if key in self._claims:
            self._claims.remove(key)
            with suppress(Exception):  # If the scheduler is gone, `check` says so.
                distributed.Event(key, self._client).clear()


class _Reported(MemoryStore):
    """A worker may not share the batch's disk, so it reports each write by way of the scheduler."""

    def __init__(self, kept: Mapping[str, Any], worker: Any, topic: str, key: str) -> None:
        super().__init__()
        super().put(kept)
        self._worker, self._topic, self._key = worker, topic, key

    def put(self, entries: Mapping[str, Any]) -> None:
        super().put(entries)
        self._worker.log_event(self._topic, [self._key, json.dumps(entries)])


def _run(sent: bytes) -> JobResult | None:
    worker, (job, kept, topic) = distributed.get_worker(), pickle.loads(sent)
    key = worker.get_current_task()
    if job.loan or kept is not None:
        # Dask runs a dead worker's job again, which would spend one loan twice and ignore what was reported.
        claim = distributed.Event(key, distributed.get_client())
        if claim.is_set():
            return None
        claim.set()

    def stopped() -> bool:
        """Also true once the batch's own process has died."""
        state = worker.state.tasks.get(key)
        return state is None or state.state == "cancelled"

    journal = None if kept is None else _Reported(kept, worker, topic, str(key))
    outcome = run_until(stopped, job, journal)
    return replace(outcome, progress=MemoryStore(journal)) if outcome and journal else outcome
