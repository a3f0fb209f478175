"""What each row accepts as right."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from swarms_tot.answers import final_answer, plain_form
from swarms_tot.batch import Row, shapes
from swarms_tot.errors import FormatError
from swarms_tot.text import brief, one_line

_SHEET_ERROR = re.compile(r"#(?:DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!|SPILL!|CALC!|#+)|Err:5\d\d")
_WITH_A_REASON = re.compile(
    r"(yes|no|true|false)(?:[.,;:!]| [-–—])\s+(?:[^\W\d]|\S+\s).*\s.*", re.IGNORECASE | re.DOTALL
)
_OPTION = re.compile(r"(?:^|\s)\(?([A-Z])[).:][ \t]*(\S.*?)(?=\s+\(?[B-Z][).:]\s|$)", re.MULTILINE)
_COMMA = re.compile(r"[-$€£ ]*(?:[1-9][0-9]{0,2}(?:[. \xa0][0-9]{3})+|[0-9]+),[0-9]+(?: ?[^\d,.]+)?")
_POINT = re.compile(r"[-$€£ ]*(?:[1-9][0-9]{0,2}(?:,[0-9]{3})+|[0-9]+)\.[0-9]+(?: ?[^\d,.]+)?")
_SLASHED_DATE = re.compile(r"([0-9]{1,2})[/-][0-9]{1,2}[/-][0-9]{4}")
_EITHER = re.compile(r"[-$€£ ]*[1-9][0-9]{0,2}[.,][0-9]{3}(?: ?[^\d,.]+)?")


class Expected(NamedTuple):
    written: str = ""
    """The final answer as the row has it, for a function of the user's."""
    accepted: tuple[str, ...] = ()
    options: dict[str, str] = {}  # noqa: RUF012
    """By their letters, if the task is a choice."""

    @property
    def shown(self) -> str | None:
        several = len(self.accepted) > 2 and self.accepted[-1] == self.written  # The list itself is accepted too.
        return " | ".join(self.accepted[:-1] if several else self.accepted) or self.written or None


def expected_of(rows: Sequence[Row], interpreted: bool) -> list[Expected]:
    """All at once, since the whole column shows how it numbers options and writes decimals."""
    values = [_value(row) for row in rows]
    written = ["" if value is None else final_answer(_as_text(value)) for value in values]
    for row, text in zip(rows, written, strict=True):
        if _SHEET_ERROR.fullmatch(text):
            raise FormatError(f"{row.place} expects {text}, which is a spreadsheet's error. Mend it, or delete it.")
    if not interpreted:
        return [Expected(text) for text in written]
    accepted = [_accepted(value, row) for value, row in zip(values, rows, strict=True)]
    if rows and rows[0].header and rows[0].header.delimiter in (";", "\t"):
        accepted = _with_decimal_points(accepted, rows)
    accepted = _with_days_first(accepted, rows)
    listed = [shapes.options_in(row.fields) for row in rows]
    if not any(listed) and {str(value) for value in values} <= {"0", "1"} and all(map(_is_a_labelled_question, rows)):
        accepted = [[*texts, "Yes" if texts == ["1"] else "No"] for texts in accepted]
    options = [choices or _options_written_in(row.task) for choices, row in zip(listed, rows, strict=True)]
    base = _first_index(rows, values, listed)
    return [
        Expected(text, *_with_letters(texts, choices, row, base))
        for text, texts, choices, row in zip(written, accepted, options, rows, strict=True)
    ]


def _filled(row: Row) -> list[str]:
    return [name for name in row.roles.expected if row.fields[name] not in (None, "", [])]


def _value(row: Row) -> Any:
    if names := _filled(row):
        return None if names[1:] else row.fields[names[0]]
    return next(filter(None, (shapes.reply_in(name, row.fields[name]) for name in row.roles.sent)), None)


def missing(row: Row) -> FormatError:
    names = _filled(row)
    trouble = f"could have its expected answer in {' or '.join(names)}" if names[1:] else "has no expected answer"
    return FormatError(
        f"{row.place} {trouble}; its fields are {one_line(', '.join(row.fields), 300) or 'none'}. "
        "Add it, name its field with --expected-field, or give --mark a function of (answer, row)."
    )


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _accepted(value: Any, row: Row) -> list[str]:
    """A list of them may also be one answer, so it comes last itself."""
    parsed = shapes.as_list if row.header else lambda value: value
    found = _answers_in(parsed(value), "".join(row.roles.expected).lower())
    is_a_list = isinstance(parsed(value), list) and len(found) > 1
    for name in shapes.among(row.fields, shapes.ALSO_RIGHT) if found else ():
        more = parsed(row.fields[name])
        found += _answers_in(more.split("; ") if isinstance(more, str) else more, "answers")
    return found + [_as_text(value)] * is_a_list


