"""The user's keys and passwords, which neither a command nor its output may show to a model."""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from io import StringIO
from pathlib import Path

from dotenv.parser import parse_stream  # `dotenv_values` logs a warning for each line that it cannot read.

HIDDEN = "[hidden]"

_SECRET_NAME = re.compile(r"key|token|secret|passw|credential|cookie|auth(?!or)|(^|_)(pat|pass|dsn)$", re.I)
_PASSWORD_IN_URL = re.compile(r"://[^/:@\s]*:([^/@\s]+)@")
_SHORTEST_SECRET = 8
"""A shorter value, such as "test", may well be in honest output."""


def secrets_around(extra: Mapping[str, str], folders: Iterable[Path]) -> set[str]:
    """The values to hide in feedback. A program can come by them in other ways than its environment."""
    pairs: list[tuple[str, str | None]] = [*os.environ.items(), *extra.items()]
    for folder in folders:
        with suppress(OSError):
            stored = StringIO((folder / ".env").read_text("utf-8-sig", "replace"))
            pairs += [(binding.key, binding.value) for binding in parse_stream(stored) if binding.key]
    return {secret for name, value in pairs if value for secret in secrets_in(name, value)}


def secrets_in(name: str, value: str) -> list[str]:
    named = _SECRET_NAME.search(name) and not (os.path.isabs(value) and os.path.exists(value))
    found = [value.strip()] if named or value.startswith("sk-") else []
    return [secret for secret in found + _PASSWORD_IN_URL.findall(value) if len(secret) >= _SHORTEST_SECRET]


def hidden(text: str, secrets: Iterable[str]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, HIDDEN)
    return text
