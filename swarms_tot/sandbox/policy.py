"""The `sandbox` setting, and what a command may reach under it."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from swarms_tot.errors import SettingsError
from swarms_tot.text import brief


@dataclass(frozen=True)
class Sandbox:
    """What a model's code may reach, beyond the default.

    By default it writes only in its copy and its own temporary folders. It reads the system's programs, your toolchains
    and the project's dependencies, and none of your other files. It has no network but its own loopback, and no process
    outlives it. Linux needs bubblewrap. macOS uses its own Seatbelt, which is untested.
    """

    network: bool = False
    """Whether it may use the network, and reach servers on this machine."""
    read: Sequence[str | os.PathLike[str]] = ()
    """Further files and folders that it may read, by their full paths."""
    write: Sequence[str | os.PathLike[str]] = ()
    """Further files and folders that it may read and write. What it writes there stays."""

    def __post_init__(self) -> None:
        if not isinstance(self.network, bool):
            raise SettingsError(f"The sandbox's network must be True or False, not {brief(self.network)}.")
        for name in ("read", "write"):
            given = getattr(self, name)
            paths = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
            for path in paths:
                if not (isinstance(path, str | os.PathLike) and os.path.exists(os.path.expanduser(path))):
                    raise SettingsError(f"The sandbox cannot let code {name} {brief(path)}: there is no such path.")
            object.__setattr__(self, name, tuple(Path(os.path.abspath(os.path.expanduser(path))) for path in paths))


class Permit(Enum):
    """What a command finds at a path."""

    HIDDEN = auto()
    """Nothing, and it cannot write there."""
    EMPTY = auto()
    """A folder of its own, which is thrown away."""
    READ = auto()
    BORROW = auto()
    """The real thing. What it writes there is thrown away or, where the system cannot do that, refused."""
    WRITE = auto()

    @property
    def is_real(self) -> bool:
        return self not in (Permit.HIDDEN, Permit.EMPTY)


Rules = dict[Path, Permit]
"""The deepest rule at or above a path holds for it. With none, it is hidden."""


def permit_at(path: Path, rules: Rules) -> Permit:
    return next((rules[place] for place in (path, *path.parents) if place in rules), Permit.HIDDEN)
