"""When a failed request is sent again, and how long a model is left in peace."""

import asyncio
import time
from collections import Counter

from tenacity import AsyncRetrying, RetryCallState, wait_random_exponential

from swarms_tot.errors import (
    CallTimeoutError,
    InvalidReplyError,
    QuotaError,
    TransientError,
    UnreachableError,
    UnsupportedError,
)
from swarms_tot.models.base import Model

MAX_REASKS = 3
MAX_ADAPTATIONS = 4
MAX_TIMEOUT_RETRIES = 2
MAX_PAUSE_SECONDS = 300

backoff = wait_random_exponential(multiplier=0.5, max=20)

_paused_until: dict[tuple[str, str], float] = {}
"""By model and endpoint, for every search in the process."""


def most_requests(retries: int) -> int:
    """The most requests that one call sends to one model."""
    return 1 + retries + MAX_REASKS + MAX_ADAPTATIONS


def attempts(retries: int) -> AsyncRetrying:
    """The attempts of one call on one model. Each kind of failure has an allowance of its own."""
    used: Counter[str] = Counter()
    limits = {
        "reask": MAX_REASKS,
        "adapt": MAX_ADAPTATIONS,
        "retry": retries,
        "timeout": MAX_TIMEOUT_RETRIES,
        "connect": 1,
    }

    def again(state: RetryCallState) -> bool:
        drawn = _allowances(state)
        used.update(drawn)
        return bool(drawn) and all(used[name] <= limits[name] for name in drawn)

    def wait(state: RetryCallState) -> float:
        return backoff(state) if "retry" in _allowances(state) else 0

    return AsyncRetrying(retry=again, wait=wait, sleep=asyncio.sleep)


def _allowances(state: RetryCallState) -> tuple[str, ...]:
    match state.outcome and state.outcome.exception():
        case InvalidReplyError():
            return ("reask",)
        case UnsupportedError():
            return ("adapt",)
        case CallTimeoutError():
            return "retry", "timeout"
        case UnreachableError():
            return "retry", "connect"
        case TransientError():
            return ("retry",)
    return ()


def pause(model: Model, error: TransientError) -> None:
    """Honour the error's `Retry-After`."""
    if not error.retry_after:
        return
    if error.retry_after > MAX_PAUSE_SECONDS:
        raise QuotaError(
            f"{model.name} will take no request for {error.retry_after:.0f} s. "
            f"Try again then, or name fallback_models. {error}"
        ) from None
    key = model.name, model.endpoint
    _paused_until[key] = max(_paused_until.get(key, 0), time.monotonic() + error.retry_after)


async def until_unpaused(model: Model) -> None:
    while (left := _paused_until.get((model.name, model.endpoint), 0) - time.monotonic()) > 0:
        await asyncio.sleep(left)
