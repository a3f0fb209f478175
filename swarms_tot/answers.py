"""The one reading of an answer, for votes and for marks: where it stands, and what is only its spelling."""

import itertools
import re
import unicodedata
from decimal import Decimal

from text_to_num import alpha2digit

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
LABEL = re.compile(r"\banswer(?:\*\*)?(?: (?:is|would be|should be|must be)\b:?|:)(?:\*\*(?=\s))?", re.IGNORECASE)
SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "lakh": 10**5, "crore": 10**7}
SCALES |= {"million": 10**6, "billion": 10**9, "trillion": 10**12}

_LAST_LINE = re.compile(r"(?:^|\s)####[ \t]*([^\n#]+)\Z")
_BRACES = re.compile(r"\\(?:boxed|fbox)\s*\{|\\.|[{}]")
_BETWEEN_BOXES = re.compile(r"(?:[ $,;]|\\[(), ]|\\q?quad|\\text\{|\}|and|or)*")
_LEAD_IN = re.compile(rf"(?:\*\*)?(?:so,? )?(?:the |my )?(?:final |correct )?{LABEL.pattern}", re.IGNORECASE)
_AROUND = re.compile(r"(\$\$?|\*|`|\")((?:(?!\1).)+)\1\.?|\\[(\[]((?:(?!\\[(\[]).)+)\\[)\]]\.?|“([^“]+)”\.?")
_MARKUP = (
    (re.compile(r"(?<![\w*)])\*\*(?=\S)([^*\n]+)\*\*(?![\w*(])"), r"\1"),
    (re.compile(r"\\(?:text(?:bf|rm|it)?|math(?:rm|bf)|mbox|boxed)\s*\{([^{}]*)\}"), r" \1"),
    (re.compile(r"\\(?:left|right|displaystyle)\b|\\(?=%)|(?<!\\)\\!"), ""),
    (re.compile(r"(?<!\\)\\[ ;:,]|\\q?quad\b"), " "),
    (re.compile(r"\\[dt]frac"), r"\\frac"),
    (re.compile(r"(?<=[0-9]) ?(?=\\frac\{[0-9]+\}\{[0-9]+\})"), " "),
    (re.compile(r"\\frac\{([0-9]+)\}\{([0-9]+)\}(?=$|[\s.,$%]|\\[)\]])"), r"\1/\2"),
)
_SCALED = re.compile(rf"(?<![\w.,])([0-9]{{1,9}}(?:,[0-9]{{3}})?(?:\.[0-9]+)?)((?:[ -]?(?:{'|'.join(SCALES)}))+)s?\b")
_IN_WORDS = (
    (re.compile(r"\b(?:a|1)[ -]half\b"), "1/2"),
    (re.compile(r"\b(?:a|1)[ -]quarter$"), "1/4"),
    (re.compile(r"\b([0-9])[ -]([0-9]+)(?:rd|th)s?\b"), r"\1/\2"),
    (re.compile(r"(?<=[0-9]) and (?=[0-9]/)"), " "),
    (re.compile(r"\ba (?=10{2,}\b)"), ""),
    (re.compile(r"(?<![0-9] )\b(?:minus|negative) (?=[0-9$])"), "-"),
)
_LOOKALIKES = str.maketrans("−–\u066b\u066c\xa0\u202f\u2009\u2044", "--.,   /")
_LOOKALIKES |= {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F) if wide != 0xFF0C}  # That comma parts no digits.
_FRACTION = re.compile("([0-9]?)([¼-¾⅐-⅞])")
_LETTERS = frozenset("abcdefghij")
_JOINS = frozenset([*"&+*/^=,", "or", "and", "is", "isn", "was", "cannot"])
_OPTION_IN_FULL = re.compile(r"([A-J])(?:[.:,]| [-–—]) (?!or\b|and\b)(?!.*\b[A-J]\b)(.+)")


def last_box(text: str) -> tuple[str, str | None, str] | None:
    r"""What stands before the last `\boxed{}`, in it and after it. None is in one that breaks off.

    Boxes side by side are one answer, such as a list or a hedge.
    """
    found, opened, depth = None, None, 0
    for match in _BRACES.finditer(text) if "box" in text else ():
        if not opened:
            opened, depth = match if len(match[0]) > 2 else None, 1
        elif not (depth := depth + (match[0][-1] == "{" and match[0] != r"\{") - (match[0] == "}")):
            start, inside = opened.start(), text[opened.end() : match.start()].strip()
            if found and found[2] != inside and _BETWEEN_BOXES.fullmatch(gap := text[found[1] : start]):
                start, inside = found[0], f"{found[2]}{' or ' if 'or' in gap else ', '}{inside}"
            found, opened = (start, match.end(), inside), None
    if opened:
        return text[: opened.start()], None, ""
    return found and (text[: found[0]], found[2], text[found[1] :])


