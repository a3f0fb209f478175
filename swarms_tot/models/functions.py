"""A Pydantic model as a function to offer, and the other way round."""

import copy
import inspect
import json
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, PydanticUserError, create_model, model_validator

from swarms_tot.errors import SettingsError
from swarms_tot.models.base import Function

Schema = dict[str, Any]

_MAPS_OF_SCHEMAS = {"properties", "patternProperties", "dependentSchemas"}
_PLAIN_DATA = {"default", "const", "enum", "examples"}


@lru_cache(maxsize=256)
def function_for(schema: type[BaseModel]) -> Function:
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
    name = re.sub(r"[^A-Za-z0-9_-]+", "_", schema.__name__)[:64]
    return Function(name, inspect.cleandoc(schema.__doc__ or ""), parameters)


def model_for(function: Function, check: Callable[[dict[str, Any]], object], **fields: Any) -> type[BaseModel]:
    """A model that shows the function's own schema. Arguments beyond its `fields` are its extras, for `check`."""

    class Arguments(BaseModel):
        model_config = ConfigDict(extra="allow")

        @classmethod
        def model_json_schema(cls, *args: Any, **kwargs: Any) -> Schema:
            return copy.deepcopy(dict(function.parameters))

        @model_validator(mode="after")
        def _check(self) -> Self:
            check(self.model_extra or {})
            return self

    return create_model(function.name, __base__=Arguments, __doc__=function.description, **fields)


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
