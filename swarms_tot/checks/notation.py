"""Finds the mathematics in an answer, and tells it from text that a parser would misread as mathematics."""

import re
from dataclasses import dataclass
from functools import lru_cache

from swarms_tot.answers import plain_form, stated

MAX_CHARACTERS = 1_000

_DRESSING = re.compile(r"(?<!\\)(?:\$|\\[()\[\]])|\\displaystyle|\\(?:left|right)\b|^\*\*|\*\*$")
_TEXT = re.compile(r"\\(?:text(?:bf|rm|it)?|math(?:rm|bf)|mbox)\s*\{([^{}]*)\}")
_SPACE = re.compile(r"(?<!\\)\\[ ;:,!]|~|\\q?quad")
_UNIT = re.compile(
    r"(?<=[\d}\s])(?:(?P<degree>\^\s?\{?\\circ\}?|°|degrees?)"
    r"|(?P<name>(?:square |cubic )?(?:[kcm]m|[km]g|ml|mph|ft|feet|foot|inches|(?<=\s)[mgs]"
    r"|(?:inch|unit|dollar|cent|euro|(?:kilo|centi)?met(?:er|re)|mile|yard|gram|pound|second|minute|hour|day|year)s?))"
    r"(?P<power>\^\{?[23]\}?)?)$"
)
_CURRENCY = re.compile(r"^(?:\\?\$|€|£)(?=[^$]*$)")
_CURRENCIES = {"$": "dollar", "€": "euro", "£": "pound"}
_FUNCTION = re.compile(r"(?<![\\A-Za-z])(?:sqrt|pi|sin|cos|tan|cot|sec|csc|log|ln|exp)(?![A-Za-z])")
_COMMAND = re.compile(r"\\(?:begin|end)\{\w+\}(?:\{[lcr|]+\})?|\\[A-Za-z]+")
# Times and ratios, dates and ranges, numbers in another base, and numbers side by side.
_NO_ARITHMETIC = re.compile(r"\d\s*:\s*\d|^\d+(?:[-–]\d+)+$|^\d+(?:/\d+){2}$|[\d)}]_|\d\.\d+\.\d|\d +\d+(?![\d/])")
_DECIMAL = re.compile(r"(?:- )?[0-9]+(?:\.[0-9]+)?(?:e[+-]\d+)?")
_SCIENTIFIC = re.compile(r"(?<=\d)[eE]([+-]?\d+)$")


@dataclass(frozen=True)
class Written:
    """An answer, taken apart."""

    text: str
    """Its plain form, without markup or unit."""
    latex: str | None = None
    """What to parse, or None if it can be compared only as text."""
    unit: str | None = None
    """Such as "cm" or "dollar"."""

    @property
    def is_decimal(self) -> bool:
        return bool(_DECIMAL.fullmatch(self.text))


@lru_cache(16_384)
def read(answer: str) -> Written:
    text = stated(answer)
    if len(text) > MAX_CHARACTERS:
        return Written(plain_form(text))
    text = re.sub(r"(?<=[\d$])\\,(?=\d{3})|(?<=,)\\! ?", "", text.replace("−", "-")).replace("{,}", ",")
    text = _DRESSING.sub("", text if text.endswith("..") else text.removesuffix(".")).strip()
    words = " ".join(_TEXT.findall(text))
    text = " ".join(_SPACE.sub(" ", _TEXT.sub(r" \1", text)).split())
    unit = None
    if sign := _CURRENCY.match(text) or _CURRENCY.match(answer):
        text, unit = _CURRENCY.sub("", text), _CURRENCIES[sign[0][-1]]
    elif (found := _UNIT.search(text)) and re.search(r"\d", amount := text[: found.start()].strip()):
        name = "degree" if found["degree"] else found["name"]
        if len(name) > 1 or re.fullmatch(r"[\d.,/-]+", amount) or name in words.split():
            text, unit = amount, re.sub(r"(?<=..)s$", "", name) + (found["power"] or "").strip("^{}")
            words = words.replace(name, "")
    plain = plain_form(re.sub(r"_\{(\d+)\}", r"_\1", text))
    latex = re.sub(r",? (?:and|or) (?=[^<>]*$)", ", ", text) if not re.search(r"[<>]|\\[lg]e", text) else text
    if not text or _is_prose(latex, re.sub(r"\b(?:and|or)\b", "", words)) or _NO_ARITHMETIC.search(latex):
        return Written(plain, None, unit)
    latex = re.sub(r"sqrt\(([^()]*)\)", r"sqrt{\1}", _FUNCTION.sub(r"\\\g<0>", latex))
    latex = re.sub(r"(?<=\d) (\d+)/(\d+)", r"\\frac{\1}{\2}", latex)
    return Written(plain, _SCIENTIFIC.sub(r"\\times 10^{\1}", latex.replace("**", "^")), unit)


def _is_prose(latex: str, words: str) -> bool:
    """A parser takes a word for a product of letters, which makes "listen" equal to "silent"."""
    runs = re.findall(r"[^\W\d_]{2,}", _FUNCTION.sub(" ", _COMMAND.sub(" ", latex)))
    longest_product = 3 if re.search(r"[+^=*\\]|\d[a-z]", latex) else 1
    return any(len(run) > longest_product or run in words for run in runs)
