"""Runs the jobs of a batch on Dask."""

import pickle
import time
import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from types import ModuleType
from typing import Any

from swarms_tot.batch.job import Job, JobResult, run_until
from swarms_tot.batch.runners import Runner, Running, check_sendable
from swarms_tot.engine import Settings
from swarms_tot.errors import SettingsError, TreeOfThoughtsError, needs_extra
from swarms_tot.text import one_line

with needs_extra("dask"):
    import cloudpickle
    import distributed

CONNECT_SECONDS = 10
RECOUNT_SECONDS = 1.0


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
        self._settings = cloudpickle.dumps(settings)
        self._executor = executor.get_executor() if isinstance(executor, distributed.Client) else executor
        self._client = self._executor._client
        self._threads, self._counted = 0, -RECOUNT_SECONDS
        self._claims: dict[Running, str] = {}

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
        self._forget([future for future in self._claims if future.done()])
        key = f"search-{uuid.uuid4().hex}"
        # As bytes, since Dask would look through anything else for work of its own.
        future: Running = self._executor.submit(_run, self._settings, pickle.dumps(job), key=key)
        if job.loan:
            self._claims[future] = key
        return future

    def stop(self, running: Collection[Running]) -> None:
        with suppress(Exception):
            self.check()  # With no scheduler, the work has stopped already.
            for future in running:
                future.cancel()
            self._forget(list(self._claims))

    def _forget(self, futures: list[Running]) -> None:
        for future in futures:
            distributed.Event(self._claims.pop(future), self._client).clear()


def _run(settings: bytes, sent: bytes) -> JobResult | None:
    worker, job = distributed.get_worker(), pickle.loads(sent)
    key = worker.get_current_task()
    if job.loan:
        # Dask runs a dead worker's job again, which would spend one loan twice.
        claim = distributed.Event(key, distributed.get_client())
        if claim.is_set():
            return None
        claim.set()

    def stopped() -> bool:
        """Also true once the batch's own process has died."""
        state = worker.state.tasks.get(key)
        return state is None or state.state == "cancelled"

    return run_until(stopped, pickle.loads(settings), job)
