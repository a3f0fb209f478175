"""Makes text from users and models safe to show."""

import re
from collections.abc import Collection

# Control characters, marks that reorder a line, and lone surrogates, which cannot be encoded.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_SURROGATE = re.compile("[\ud800-\udfff]")


def printable(text: str) -> str:
    """The text with all that a terminal would obey spelled out. Newlines and tabs stay."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def storable(text: str) -> str:
    """With "?" for each surrogate. A batch knows a task by this text, so it must be what the search is given."""
    return text.encode(errors="replace").decode()


def whole_characters(text: str) -> str:
    """The text with surrogates paired up or replaced, so that it can be encoded."""
    if not _SURROGATE.search(text):
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def one_line(text: str, width: int = 120) -> str:
    """A printable line of at most `width` characters."""
    line = printable(" ".join(text.split()))
    return line if len(line) <= width else line[: width - 1] + "…"


def brief(value: object) -> str:
    """Any value, as an error message quotes it."""
    return one_line(repr(value), 60)


def cut_in_the_middle(text: str, most: int) -> str:
    """The beginning and the end of a text that is too long, with a mark between."""
    if len(text) <= most:
        return text
    return f"{text[: most // 2]}\n[... {len(text) - most // 2 * 2:,} characters left out ...]\n{text[-(most // 2) :]}"


def trimmed(text: str) -> str:
    """Without blank lines before it and blanks after it. An indent stays, and one stray space is no indent."""
    text = text.rstrip()
    body = text.lstrip()
    indent = text[: len(text) - len(body)].rpartition("\n")[2]
    return body if indent == " " else indent + body


def count(number: int, noun: str) -> str:
    """The number with its noun, such as "1 step" or "1,200 steps"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def unused_name(name: str, taken: Collection[str], separator: str) -> str:
    """The name, with a number after it if it is taken in any case."""
    known = {one.casefold() for one in taken}
    names = (name, *(f"{name}{separator}{number}" for number in range(2, len(known) + 2)))
    return next(one for one in names if one.casefold() not in known)
