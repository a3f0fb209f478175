"""Lets a request go only if the budget can bear its worst case."""

import asyncio
import math
from dataclasses import replace

from swarms_tot.calls.meter import Meter, Ticket
from swarms_tot.calls.reserve import Reserve
from swarms_tot.calls.wrapper import Wrapper
from swarms_tot.models.base import Model, Price, Reply, Request
from swarms_tot.tree import Budget, Usage
from swarms_tot.tree.shared import Amounts

SHORT_ANSWER = 500
"""Tokens. A shared budget is not cut into parts too thin to write so many."""


class Budgeted(Wrapper):
    """Sets a request's worst case aside, and lowers its output cap if need be."""

    def __init__(self, inner: Model, meter: Meter) -> None:
        super().__init__(inner)
        self._meter = meter

    async def complete(self, request: Request) -> Reply:
        ticket = await self._set_aside(request)
        if ticket.is_last and (warned := _warned(request, ticket.request.max_tokens or 0)):
            self._meter.release(ticket)
            ticket = await self._set_aside(warned)
        try:
            return await self.inner.complete(ticket.request)
        finally:
            self._meter.release(ticket)

    async def _set_aside(self, request: Request) -> Ticket:
        """Raises `OverBudget` if the budget cannot bear the request."""
        meter, model, kept = self._meter, self.model, self._meter.kept_from(request.role)
        async with meter.queue:
            if id(model) not in meter.prepared:  # A model may need to be loaded before it can count tokens.
                await model.prepare()
                meter.prepared.add(id(model))
            counted = model.count_tokens(request) if meter.limits_tokens else 0
            if meter.loan:
                await self._borrow(request, counted, kept)
            meter.need_call(request.role)
            ticket = await self._with_room(request, counted, kept) if meter.limits_tokens else Ticket(request, model)
            meter.reserve(ticket)
            return ticket

    async def _borrow(self, request: Request, counted: int, kept: Reserve | None) -> None:
        """Its worst case, and the answer's. Only a search that holds nothing waits, so no two wait for each other."""
        meter, model, forecast = self._meter, self.model, self._meter.forecast
        read, cap = forecast.most_input(request, model, counted), forecast.cap_of(model)
        calls = [(model, Usage(read, cap))]
        if kept:
            answer = kept.usage(Budget(), max(read, counted), forecast.cap_of(kept.model))
            calls.append((kept.model, answer + Usage(cap)))
        more, least = _worst(calls), _worst([(model, Usage(read, min(cap, max(SHORT_ANSWER, model.min_tokens))))])
        while not meter.borrow(more, least, patient=not meter.loan.held):
            await asyncio.sleep(0.05)  # Whoever repays may be on another thread's loop.

    async def _with_room(self, request: Request, counted: int, kept: Reserve | None) -> Ticket:
        """With the highest output cap that the budget can bear."""
        meter, model = self._meter, self.model
        while True:
            read, wanted = meter.forecast.most_input(request, model, counted), meter.forecast.cap_of(model)
            cap = int(min(wanted, self._output_room(read, kept, max(read, counted))))
            # Other requests rarely use all that they hold, so wait for them before lowering the cap.
            if cap == wanted or not await meter.another_ends():
                break
        if cap < min(wanted, model.min_tokens):
            meter.refuse()
        worst = Usage(read, cap)
        usd = model.price.worst(read).of(worst) if model.price else 0.0
        return Ticket(replace(request, max_tokens=cap), model, worst.total_tokens, usd, cap < wanted, counted)

    def _output_room(self, read: int, kept: Reserve | None, shown: int) -> float:
        """The most output that the budget can pay for, after this much input. The answer may read that output too."""
        budget, used, room = self._meter.budget, self._meter.used, math.inf
        answer = kept.usage(budget, shown, self._meter.forecast.cap_of(kept.model)) if kept else Usage()
        if budget.tokens is not None:
            room = (budget.tokens - used["tokens"] - read - answer.total_tokens) // (2 if kept else 1)
        if budget.usd is not None and self.model.price:
            price = self.model.price.worst(read)
            answers = ((kept and kept.model.price) or Price(0, 0)).worst(answer.input_tokens)
            left = budget.usd - used["usd"] - price.of(Usage(read)) - answers.of(answer)
            if left < 0:
                return 0
            if each := price.output + answers.input:
                room = min(room, left * 1e6 // each)
        return room


def _warned(request: Request, cap: int) -> Request | None:
    """An answer that overruns what was kept for it is lost, so its writer is told, if there is room to say so."""
    *earlier, last = request.messages
    if request.role != "answer" or request.tools or cap < 200 or not isinstance(last["content"], str):
        return None
    warning = f"\n\nThe budget is nearly spent: a reply of more than {cap // 2:,} words would be cut off and lost."
    return replace(request, messages=[*earlier, {**last, "content": last["content"] + warning}])


def _worst(calls: list[tuple[Model, Usage]]) -> Amounts:
    usd = sum(model.price.worst(usage.input_tokens).of(usage) for model, usage in calls if model.price)
    # The margin keeps rounding from costing a token of the cap.
    return {"calls": len(calls), "tokens": sum(usage.total_tokens for _, usage in calls), "usd": usd * 1.000001}
