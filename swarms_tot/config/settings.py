"""The settings of a search that runs with no agent, as those of a command or an evaluation do."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from swarms_tot.engine import Settings
from swarms_tot.tools import servers_in


def settings_from(arguments: dict[str, Any]) -> Settings:
    """From the arguments of `TreeOfThoughts`, whose `agent_kwargs` may name MCP servers."""
    if isinstance(kwargs := arguments.get("agent_kwargs"), Mapping) and (servers := servers_in(kwargs)):
        arguments = arguments | {"tools": [*arguments.get("tools", ()), *servers]}
    return Settings(**arguments)


def leaving_out(settings: Settings, paths: Iterable[Path]) -> Settings:
    """With these files no part of the `workdir`, though they may lie in it."""
    if settings.workdir is None:
        return settings
    leave_out = [*settings.workdir.leave_out, *(path.resolve() for path in paths)]
    return settings.replace(workdir=replace(settings.workdir, leave_out=leave_out))
