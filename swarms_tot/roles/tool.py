"""One function of the user's, as a model is offered it."""

import functools
import inspect
import re
from collections.abc import Callable
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, PydanticUserError, create_model

from swarms_tot.errors import SettingsError
from swarms_tot.models.reading import function_for


class Tool:
    """A function, with the schema that its signature and docstring give."""

    def __init__(self, function: Callable[..., Any]) -> None:
        described = function.func if isinstance(function, functools.partial) else function
        self.function = function
        self.name = getattr(described, "__name__", type(described).__name__)
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", self.name):
            raise SettingsError(f"tools: {self.name!r} cannot be a tool's name. Define it with def, in ASCII.")
        try:
            # What a partial has bound is the user's to decide, and may be a secret.
            bound = getattr(function, "keywords", {})
            self._parameters = [
                parameter
                for parameter in inspect.signature(function, eval_str=True).parameters.values()
                if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
                and parameter.name not in bound
            ]
            self.schema = self._schema(inspect.getdoc(described) or self.name)
            self.offer = function_for(self.schema)
        except (NameError, TypeError, ValueError, PydanticUserError) as error:
            raise SettingsError(
                f"tools: the parameters of {self.name} must have types that JSON can hold. "
                + str(error).partition("\n")[0]
            ) from None

    def bind(self, valid: BaseModel) -> Callable[[], Any]:
        values = list(zip(self._parameters, dict(valid).values(), strict=True))
        args = [value for parameter, value in values if parameter.kind is parameter.POSITIONAL_ONLY]
        kwargs = {parameter.name: value for parameter, value in values[len(args) :]}
        return functools.partial(self.function, *args, **kwargs)

    def _schema(self, description: str) -> type[BaseModel]:
        # Under aliases, a parameter may have a name that Pydantic keeps for itself.
        fields: dict[str, Any] = {
            f"argument_{i}": (
                Any if parameter.annotation is parameter.empty else parameter.annotation,
                Field(... if parameter.default is parameter.empty else parameter.default, alias=parameter.name),
            )
            for i, parameter in enumerate(self._parameters)
        }
        return create_model(self.name, __doc__=description, __config__=ConfigDict(extra="forbid"), **fields)
