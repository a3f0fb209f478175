"""Finds the values and the written-out calls in what a model wrote, in linear time."""

import re
from typing import Any, NamedTuple

from swarms_tot.models.reading import tags, thinking
from swarms_tot.models.reading.loose_json import Broken, loads, read_container

MAX_VALUES = 20_000
"""Separate values, or brackets in prose, in one text."""

_LANDMARK = re.compile(
    rf"(?P<thinking>{thinking.START.pattern})|(?P<done>{thinking.END.pattern})|{tags.START.pattern}"
    r"|(?<![\w.])(?P<python>[\w.]{1,99}+)(?=\(\s*+\w++\s*+=\s*+[\"'\[{\dTF-])"
    r"|\{|\[(?!(?:TOOL_CALLS|CALL_ID|ARGS)\]|[\w.]{1,99}+\()",  # Not Mistral's marks, nor a list of Python calls.
    re.I,
)
_SPECIAL_TOKEN = r"<[|｜][\w▁]++[|｜]>"
_LABEL = re.compile(
    r"(?<![\w.-])([\w.-]++)(?::\d++|\[CALL_ID\]\w++)?"
    rf"(?:\(|\"?>\s*|\[ARGS\]|\s*```json\s*|\n| ?json"
    rf"|(?: ?{_SPECIAL_TOKEN}(?:commentary|analysis)? ?(?:json)?)++\s*)?\Z"
)


class Found(NamedTuple):
    """A value in a text."""

    value: Any
    label: str = ""
    """The word just before it, which may be a function's name."""
    alone: bool = False
    """Whether it stands on lines of its own, and not within a sentence."""


def scan(text: str) -> list[Found]:
    """Every object, list and written-out call in the text, less those in the model's thinking."""
    if not isinstance(whole := loads(text, strict=True), Broken):
        return [Found(whole, alone=True)]
    found: list[Found] = []
    position, marks = 0, 0
    while mark := _LANDMARK.search(text, position):
        if (marks := marks + 1) > MAX_VALUES:
            return [Found(Broken(text), alone=True)]
        if mark["thinking"]:
            position = thinking.end_of_thinking(text, mark.start())
        elif mark["done"]:  # The opening tag was part of the prompt.
            found, position = [], mark.end()
        else:
            before = text[max(position, mark.start() - 200) : mark.start()]
            value, position = _read(text, mark)
            if not isinstance(value, dict | list):
                # A draft that breaks off must not swallow the end of the thinking.
                if ends := list(thinking.END.finditer(text, mark.start(), position)):
                    found, position = [], ends[-1].end()
                    continue
                if value is None:
                    continue
            label = mark["tagged"] or mark["python"] or (word[1] if (word := _LABEL.search(before)) else "")
            opens = not before.strip() or before.endswith(("\n", ">", "```", "```json"))
            closes = text[position : position + 1] in "\r\n`<"
            found.append(Found(value, label, opens and closes))
    return found


def _read(text: str, mark: re.Match[str]) -> tuple[Any, int]:
    """The value at a mark, or None if it is only a bracket in prose; and where to go on."""
    if mark["tagged"]:
        return tags.read_tags(text, mark.end())
    value, end = read_container(text, mark.end() if mark["python"] else mark.start())
    return Broken(text[mark.start() : end], value.why) if isinstance(value, Broken) else value, end
