"""Numbers with their units, and when two are one amount."""

import re
from contextlib import suppress
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any, NamedTuple

from swarms_tot.answers import in_digits, without_markup

_CURRENCIES = {"$": "USD", "us$": "USD", "dollar": "USD", "€": "EUR", "euro": "EUR", "£": "GBP", "¥": "JPY"}
_CURRENCIES |= {"yen": "JPY", "yuan": "CNY", "₹": "INR", "rupee": "INR", "rs": "INR", "¢": "cent", "cent": "cent"}
_CODE = "USD|EUR|GBP|JPY|CNY|INR|CAD|AUD|NZD|CHF|SEK|NOK|DKK|MXN|BRL|KRW|RUB|ZAR|SGD|HKD|PLN|TRY"
_QUANTITY = re.compile(
    rf"""
    (?<![^\s(~≈=*\u3000-\u9fff\uff00-\uffef])(?P<sign>[-+]?)
    (?P<currency>(?:[A-Z]{{0,2}}\$|[€£¥₹]|(?:{_CODE}|Rs\.?))\ ?)?(?P<minus>-?)
    (?:(?P<whole>[0-9]{{1,9}})\ (?=[0-9]+/[0-9]))?
    (?P<digits>(?>[1-9][0-9]{{0,2}}(?:(?:,[0-9]{{2}})*(?:,[0-9]{{3}})+|(?:\ [0-9]{{3}})+)(?![0-9])
        |[1-9][0-9]{{0,400}}|0[0-9]{{0,2}}|(?=\.[0-9]))(?:\.[0-9]{{1,400}})?+)
    (?:/(?P<over>[1-9][0-9]{{0,400}}+))?+
    (?:(?:[eE]|\ ?(?:\\times|\\cdot|[×x*])\ ?10\^)\{{?(?P<power>[-+]?[0-9]{{1,3}})\}}?)?+
    (?P<scale>(?:k|K|M|B|\ ?[mb]n|(?(currency)m|k))\b)?+(?!(?:st|nd|rd|th)\b)
    (?=$|[\s%°¢€£$)*\u3000-\u9fff\uff00-\uffef]|[.,;:!?](?![0-9])|[-/][^\W\d]|[^\W\d]{{2}}|(?:[mgl]|(?<![0-9]{{3}}0)s)\b)
    """,
    re.VERBOSE,
)
"""A number that is a word of its own, but for a unit: not the 2 of 2x, 2nd or 1:2."""
_UNIT = re.compile(r"[ -]?\(?(?:[%¢€£$]|°?(?:[^\W\d]|[²³])+(?:[ /](?:[^\W\d]|[²³])+){0,3}|°)")
_NO_UNIT = re.compile(
    r"(?:^| )(?:a|an|the|in|on|at|of|to|for|from|by|with|and|or|but|so|is|are|was|were|as|if|that|which|when|each|every"
    r"|total|left|remain\w*|altogether|overall|now|more|less|fewer|exactly|after|before|because|since|degrees?$)\b.*"
)
_HOURS_AND_MINUTES = re.compile(r"(?<![\w.,])([0-9]{1,4}) ?h(?:ou)?r?s?,?(?: and)? ([0-9]{1,2}) ?min(?:ute)?s?\b")
_SCALES = {"k": 10**3, "K": 10**3, "m": 10**6, "mn": 10**6, "M": 10**6, "B": 10**9, "bn": 10**9, "": 1}
_TEMPERATURES = {"c": "degC", "celsius": "degC", "f": "degF", "fahrenheit": "degF"}


class Quantity(NamedTuple):
    value: Fraction
    unit: str
    """Empty, "%", a currency's code, or the words that follow the number."""
    start: int
    end: int
    """Where it stands, without its unit."""


def with_numbers_in_digits(text: str, least: float = 0) -> str:
    text = re.sub(r" ?\^ ?\{?\\circ\}?", "°", without_markup(text))
    text = re.sub(r"(?<=[a-z]{2}|\sm)\^\{?([23])\}?", lambda power: "²³"[int(power[1]) - 2], text)
    text = re.sub(r"\\[()\[\]]|[`\"“”]|(?<=[0-9%])\$(?=$|[\s.,])", "", re.sub(r"\$([^$a-z]+)\$(?![0-9])", r"\1", text))
    text = re.sub(r"(?<=[^\W\d]):(?=[-0-9])", ": ", text)
    text = in_digits(re.sub(r" ?\bper ?cent\b", "%", text), least)
    return _HOURS_AND_MINUTES.sub(lambda time: f"{60 * int(time[1]) + int(time[2])} minutes", text)


