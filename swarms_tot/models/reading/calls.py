"""Finds the calls to the functions on offer, under whatever wraps them."""

import re
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from swarms_tot.models.base import Reply
from swarms_tot.models.json_schema import Schema
from swarms_tot.models.reading import thinking
from swarms_tot.models.reading.coercion import plain
from swarms_tot.models.reading.loose_json import Broken
from swarms_tot.models.reading.scanning import Found, scan

_MAX_WRAPPERS = 8
_NAME_KEYS = ("name", "function", "tool", "tool_name", "function_name", "action", "recipient_name")
_ARGUMENT_KEYS = ("arguments", "parameters", "args", "input", "params", "tool_input", "action_input")
_WRAPPER_KEYS = (*_ARGUMENT_KEYS, "function", "function_call", "tool_calls", "tool_uses", "properties")


class CallAttempt(NamedTuple):
    """What may be a call."""

    name: str
    """One of the functions on offer, or "" if the model named none of them."""
    arguments: Any
    sure: bool
    """Whether it is meant as a call, and is not just some brackets in a sentence."""


def _is_remark(found: Found) -> bool:
    """Such as [1] or {x: x > 0}, in a sentence beside the arguments."""
    if isinstance(found.value, Broken):
        return bool(re.fullmatch(r"\{[^\"'\[{]*\}", found.value.text))
    return isinstance(found.value, list) and not found.alone


class CallFinder:
    """The names of the functions, and the fields of the one that delivers the result."""

    def __init__(self, names: Collection[str], shape: Schema) -> None:
        self.exact = names
        self.names = {plain(name): name for name in names}
        self.fields = {plain(field) for field in shape.get("properties", ())}
        self.any_keys = not self.fields and bool(shape)

    def name(self, written: Any) -> str:
        if not isinstance(written, str) or len(written) > 200:
            return ""
        if written in self.exact:
            return written
        return self.names.get(plain(re.split("[./:]", re.sub(r"<\|.*|:\d+$", "", written))[-1]), "")

    def native(self, reply: Reply) -> list[CallAttempt]:
        made: list[tuple[str, list[str]]] = []
        for call in reply.calls:
            if made and not call.name:  # A gateway has passed on a stream's chunks as calls.
                made[-1][1].append(call.arguments)
            else:
                made.append((call.name, [call.arguments]))
        calls: list[CallAttempt] = []
        for name, chunks in made:
            text = "".join(chunks).strip() or "{}"
            values = scan(text) or [Found(Broken(text))]
            for found in [found for found in values if not _is_remark(found)] or values:
                calls += self.unwrap(found.value, self.name(name), True)
        return calls

    def written(self, text: str) -> list[CallAttempt]:
        return [call for found in scan(text) for call in self.unwrap(found.value, self.name(found.label), found.alone)]

    def unwrap(self, value: Any, name: str, sure: bool, depth: int = 0) -> Iterator[CallAttempt]:
        if depth < _MAX_WRAPPERS and (inner := self.inside(value, name)):
            for label, part in inner:
                yield from self.unwrap(part, label or name, sure or bool(label), depth + 1)
        else:
            yield CallAttempt(name, value, sure or bool(name))

    def inside(self, value: Any, name: str) -> list[tuple[str, Any]]:
        """What a wrapper holds, each part with the name that it gives it. Nothing if this is no wrapper."""
        if isinstance(value, str):  # Encoded twice.
            return [("", found.value) for found in scan(value)] if value.lstrip()[:1] in '{["`' else []
        if isinstance(value, list):
            wrapped = any(isinstance(item, dict) and (self.is_payload(item) or self.is_call(item)) for item in value)
            return [("", item) for item in value] if wrapped and not self.any_keys else []
        if not isinstance(value, dict):
            return []
        label_key = next((key for key in _NAME_KEYS if self.name(value.get(key))), "")
        label = self.name(value.get(label_key)) if label_key else ""
        if label and name in ("", label):
            if key := next((key for key in _ARGUMENT_KEYS if key in value), None):
                return [(label, value[key])]
            if label_key not in self.fields and not name:
                return [(label, {key: part for key, part in value.items() if key != label_key})]
        # A tool's own arguments may have any names, those of wrappers too.
        if self.is_payload(value) or (name and not self.fields):
            return []
        keys = list(value) if len(value) == 1 else [key for key in _WRAPPER_KEYS if key in value]
        for key in keys:
            part = value[key]
            wraps = isinstance(part, dict) and not re.fullmatch(thinking.NAMES, key, re.I)
            if wraps or key in _WRAPPER_KEYS or self.name(key):
                return [(self.name(key), part)]
        return []

    def is_payload(self, value: dict[str, Any]) -> bool:
        return self.any_keys or any(plain(key) in self.fields for key in value)

    def is_call(self, value: dict[str, Any]) -> bool:
        names = [*value] if len(value) == 1 else []
        return isinstance(value.get("function"), dict) or any(map(self.name, [*names, *map(value.get, _NAME_KEYS)]))
