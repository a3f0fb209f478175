"""The one reader of replies. It forgives how a call is wrapped, and Pydantic judges what is inside."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError

from swarms_tot.errors import InvalidReplyError
from swarms_tot.models import thinking
from swarms_tot.models.base import FunctionCall, Reply
from swarms_tot.models.loose_json import Broken, loads
from swarms_tot.models.scanning import Found, scan
from swarms_tot.models.schemas import Schema, fit, function_for, plain
from swarms_tot.text import one_line

__all__ = ["MAX_REPLY_CHARACTERS", "find_calls", "function_for", "read_arguments", "read_call"]

M = TypeVar("M", bound=BaseModel)

MAX_REPLY_CHARACTERS = 1_000_000
_MAX_WRAPPERS = 8
_NAME_KEYS = ("name", "function", "tool", "tool_name", "function_name", "action", "recipient_name")
_ARGUMENT_KEYS = ("arguments", "parameters", "args", "input", "params", "tool_input", "action_input")
_WRAPPER_KEYS = (*_ARGUMENT_KEYS, "function", "function_call", "tool_calls", "tool_uses", "properties")
_UNMISTAKABLE = {code: f"\\u{ord(char):04x}" for code, char in zip("\\bfnrt", "\\\b\f\n\r\t", strict=True)}
# These messages of Pydantic's quote the input.
_QUOTING = {"union_tag_invalid": "The tag should be one of those in the schema", "uuid_parsing": "Not a UUID"}


class _Call(NamedTuple):
    name: str
    """One of the functions on offer, or "" if the model named none of them."""
    arguments: Any
    sure: bool
    """Whether it is meant as a call, and is not just some brackets in a sentence."""


def read_call(reply: Reply, name: str, schema: type[M], others: Collection[str] = ()) -> M:
    """The reply's call to the function `name`. Calls to `others` are never taken for it.

    Raises:
        InvalidReplyError: With one line that can be shown to the model.
    """
    return read_arguments(reply, name, schema, others)[1]


def read_arguments(reply: Reply, name: str, schema: type[M], others: Collection[str] = ()) -> tuple[Any, M]:
    """As `read_call`, but with the JSON value that passed beside the object that it made."""
    if reply.truncated:  # Even if it parses: some servers close the brackets themselves.
        raise InvalidReplyError("The reply was cut off, by the output limit or a filter. Be briefer.")
    if _size(reply) > MAX_REPLY_CHARACTERS:
        raise InvalidReplyError(f"The reply is over {MAX_REPLY_CHARACTERS:,} characters long. Be briefer.")
    shape = function_for(schema).parameters
    offered = _Offered([name, *others], shape)
    problem = None
    for calls, native in ((offered.native(reply), True), (offered.written(reply.text), False)):
        calls = [call for call in calls if call.name in (name, "")]
        named = [call for call in calls if call.name]
        attempts = [(call, payload) for call in named or calls if (payload := _payload(call, shape)) is not None]
        # What is fenced, or stands alone, counts before what a sentence only mentions.
        meant = [payload for call, payload in attempts if call.sure] or [payload for _, payload in attempts]
        if named and not native and not _list_field(shape):
            meant.reverse()  # A model that corrects itself does so afterwards.
        if not (native or named) and (whole := _joined(meant, None)) is not None:
            meant = [whole]
        if not (native or named):
            meant = meant[-1:]  # What comes earlier in prose is a draft.
        try:
            if meant:
                return _judge(meant, schema, shape)
        except InvalidReplyError as error:
            problem = problem or error
            if any(payload != {} for payload in meant):  # The text beside a real attempt is only a remark.
                break
    fields = ", ".join(shape.get("properties", ()))
    raise problem or InvalidReplyError(
        one_line(f"The reply held no call to {name}. Call it, with JSON arguments: {fields}.", 300)
    )


def find_calls(reply: Reply, names: Collection[str]) -> list[FunctionCall]:
    """The reply's calls to these functions, whether made or written out. The arguments are unchecked."""
    if reply.truncated or _size(reply) > MAX_REPLY_CHARACTERS:
        return []
    offered = _Offered(names, {})
    calls = offered.native(reply) if reply.calls else offered.written(reply.text)
    found = (FunctionCall(call.name, _written(call.arguments)) for call in calls if call.name)
    return list(dict.fromkeys(found))


def _size(reply: Reply) -> int:
    return len(reply.text) + sum(len(call.name) + len(call.arguments) + 1 for call in reply.calls)


def _is_remark(found: Found) -> bool:
    """Such as [1] or {x: x > 0}, in a sentence beside the arguments."""
    if isinstance(found.value, Broken):
        return bool(re.fullmatch(r"\{[^\"'\[{]*\}", found.value.text))
    return isinstance(found.value, list) and not found.alone


