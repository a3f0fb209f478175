"""Whether a failed request is sent again, and how soon."""

import random
import time
from collections import Counter

from swarms_tot.errors import (
    CallTimeoutError,
    InvalidReplyError,
    ModelError,
    RateLimitError,
    TransientError,
    UnreachableError,
    UnsupportedError,
)
from swarms_tot.models import Request

MAX_REASKS = 3
MAX_ADAPTATIONS = 4
MAX_TIMEOUT_RETRIES = 2

REFUSAL_WAITS = (0, 2, 5, 15, 45)
"""The least seconds before a refused call's retries. They outlast a limit by the minute, even if it names no time."""


def backoff(failures: int) -> float:
    """Seconds to wait after so many faults."""
    return random.uniform(0, min(0.5 * 2 ** min(failures - 1, 6), 20))


def most_requests(retries: int) -> int:
    """The most requests that one call sends to one model."""
    return 1 + retries + MAX_REASKS + MAX_ADAPTATIONS


class Attempts:
    """The attempts of one call on one model. Each kind of failure has an allowance of its own."""

    def __init__(self, request: Request, retries: int) -> None:
        self.request = request
        """As it is to be sent next."""
        self.refusals = 0
        """How often a rate limit has refused it."""
        self.has_begun = False
        self._refused_until = 0.0
        self._used: Counter[str] = Counter()
        self._limits = {
            "reask": MAX_REASKS,
            "adapt": MAX_ADAPTATIONS,
            "retry": retries,
            "timeout": MAX_TIMEOUT_RETRIES,
            "connect": 1,
        }

    def wait(self) -> float:
        """Seconds until a refused call may join the line again."""
        return max(self._refused_until - time.monotonic(), 0)

    def after(self, error: ModelError, line_is_paused: bool) -> float | None:
        """Count a failure. Returns the seconds to back off, or None if this model is not to be asked again."""
        self.has_begun = True
        drawn = _allowances(error)
        self._used.update(drawn)
        if not drawn or any(self._used[name] > self._limits[name] for name in drawn):
            return None
        if isinstance(error, RateLimitError):
            least = REFUSAL_WAITS[min(self.refusals, len(REFUSAL_WAITS) - 1)]
            # In a paused line it waits with the rest, at the front. Otherwise it keeps the time that it was told.
            self._refused_until = time.monotonic() + max(least, 0 if line_is_paused else error.retry_after or 0)
            self.refusals += 1
            return 0
        return backoff(self._used["retry"]) if "retry" in drawn else 0


def _allowances(error: ModelError) -> tuple[str, ...]:
    match error:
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
