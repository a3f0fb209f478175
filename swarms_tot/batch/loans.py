"""How much each search of a batch borrows. It may run on another machine, so it gets all of its loan at the start."""

import math
import time

from swarms_tot.batch.job import Job, JobResult
from swarms_tot.tree import Budget
from swarms_tot.tree.shared import Amounts, BudgetLoan, SharedBudget


class Loans:
    """The batch's total is its `budget`, or its share of what it has a `claim` on."""

    def __init__(self, budget: Budget, claim: BudgetLoan) -> None:
        self.claim = claim
        self.deadline = None if budget.seconds is None else time.time() + budget.seconds
        share = SharedBudget(**claim.share({"calls": 1}, spare=0))  # type: ignore[arg-type]
        self._total = BudgetLoan([SharedBudget(budget.calls, budget.tokens, budget.usd), share, *claim.budgets])
        self._loans: dict[int, BudgetLoan] = {}
        self._dearest: Amounts = dict.fromkeys(self._total.left, 0)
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
        wanted = {}
        for name, left in self._total.left.items():
            amount = max(2 * self._dearest[name], left / min(places, 1 + self._finished))
            if (most := getattr(job.settings.limits, name)) is not None:
                amount = most + job.wasted.get(name, 0)  # All that it can use.
            if self._loans and amount > left:
                return None
            wanted[name] = min(left, amount if name == "usd" else math.ceil(amount))
        loan = BudgetLoan(self._total.budgets) if wanted else BudgetLoan()
        if not loan.take(wanted, patient=True):
            return None
        self._loans[job.index] = loan
        return loan.held

    def close(self) -> None:
        """Give back the loans of jobs that never began."""
        for loan in self._loans.values():
            loan.repay({})

    def settle(self, job: Job, outcome: JobResult | None) -> None:
        """With no outcome, nobody knows what the job spent, so all of its loan is gone."""
        loan = self._loans.pop(job.index)
        if outcome and (name := outcome.short_of):
            if name == "seconds" or loan.held[name] >= self._total.left[name] - 1e-12:
                self._ran_out = True
            else:
                self._dearest[name] = max(self._dearest[name], loan.held[name])
        elif outcome and outcome.result.stop_reason != "error":
            self._finished += 1
        used = {name: outcome.used.get(name, job.used(name)) for name in loan.held} if outcome else {}
        self._dearest |= {name: max(self._dearest[name], amount) for name, amount in used.items()}
        loan.repay({name: amount - job.used(name) for name, amount in used.items()} if outcome else loan.held)
