"""Tells apart the settings that results were made under. Limits, keys and addresses are no part of that."""

import ast
import dis
import inspect
import re
import sys
import textwrap
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import partial
from types import CodeType
from typing import Any

from swarms_tot.engine import Settings, not_at_default
from swarms_tot.legacy import RETIRED
from swarms_tot.models.runner import is_agent
from swarms_tot.roles.tool import ToolSource, is_shell
from swarms_tot.settings import ABOUT
from swarms_tot.storage.store import digest

Fingerprint = dict[str, str]
"""A short digest of each setting that is not at its default."""

_RUN_AGAIN = ("verifier", "check_answer", "heuristic", "step_cost")
_KEY_OR_ADDRESS = re.compile(r"(^key|api_?key|token|secret|password|url|host|address|endpoint)$", re.IGNORECASE)


def fingerprint_of(settings: Settings) -> Fingerprint:
    """Of the settings that a checkpoint compares, each role's model, and the user's code.

    Code is known by its source, with that of the functions, classes and constants that it uses from its own module,
    and by the plain values that a `partial`, a closure or a frozen dataclass holds. Comments, layout, other modules,
    data files and the state of other objects go unnoticed, as do values under names such as `api_key` and `url`.
    """
    values = not_at_default(settings)
    for name, about in ABOUT.items():
        if about.compared and about.written_as == "code" and (code := getattr(settings, name)):
            values[name] = [one for one in code if not is_shell(one)] if name == "tools" else code
    values["search_algorithm"] = settings.strategy
    return {name: digest(_described(value, set()))[:8] for name, value in values.items()}


def for_checkpoints(fingerprint: Fingerprint) -> Fingerprint:
    """A checker can be corrected at no loss, since no journal holds what it said."""
    return {name: "given" if name in _RUN_AGAIN else mark for name, mark in fingerprint.items()}


def differences(one: Mapping[str, str], other: Mapping[str, str]) -> set[str]:
    return {name for name in {*one, *other} - {*RETIRED} if one.get(name) != other.get(name)}


def _described(value: Any, seen: set[int]) -> Any:
    """As much of a value as is the same in every process."""
    if isinstance(value, str | int | float | None):
        return value
    if id(value) in seen:
        return None
    seen, kind = seen | {id(value)}, type(value)
    if isinstance(value, list | tuple):
        return [_described(item, seen) for item in value]
    if isinstance(value, dict):
        return {key: _described(item, seen) for key, item in value.items() if isinstance(key, str)}
    if isinstance(value, partial):
        given = {str(place): item for place, item in enumerate(value.args)} | value.keywords
        return [_described(value.func, seen), _plain(given)]
    if inspect.ismethod(value):
        return [value.__name__, _described(value.__self__, seen)]
    if _is_code(value):
        return sorted(_sources(value))
    if is_agent(value):
        return "agent"
    if isinstance(value, ToolSource):  # All that it shows is its address.
        return kind.__name__
    if not _is_ours(kind):  # Unless they are frozen, its fields may be counters or connections.
        frozen = is_dataclass(value) and kind.__dataclass_params__.frozen
        names = [f.name for f in fields(value) if not _KEY_OR_ADDRESS.search(f.name)] if frozen else []
        return [_described(kind, seen), [_described(getattr(value, name), seen) for name in names]]
    if is_dataclass(value) and not callable(value):
        changed = [f.name for f in fields(value) if getattr(value, f.name) != f.default]
        return [kind.__name__, {name: _described(getattr(value, name), seen) for name in changed}]
    return kind.__name__ if " at 0x" in repr(value) else repr(value)


def _plain(values: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: value
        for name, value in sorted(values.items())
        if isinstance(value, str | int | float) and not _KEY_OR_ADDRESS.search(name)
    }


def _sources(root: Any) -> Iterator[str]:
    """Of a function or class, and of all that it uses from its own module, however indirectly."""
    found = [inspect.unwrap(root)]
    for code in found:
        if _is_ours(code):  # By name, so that an upgrade changes nothing.
            yield code.__qualname__
            continue
        text, names = _read(code)
        home = getattr(code, "__module__", None)
        module = sys.modules.get(home or "")
        scope = getattr(code, "__globals__", None) or getattr(module, "__dict__", {})
        enclosed = _enclosed(code)
        yield f"{text} {_plain(enclosed)} {_constants(module, names & scope.keys() - enclosed.keys())}"
        for other in [*(scope[name] for name in names if name in scope), *enclosed.values()]:
            is_helper = _is_code(other) and getattr(other, "__module__", None) == home
            if is_helper and (helper := inspect.unwrap(other)) not in found:
                found.append(helper)


def _read(code: Any) -> tuple[str, set[str]]:
    """Its source without comments or layout, and the names in it.

    A lambda's source would be its whole line, and code typed at a prompt has none. Those go by their bytecode.
    """
    if getattr(code, "__name__", None) != "<lambda>" and (tree := _parsed(code)):
        return ast.unparse(tree), _names_in(tree)
    if not inspect.isfunction(code):
        return str(getattr(code, "__qualname__", "")), set()
    steps = list(_instructions(code.__code__))
    text = [(step.opname, sorted(map(repr, v)) if isinstance(v := step.argval, frozenset) else v) for step in steps]
    return repr(text), {step.argval for step in steps if step.opname == "LOAD_GLOBAL"}


def _constants(module: Any, names: set[str]) -> list[str]:
    """The module's assignments to these names, as they are written. Their values may be clocks or counters."""
    tree, wanted, texts = _parsed(module), {name for name in names if not _KEY_OR_ADDRESS.search(name)}, []
    for statement in tree.body if tree else ():
        if isinstance(statement, ast.Assign | ast.AnnAssign):
            targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
            if any(wanted & _names_in(target) for target in targets):
                texts.append(ast.unparse(statement))
    return texts


def _enclosed(code: Any) -> dict[str, Any]:
    """The values in a closure, but not those that it changes itself."""
    values = {}
    if inspect.isfunction(code):
        changed = {step.argval for step in _instructions(code.__code__) if step.opname == "STORE_DEREF"}
        for name, cell in zip(code.__code__.co_freevars, code.__closure__ or (), strict=True):
            with suppress(ValueError):  # It is empty.
                values[name] = None if name in changed else cell.cell_contents
    return values


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    for step in dis.get_instructions(code):
        yield from _instructions(step.argval) if isinstance(step.argval, CodeType) else [step]


def _parsed(code: Any) -> ast.Module | None:
    with suppress(OSError, TypeError, SyntaxError):
        return ast.parse(textwrap.dedent(inspect.getsource(code)))
    return None


def _names_in(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def _is_code(value: Any) -> bool:
    return inspect.isclass(value) or inspect.isroutine(value)


def _is_ours(code: Any) -> bool:
    return str(getattr(code, "__module__", "")).startswith("swarms_tot.")
