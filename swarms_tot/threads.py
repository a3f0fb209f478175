"""Bridges between blocking code and the event loop."""

import asyncio
import contextlib
import contextvars
import os
import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, wait
from typing import Any, TypeVar

T = TypeVar("T")

IDLE_SECONDS = 2.0
PATIENCE_SECONDS = 0.002
BUSY_DISCOUNT = 0.8


class _Pool:
    """Daemon threads, as many as are busy.

    The standard pool is joined at exit and has a fixed size, so one call that hangs would hold up
    a budget's deadline, Ctrl-C and other searches.
    """

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._jobs: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._idle = threading.Semaphore(0)

    def submit(self, function: Callable[..., T], *args: Any) -> Future[T]:
        future: Future[T] = Future()
        context = contextvars.copy_context()

        def job() -> None:
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(context.run(function, *args))
                except StopIteration as error:  # An asyncio future refuses to carry it.
                    future.set_exception(RuntimeError(f"raised {error!r}"))
                except BaseException as error:
                    future.set_exception(error)

        self._jobs.put(job)
        if not self._idle.acquire(blocking=False):
            threading.Thread(target=self._work, name="swarms-tot", daemon=True).start()
        return future

    def _work(self) -> None:
        while True:
            try:
                self._jobs.get(timeout=IDLE_SECONDS)()
                self._idle.release()
            except queue.Empty:
                if self._idle.acquire(blocking=False):
                    return


_pool = _Pool()
_alone: set[asyncio.Task[Any]] = set()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.reset)


class CallQueue:
    """Makes blocking calls on a thread, one at a time and in the order given. None can be cancelled."""

    def __init__(self) -> None:
        self._calls: deque[tuple[Future[Any], Callable[..., Any], tuple[Any, ...]]] = deque()
        self._lock = threading.Lock()
        self._since: tuple[float, float] | None = None

    def submit(self, function: Callable[..., T], *args: Any) -> Future[T]:
        future: Future[T] = Future()
        future.set_running_or_notify_cancel()
        with self._lock:
            self._calls.append((future, function, args))
            if self._since is None:
                self._since = _clocks()
                _pool.submit(self._work)
        return future

    def held_up_for(self) -> float:
        """The seconds that the present call has taken.

        Those in which this process computed count for little: the call may only have waited for Python's own lock.
        """
        if (since := self._since) is None:
            return 0
        passed, computed = (now - then for now, then in zip(_clocks(), since, strict=True))
        return passed - BUSY_DISCOUNT * min(computed, passed)

    def _work(self) -> None:
        while True:
            with self._lock:
                self._since = _clocks() if self._calls else None
                if not self._calls:
                    return
                future, function, args = self._calls.popleft()
            try:
                future.set_result(function(*args))
            except Exception as error:
                future.set_exception(error)


def _clocks() -> tuple[float, float]:
    return time.monotonic(), time.process_time()


async def in_thread(function: Callable[..., T], *args: Any) -> T:
    """Await a blocking call. If this is cancelled, the call is left to end by itself."""
    return await asyncio.wrap_future(_pool.submit(function, *args))


async def in_thread_briefly(function: Callable[..., T], *args: Any) -> T:
    """`in_thread` for a call that should end at once. Standing still for it is cheaper than a turn of the loop."""
    future = _pool.submit(function, *args)
    try:
        future.exception(PATIENCE_SECONDS)
    except TimeoutError:
        return await asyncio.wrap_future(future)
    return future.result()


def has_loop_to_itself() -> bool:
    """Whether `run_sync` made the running loop for this very task, so that blocking it holds up nobody else."""
    return asyncio.current_task() in _alone


def run_sync(coroutine: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine on a loop of its own and wait for it, even inside a running loop.

    Ctrl-C cancels the coroutine and lets it tidy up before `KeyboardInterrupt` is raised.
    """
    loop = asyncio.new_event_loop()
    task = loop.create_task(coroutine)
    _alone.add(task)
    task.add_done_callback(_alone.discard)

    def run() -> None:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(asyncio.wait([task]))

    # Signals reach only the main thread, so off it Ctrl-C cannot strike in the middle of the search.
    ended = threading.Event()
    task.add_done_callback(lambda _: ended.set())
    closed = _pool.submit(run)
    try:
        while not ended.wait(0.2) and not closed.done():  # On Windows an untimed wait ignores Ctrl-C.
            pass
    except BaseException:
        with contextlib.suppress(RuntimeError):  # The loop has just closed.
            loop.call_soon_threadsafe(task.cancel)
        ended.wait(5)
        raise
    # Closing a loop waits for what the user's code has sent to `asyncio.to_thread`, which may never end.
    if task.done() and not task.cancelled():
        wait([closed], timeout=0.02)
    else:
        closed.result()  # A `KeyboardInterrupt` from the user's code stops the loop itself.
    return task.result()
