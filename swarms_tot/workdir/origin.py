"""What a command or a tool must know of the user's folder, when all that it is given is a copy."""

import json
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from weakref import WeakValueDictionary

from swarms_tot.secrets import SHORTEST, Secrets
from swarms_tot.workdir.credentials import is_secret_file, redacted
from swarms_tot.workdir.paths import is_private, parents

MAX_READ_BYTES = 100_000_000
"""A larger file is not searched for secrets. If it is ignored, no `workdir`'s copy has it."""
_MOST_KNOWN = 2_000
"""Of one file's secrets, so many are also looked for in all output. A log may hold millions, which no copy has."""


class Origin:
    """It is read in the user's folder and never in a copy, where a model's code could plant a link to anything.

    Args:
        linked: What copies reach by links: installed dependencies, and what the user named.
    """

    def __init__(self, folder: Path | None, linked: Iterable[Path] = ()) -> None:
        self.folder, self.linked = folder, list(linked)
        self.private: set[str] | None = None
        """The paths that hold secrets, or None if nobody has looked."""
        self.withheld: set[str] = set()
        """Those of them that copies lack, or have without their secrets."""
        self.objects: list[Path] = []
        """Where a copy's `.git` finds the user's files."""
        self.named: list[str] = []
        """The words of the user's check, whose programs an attempt may run too."""
        self._found = Secrets()
        if folder:
            self.learn(folder / ".env")

    @staticmethod
    def of(copy: Path, folder: Path | None = None) -> "Origin":
        """That of a lent copy. Any other is taken to stand in for `folder`, with the usual dependencies."""
        usual = [folder / name for name in (".venv", "venv", "node_modules")] if folder else []
        return next(filter(None, map(_STORES.get, copy.parents)), None) or Origin(folder, usual)

    def owns(self, store: Path) -> None:
        """Be the origin of the copies under this folder."""
        _STORES[store] = self
        self.objects = [store / "git/objects"]

    def learn(self, file: Path, name: str = "") -> bytes | None:
        """Note a file's secrets. Gives the file without them, or None if it has none."""
        try:
            stat = file.stat()
        except OSError:
            return None
        without, found = _searched(file, name or file.name, stat.st_size, stat.st_ctime_ns)
        for secret in found:
            if len(secret) >= SHORTEST:
                self._found.add(secret)
        return without

    def secrets(self) -> Secrets:
        """The user's keys and passwords, which no model may be shown."""
        secrets = self._found.copy()
        secrets.add_variables(os.environ.items())
        return secrets

    def hides(self, path: str) -> bool:
        """Whether the file tools must neither show nor write a path."""
        return is_private(path) or (is_secret_file(path) if self.private is None else path in self.private)

    def reveal(self, copy: Path, paths: Iterable[str]) -> None:
        """Put the real files in a copy, in place of these withheld ones."""
        assert self.folder
        for path in paths:
            if os.path.isfile(self.folder / path) and not any((copy / up).is_symlink() for up in parents(path)):
                with suppress(OSError):
                    (copy / path).unlink(missing_ok=True)
                    shutil.copy2(self.folder / path, copy / path)


@lru_cache(100_000)
def _searched(file: Path, name: str, size: int, changed: int) -> tuple[bytes | None, list[str]]:
    """Each check with no `workdir` asks again about every ignored file."""
    if not file.is_file():
        return None, []
    with suppress(OSError, UnicodeError), file.open("rb") as opened:
        encoding = json.detect_encoding(start := opened.read(8192))
        if size <= MAX_READ_BYTES and "\0" not in start.decode(encoding, "ignore"):
            without, found = redacted(name, (start + opened.read()).decode(encoding, "surrogateescape"))
            return without.encode(encoding, "surrogateescape") if found else None, found[:_MOST_KNOWN]
    return b"" if is_secret_file(name) else None, []


_STORES: WeakValueDictionary[Path, Origin] = WeakValueDictionary()
