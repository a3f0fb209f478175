"""Says whether an answer's conclusion is the expected one: an option, a yes or no, a date, a time, a number or words.

Only the kind of the expected answer guides the reading, so a passing mention of it earns nothing. Each reader gives
True for right, False for wrong, and None where it cannot tell what was answered.
"""

import json
import re
import unicodedata
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import datetime

from dateutil import parser

from swarms_tot.answers import LABEL, SCALES, final_answer, last_box, plain_form, without_markup
from swarms_tot.evaluation.conclusions import (
    DOUBT,
    LOOKED_AT,
    RETRACTS,
    STOP,
    Statement,
    conclusion_of,
    guesses_in,
    mentions,
    readings,
    sentences_in,
    without_asides,
    without_questions,
)
from swarms_tot.evaluation.quantities import Quantity, as_quantity, quantities_in, same_amount, with_numbers_in_digits

_EXPLAINS = re.compile(r"(?:It|This|That|He|She|They|Its|His|Her|Their|Because)\b(?!(?: is|'s| was) (?:[A-Z]|wrong))")
_WRAPPED = re.compile(r'```\w*\n(.+)\n```|\{\s*"answer": ?"?([^"{}]+?)"?\s*\}', re.DOTALL)
_CLAUSE = re.compile(r"\s(?=(?:since|from|by|after|before|for|which|with|out of|to(?= [a-z]))\s)")
_NO_ONE_NUMBER = re.compile(r"[0-9]%?(?:[,;]|,? (?:and|to|times|plus|minus)|\s[-+*/×÷])\s-?[$€£]?[0-9]|[0-9] +[0-9]")
_EXPRESSION = re.compile(r"[\\^√π]|\bsqrt\b|0 [b-fi-kn-rt-z]\b|\b[a-z] ?[+*] ?0|\b[a-z] [-/] 0|0 ?[-+*] [b-z]\b")
_GOES_ON = re.compile(r"\b(?:so|which|round\w*|thus|therefore|meaning|leav\w+|giv\w+|actually|but)\b|≈")

