"""A tool as a model is offered it: a function of the user's, or one that comes with a JSON schema."""

import copy
import functools
import inspect
import json
import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import AsyncGenerator, AsyncIterable, Awaitable, Callable, Generator, Iterable, Iterator, Sequence
from contextlib import AbstractAsyncContextManager
from inspect import Parameter
from pathlib import Path
from typing import Annotated, Any, Unpack, get_args, get_origin, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, PydanticUserError, create_model
from pydantic.fields import FieldInfo

from swarms_tot.errors import SettingsError
from swarms_tot.models import Function, FunctionCall, Reply
from swarms_tot.models.functions import function_for, model_for
from swarms_tot.models.json_schema import checker
from swarms_tot.models.reading import read_call
from swarms_tot.threads import in_thread

MAX_ITEMS = 10_000
MAX_CHARACTERS = 1_000_000
"""Of what a tool yields, which may never end."""
MORE = "… (there may be more, which was not read)"

_VARIADIC = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


class Tool:
    """A function, with the schema that its signature and docstring give.

    With `has_workdir`, a parameter named `workdir` is hidden from the model and filled by `prepare`.
    """

    name: str
    schema: type[BaseModel]
    takes_workdir = False
    """Whether `prepare` must be given the branch's folder."""
    _writes_only: tuple[str, ...] | None = None
    """For one of our own file tools, the parameters that name all the files that it writes."""

    def __init__(self, function: Callable[..., Any], has_workdir: bool = False) -> None:
        described = function.func if isinstance(function, functools.partial) else function
        self.function = function
        self.name = getattr(described, "__name__", type(described).__name__)
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", self.name):
            raise SettingsError(f"tools: {self.name!r} cannot be a tool's name. Define it with def, in ASCII.")
        # What a partial has bound is the user's to decide, and may be a secret.
        self._bound = set(getattr(function, "keywords", ()))
        if getattr(described, "needs_workdir", False) is True and not (has_workdir or "workdir" in self._bound):
            raise SettingsError(f"tools: {self.name} works on the files of a folder. Name the folder with workdir.")
        if not hasattr(function, "__wrapped__"):  # A wrapper takes on the attributes, and may write more.
            self._writes_only = getattr(function, "writes_only", None)
        try:
            parameters = inspect.signature(function, eval_str=True).parameters.values()
            self._parameters = [p for p in parameters if p.name not in self._bound]
            self.takes_workdir = has_workdir and any(p.name == "workdir" for p in self._parameters)
            shown = [p for p in self._parameters if not (has_workdir and p.name == "workdir")]
            alone = all(p.kind in _VARIADIC for p in shown)
            self._shown = [p for p in shown if p.kind not in _VARIADIC or _is_for_the_model(p, alone)]
            self.schema = _schema(self.name, inspect.getdoc(described) or self.name, self._shown)
            self.offer = function_for(self.schema)
        except (NameError, TypeError, ValueError, PydanticUserError) as error:
            raise SettingsError(
                f"tools: the parameters of {self.name} must have types that JSON can hold. "
                + str(error).partition("\n")[0]
            ) from None

    def prepare(self, written: str, workdir: Path | None = None) -> tuple[dict[str, Any], Callable[[], Awaitable[Any]]]:
        """The arguments that a model wrote, as checked JSON values, and an async function that makes the call.

        Raises:
            InvalidReplyError: With one line that tells the model how to correct its call.
        """
        valid = read_call(Reply(calls=(FunctionCall(self.name, written.strip() or "{}"),)), self.name, self.schema)
        given = json.loads(valid.model_dump_json(by_alias=True, exclude_unset=True))
        return given, functools.partial(_result_of, self._call(valid, workdir))

    @property
    def only_edits(self) -> bool:
        """Whether it is one of our own tools that write a file, and tell nothing but that they did."""
        return bool(self._writes_only)

    def paths_written(self, arguments: dict[str, Any]) -> list[str] | None:
        """All the files that a call can have written, or None if it may be any."""
        return None if self._writes_only is None else [arguments[key] for key in self._writes_only if key in arguments]

    def _call(self, valid: Any, workdir: Path | None) -> Callable[[], Any]:
        kwargs = {name: value for name, value in (valid.model_extra or {}).items() if name not in self._bound}
        for i, parameter in enumerate(self._shown):
            if parameter.kind is not Parameter.VAR_KEYWORD:
                kwargs[parameter.name] = getattr(valid, f"argument_{i}")
        for name, field in type(valid).model_fields.items():
            if name.startswith("key_") and name in valid.model_fields_set:
                kwargs[field.alias] = getattr(valid, name)
        if self.takes_workdir:
            kwargs["workdir"] = workdir
        spread = any(parameter.kind is Parameter.VAR_POSITIONAL for parameter in self._shown)
        args = []
        for parameter in self._parameters:
            if parameter.kind is Parameter.VAR_POSITIONAL and spread:
                args += kwargs.pop(parameter.name)
            elif parameter.kind <= (Parameter.POSITIONAL_OR_KEYWORD if spread else Parameter.POSITIONAL_ONLY):
                args.append(kwargs.pop(parameter.name))
        return functools.partial(self.function, *args, **kwargs)


