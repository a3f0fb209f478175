"""One call, from a request to a valid value: the checkpoint, then the cache, then each model with its retries."""

import asyncio
import json
from dataclasses import dataclass
from typing import Any

from swarms_tot.engine.calls.failover import Failover
from swarms_tot.engine.calls.sender import OverBudget, Reader, Sender
from swarms_tot.engine.store import Store, digest
from swarms_tot.errors import (
    CallFailedError,
    InvalidReplyError,
    TransientError,
)
from swarms_tot.models.base import Request
from swarms_tot.models.route import Route

MAX_FAILED_CALLS = 3
"""When this many different calls in a row fail through all their retries, the provider is down."""


@dataclass(frozen=True, slots=True)
class Outcome:
    value: Any = None
    """None when the call failed, or the budget refused it."""
    tokens: int = 0
    cost_usd: float | None = 0.0
    failure: CallFailedError | None = None


class Caller:
    """Makes one role's calls in one search."""

    def __init__(self, route: Route, sender: Sender, cache: Store | None, slots: asyncio.Semaphore) -> None:
        self.route = route
        self._sender, self._cache, self._slots = sender, cache, slots
        self._failover = Failover(route, sender)
        self._failed_prompts: set[str] = set()

    async def call(self, request: Request, read: Reader) -> Outcome:
        """Raises only what the search cannot survive."""
        functions = [(function.name, function.parameters) for function in request.functions]
        key = "call", request.role, request.messages, functions, request.temperature, request.sample
        try:
            entry = await self._sender.journal.once(key, lambda: self._fetch(key, request, read))
        except OverBudget:
            return Outcome()
        except CallFailedError as error:
            if isinstance(error, TransientError):
                self._failed_prompts.add(request.prompt)
                if len(self._failed_prompts) >= MAX_FAILED_CALLS:
                    raise
            return Outcome(failure=error)
        if entry["value"] is not None:
            self._sender.any_succeeded = True
            self._failed_prompts.clear()
        return Outcome(**entry)

    async def _fetch(self, key: tuple[Any, ...], request: Request, read: Reader) -> dict[str, Any]:
        name = ""
        if self._cache:
            name = digest(*key, [(m.name, m.endpoint, m.max_tokens, m.options) for m in self.route.models])
            if (value := self._cache.get(name)) is not None:
                self._sender.count_cache_hit(self.route.models[0], request, json.dumps(value))
                return {"value": value}
        try:
            async with self._slots:
                value, spend = await self._failover.send(request, read)
        except InvalidReplyError:
            if request.role != "evaluator":
                raise  # It may end the search, so a resumed one must try it again.
            return {"value": None}
        if self._cache:
            self._cache.put({name: value})
        return {"value": value, "tokens": spend.usage.total_tokens, "cost_usd": spend.cost_usd}
