"""Where the jobs of a batch run: on an event loop in this process, or on the user's executor."""

import asyncio
import multiprocessing
import os
import pickle
import tempfile
import threading
import time
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from concurrent.futures import Executor, Future, ProcessPoolExecutor, wait
from contextlib import AbstractContextManager, suppress
from functools import cache
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

from swarms_tot.batch.job import POLL_SECONDS, Job, JobResult, run, run_until
from swarms_tot.engine import Settings
from swarms_tot.errors import SettingsError
from swarms_tot.models.runner import is_agent
from swarms_tot.text import one_line

STOP_SECONDS = 5
"""How long a batch that stops waits for its searches to do so."""

Running = Future[JobResult | None]
"""None stands for work that was lost."""


class Runner(ABC):
    def places(self) -> int | None:
        """How many jobs can run at once, if that is known."""
        return None

    def check(self) -> None:  # noqa: B027 - optional
        """Raise if the jobs that are running will never come back."""

    def collect(self, future: Running) -> None:  # noqa: B027 - optional
        """The job has ended. Once this returns, its checkpoint is written no more."""

    @abstractmethod
    def submit(self, job: Job) -> Running: ...

    @abstractmethod
    def stop(self, running: Collection[Running]) -> None: ...


class LoopRunner(Runner):
    """One loop for all the searches, on a thread of its own, so that they go on while the caller handles a result."""

    def __init__(self) -> None:
        self._loop: asyncio.AbstractEventLoop | None = None
        self._thread = threading.Thread(target=self._serve, name="swarms-tot-batch", daemon=True)
        self._stopping = asyncio.Event()

    def submit(self, job: Job) -> Running:
        if self._loop is None:
            self._loop = asyncio.new_event_loop()
            self._thread.start()
        return asyncio.run_coroutine_threadsafe(run(job), self._loop)

    def stop(self, running: Collection[Running]) -> None:
        if self._loop is not None:
            self._loop.call_soon_threadsafe(self._stopping.set)
            self._thread.join(STOP_SECONDS)

    def _serve(self) -> None:
        loop = self._loop
        assert loop
        with asyncio.Runner(loop_factory=lambda: loop) as runner:  # Leaving it cancels the searches.
            while not self._stopping.is_set():
                with suppress(SystemExit, KeyboardInterrupt):  # From the user's code. It fails only its own task.
                    runner.run(self._stopping.wait())


class ExecutorRunner(Runner):
    def __init__(self, settings: Settings, executor: Executor) -> None:
        if isinstance(executor, ProcessPoolExecutor):
            check_sendable(settings, pickle.dumps)
        self._executor = executor
        # A file is the one signal that reaches threads and processes, however they were started.
        self._stop_file = Path(tempfile.gettempdir(), f"swarms-tot-stop-{uuid.uuid4().hex}")

    def places(self) -> int | None:
        return getattr(self._executor, "_max_workers", None)

    def submit(self, job: Job) -> Running:
        return self._executor.submit(_run_for, os.getpid(), self._stop_file, job)

    def stop(self, running: Collection[Running]) -> None:
        if begun := [future for future in running if not future.cancel()]:
            self._stop_file.touch()
            if not wait(begun, STOP_SECONDS).not_done:
                self._stop_file.unlink()


def _run_for(owner: int, stop_file: Path, job: Job) -> JobResult | None:
    parent = multiprocessing.parent_process()
    if parent is None or parent.pid != owner:
        return run_until(stop_file.exists, job)
    with _ending_with(parent):
        return run_until(lambda: _is_gone(parent) or stop_file.exists(), job)


@cache
def _ending_with(parent: BaseProcess) -> AbstractContextManager[Any]:
    """End this worker when its pool is gone, or it would wait for work for ever. A job holds the lock, to tidy up."""
    busy = threading.Lock()

    def watch() -> None:
        while not _is_gone(parent):
            time.sleep(POLL_SECONDS)
        busy.acquire(timeout=STOP_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, name="swarms-tot-parent", daemon=True).start()
    return busy


def _is_gone(parent: BaseProcess) -> bool:
    # Forked siblings hold open the pipe by which `is_alive` tells.
    return os.getppid() != parent.pid if multiprocessing.get_start_method(True) == "fork" else not parent.is_alive()


def check_sendable(settings: Settings, dumps: Callable[[Any], bytes]) -> None:
    for name, value in settings:
        if is_agent(value):
            raise SettingsError(
                f"{name} is a swarms Agent, which cannot be sent to another process. "
                "Give that role a model's name or a ModelSpec, or run the batch with no executor."
            )
        try:
            dumps(value)
        except Exception as error:
            raise SettingsError(
                f"{name} cannot be sent to another process ({one_line(str(error), 100)}). "
                "Use a function or class from the top level of a module, or run the batch with no executor."
            ) from None
