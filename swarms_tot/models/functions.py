"""A Pydantic model as a function to offer, and the other way round."""

import inspect
import json
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, PydanticUserError, create_model, model_validator

from swarms_tot.errors import SettingsError
from swarms_tot.models.base import Function
from swarms_tot.models.json_schema import Schema, offered


@lru_cache(maxsize=256)
def function_for(schema: type[BaseModel]) -> Function:
    """The function whose arguments are the schema's fields. The result is shared: do not change it."""
    try:
        source = schema.model_json_schema()
    except PydanticUserError as error:
        raise SettingsError(
            f"{schema.__name__} cannot be described in JSON: {error.message} Use plainer types."
        ) from error
    name = re.sub(r"[^A-Za-z0-9_-]+", "_", schema.__name__)[:64]
    return Function(name, inspect.cleandoc(schema.__doc__ or ""), offered(source))


def model_for(function: Function, check: Callable[[dict[str, Any]], object], **fields: Any) -> type[BaseModel]:
    """A model that shows the function's own schema. Arguments beyond its `fields` are its extras, for `check`."""

    class Arguments(BaseModel):
        model_config = ConfigDict(extra="allow")

        @classmethod
        def model_json_schema(cls, *args: Any, **kwargs: Any) -> Schema:
            return dict(function.parameters)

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
