"""The innermost wrapper, which sends a request and tells the meter what came of it."""

import asyncio
from dataclasses import replace

from swarms_tot.calls.forecast import HIGHEST_OUTPUT_CAP
from swarms_tot.calls.meter import Meter, Ticket
from swarms_tot.calls.wrapper import Wrapper
from swarms_tot.errors import (
    CallbackError,
    CallTimeoutError,
    InvalidReplyError,
    ModelError,
    OutputCapError,
    RateLimitError,
    TreeOfThoughtsError,
    UnsupportedError,
)
from swarms_tot.models.base import Model, Reply, Request, estimate_tokens
from swarms_tot.tree import Spend, Usage

LONG_THOUGHT = 1000
"""Tokens. Where the cap is the provider's own, so many with nothing written show that reasoning filled it."""


class Metered(Wrapper):
    """Sends one request under a timeout, and counts what it cost and how it ended. Its reply has `usage` and a cost."""

    def __init__(self, inner: Model, meter: Meter) -> None:
        super().__init__(inner)
        self._meter = meter

    async def complete(self, request: Request) -> Reply:
        meter = self._meter
        ticket = meter.admit(request)
        reply, spend, is_final, fault = Reply(), Spend(), True, "cancelled"
        try:
            await meter.journal.save()  # Counted on disk before it is sent, so that a kill cannot hide it.
            try:
                reply = await self._send(request)
            except (asyncio.CancelledError, CallTimeoutError) as cut_off:  # The provider may finish it, and bill it.
                if not getattr(cut_off, "usage", None):
                    spend, is_final = self._spend(self._likely_usage(ticket)), False
                raise
            spend = self._spend(reply.usage or self._estimate(ticket, reply), reply.cost_usd)
            self._check(ticket, reply)
            fault = ""
            return replace(reply, usage=spend.usage, cost_usd=spend.cost_usd)
        except ModelError as error:
            fault = error.kind
            meter.faults[fault] += 1
            if error.usage:
                spend = self._spend(error.usage)
            elif spend == Spend():
                is_final = not error.maybe_billed
            raise self._outcome(ticket, error, reply) from error.__cause__
        finally:
            meter.settle(ticket, spend, is_final, reply.output, fault or None)

    async def _send(self, request: Request) -> Reply:
        model = self.model
        try:
            async with asyncio.timeout(model.timeout):
                reply = await model.complete(replace(request, check=None, key=None))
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

    def _check(self, ticket: Ticket, reply: Reply) -> None:
        if reply.truncated and ticket.is_last:
            self._meter.refuse()
        cap, written = ticket.request.max_tokens or self.model.max_tokens, (reply.usage or Usage()).output_tokens
        # A filter cuts a reply off too, but anywhere.
        is_full = reply.truncated and written > (0.9 * cap if cap else LONG_THOUGHT)
        if is_full and reply.output and not self.model.max_tokens and 0 < (cap or 0) < HIGHEST_OUTPUT_CAP:
            raise OutputCapError(f"{self.name} needs more than {cap:,} tokens.")  # Only the budget set that cap.
        if is_full and not reply.output:
            raise OutputCapError(
                f"{self.name} used all of its {cap or written:,} tokens on reasoning, and wrote no answer. "
                "Raise max_tokens, or lower its reasoning."
            )
        if ticket.request.check:
            ticket.request.check(reply)

    def _outcome(self, ticket: Ticket, error: ModelError, reply: Reply) -> ModelError:
        meter = self._meter
        if isinstance(error, OutputCapError):
            if ticket.is_last:
                meter.refuse()
            if meter.forecast.raise_cap(self.model, ticket.request.max_tokens or 0):
                return UnsupportedError(str(error))  # So that it is sent again at once.
        if isinstance(error, InvalidReplyError):
            error.output = reply.output
        if isinstance(error, RateLimitError):
            meter.last_refusal = error
        meter.last_failure = error
        return error

    def _likely_usage(self, ticket: Ticket) -> Usage:
        """What may be billed for a request that was cut off, within what was set aside for it."""
        self._meter.estimated = True
        usage = self._meter.forecast.likely_usage(ticket.request, self.model)
        if not (ticket.tokens and (cap := ticket.request.max_tokens)):
            return usage
        read, written = min(usage.input_tokens, ticket.tokens - cap), min(usage.output_tokens, cap)
        return replace(usage, input_tokens=read, output_tokens=written)

    def _estimate(self, ticket: Ticket, reply: Reply) -> Usage:
        self._meter.estimated = True
        written = estimate_tokens(reply.output)
        return Usage(self.model.count_tokens(ticket.request), min(written, ticket.request.max_tokens or written))

    def _spend(self, usage: Usage, cost_usd: float | None = None) -> Spend:
        price = self.model.price
        return Spend(usage=usage, cost_usd=price.of(usage) if cost_usd is None and price else cost_usd)
