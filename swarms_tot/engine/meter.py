"""Counts what a search spends, and admits a request only if the budget can bear its worst case."""

import asyncio
import math
import time
from collections import Counter
from collections.abc import Container
from dataclasses import dataclass, replace
from typing import Any

from swarms_tot.models.base import Model, Request, most_tokens, text_of
from swarms_tot.tree import Budget, Spend, Usage

DEFAULT_OUTPUT_CAP = 4096
"""Under a budget of tokens or dollars, the output cap of a model that has none of its own."""
HIGHEST_OUTPUT_CAP = 65_536
"""How far that cap is raised, if reasoning fills it."""


@dataclass(frozen=True, slots=True, eq=False)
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

    @property
    def may_grow(self) -> bool:
        """Whether its output cap is only our default, which the user did not choose."""
        return not self.model.max_tokens and 0 < (self.request.max_tokens or 0) < HIGHEST_OUTPUT_CAP


class Meter:
    """A request is reserved for, waits its turn, is released and admitted as it is sent, and is then settled."""

    def __init__(self, budget: Budget, keep_answer_call: bool = False, cancels: bool = False) -> None:
        """`cancels` is whether the search may end with requests in flight, whose shares are then never given back."""
        self.budget = budget
        self.by_role: dict[str, Spend] = {}
        self.by_model: dict[str, Spend] = {}
        """By the model's name. It lacks what a checkpoint of release 1.0 carried over."""
        self.total = Spend()
        self.faults: Counter[str] = Counter()
        self.estimated = False
        self.exhausted = False
        """Whether anything has been refused."""
        self.wants_more_calls = False
        """Whether the strategy stopped early, because the calls left could not be enough."""
        self.lost_calls = 0
        """Calls of this run that a provider failed through all retries, or kept waiting to the end."""
        self.paid_now = Usage()
        """The usage since this run began, without what a checkpoint carried over."""
        self.deadline = math.inf
        """The value of `seconds` from which nothing is admitted."""
        self._kept_calls = int(keep_answer_call)
        self._keeps_room = keep_answer_call and cancels
        self._tool_calls = 0
        # Set aside for requests in flight. One whose outcome is never known may have been billed, so its share stays.
        self._held_tokens, self._held_usd = 0, 0.0
        self._in_flight = 0
        self._reserved: list[Ticket] = []
        self._caps: dict[str, int] = {}
        self._miscounts: dict[str, tuple[float, int]] = {}
        """By model: the most that it has billed above its own count of the input, as a ratio and in tokens."""
        self._last_read: dict[tuple[str, ...], tuple[Counter[str], int]] = {}
        """By model and functions: the lines of the last request that was billed, and its input tokens."""
        self._settled = asyncio.Event()
        self._began = time.monotonic()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._began

    @property
    def used(self) -> dict[str, float]:
        """All that counts against each limit."""
        return {"calls": self._calls, "tokens": self._tokens, "usd": self._usd, "seconds": self.seconds}

    def limit_met(self, suspects: Container[str] = ()) -> str | None:
        """The limit of the budget that has refused something. Of two that are equally near, one of the `suspects`."""
        used, budget = self.used, self.budget
        if used["seconds"] >= self.deadline - 0.02:  # A timer may fire one tick of the clock early.
            return "seconds"
        if not self.exhausted:
            return None
        if self.wants_more_calls:
            return "calls"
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

    @property
    def _tokens(self) -> int:
        return self.total.usage.total_tokens + self._held_tokens + sum(ticket.tokens for ticket in self._reserved)

    @property
    def _usd(self) -> float:
        return (self.total.cost_usd or 0) + self._held_usd + sum(ticket.usd for ticket in self._reserved)

    async def reserve(self, request: Request, model: Model) -> Ticket | None:
        """Set aside the request's worst case, or give None if the budget cannot bear it."""
        if not self._has_call(request.role):
            return None
        is_counted = self.budget.tokens is not None or self.budget.usd is not None
        ticket = await self._room_for(request, model) if is_counted else Ticket(request, model)
        if not ticket or not self._has_call(request.role):
            return None
        self._reserved.append(ticket)
        return ticket

    def release(self, ticket: Ticket) -> None:
        """Give back what was reserved."""
        self._reserved.remove(ticket)
        self._settled.set()

    def admit(self, ticket: Ticket) -> bool:
        """Count a request that has just been released, unless time has run out."""
        if self.seconds >= self.deadline:
            self.exhausted = True
            return False
        self._add(ticket.request.role, ticket.model, Spend(calls=1))
        self._held_tokens += ticket.tokens
        self._held_usd += ticket.usd
        self._in_flight += 1
        return True

    def settle(self, ticket: Ticket, spend: Spend | None) -> None:
        """Close an admitted request. None means that what it cost will never be known."""
        self._in_flight -= 1
        self._settled.set()
        if spend is not None:
            self._held_tokens -= ticket.tokens
            self._held_usd -= ticket.usd
            self._add(ticket.request.role, ticket.model, spend)
            self.paid_now += spend.usage
            billed = spend.usage.input_tokens
            if ticket.counted and billed:
                self._last_read[_kind(ticket.request, ticket.model)] = _lines(ticket.request), billed
            if 0 < ticket.counted < billed:
                ratio, excess = self._miscounts.get(ticket.model.name, (1.0, 0))
                worst = max(ratio, billed / ticket.counted), max(excess, billed - ticket.counted)
                self._miscounts[ticket.model.name] = worst

    def raise_cap(self, ticket: Ticket) -> None:
        """Reasoning filled the request's cap, so the model's next requests get a higher one."""
        higher = min(4 * (ticket.request.max_tokens or 0), HIGHEST_OUTPUT_CAP)
        self._caps[ticket.model.name] = max(self._caps.get(ticket.model.name, 0), higher)

    def admit_cache_hit(self, role: str, model: Model) -> bool:
        if admitted := self._has_call(role):
            self._add(role, model, Spend(cached_calls=1))
        return admitted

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
            "miscounts": dict(self._miscounts),
            "seconds": self.seconds,
        }

    def restore(self, snapshot: dict[str, Any]) -> None:
        self.by_role = {role: Spend.from_dict(spend) for role, spend in snapshot["by_role"].items()}
        self.by_model = {name: Spend.from_dict(spend) for name, spend in snapshot.get("by_model", {}).items()}
        self.total = sum(self.by_role.values(), Spend())
        self.faults.update(snapshot["faults"])
        self.estimated, self._tool_calls = snapshot["estimated"], snapshot["tool_calls"]
        self._held_tokens, self._held_usd = snapshot["held_tokens"], snapshot["held_usd"]
        self._miscounts = {name: tuple(pair) for name, pair in snapshot.get("miscounts", {}).items()}
        self._began -= snapshot["seconds"]

    def _add(self, role: str, model: Model, spend: Spend) -> None:
        self.by_role[role] = self.by_role.get(role, Spend()) + spend
        self.by_model[model.name] = self.by_model.get(model.name, Spend()) + spend
        self.total += spend

    def _has_call(self, role: str) -> bool:
        kept = 0 if role == "answer" else self._kept_calls
        has_call = (
            self.budget.calls is None or self._calls + kept < self.budget.calls
        ) and self.seconds < self.deadline
        self.exhausted |= not has_call
        return has_call

    async def _room_for(self, request: Request, model: Model) -> Ticket | None:
        counted = model.count_tokens(request)
        while True:
            read = self._most_input(request, counted, model)
            wanted = model.max_tokens or max(self._caps.get(model.name, DEFAULT_OUTPUT_CAP), model.min_tokens)
            cap = int(min(wanted, self._output_room(read, model)))
            shares = 2 if self._keeps_room and request.role != "answer" else 1  # The other is for the answer.
            if self._output_room(shares * read, model) >= shares * wanted or not (self._in_flight or self._reserved):
                break
            # Other requests rarely use all that they hold, so wait for them before lowering the cap.
            self._settled.clear()
            await self._settled.wait()
        if cap < min(wanted, model.min_tokens):
            self.exhausted = True
            return None
        worst = Usage(read, cap)
        usd = model.price.worst(read).of(worst) if model.price else 0.0
        return Ticket(replace(request, max_tokens=cap), model, worst.total_tokens, usd, cap < wanted, counted)

    def _most_input(self, request: Request, counted: int, model: Model) -> int:
        """The model's own count, corrected by what the provider has billed."""
        if model.name in self._miscounts:  # It may count in smaller tokens, or may add a prompt of its own.
            ratio, excess = self._miscounts[model.name]
            return math.ceil(1.05 * max(counted * ratio, counted + excess))
        if last := self._last_read.get(_kind(request, model)):  # Only the lines that are new need an estimate.
            new = "\n".join((_lines(request) - last[0]).elements())
            return min(counted, math.ceil(1.02 * last[1]) + most_tokens(new))
        return counted

    def _output_room(self, read: int, model: Model) -> float:
        """The most output that the budget can pay for, after this much input."""
        room = math.inf
        if self.budget.tokens is not None:
            room = self.budget.tokens - self._tokens - read
        if self.budget.usd is not None and model.price:
            price = model.price.worst(read)
            left = self.budget.usd - self._usd - price.of(Usage(read))
            if left < 0:
                return 0
            if price.output:
                room = min(room, left * 1e6 // price.output)
        return room


def _kind(request: Request, model: Model) -> tuple[str, ...]:
    """Requests of one kind differ only in their text."""
    return model.name, model.endpoint, request.role, *(function.name for function in request.functions)


def _lines(request: Request) -> Counter[str]:
    return Counter(line for turn in request.messages for line in text_of(turn["content"]).split("\n"))
