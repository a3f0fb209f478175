"""Limits on what a search may spend."""

import math
from dataclasses import dataclass
from numbers import Integral, Real

from swarms_tot.errors import SettingsError


@dataclass(frozen=True, slots=True)
class Budget:
    """Limits on one search. None means no limit."""

    calls: int | None = None
    """Requests to models: retries, cache hits and the answer call included. Each tool call counts as one too."""
    tokens: int | None = None
    """Input and output tokens that are paid for."""
    usd: float | None = None
    """Dollars. Every model's price must be known."""
    seconds: float | None = None
    """Time on the clock."""

    def __post_init__(self) -> None:
        for name, kind in (("calls", Integral), ("tokens", Integral), ("usd", Real), ("seconds", Real)):
            value = getattr(self, name)
            if value is None:
                continue
            if isinstance(value, bool) or not isinstance(value, kind) or not 0 <= float(value) < math.inf:
                noun = "a whole number" if kind is Integral else "a number"
                raise SettingsError(f"budget {name} must be {noun}, 0 or more, or None; got {value!r}.")


def limit_reached(name: str | None) -> str:
    """Words for the end of a search, by the name of a budget's field or of another setting."""
    things = {"calls": "calls", "tokens": "tokens", "usd": "money", "seconds": "time"}
    return f"the limit on {things[name]} was reached" if name in things else f"{name or 'a limit'} was reached"