def _answers_in(value: Any, name: str) -> list[str]:
    """A list holds answers of which any will do, unless it is all numbers and its field's name is singular."""
    match value:
        case None:
            return []
        case dict() if shapes.among([name], shapes.OPTIONS) and (scores := shapes.scores_in(value)):
            return [text for text, score in scores.items() if score == max(scores.values())]
        case {"number": number, "date": dict(date), "spans": list(spans)}:
            value = number or ", ".join(map(str, spans)) or " ".join(str(part) for part in date.values() if part)
        case dict(parts) if known := [parts[key] for key in ("text", "value", "aliases", "spans") if key in parts]:
            if len(parts) > len(known) or len(known) > 1 or name.endswith("s"):
                return [text for part in known for text in _answers_in(part, name)]
        case list(items) if len(items) < 2 or name.endswith("s") or any(isinstance(one, str) for one in items):
            return [text for item in items for text in _answers_in(item, name)]
    text = final_answer(_as_text(value))
    return [short[1] if (short := _WITH_A_REASON.fullmatch(text)) else text] if text else []


def _with_decimal_points(accepted: list[list[str]], rows: Sequence[Row]) -> list[list[str]]:
    """Where cells are parted by semicolons, 1234,5 is a number. 1,234 could be either, unless other rows tell."""
    plain = [text for texts in accepted for text in texts if not _EITHER.fullmatch(text)]
    commas, points = (any(map(style.fullmatch, plain)) for style in (_COMMA, _POINT))

    def converted(text: str, row: Row) -> str:
        is_either = bool(_EITHER.fullmatch(text))
        if is_either and commas == points and (commas or ("," in text and row.header and row.header.delimiter == ";")):
            raise FormatError(
                f"{row.place} expects {brief(text)}, which may be a decimal or thousands. "
                "Write it with no separator of thousands, or with a fourth decimal place."
            )
        has_comma_style = commas and not points if is_either else _COMMA.fullmatch(text)
        return re.sub(r"(?<=[0-9])[. \xa0](?=[0-9])", "", text).replace(",", ".") if has_comma_style else text

    return [[converted(text, row) for text in texts] for texts, row in zip(accepted, rows, strict=True)]


def _with_days_first(accepted: list[list[str]], rows: Sequence[Row]) -> list[list[str]]:
    """Beside 31/01/2024, 05/03/2024 is in March. With dots it is read so. A task that sets the form is left to it."""

    def dotted(text: str, row: Row) -> str:
        is_free = _SLASHED_DATE.fullmatch(text) and not re.search("dd[/-]mm", row.task, re.IGNORECASE)
        return re.sub("[/-]", ".", text) if is_free else text

    if not any(int(date[1]) > 12 for texts in accepted for text in texts if (date := _SLASHED_DATE.fullmatch(text))):
        return accepted
    return [[dotted(text, row) for text in texts] for texts, row in zip(accepted, rows, strict=True)]


def _is_a_labelled_question(row: Row) -> bool:
    """Where a question on a passage has the label 1, that means yes."""
    return row.roles.expected == ("label",) and {"question", "passage"} == {*row.roles.sent}


def _options_written_in(task: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for letter, text in _OPTION.findall(task[-5000:]):
        if letter == "A":
            found = {}
        if ord(letter) == ord("A") + len(found):
            found[letter] = text
    return found if len(found) > 1 else {}


def _first_index(rows: Sequence[Row], values: Sequence[Any], options: Sequence[dict[str, str]]) -> int | None:
    """0 or 1 if the column counts the options, and None if it names them."""
    pairs = [(value, choices) for value, choices in zip(values, options, strict=True) if choices]
    if not pairs or not all(re.fullmatch("[0-9]{1,2}", str(value)) and "A" in choices for value, choices in pairs):
        return None
    bases = [base for base in (0, 1) if all(0 <= int(value) - base < len(choices) for value, choices in pairs)]
    # Hugging Face's data sets give a whole number, which counts from 0 in a list of texts.
    is_an_index = all(
        isinstance(value, int) and any(isinstance(one, list) and one and isinstance(one[0], str) for one in fields)
        for value, fields in ((value, row.fields.values()) for value, row in zip(values, rows, strict=True))
    )
    if not bases or (not is_an_index and all(str(value) in choices.values() for value, choices in pairs)):
        return None
    if len(bases) > 1 and not is_an_index:
        raise FormatError(
            f"{rows[0].place} expects {values[0]}, and these rows do not show whether options are counted from 0 or "
            "from 1. Take more rows, or write each expected answer as its option's letter."
        )
    return bases[0]


def _with_letters(
    accepted: list[str], options: dict[str, str], row: Row, base: int | None
) -> tuple[tuple[str, ...], dict[str, str]]:
    """An option's number or text becomes its letter, if the model is shown the letters."""
    is_shown = all(re.search(rf"(?<!\w){re.escape(letter)}\W", row.task) for letter in options)
    found = []
    for text in accepted:
        named = [letter for letter, option in options.items() if plain_form(option) == plain_form(text)]
        in_full = [letter for letter in options if re.match(rf"{re.escape(letter)}\. ", text)]
        if base is not None and options and text.isdecimal():
            letters = [list(options)[int(text) - base]]
        else:
            letters = [text] if text in options else named or in_full
        if is_shown and letters and letters[0].isalpha():
            found += letters
        else:
            found += [text, *(one for letter in letters for one in (options[letter], f"{letter}) {options[letter]}"))]
    return tuple(dict.fromkeys(found)), options if "A" in options and is_shown else {}
