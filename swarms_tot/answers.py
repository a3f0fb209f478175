"""Says which answers are one answer, however they were typed."""

import re
import unicodedata
from decimal import Decimal

_TOKEN = re.compile(
    r"""
    (?P<label>(?<=[^\W\d])[0-9]+(?:\.[0-9]+)*)  # The digits of a name, such as v1.10, are no number.
    | (?P<figures>(?:(?<![\w.)])\.)?[0-9]+(?:[.,][0-9]+)*(?:e[+-]?[0-9]{1,9}(?!\w))?)
    | [^\W\d]+ | \S
    """,
    re.VERBOSE,
)
_NUMBER = re.compile(r"(?:(?:0|[1-9][0-9]*)(?:\.[0-9]+)?|\.[0-9]+)(?:e[+-]?[0-9]+)?")
_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}(?:,[0-9]{3})+(?:\.[0-9]+)?")
_LATEX_COMMA = re.compile(r"(?<=[0-9])(?:\{,\}|,\\! ?|\\,)(?=[0-9]{3}(?![0-9]))")
# 025 is 25. A longer run with a zero in front is a code, such as a postcode or a string of bits.
_PADDED = re.compile(r"0[0-9]{1,2}")
_CLOCK = re.compile(r"([0-9]{1,2}) : ([0-5][0-9])(?: ([ap])(?: \. )?m)?")
_CLOSING = frozenset(".,;:!?…。\uff01\uff1f")
_LONGEST_WRITTEN_OUT = 30


def plain_form(answer: str) -> str:
    """A key that is equal for answers that differ only in case, spacing, closing punctuation or a number's spelling.

    It is for comparing, and not for showing.
    """
    text = unicodedata.normalize("NFC", answer.casefold()).replace("−", "-").replace("–", "-")
    tokens = _tokens(_LATEX_COMMA.sub("", text))
    tokens = _without_closing(tokens) or tokens
    match tokens:
        case ["+", number] if _NUMBER.fullmatch(number):
            return number
        case ["-", "0"]:
            return "0"
        case [number] if _PADDED.fullmatch(number):
            return str(int(number))
    return _on_one_clock(" ".join(tokens))


def _on_one_clock(form: str) -> str:
    """A time of day has several spellings too: 4:46 pm is 16:46, and 04:46 is 4:46."""
    if not (clock := _CLOCK.fullmatch(form)) or (clock[3] and int(clock[1]) > 12):
        return form
    hour = int(clock[1]) % 12 + 12 * (clock[3] == "p") if clock[3] else int(clock[1])
    return f"{hour} : {clock[2]}"


def _tokens(text: str) -> list[str]:
    tokens: list[str] = []
    depth = 0
    for match in _TOKEN.finditer(text):
        token = match[0]
        if not match["figures"]:
            depth = max(0, depth + (token in "([{") - (token in ")]}"))
            tokens.append(token)
        elif not depth and _THOUSANDS.fullmatch(token):  # In brackets, (1,200) is a pair.
            tokens.append(_spelled(token.replace(",", "")))
        else:
            tokens += map(_spelled, re.split("(,)", token))
    return tokens


def _spelled(figures: str) -> str:
    """One spelling for each number, with no rounding. What is no number, such as 3.10.1, stays."""
    if not _NUMBER.fullmatch(figures):
        return figures
    if not (number := Decimal(figures)):
        return "0"
    digits, e, exponent = format(number, "f" if abs(number.adjusted()) < _LONGEST_WRITTEN_OUT else "e").partition("e")
    return (digits.rstrip("0").rstrip(".") if "." in digits else digits) + e + exponent


def _without_closing(tokens: list[str]) -> list[str]:
    end = len(tokens)
    while end and tokens[end - 1] in _CLOSING:
        end -= 1
    last, marks = tokens[end - 1] if end else "", "".join(tokens[end:]).replace("…", "...")
    if last[-1:].isdigit() and marks.startswith("..."):  # 0.333... goes on.
        return [*tokens[:end], "..."]
    if last[-1:].isdigit() or (len(last) == 1 and last.isascii() and (last.isalpha() or last in ")}")):
        end += len(marks) - len(marks.lstrip("!"))  # A factorial.
    return tokens[:end]
