"""Tokens and money spent."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True)
class Usage:
    """Token counts, under the names that swarms uses."""

    input_tokens: int = 0
    """All that was read, cached or not."""
    output_tokens: int = 0
    """All that was written, reasoning included."""
    cached_tokens: int = 0
    """The part of the input that the provider's prompt cache served."""
    reasoning_tokens: int = 0
    """The part of the output spent on hidden reasoning."""
    cache_write_tokens: int = 0
    """The part of the input that was written to the provider's prompt cache, which can cost more."""

    @property
    def total_tokens(self) -> int:
        """Input and output together."""
        return self.input_tokens + self.output_tokens

    def __add__(self, other: Usage) -> Usage:
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.cached_tokens + other.cached_tokens,
            self.reasoning_tokens + other.reasoning_tokens,
            self.cache_write_tokens + other.cache_write_tokens,
        )

    def to_dict(self) -> dict[str, int]:
        """The counts by name. swarms has no name for cache writes, so they are listed only if there were any."""
        counts = {name: getattr(self, name) for name in (*self.__slots__, "total_tokens")}
        return {name: count for name, count in counts.items() if count or name != "cache_write_tokens"}

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Usage:
        """Read what `to_dict` gave."""
        return cls(*(int(data.get(name) or 0) for name in cls.__slots__))


@dataclass(frozen=True, slots=True)
class Spend:
    """What some calls came to."""

    calls: int = 0
    """Requests sent, failed ones included."""
    cached_calls: int = 0
    """Calls answered from the cache. They add no usage and no cost."""
    usage: Usage = field(default_factory=Usage)
    """The tokens paid for."""
    cost_usd: float | None = 0.0
    """None once any tokens had no known price."""

    @property
    def tokens(self) -> int:
        """Input and output together."""
        return self.usage.total_tokens

    def __add__(self, other: Spend) -> Spend:
        cost = None if self.cost_usd is None or other.cost_usd is None else self.cost_usd + other.cost_usd
        return Spend(
            self.calls + other.calls,
            self.cached_calls + other.cached_calls,
            self.usage + other.usage,
            # Rounded, so that the order in which replies arrive does not show in the sum.
            cost and round(cost, 12),
        )

    def to_dict(self) -> dict[str, Any]:
        """The calls, tokens and cost in one flat dictionary."""
        counts = {"calls": self.calls, "cached_calls": self.cached_calls}
        return {**counts, **self.usage.to_dict(), "cost_usd": self.cost_usd}

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Spend:
        """Read what `to_dict` gave."""
        return cls(data["calls"], data["cached_calls"], Usage.from_dict(data), data["cost_usd"])
