"""The worker pool of one search: runs calls side by side, and the user's functions off the event loop."""

import asyncio
import inspect
import math
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Sequence
from time import perf_counter
from typing import Any, TypeVar

from swarms_tot.errors import CallbackError, raised
from swarms_tot.threads import has_loop_to_itself, in_thread, in_thread_briefly

T = TypeVar("T")
R = TypeVar("R")

QUICK_SECONDS = 0.0005
PAUSE_SECONDS = 0.1
"""The garbage collector may hold up a quick function for this long."""
TRUSTED = 32
BREATH_SECONDS = 0.005
OVERRAN = "took longer than check_timeout"


class OverrunError(CallbackError):
    """A function did not end within `check_timeout`. Its caller fails the one step, and the search goes on."""


class Cancellable(ABC):
    """A blocking function that can also be awaited, and then stops its work when the search stops."""

    @abstractmethod
    async def acall(self, task: str, answer: Any, /) -> Any: ...


class Workers:
    """A hop to a thread costs more than most rules do, so once every one of `watched` has proved quick,
    they are called in place: one after another, and on the loop's own thread if nothing else runs there.
    Each quick call earns a function credit, and a slow one costs it much more.

    Args:
        timeout: `check_timeout`, for the callers to which it applies.
    """

    def __init__(self, limit: int, watched: Iterable[str] = (), timeout: float | None = None) -> None:
        self.limit, self.slots, self.timeout = limit, asyncio.Semaphore(limit), timeout
        self._credit: dict[str, float] = dict.fromkeys(watched if timeout is None else (), 0)
        self._may_block = has_loop_to_itself()
        self.in_place = False
        self._next_breath = 0.0

    async def each(self, job: Callable[[T], Coroutine[Any, Any, R]], items: Sequence[T]) -> list[R]:
        """Run a job on every item, and give the results in the items' order. If one raises, the rest are cancelled."""
        done, waiting = list[R](), iter(items)
        if len(items) == 1 or self.in_place:
            for item in waiting:
                done.append(await job(item))
                if not self.in_place:
                    break
        if tasks := [asyncio.create_task(job(item)) for item in waiting]:
            try:
                done += await asyncio.gather(*tasks)
            finally:
                if running := [task for task in tasks if task.cancel()]:
                    await asyncio.gather(*running, return_exceptions=True)
        return done

    async def call(self, name: str, function: Callable[..., Any], *args: Any, timeout: float | None = None) -> Any:
        """Call a function of the user's, sync or async.

        At the timeout `OverrunError` is raised. A thread is then left to itself, and its slot is freed.
        """
        if not (self.in_place and name in self._credit):
            return await self._call_aside(name, function, args, timeout)
        began = perf_counter()
        try:
            if self._may_block:
                value = function(*args)
                value = await value if hasattr(value, "__await__") else value
                seconds = perf_counter() - began
            else:
                value, seconds = await _off_loop(function, args, in_thread_briefly)
        except (Exception, SystemExit) as error:
            if not (isinstance(error, RuntimeError) and "event loop" in str(error)):
                raise raised(name, error) from error
            self._note(name, math.inf)  # It runs a loop of its own, which takes a thread.
            return await self._call_aside(name, function, args, timeout)
        if seconds >= QUICK_SECONDS or self._credit[name] < 2 * TRUSTED:
            self._note(name, seconds)
        if began + seconds > self._next_breath:  # Let cancellation and the loop's other work in.
            await asyncio.sleep(0)
            self._next_breath = perf_counter() + BREATH_SECONDS
        return value

    async def _call_aside(
        self, name: str, function: Callable[..., Any], args: tuple[Any, ...], timeout: float | None
    ) -> Any:
        clock = None
        try:
            async with self.slots, asyncio.timeout(timeout) as clock:
                value, seconds = await _off_loop(
                    function.acall if isinstance(function, Cancellable) else function, args
                )
        except (Exception, SystemExit) as error:  # Checking a model's code may run its `exit()`.
            if clock and clock.expired():
                raise OverrunError(f"{name} {OVERRAN} ({timeout:g} s).") from None
            raise raised(name, error) from error
        if name in self._credit:
            self._note(name, seconds)
        return value

    def _note(self, name: str, seconds: float) -> None:
        credit = self._credit[name]
        if seconds < QUICK_SECONDS:
            self._credit[name] = min(credit + 1, 2 * TRUSTED)
        else:
            blocked = max(0, seconds - PAUSE_SECONDS) / QUICK_SECONDS
            self._credit[name] = credit - TRUSTED / 2 - blocked
        self.in_place = min(self._credit.values()) >= TRUSTED


async def _off_loop(
    function: Callable[..., Any], args: tuple[Any, ...], hop: Callable[..., Awaitable[Any]] = in_thread
) -> tuple[Any, float]:
    """The function's value and the time that it took, not counting any wait for a thread."""

    def timed() -> tuple[Any, float]:
        began = perf_counter()
        return function(*args), perf_counter() - began

    value, seconds = timed() if inspect.iscoroutinefunction(function) else await hop(timed)
    if isinstance(value, Awaitable):
        began = perf_counter()
        value = await value
        seconds += perf_counter() - began
    return value, seconds
