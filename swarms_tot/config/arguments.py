"""Finds the objects that names and tables stand for."""

import inspect
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from swarms_tot import checks, tools
from swarms_tot.config import code
from swarms_tot.errors import SettingsError
from swarms_tot.models import ModelSpec
from swarms_tot.models.runner import is_agent
from swarms_tot.roles.program import CommandAgent
from swarms_tot.settings import ABOUT, DEFAULT_MODEL, SHORTHANDS
from swarms_tot.strategies import AUTO, STRATEGIES, Chain, CheckAndRetry, OneCall, Strategy
from swarms_tot.text import brief
from swarms_tot.tree import Budget, Example
from swarms_tot.workdir import Workdir

LIMITS = ("calls", "tokens", "usd", "seconds")

_COMMANDS = {"check_command": "check_answer", "minimize_command": "minimize", "maximize_command": "maximize"}
_JUDGES = {*_COMMANDS, *_COMMANDS.values(), "verifier"}
_FOR_STEPS = ("stages", "step_cost", "heuristic")
_NAMED = {**STRATEGIES, OneCall.name: OneCall, CheckAndRetry.name: CheckAndRetry}
_RIVALS = (
    {"agent_command", "generator"},
    {"critic", "evaluator"},
    {"check_command", "check_answer"},
    {"maximize", "minimize", "maximize_command", "minimize_command"},
)


class Source(NamedTuple):
    """Settings as they were written."""

    values: dict[str, Any]
    folder: Path
    """Where paths start from, and where the user's modules are looked for."""


def arguments_from(stored: Source, given: Source, refines: bool = True) -> dict[str, Any]:
    """What is `given` overrides what is `stored`. None stands for a setting's default.

    `refines` is whether a workdir with no algorithm means `refine`.
    """
    values = {
        name: _resolved(name, value, one.folder)
        for one in (not_overridden(stored, given), given)
        for name, value in one.values.items()
        if value is not None
    }
    if limits := {name: values.pop(f"budget_{name}") for name in LIMITS if f"budget_{name}" in values}:
        values["budget"] = Budget(**limits)
    _set_model(values)
    _set_critic(values)
    sandbox = _sandbox(values)
    _set_agent(values)
    _set_workdir(values, sandbox)
    needs_it = "workdir" in values or "minimize_command" in values or "maximize_command" in values
    if refines and needs_it and not any(map(values.get, _FOR_STEPS)):
        # With nothing to judge an agent's change, `refine` would need a key of its own.
        is_unjudged = isinstance(values.get("generator"), CommandAgent) and values.keys().isdisjoint(_JUDGES)
        values.setdefault("search_algorithm", AUTO if is_unjudged else "refine")
    _set_commands(values, {name: (given if name in given.values else stored).folder for name in _COMMANDS}, sandbox)
    return values


def not_overridden(stored: Source, given: Source) -> Source:
    overridden = set(given.values).union(*(rivals for rivals in _RIVALS if rivals & given.values.keys()))
    if "evaluator" in overridden and stored.values.get("evaluation_strategy") == "none":
        overridden.add("evaluation_strategy")
    return Source({name: value for name, value in stored.values.items() if name not in overridden}, stored.folder)


def table(name: str, value: Any, keys: tuple[str, ...], needed: int = 0) -> dict[str, Any]:
    """The first `needed` keys must be there."""
    if not isinstance(value, Mapping) or not set(keys[:needed]) <= value.keys() <= set(keys):
        must = f", and needs {' and '.join(keys[:needed])}" if needed else ""
        raise SettingsError(f"{name} is a table that takes only {', '.join(keys)}{must}.")
    return dict(value)


def written_as(name: str) -> str:
    """The form that a setting or a shorthand has in a file."""
    return about.written_as if (about := ABOUT.get(name) or SHORTHANDS.get(name)) else "value"


def _resolved(name: str, value: Any, folder: Path) -> Any:
    """An object that a mapping holds already is left as it is."""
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


