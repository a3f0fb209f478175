"""Finds the short answer in a sentence.

A method that votes asks for the answer alone, and one that works in steps asks for a reply that a person could read.
Comparing their texts as they stand would mark the wording, and not the method.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from swarms_tot.answers import plain_form

_LOOKED_AT = 2000
"""Characters at the end, where a conclusion stands."""
_NUMBER = r"-?(?:[0-9]+(?:,[0-9]{3}(?![0-9]))*(?:\.[0-9]+)?|\.[0-9]+)(?:/[0-9]+)?"
_QUANTITY = re.compile(rf"([$€£¥]?){_NUMBER}(%?)")
_ALONE = re.compile(rf"(?<![^\s(~≈]){_NUMBER}(?=$|[\s%°¢)]|[.,;:!?](?![0-9])|[-/][^\W\d]|[^\W\d]{{2}})")
"""A number that is a word of its own, but for a unit: not the 2 of 2x or 1:2."""
_DRESS = re.compile(r"[$€£¥`\"“”]|\\[()\[\]$!]|\\(?=%)|\\text\{([^{}]*)\}")
_BOLD = re.compile(r"\*\*([^*\n]*[^*\n:])\*\*(?!:)")
_LABEL = re.compile(r"\banswer(?:\*\*)?(?: is\b:?|:)\**", re.IGNORECASE)
_STOP = re.compile(r"(?<=[.!?])\s+(?=[^\sa-z0-9])|\n")
_ASIDE = re.compile(r"\s\([^()]*\)|\sbecause\s.*")
_CLAUSE = re.compile(r"\s(?:since|from|by|after|before|for|which|with|out of)\s")
_NO_ONE_NUMBER = re.compile(
    r"[0-9]%?(?:,|,? (?:and|to)|\s[-+*/×÷])\s-?[0-9]"  # A list, a range or a sum.
    r"|[0-9]\D* or \D*[0-9]|\bnot? -?[0-9]"  # A hedge or a denial.
    r"|[0-9] ?(?:pi|sqrt)\b|[\\^√π<>≤≥]"  # An expression.
)
_VERB = re.compile(r"\b(?:is|are|was|were)\b:?\s")
_CHOICE = re.compile(r"(?:option |choice )?\(?([A-Z]|yes|no|true|false)(?:$|[).,:;])", re.IGNORECASE)
_WITH_A_UNIT = re.compile(
    rf"[$€£¥]?({_NUMBER}) ?(?!(?:hundred|thousand|.{{1,2}}illion|pi)\b)[^\W\d]{{2,}}(?:/[^\W\d]+)?"
)
_DATES = ("%B %d, %Y", "%d %B %Y", "%b %d, %Y", "%d %b %Y")


def as_a_vote(expected: str) -> str:
    """In the form that a vote is asked for: a number with no unit, or a date as YYYY-MM-DD."""
    for form in _DATES:
        with suppress(ValueError):
            return datetime.strptime(expected, form).date().isoformat()
    return quantity[1] if (quantity := _WITH_A_UNIT.fullmatch(expected)) else expected


def short_answers(answer: str, expected: str, task: str) -> Iterator[str]:
    """What the conclusion can be read as. Only the kind of `expected` is used, so a passing mention of it is no use."""
    quantity = _QUANTITY.fullmatch(expected)
    if quantity and (number := _number_in(_conclusion(answer, "[0-9]"), task)):
        yield quantity[1] + number + quantity[2]
        return
    endings = list(_endings(_conclusion(answer, r"\w")))
    if _CHOICE.fullmatch(expected):  # It is often given first, and its reasons after.
        choices = map(_CHOICE.match, [*endings, _undressed(answer[:100]).replace("**", "")])
        if choice := next(filter(None, choices), None):
            yield f"({choice[1]})" if expected.startswith("(") else choice[1]
            return
    yield from endings[-3:]


def _conclusion(answer: str, holding: str) -> str:
    """The sentence that is labelled as the answer, or else the last that holds this; or the part of it in bold."""
    *before, text = _LABEL.split(_undressed(answer[-_LOOKED_AT:]))
    sentences = [one.strip() for one in _STOP.split(text) if re.search(holding, one)] or [""]
    sentence = sentences[0 if before else -1]
    bold = [part for part in _BOLD.findall(sentence) if re.search(holding, part)]
    return bold[0] if len(bold) == 1 else sentence.replace("**", "")


def _endings(sentence: str) -> Iterator[str]:
    yield sentence
    yield from (sentence[verb.end() :] for verb in _VERB.finditer(sentence.partition(" or ")[0]))


def _number_in(sentence: str, task: str) -> str | None:
    """The last that is no working, no remark, and not just repeated from the task."""
    sentence = bare if _numbers(bare := _ASIDE.sub("", sentence)) else sentence
    given, clauses = set(_numbers(_undressed(task))), _CLAUSE.split(sentence.rpartition("=")[2])
    clause = next((one for one in clauses if set(_numbers(one)) - given), None) or next(filter(_numbers, clauses), "")
    if _NO_ONE_NUMBER.search(clause) or not (numbers := _numbers(clause)):
        return None
    return ([number for number in numbers if number not in given] or numbers)[-1]


def _numbers(text: str) -> list[str]:
    return [plain_form(number) for number in _ALONE.findall(text)]


def _undressed(text: str) -> str:
    """Without currency signs, quotes, and the LaTeX that only sets text."""
    return _DRESS.sub(r"\1", text).replace("−", "-").replace("{,}", ",").strip()