def final_answer(text: str) -> str:
    r"""What follows a closing `####`; or the last `\boxed{}`, unless another answer is named after it; or all of it.

    It is empty if the text breaks off in a box.
    """
    text = text.strip()
    if "####" in text and (match := _LAST_LINE.search(text)):
        text = match[1].strip()
    elif text.endswith("</answer>") and "<answer>" in text:
        text = text.removesuffix("</answer>").rpartition("<answer>")[2].strip()
    if not (box := last_box(text)):
        return text
    *before, later = LABEL.split(box[2])
    is_another = before and box[1] not in ("", None) and f" {plain_form(box[1] or '')} " not in f" {plain_form(later)} "
    return later.strip() if is_another and len(later.split()) < 8 and re.search(r"[0-9A-Z]", later) else box[1] or ""


def without_markup(text: str) -> str:
    """Without bold, quotes, and the LaTeX that only sets text; and with the digits of any script as 0 to 9."""
    text = _LATEX_COMMA.sub("", text)
    if not text.isascii():
        text = re.sub(r"(?![0-9])\d", lambda digit: str(int(digit[0])), unicodedata.normalize("NFC", text))
        text = _FRACTION.sub(lambda found: f"{found[1]} {unicodedata.normalize('NFKC', found[2])}".lstrip(), text)
        text = text.translate(_LOOKALIKES)
    for pattern, plain in _MARKUP if "\\" in text or "*" in text else ():
        text = pattern.sub(plain, text)
    text = text.strip()
    for _ in range(3):
        if around := _AROUND.fullmatch(text):
            text = (around[2] or around[3] or around[4]).strip() or text
    return text.replace("\\$", "$")


def in_digits(text: str, least: float = 0) -> str:
    """With English number words as digits, but for one that stands alone and is under `least`."""
    text = re.sub(r"\b(?:a|one) dozen\b", "12", _SCALED.sub(_multiplied, text), flags=re.IGNORECASE)
    parts = re.split(r"(\bseconds?\b|\boh?\b|[0-9]+)", text, flags=re.IGNORECASE)  # Or they become 2nd and 0.
    parts[::2] = (alpha2digit(part.encode(errors="replace").decode(), "en", least) for part in parts[::2])
    text = _SCALED.sub(_multiplied, "".join(parts))
    for pattern, plain in _IN_WORDS:
        text = pattern.sub(plain, text)
    return text


def _multiplied(match: re.Match[str]) -> str:
    number = Decimal(match[1].replace(",", ""))
    for word in re.findall("|".join(SCALES), match[2])[:3]:
        number *= SCALES[word]
    return format(number.normalize(), "f")


class Spellings:
    """Keys for the answers to one question. `C. copper` joins `C`, and `C. elegans` still differs from `C. auris`."""

    def __init__(self) -> None:
        self._options: dict[str, str] = {}

    def key(self, answer: str) -> str:
        form = plain_form(answer)
        option = _OPTION_IN_FULL.fullmatch(_bare(answer))
        return option[1].lower() if option and self._options.setdefault(option[1], form) == form else form


def stated(answer: str) -> str:
    """The final answer, without a lead-in such as "The answer is"."""
    text = final_answer(answer) or answer.strip()
    if lead_in := _LEAD_IN.match(text):
        return text[lead_in.end() :].strip().removesuffix("**" * text.startswith("**")) or text
    return text


def _bare(answer: str) -> str:
    return without_markup(text := stated(answer)) or text


def _option_in(tokens: list[str]) -> str | None:
    """The letter of `(c)`, `option c` or `c) copper`, unless a second one stands beside it."""
    match tokens[1:] if tokens[0] in ("option", "choice") else tokens:
        case [letter] if letter in _LETTERS:
            return letter
        case ["(", _, ")", "(", *_]:  # A product.
            return None
        case ["(", letter, ")", *rest] | [letter, ")", *rest] if letter in _LETTERS:
            goes_on = rest and (rest[0] in _JOINS or {"answer", "wrong", "incorrect", "actually"} & {*rest})
            pairs = itertools.pairwise([*rest, ""])
            is_shared = any((a in _LETTERS and b == ")") or (a == "or" and b in _LETTERS - {"a"}) for a, b in pairs)
            return None if goes_on or is_shared else letter
    return None


def plain_form(answer: str) -> str:
    """A key that is equal for answers that differ only in case, spacing, closing punctuation, markup, a lead-in such as
    "The answer is", or the spelling of a number, a time or an option's letter. It is for comparing, not for showing.
    """
    text = unicodedata.normalize("NFC", _bare(answer).casefold())
    if len(text) < 100 and re.search("[a-z]{3}", text):
        number = in_digits(" ".join(text.split()).rstrip(".!"))
        text = number if re.fullmatch(r"-?[0-9]+([./][0-9]+)?", number) else text
    tokens = _tokens(text)
    tokens = _without_closing(tokens) or tokens
    if tokens and (letter := _option_in(tokens)):
        return letter
    match tokens:
        case ["+", number] if _NUMBER.fullmatch(number):
            return number
        case ["-", "0"]:
            return "0"
        case [padded] if _PADDED.fullmatch(padded):
            return str(int(padded))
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
