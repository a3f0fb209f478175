"""One allowance for many searches. Each borrows from it, and gives back what it did not use.

The loans never add up to more than is left, so it holds across threads and, in a batch, across machines.
"""

import math
import os
import threading
import time
from collections.abc import Iterable
from contextvars import ContextVar
from dataclasses import asdict
from typing import Any, NoReturn, Self
from weakref import WeakKeyDictionary

from swarms_tot.errors import SettingsError
from swarms_tot.tree.budget import Budget
from swarms_tot.tree.usage import Spend

Amounts = dict[str, float]
"""By the names of a budget's fields."""

PATIENCE_SECONDS = 300
"""Loans that show no sign of life for so long are not waited for: their holder may be waiting for us."""

_lock = threading.RLock()  # One for all, since a loan may draw on several budgets.
_is_inside = ContextVar("is_inside", default=False)
_ONE_PROCESS = (
    "A SharedBudget cannot be {}, as each copy would spend all of it. "
    "Use threads, or give it to search_many(), which shares it among processes."
)
if hasattr(os, "register_at_fork"):  # Or a child could be born with the lock held by a thread that it lacks.
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)


class SharedBudget:
    """One allowance for every agent, search and batch that is given it as `budget`, across threads.

    It takes the limits of a `Budget`, but for `seconds`. [How it is shared](../budgets.md#one-budget-for-many).
    """

    def __init__(self, calls: int | None = None, tokens: int | None = None, usd: float | None = None) -> None:
        self.limits = limits = Budget(calls, tokens, usd)
        """What it began with."""
        self.spent = Spend()
        """So far, with `calls`, `tokens` and `cost_usd`."""
        self._left: Amounts = {name: most for name, most in asdict(limits).items() if most is not None}
        self._lent: Amounts = dict.fromkeys(self._left, 0)
        self._loans: set[BudgetLoan] = set()
        self._claims, self._process = 0, os.getpid()
        self._turns = WeakKeyDictionary[Any, int]()
        """How many searches each agent that holds it has begun."""
        self._awaited = 0.0
        """Until when its loans are waited for."""

    def __repr__(self) -> str:
        return f"SharedBudget(calls={self.limits.calls}, tokens={self.limits.tokens}, usd={self.limits.usd})"

    def __deepcopy__(self, memo: object = None) -> Self:
        return self

    __copy__ = __deepcopy__

    def __reduce__(self) -> NoReturn:
        raise SettingsError(_ONE_PROCESS.format("pickled"))


def enrol(agent: object, old: object, new: object) -> None:
    """Note that an agent's budget has changed, so that a share is kept for it before it has run."""
    with _lock:
        if isinstance(old, SharedBudget) and old is not new:
            old._turns.pop(agent, None)
        if isinstance(new, SharedBudget):
            new._turns.setdefault(agent, 0)


class BudgetLoan:
    """What one search holds of those `budgets` that are shared. Within `with`, it has a claim to a fair share."""

    def __init__(self, budgets: Iterable[object] = (), agent: object = None) -> None:
        self.budgets = list({id(one): one for one in budgets if isinstance(one, SharedBudget)}.values())
        if any(budget._process != os.getpid() for budget in self.budgets):
            raise SettingsError(_ONE_PROCESS.format("used in a forked process"))
        self.held: Amounts = {}
        self.is_inner = False
        """Whether it began within another search that holds a loan, for which it must not wait."""
        self._agent = self if agent is None else agent

    def __bool__(self) -> bool:
        return bool(self.budgets)

    def __enter__(self) -> Self:
        self.is_inner = _is_inside.get()
        _is_inside.set(self.is_inner or bool(self))
        with _lock:
            for budget in self.budgets:
                budget._claims += 1
                if self._agent in budget._turns:
                    budget._turns[self._agent] += 1
        return self

    def __exit__(self, *error: object) -> None:
        _is_inside.set(self.is_inner)
        with _lock:
            for budget in self.budgets:
                budget._claims -= 1

    @property
    def left(self) -> Amounts:
        """Of each limit, with what is lent still in it."""
        return _least(budget._left for budget in self.budgets)

    def share(self, least: Amounts, spare: int) -> Amounts:
        """An equal part with each search under way, each agent that has had fewer turns, and `spare` unknown others.

        It is no less than the `least` that an answer takes, but that much stays for each agent that has never run.
        """
        shares = []
        with _lock:
            for budget in self.budgets:
                mine = budget._turns.get(self._agent, math.inf)
                behind = [turns for turns in budget._turns.values() if turns < mine]
                parts, owed = budget._claims + len(behind) + spare, 0 if mine == 1 else behind.count(0)
                for name, left in budget._left.items():
                    equal, floor = left / parts if name == "usd" else left // parts, least.get(name, 0)
                    shares.append({name: max(equal, min(floor, left - owed * floor))})
            if self.is_inner:  # What the search around it holds will not come back in time.
                shares.append({name: self.held.get(name, 0) + free for name, free in self._free.items()})
        return _least(shares)

    @property
    def _free(self) -> Amounts:
        return _least(
            {name: max(0, left - one._lent[name]) for name, left in one._left.items()} for one in self.budgets
        )

    def take(self, wanted: Amounts, patient: bool) -> bool:
        """Hold so much, or what is free. If `patient`, take nothing rather than less, while other loans are out."""
        with _lock:
            free = self._free
            more = {name: max(0, min(wanted[name] - self.held.get(name, 0), free[name])) for name in free}
            is_short = any(free[name] < wanted[name] for name in free)
            if patient and is_short and any(one._loans and time.monotonic() < one._awaited for one in self.budgets):
                return False
            self.held = {name: self.held.get(name, 0) + amount for name, amount in more.items()}
            for budget in self.budgets:
                budget._loans.add(self)
                budget._lent = {name: lent + more[name] for name, lent in budget._lent.items()}
                budget._awaited = time.monotonic() + PATIENCE_SECONDS
            return True

    def note(self, spend: Spend) -> None:
        with _lock:
            for budget in self.budgets:
                budget.spent += spend

    def repay(self, used: Amounts) -> None:
        """Give back all but what was `used`."""
        with _lock:
            for budget in self.budgets:
                budget._loans.discard(self)
                budget._left = {name: max(0, left - used.get(name, 0)) for name, left in budget._left.items()}
                for name in budget._lent:  # Sums of dollars would leave a trace.
                    budget._lent[name] = budget._lent[name] - self.held.get(name, 0) if budget._loans else 0


def _least(several: Iterable[Amounts]) -> Amounts:
    least: Amounts = {}
    for amounts in several:
        least |= {name: min(amount, least.get(name, amount)) for name, amount in amounts.items()}
    return least
