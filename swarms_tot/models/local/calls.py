"""Function calls for a model that knows none.

A call of the first function is its bare arguments, as in the few-shot turns. A call of any other is
`{"name": name, "arguments": ...}`.
"""

import json
from collections.abc import Sequence
from typing import Any

from swarms_tot.models.base import Function, FunctionCall
from swarms_tot.models.json_schema import Schema

MAX_ITEMS = 8
"""In a list whose schema sets no limit."""
MIN_CHARACTERS = 80
"""The least room that a string is left."""
CHARACTERS_PER_TOKEN = 2
"""Low for prose, which leaves tokens for digits and for the JSON around the strings."""

# Spaced as json.dumps does it. Left free, a small model spends its tokens on white space.
_STYLE = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
# A keyword that the grammar cannot enforce is skipped, and left to the caller's validation.
_TOLERANCE = {"lenient": True, "coerce_one_of": True}


def schema(functions: Sequence[Function], max_tokens: int) -> Schema:
    """A schema for a call of any of the functions, bounded so that the call ends within `max_tokens`."""
    choices: list[Schema] = []
    definitions: Schema = {}
    for function in functions:
        room = max_tokens * CHARACTERS_PER_TOKEN // max(_strings(function.parameters), 1)
        choice = _bounded(function.parameters, max(room, MIN_CHARACTERS))
        definitions |= choice.pop("$defs", {})  # References start at the root.
        if choices:
            fields = {"name": {"const": function.name}, "arguments": choice}
            choice = {"type": "object", "properties": fields, "required": [*fields], "additionalProperties": False}
        choices.append(choice)
    return {"anyOf": choices, "$defs": definitions, "x-guidance": _STYLE | _TOLERANCE}


def instructions(functions: Sequence[Function]) -> str:
    """What the model is told of the functions: far shorter than their schemas, as reading is slow."""
    first, *tools = functions
    lines = [f"{first.description} Reply in JSON.".strip(), *_fields(first.parameters)]
    for tool in tools:
        lines.append(f"Or first use a tool, by replying {_opening(tool)}{{...}}}}. {tool.description}")
        lines += _fields(tool.parameters)
    return "\n".join(lines)


def read(text: str, functions: Sequence[Function]) -> FunctionCall:
    """The call that the model wrote, even if it was cut off."""
    for tool in functions[1:]:
        if text.startswith(_opening(tool)):
            return FunctionCall(tool.name, text.removeprefix(_opening(tool)).removesuffix("}"))
    return FunctionCall(functions[0].name, text)


def _opening(tool: Function) -> str:
    return f'{{"name": {json.dumps(tool.name, ensure_ascii=False)}, "arguments": '


def _bounded(schema: Any, room: int) -> Any:
    """A copy with a limit on each string and list, and with no property beyond those named."""
    if not isinstance(schema, dict):
        return schema
    copy = dict(schema)
    for key, inner in schema.items():
        if key in ("properties", "$defs"):
            copy[key] = {name: _bounded(each, room) for name, each in inner.items()}
        elif key in ("anyOf", "oneOf", "allOf", "prefixItems"):
            copy[key] = [_bounded(each, room) for each in inner]
        elif key in ("items", "additionalProperties"):
            copy[key] = _bounded(inner, room)
    match schema.get("type"):
        case "string" if not schema.keys() & {"enum", "const"}:
            copy.setdefault("maxLength", max(room, schema.get("minLength", 0)))
        case "array":
            copy.setdefault("maxItems", max(MAX_ITEMS, schema.get("minItems", 0)))
        case "object" if "properties" in schema:
            copy.setdefault("additionalProperties", False)
        case "number" if (schema.get("minimum"), schema.get("maximum")) == (0, 1):
            copy.setdefault("multipleOf", 0.01)  # Or its digits may never end.
    return copy


def _strings(schema: Any) -> int:
    """How many strings a value may hold, and so share the output cap."""
    if not isinstance(schema, dict):
        return 0
    if "items" in schema:
        return int(schema.get("maxItems", MAX_ITEMS)) * _strings(schema["items"])
    inner = [*schema.get("properties", {}).values(), *schema.get("anyOf", [])]
    return (schema.get("type") == "string") + sum(map(_strings, inner))


def _fields(schema: Any, indent: str = "") -> list[str]:
    """A line for each property, with its description."""
    if not isinstance(schema, dict):
        return []
    lines = _fields(schema.get("items"), indent)
    for name, field in schema.get("properties", {}).items():
        about = field.get("description") or field.get("type", "") if isinstance(field, dict) else ""
        lines += [f"{indent}{name}: {about}", *_fields(field, indent + "  ")]
    return lines
