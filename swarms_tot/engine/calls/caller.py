"""One call, from a request to a valid value: the checkpoint, then the cache, then each model with its retries."""

import asyncio
import json
from collections import Counter
from collections.abc import Awaitable, Callable
from typing import Any

from swarms_tot.engine.cache import Cache
from swarms_tot.engine.calls.failover import Failover
from swarms_tot.engine.calls.sender import OverBudget, Reader, Sender
from swarms_tot.engine.store import digest
from swarms_tot.errors import CallFailedError, InvalidReplyError, TransientError
from swarms_tot.models.base import Request
from swarms_tot.models.route import Route
from swarms_tot.roles.host import Called, Keys

MAX_FAILED_CALLS = 3
"""When this many different calls in a row fail through all their retries, the provider is down."""


class Caller:
    """Makes one role's calls in one search."""

    def __init__(
        self, route: Route, sender: Sender, cache: Cache | None, slots: asyncio.Semaphore, whole_answers: bool
    ) -> None:
        self._route, self._whole_answers = route, whole_answers
        self._sender, self._cache, self._slots = sender, cache, slots
        self._failover = Failover(route, sender)
        self._failed_prompts: set[tuple[str, int]] = set()
        self._answered = Counter[str]()

    async def call(self, request: Request, keys: Keys, read: Reader) -> Called:
        """Raises only what the search cannot survive."""
        journal = self._sender.journal
        key = keys.current() if journal.is_open or self._cache else ()
        try:
            if entry := journal.under_old_key(keys.version_1):
                entry = {**entry, "from_version_1": True}
            else:
                entry = await self._once(key, lambda: self._fetch(key, keys, request, read))
        except OverBudget:
            return Called()
        except CallFailedError as error:
            if isinstance(error, TransientError):
                self._sender.meter.lost_calls += 1
                # Whole answers may all be asked for with one prompt, so there each sample is a different call.
                self._failed_prompts.add((request.prompt, request.sample if self._whole_answers else 0))
                if len(self._failed_prompts) >= MAX_FAILED_CALLS:
                    raise
            return Called(failure=error)
        if entry["value"] is not None:
            self._sender.any_succeeded = True
            self._failed_prompts.clear()
        return Called(**entry)

    async def _once(self, key: tuple[Any, ...], fetch: Callable[[], Awaitable[Any]]) -> Any:
        """A question that is put again may get another reply, which must not replace the first in the checkpoint."""
        journal, key = self._sender.journal, (*key, self._route.models[0].name)
        if not journal.is_open:
            return await fetch()
        before = self._answered[name := digest(*key)]
        entry = await journal.once((*key, before) if before else key, fetch)
        self._answered[name] += 1
        return entry

    async def _fetch(self, key: tuple[Any, ...], keys: Keys, request: Request, read: Reader) -> dict[str, Any]:
        name = ""
        if self._cache:
            models = [(m.name, m.endpoint, m.max_tokens, m.options) for m in self._route.models]
            name = digest(*key, models)
            found = {"value": await self._cache.get(name)}
            if found["value"] is None and self._cache.version == 1 and (old := keys.version_1()):
                found = {"value": await self._cache.get(digest(*old, models)), "from_version_1": True}
            if found["value"] is not None:
                self._sender.count_cache_hit(self._route.models[0], request, json.dumps(found["value"]))
                return found
        try:
            async with self._slots:
                value, spend = await self._failover.send(request, read)
        except InvalidReplyError:
            if request.role != "evaluator":
                raise  # It may end the search, so a resumed one must try it again.
            return {"value": None}
        if self._cache:
            self._cache.put(name, value)
        return {"value": value, "tokens": spend.usage.total_tokens, "cost_usd": spend.cost_usd}
