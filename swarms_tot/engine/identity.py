"""What a checkpoint must agree on with the search that resumes it."""

from dataclasses import asdict, fields, is_dataclass
from typing import Any

from swarms_tot.engine.settings import Settings
from swarms_tot.models.resolve import Route
from swarms_tot.roles.keys import keyed_wording
from swarms_tot.roles.task import Task, read_task
from swarms_tot.roles.tool import is_shell
from swarms_tot.settings import ABOUT, Declared
from swarms_tot.strategies import Strategy

_COMPARED = [name for name, about in ABOUT.items() if about.compared]


def describe(settings: Settings, task: Task, routes: dict[str, Route], start: str | None) -> dict[str, Any]:
    """Limits, keys, endpoints and the code inside functions are left out, so that they can be corrected."""
    return {
        "task": task.text,
        "imgs": task.images,
        "start": start,
        **{name: _plain(name, getattr(settings, name)) for name in _COMPARED},
        "models": {role: [route.models[0].name, route.system_prompt, route.rules] for role, route in routes.items()},
        # Those whose value is more than their presence, or not what is compared.
        "system_prompt": settings.system_prompt and keyed_wording(settings.system_prompt),
        "search_algorithm": _strategy(settings.strategy),
        "examples": [asdict(example) for example in settings.examples or ()],
        "tools": [tool.name for tool in settings.offered_tools() if not is_shell(tool.function)],
        "workdir": settings.workdir and True,
        "answer_schema": settings.answer_schema and sorted(getattr(settings.answer_schema, "model_fields", ())),
    }


def not_at_default(settings: Settings) -> dict[str, Any]:
    """The compared settings that are not at their defaults, whatever the task."""
    described = describe(settings, read_task("Any.", None, None), settings.routes(), None)
    usual: dict[str, Any] = {**DEFAULTS, "examples": [], "tools": [], "answer_schema": None, "models": {}}
    return {name: value for name, value in described.items() if name in usual and value != usual[name]}


def _plain(name: str, value: Any) -> Any:
    return value is not None if ABOUT[name].written_as == "code" else value


def _option(value: Any) -> Any:
    if isinstance(value, tuple) and value and all(isinstance(part, Strategy) for part in value):
        return [_strategy(part) for part in value]
    if isinstance(value, set | frozenset):
        return sorted(map(repr, value))  # Each process has its own order.
    if type(value).__repr__ is object.__repr__:  # type: ignore[comparison-overlap]
        return type(value).__name__  # All that it shows besides is its address.
    return callable(value) or value


def _strategy(strategy: Strategy) -> Any:
    plain: dict[str, Any] = {}
    if is_dataclass(strategy):
        plain = {field.name: _option(getattr(strategy, field.name)) for field in fields(strategy) if field.compare}
    return [strategy.name, plain] if plain else strategy.name


DEFAULTS = {"start": None, **{name: _plain(name, getattr(Declared, name)) for name in _COMPARED}}
"""What a checkpoint stands for in a setting that is newer than it."""
