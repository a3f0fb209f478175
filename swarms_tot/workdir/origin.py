"""What a command or a tool must know of the user's folder, when all that it is given is a copy."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from io import StringIO
from pathlib import Path
from weakref import WeakValueDictionary

from dotenv.parser import parse_stream  # `dotenv_values` logs a warning for each line that it cannot read.

from swarms_tot.secrets import Secrets


@dataclass(frozen=True)
class Origin:
    """It is read in the user's folder and never in a copy, where a model's code could plant a link to anything."""

    folder: Path | None
    linked: Sequence[Path] = ()
    """What copies reach by links: installed dependencies, and what the user named."""

    @staticmethod
    def of(copy: Path, folder: Path | None = None) -> "Origin":
        """That of a lent copy. Any other is taken to stand in for `folder`, with the usual dependencies."""
        usual = [folder / name for name in (".venv", "venv", "node_modules")] if folder else []
        return next(filter(None, map(_STORES.get, copy.parents)), None) or Origin(folder, usual)

    def owns(self, store: Path) -> None:
        """Be the origin of the copies under this folder."""
        _STORES[store] = self

    def secrets(self) -> Secrets:
        """The user's keys and passwords, which no model may be shown."""
        secrets = Secrets()
        secrets.add_variables(os.environ.items())
        if self.folder:
            with suppress(OSError):
                stored = StringIO((self.folder / ".env").read_text("utf-8-sig", "replace"))
                secrets.add_variables((one.key, one.value) for one in parse_stream(stored) if one.key and one.value)
        return secrets


_STORES: WeakValueDictionary[Path, Origin] = WeakValueDictionary()
