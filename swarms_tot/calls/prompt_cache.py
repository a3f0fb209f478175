"""Lets requests that begin alike share one write to a provider's prompt cache."""

import asyncio
import time
from collections.abc import Hashable
from dataclasses import dataclass, field

from swarms_tot.calls.wrapper import Wrapper
from swarms_tot.errors import CallTimeoutError, InvalidReplyError
from swarms_tot.models import Model, Reply, Request

KEPT_SECONDS = 240
"""Providers keep a prefix for five minutes after its last use, or longer."""


@dataclass
class _Prefix:
    writing: asyncio.Lock = field(default_factory=asyncio.Lock)
    kept_until: float = 0.0


Prefixes = dict[Hashable, _Prefix]
"""Those that one search has sent."""


class FirstAlone(Wrapper):
    """A prefix can be read only once a request that holds it has been answered, so the others wait for that one."""

    def __init__(self, inner: Model, prefixes: Prefixes) -> None:
        super().__init__(inner)
        self._prefixes = prefixes

    async def complete(self, request: Request) -> Reply:
        if (name := self.model.cached_prefix(request)) is None:
            return await self.inner.complete(request)
        prefix = self._prefixes.setdefault((self.name, self.model.endpoint, name), _Prefix())
        async with prefix.writing:
            if time.monotonic() > prefix.kept_until:
                return await self._send(request, prefix)
        return await self._send(request, prefix)

    async def _send(self, request: Request, prefix: _Prefix) -> Reply:
        try:
            reply = await self.inner.complete(request)
        except (InvalidReplyError, CallTimeoutError):  # It was read. Nor must all wait out their timeouts in turn.
            prefix.kept_until = time.monotonic() + KEPT_SECONDS
            raise
        prefix.kept_until = time.monotonic() + KEPT_SECONDS
        return reply