_YES_OR_NO = {"yes": "yes", "true": "yes", "no": "no", "false": "no"}
_ALONE = {"y": "yes", "correct": "yes", "n": "no", "incorrect": "no", "noon": "12:00", "midday": "12:00"}
_ALONE |= {"midnight": "0:00", "none": "0", "half": "1/2", "once": "1", "twice": "2"}
"""What these words mean when one is the whole answer."""
_TRUTH = re.compile(
    r"\b(?:yes|true|false|no(?![ -]+(?!(?:it|he|she|they|i|we|you|there|th\w+|or|and|because)\b)\w))\b", re.IGNORECASE
)
_LETTER = re.compile(
    r"(?<![\w')])(?:(?<=\()[A-Za-z](?=\))|(?<=[Oo]ption )[a-z]\b"
    r"|(?![AI] (?!(?:is|or|and|seems)\b)[a-z])[A-Z](?![\w'+#]))"
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"[0-9]{1,2}(?:st|nd|rd|th)?"
_DATE = re.compile(
    rf"\b(?:[0-9]{{4}}[-/][0-9]{{1,2}}[-/][0-9]{{1,2}}|[0-9]{{1,2}}[-/.][0-9]{{1,2}}[-/.][0-9]{{4}}"
    rf"|(?:{_MONTH} {_DAY}|{_DAY}[ -](?:of )?{_MONTH}),?[ -][0-9]{{4}})\b",
    re.IGNORECASE,
)
_TIME = re.compile(r"(?<![:\w])[0-9]{1,2}(?:(?::[0-9]{2}){1,2}(?: ?[ap]\.?m\b)?| ?[ap]\.?m\b)(?![:\w])", re.IGNORECASE)


def says(answer: str, expected: str, task: str, options: Mapping[str, str]) -> bool | None:
    if answer.split() == expected.split():
        return True
    if len(answer) > 5 * LOOKED_AT:
        answer = f"{answer[:LOOKED_AT]}\n{answer[-3 * LOOKED_AT :]}"
    if not options and (meant := _ALONE.get(plain_form(answer))) and _says(meant, expected, task, options):
        return True
    if not options and plain_form(answer) == plain_form(expected) and not last_box(answer):
        return True
    if wrapped := _WRAPPED.fullmatch(answer.strip()):
        answer = wrapped[1] or wrapped[2]
    guesses = [
        one for one in guesses_in(answer) if not options or any(_says(one, key, task, options) for key in options)
    ]
    if {True, False} <= {_says(one, expected, task, options) for one in guesses}:
        return False
    return _says(without_questions(answer, task), expected, task, options)


def _says(answer: str, expected: str, task: str, options: Mapping[str, str]) -> bool | None:
    if not final_answer(answer):
        return None
    form, bare = plain_form(expected), without_markup(expected).removesuffix(".")
    if form.upper() in options or re.fullmatch(r"[A-J]|\([A-Za-z]\)", bare):
        return _says_option(answer, form.upper() if len(form) == 1 else bare[1].upper(), task, options)
    if not last_box(answer) and plain_form(answer) == form:
        return True
    if form in _YES_OR_NO:
        return _says_one(answer, _TRUTH, lambda word: _YES_OR_NO[word.lower()], form, "")
    for pattern, read in ((_DATE, _date), (_TIME, _time)):
        if pattern.fullmatch(bare):
            return _says_one(answer, pattern, read, bare, task)
    if quantity := as_quantity(bare if "=" in answer else re.sub(r"^[a-z] ?= ?", "", bare)):
        answer = re.sub(r"^(-?[0-9 ]+),(?=[0-9]{1,2}$)", r"\1.", answer)  # A decimal comma.
        if re.fullmatch("[0-9]{4}", bare):  # A whole date names its year.
            answer = _DATE.sub(lambda date: max(re.findall("[0-9]+", date[0]), key=len), answer)
        # To "How many dozen?", 7 dozen is 7.
        scales = "|".join(scale for scale in SCALES if re.search(rf"\b(?:in|many) {scale}", task))
        unscaled = scales and _says_number(re.sub(rf" (?:{scales})s?\b", "", answer), quantity, task)
        said = unscaled or _says_number(answer, quantity, task)
        return _folded(answer) == _folded(expected) or None if said is None else said
    with suppress(ValueError, RecursionError):
        if expected.startswith(("{", "[")) and json.loads(answer) == json.loads(expected):
            return True
    return _says_words(answer, expected)


def _says_one(
    answer: str, pattern: re.Pattern[str], read: Callable[[str], str], expected: str, task: str
) -> bool | None:
    """For a kind that a pattern finds. What the task itself holds is passed over, if anything else is said."""
    opening = without_markup(answer[:100]).lstrip("*( ")
    conclusion = conclusion_of(answer, pattern.search, leads=pattern is _TRUTH and bool(pattern.match(opening)))
    text = without_asides(without_markup(conclusion.text))
    found, given = list(pattern.finditer(text)), {read(one[0]) for one in pattern.finditer(task)}
    found = [one for one in found if read(one[0]) not in given] or found
    if pattern is _TRUTH and found and re.match(r"[,:;] (?!(?:or|and|but|well)\b)[\w']+ ", text[found[0].end() :]):
        found = found[:1]  # "No, it is true that..."
    if not found:
        return None
    if pattern is not _TRUTH and re.search(r"\b(?:after|since|until) $", text[: found[0].start()], re.IGNORECASE):
        return False
    return {read(one[0]) for one in found} == {read(expected)} and not (
        _any_qualified(found) or conclusion.is_qualified
    )


def _any_qualified(found: list[re.Match[str]]) -> bool:
    return any(Statement(one[0], one.string[: one.start()], one.string[one.end() :]).is_qualified for one in found)


def _date(text: str) -> str:
    try:  # 05.03.2024 is in March, as are 03/05/2024 and 2024-03-05.
        return str(parser.parse(text, default=datetime.min, dayfirst=bool(re.match(r"\d+\.", text))).date())
    except (ValueError, OverflowError):
        return text


def _time(text: str) -> str:
    return plain_form(re.sub(r"^([0-9]+)(?= ?[apAP])", r"\1:00", re.sub(r"(?<=:[0-9]{2}):00", "", text)))


def _says_option(answer: str, expected: str, task: str, options: Mapping[str, str]) -> bool | None:
    def letters(text: str) -> list[re.Match[str]]:
        return [one for one in _LETTER.finditer(text) if one[0].upper() in (options or {*"ABCDEFGHIJ", expected})]

    def named_by(text: str) -> set[str]:
        """The options that are written out. Only those whose text is the same stand for one another."""
        same = {letter for letter, option in options.items() if _folded(option) == _folded(text)}
        return same or {letter for letter, option in options.items() if option and says(text, option, task, {})}

    lines = [without_markup(line).lstrip("*") for line in final_answer(answer)[:LOOKED_AT].splitlines()]
    opens = [bool(re.match(r"(?:[Oo]ption )?\(?[A-Z](?:$|[).,:;]| [-–—] )", line)) for line in lines]
    holds = re.compile(r"\w").search if not letters(answer[-LOOKED_AT:]) else letters
    conclusion = conclusion_of(answer, holds, leads=opens[0] and not any(opens[1:]))
    text, ending = without_markup(conclusion.text), STOP.split(answer.strip()[-LOOKED_AT:])[-1]
    is_stated = opens[0] or last_box(answer) or LABEL.search(answer)
    if len(answer) > 200 and not (is_stated or letters(ending)) and ending[-1].isalnum():
        return None  # It breaks off while it weighs the options.
    listed = [line for line, is_an_option in zip(lines, opens, strict=True) if is_an_option]
    is_one_of_a_list = len({letter[0] for line in listed for letter in letters(line)[:1]}) == len(listed) > 1
    if is_one_of_a_list and any(text in line for line in listed) and not (last_box(answer) or LABEL.search(answer)):
        return None
    if len(form := plain_form(text).upper()) == 1 and form in (options or form) and form.isalpha():
        text = form + text[text.index(")") :] if ")" in text else form
    elif named := {letter for letter, option in options.items() if _folded(option) in map(_folded, readings(text))}:
        return expected in named and not conclusion.is_qualified
    if not (found := letters(text)):
        named = named_by(answer)
        return named == {expected} if named else False if len(answer.split()) < 4 else None
    first = found[0]
    if beside := re.match(r"(?:[).,:]| [-–—]) +(?!or\b|and\b)(.+)", text[first.end() :]):
        if (named := named_by(beside[1])) and first[0].upper() not in named:
            return False
        if named or (len(form) == 1 and not first.start()):  # Its text may hold a letter too, as "vitamin C" does.
            text = text[: first.end()]
    text = without_asides(re.split(r"(?<=\b[A-Z]\.) (?=[A-Z][a-z])|,? since ", text)[0])
    found = letters(text)
    return {one[0].upper() for one in found} == {expected} and not (_any_qualified(found) or conclusion.is_qualified)


def _says_number(answer: str, expected: Quantity, task: str) -> bool | None:
    top, _, rest = answer.strip().partition("\n")
    leads = bool(rest and not top.endswith(".") and as_quantity(top))
    for least in (2, 0):  # "One" is seldom a number where there is another.
        conclusion = conclusion_of(answer, lambda text, least=least: _has_digits(text, least), leads)  # type: ignore[misc]
        if _has_digits(conclusion.text, least):
            break
    unit = re.match(r"[$ ]*(?:\\?%|[a-z]+\b)|", conclusion.after)
    text = with_numbers_in_digits(conclusion.text + (unit[0].replace("$", "") if unit else ""), least)
    bare = without_asides(text)
    text = bare if quantities_in(bare) else text
    sides = [_number_in(side, task) for side in re.split(r"[,(]*\s\(?or\s(?=.*[0-9])(?!\S*[0-9] ?[-+*/x×].*=)", text)]
    found = [one for one in sides if one is not None]
    if conclusion.is_qualified or False in found or re.fullmatch(r"[0-9]+!", text):
        return False
    amounts = [one for one in found if isinstance(one, Quantity)]
    if not amounts:
        return None
    agree = all(same_amount(one, amounts[0]) for one in amounts)  # "120 minutes, or 2 hours" is no hedge.
    return agree and any(same_amount(one, expected) for one in amounts)


def _has_digits(text: str, least: float) -> bool:
    return bool(re.search(r"\d", text) or quantities_in(with_numbers_in_digits(text, least)))


def _number_in(sentence: str, task: str) -> Quantity | bool | None:
    """The last that is no working, and not just repeated from the task. False if it is one of several, or a bound."""
    given = {one.value for one in quantities_in(with_numbers_in_digits(task[-LOOKED_AT:], 2))}
    *working, result = re.split(r"(?<![<>!])=", sentence)
    clauses = _CLAUSE.split(result if quantities_in(result) else re.sub(r"(?<=[0-9])(?:st|nd|rd|th)\b", "", result))
    numbered = [(clause, found) for clause in clauses if (found := quantities_in(clause))]
    fresh = [(clause, new) for clause, found in numbered if (new := [one for one in found if one.value not in given])]
    if not numbered or _EXPRESSION.search(_blanked(*(chosen := (fresh or numbered)[0]))):
        return None
    clause, found = chosen
    follows_equals = working and clause == clauses[0] and not _GOES_ON.search(clause)
    last = quantities_in(clause)[0] if follows_equals else found[-1]
    rivals = [one for one in found if one.value != last.value]
    before = clause[: last.start]
    for bound in re.findall(r"\bat least\b|\bat most\b", task):  # The question may ask for a bound.
        before = before.replace(bound, "")
    is_qualified = Statement("", before, clause[last.end :]).is_qualified or "!=" in before[-4:]
    if is_qualified or _NO_ONE_NUMBER.search(_blanked(clause, quantities_in(clause))):
        return False
    return None if rivals and not (follows_equals or _GOES_ON.search(clause[rivals[-1].end : last.start])) else last


def _blanked(text: str, quantities: list[Quantity]) -> str:
    """With a 0 for each number, however it is written."""
    for one in reversed(quantities):
        text = f"{text[: one.start]}0{text[one.end :]}"
    return text


def _says_words(answer: str, expected: str) -> bool | None:
    if _folded(expected) in map(_folded, readings(answer)):
        return True
    is_hedged = re.search(rf"\b(?:or|not|{DOUBT})\b|n't", answer[-200:], re.IGNORECASE)
    first, *reasons = sentences_in(answer, str.strip)
    is_explained = reasons and all(
        _EXPLAINS.match(one) and not re.search(RETRACTS, one, re.IGNORECASE) for one in reasons
    )
    if is_explained and not (is_hedged or LABEL.search(answer)) and _folded(first) == _folded(expected):
        return True
    return None if mentions(answer[-LOOKED_AT:], expected) and not is_hedged else False


def _folded(text: str) -> str:
    """Without what a person overlooks in words: accents, a leading article, and punctuation among letters."""
    text = re.sub("(?<=[A-Za-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFD", without_markup(text)))
    text = re.sub(r"\\sqrt\{(\w+)\}|\bsqrt\((\w+)\)", r"√\1\2", re.sub(r"(?:\\|(?<![A-Za-z]))pi\b", "π", text))
    text = re.sub(r"^(?:the|an?) +(?=\w)", "", text.replace("&", " and "), flags=re.IGNORECASE)
    text = re.sub(r"(?<=[A-Za-z])['’]|(?<=\b[A-Z])\.|(?<=\b[A-Z][a-z])\.", "", re.sub(r"^'(.+)'\.?$", r"\1", text))
    return plain_form(
        with_numbers_in_digits(re.sub(r"(?<=[^\W\d]{2})(?:-|,\s*)(?=[^\W\d]{2})|(?<=[^\W\d]), ", " ", text))
    )
