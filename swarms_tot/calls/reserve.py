"""What a search in steps keeps back from its budget, so that it can always write its answer."""

import math
from dataclasses import dataclass

from swarms_tot.models.base import Model
from swarms_tot.tree import Budget, Usage

SHARE = 0.25
"""Of a budget of tokens or dollars, the part that is kept for the answer's output, unless its cap is less."""
UNSEEN_SECONDS = 30.0
"""How long an answer is taken to need, until some call has shown how quick the model is."""


@dataclass
class Reserve:
    """Its size is learnt from the calls so far, since the answer's prompt holds what they read and wrote."""

    model: Model
    """The one that will write the answer."""
    schema_tokens: int = 0
    """What the user's `answer_schema` adds to its prompt."""
    reads_all: bool = False
    """Whether it is shown every branch with its critiques, and not one path."""
    _longest_call: int = 0
    _longest_reply: int = 0
    _all_replies: int = 0
    _slowest: float | None = None

    def note(self, read: int, written: int, seconds: float) -> None:
        self._longest_call = max(self._longest_call, read + written)
        self._longest_reply, self._all_replies = max(self._longest_reply, written), self._all_replies + written
        self._slowest = max(self._slowest or 0, seconds)

    def usage(self, budget: Budget, read: int, cap: int) -> Usage:
        """The answer's worst case, beside a request that reads so much. `cap` is the most that it could write."""
        share = math.inf if budget.tokens is None else SHARE * budget.tokens
        if budget.usd is not None and (price := self.model.price) and price.output:
            share = min(share, SHARE * budget.usd * 1e6 / price.output)
        shown = max(read, self._longest_call) + self.schema_tokens + self.reads_all * self._all_replies
        return Usage(shown, int(min(cap, max(share, self._longest_reply, self.model.min_tokens))))

    def seconds(self, whole: float) -> float:
        """An answer is longer than a step, so it gets twice the slowest call, and never over half the time."""
        return min(whole / 2, UNSEEN_SECONDS if self._slowest is None else 2 * self._slowest + whole / 20)
