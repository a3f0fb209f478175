"""Finds the objects that names and tables stand for."""

import inspect
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from swarms_tot import tools
from swarms_tot.config import code
from swarms_tot.errors import SettingsError
from swarms_tot.models import ModelSpec
from swarms_tot.settings import ABOUT, SHORTHANDS
from swarms_tot.strategies import AUTO, STRATEGIES, Chain, CheckAndRetry, OneCall, Strategy
from swarms_tot.text import brief
from swarms_tot.tree import Example
from swarms_tot.workdir import Workdir

_NAMED = {**STRATEGIES, OneCall.name: OneCall, CheckAndRetry.name: CheckAndRetry}


def table(name: str, value: Any, keys: tuple[str, ...], needed: int = 0) -> dict[str, Any]:
    """The first `needed` keys must be there."""
    if not isinstance(value, Mapping) or not set(keys[:needed]) <= value.keys() <= set(keys):
        must = f", and needs {' and '.join(keys[:needed])}" if needed else ""
        raise SettingsError(f"{name} is a table that takes only {', '.join(keys)}{must}.")
    return dict(value)


def written_as(name: str) -> str:
    """The form that a setting or a shorthand has in a file."""
    return about.written_as if (about := ABOUT.get(name) or SHORTHANDS.get(name)) else "value"


def resolved(name: str, value: Any, folder: Path) -> Any:
    """What a setting's written value stands for. An object that a mapping holds already is left as it is."""
    form = written_as(name)
    if name in ("tools", "examples") and not isinstance(value, list | tuple):
        value = [value]
    if form != "value" and isinstance(value, list | tuple):
        found = [_one(name, form, item, folder) for item in value]
        return found[0] if len(found) == 1 and name not in ("tools", "examples") else found
    return _one(name, form, value, folder)


def _one(name: str, form: str, value: Any, folder: Path) -> Any:
    is_written = isinstance(value, str | int | float | Mapping)
    if name == "tools" and isinstance(value, Mapping):
        options = table(name, value, ("mcp", "headers", "env", "cwd", "only", "timeout"), needed=1)
        if tools.MCPServer(server := options.pop("mcp")).command:
            options["cwd"] = folder / os.path.expanduser(str(options.get("cwd", ".")))
        return tools.MCPServer(server, **options)
    if form == "workdir" and isinstance(value, str | os.PathLike | Mapping):
        written = value if isinstance(value, Mapping) else {"path": value}
        options = table(name, written, ("path", "protect", "allow", "link", "leave_out"), needed=1)
        return Workdir(folder / os.path.expanduser(str(options.pop("path"))), **options)
    if form == "code" and is_written:
        return code.load(name, value, folder)
    if form == "path":
        return None if value is False else folder / os.path.expanduser(str(value))
    if form == "model" and is_written and not isinstance(value, str):
        return ModelSpec(**table(name, value, tuple(ModelSpec.__dataclass_fields__), needed=1))
    if form == "example" and is_written:
        return _example(table(name, value, ("task", "steps", "score"), needed=2))
    if form == "strategy" and (isinstance(value, Mapping) or (isinstance(value, str) and ":" in value)):
        return _strategy(dict(value) if isinstance(value, Mapping) else {"name": value}, folder)
    return value


def _strategy(options: dict[str, Any], folder: Path) -> Any:
    name = str(options.pop("name", ""))
    if name == AUTO and not options:
        return name
    if name == Chain.name:
        parts = table("search_algorithm", {"name": name, **options}, ("name", "parts"), needed=2)["parts"]
        if not (isinstance(parts, list | tuple) and parts):
            raise SettingsError('search_algorithm: a chain\'s parts are a list, such as ["one_call", "refine"].')
        return Chain(*(_strategy(dict(one) if isinstance(one, Mapping) else {"name": one}, folder) for one in parts))
    if name not in _NAMED and ":" not in name:
        raise SettingsError(
            f"search_algorithm needs a name: one of {', '.join(STRATEGIES)}, or module:name for your own; "
            f"got {brief(name)}."
        )
    kind = _NAMED.get(name) or code.load("search_algorithm", name, folder)
    if not (isinstance(kind, type) and issubclass(kind, Strategy)):
        table(name, {"name": name, **options}, ("name",))
        return kind
    table("search_algorithm", {"name": name, **options}, ("name", *inspect.signature(kind).parameters))
    for field in getattr(kind, "__dataclass_fields__", {}).values():
        if field.metadata.get("code") and isinstance(options.get(field.name), str):
            options[field.name] = code.load(field.name, options[field.name], folder)
    try:
        return kind(**options)
    except TypeError as error:
        raise SettingsError(f"search_algorithm: {error}.") from None


def _example(given: dict[str, Any]) -> Example:
    kinds = {"task": str, "steps": list, "score": int | float}
    if not all(isinstance(value, kinds[name]) for name, value in given.items()):
        raise SettingsError("In examples, task is a string, steps is a list of strings, and score is a number.")
    return Example(**given)
