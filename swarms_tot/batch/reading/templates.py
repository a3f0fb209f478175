"""How the fields of a row become the text of a task."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from swarms_tot.batch.reading import shapes
from swarms_tot.batch.reading.shapes import OPTIONS, among, folded, lettered, option_fields, options_in

_PART = re.compile(r"\{\{|\}\}|\{([^{}]*)\}|\\\\n|\\n")
_ESCAPES = {"{{": "{", "}}": "}", "\\n": "\n", "\\\\n": "\\n"}
_LETTERS = ":letters"


@lru_cache(16)
def fields_named(template: str) -> tuple[str, ...]:
    return tuple(found[1].strip() for found in _PART.finditer(template) if found[1] is not None)


def filled(template: str, record: Mapping[str, Any]) -> str:
    return _PART.sub(lambda found: _ESCAPES.get(found[0]) or text_of(found[1].strip(), record), template)


def root_of(path: str, names: tuple[str, ...]) -> str | None:
    """The field of the row that a path such as `question.choices[0]` begins with."""
    return _split(path, names)[0]


def text_of(path: str, record: Mapping[str, Any]) -> str:
    """Raises KeyError, with the path, if the row has no such field."""
    root, steps = _split(path, tuple(record))
    if root is None:
        if among([path], OPTIONS) and ((options := options_in(record)) or option_fields(tuple(record))):
            return _listed(options)
        raise KeyError(path)
    try:
        value = _follow(record[root], steps)
    except (LookupError, TypeError):
        raise KeyError(path) from None
    are_options = path.endswith(_LETTERS) or folded((root, *steps)[-1]) in OPTIONS
    return (are_options and _listed(lettered(value))) or _text(value)


@lru_cache(1024)
def _split(path: str, names: tuple[str, ...]) -> tuple[str | None, tuple[str, ...]]:
    """A column's own name may hold dots and brackets."""
    path = path.removesuffix(_LETTERS)
    for root, *steps in ([path], re.findall(r"[^.\[\]]+", path) or [path]):
        if found := [root] if root in names else among(names, [root]):
            return found[-1], tuple(steps)
    return None, ()


def _follow(value: Any, steps: tuple[str, ...]) -> Any:
    if not steps or value is None:
        return value
    if not isinstance(value, list):
        return _follow(value[steps[0]], steps[1:])
    if re.fullmatch(r"-?\d+", steps[0]):
        return _follow(value[int(steps[0])], steps[1:])
    return [_follow(item, steps) for item in value]


def _listed(options: Mapping[str, str]) -> str:
    return "\n".join(f"{letter}) {text}" for letter, text in options.items())


def _text(value: Any, is_an_item: bool = False) -> str:
    """The items of a list are data: a list among them is a table's row, and a `label` there is no answer."""
    if turns := shapes.turns_in(value):
        return "\n\n".join(f"{role}: {text}" if turns[1:] else text for role, text in turns)
    if isinstance(value, list):
        are_numbers = all(isinstance(item, int | float) for item in value)
        return (", " if are_numbers else " | " if is_an_item else "\n").join(_text(item, True) for item in value)
    if isinstance(value, dict):
        is_hidden = shapes.is_an_answer if is_an_item else shapes.may_give_it_away
        return "\n".join(f"{name}: {text_of(name, value)}" for name in value if not is_hidden(name))
    return "" if value is None else str(value).strip()
