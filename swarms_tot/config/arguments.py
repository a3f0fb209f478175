"""Makes the arguments of `TreeOfThoughts` from written settings, with each shorthand spelled out."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from swarms_tot import checks, tools
from swarms_tot.config.objects import resolved
from swarms_tot.config.sources import Source, not_overridden
from swarms_tot.engine import Settings
from swarms_tot.errors import SettingsError
from swarms_tot.models import ModelSpec
from swarms_tot.models.runner import is_agent
from swarms_tot.roles.program import CommandAgent
from swarms_tot.settings import DEFAULT_MODEL
from swarms_tot.strategies import AUTO
from swarms_tot.tree import Budget
from swarms_tot.workdir import Workdir

LIMITS = ("calls", "tokens", "usd", "seconds")

COMMANDS = {"check_command": "check_answer", "minimize_command": "minimize", "maximize_command": "maximize"}
_STAND_FOR = {"critic": "evaluator", "agent_command": "generator", **COMMANDS}
_JUDGES = {*COMMANDS, *COMMANDS.values(), "verifier"}
_FOR_STEPS = ("stages", "step_cost", "heuristic")


def arguments_from(stored: Source, given: Source, refines: bool = True) -> dict[str, Any]:
    """What is `given` overrides what is `stored`. None stands for a setting's default.

    `refines` is whether a workdir with no algorithm means `refine`.
    """
    values = {
        name: resolved(name, value, one.folder)
        for one in (not_overridden(stored, given), given)
        for name, value in one.values.items()
        if value is not None
    }
    for shorthand, setting in _STAND_FOR.items():
        if values.get(shorthand) is not None and setting in values:
            raise SettingsError(f"{shorthand} stands for {setting}. Give only one of the two.")
    if limits := _taken(values, **{name: f"budget_{name}" for name in LIMITS}):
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
    _set_commands(values, {name: (given if name in given.values else stored).folder for name in COMMANDS}, sandbox)
    return values


def settings_from(arguments: dict[str, Any]) -> Settings:
    """From the arguments of `TreeOfThoughts`, whose `agent_kwargs` may name MCP servers."""
    if isinstance(kwargs := arguments.get("agent_kwargs"), Mapping) and (servers := tools.servers_in(kwargs)):
        arguments = arguments | {"tools": [*arguments.get("tools", ()), *servers]}
    return Settings(**arguments)


def leaving_out(settings: Settings, paths: Iterable[Path]) -> Settings:
    """With these files no part of the `workdir`, though they may lie in it."""
    if settings.workdir is None:
        return settings
    leave_out = [*settings.workdir.leave_out, *(path.resolve() for path in paths)]
    return settings.replace(workdir=replace(settings.workdir, leave_out=leave_out))


def _taken(values: dict[str, Any], **shorthands: str) -> dict[str, Any]:
    """Those of the shorthands that were given, out of the values, and under the names of the options that they set."""
    return {option: values.pop(name) for option, name in shorthands.items() if name in values}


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
        from swarms_tot.learn import Critic

        values["evaluator"] = Critic.load(path)
        values.setdefault("search_algorithm", "best_first")  # A beam would prune most of its honest, low chances.


def _sandbox(values: dict[str, Any]) -> checks.Sandbox | bool:
    """For every command that the shorthands make."""
    allowed = _taken(values, network="allow_network", read="allow_read", write="allow_write")
    if not isinstance(is_on := values.pop("sandbox", True), bool):
        raise SettingsError("sandbox is true or false. allow_network, allow_read and allow_write widen it.")
    return is_on and checks.Sandbox(**allowed)


def _set_agent(values: dict[str, Any]) -> None:
    options = _taken(values, timeout="agent_seconds")
    if "agent_command" in values:
        values["generator"] = CommandAgent(values.pop("agent_command"), **options)
    elif options:
        raise SettingsError("agent_seconds is for agent_command. Give that too.")


def _set_workdir(values: dict[str, Any], sandbox: checks.Sandbox | bool) -> None:
    workdir, has_shell = values.get("workdir"), values.pop("shell", os.name == "posix")
    globs = _taken(values, protect="protect", allow="allow_edit")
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
    options, report = _taken(values, file="check_file", timeout="check_seconds"), _taken(values, report="check_report")
    if (options and values.keys().isdisjoint(COMMANDS)) or (report and "check_command" not in values):
        raise SettingsError("check_file, check_report and check_seconds are for check_command. Give that too.")
    for name, setting in COMMANDS.items():
        if name in values:
            make, more = (checks.command, report) if name == "check_command" else (checks.measure, {})
            values[setting] = make(values.pop(name), folder=folders[name], sandbox=sandbox, **options, **more)
