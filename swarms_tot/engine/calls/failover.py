"""Sends one call to the first model of its route that works and need not be waited for, with its retries."""

import asyncio
import math
from dataclasses import replace
from typing import Any

from swarms_tot.engine.calls.pace import Paused, pace_of
from swarms_tot.engine.calls.retry import MAX_REASKS, Attempts
from swarms_tot.engine.calls.sender import Reader, Sender
from swarms_tot.errors import ContextWindowError, InvalidReplyError, ModelError, RateLimitError
from swarms_tot.models import Model, Request
from swarms_tot.models.route import Route
from swarms_tot.tree import Spend

REASK = "Your last reply could not be used: {error}\nTry again."
_FIXES = {"cut off": "Raise max_tokens", "provider stopped": "Reword the task, or use another model"}
_USUAL_FIX = "Use a model that can call functions"

SHORT_WAIT = 0.75
"""Seconds. A wait this short is no reason to ask another model."""


class Failover:
    """Serves one role in one search, and remembers which of its models have failed."""

    def __init__(self, route: Route, sender: Sender) -> None:
        self._route, self._sender = route, sender
        self._failed: set[int] = set()
        """By place in the route."""
        self._first_failure: str | None = None

    async def send(self, request: Request, read: Reader) -> tuple[Any, Spend]:
        models = self._route.models
        left = {place: Attempts(request, self._route.retries) for place in range(len(models))}
        self._pass_over_failed(left)
        while True:
            waits = {place: max(pace_of(models[place]).wait(), left[place].wait()) for place in left}
            place = min(waits, key=lambda place: max(waits[place], SHORT_WAIT))
            model, attempts = models[place], left[place]
            patience = min((wait for other, wait in waits.items() if other != place), default=math.inf)
            try:
                if attempts.wait():
                    with self._sender.waiting_for(model):
                        await asyncio.sleep(attempts.wait())
                return await self._sender.send(
                    model, attempts.request, read, attempts.refusals, max(patience, SHORT_WAIT)
                )
            except Paused:
                await asyncio.sleep(0)
            except ModelError as error:
                if isinstance(error, InvalidReplyError):
                    attempts.request = _with_note(request, REASK.format(error=error))
                if (seconds := attempts.after(error, pace_of(model).is_paused)) is not None:
                    await asyncio.sleep(seconds)
                    continue
                del left[place]
                self._pass_over_failed(left)
                if not left:
                    raise self._explained(error, model) from error.__cause__
                # With these, the trouble is this request's or will pass, so the model keeps its place.
                keeps_place = isinstance(error, InvalidReplyError | ContextWindowError | RateLimitError)
                if not keeps_place and left.keys() - self._failed:
                    self._failed.add(place)
                    self._first_failure = self._first_failure or str(error)

    def _pass_over_failed(self, left: dict[int, Attempts]) -> None:
        """Drop the models that failed other calls. One is marked only while another is left, so never all."""
        for place in self._failed & left.keys():
            if not left[place].has_begun:
                del left[place]

    def _explained(self, error: ModelError, model: Model) -> ModelError:
        if isinstance(error, InvalidReplyError):
            fix = next((fix for sign, fix in _FIXES.items() if sign in str(error)), _USUAL_FIX)
            error = InvalidReplyError(
                f'{model.name} gave no usable reply in {1 + MAX_REASKS} tries. {fix}. It was last told: "{error}"'
            )
        if self._first_failure:
            stood_in = model is not self._route.models[0]
            link = "It stood in after this" if stood_in else "Its fallback failed too"
            error.args = (f"{error} {link}: {self._first_failure}",)
        return error


def _with_note(request: Request, note: str) -> Request:
    """The note joins the last turn, because some providers refuse two user turns in a row."""
    *earlier, last = request.messages
    content = last["content"]
    content = f"{content}\n\n{note}" if isinstance(content, str) else [*content, {"type": "text", "text": note}]
    return replace(request, messages=[*earlier, {**last, "content": content}])
