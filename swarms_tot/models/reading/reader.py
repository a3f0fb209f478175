"""Chooses the call that a reply means, and has Pydantic judge its arguments."""

import json
from collections.abc import Collection
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from swarms_tot.errors import InvalidReplyError
from swarms_tot.models.base import FunctionCall, Reply
from swarms_tot.models.functions import function_for
from swarms_tot.models.json_schema import Schema
from swarms_tot.models.reading.backslashes import unmistakable
from swarms_tot.models.reading.calls import CallAttempt, CallFinder
from swarms_tot.models.reading.coercion import coerce, plain
from swarms_tot.models.reading.loose_json import Broken, loads
from swarms_tot.text import one_line

M = TypeVar("M", bound=BaseModel)

MAX_REPLY_CHARACTERS = 1_000_000
# These messages of Pydantic's quote the input.
_QUOTING = {"union_tag_invalid": "The tag should be one of those in the schema", "uuid_parsing": "Not a UUID"}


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
    finder = CallFinder([name, *others], shape)
    problem = None
    for calls, native in ((finder.native(reply), True), (finder.written(reply.text), False)):
        calls = [call for call in calls if call.name in (name, "")]
        named = [call for call in calls if call.name]
        attempts = [(call, payload) for call in named or calls if (payload := _payload(call, shape)) is not None]
        # What is fenced, or stands alone, counts before what a sentence only mentions.
        meant = [payload for call, payload in attempts if call.sure] or [payload for _, payload in attempts]
        if named and not native and not _list_field(shape):
            meant.reverse()  # A model that corrects itself does so afterwards.
        if not (native or named):  # Unless they are parts of one, what comes earlier in prose is a draft.
            whole = _joined(meant, None)
            meant = meant[-1:] if whole is None else [whole]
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
    finder = CallFinder(names, {})
    calls = finder.native(reply) if reply.calls else finder.written(reply.text)
    found = (FunctionCall(call.name, _written(call.arguments)) for call in calls if call.name)
    return list(dict.fromkeys(found))


def _size(reply: Reply) -> int:
    return len(reply.text) + sum(len(call.name) + len(call.arguments) + 1 for call in reply.calls)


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
    return unmistakable(text)


def _list_field(shape: Schema) -> str | None:
    """The schema's field, if it has only one and that is a list."""
    fields: dict[str, Schema] = shape.get("properties", {})
    return next((name for name in fields if len(fields) == 1 and fields[name].get("type") == "array"), None)


def _payload(call: CallAttempt, shape: Schema) -> Any:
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
            value = coerce(payload, shape, shape)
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
