"""Hands each event to the listeners of one search."""

import asyncio
import inspect
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from swarms_tot.engine.settings import Settings
from swarms_tot.errors import raised
from swarms_tot.events import Event, NodeAdded, NodeUpdated, VotesCounted
from swarms_tot.result import agreement_of
from swarms_tot.tree import ThoughtNode

Listener = Callable[[Event], Any]


class Broadcast:
    """Listeners are called at once. What an async one returns is awaited beside the search, in order."""

    def __init__(self, settings: Settings, listeners: Sequence[Listener]) -> None:
        self.listeners = list(listeners)
        if settings.verbose:
            from swarms_tot.observers.log import Log

            self.listeners.append(Log())
        if settings.tracer_provider is not None:
            from swarms_tot.observers.tracing import Tracing

            self.listeners.append(Tracing(settings.tracer_provider, settings.trace_content))
        if settings.on_event is not None:
            self.listeners.append(settings.on_event)
        self._pending: deque[Awaitable[Any]] = deque()
        self._pump: asyncio.Task[None] | None = None
        self._error: Exception | None = None

    def emit(self, event: Event) -> None:
        """Never raises, so that a listener cannot lose a reply that is paid for. See `check`."""
        for listener in self.listeners:
            try:
                returned = listener(event)
            except Exception as error:
                self._error = self._error or error
                continue
            if returned is not None and inspect.isawaitable(returned):
                self._pending.append(returned)
                if self._pump is None or self._pump.done():
                    self._pump = asyncio.create_task(self._await_pending())

    def node_changed(self, node: ThoughtNode, new: bool) -> None:
        parent = node.parent.id if node.parent else None
        kind = NodeAdded if new else NodeUpdated
        fields = node.id, parent, node.depth, node.content, node.status, node.reason, node.score, node.checked
        self.emit(kind(*fields, objective=node.objective, generated_by=node.generated_by, merged_into=node.merged_into))

    def votes_counted(self, votes: dict[str, int]) -> None:
        self.emit(VotesCounted(votes, agreement_of(votes)))

    def check(self) -> None:
        """Raise what a listener raised."""
        if error := self._error:
            raise raised("on_event", error)

    async def drain(self) -> None:
        if self._pump:
            await self._pump

    async def _await_pending(self) -> None:
        try:
            while self._pending:
                try:
                    await self._pending.popleft()
                except Exception as error:
                    self._error = self._error or error
        finally:
            for abandoned in filter(inspect.iscoroutine, self._pending):
                abandoned.close()
