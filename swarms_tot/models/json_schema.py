"""JSON schemas from anywhere: put in the form that providers take, and used to check arguments."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import regex
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from swarms_tot.text import one_line

Schema = dict[str, Any]

MAX_INLINED = 1000
"""Further references stay references, since inlining can double a schema at each level."""

_MAPS_OF_SCHEMAS = {"properties", "patternProperties", "dependentSchemas"}
_SCHEMAS = {"items", "prefixItems", "anyOf", "oneOf", "allOf"}
_PLAIN_DATA = {"default", "const", "enum", "examples"}
_LEFT_OUT = {"title", "discriminator", "$defs", "definitions", "$schema", "$id", "$anchor"}
_NOT_AT_THE_TOP = {"anyOf", "oneOf", "allOf", "not", "enum", "if", "then", "else", "unevaluatedProperties"}


def offered(source: Schema) -> Schema:
    """Self-contained, without titles, and with an object's fields at the top. It may allow more than `source` does."""
    kept: dict[int, tuple[str, Any]] = {}  # What cannot be inlined, by its identity.
    inlined = 0

    def follow(ref: str, resolver: Any, inside: tuple[int, ...]) -> Schema:
        nonlocal inlined
        try:
            target = resolver.lookup(ref)
        except (Unresolvable, AttributeError):  # The second is for a schema in another draft than it declares.
            return {}
        key, inlined = id(target.contents), inlined + 1
        if key not in inside and key not in kept and inlined <= MAX_INLINED:
            return dict(part(target.contents, target.resolver, (*inside, key)))
        name = re.sub(r"[^\w.-]", "_", ref.rpartition("/")[2])
        while key not in kept and any(name == taken for taken, _ in kept.values()):
            name += "_"
        return {"$ref": f"#/$defs/{kept.setdefault(key, (name, target))[0]}"}

    def part(node: Any, resolver: Any, inside: tuple[int, ...]) -> Any:
        """`true` is a schema too, but providers take only objects."""
        if isinstance(node, list):
            return [part(item, resolver, inside) for item in node]
        return {} if isinstance(node, bool) else tidy(node, resolver, inside)

    def tidy(node: Any, resolver: Any, inside: tuple[int, ...]) -> Any:
        if not isinstance(node, dict):
            return [tidy(item, resolver, inside) for item in node] if isinstance(node, list) else node
        if isinstance(node.get("$id"), str):
            resolver = resolver.in_subresource(DRAFT202012.create_resource(node))
        tidied: Schema = {}
        for key, value in node.items():
            if key == "$ref" and isinstance(value, str):
                tidied = follow(value, resolver, inside) | tidied
            elif key in _MAPS_OF_SCHEMAS and isinstance(value, dict):
                tidied[key] = {field: part(schema, resolver, inside) for field, schema in value.items()}
            elif key in _PLAIN_DATA:
                tidied[key] = value
            elif key not in _LEFT_OUT and value is not None:
                tidied[key] = (part if key in _SCHEMAS else tidy)(value, resolver, inside)
        return _with_portable_patterns(tidied)

    # With an empty registry, a `$ref` to a URL is never fetched.
    schema: Schema = tidy(source, Registry().resolver_with_root(Resource.from_contents(source, DRAFT202012)), ())
    schema.pop("description", None)
    definitions: Schema = {}
    while len(definitions) < len(kept):
        key, (name, target) = list(kept.items())[len(definitions)]
        definitions[name] = part(target.contents, target.resolver, (key,))
    if schema.get("type") == "object" and schema.keys() & _NOT_AT_THE_TOP:
        schema = _one_object(schema, definitions)
    return schema | ({"$defs": definitions} if definitions else {})


def _with_portable_patterns(schema: Schema) -> Schema:
    """A provider refuses the whole request for a pattern that it cannot compile, so such a one is given in words."""
    if not _is_portable(pattern := schema.get("pattern", "")):
        schema["description"] = f"{schema.get('description', '')} It must match /{pattern}/.".lstrip()
        del schema["pattern"]
    if not all(map(_is_portable, schema.get("patternProperties", ()))):
        del schema["patternProperties"]
        schema["additionalProperties"] = True
    return schema


def _is_portable(pattern: Any) -> bool:
    with suppress(re.error, TypeError):
        return bool(re.compile(pattern))
    return False


def _one_object(schema: Schema, definitions: Schema) -> Schema:
    """An object that is made of others, or is one of several, as one that has all their fields."""
    if name := schema.get("$ref", "").rpartition("/")[2]:
        others = {key: value for key, value in definitions.items() if key != name}
        return _one_object(definitions.get(name, {}), others)
    every = [schema, *(_one_object(one, definitions) for one in schema.get("allOf", ()))]
    choices = [_one_object(one, definitions) for key in ("anyOf", "oneOf") for one in schema.get(key, ())]
    conditional = [_one_object(schema[key], definitions) for key in ("then", "else") if schema.get(key)]
    fields: Schema = {}
    for one in every:
        for key, field in one.get("properties", {}).items():
            fields[key] = fields.get(key, {}) | field
    forms: dict[str, dict[str, Schema]] = {}
    for one in [*choices, *conditional]:
        for key, field in one.get("properties", {}).items():
            forms.setdefault(key, {})[json.dumps(field)] = field
    for key, (first, *more) in ((key, each.values()) for key, each in forms.items()):
        fields[key] = fields.get(key) or ({"anyOf": [first, *more]} if more else first)
    needed = [key for one in every for key in one.get("required", ())]
    needed += [key for key in fields if choices and all(key in one.get("required", ()) for one in choices)]
    merged = {key: value for key, value in schema.items() if key not in _NOT_AT_THE_TOP}
    if len(choices) > 1:
        merged["description"] = f"Give one of these sets of fields: {'; '.join(map(_in_words, choices))}."
    return merged | {"properties": fields, "required": list(dict.fromkeys(needed))}


def _in_words(choice: Schema) -> str:
    """Such as `action="add", title, tags?`."""
    words = dict.fromkeys(choice["required"], "")
    for name, field in choice["properties"].items():
        values = [field["const"]] if "const" in field else field.get("enum", ())
        words[name] = "?" * (name not in words) + (f"={json.dumps(values[0])}" if len(values) == 1 else "")
    return ", ".join(name + mark for name, mark in words.items()) or "none"


def checker(schema: Schema) -> Callable[[Any], None]:
    """A function that raises `ValueError` for a value that surely does not fit. So does this, for no schema."""
    from jsonschema import Draft202012Validator, exceptions, validators

    def pattern(_validator: Any, pattern: str, value: Any, _schema: Schema) -> Iterator[Exception]:
        # JavaScript's `\w` is ASCII and Python's is not, and schemas come from both.
        if isinstance(value, str) and not any(regex.search(pattern, value, flag, timeout=1) for flag in (0, regex.A)):
            yield exceptions.ValidationError(f"{value!r} does not match {pattern!r}")

    def told(error: Any) -> str:
        return one_line(": ".join([*map(str, error.absolute_path), error.message]), 400)

    draft = validators.validator_for(schema, Draft202012Validator)
    try:
        draft.check_schema(schema, format_checker=None)
    except exceptions.SchemaError as error:
        raise ValueError(told(error)) from None
    validator = validators.extend(draft, {"pattern": pattern})(schema, registry=Registry())

    def check(value: Any) -> None:
        with suppress(re.error, regex.error, TimeoutError, Unresolvable, RecursionError):  # It cannot be judged here.
            if error := exceptions.best_match(validator.iter_errors(value)):
                raise ValueError(told(error))

    return check
