"""Connections to providers, shared by all that runs on one event loop."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any


@dataclass
class Pool:
    users: int = 0
    session: Any = None  # aiohttp's, from the first request on.


_pools: dict[asyncio.AbstractEventLoop, Pool] = {}


@asynccontextmanager
async def keep_alive() -> AsyncIterator[Pool]:
    """Connections stay open until the loop's last such block ends. Each request is in one, and so is each search."""
    loop = asyncio.get_running_loop()
    pool = _pools.setdefault(loop, Pool())
    pool.users += 1
    try:
        yield pool
    finally:
        pool.users -= 1
        if not pool.users and _pools.pop(loop).session:
            await pool.session.close()
