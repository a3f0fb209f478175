"""Keeps keys and passwords out of errors, replies and whatever a model is shown."""

import json
import os
import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlsplit

HIDDEN = "[hidden]"

_SECRET_NAME = re.compile(r"auth|key(?!s)|token(?!s)|secret|cookie|passw|credential|signature|^sig$|^code$", re.I)
# Providers echo a key with its middle starred out, which still gives some of it away.
_PART_OF_A_KEY = re.compile(r"\bsk-[\w*.-]{6,}|(?<![\w-])[\w-]{0,40}+\*{4,}+[\w-]*+")
_END = 6
_RUN = 8
"""A word that shares this many characters in a row with a key is taken for a part of it."""
_LONG_WORD = re.compile(rf"[\w+-]{{{_RUN},}}")
PASSWORD_IN_URL = re.compile(r"://[^/:@\s]*:([^/@\s]+)@")
_SECRET_VARIABLE = re.compile(r"key|token|secret|passw|credential|cookie|auth(?!or)|(^|_)(pat|pass|dsn)$", re.I)
SHORTEST = 8
"""Of a value that was only found. A shorter one, such as "test", may well be in honest output."""


def _runs(text: str) -> set[str]:
    return {text[start : start + _RUN] for start in range(len(text) - _RUN + 1)}


def is_secret_name(name: object) -> bool:
    return bool(_SECRET_NAME.search(str(name)))


def secrets_in(name: str, value: str) -> list[str]:
    """What is secret in a variable or an option."""
    named = _SECRET_VARIABLE.search(name) and not (os.path.isabs(value) and os.path.exists(value))
    found = [value.strip()] if named or value.startswith("sk-") else []
    return [secret for secret in found + PASSWORD_IN_URL.findall(value) if len(secret) >= SHORTEST]


class Secrets:
    """Values to hide. The repr shows none, as loguru prints local variables."""

    def __init__(self, values: Iterable[Any] = ()) -> None:
        self._values: set[str] = set()
        for value in values:
            self.add(value)

    def copy(self) -> "Secrets":
        other = Secrets()
        other._values = set(self._values)
        return other

    def add(self, value: Any) -> None:
        if isinstance(value, str) and value not in self._values:
            value = re.sub(r"^(Bearer|Basic|Token) ", "", value.strip(), flags=re.I)
            if len(value) >= 4:
                escaped = json.dumps(value)[1:-1]
                self._values |= {value, quote(value, safe="", errors="replace"), escaped}
                # As PHP and .NET write JSON.
                self._values |= {escaped.replace("/", r"\/"), escaped.replace("+", r"\u002B")}

    def add_named(self, pairs: Iterable[tuple[str, Any]]) -> None:
        for name, value in pairs:
            if is_secret_name(name):
                self.add(value)

    def add_variables(self, pairs: Iterable[tuple[str, str]]) -> None:
        for name, value in pairs:
            for secret in secrets_in(name, value):
                self.add(secret)

    def add_url(self, url: str) -> None:
        if "@" in url or "?" in url:
            parts = urlsplit(url)
            self.add(unquote(parts.password or parts.username or ""))
            self.add_named(parse_qsl(parts.query))

    def occur_in(self, text: str) -> bool:
        return any(value in text for value in self._values)

    def scrub(self, text: str) -> str:
        for value in sorted(self._values - {"none"}, key=len, reverse=True):
            text = text.replace(value, HIDDEN)
            if "..." in text and (value[:_END] in text or value[-_END:] in text):  # A test runner has shortened it.
                for size in range(len(value) - 1, _END - 1, -1):
                    text = text.replace(f"{value[:size]}...", f"{HIDDEN}...")
                    text = text.replace(f"...{value[-size:]}", f"...{HIDDEN}")
        return text

    def scrub_error(self, text: str) -> str:
        text = self.scrub(text)
        known = set().union(*map(_runs, self._values))
        text = _LONG_WORD.sub(lambda word: word[0] if known.isdisjoint(_runs(word[0])) else HIDDEN, text)
        return _PART_OF_A_KEY.sub(HIDDEN, text)

    def scrub_source(self, text: str) -> str:
        """As a reply, but every line stays a line."""
        if not self.occur_in(text):
            return text
        lines = Secrets(line for value in self._values for line in value.splitlines())
        return lines.scrub_reply(text)

    def scrub_reply(self, text: str) -> str:
        """Stand-ins such as "ollama" or "1234" are left, as an answer may really hold them."""
        for value in sorted(self._values, key=len, reverse=True):
            mixed = len(value) >= 8 and not value.isdigit() and any(map(str.isdigit, value))
            if mixed or len(value) >= 12 or value.startswith("sk-"):
                text = text.replace(value, HIDDEN)
        return text
