"""Holds `agent_kwargs`, and sorts out the keywords, there or in `run`, that nothing acts on."""

import inspect
from collections import UserDict
from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

from loguru import logger
from swarms import Agent

from swarms_tot.engine import Settings
from swarms_tot.errors import SettingsError
from swarms_tot.models.agent_kwargs import HONOURED, Values
from swarms_tot.text import one_line
from swarms_tot.tools import MCP_KWARGS

_DEFAULTS = {
    name: parameter.default
    for name, parameter in inspect.signature(Agent).parameters.items()
    if parameter.default is not parameter.empty
}
_OVERRIDDEN = """agent_name system_prompt model_name temperature max_loops tools_list_dictionary output_type print_on
    persistent_memory"""
_HARMLESS = """id agent_description role tags capabilities use_cases user_name verbose dashboard mode stream
    streaming_on streaming_callback autosave saved_state_path load_state_path context_length context_compression
    dynamic_context_window loop_interval stopping_condition stopping_func custom_exit_command reasoning_prompt_on
    planning_prompt think_tool max_planning_attempts max_subtask_iterations max_subtask_loops dynamic_tools
    selected_tools tool_call_summary tool_retry_attempts show_tool_execution_output"""
_ACCEPTED = HONOURED.union(MCP_KWARGS, _OVERRIDDEN.split(), _HARMLESS.split())
_FIXES = {
    key: fix
    for keys, fix in {
        "tools": "Pass tools= to TreeOfThoughts itself",
        "mcp_config mcp_configs mcp_transport mcp_timeout": "Pass tools=[swarms_tot.tools.MCPServer(...)] instead",
        "messages": "Pass messages= to run",
        "tool_schema list_base_models": "Pass answer_schema= to TreeOfThoughts",
        "plan_enabled": 'Pass stages="auto" to TreeOfThoughts',
        "react_on safety_prompt_on auto_generate_prompt marketplace_prompt_id": "Put the text in system_prompt",
    }.items()
    for key in keys.split()
}


class PrivateKwargs(UserDict[str, Any]):
    """Works as a dictionary does. It is not one, as swarms saves and reports any dictionary that it finds."""

    def __repr__(self) -> str:
        return f"<agent_kwargs: {', '.join(map(str, self)) or 'none'}>"

    @classmethod
    def of(cls, given: Mapping[str, Any] | None) -> "PrivateKwargs":
        if not isinstance(given, Mapping | None):
            raise SettingsError("agent_kwargs must be a dictionary of swarms.Agent's arguments.")
        kwargs = cls(given)
        for key in (str(key) for key in kwargs if key not in _DEFAULTS):
            near = get_close_matches(key, HONOURED, 1, cutoff=0.75) or get_close_matches(key, _DEFAULTS, 1)
            hint = f" Did you mean {near[0]}?" if near else ""
            # Not `warnings`, which `import swarms` silences.
            logger.warning(f"agent_kwargs: swarms.Agent has no {one_line(key, 40)}, so it is ignored.{hint}")
        return kwargs

    def honoured(self) -> Values:
        """The part that models act on. A key that would change a call, and cannot, raises."""
        for key in self.keys() & _DEFAULTS.keys() - _ACCEPTED:
            if self[key] and self[key] != _DEFAULTS[key]:
                fix = _FIXES.get(key, "Give it to a swarms.Agent, and pass that as generator= or evaluator=")
                raise SettingsError(f"agent_kwargs cannot hold {key}: a search calls its models directly. {fix}.")
        return Values({key: value for key, value in self.items() if key in HONOURED})


def refuse_unknown(kwargs: Mapping[str, Any]) -> None:
    """Of those that `run` was given beyond its own."""
    known = ["img", "imgs", "streaming_callback", "messages", "n", "budget", "start"]
    for name in kwargs:
        if name == "correct_answer":
            continue
        if name == "checkpoint":
            fix = "It is an argument of search() and asearch(). Call one of those."
        elif name in Settings.model_fields:
            fix = f"It is a setting: give it to TreeOfThoughts(), or set agent.{name}."
        else:
            near = get_close_matches(name, known, 1)
            fix = f"Did you mean {near[0]}?" if near else f"It takes task, {', '.join(known)}."
        raise SettingsError(f"run() has no argument {name}. {fix}")
