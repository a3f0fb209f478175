"""Keeps keys out of errors and replies."""

import json
import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlsplit

HIDDEN = "[hidden]"

_SECRET_NAME = re.compile(r"auth|key(?!s)|token(?!s)|secret|cookie|passw|credential|signature|^sig$|^code$", re.I)
# Providers echo a key with its middle starred out, which still gives some of it away.
_PART_OF_A_KEY = re.compile(r"\bsk-[\w*.-]{6,}|(?<![\w-])[\w-]{0,40}+\*{4,}+[\w-]*+")
_RUN = 8
"""A word that shares this many characters in a row with a key is taken for a part of it."""
_LONG_WORD = re.compile(rf"[\w+-]{{{_RUN},}}")


def _runs(text: str) -> set[str]:
    return {text[start : start + _RUN] for start in range(len(text) - _RUN + 1)}


def is_secret_name(name: object) -> bool:
    return bool(_SECRET_NAME.search(str(name)))


class Secrets:
    """The credentials of one call. The repr shows none, as loguru prints local variables."""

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

    def add_url(self, url: str) -> None:
        if "@" in url or "?" in url:
            parts = urlsplit(url)
            self.add(unquote(parts.password or parts.username or ""))
            self.add_named(parse_qsl(parts.query))

    def occur_in(self, text: str) -> bool:
        return any(value in text for value in self._values)

    def scrub_error(self, text: str) -> str:
        for value in sorted(self._values, key=len, reverse=True):
            if value != "none":
                text = text.replace(value, HIDDEN)
        known = set().union(*map(_runs, self._values))
        text = _LONG_WORD.sub(lambda word: word[0] if known.isdisjoint(_runs(word[0])) else HIDDEN, text)
        return _PART_OF_A_KEY.sub(HIDDEN, text)

    def scrub_reply(self, text: str) -> str:
        """Stand-ins such as "ollama" or "1234" are left, as an answer may really hold them."""
        for value in sorted(self._values, key=len, reverse=True):
            mixed = len(value) >= 8 and not value.isdigit() and any(map(str.isdigit, value))
            if mixed or len(value) >= 12 or value.startswith("sk-"):
                text = text.replace(value, HIDDEN)
        return text
