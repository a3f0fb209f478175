"""Reads a file of settings, or a mapping, and refuses what is no setting."""

import difflib
import json
import os
import tomllib
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from swarms_tot.config.arguments import LIMITS
from swarms_tot.config.objects import table
from swarms_tot.config.sources import Source
from swarms_tot.errors import SettingsError
from swarms_tot.files import read_text
from swarms_tot.models.agent_kwargs import HONOURED
from swarms_tot.settings import ABOUT, SHORTHANDS
from swarms_tot.text import one_line
from swarms_tot.tools import MCP_KWARGS
from swarms_tot.tree import Budget


def read_config(config: str | os.PathLike[str] | Mapping[str, Any]) -> Source:
    """A file is YAML or JSON if its name says so, and otherwise TOML."""
    if isinstance(config, Mapping):
        values, where, folder = config, "The configuration", Path.cwd()
    elif isinstance(config, str | os.PathLike):
        path = Path(os.path.expanduser(config))
        values, where, folder = _parsed(path), str(path), path.resolve().parent
    else:
        raise SettingsError(f"A configuration is the path of a file, or a mapping, not a {type(config).__name__}.")
    if not isinstance(values, Mapping):
        raise SettingsError(f"{where} must hold settings by their names, such as max_depth.")
    # One spelling for each thing, so that a flag overrides it however the file wrote it.
    values = {str(name).replace("-", "_"): value for name, value in values.items()}
    folder = (folder / os.path.expanduser(str(values.pop("folder", None) or "."))).resolve()
    _refuse_unknown(where, values, [*ABOUT, *SHORTHANDS], "a setting")
    if isinstance(values.get("agent_kwargs"), Mapping):
        _refuse_unknown(
            where, values["agent_kwargs"], HONOURED | MCP_KWARGS, "one of the agent_kwargs that a search uses"
        )
    if "model_name" in values and isinstance(values.get("model") or "", str | Mapping):
        name = values.pop("model_name")
        values["model"] = values.get("model") or name
    budget = values.pop("budget", {})
    limits = asdict(budget or Budget()) if isinstance(budget, Budget | None) else table("budget", budget, LIMITS)
    return Source(values | {f"budget_{name}": most for name, most in limits.items()}, folder)


def _parsed(path: Path) -> Any:
    text, form = read_text(str(path)), {".yaml": "YAML", ".yml": "YAML", ".json": "JSON"}.get(path.suffix.lower())
    try:
        if form == "YAML":
            return _from_yaml(text)
        return json.loads(text, object_pairs_hook=_each_once) if form else tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise SettingsError(f"{path} is not valid {form or 'TOML'}: {one_line(str(error), 200)}.") from None


def _from_yaml(text: str) -> Any:
    from ruamel.yaml import YAML  # Importing it adds warning filters, so it waits until it is needed.
    from ruamel.yaml.error import MarkedYAMLError, YAMLError

    try:
        return YAML(typ="safe", pure=True).load(text) or {}
    except MarkedYAMLError as error:  # Its own message quotes lines and values, which may hold a key.
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise ValueError(f"{str(error.problem).partition(' with value')[0]} (at line {line})") from None
    except YAMLError as error:
        raise ValueError(error) from None


def _each_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """TOML and YAML refuse a name that stands twice, where `json` would drop the first in silence."""
    for name, count in Counter(name for name, _ in pairs).items():
        if count > 1:
            raise ValueError(f"{name} is given twice")
    return dict(pairs)


def _refuse_unknown(where: str, names: Iterable[Any], known: Collection[str], what: str) -> None:
    for name in map(str, names):
        if name not in known:
            near = difflib.get_close_matches(name, known, 1)
            raise SettingsError(f"{where}: {name} is not {what}." + (f" Did you mean {near[0]}?" if near else ""))
