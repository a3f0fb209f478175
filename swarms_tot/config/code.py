"""Finds the user's own function from `module:name` or `file.py:name`."""

import importlib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from swarms_tot.errors import CallbackError, SettingsError
from swarms_tot.text import one_line

_folders: dict[Path, None] = {}
"""Those that the user's code was looked for in."""


def load(setting: str, reference: Any, folder: Path) -> Any:
    """`folder` is where modules are looked for first, and what a file's path starts from."""
    place, _, name = str(reference).rpartition(":")  # The last colon, as Windows has one after the drive.
    if not place or not name or not isinstance(reference, str):
        raise SettingsError(
            f"{setting} must be module:name or file.py:name, as in checks:verify; got {one_line(repr(reference), 80)}."
        )
    try:
        module = _from_file(folder / os.path.expanduser(place)) if place.endswith(".py") else _from_name(place, folder)
    except (Exception, SystemExit) as error:
        missing = isinstance(error, ModuleNotFoundError) and f"{place}.".startswith(f"{error.name}.")
        if missing or (place.endswith(".py") and not (folder / os.path.expanduser(place)).is_file()):
            raise SettingsError(f"{setting}: there is no {place} in {folder}, and none is installed.") from None
        raise CallbackError(f"{setting}: importing {place} raised {type(error).__name__}: {error}") from error
    try:
        return reduce(getattr, name.split("."), module)
    except AttributeError:
        raise SettingsError(f"{setting}: {getattr(module, '__file__', place)} has no {name}.") from None


def keep_importable() -> None:
    """Let the user's functions import their neighbours later on. Only a command may, as its process is its own."""
    sys.dont_write_bytecode = True
    sys.path[:0] = [str(folder) for folder in reversed(_folders) if str(folder) not in sys.path]


def own_modules() -> list[ModuleType]:
    """The user's modules that are loaded and not installed, which other machines therefore lack."""
    return [
        module
        for name, module in list(sys.modules.items())
        if "." not in name and name != "swarms_tot" and _folders.keys() & _folders_holding(module)
    ]


def _folders_holding(module: ModuleType) -> list[Path]:
    known = getattr(module, "__dict__", {})
    return [Path(path).parent for path in known.get("__path__") or filter(None, [known.get("__file__")])]


def _from_name(name: str, folder: Path) -> ModuleType:
    if (folder / f"{name}.py").is_file():  # Another folder's module of this name may be loaded already.
        return _from_file(folder / f"{name}.py")
    with _looking_in(folder):
        return importlib.import_module(name)


def _from_file(path: Path) -> ModuleType:
    path = path.resolve(strict=True)
    _folders[path.parent] = None
    name = path.stem.replace(".", "_")
    while name in sys.modules:
        if getattr(sys.modules[name], "__file__", None) == str(path):
            return sys.modules[name]
        name += "_"
    spec = spec_from_file_location(name, path)
    assert spec and spec.loader
    module = sys.modules[name] = module_from_spec(spec)
    try:
        with _looking_in(path.parent):
            spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
    return module


@contextmanager
def _looking_in(folder: Path) -> Iterator[None]:
    _folders[folder] = None
    wrote_none, sys.dont_write_bytecode = sys.dont_write_bytecode, True  # No __pycache__ among the user's files.
    sys.path.insert(0, str(folder))
    try:
        yield
    finally:
        sys.path.remove(str(folder))
        sys.dont_write_bytecode = wrote_none