class SchemaTool(Tool):
    """A tool that is described by a JSON schema. `function` is given the arguments as one dictionary."""

    def __init__(self, name: str, description: str, parameters: dict[str, Any], function: Callable[..., Any]) -> None:
        self.name, self.function = re.sub(r"[^A-Za-z0-9_-]", "_", name)[:64], function
        try:
            check = checker(parameters)
        except ValueError:  # Servers do write flawed schemas, and they check their arguments themselves.
            check = lambda arguments: None  # noqa: E731
        shown = {"type": "object", **parameters}
        if "$ref" not in shown:
            shown["properties"] = shown.get("properties") or {}
        self.schema = model_for(Function(self.name, description or name, shown), check)
        self.offer = function_for(self.schema)

    def _call(self, valid: Any, workdir: Path | None) -> Callable[[], Any]:
        return functools.partial(self.function, valid.model_extra)


class ToolSource(ABC):
    """Stands in `tools=[...]` for tools that are known only once a search has connected to it."""

    @abstractmethod
    def connect(self) -> AbstractAsyncContextManager[list[Tool]]: ...


def is_shell(function: Any) -> bool:
    """Whether it is from `tools.shell`. A search may be resumed with or without that."""
    return getattr(function, "is_shell", False) is True


def refuse_clashes(tools: Sequence[Tool]) -> None:
    """A model calls a tool by its name, and answers by calling a function of ours."""
    names = Counter(["ProposeThoughts", "WriteAnswer", "ReasonThenAnswer", *(tool.name for tool in tools)])
    name, count = names.most_common(1)[0]
    if count > 1:
        raise SettingsError(
            f"tools: each function needs a name of its own, and {name} is taken. "
            "Rename yours, or choose among a server's with MCPServer(only=[...])."
        )


async def _result_of(call: Callable[[], Any]) -> Any:
    """What a tool yields is read into a list, so that its work and its errors are part of the call."""
    # On the thread that made it, as a database's cursor demands.
    value = call() if inspect.iscoroutinefunction(call) else await in_thread(lambda: _listed(call()))
    if inspect.isawaitable(value):
        value = await value
    if not isinstance(value, AsyncIterable):
        return await in_thread(_listed, value) if _is_lazy(value) else value
    items = _Yielded()
    async for item in value:
        if items.is_full_with(item):
            break
    if isinstance(value, AsyncGenerator):
        await value.aclose()
    return items.read


def _is_lazy(value: Any) -> bool:
    kind: Any = type(value)
    shows_only_an_address = kind.__repr__ is object.__repr__ and kind.__str__ is object.__str__
    return isinstance(value, Iterator) or (isinstance(value, Iterable) and shows_only_an_address)


def _listed(value: Any) -> Any:
    if not _is_lazy(value) or inspect.isawaitable(value):
        return value
    items = _Yielded()
    any(map(items.is_full_with, value))
    if isinstance(value, Generator):
        value.close()
    return items.read


class _Yielded:
    def __init__(self) -> None:
        self.read: list[Any] = []
        self._characters = 0

    def is_full_with(self, item: Any) -> bool:
        self._characters += len(item) if isinstance(item, str | bytes) else 0
        is_full = len(self.read) + 1 >= MAX_ITEMS or self._characters >= MAX_CHARACTERS
        self.read += [item, MORE] if is_full else [item]
        return is_full


def _is_for_the_model(variadic: Parameter, alone: bool) -> bool:
    """Whether `*numbers` or `**sides` carries the tool's input, and does not just take up what is left over."""
    if variadic.annotation not in (Parameter.empty, Any, object):
        return True
    is_leftover = variadic.kind is Parameter.VAR_KEYWORD or variadic.name == "args"
    return not variadic.name.startswith("_") and (alone or not is_leftover)


def _schema(name: str, description: str, parameters: list[Parameter]) -> type[BaseModel]:
    # Under aliases, a parameter may have a name that Pydantic keeps for itself.
    fields: dict[str, Any] = {}
    base: dict[str, Any] = {"model_config": ConfigDict(extra="forbid"), "__module__": __name__}
    for i, parameter in enumerate(parameters):
        kind: Any = Any if parameter.annotation is Parameter.empty else parameter.annotation
        default = ... if parameter.default is Parameter.empty else parameter.default
        if get_origin(kind) is Unpack and parameter.kind is Parameter.VAR_KEYWORD:
            (keys,) = get_args(kind)
            for key, hint in get_type_hints(keys).items():
                fields[f"key_{key}"] = hint, Field(... if key in keys.__required_keys__ else None, alias=key)
        elif parameter.kind is Parameter.VAR_KEYWORD:
            base["model_config"] = ConfigDict(extra="allow")
            base["__annotations__"] = {"__pydantic_extra__": dict[str, kind]}
        elif parameter.kind is Parameter.VAR_POSITIONAL:
            fields[f"argument_{i}"] = list[kind], Field(default_factory=list, alias=parameter.name)
        elif isinstance(default, FieldInfo):
            fields[f"argument_{i}"] = Annotated[kind, Field(alias=parameter.name)], copy.copy(default)
        else:
            fields[f"argument_{i}"] = kind, Field(default, alias=parameter.name)
    model: type[BaseModel] = create_model(name, __doc__=description, __base__=type(name, (BaseModel,), base), **fields)
    return model
