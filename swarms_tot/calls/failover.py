"""Sends a request to the first model of its route that works and need not be waited for."""

import asyncio
import math
from functools import partial

from swarms_tot.calls.budget import Budgeted
from swarms_tot.calls.meter import Meter
from swarms_tot.calls.metered import Metered
from swarms_tot.calls.pace import Paced, Paused
from swarms_tot.calls.prompt_cache import FirstAlone, Prefixes
from swarms_tot.calls.retry import Reasking, Retrying
from swarms_tot.calls.wrapper import Wrapper
from swarms_tot.errors import ContextWindowError, InvalidReplyError, ModelError, RateLimitError
from swarms_tot.models import Model, Reply, Request
from swarms_tot.models.resolve import Route

SHORT_WAIT = 0.75
"""Seconds. A wait this short is no reason to ask another model."""


class Failover(Wrapper):
    """Serves one role in one search, and remembers which of its models have failed."""

    def __init__(self, route: Route, meter: Meter, prefixes: Prefixes) -> None:
        super().__init__(route.models[0])
        self._route, self._meter, self._prefixes = route, meter, prefixes
        self._failed: set[int] = set()
        """By place in the route."""
        self._first_failure: str | None = None

    async def complete(self, request: Request) -> Reply:
        # The inner wrappers count the failures of one call, so each call has its own.
        left: dict[int, Reasking] = {}
        for place, model in enumerate(self._route.models):
            if place not in self._failed:
                patience = partial(_least_wait, left, place)
                paced = Paced(Metered(model, self._meter), self._meter, patience)
                sent = FirstAlone(Budgeted(paced, self._meter), self._prefixes)
                left[place] = Reasking(Retrying(sent, self._route.retries, self._meter, patience))
        begun: set[int] = set()
        while True:
            begun.add(place := min(left, key=lambda place: max(left[place].wait(), SHORT_WAIT)))
            try:
                return await left[place].complete(request)
            except Paused:
                await asyncio.sleep(0)
            except ModelError as error:
                model = left.pop(place).model
                for failed in self._failed - begun:  # Meanwhile. One is marked only while another is left.
                    left.pop(failed, None)
                if not left:
                    raise self._explained(error, model) from error.__cause__
                # With these, the trouble is this request's or will pass, so the model keeps its place.
                keeps_place = isinstance(error, InvalidReplyError | ContextWindowError | RateLimitError)
                if not keeps_place and left.keys() - self._failed:
                    self._failed.add(place)
                    self._first_failure = self._first_failure or str(error)

    def _explained(self, error: ModelError, model: Model) -> ModelError:
        if self._first_failure:
            link = "Its fallback failed too" if model is self.model else "It stood in after this"
            error.args = (f"{error} {link}: {self._first_failure}",)
        return error


def _least_wait(models: dict[int, Reasking], besides: int) -> float:
    waits = (model.wait() for place, model in models.items() if place != besides)
    return max(min(waits, default=math.inf), SHORT_WAIT)
