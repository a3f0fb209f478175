"""Reads JSON, or nearly JSON, as a model wrote it, in linear time.

Slips of notation are forgiven. A missing quote or bracket never is: repair libraries supply it,
and so turn half a step into a whole one.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple, Self

from swarms_tot.models.reading.backslashes import SUSPECT, UnclearBackslash, unescape

MAX_DEPTH = 64

UNFINISHED = "The arguments are unfinished or are not valid JSON. Send them whole."
UNCLEAR = (
    r"A backslash in the arguments can be read in two ways. Write every real backslash twice, as in \\neq or "
    r"C:\\new. If you did, write each line break as \u000a and each tab as \u0009."
)

_GAP = re.compile(r"(?:\s++|//[^\n]*+|/\*.*?(?:\*/|\Z))*+", re.S)
_STRING_BODY = {
    quote: re.compile(rf"(?:[^{quote[0]}\\]++|\\.|(?!{quote}){quote[0]})*+", re.S) for quote in ('"""', "'''", '"', "'")
}
_RAW_QUOTES = ('<|"|>', "<escape>")  # Gemma's. Nothing is escaped between them.
_QUOTE = re.compile("|".join(map(re.escape, (*_STRING_BODY, *_RAW_QUOTES))))
_WORD = re.compile(r"[\w.+-]++")
_NUMBER = re.compile(r"[+-]?(?:(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:e[+-]?[0-9]++)?|nan|inf(?:inity)?)", re.I)
_CONSTANTS = {"true": True, "false": False, "null": None, "none": None}
_BRACKET = re.compile(r"[\[\]{}]")
_CLOSERS = {"{": "}", "[": "]", "(": ")"}


class Number(float):
    """A float that remembers how it was written, in case a string was wanted: 2.50 is not 2.5."""

    text: str

    def __new__(cls, text: str) -> Self:
        number = super().__new__(cls, text)
        number.text = text
        return number


class Broken(NamedTuple):
    """An object that is unfinished or malformed."""

    text: str
    why: str = UNFINISHED
    """What the model is told."""


_STRICT = json.JSONDecoder(parse_float=Number, strict=False)


def loads(text: str, *, strict: bool = False) -> Any:
    """The one value that the text is, or `Broken`. With `strict`, no slip is forgiven but a single backslash."""
    try:
        value = _STRICT.decode(text)
        if not SUSPECT.search(text):
            return value
    except (ValueError, RecursionError):
        if strict:
            return Broken(text)
    parser = _Parser(text, 0)
    try:
        value = parser.value()
    except ValueError:
        return Broken(text)
    return Broken(text) if parser.peek() else Broken(text, UNCLEAR) if parser.unclear else value


def read_container(text: str, start: int) -> tuple[Any, int]:
    """The value that a bracket opens, or None if it is only a bracket in prose; and where to go on."""
    parser = _Parser(text, start)
    try:
        value = parser.container()
        return Broken(text[start : parser.position], UNCLEAR) if parser.unclear else value, parser.position
    except ValueError:
        if not parser.saw_key:
            return None, parser.position
    # Skip all of it, so that none of its parts is taken for the whole.
    depth, end = parser.depth - (text[start] == "("), parser.position
    if depth:
        end = next((at for at, level in _levels(text, end) if level == -depth), len(text))
    return Broken(text[start:end]), end


def _levels(text: str, start: int) -> Iterator[tuple[int, int]]:
    level = 0
    for bracket in _BRACKET.finditer(text, start):
        level += 1 if bracket[0] in "[{" else -1
        yield bracket.end(), level


class _Parser:
    """JSON with single quotes, bare keys, comments, trailing commas and Python's constants."""

    def __init__(self, text: str, position: int) -> None:
        self.text, self.position = text, position
        self.depth = 0
        self.saw_key = False
        self.unclear = False

    def peek(self) -> str:
        self.take(_GAP)
        return self.text[self.position : self.position + 1]

    def take(self, pattern: re.Pattern[str]) -> str:
        if not (match := pattern.match(self.text, self.position)):
            raise ValueError
        self.position = match.end()
        return match[0]

    def skip(self, sign: str) -> bool:
        there = self.peek() == sign
        self.position += there
        return there

    def value(self) -> Any:
        first = self.peek()
        if first in ("{", "["):
            return self.container()
        if _QUOTE.match(self.text, self.position):
            return self.string()
        word = self.take(_WORD)
        if word.lower() in _CONSTANTS:
            return _CONSTANTS[word.lower()]
        if not _NUMBER.fullmatch(word):
            raise ValueError
        return int(word) if re.fullmatch(r"-?(0|[1-9][0-9]*)", word) else Number(word)

    def container(self) -> Any:
        opener = self.text[self.position]
        if self.depth == MAX_DEPTH:
            raise ValueError
        self.position += 1
        self.depth += 1
        items = []
        while not self.skip(_CLOSERS[opener]):
            items.append(self.value() if opener == "[" else self.pair("=" if opener == "(" else ":"))
            if not self.skip(",") and self.peek() != _CLOSERS[opener]:
                raise ValueError
        self.depth -= 1
        return items if opener == "[" else dict(items)

    def pair(self, sign: str) -> tuple[str, Any]:
        key = self.string() if self.peek() in ('"', "'", "<") else self.take(_WORD)
        if not self.skip(sign):
            raise ValueError
        self.saw_key = True
        return key, self.value()

    def string(self) -> str:
        quote = self.take(_QUOTE)
        if quote in _RAW_QUOTES:
            start, self.position = self.position, len(self.text)
            end = self.text.index(quote, start)
            self.position = end + len(quote)
            return self.text[start:end]
        body = self.take(_STRING_BODY[quote])
        if not self.text.startswith(quote, self.position):
            raise ValueError
        self.position += len(quote)
        try:
            return unescape(body)
        except UnclearBackslash:
            self.unclear = True
            return body
