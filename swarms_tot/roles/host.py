"""What the engine lends to the roles of one search."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from swarms_tot.errors import CallFailedError
from swarms_tot.events import Event
from swarms_tot.models import Reply, Request
from swarms_tot.roles.branches import Branches
from swarms_tot.workers import Workers


class Keys(NamedTuple):
    """Give what a reply is stored under. They are called only if there is a store."""

    current: Callable[[], tuple[Any, ...]]
    version_1: Callable[[], tuple[Any, ...] | None]


@dataclass(frozen=True, slots=True)
class Called:
    """What came of one call to a model."""

    value: Any = None
    """None when the call failed, or the budget refused it."""
    tokens: int = 0
    cost_usd: float | None = 0.0
    failure: CallFailedError | None = None
    from_version_1: bool = False


Calls = Callable[[Request, Keys, Callable[[Reply], Any]], Awaitable[Called]]
"""Sends a request to a role's model, unless its reply is stored, and reads the reply."""


@dataclass(frozen=True)
class Host:
    task: str
    workers: Workers
    branches: Branches
    once: Callable[..., Awaitable[Any]]
    """`(key, work, paid=True)`: the JSON value that the work gave before the search was resumed, or gives now."""
    has_checkpoint: bool
    admit: Callable[[], bool]
    """Counts work that is no request against `Budget.calls`, if there is room."""
    is_spent: Callable[[], bool]
    emit: Callable[[Event], None]


def keyed(key: tuple[Any, ...], snapshot: str | None) -> tuple[Any, ...]:
    """The journal's key for work on these files."""
    return key if snapshot is None else (*key, snapshot)
