"""Shares one budget among searches that cannot talk to each other.

Each search borrows a part and gives back what it did not use. The parts never add up to more than is left,
so the budget holds on any number of machines.
"""

import math
import time

from swarms_tot.batch.job import Amounts, Job, JobResult
from swarms_tot.tree import Budget


class Loans:
    def __init__(self, budget: Budget) -> None:
        self.deadline = None if budget.seconds is None else time.time() + budget.seconds
        self._left: Amounts = {
            name: most for name in ("calls", "tokens", "usd") if (most := getattr(budget, name)) is not None
        }
        self._loans: dict[int, Amounts] = {}
        self._dearest: Amounts = dict.fromkeys(self._left, 0)
        self._finished = 0
        self._ran_out = False

    @property
    def is_late(self) -> bool:
        return self.deadline is not None and time.time() >= self.deadline

    @property
    def is_empty(self) -> bool:
        return self._ran_out or self.is_late

    def lend(self, job: Job, places: int) -> Amounts | None:
        """Enough for the job to finish on, or None if it should wait for other loans to come back.

        Thin slices would leave every task half done. So a loan is at least twice the dearest search so far,
        and the budget is split into no more parts than searches have shown what they cost.
        """
        loan = {}
        for name, left in self._left.items():
            wanted = max(2 * self._dearest[name], left / min(places, 1 + self._finished))
            if (most := getattr(job.settings.limits, name)) is not None:
                wanted = most + job.wasted.get(name, 0)  # All that it can use.
            wanted = wanted if name == "usd" else math.ceil(wanted)
            if self._loans and wanted > left - sum(other[name] for other in self._loans.values()):
                return None
            loan[name] = min(wanted, left)
        self._loans[job.index] = loan
        return loan

    def settle(self, job: Job, outcome: JobResult | None) -> None:
        """With no outcome, nobody knows what the job spent, so all of its loan is gone."""
        loan = self._loans.pop(job.index)
        if outcome and (name := outcome.short_of):
            if name == "seconds" or loan[name] >= self._left[name]:
                self._ran_out = True
            else:
                self._dearest[name] = max(self._dearest[name], loan[name])
        elif outcome and outcome.result.stop_reason != "error":
            self._finished += 1
        for name in self._left:
            used = outcome.used.get(name, job.used(name)) if outcome else 0
            self._dearest[name] = max(self._dearest[name], used)
            self._left[name] = max(0, self._left[name] - (used - job.used(name) if outcome else loan[name]))