def _written(arguments: Any) -> str:
    """As JSON that will be read back as it is."""
    if isinstance(arguments, Broken):
        return arguments.text
    try:
        text = json.dumps(arguments)
        if loads(text) == json.loads(text):
            return text
    except RecursionError:
        return "["  # Any reader refuses this, as it would have refused the original.
    return re.sub(r"\\[\\bfnrt]", lambda escape: _UNMISTAKABLE[escape[0][1]], text)


class _Offered:
    """Finds calls to the functions on offer, under whatever wraps them."""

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

    def native(self, reply: Reply) -> list[_Call]:
        pieces: list[tuple[str, list[str]]] = []
        for call in reply.calls:
            if pieces and not call.name:  # A gateway has passed on a stream's chunks as calls.
                pieces[-1][1].append(call.arguments)
            else:
                pieces.append((call.name, [call.arguments]))
        calls: list[_Call] = []
        for name, chunks in pieces:
            text = "".join(chunks).strip() or "{}"
            values = scan(text) or [Found(Broken(text))]
            for found in [found for found in values if not _is_remark(found)] or values:
                calls += self.unwrap(found.value, self.name(name), True)
        return calls

    def written(self, text: str) -> list[_Call]:
        return [call for found in scan(text) for call in self.unwrap(found.value, self.name(found.label), found.alone)]

    def unwrap(self, value: Any, name: str, sure: bool, depth: int = 0) -> Iterator[_Call]:
        if depth < _MAX_WRAPPERS and (inner := self.inside(value, name)):
            for label, part in inner:
                yield from self.unwrap(part, label or name, sure or bool(label), depth + 1)
        else:
            yield _Call(name, value, sure or bool(name))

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


def _list_field(shape: Schema) -> str | None:
    """The schema's field, if it has only one and that is a list."""
    fields: dict[str, Schema] = shape.get("properties", {})
    return next((name for name in fields if len(fields) == 1 and fields[name].get("type") == "array"), None)


def _payload(call: _Call, shape: Schema) -> Any:
    """The arguments, if they are an attempt at this schema at all."""
    value, fields = call.arguments, shape.get("properties", {})
    if isinstance(value, Broken):
        return value if call.sure or any(field in value.text for field in fields) else None
    if not fields:
        return value if call.sure or isinstance(value, dict) else None
    if isinstance(value, dict) and not {*map(plain, value)}.isdisjoint(map(plain, fields)):
        return value
    if (field := _list_field(shape)) and isinstance(value, list | dict):
        item_fields = fields[field].get("items", {}).get("properties", {})
        first = value[0] if value and isinstance(value, list) else value
        has_item = isinstance(first, dict) and not first.keys().isdisjoint(item_fields)
        if (isinstance(value, list) and (call.sure or has_item)) or (call.name and has_item):
            return {field: value}
    return value if call.name and value == {} else None


def _joined(payloads: list[Any], list_field: str | None) -> dict[str, Any] | None:
    """One call from its parts, or None if they disagree."""
    whole: dict[str, Any] = {}
    for payload in payloads:
        if not isinstance(payload, dict):
            return None
        for key, value in payload.items():
            if key == list_field and isinstance(value, list) and isinstance(whole.get(key, []), list):
                whole.setdefault(key, []).extend(value)
            elif whole.setdefault(key, value) != value:
                return None
    return whole if payloads else None


def _judge(payloads: list[Any], schema: type[M], shape: Schema) -> tuple[Any, M]:
    """Several calls are one call in parts, or else the first that is valid counts."""
    for payload in payloads:
        if isinstance(payload, Broken):
            raise InvalidReplyError(payload.why)
    problems = []
    fitted = {}
    for payload in payloads:
        try:
            value = fit(payload, shape, shape)
            fitted[json.dumps(value, sort_keys=True)] = value
        except InvalidReplyError as error:
            problems.append(str(error))
        except RecursionError:
            problems.append("The arguments are nested too deeply.")
    values = list(fitted.values())
    whole = _joined(values, _list_field(shape)) if len(values) > 1 else None
    for value in values if whole is None else [whole]:
        try:
            # As JSON, so that a strict schema takes dates, tuples and enums in their only possible form.
            return value, schema.model_validate_json(json.dumps(value))
        except ValidationError as error:
            problems.append(_explain(error, shape))
        except Exception as error:  # A validator of the user's tripped over the input.
            problems.append(f"The arguments could not be checked ({type(error).__name__}).")
    raise InvalidReplyError(one_line(problems[0], 400))


def _explain(error: ValidationError, shape: Schema) -> str:
    described = json.dumps(shape, ensure_ascii=False)
    lines = []
    for problem in error.errors(include_url=False, include_input=False, include_context=False)[:3]:
        # A key that the schema does not name is the model's own text.
        path = [str(key) if isinstance(key, int) or f'"{key}":' in described else "*" for key in problem["loc"]]
        message = _QUOTING.get(problem["type"], problem["msg"].removeprefix("Value error, "))
        lines.append(f"{'.'.join(path) or 'arguments'}: {message.rstrip('.')}.")
    return " ".join(lines)
