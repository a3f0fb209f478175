"""What a writer is told of the user's folder before it calls any tool."""

import asyncio
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from swarms_tot.roles.host import Host
from swarms_tot.roles.questions import Project
from swarms_tot.threads import in_thread
from swarms_tot.workers import OverrunError

MAX_LISTED = 100


class Briefing:
    """Describes the folder, and runs its check, once for a whole search.

    Args:
        checkers: By their settings' names. Only a command is run on the untouched folder: it reads no answer, while a
            function would have to be given one that nobody wrote.
    """

    def __init__(self, host: Host, checkers: Mapping[str, Any]) -> None:
        self._host = host
        self._command = next(((name, one) for name, one in checkers.items() if hasattr(one, "for_folder")), None)
        self._project: Project | None = None
        self._verdict: Any = None
        self._lock = asyncio.Lock()

    async def project(self, with_verdict: bool) -> Project:
        """Call it with no copy in hand, since the check needs one."""
        async with self._lock:
            self._project = self._project or await in_thread(self._describe)
            if not (with_verdict and self._command):
                return self._project
            self._verdict = self._verdict or await self._host.once(("untouched",), self._check, paid=False)
            return replace(self._project, **self._verdict)

    def _describe(self) -> Project:
        store = self._host.branches.store
        line = self._command[1].for_folder(store.folder).shown if self._command else None
        return Project(outline(store.paths), store.protected_globs, store.protects_only_tests, line)

    async def _check(self) -> dict[str, Any]:
        assert self._command
        branches = self._host.branches
        try:
            verdict = await branches.check(*self._command, branches.store.base, self._host.task, "")
        except OverrunError as overrun:
            return {"failure": str(overrun)}
        return {"passes": True} if verdict else {"failure": verdict.reason}


def outline(paths: Collection[str]) -> list[str]:
    """The paths or, of many, as many levels as fit, with a count for each folder that is not opened."""
    listed = Counter[str]()
    for depth in range(1, 10):
        deeper = Counter(_down_to(depth, path) for path in paths)
        if listed and len(deeper) > MAX_LISTED:
            break
        listed = deeper
    names = sorted(listed, key=lambda name: (not name.endswith("/"), name))[:MAX_LISTED]
    lines = [f"{name} ({listed[name]:,} inside)" if name.endswith("/") else name for name in sorted(names)]
    return [*lines, f"(and {len(listed) - len(names):,} more)"] if len(listed) > len(names) else lines


def _down_to(depth: int, path: str) -> str:
    parts = path.split("/", depth)
    return path if len(parts) <= depth else "/".join([*parts[:depth], ""])
