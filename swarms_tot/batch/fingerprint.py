"""Tells apart the settings that results were made under. Limits, keys and addresses are no part of that."""

import ast
import inspect
import textwrap
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import partial
from types import CodeType
from typing import Any

from swarms_tot.engine import Settings, chosen, digest
from swarms_tot.models.runner import is_agent
from swarms_tot.settings import ABOUT

Fingerprint = dict[str, str]
"""A short digest of each setting that is not at its default."""

_RUN_AGAIN = ("verifier", "check_answer", "heuristic", "step_cost")


def fingerprint_of(settings: Settings) -> Fingerprint:
    values = chosen(settings)
    for name, about in ABOUT.items():
        if about.compared and about.written_as == "code" and (code := getattr(settings, name)):
            values[name] = code
    values["search_algorithm"] = settings.strategy
    return {name: digest(_told(value, set()))[:8] for name, value in values.items()}


def for_checkpoints(fingerprint: Fingerprint) -> Fingerprint:
    """A checker can be mended at no loss, since no journal holds what it said."""
    return {name: "given" if name in _RUN_AGAIN else mark for name, mark in fingerprint.items()}


def differences(one: Mapping[str, str], other: Mapping[str, str]) -> set[str]:
    return {name for name in {*one, *other} if one.get(name) != other.get(name)}


def _told(value: Any, seen: set[int]) -> Any:
    """As much of a value as is the same in every process."""
    if isinstance(value, str | int | float | None):
        return value
    if id(value) in seen:
        return None
    seen = seen | {id(value)}
    if isinstance(value, list | tuple):
        return [_told(item, seen) for item in value]
    if isinstance(value, dict):
        return {key: _told(item, seen) for key, item in value.items() if isinstance(key, str)}
    if isinstance(value, partial):
        given = [*value.args, *value.keywords.values()]
        return [_told(value.func, seen), [item for item in given if isinstance(item, str | int | float)]]
    if inspect.ismethod(value):
        return [value.__name__, _told(value.__self__, seen)]
    if inspect.isfunction(value):
        return sorted(map(_source, _with_helpers(inspect.unwrap(value))))
    if inspect.isclass(value) or inspect.isroutine(value):
        return _source(value)
    if is_agent(value):
        return "agent"
    kind = type(value)
    if not _is_ours(kind):  # Its fields may be counters or connections.
        frozen = is_dataclass(value) and kind.__dataclass_params__.frozen
        return [_source(kind), [_told(getattr(value, f.name), seen) for f in fields(value)] if frozen else None]
    if is_dataclass(value) and not callable(value):
        changed = [f.name for f in fields(value) if getattr(value, f.name) != f.default]
        return [kind.__name__, {name: _told(getattr(value, name), seen) for name in changed}]
    return kind.__name__ if " at 0x" in repr(value) else repr(value)


def _with_helpers(function: Any) -> list[Any]:
    """With the functions of its own module that it calls, however indirectly."""
    found = [function]
    for each in found:
        if inspect.isfunction(each) and not _is_ours(each):
            used = [each.__globals__.get(name) for name in _names(each.__code__)]
            for cell in each.__closure__ or ():
                with suppress(ValueError):  # It is empty.
                    used.append(cell.cell_contents)
            for other in used:
                if inspect.isfunction(other) and other.__module__ == each.__module__ and other not in found:
                    found.append(other)
    return found


def _names(code: CodeType) -> set[str]:
    return set(code.co_names).union(*(_names(inner) for inner in code.co_consts if isinstance(inner, CodeType)))


def _source(code: Any) -> str:
    """Without comments or layout. Ours goes by its name, so that an upgrade changes nothing."""
    with suppress(OSError, TypeError, SyntaxError):
        if not _is_ours(code):
            return ast.unparse(ast.parse(textwrap.dedent(inspect.getsource(code))))
    return str(getattr(code, "__qualname__", ""))


def _is_ours(code: Any) -> bool:
    return str(getattr(code, "__module__", "")).startswith("swarms_tot.")
