"""Up to version 2, `max_tool_rounds` was compared, and a `workdir` on the command line meant 30 of them and `bfs`."""

import os
from collections.abc import Iterator, Mapping
from contextlib import closing
from typing import Literal

from swarms_tot.storage.store import Store, digest

RETIRED = ("max_tool_rounds",)
"""Stored files may name these settings, which are no longer compared."""


def ran_bfs(path: str | os.PathLike[str], kind: Literal["checkpoint", "batch checkpoint"]) -> bool:
    """Whether a command that names no algorithm must go on with `bfs`, since this file holds replies for that."""
    if not os.path.isfile(path):
        return False
    with closing(Store(path, kind)) as store:
        return store.version < 3 and (store.get("search") or {}).get("search_algorithm") in (None, digest("bfs"))


def fingerprints(fingerprint: Mapping[str, str], rounds: int) -> Iterator[Mapping[str, str]]:
    """Those that a batch may have stored a search under."""
    return ({**fingerprint, "max_tool_rounds": digest(number)[:8]} for number in (rounds, 30))
