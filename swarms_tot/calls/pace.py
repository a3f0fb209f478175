"""The line in which all searches of the process wait for a model, whatever their thread or event loop."""

import asyncio
import os
import threading
import time
from collections import deque
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from contextlib import AsyncExitStack, asynccontextmanager

from swarms_tot.calls.meter import Meter
from swarms_tot.calls.throttle import Throttle
from swarms_tot.calls.wrapper import Wrapper
from swarms_tot.errors import QuotaError, RateLimitError, TransientError
from swarms_tot.models import Model, Reply, Request

MAX_PAUSE_SECONDS = 300

Turn = Future[float]
"""Gives the time at which a request may go, or `Paused`."""


class Paused(Exception):
    """The model is paused for longer than the request would wait. Nothing was sent."""


class Paced(Wrapper):
    """Has one call's requests wait in their model's line.

    Args:
        patience: Gives the longest pause that is worth waiting out.
    """

    def __init__(self, inner: Model, meter: Meter, patience: Callable[[], float]) -> None:
        super().__init__(inner)
        self._meter, self._patience, self._refusals = meter, patience, 0

    async def complete(self, request: Request) -> Reply:
        async with AsyncExitStack() as stack:
            with self._meter.waiting_for(self.model):
                await stack.enter_async_context(pace_of(self.model).turn(self._refusals, self._patience()))
            try:
                return await self.inner.complete(request)
            except RateLimitError:
                self._refusals += 1
                raise


class Pace:
    """Lets the requests to one model go, one by one, as fast as its limit allows."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._throttle = Throttle()
        self._lines: dict[int, deque[Turn]] = {}
        """By how often the call has been refused. None is empty."""
        self._patience: dict[Turn, float] = {}
        self._changed = threading.Condition()
        self._has_timer = False

    @property
    def is_paused(self) -> bool:
        return self._throttle.paused_until > time.monotonic()

    def wait(self) -> float:
        """About how many seconds the model's limit would hold up a new request."""
        with self._changed:
            now = time.monotonic()
            return max(self._throttle.paused_until - now, 0) + len(self._patience) / self._throttle.rate(now)

    @asynccontextmanager
    async def turn(self, refusals: int, patience: float) -> AsyncIterator[None]:
        """Wait, and then learn from how the request in the block ends.

        Args:
            refusals: How often this call has been refused. It goes before others, once there is room.
            patience: The longest pause to wait out, in seconds. A longer one raises `Paused`.
        """
        turn = self._join(refusals, patience)
        try:
            sent_at = turn.result() if turn.done() else await asyncio.wrap_future(turn)
            yield
        except TransientError as error:
            self._learn(error, sent_at)
            raise
        finally:
            self._leave(turn, refusals)

    def _join(self, refusals: int, patience: float) -> Turn:
        turn = Turn()
        with self._changed:
            if self._throttle.paused_until - time.monotonic() > patience:
                raise Paused
            self._lines.setdefault(refusals, deque()).append(turn)
            self._patience[turn] = patience
            if self._let_go() and not self._has_timer:
                # A thread, as any one event loop may be blocked, or may close, while the others still wait.
                threading.Thread(target=self._let_go_when_due, name="swarms-tot-pace", daemon=True).start()
                self._has_timer = True
        return turn

    def _leave(self, turn: Turn, refusals: int) -> None:
        with self._changed:
            if turn in self._patience:
                self._remove(turn, refusals)
            elif not turn.cancelled() and not turn.exception():
                self._throttle.end(time.monotonic())
                self._let_go()
            self._changed.notify()

    def _learn(self, error: TransientError, sent_at: float) -> None:
        if (error.retry_after or 0) > MAX_PAUSE_SECONDS:
            raise QuotaError(
                f"{self._name} will take no request for {error.retry_after:.0f} s. "
                f"Try again then, or name fallback_models. {error}"
            ) from None
        with self._changed:
            now = time.monotonic()
            if isinstance(error, RateLimitError):
                self._throttle.refuse(now, sent_at, error.retry_after)
            else:
                self._throttle.pause(now, error.retry_after or 0)
            pause = self._throttle.paused_until - now
            for refusals, line in list(self._lines.items()):
                for turn in [turn for turn in line if self._patience[turn] < pause]:
                    if self._remove(turn, refusals):
                        turn.set_exception(Paused())

    def _let_go_when_due(self) -> None:
        with self._changed:
            while seconds := self._let_go():
                self._changed.wait(seconds)
            self._has_timer = False

    def _let_go(self) -> float:
        """Give out the turns that are due. Returns the seconds until the next, or 0 if nobody waits."""
        while self._lines:
            now = time.monotonic()
            if (seconds := self._throttle.opens_at() - now) > 0:
                return seconds
            # Until there is room, the calls with the most retries left take the risk.
            refusals = max(self._lines) if self._throttle.has_room else min(self._lines)
            turn = self._lines[refusals][0]
            if self._remove(turn, refusals):
                self._throttle.send(now)
                turn.set_result(now)
        return 0

    def _remove(self, turn: Turn, refusals: int) -> bool:
        """Take a turn out of its line. Returns whether it is still waited for."""
        del self._patience[turn]
        self._lines[refusals].remove(turn)
        if not self._lines[refusals]:
            del self._lines[refusals]
        return turn.set_running_or_notify_cancel()


_paces: dict[tuple[str, str], Pace] = {}


def pace_of(model: Model) -> Pace:
    key = model.name, model.endpoint
    return _paces.get(key) or _paces.setdefault(key, Pace(model.name))


def forget_paces() -> None:
    _paces.clear()


if hasattr(os, "register_at_fork"):  # A child has none of the threads that hold the locks.
    os.register_at_fork(after_in_child=forget_paces)
