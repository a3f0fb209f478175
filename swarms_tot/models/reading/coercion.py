"""Bends the arguments that a model wrote to the shape of their schema."""

import json
import math
import re
from typing import Any

from swarms_tot.errors import InvalidReplyError
from swarms_tot.models.json_schema import Schema
from swarms_tot.models.reading.loose_json import MAX_DEPTH, UNCLEAR, Broken, Number, loads
from swarms_tot.models.reading.scanning import scan
from swarms_tot.text import whole_characters

_OPENS_JSON = re.compile(r"""\s*+(```\w*+)?[\s\["]*+\{\s*+\\?["']""")
_NOT_FINITE = re.compile(r"\s*+[+-]?(nan|inf|infinity)\s*+", re.I)


def plain(name: str) -> str:
    """A name less its case and punctuation."""
    return re.sub(r"[\W_]+", "", name).lower()


def coerce(value: Any, schema: Any, root: Schema, field: str = "a value", depth: int = 0) -> Any:
    """The value in the shape that the schema wants, where that takes no guess at its meaning."""
    if depth > MAX_DEPTH:
        raise InvalidReplyError(f"The arguments are nested more than {MAX_DEPTH} deep.")
    schema = _branch(schema, root)
    kind = schema.get("type")
    if kind == "string":
        value = _as_text(value)
    elif kind in ("object", "array") and isinstance(value, str):
        value = _as_container(value, schema)
    if kind == "array" and isinstance(value, dict) and value:
        value = [value]

    not_finite = isinstance(value, float) and not math.isfinite(value)
    if kind in ("number", "integer"):  # Pydantic would read true as 1.
        not_finite |= isinstance(value, bool) or bool(isinstance(value, str) and _NOT_FINITE.fullmatch(value))
    if not_finite:
        raise InvalidReplyError(f"{field}: Input should be a finite number.")

    if isinstance(value, list):
        return [coerce(item, schema.get("items"), root, field, depth + 1) for item in value]
    if not isinstance(value, dict):
        return whole_characters(value) if isinstance(value, str) else value
    fields, fitted = schema.get("properties", {}), {}
    for key, item in value.items():
        if key not in fields:
            alike = (name for name in fields if name not in value and plain(name) == plain(key))
            key = next(alike, whole_characters(key))
        if key not in fields:
            fitted[key] = coerce(item, schema.get("additionalProperties"), root, field, depth + 1)
        elif item is not None or key in schema.get("required", ()) or "null" in fields[key].get("type", "null"):
            fitted[key] = coerce(item, fields[key], root, key, depth + 1)  # Otherwise null means "left out".
    return fitted


def _branch(schema: Any, root: Schema) -> Schema:
    """The schema behind a reference or an optional type."""
    if not isinstance(schema, dict):
        return {}
    branches = [branch for branch in schema.get("anyOf", ()) if branch.get("type") != "null"]
    found: Schema = branches[0] if len(branches) == 1 else schema
    if "$ref" in found:
        found = root.get("$defs", {}).get(found["$ref"].rpartition("/")[2], {})
    return found


def _as_text(value: Any) -> Any:
    if isinstance(value, Number):
        return value.text
    # With "type" in it, it is the schema said back.
    if isinstance(value, int) or (value and isinstance(value, list | dict) and "type" not in value):
        return json.dumps(value, ensure_ascii=False)
    return value


def _as_container(text: str, schema: Schema) -> Any:
    value = loads(text)
    if isinstance(value, str):
        value = loads(value)
    if isinstance(value, dict | list):
        return value
    if text.lstrip().startswith("```") and len(found := scan(text)) == 1 and found[0].alone:
        return found[0].value if isinstance(found[0].value, dict | list) else text
    if isinstance(value, Broken) and (value.why == UNCLEAR or _OPENS_JSON.match(value.text)):
        raise InvalidReplyError(value.why)
    required = schema.get("required", ())
    # A list of strings where objects with one needed string were wanted.
    kinds = [schema.get("properties", {}).get(name, {}).get("type") for name in required]
    if kinds == ["string"] and not text.lstrip().startswith(("{", "[")):
        return {required[0]: text}
    return text
