"""Settings as they were written, in a file or as flags, and how one source overrides another."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from swarms_tot.config.objects import written_as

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


def not_overridden(stored: Source, given: Source) -> Source:
    overridden = set(given.values).union(*(rivals for rivals in _RIVALS if rivals & given.values.keys()))
    if "evaluator" in overridden and stored.values.get("evaluation_strategy") == "none":
        overridden.add("evaluation_strategy")
    return Source({name: value for name, value in stored.values.items() if name not in overridden}, stored.folder)


def without_nones(source: Source) -> Source:
    """None only clears what lies beneath it, so it says nothing in the lowest source."""
    return Source({name: value for name, value in source.values.items() if value is not None}, source.folder)


def merged(stored: Source, given: Source) -> Source:
    """One source that means what the two do. Names change only where they must, to be found from its folder."""
    both = (without_nones(given), without_nones(not_overridden(stored, given)))

    def moved_to(folder: Path) -> Source:
        pairs = ((name, _moved(name, value, one.folder, folder)) for one in both for name, value in one.values.items())
        return Source(dict(sorted(pairs, key=lambda pair: pair[0])), folder)

    def changes(source: Source) -> int:
        return sum(source.values[name] != value for one in both for name, value in one.values.items())

    # A command runs in the folder, so that one cannot change.
    fixed = [one.folder for one in both if any(name.endswith("_command") for name in one.values)]
    return min(map(moved_to, fixed or [one.folder for one in both]), key=changes)


def _moved(name: str, value: Any, old: Path, new: Path) -> Any:
    form = written_as(name)
    if old == new or form in ("value", "model", "example"):
        return value
    if isinstance(value, list | tuple):
        return [_moved(name, item, old, new) for item in value]
    if isinstance(value, Mapping):
        return {
            key: _moved(name, item, old, new) if key in ("name", "path", "same") else item
            for key, item in value.items()
        }
    if not isinstance(value, str | os.PathLike):
        return value
    if form not in ("code", "strategy"):
        return relative(old / os.path.expanduser(value), new)
    place, _, function = str(value).rpartition(":")
    file = old / os.path.expanduser(place if place.endswith(".py") else f"{place.replace('.', '/')}.py")
    return f"{relative(file, new)}:{function}" if place and file.is_file() else value


def relative(path: Path, start: Path) -> str:
    path, start = path.resolve(), start.resolve()
    return (Path(os.path.relpath(path, start)) if path.drive == start.drive else path).as_posix()
