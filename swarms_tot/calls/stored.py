"""Replies that are paid for once: those of the checkpoint, and those of the cache."""

from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import astuple, replace
from typing import Any

from swarms_tot.calls.meter import Meter
from swarms_tot.calls.wrapper import Wrapper
from swarms_tot.errors import InvalidReplyError
from swarms_tot.models import FunctionCall, Model, Reply, Request
from swarms_tot.storage.cache import Cache
from swarms_tot.storage.journal import Journal
from swarms_tot.storage.store import digest
from swarms_tot.tree import Usage

Older = Callable[[Request, int], Awaitable[Reply | None]]
"""Finds a reply in an earlier format of the file, given how often the request has been answered in this search."""


class Journaled(Wrapper):
    """A reply is on disk before it is used, and a resumed search is given it again."""

    def __init__(self, inner: Model, journal: Journal, older: Older) -> None:
        super().__init__(inner)
        self._journal, self._older = journal, older
        self._answered = Counter[str]()
        """A question that is put again may get another reply, which must not replace the first."""

    async def complete(self, request: Request) -> Reply:
        name = digest(*request.key.parts(), self.name)
        before = self._answered[name]
        try:
            stored = self._journal.recorded.get(digest(name, before))
            reply = _from_json(stored) if stored else await self._older(request, before)
            if reply and not _will_do(reply, request):  # The user's validators have changed.
                self._journal.recorded.pop(digest(name, before), None)
                reply = None
            reply = reply or _from_json(await self._journal.once((name, before), lambda: self._fetch(request)))
        except InvalidReplyError:
            self._answered[name] += request.role == "evaluator"
            raise
        self._answered[name] += 1
        return reply

    async def _fetch(self, request: Request) -> dict[str, Any]:
        try:
            return _to_json(await self.inner.complete(request))
        except InvalidReplyError as error:
            if request.role != "evaluator":
                raise  # It may end the search, so a resumed one must try it again.
            return {"refused": str(error)}


class Cached(Wrapper):
    """Gives the reply that any search got for the same question from the same models."""

    def __init__(self, inner: Model, cache: Cache, models: Sequence[Model], meter: Meter, older: Older) -> None:
        super().__init__(inner)
        self._cache, self._models, self._meter, self._older = cache, models, meter, older

    async def complete(self, request: Request) -> Reply:
        name = digest(*request.key.parts(), identities(self._models))
        stored = await self._cache.get(name)
        reply = _from_json(stored) if stored else await self._older(request, 0)
        if reply and _will_do(reply, request):
            self._meter.count_cache_hit(request, self.model, reply)
            return replace(reply, usage=Usage(), cost_usd=0.0)
        reply = await self.inner.complete(request)
        self._cache.put(name, _to_json(reply))
        return reply


def identities(models: Sequence[Model]) -> list[Any]:
    return [(model.name, model.endpoint, model.max_tokens, model.options) for model in models]


def _will_do(reply: Reply, request: Request) -> bool:
    assert request.check
    try:
        request.check(reply)
    except InvalidReplyError:
        return False
    return True


def _to_json(reply: Reply) -> dict[str, Any]:
    parts = {name: part for name in ("text", "truncated", "thinking", "earlier") if (part := getattr(reply, name))}
    spent = {"usage": (reply.usage or Usage()).to_dict(), "cost_usd": reply.cost_usd}
    return {"calls": [astuple(call) for call in reply.calls], **parts, **spent}


def _from_json(entry: dict[str, Any]) -> Reply:
    if "refused" in entry:
        raise InvalidReplyError(entry["refused"])
    calls, usage = tuple(FunctionCall(*call) for call in entry["calls"]), Usage.from_dict(entry["usage"])
    return replace(Reply(**entry), calls=calls, usage=usage, earlier=tuple(entry.get("earlier", ())))