def _set_model(values: dict[str, Any]) -> None:
    model = values.get("model", DEFAULT_MODEL)
    if "base_url" in values:
        values["agent_kwargs"] = _with(values, "agent_kwargs", llm_base_url=values.pop("base_url"))
        model = replace(model, base_url=None) if isinstance(model, ModelSpec) else model
    if "timeout" in values:
        kwargs = _with(values, "agent_kwargs")
        values["agent_kwargs"] = kwargs | {"llm_args": _with(kwargs, "llm_args", timeout=values.pop("timeout"))}
    if not isinstance(model, str | ModelSpec):
        if "price" in values:
            raise SettingsError("price is for a model that is given by its name.")
        return
    spec = model if isinstance(model, ModelSpec) else ModelSpec(model)
    if "price" in values:
        spec = replace(spec, price=values.pop("price"))
    values |= {"model_name": spec.name, "model": None if spec == ModelSpec(spec.name) else spec}


def _with(values: dict[str, Any], name: str, **more: Any) -> dict[str, Any]:
    """A copy of one of the tables, with further entries."""
    if not isinstance(inner := values.get(name) or {}, Mapping):
        raise SettingsError(f"{name} must be a table.")
    return {**inner, **more}


def _set_critic(values: dict[str, Any]) -> None:
    if path := values.pop("critic", None):
        if "evaluator" in values:
            raise SettingsError("A critic is an evaluator. Give only one of the two.")
        from swarms_tot.learn import Critic

        values["evaluator"] = Critic.load(path)
        values.setdefault("search_algorithm", "best_first")  # A beam would prune most of its honest, low chances.


def _sandbox(values: dict[str, Any]) -> checks.Sandbox | bool:
    """For every command that the shorthands make."""
    allowed = {name: values.pop(f"allow_{name}") for name in ("network", "read", "write") if f"allow_{name}" in values}
    if not isinstance(is_on := values.pop("sandbox", True), bool):
        raise SettingsError("sandbox is true or false. allow_network, allow_read and allow_write widen it.")
    return is_on and checks.Sandbox(**allowed)


def _set_agent(values: dict[str, Any]) -> None:
    options = {"timeout": values.pop("agent_seconds")} if "agent_seconds" in values else {}
    if "agent_command" in values:
        if "generator" in values:
            raise SettingsError("agent_command is a generator. Give only one of the two.")
        values["generator"] = CommandAgent(values.pop("agent_command"), **options)
    elif options:
        raise SettingsError("agent_seconds is for agent_command. Give that too.")


def _set_workdir(values: dict[str, Any], sandbox: checks.Sandbox | bool) -> None:
    workdir, has_shell = values.get("workdir"), values.pop("shell", os.name == "posix")
    globs = {
        field: values.pop(name)
        for name, field in {"protect": "protect", "allow_edit": "allow"}.items()
        if name in values
    }
    if not isinstance(workdir, Workdir):
        if globs:
            raise SettingsError("protect and allow_edit are for a workdir. Give that too.")
        return
    values["workdir"] = replace(workdir, **globs)
    writers = values.get("generator")
    if writers is None or any(map(is_agent, writers if isinstance(writers, list | tuple) else [writers])):
        own = list(values.get("tools", ()))
        names = [getattr(tool, "__name__", None) for tool in own]
        values["tools"] = [*(tool for tool in tools.file_tools() if tool.__name__ not in names), *own]
        if has_shell and "run_command" not in names:
            longer = values.get("check_seconds")  # The model may want to run the check itself.
            options: Any = {"timeout": longer} if isinstance(longer, int | float) and longer > 120 else {}
            values["tools"].append(tools.shell(sandbox=sandbox, **options))


def _set_commands(values: dict[str, Any], folders: Mapping[str, Path], sandbox: checks.Sandbox | bool) -> None:
    names = {"check_file": "file", "check_seconds": "timeout"}
    options = {option: values.pop(name) for name, option in names.items() if name in values}
    report = {"report": values.pop("check_report")} if "check_report" in values else {}
    if (options and values.keys().isdisjoint(_COMMANDS)) or (report and "check_command" not in values):
        raise SettingsError("check_file, check_report and check_seconds are for check_command. Give that too.")
    for name, setting in _COMMANDS.items():
        if name in values:
            if setting in values:
                raise SettingsError(f"{name} is a {setting}. Give only one of the two.")
            make, more = (checks.command, report) if name == "check_command" else (checks.measure, {})
            values[setting] = make(values.pop(name), folder=folders[name], sandbox=sandbox, **options, **more)
