"""Runs a session's jobs side by side, and hands it each result as it lands."""

import asyncio
from collections import deque
from collections.abc import Callable
from typing import Any

from swarms_tot.engine.journal import Journal
from swarms_tot.engine.meter import Meter
from swarms_tot.engine.runner import JobRunner
from swarms_tot.engine.session import Assignment, Session
from swarms_tot.tree import StopReason

MAX_RUNNING = 1000
"""Few of them can hold a worker, and a task for each of the rest would only take memory."""


class Scheduler:
    """
    Args:
        journal: Keeps the order in which rounds end, where several can be under way. Else None.
    """

    def __init__(
        self,
        session: Session,
        runner: JobRunner,
        meter: Meter,
        journal: Journal | None,
        after_round: Callable[[], None],
    ) -> None:
        self._session, self._runner, self._meter = session, runner, meter
        self._journal, self._after_round = journal, after_round
        self._running: dict[asyncio.Task[Any], Assignment] = {}
        self._landed: asyncio.Queue[asyncio.Task[Any]] = asyncio.Queue()

    async def run(self) -> StopReason:
        """However it ends, nothing is left running, and what had come in is in the tree."""
        session = self._session
        try:
            session.begin()
            await self._replay()
            while session.stop_reason is None:
                await self._land_one(session.assignments)
            return session.stop_reason
        except BaseException:
            done = {task: one for task, one in self._running.items() if task.done() and not task.cancelled()}
            session.salvage([(one, task.result()) for task, one in done.items() if not task.exception()])
            raise
        finally:
            if self._running:
                for task in self._running:
                    task.cancel()
                await asyncio.gather(*self._running, return_exceptions=True)

    async def _replay(self) -> None:
        """End the rounds in the recorded order, one at a time. Those that never ended wait, so that they cannot
        spend the budget before the search is back where it was.
        """
        waiting = self._session.assignments
        for number in self._journal.recorded_order() if self._journal else ():
            due: deque[Assignment] = deque()
            ended = False
            while not ended:
                due += (one for one in waiting if one.round == number)
                others = [one for one in waiting if one.round != number]
                waiting.clear()
                waiting += others
                if self._session.stop_reason or not (due or self._running):
                    return  # A checker has said something new, and the search takes another course.
                ended = await self._land_one(due)

    async def _land_one(self, waiting: deque[Assignment]) -> bool:
        """Whether a round ended."""
        if not self._running and (len(waiting) == 1 or self._runner.workers.in_place):
            assignment = waiting.popleft()  # Nothing could land before it, so it needs no task.
            result = await self._runner.do(assignment.job)
        else:
            while waiting and len(self._running) < MAX_RUNNING:
                task = asyncio.create_task(self._runner.do(waiting[0].job))
                task.add_done_callback(self._landed.put_nowait)
                self._running[task] = waiting.popleft()
            task = await self._landed.get()
            assignment, result = self._running.pop(task), task.result()
        if ended := self._session.take(assignment, result, self._meter.exhausted):
            if self._journal:
                self._journal.record_end(assignment.round)
            self._after_round()
        return ended
