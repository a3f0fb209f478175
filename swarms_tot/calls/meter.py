"""Counts what a search spends, and what is set aside for its requests."""

import asyncio
import math
import time
from collections import Counter
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import count
from typing import Any, NoReturn

from swarms_tot.calls.forecast import Forecast
from swarms_tot.calls.reserve import Reserve
from swarms_tot.errors import ModelError, RateLimitError
from swarms_tot.events import CallFinished, CallStarted, Event
from swarms_tot.models.base import Model, Reply, Request, most_tokens
from swarms_tot.storage.journal import Journal
from swarms_tot.tree import Budget, Spend
from swarms_tot.tree.shared import Amounts, BudgetLoan


class OverBudget(Exception):
    """The budget refused a request. Its conversation ends there."""


@dataclass(slots=True, eq=False)
class Ticket:
    """A request that the budget can bear, and what is set aside for it."""

    request: Request
    model: Model
    tokens: int = 0
    usd: float = 0.0
    is_last: bool = False
    """Whether its output cap was lowered to all that the budget has left."""
    counted: int = 0
    """Its input tokens, as its model counts them."""
    number: int = 0
    """In its events."""
    sent_at: float = 0.0


class Meter:
    """A request is reserved for, waits its turn, is admitted as it is sent, and is then settled."""

    def __init__(self, budget: Budget, kept: Reserve | None = None, loan: BudgetLoan | None = None) -> None:
        """What is `kept` may be spent only by the answer."""
        self.budget, self.kept, self.loan = budget, kept, loan or BudgetLoan()
        self._own = budget
        """With a loan, `budget` is lowered to what has been lent so far."""
        self._carried: Amounts = {}
        """What a checkpoint had used, which no loan need cover."""
        self._short_of: str | None = None
        self.on_settled: Callable[[], None] = lambda: None
        self.emit: Callable[[Event], None] = lambda event: None
        self.journal = Journal(self.snapshot)
        """What is spent is saved with each of its writes."""
        self.forecast = Forecast()
        self.by_role: dict[str, Spend] = {}
        self.by_model: dict[str, Spend] = {}
        """By the model's name."""
        self.total = Spend()
        self.faults: Counter[str] = Counter()
        self.estimated = False
        self.exhausted = False
        """Whether anything has been refused."""
        self.wants_more_calls = False
        """Whether the strategy stopped early, because the calls left could not be enough."""
        self.lost_calls = 0
        """Calls of this run that a provider failed through all retries, or kept waiting to the end."""
        self.any_succeeded = False
        self.last_failure: ModelError | None = None
        self.last_refusal: RateLimitError | None = None
        self.paid_now = Spend()
        """What was spent since this run began, without what a checkpoint carried over."""
        self.out_of_time = False
        """Whether the clock has cut any work short."""
        self._tool_calls = 0
        # Set aside for requests in flight. One whose outcome is never known may have been billed, so its share stays.
        self._held_tokens, self._held_usd = 0, 0.0
        self._in_flight = 0
        self._reserved: dict[int, Ticket] = {}
        """By the identity of their requests."""
        self.queue = asyncio.Lock()  # A fair one, so requests are reserved for in the order asked.
        self.prepared: set[int] = set()
        """The identities of the models whose `prepare` has been awaited."""
        self._numbers = count()
        self._settled = asyncio.Event()
        self._began = time.monotonic()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._began

    def seconds_left(self, for_answer: bool = False) -> float:
        """Until nothing more is admitted."""
        if (whole := self.budget.seconds) is None:
            return math.inf
        stopping = min(whole / 10, 0.05 + whole / 100)
        return whole - stopping - self.seconds - (self.kept.seconds(whole) if self.kept and not for_answer else 0)

    @property
    def used(self) -> dict[str, float]:
        """All that counts against each limit."""
        reserved = self._reserved.values()
        tokens = self.total.tokens + self._held_tokens + sum(one.tokens for one in reserved)
        usd = (self.total.cost_usd or 0) + self._held_usd + sum(one.usd for one in reserved)
        return {"calls": self._calls, "tokens": tokens, "usd": usd, "seconds": self.seconds}

    @property
    def limits_tokens(self) -> bool:
        """Whether any budget does, by their number or their price."""
        return self._own.tokens is not None or self._own.usd is not None or bool(self.loan.left.keys() - {"calls"})

    def limit_met(self, suspects: Container[str] = ()) -> str | None:
        """The limit of the budget that has refused something. Of two that are equally near, one of the `suspects`."""
        used, budget = self.used, self.budget
        if self.out_of_time:
            return "seconds"
        if not self.exhausted:
            return None
        if self.wants_more_calls or self._short_of:
            return self._short_of or "calls"
        if budget.calls is not None and used["calls"] >= budget.calls - 1:  # One may have been kept for the answer.
            return "calls"
        shares = {
            name: (used[name] / most if most else 1, name in suspects)
            for name in ("tokens", "usd")
            if (most := getattr(budget, name)) is not None
        }
        return max(shares, key=shares.__getitem__, default="calls")

    @property
    def _calls(self) -> int:
        return self.total.calls + self.total.cached_calls + self._tool_calls + len(self._reserved)

    def reserve(self, ticket: Ticket) -> None:
        """Raises `OverBudget` if no call is left for it."""
        self.need_call(ticket.request.role)
        self._reserved[id(ticket.request)] = ticket

    async def another_ends(self) -> bool:
        """Wait until a request is settled or released. False if there is none to wait for."""
        if not (self._in_flight or self._reserved):
            return False
        self._settled.clear()
        return await self._settled.wait()

    def release(self, ticket: Ticket) -> None:
        """Give back what was reserved, unless the request was sent."""
        if self._reserved.pop(id(ticket.request), None):
            self._settled.set()

    @contextmanager
    def waiting_for(self, model: Model) -> Iterator[None]:
        """If the search is stopped within this block, and no call has succeeded, its error will say why."""
        try:
            yield
        except asyncio.CancelledError:
            self.lost_calls += 1
            said = f" Its last refusal: {self.last_refusal}" if self.last_refusal else ""
            self.last_failure = RateLimitError(
                f"The search ran out of time while it waited for the rate limit of {model.name}. "
                f"Allow it more seconds, run fewer searches at once, or name fallback_models.{said}"
            )
            raise

    def admit(self, request: Request) -> Ticket:
        """Count a request that was reserved for, as it is sent. Raises `OverBudget` if time has run out."""
        if not self._has_time(request.role):
            self.refuse()
        ticket = self._reserved.pop(id(request))
        ticket.sent_at = self.seconds
        self._add(request.role, ticket.model, Spend(calls=1))
        self._held_tokens += ticket.tokens
        self._held_usd += ticket.usd
        self._in_flight += 1
        self._announce(ticket)
        return ticket

    def settle(self, ticket: Ticket, spend: Spend, is_final: bool, output: str, fault: str | None) -> None:
        """Close an admitted request. Unless what it cost `is_final`, the rest of its share stays set aside."""
        self._in_flight -= 1
        self._settled.set()
        self._held_tokens -= ticket.tokens if is_final else min(ticket.tokens, spend.usage.total_tokens)
        self._held_usd -= ticket.usd if is_final else min(ticket.usd, spend.cost_usd or 0)
        self._add(ticket.request.role, ticket.model, spend)
        if is_final and spend.usage.input_tokens:
            self.forecast.note(ticket.request, ticket.model, ticket.counted, spend.usage)
        if self.kept and not fault:
            self.kept.note(ticket.counted, most_tokens(output) if ticket.counted else 0, self.seconds - ticket.sent_at)
        self.on_settled()
        self._report(ticket, output, spend, fault)

    def refuse(self) -> NoReturn:
        self.exhausted = True
        raise OverBudget from None

    def count_cache_hit(self, request: Request, model: Model, reply: Reply) -> None:
        self.need_call(request.role)
        self._add(request.role, model, spend := Spend(cached_calls=1))
        self._announce(ticket := Ticket(request, model))
        self._report(ticket, reply.output, spend, None)

    def admit_work(self) -> bool:
        """Count a call of a tool, or of code that writes a whole answer, if there is room."""
        admitted = self._has_call("generator")
        self._tool_calls += admitted
        return admitted

    def snapshot(self) -> dict[str, Any]:
        return {
            "by_role": {role: spend.to_dict() for role, spend in self.by_role.items()},
            "by_model": {name: spend.to_dict() for name, spend in self.by_model.items()},
            "faults": dict(self.faults),
            "estimated": self.estimated,
            "tool_calls": self._tool_calls,
            "held_tokens": self._held_tokens,
            "held_usd": self._held_usd,
            "miscounts": dict(self.forecast.miscounts),
            "seconds": self.seconds,
        }

    def restore(self, snapshot: dict[str, Any]) -> None:
        self.by_role = {role: Spend.from_dict(spend) for role, spend in snapshot["by_role"].items()}
        self.by_model = {name: Spend.from_dict(spend) for name, spend in snapshot.get("by_model", {}).items()}
        self.total = sum(self.by_role.values(), Spend())
        self.faults.update(snapshot["faults"])
        self.estimated, self._tool_calls = snapshot["estimated"], snapshot["tool_calls"]
        self._held_tokens, self._held_usd = snapshot["held_tokens"], snapshot["held_usd"]
        self.forecast.miscounts = {name: tuple(pair) for name, pair in snapshot.get("miscounts", {}).items()}
        self._began -= snapshot["seconds"]
        self._carried = self.used

    @contextmanager
    def borrowing(self) -> Iterator[None]:
        """The whole search runs within this."""
        with self.loan:
            try:
                yield
            finally:
                self.loan.repay({name: used - self._carried.get(name, 0) for name, used in self.used.items()})

    def borrow(self, more: Amounts, least: Amounts, patient: bool) -> bool:
        """Raise the loan to so much `more` than is used, within its fair share. False if it should wait."""
        used, share = self.used, self.loan.share(least, spare=1)
        own = {name: math.inf if (most := getattr(self._own, name)) is None else most for name in share}
        carried = {name: self._carried.get(name, 0) for name in share}
        needed = {name: min(own[name], used[name] + more[name]) - carried[name] for name in share if name in more}
        if not self.loan.take({name: min(share[name], needed.get(name, 0)) for name in share}, patient):
            return False
        lent: dict[str, Any] = {name: min(own[name], carried[name] + held) for name, held in self.loan.held.items()}
        self.budget = replace(self._own, **lent)
        self._short_of = next((name for name in needed if self.loan.held[name] < needed[name] - 1e-12), self._short_of)
        return True

    def _add(self, role: str, model: Model, spend: Spend) -> None:
        self.by_role[role] = self.by_role.get(role, Spend()) + spend
        self.by_model[model.name] = self.by_model.get(model.name, Spend()) + spend
        self.total += spend
        self.paid_now += spend
        self.loan.note(spend)

    def _announce(self, ticket: Ticket) -> None:
        ticket.number = next(self._numbers)
        self.emit(CallStarted(ticket.number, ticket.request.role, ticket.model.name, ticket.request.messages))

    def _report(self, ticket: Ticket, output: str, spend: Spend, fault: str | None) -> None:
        spent = spend.usage, spend.cost_usd, bool(spend.cached_calls)
        self.emit(
            CallFinished(ticket.number, ticket.request.role, ticket.model.name, output, *spent, fault, self.total)
        )

    def need_call(self, role: str) -> None:
        if not self._has_call(role):
            self.refuse()

    def kept_from(self, role: str) -> Reserve | None:
        return None if role == "answer" else self.kept

    def _has_call(self, role: str) -> bool:
        kept = bool(self.kept_from(role))
        if self.loan:
            self.borrow({"calls": 1 + kept}, {"calls": 1}, patient=False)
        has_call = self._has_time(role) and (self.budget.calls is None or self._calls + kept < self.budget.calls)
        self.exhausted |= not has_call
        return has_call

    def _has_time(self, role: str) -> bool:
        has_time = self.seconds_left(role == "answer") > 0
        self.out_of_time |= not has_time
        return has_time
