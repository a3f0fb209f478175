"""The methods to compare, each as settings that could be written in a file."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from swarms_tot.config import Source, arguments_from, merged, read_config, settings_from, without_nones
from swarms_tot.engine import Settings
from swarms_tot.errors import SettingsError
from swarms_tot.evaluation.figures import BASELINE
from swarms_tot.text import brief, unused_name

Config = str | os.PathLike[str] | Mapping[str, Any]

_OF_STEPS = {"stages", "step_cost", "heuristic"}
_OF_OBJECTIVES = {"maximize", "minimize"}
_OF_RATINGS = {"evaluator", "evaluator_model", "critic", "review", "rubric", "good_enough", "num_solutions"}
_OF_SEARCHES = _OF_STEPS | _OF_OBJECTIVES | _OF_RATINGS | {"escalate", "synthesize", "lockstep"}

BUILT_IN = {
    BASELINE: ("swarms_tot.strategies:OneCall", _OF_SEARCHES),
    "consensus": ("consensus", _OF_SEARCHES - {"lockstep"}),
    "best_first": ("best_first", _OF_OBJECTIVES),
    "check_and_retry": ("swarms_tot.strategies:CheckAndRetry", _OF_SEARCHES),
    "refine": ("refine", _OF_STEPS),
    "auto": ("auto", set[str]()),
}
"""Each with its algorithm, and those of the shared settings that do not apply to it."""

_MODEL = ("model", "base_url", "timeout", "price", "agent_kwargs")
_CHECKS = {"verifier", "check_answer", "check_command"}


@dataclass(frozen=True)
class Method:
    """One way to answer the tasks."""

    shared: Source
    own: Source
    """Which overrides what is shared."""
    settings: Settings

    @classmethod
    def of(cls, shared: Source, own: Source) -> "Method":
        # A cached reply costs nothing, which would flatter whichever method asked second.
        return cls(shared, own, settings_from(arguments_from(shared, own) | {"cache": None}))

    @property
    def source(self) -> Source:
        """Both as one."""
        return merged(self.shared, self.own)


def methods_from(
    shared: Source, names: Sequence[str] | None, configs: Sequence[Config] | Mapping[str, Config]
) -> tuple[dict[str, Method], list[str]]:
    """The built-in methods and then the user's, by their names; and notes on what was left out."""
    own, shared = _named(configs), without_nones(shared)
    values = dict(shared.values)
    if (algorithm := values.pop("search_algorithm", None)) is not None and algorithm not in list(BUILT_IN):
        name = algorithm if isinstance(algorithm, str) else getattr(algorithm, "name", "yours")
        own.append((name.rpartition(":")[2], Source({"search_algorithm": algorithm}, shared.folder)))
    elif algorithm is not None:
        names = [*(_usual(values) if names is None else names), algorithm]
    if own and "model" not in values:  # Or they would be compared with a model that nobody chose.
        values = {name: own[0][1].values[name] for name in _MODEL if name in own[0][1].values} | values
    methods, notes = {}, []
    for name in _usual(values) if names is None else [names] if isinstance(names, str) else names:
        try:
            methods[name] = _built_in(name, Source(values, shared.folder))
        except SettingsError as error:
            if names is not None or name == BASELINE:
                raise
            notes.append(f"{name} was left out: {error}")
    for name, source in own:
        given = {key: value for key, value in shared.values.items() if key != "search_algorithm"}
        if source.values.get("model", given.get("model")) != given.get("model"):
            given.pop("price", None)
        safe = re.sub(r"[^\w.+-]+", "_", name)[:60].strip(".") or "yours"  # It may name a file.
        try:
            methods[unused_name(safe, [*methods, BASELINE], "-")] = Method.of(Source(given, shared.folder), source)
        except SettingsError as error:
            raise SettingsError(f"{name}: {error}") from None
    if not methods:
        raise SettingsError("There is no method to run. Name one in methods, or give configs.")
    if any(source.values.get("cache") for method in methods.values() for source in (method.shared, method.own)):
        notes.append("The cache was not used, since its replies would look free.")
    return methods, notes


def _usual(values: Mapping[str, Any]) -> list[str]:
    checks = bool(_CHECKS & values.keys())
    wanted = {"check_and_retry": checks, "refine": checks or bool(_OF_OBJECTIVES & values.keys())}
    return [name for name in BUILT_IN if wanted.get(name, True)]


def _built_in(name: str, shared: Source) -> Method:
    if name not in BUILT_IN:
        raise SettingsError(
            f"{brief(name)} is not one of the methods {', '.join(BUILT_IN)}. Give any other as a file of settings."
        )
    algorithm, unused = BUILT_IN[name]
    if unused & _OF_OBJECTIVES & shared.values.keys():
        unused = unused | {"good_enough"}
    values = {key: value for key, value in shared.values.items() if key not in unused}
    return Method.of(Source(values, shared.folder), Source({"search_algorithm": algorithm}, shared.folder))


def _named(configs: Sequence[Config] | Mapping[str, Config]) -> list[tuple[str, Source]]:
    if isinstance(configs, Mapping):
        return [(str(name), read_config(config)) for name, config in configs.items()]
    configs = [configs] if isinstance(configs, str | os.PathLike) else configs
    return [(Path(one).stem if isinstance(one, str | os.PathLike) else "yours", read_config(one)) for one in configs]
