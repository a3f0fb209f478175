"""Sends one request: within the budget, under a timeout, counted and reported."""

import asyncio
import itertools
from collections.abc import Callable
from typing import Any

from swarms_tot.engine.calls import retry
from swarms_tot.engine.journal import Journal
from swarms_tot.engine.meter import Meter, Ticket
from swarms_tot.errors import CallbackError, CallTimeoutError, ModelError, TransientError, TreeOfThoughtsError
from swarms_tot.events import CallFinished, CallStarted, Event
from swarms_tot.models.base import Model, Reply, Request, estimate_tokens
from swarms_tot.tree import Spend, Usage

Reader = Callable[[Reply], Any]
"""Gives the JSON value in a reply, or raises `InvalidReplyError`."""


class OverBudget(Exception):
    """The budget refused a request. It never leaves the models."""


class Sender:
    def __init__(self, meter: Meter, journal: Journal, emit: Callable[[Event], None]) -> None:
        self.meter, self.journal, self.emit = meter, journal, emit
        self.any_succeeded = False
        self.last_failure: ModelError | None = None
        self._ids = itertools.count()
        self._prepared: set[int] = set()
        # A fair lock: requests are admitted in the order asked, however many workers there are.
        self._queue = asyncio.Lock()

    async def send(self, model: Model, request: Request, read: Reader) -> tuple[Any, Spend]:
        ticket = await self._admit(model, request)
        number = next(self._ids)
        reply, spend, fault = Reply(), None, "cancelled"
        self.emit(CallStarted(number, request.role, model.name, request.messages))
        try:
            self.journal.save()  # Counted on disk before it is sent, so that a kill cannot hide it.
            reply = await _complete(model, ticket.request)
            spend = self._spend(model, ticket.request, reply)
            if reply.truncated and ticket.is_last:
                self.meter.exhausted = True
                raise OverBudget
            value, fault = read(reply), ""
            return value, spend
        except ModelError as error:
            fault, self.last_failure = error.kind, error
            self.meter.faults[fault] += 1
            if spend is None and not isinstance(error, CallTimeoutError):
                spend = Spend()  # Providers do not bill for an error.
            if isinstance(error, TransientError):
                retry.pause(model, error)
            raise
        finally:
            self.meter.settle(ticket, spend)
            self._finished(number, model, request, reply.output, spend or Spend(), fault or None)

    def count_cache_hit(self, model: Model, request: Request, output: str) -> None:
        if not self.meter.admit_cache_hit(request.role, model):
            raise OverBudget
        number = next(self._ids)
        self.emit(CallStarted(number, request.role, model.name, request.messages))
        self._finished(number, model, request, output, Spend(cached_calls=1), None)

    async def _admit(self, model: Model, request: Request) -> Ticket:
        async with self._queue:
            if id(model) not in self._prepared:  # A model may need to be loaded before it can count tokens.
                await model.prepare()
                self._prepared.add(id(model))
            if ticket := await self.meter.room_for(request, model):
                await retry.until_unpaused(model)
            if not ticket or not self.meter.admit(ticket):
                raise OverBudget
            return ticket

    def _spend(self, model: Model, request: Request, reply: Reply) -> Spend:
        usage = reply.usage
        if usage is None:
            self.meter.estimated = True
            written = estimate_tokens(reply.output)
            usage = Usage(model.count_tokens(request), min(written, request.max_tokens or written))
        return Spend(usage=usage, cost_usd=model.price.of(usage) if model.price else None)

    def _finished(
        self, number: int, model: Model, request: Request, output: str, spend: Spend, fault: str | None
    ) -> None:
        cached = bool(spend.cached_calls)
        self.emit(
            CallFinished(
                number,
                request.role,
                model.name,
                output,
                spend.usage,
                spend.cost_usd,
                cached,
                fault,
                self.meter.total,
            )
        )


async def _complete(model: Model, request: Request) -> Reply:
    try:
        async with asyncio.timeout(model.timeout):
            reply = await model.complete(request)
    except TimeoutError:
        raise CallTimeoutError(
            f"{model.name} gave no reply in {model.timeout} s. "
            "If it is only slow, raise agent_kwargs['llm_args']['timeout']."
        ) from None
    except TreeOfThoughtsError:
        raise
    except Exception as error:
        raise CallbackError(f"The model {model.name} raised {type(error).__name__}: {error}") from error
    if not isinstance(reply, Reply):
        raise CallbackError(f"complete() must return a swarms_tot.models.Reply, not a {type(reply).__name__}.")
    return reply
