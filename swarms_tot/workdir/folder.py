"""The workspace of a search with a `workdir`."""

import asyncio
import os
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from swarms_tot.errors import CheckpointError
from swarms_tot.storage.journal import Journal
from swarms_tot.text import one_line
from swarms_tot.threads import in_thread
from swarms_tot.tree import Thought, ThoughtNode, Verdict
from swarms_tot.workdir.branch import ADVICE, Edit, FolderBranch, bounded_diff, diff_and_patch
from swarms_tot.workdir.changes import Changes
from swarms_tot.workdir.overview import outline
from swarms_tot.workdir.setting import Workdir
from swarms_tot.workdir.snapshots import Snapshots
from swarms_tot.workdir.workspace import Project, Workspace, reads_answer, takes_workdir
from swarms_tot.workers import Cancellable, Workers


@asynccontextmanager
async def open_workspace(
    workdir: Workdir | None,
    checkers: Mapping[str, Any],
    workers: Workers,
    journal: Journal,
    leave_out: Sequence[str | os.PathLike[str]],
    objective: Any,
) -> AsyncIterator[Workspace]:
    """Raises `CheckpointError` if the journal began on other files.

    Args:
        checkers: By their settings' names.
        leave_out: The search's own files, which may lie in the folder.
        objective: If there is one, it shows the work to be done, and a command need only keep passing.
    """
    if workdir is None:
        yield Workspace(workers)
        return
    # Only a command is run on the untouched folder: a function would have to be given an answer that nobody wrote.
    commands = {name: one.for_folder(workdir.path) for name, one in checkers.items() if hasattr(one, "for_folder")}
    line = " && ".join(command.line for command in commands.values())
    measure = objective.for_folder(workdir.path).program if hasattr(objective, "for_folder") else None
    store = await in_thread(Snapshots, workdir, leave_out, line, measure and measure.line)
    try:
        if journal.as_before(("workdir",), store.base) != store.base:
            raise CheckpointError(
                f"The files in {store.folder} have changed since the checkpoint began, so its attempts no longer "
                "fit them. Undo the changes, or give another checkpoint to start afresh."
            )
        if store.too_large:
            from loguru import logger  # Not `warnings`, which `import swarms` silences.

            logger.warning(
                f"workdir: the copies lack {one_line(', '.join(store.too_large), 300)}, ignored and too large to "
                "copy. If a check needs that, name it in Workdir(link=[...])."
            )
        yield FolderWorkspace(store, workdir, commands, workers, journal, bool(objective), measure and measure.shown)
    finally:
        await in_thread(store.close)