def quantities_in(text: str) -> list[Quantity]:
    found = []
    for match in _QUANTITY.finditer(text):
        value = Fraction(re.sub("[ ,]", "", match["digits"])) / int(match["over"] or 1) + int(match["whole"] or 0)
        value *= Fraction(10) ** int(match["power"] or 0) * _SCALES[(match["scale"] or "").strip()]
        unit, currency = _unit_at(text, match.end()), (match["currency"] or "").strip(" .")
        if currency and not re.fullmatch(_CODE, unit):
            unit = _CURRENCIES.get(currency.lower(), currency)
        found.append(Quantity(-value if "-" in match["sign"] + match["minus"] else value, unit, *match.span()))
    return found


def as_quantity(expected: str) -> Quantity | None:
    """None unless it is one number, and nothing else but a unit."""
    text = re.sub(r"^([0-9]+)(?:st|nd|rd|th)$", r"\1", with_numbers_in_digits(expected[:100]).removesuffix("."))
    if len(expected) > 100 or len(found := quantities_in(text)) != 1 or found[0].start:
        return None
    rest = text[found[0].end :].removesuffix(")")
    is_no_unit = re.search(r"[A-Z][a-z]{2}(?<!Cel)(?<!Fah)|\b(?:pi|or|BCE?|[ap]m|[a-fi-kn-rt-z])\b(?<!/[a-z])", rest)
    return found[0] if not rest or (_UNIT.fullmatch(rest) and not is_no_unit) else None


def same_amount(given: Quantity, expected: Quantity) -> bool:
    """A unit may be left out, and two that differ are converted."""
    units = {given.unit, expected.unit}
    if len(units) == 1 or ("" in units and _is_close(given.value, expected.value)):
        return _is_close(given.value, expected.value)
    if units in ({"", "%"}, {"", "cent"}, {"USD", "cent"}, {"EUR", "cent"}):
        return _is_close(*(one.value / (100 if one.unit in ("%", "cent") else 1) for one in (given, expected)))
    if "" in units:
        return False
    if "GBP" in units and any(unit.startswith("pound") for unit in units):
        return _is_close(given.value, expected.value)
    if (one := _physical(given.unit)) and (other := _physical(expected.unit)):
        with suppress(TypeError, ValueError, ArithmeticError):  # pint's error for another dimension is a TypeError.
            converted = _registry().Quantity(float(given.value), one).to(other).magnitude
            return bool(abs(converted - expected.value) <= 1e-9 * abs(expected.value))
        return False
    nouns = [{re.sub(r"(?:ie|e)?s$|[ey]$", "", word) for word in unit.lower().split()} for unit in units]
    return bool(nouns[0] & nouns[1]) and _is_close(given.value, expected.value)


def _is_close(one: Fraction, other: Fraction) -> bool:
    """A third may be written to six places, and a float may have been stored with its rounding error."""
    if 1 in (one.denominator, other.denominator):
        return one == other
    repeats = any(10**400 % number.denominator for number in (one, other))
    return abs(one - other) <= abs(other) * Fraction("2e-6" if repeats else "1e-14")


def _unit_at(text: str, place: int) -> str:
    words = found[0].lstrip(" -(") if (found := _UNIT.match(text, place)) else ""
    words = re.sub(r"^(?:°|degrees? )", "", _NO_UNIT.sub("", re.sub(r" an? (?=hour|minute|second)", " per ", words)))
    first = re.sub(r"^(?:US|U\.S\.) ", "", words).partition(" ")[0].partition("/")[0]
    if re.fullmatch(_CODE, first):
        return first
    return _CURRENCIES.get(first.lower().removesuffix("s")) or ("" if first == "per" else words)


@lru_cache(1024)
def _physical(unit: str) -> Any:
    """pint's unit for the longest beginning of these words that it knows."""
    words = unit.replace("sq ", "square ").split()
    for end in range(len(words), 0, -1):
        with suppress(Exception):  # It raises errors of many kinds on words that are no unit.
            name = " ".join(words[:end])
            return _registry().parse_units(_TEMPERATURES.get(name.lower(), name.replace("kph", "km/h")))
    return None


@cache
def _registry() -> Any:
    import pint  # It takes a second, and is needed only for two units that differ.

    return pint.UnitRegistry()
