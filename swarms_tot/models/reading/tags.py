"""Calls written as tags, with raw text for values: the dialects of Qwen, GLM, DeepSeek, Kimi and their kin."""

import re
from typing import NamedTuple

from swarms_tot.models.reading.loose_json import Broken

UNCLOSED = "A tag in the call is not closed, or is given twice. Send the call whole, and close each value's tag."

_MAKER = r"(?:\w{1,20}[:|]|｜DSML｜ ?)?"  # As in <minimax:tool_call> or <ifm|arg_key>.
_NAME = r"([\w.-]{1,99}+)"


def _tag(name: str) -> str:
    return rf"{_MAKER}(?:{name})(?::\w{{1,20}})?>"


class _Form(NamedTuple):
    """One way to write a field. A call keeps to one, so that the others' tags may stand in its values."""

    opener: str
    closer: str
    padded: bool = False
    """Whether the value may stand on lines of its own between the tags."""


_FORMS = (
    _Form(rf'<{_MAKER}parameter(?:=| name=)"?{_NAME}"?(?: \w++="\w*+")*+>', f"</{_tag('parameter')}", padded=True),
    _Form(rf'<param name="{_NAME}">', "</param>"),
    _Form(
        rf"<{_tag('arg_key|param_key')}\s*+{_NAME}\s*+</{_tag('arg_key|param_key')}(?:\s|\\n)*+"
        rf"(?:<{_tag('arg_type')}[^<]*+</{_tag('arg_type')}\s*+)?<{_tag('arg_value|param_value')}",
        f"</{_tag('arg_value|param_value')}",
    ),
    _Form(rf'<\|open\|>argument key="{_NAME}"[^<]*+<\|sep\|>', r"<\|close\|>argument<\|sep\|>"),
)
_GAP = r"(?:\s|\\n)*+"
_END = rf"</{_tag('function|invoke|tool_call')}|<\|close\|>call<\|sep\|>"
_ANY_FIELD = rf"<{_MAKER}(?:param|arg_key)|<\|open\|>argument"

START = re.compile(
    rf'(?:<{_MAKER}(?:function|invoke)(?:=| name=)"?|<{_tag("tool_call")}\s*+|<\|open\|>call tool=")'
    rf'(?P<tagged>[\w.-]{{1,99}}+)(?:"?>|<{_tag("tool_sep")}|"[^<]{{0,99}}+<\|sep\|>)?{_GAP}(?={_ANY_FIELD}|{_END})'
)
_CALL_END = re.compile(_END)
# The last value may lack its closer, if the call's own ends the reply.
_LAST = rf"(?=(?:{_END})(?:\s*+</[^<>]{{1,40}}+>){{0,3}}\s*+\Z)"
_FIELDS = [(form, re.compile(form.opener), re.compile(f"{form.closer}{_GAP}|{_LAST}")) for form in _FORMS]
_PADDING = re.compile(r"\A[ \t]*+\r?\n|\r?\n[ \t]*+\Z")
_CDATA = re.compile(r"<!\[CDATA\[(.*)\]\]>", re.S)


def read_tags(text: str, start: int) -> tuple[dict[str, str] | Broken, int]:
    """The fields that begin at `start`, and where the call ends."""
    fields: dict[str, str] = {}
    position = start
    form, opener, value_end = next((each for each in _FIELDS if each[1].match(text, start)), _FIELDS[0])
    while (field := opener.match(text, position)) and field[1] not in fields:
        end = value_end.search(text, field.end())
        if not end:
            return Broken(text[start:], UNCLOSED), len(text)
        value, position = text[field.end() : end.start()], end.end()
        if opener.search(value):  # It may be the next field, or may be quoted.
            break
        fields[field[1]] = _bare(value, form)
    else:
        if closed := _CALL_END.match(text, position):
            return fields, closed.end()
    closed = _CALL_END.search(text, position)
    position = closed.end() if closed else len(text)
    return Broken(text[start:position], UNCLOSED), position


def _bare(value: str, form: _Form) -> str:
    """The value less what the form adds. Its indent stays."""
    if form.padded:
        return _PADDING.sub("", value)
    return quoted[1] if form.closer == "</param>" and (quoted := _CDATA.fullmatch(value)) else value
