"""A Pydantic model as a function to offer, and a model's arguments bent to its shape."""

from __future__ import annotations

import inspect
import json
import math
import re
from functools import lru_cache
from typing import Any

from pydantic import BaseModel, PydanticUserError

from swarms_tot.errors import InvalidReplyError, SettingsError
from swarms_tot.models.base import Function
from swarms_tot.models.loose_json import MAX_DEPTH, UNCLEAR, Broken, Number, loads
from swarms_tot.models.scanning import scan

Schema = dict[str, Any]

_OPENS_JSON = re.compile(r"""\s*+(```\w*+)?[\s\["]*+\{\s*+\\?["']""")
_MAPS_OF_SCHEMAS = {"properties", "patternProperties", "dependentSchemas"}
_PLAIN_DATA = {"default", "const", "enum", "examples"}
_SURROGATE = re.compile("[\ud800-\udfff]")
_NOT_FINITE = re.compile(r"\s*+[+-]?(nan|inf|infinity)\s*+", re.I)


@lru_cache(maxsize=256)
def function_for(schema: type[BaseModel], name: str | None = None) -> Function:
    """The function whose arguments are the schema's fields. The result is shared: do not change it."""
    try:
        source = schema.model_json_schema()
    except PydanticUserError as error:
        raise SettingsError(
            f"{schema.__name__} cannot be described in JSON: {error.message} Use plainer types."
        ) from error
    definitions: dict[str, Schema] = source.pop("$defs", {})
    recursive: list[str] = []

    def tidy(node: Any, inside: tuple[str, ...]) -> Any:
        if isinstance(node, list):
            return [tidy(item, inside) for item in node]
        if not isinstance(node, dict):
            return node
        tidied: Schema = {}
        for key, value in node.items():
            if key == "$ref" and (target := value.removeprefix("#/$defs/")) in definitions:
                if target in inside and target not in recursive:
                    recursive.append(target)
                inlined = {key: value} if target in recursive else tidy(definitions[target], (*inside, target))
                tidied = inlined | tidied
            elif key in _MAPS_OF_SCHEMAS:
                tidied[key] = {field: tidy(part, inside) for field, part in value.items()}
            elif key not in ("title", "discriminator"):  # A discriminator points into `$defs`.
                tidied[key] = value if key in _PLAIN_DATA else tidy(value, inside)
        return tidied

    parameters = tidy(source, ())
    parameters.pop("description", None)
    for target in recursive:  # It may grow meanwhile.
        parameters.setdefault("$defs", {})[target] = tidy(definitions[target], (target,))
    name = name or re.sub(r"[^A-Za-z0-9_-]+", "_", schema.__name__)[:64]
    return Function(name, inspect.cleandoc(schema.__doc__ or ""), parameters)


def instructions(functions: tuple[Function, ...]) -> str:
    """Asks in words for a function call, for a model that cannot be offered functions."""
    described = [
        f"{function.name}: {function.description}\n{json.dumps(function.parameters, ensure_ascii=False)}"
        for function in functions
    ]
    if len(functions) == 1:
        form = "Reply with one JSON object and nothing else. It must fit this JSON schema."
    else:
        form = (
            'Reply with one JSON object and nothing else: {"name": ..., "arguments": {...}}. '
            "It calls one of these functions, with arguments that fit its JSON schema."
        )
    return "\n\n".join([form, *described])


def plain(name: str) -> str:
    """A name less its case and punctuation."""
    return re.sub(r"[\W_]+", "", name).lower()


def whole_characters(text: str) -> str:
    """The text with surrogates paired up or replaced, so that it can be encoded."""
    if not _SURROGATE.search(text):
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def fit(value: Any, schema: Any, root: Schema, field: str = "a value", depth: int = 0) -> Any:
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
        return [fit(item, schema.get("items"), root, field, depth + 1) for item in value]
    if not isinstance(value, dict):
        return whole_characters(value) if isinstance(value, str) else value
    fields, fitted = schema.get("properties", {}), {}
    for key, item in value.items():
        if key not in fields:
            alike = (name for name in fields if name not in value and plain(name) == plain(key))
            key = next(alike, whole_characters(key))
        if key not in fields:
            fitted[key] = fit(item, schema.get("additionalProperties"), root, field, depth + 1)
        elif item is not None or key in schema.get("required", ()) or "type" not in fields[key]:
            fitted[key] = fit(item, fields[key], root, key, depth + 1)  # Otherwise null means "left out".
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
