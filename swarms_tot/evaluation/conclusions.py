"""Finds what an answer concludes, as a person who marks it would, and whether it hedges."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from swarms_tot.answers import LABEL, final_answer, last_box, plain_form, stated

LOOKED_AT = 2000
"""Characters at the end, where a conclusion stands."""
STOP = re.compile(r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b(?:St|Dr|Mr|Mt|Rs)\.)\s+(?=[^\sa-z0-9])|\n|(?<=。)")
_BOLD = re.compile(r"\*\*([^*\n]*[^*\n:])\*\*(?!:)")
RETRACTS = (
    r"^\W*(?:or|but|no)\b"
    r"|\b(?:actually|wait|maybe|perhaps|alternatively|correction|rather|instead|could also|also possible)\b"
)
_CONCLUDES = r"\b(?:so|therefore|thus|hence|final(?:ly)?|total|altogether|result)\b"
DOUBT = (
    r"maybe|(?:don't|do not) know,?|not sure,?|perhaps|possibly|either|neither|whether|unlikely|possibility"
    r"|(?:might|could|may|can(?= also))(?: also)? be"
)
_NO_CONCLUSION = re.compile(r"\W*(?:(?:to |sanity |double.)?check|verif\w+|note)\b[^:,.]{0,12}[:,]", re.IGNORECASE)
_BULLET = re.compile(r"^(?:[-*•]|[0-9]+[.)]) +(?=\S)", re.MULTILINE)
_BEFORE = re.compile(
    r"(?:(?:(?:\bnot|n't|\bnever|\bcannot)(?: (?!is\b|are\b|was\b|were\b)[a-z]+){0,2}"
    rf"|\b(?:{DOUBT})(?: [a-z']+){{0,4}}"
    r"|\b(?:than(?: or equal to)?|at least|at most|up to|over|under|above|below|beyond|between|except|exceeds?|almost"
    r"|(?:anything|all) but|before|(?:also|equally) (?:possible|plausible|right|correct),? but(?: [a-z']+){0,3}"
    r"|nearly|no|nor|twice|half of|root of))\s|[<>≤≥≠±]=? ?|\\(?:[lgn]eq?|pm) ?)[\s$*(\\]*$",
    re.IGNORECASE,
)
_AFTER = re.compile(
    r"[\s$*)%]*(?:[a-z]+ )?(?:,? ?\(?(?:or|nor)\b(?! in other)|and (?:more|up|above|over)\b|at (?:least|most)\b"
    r"|,? ?(?:plus|minus) [a-z]"
    r"|(?:is|would be) (?:wrong|incorrect|not\b|out\b))|\+(?! ?[0-9])|[\s$*]*(?:squared|cubed|factorial|pi|BCE?)\b"
    r"|.{0,20}\b(?:only if|unless|but only|sometimes|it depends|not sure|also possible)\b"
)
_ASIDE = re.compile(
    rf"\s\((?![^()]*\b(?:or|{DOUBT})\b)(?![A-J]\))[^()]*\)|,?\s(?:because|as opposed to|rather than)\s.*"
)
_CONTRAST = re.compile(r"(?<=\S)(?:,| and|;) not\s.*|^.*\bnot\b.*?\bbut\s")
_VERB = re.compile(r"(?:\b(?:is|are|was|were|be)|'s)\b:?\s|(?<=[a-z]):\s")


class Statement(NamedTuple):
    """The part of an answer that states it, and the rest of that sentence."""

    text: str
    before: str = ""
    after: str = ""

    @property
    def is_qualified(self) -> bool:
        return bool(_BEFORE.search(self.before[-80:]) or _AFTER.match(self.after))


def guesses_in(answer: str) -> list[str]:
    """Its lines or sentences, if each is a bare answer and none is put above the rest."""
    parts = [stated(one) for one in sentences_in(_BULLET.sub("", answer), str.strip) if not one.endswith((":", "!"))]
    is_reasoned = re.search(
        rf"{_CONCLUDES}|\b(?:not|actually|wait|correction)\b|[=#]|\d ?[-+*×÷] ?\d", answer, re.IGNORECASE
    )
    are_alike = {len(LABEL.findall(answer)), sum(one.startswith("It ") for one in parts)} <= {0, len(parts)}
    are_bare = all(len(one.split()) < 4 and ": " not in one for one in parts)
    return parts if parts[1:] and are_alike and are_bare and not is_reasoned else []


def without_questions(answer: str, task: str) -> str:
    """A question states nothing. If it is the task's own, nor does the rest of what is copied from there."""
    sentences = sentences_in(answer, str.strip)
    questions = [one for one in sentences if one.endswith("?") and not re.search(RETRACTS, one, re.IGNORECASE)]
    is_an_echo = any(one in task for one in questions) or (task and task in answer)
    for one in sentences:
        if (one in questions or (is_an_echo and one in task)) and len(one.split()) > 2:
            answer = answer.replace(one, "", 1)
    return answer.strip()


