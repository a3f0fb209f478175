"""One request to a provider, and what came of it."""

from dataclasses import dataclass, field
from typing import Any

from swarms_tot.errors import ModelError
from swarms_tot.models.base import Function
from swarms_tot.secrets import Secrets


@dataclass(repr=False, eq=False)
class Exchange:
    """Failures travel as data, since an exception's frames would carry the key along."""

    api: str = "chat"  # A key of `apis.BODIES`.
    asked: dict[str, Any] = field(default_factory=dict)  # Under the names of OpenAI's chat API.
    functions: tuple[Function, ...] = ()  # As they are offered.
    loose: set[str] = field(default_factory=set)  # The names of those whose schema is only described.
    parts: set[str] = field(default_factory=set)  # What a refusal could be blamed on.
    secrets: Secrets = field(default_factory=Secrets)
    url: str = ""
    was_sent: bool = False  # Whether the server may have got the request.
    overflowed: bool = False  # Whether the response was too long to read.
    status: int = 0
    headers: dict[str, str] = field(default_factory=dict)
    text: str = ""
    body: Any = None  # The text as JSON, or else as it is.
    failure: type[ModelError] | None = None  # If it is known without a response. The body then describes it.

    def fail(self, failure: type[ModelError], description: str) -> None:
        self.failure, self.body = failure, description


def at(value: Any, *path: str | int) -> Any:
    """The part of a JSON value at a path, or None. Gateways bend every form, so nothing is assumed."""
    for key in path:
        if isinstance(value, list) and isinstance(key, int):
            value = value[key] if key < len(value) else None
        else:
            value = value.get(key) if isinstance(value, dict) else None
    return value