class FolderWorkspace(Workspace):
    """A node names a snapshot of the folder, and each attempt or check borrows a copy of its own."""

    base: str

    def __init__(
        self,
        store: Snapshots,
        workdir: Workdir,
        commands: Mapping[str, Any],
        workers: Workers,
        journal: Journal,
        has_objective: bool,
        measure: str | None,
    ) -> None:
        super().__init__(workers)
        self.base, self._store, self._journal = store.base, store, journal
        self._copies = asyncio.Semaphore(workers.limit)
        self._baselines = {
            name: command.baseline(partial(self._run, name, command), store.base, has_objective)
            for name, command in commands.items()
        }
        tests = tuple(glob for command in commands.values() for glob in command.protects)
        only_tests = workdir.protect is None and bool(tests)
        self._project = Project(
            outline(store.paths),
            tests if only_tests else workdir.protect or (),
            only_tests,
            check=next((command.shown for command in commands.values()), None),
            instructions=store.instructions,
            measure=measure,
        )
        self._untouched: dict[str, Any] = {}
        self._verdicts: dict[Any, Any] = {}
        self._checking = defaultdict[Any, asyncio.Lock](asyncio.Lock)

    async def start(self) -> None:
        if verdicts := [await baseline.start() for baseline in self._baselines.values()]:
            said = {"passes": True} if verdicts[0] else {"failure": verdicts[0].reason}
            self._untouched = self._journal.as_before(("untouched",), said)

    def lends_to(self, function: Callable[..., Any]) -> bool:
        return takes_workdir(function)

    async def check(
        self, name: str, function: Callable[..., Any], snapshot: str | None, *args: Any, timed: bool = True
    ) -> Any:
        """The same files are checked once."""
        if not (name in ("check_answer", "verifier") and self.lends_to(function)):
            return await self._check(name, function, snapshot, args, timed)
        by_files = name in self._baselines or not reads_answer(function)
        key = name, snapshot, None if by_files else (args, getattr(args[-1], "is_final", None))
        async with self._checking[key]:
            if key not in self._verdicts:
                self._verdicts[key] = await self._check(name, function, snapshot, args, timed)
            return self._verdicts[key]

    @asynccontextmanager
    async def alone(self) -> AsyncIterator[None]:
        async with AsyncExitStack() as others:
            for _ in range(self.workers.limit - 1):
                await others.enter_async_context(self._copies)
            yield

    async def _check(
        self, name: str, function: Callable[..., Any], snapshot: str | None, args: Any, timed: bool
    ) -> Any:
        if snapshot and name in self._baselines:
            return await self._baselines[name].examine(await in_thread(self._store.parts, snapshot))
        call = partial(super().check, name, timed=timed)
        if not self.lends_to(function):
            return await call(function, snapshot, *args)
        async with self.open(snapshot) as branch:
            said = await branch.use(lambda path: call(bound_to(function, path, self._store.folder), snapshot, *args))
            has_reason = isinstance(said, Verdict) and said.reason
            return replace(said, reason=branch.hide_path(said.reason)) if has_reason else said

    def open(self, snapshot: str | None) -> FolderBranch:
        return FolderBranch(self._store, self._journal, self._copies, snapshot or self.base)

    async def give_files(self, node: ThoughtNode, thought: Thought) -> str | None:
        """Changes to protected paths are left out, so that no revision builds on them and nothing can apply them."""
        assert node.parent
        node.snapshot, node.total_diff, node.patch = node.parent.snapshot, node.parent.total_diff, node.parent.patch
        edit = thought if isinstance(thought, Edit) else Edit("", snapshot=node.snapshot)
        if edit.fault:
            return edit.fault
        if not (protected := await in_thread(self._describe, node, edit.snapshot)):
            return None
        return (
            f"It changed protected files: {one_line(', '.join(protected), 1000)}. That fails an attempt, and those "
            f"changes have been undone. {ADVICE}"
        )

    async def project(self, with_verdict: bool) -> Project:
        return replace(self._project, **self._untouched) if with_verdict else self._project

    async def changes(self, node: ThoughtNode | None) -> Changes:
        return await in_thread(self._store.changes, (node and node.snapshot) or self.base)

    async def _run(self, name: str, command: Any, snapshot: str, *how: Any) -> Any:
        async with self.open(snapshot) as branch:
            check = partial(super().check, name, command.arun, snapshot, "")
            return await branch.use(lambda path: check(path, *how))

    def _describe(self, node: ThoughtNode, snapshot: str) -> list[str]:
        store = self._store
        if protected := store.protected(snapshot):
            snapshot = store.restored(snapshot, protected)
        total, before = store.changes(snapshot), node.snapshot
        own = total if before == self.base else store.changes(snapshot, before)
        node.snapshot, node.changed_files = snapshot, tuple(own.changed_files)
        node.total_diff, node.patch = diff_and_patch(total, store)
        node.diff = node.total_diff if own is total else bounded_diff(own.diff, store)
        return protected


def bound_to(function: Callable[..., Any], copy: Path, folder: Path) -> Callable[..., Any]:
    """A function that takes `workdir`, given a copy of the user's folder."""
    if hasattr(function, "for_folder"):  # A command, whose paths name the user's own folder.
        function = function.for_folder(folder)
    return partial(function.acall if isinstance(function, Cancellable) else function, workdir=copy)