def readings(answer: str) -> Iterator[str]:
    """What it may be stating, where nothing tells the kind."""
    conclusion = conclusion_of(answer, re.compile(r"\S").search)
    if conclusion.is_qualified:
        return
    if not conclusion.before + conclusion.after:
        yield final_answer(answer) if not last_box(answer) else conclusion.text
    for sentence in dict.fromkeys([conclusion.text, without_asides(conclusion.text)]):
        yield sentence
        for verb in list(_VERB.finditer(sentence))[-3:]:
            subject, rest = sentence[: verb.start()], sentence[verb.end() :]
            if not re.search(rf"\b(?:or|not|never|wrong|incorrect|{DOUBT})\b|n't", sentence, re.IGNORECASE):
                yield rest
                yield from [subject] if re.match(r"(?:the|my|correct|right)\b", rest) else []


def conclusion_of(answer: str, holds: Callable[[str], object], leads: bool = False) -> Statement:
    """What is boxed or labelled as the answer, unless a later sentence overrules it; or else the last sentence.

    Only sentences that `holds` accepts count. With `leads`, the first is the answer, and its reasons follow.
    """
    final, box = final_answer(answer), last_box(answer)
    if box and box[1] == final:
        said = Statement(final, STOP.split(box[0][-200:])[-1], STOP.split(box[2][:200])[0])
        later, overrules = sentences_in(box[2][-LOOKED_AT:], holds), f"{RETRACTS}|{_CONCLUDES}"
    else:
        *before, text = LABEL.split(final[-LOOKED_AT:])
        if not (sentences := sentences_in(text, holds)):
            return Statement(text.strip() if before else "")
        if not (before or leads):
            return _in_bold(sentences[-1], holds)
        first = sentences[0] if before else sentences_in(final[:LOOKED_AT], holds)[0]
        said, later, overrules = _in_bold(first, holds), sentences[1:], RETRACTS
        if before and re.search(rf"\b(?:{DOUBT}|n?or|not think|n't think)(?: the)? $", before[-1], re.IGNORECASE):
            said = said._replace(before="maybe ")
    for sentence in later[-1:]:
        is_a_hedge = re.search(rf"^\W*or\b|\b(?:{DOUBT}|could also|alternatively)\b", sentence, re.IGNORECASE)
        if re.search(overrules, sentence, re.IGNORECASE) and not mentions(sentence, said.text):
            return Statement(sentence, "maybe ") if is_a_hedge else _in_bold(sentence, holds)
    return said


def without_asides(text: str) -> str:
    return _CONTRAST.sub("", _ASIDE.sub("", text))


def sentences_in(text: str, holds: Callable[[str], object]) -> list[str]:
    found = [one.strip() for one in STOP.split(text) if holds(one)]
    return [one for one in found if not _NO_CONCLUSION.match(one)] or found


def _in_bold(sentence: str, holds: Callable[[str], object]) -> Statement:
    bold = [found for found in _BOLD.finditer(sentence) if holds(found[1])]
    if len(bold) != 1:
        return Statement(sentence.replace("**", ""))
    return Statement(bold[0][1], sentence[: bold[0].start()], sentence[bold[0].end() :])


def mentions(text: str, part: str) -> bool:
    return f" {plain_form(part)} " in f" {plain_form(f'- {text}')} "
