"""Whether a failed request is sent again, and how soon."""

import asyncio
import random
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from swarms_tot.calls.meter import Meter
from swarms_tot.calls.pace import Paused, pace_of
from swarms_tot.calls.wrapper import Wrapper
from swarms_tot.errors import (
    CallTimeoutError,
    InvalidReplyError,
    ModelError,
    RateLimitError,
    TransientError,
    UnreachableError,
    UnsupportedError,
)
from swarms_tot.models import Model, Reply, Request
from swarms_tot.models.base import ENDLESS, Turn
from swarms_tot.models.reading import MAX_REPLY_CHARACTERS
from swarms_tot.text import cut_in_the_middle

MAX_REASKS = 3
MAX_ADAPTATIONS = 4
MAX_TIMEOUT_RETRIES = 2
MAX_QUOTED_CHARS = 2000

REASK = "Your last reply could not be used: {error}\nTry again."
_FIXES = {"cut off": "Raise max_tokens", "provider stopped": "Reword the task, or use another model"}
_USUAL_FIX = "Use a model that can call functions"

REFUSAL_WAITS = (0, 2, 5, 15, 45)
"""The least seconds before a refused call's retries. They outlast a limit by the minute, even if it names no time."""


def backoff(failures: int) -> float:
    """Seconds to wait after so many faults."""
    return random.uniform(0, min(0.5 * 2 ** min(failures - 1, 6), 20))


def most_requests(retries: int) -> int:
    """The most requests that one call sends to one model."""
    return 1 + retries + MAX_REASKS + MAX_ADAPTATIONS


class Reasking(Wrapper):
    """Tells the model what was wrong with its reply, and asks again, as further turns of the conversation."""

    def __init__(self, inner: "Retrying") -> None:
        super().__init__(inner)
        self.wait = inner.wait
        self._turns: list[Turn] = []
        self._complaints: list[str] = []

    async def complete(self, request: Request) -> Reply:
        while True:
            try:
                reply = await self.inner.complete(replace(request, messages=[*request.messages, *self._turns]))
            except InvalidReplyError as error:
                self._note(error)
            else:
                return replace(reply, earlier=tuple(self._turns))

    def _note(self, error: InvalidReplyError) -> None:
        if len(error.output) > MAX_REPLY_CHARACTERS and str(error) in self._complaints:
            fault = f"its reply is over {MAX_REPLY_CHARACTERS:,} characters"
            raise ModelError(ENDLESS.format(self.name, fault)) from None
        if len(self._complaints) == MAX_REASKS:
            fix = next((fix for sign, fix in _FIXES.items() if sign in str(error)), _USUAL_FIX)
            raise InvalidReplyError(
                f'{self.name} gave no usable reply in {1 + MAX_REASKS} tries. {fix}. It was last told: "{error}"'
            ) from None
        self._complaints.append(str(error))
        # As plain text, since a provider refuses a turn whose calls are malformed.
        said = cut_in_the_middle(error.output.strip(), MAX_QUOTED_CHARS) or "(no reply)"
        self._turns += [{"role": "assistant", "content": said}, {"role": "user", "content": REASK.format(error=error)}]


class Retrying(Wrapper):
    """Sends one call's request again when the provider fails. Each kind of failure has an allowance of its own.

    Args:
        patience: Gives the longest wait that is worth it. A longer one raises `Paused`, and the call can go on later.
    """

    def __init__(self, inner: Model, retries: int, meter: Meter, patience: Callable[[], float]) -> None:
        super().__init__(inner)
        self._meter, self._patience = meter, patience
        self._limits = {"adapt": MAX_ADAPTATIONS, "retry": retries, "timeout": MAX_TIMEOUT_RETRIES, "connect": 1}
        self._used = Counter[str]()
        self._refused_until = 0.0

    def wait(self) -> float:
        """About how many seconds a rate limit would hold up its next request."""
        return max(self._refused_until - time.monotonic(), pace_of(self.model).wait())

    async def complete(self, request: Request) -> Reply:
        while True:
            if (seconds := self._refused_until - time.monotonic()) > 0:
                with self._meter.waiting_for(self.model):
                    await asyncio.sleep(seconds)
            try:
                return await self.inner.complete(request)
            except ModelError as error:
                drawn = _allowances(error)
                self._used.update(drawn)
                if not drawn or any(self._used[name] > self._limits[name] for name in drawn):
                    raise
                if isinstance(error, RateLimitError):
                    self._note_refusal(error)
                elif "retry" in drawn:
                    await asyncio.sleep(backoff(self._used["retry"]))
            if self.wait() > self._patience():
                raise Paused

    def _note_refusal(self, error: RateLimitError) -> None:
        least = REFUSAL_WAITS[min(self._used["refusal"], len(REFUSAL_WAITS) - 1)]
        self._used["refusal"] += 1
        # In a paused line it waits with the rest, at the front. Otherwise it keeps the time that it was told.
        told = 0 if pace_of(self.model).is_paused else error.retry_after or 0
        self._refused_until = time.monotonic() + max(least, told)


def _allowances(error: ModelError) -> tuple[str, ...]:
    match error:
        case UnsupportedError():
            return ("adapt",)
        case CallTimeoutError():
            return "retry", "timeout"
        case UnreachableError():
            return "retry", "connect"
        case TransientError():
            return ("retry",)
    return ()
