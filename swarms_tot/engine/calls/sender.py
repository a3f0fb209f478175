"""Sends one request: within the budget, at its model's pace, under a timeout, counted and reported."""

import asyncio
import itertools
import math
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, contextmanager
from typing import Any

from swarms_tot.engine.calls.pace import pace_of
from swarms_tot.engine.journal import Journal
from swarms_tot.engine.meter import Meter, Ticket
from swarms_tot.errors import (
    CallbackError,
    CallTimeoutError,
    ModelError,
    OutputCapError,
    RateLimitError,
    TreeOfThoughtsError,
    UnsupportedError,
)
from swarms_tot.events import CallFinished, CallStarted, Event
from swarms_tot.models.base import Model, Reply, Request, estimate_tokens
from swarms_tot.tree import Spend, Usage

Reader = Callable[[Reply], Any]
"""Gives the JSON value in a reply, or raises `InvalidReplyError`."""


class OverBudget(Exception):
    """The budget refused a request. The `Caller` catches it."""


class Sender:
    """Sends the requests of one search."""

    def __init__(self, meter: Meter, journal: Journal, emit: Callable[[Event], None]) -> None:
        self.meter, self.journal, self.emit = meter, journal, emit
        self.any_succeeded = False
        self.last_failure: ModelError | None = None
        self._last_refusal: RateLimitError | None = None
        self._ids = itertools.count()
        self._prepared: set[int] = set()
        # A fair lock: requests are admitted in the order asked, however many workers there are.
        self._queue = asyncio.Lock()

    async def send(
        self, model: Model, request: Request, read: Reader, refusals: int, patience: float
    ) -> tuple[Any, Spend]:
        """`refusals` and `patience` are as for `Pace.turn`."""
        ticket = await self._reserve(model, request)
        async with AsyncExitStack() as stack:
            try:
                with self.waiting_for(model):
                    await stack.enter_async_context(pace_of(model).turn(refusals, patience))
            finally:
                self.meter.release(ticket)
            if not self.meter.admit(ticket):
                raise OverBudget
            return await self._exchange(ticket, read)

    @contextmanager
    def waiting_for(self, model: Model) -> Iterator[None]:
        """If the search is stopped within this block, and no call has succeeded, its error will say why."""
        try:
            yield
        except asyncio.CancelledError:
            self.meter.lost_calls += 1
            said = f" Its last refusal: {self._last_refusal}" if self._last_refusal else ""
            self.last_failure = RateLimitError(
                f"The search ran out of time while it waited for the rate limit of {model.name}. "
                f"Allow it more seconds, run fewer searches at once, or name fallback_models.{said}"
            )
            raise

    async def _exchange(self, ticket: Ticket, read: Reader) -> tuple[Any, Spend]:
        model, request = ticket.model, ticket.request
        number = next(self._ids)
        reply, spend, fault = Reply(), None, "cancelled"
        self.emit(CallStarted(number, request.role, model.name, request.messages))
        try:
            await self.journal.save()  # Counted on disk before it is sent, so that a kill cannot hide it.
            reply = await _complete(model, request)
            spend = self._spend(ticket, reply.usage or self._estimate(ticket, reply))
            if reply.truncated and ticket.is_last:
                self.meter.exhausted = True
                raise OverBudget
            if ticket.may_grow and _only_thought(reply, request):
                raise OutputCapError(f"{model.name} used all of its {request.max_tokens} tokens on reasoning.")
            value, fault = read(reply), ""
            return value, spend
        except ModelError as error:
            fault = error.kind
            self.meter.faults[fault] += 1
            if spend is None and error.usage:
                spend = self._spend(ticket, error.usage)
            elif spend is None and not error.maybe_billed:
                spend = Spend()
            if isinstance(error, OutputCapError) and ticket.is_last:
                self.meter.exhausted = True
                raise OverBudget from None
            if isinstance(error, OutputCapError) and ticket.may_grow:
                self.meter.raise_cap(ticket)
                raise UnsupportedError(str(error)) from None  # So that it is sent again at once.
            self.last_failure = error
            if isinstance(error, RateLimitError):
                self._last_refusal = error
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

    async def _reserve(self, model: Model, request: Request) -> Ticket:
        async with self._queue:
            if id(model) not in self._prepared:  # A model may need to be loaded before it can count tokens.
                await model.prepare()
                self._prepared.add(id(model))
            if not (ticket := await self.meter.reserve(request, model)):
                raise OverBudget
            return ticket

    def _estimate(self, ticket: Ticket, reply: Reply) -> Usage:
        self.meter.estimated = True
        written = estimate_tokens(reply.output)
        return Usage(ticket.model.count_tokens(ticket.request), min(written, ticket.request.max_tokens or written))

    def _spend(self, ticket: Ticket, usage: Usage) -> Spend:
        price = ticket.model.price
        return Spend(usage=usage, cost_usd=price.of(usage) if price else None)

    def _finished(
        self, number: int, model: Model, request: Request, output: str, spend: Spend, fault: str | None
    ) -> None:
        spent = spend.usage, spend.cost_usd, bool(spend.cached_calls)
        self.emit(CallFinished(number, request.role, model.name, output, *spent, fault, self.meter.total))


def _only_thought(reply: Reply, request: Request) -> bool:
    """Whether hidden reasoning filled the cap. A filter cuts a reply off too, but anywhere."""
    written = reply.usage.output_tokens if reply.usage else 0
    return reply.truncated and not reply.output and written > 0.9 * (request.max_tokens or math.inf)


async def _complete(model: Model, request: Request) -> Reply:
    try:
        async with asyncio.timeout(model.timeout):
            reply = await model.complete(request)
    except TimeoutError:
        raise CallTimeoutError(
            f"{model.name} gave no reply in {model.timeout} s. "
            "If it is only slow, raise agent_kwargs['llm_args']['timeout'], or --timeout."
        ) from None
    except TreeOfThoughtsError:
        raise
    except Exception as error:
        raise CallbackError(f"The model {model.name} raised {type(error).__name__}: {error}") from error
    if not isinstance(reply, Reply):
        raise CallbackError(f"complete() must return a swarms_tot.models.Reply, not a {type(reply).__name__}.")
    return reply
