"""Calls the user's functions and tools for a branch, on its own copy of the `workdir` if there is one."""

import asyncio
import inspect
import os
from collections.abc import Awaitable, Callable, Collection, Coroutine, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

from swarms_tot.errors import WorkdirError
from swarms_tot.text import cut_in_the_middle, one_line
from swarms_tot.threads import in_thread
from swarms_tot.tree import Thought, ThoughtNode, Verdict
from swarms_tot.workdir import Changes, Loan, Snapshots
from swarms_tot.workers import Cancellable, OverrunError, Workers

MAX_DIFF_CHARS = 20_000


@dataclass(frozen=True, slots=True)
class Edit(Thought):
    """A step or an answer, with the files that were written for it."""

    snapshot: str | None = None
    fault: str | None = None
    """Why its files could not be kept."""


class Branches:
    """The branches of one search. With no `store`, no snapshot is ever given, and functions are simply called.

    Args:
        once: The journal's, or None without a checkpoint.
        copies: The most that may be on disk. A copy is always taken before a worker's slot, so none can deadlock.
    """

    def __init__(
        self,
        store: Snapshots | None,
        workers: Workers,
        once: Callable[..., Awaitable[Any]] | None,
        copies: int,
    ) -> None:
        self._store, self._workers, self._once = store, workers, once
        self._copies = asyncio.Semaphore(copies)

    def check(
        self, name: str, function: Callable[..., Any], snapshot: str | None, *args: Any, timed: bool = True
    ) -> Coroutine[Any, Any, Any]:
        """Call a function that judges. If it takes `workdir` it gets a fresh copy, where nothing it writes is kept."""
        timeout = self._workers.timeout if timed else None
        if snapshot is None or not takes_workdir(function):
            return self._workers.call(name, function, *args, timeout=timeout)
        return self._on_a_copy(snapshot, partial(self._workers.call, name, timeout=timeout), function, args)

    def open(self, snapshot: str | None) -> "BranchFiles":
        return BranchFiles(self, snapshot)

    async def give_files(self, node: ThoughtNode, thought: Thought) -> str | None:
        """Put on a new node the files of its thought, or else its parent's. Gives the reason if they fail it.

        Changes to protected paths are left out, so that no revision builds on them and nothing can apply them.
        """
        assert node.parent and node.parent.snapshot
        node.snapshot, node.total_diff = node.parent.snapshot, node.parent.total_diff
        edit = thought if isinstance(thought, Edit) else Edit("", snapshot=node.snapshot)
        if edit.fault:
            return edit.fault
        if not (protected := await in_thread(self._describe, node, edit.snapshot)):
            return None
        return (
            f"It changed protected files: {one_line(', '.join(protected), 1000)}. That fails an attempt, and those "
            "changes have been undone. Do the task by changing other files."
        )

    async def remember(self, snapshot: str | None, since: str | None) -> None:
        """Put in the checkpoint how one snapshot came from another. It is saved with the work that made it."""
        if self._once and snapshot and snapshot != since:
            await self._recorded(snapshot, since)

    async def recall(self, snapshot: str | None, since: str | None) -> None:
        """On resuming, make a snapshot again from what was remembered."""
        if snapshot and snapshot not in self.store:
            changes = await self._recorded(snapshot, since)
            await in_thread(lambda: self.store.rebuild(Changes.from_dict(changes), since))

    @property
    def store(self) -> Snapshots:
        assert self._store
        return self._store

    async def _on_a_copy(
        self, snapshot: str, call: Callable[..., Awaitable[Any]], function: Callable[..., Any], args: Sequence[Any]
    ) -> Any:
        async with self.open(snapshot) as branch:
            said = await branch.use(lambda path: call(self._bound_to(path, function), *args))
            has_reason = isinstance(said, Verdict) and said.reason
            return replace(said, reason=branch.hide_path(said.reason)) if has_reason else said

    async def _recorded(self, snapshot: str, since: str | None) -> Any:
        assert self._once
        read = partial(in_thread, lambda: self.store.changes(snapshot, since).to_dict())
        return await self._once(("files", since, snapshot), read, paid=False)

    def _describe(self, node: ThoughtNode, snapshot: str) -> list[str]:
        if protected := self.store.protected(snapshot):
            snapshot = self.store.restored(snapshot, protected)
        total, before = self.store.changes(snapshot), node.snapshot
        own = total if before == self.store.base else self.store.changes(snapshot, before)
        node.snapshot, node.changed_files = snapshot, tuple(own.changed_files)
        node.diff = _bounded(own)
        node.total_diff = node.diff if own is total else _bounded(total)
        return protected

    def _bound_to(self, path: Path, function: Callable[..., Any]) -> Callable[..., Any]:
        if hasattr(function, "for_folder"):  # A command, whose paths name the user's own folder.
            function = function.for_folder(self.store.folder)
        return partial(function.acall if isinstance(function, Cancellable) else function, workdir=path)


class BranchFiles:
    """The files of one ask or check, as a context manager. A copy is borrowed only when one is first needed."""

    def __init__(self, branches: Branches, snapshot: str | None) -> None:
        self.snapshot = snapshot
        """The files as they were last kept."""
        self.fault: str | None = None
        """Why the latest could not be."""
        self._branches = branches
        self._loan: Loan | None = None
        self._has_room = False
        self._is_kept = True

    async def use(self, work: Callable[[Path], Awaitable[Any]]) -> Any:
        """Do some work in the copy. If it overruns, what it wrote is lost."""
        assert self.snapshot
        if not self._has_room:
            self._has_room = await self._branches._copies.acquire()
        self._loan = self._loan or await in_thread(self._branches.store.lend, self.snapshot)
        try:
            return await work(self._loan.path)
        except OverrunError:
            await self._give_back(reuse=False)  # It may still be running there.
            raise
        finally:
            self._is_kept = False  # It may have gone on after it was kept.

    async def keep(self, written: Collection[str] | None = None) -> None:
        """Make a snapshot of the copy as it is now. `written` has all the paths that may have changed, if known."""
        if self._loan and (written is None or written):
            try:
                self.snapshot = await in_thread(self._loan.keep, written)
            except WorkdirError as error:
                self.fault = str(error)
        self._is_kept = True

    async def move_to(self, snapshot: str | None, fault: str | None) -> None:
        """Straight after `keep`, set the branch to other files. Its copy stays where it is."""
        if self._loan and snapshot:
            await in_thread(self._loan.reset, snapshot)
        self.snapshot, self.fault = snapshot, fault

    def hide_path(self, text: str) -> str:
        """Without the copy's own path, which differs from run to run and so would spoil the keys of stored replies."""
        return text.replace(f"{self._loan.path}{os.sep}", "").replace(str(self._loan.path), ".") if self._loan else text

    def edit(self, thought: Thought) -> Thought:
        """The thought, with the branch's files."""
        if self.snapshot is None:
            return thought
        return Edit(thought.content, thought.is_final, thought.reason, thought.tool_calls, self.snapshot, self.fault)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *error: object) -> None:
        try:
            await self._give_back(reuse=kind is None and self.fault is None)
        finally:
            if self._has_room:
                self._branches._copies.release()

    async def _give_back(self, reuse: bool) -> None:
        loan, self._loan = self._loan, None
        if loan:
            await in_thread(loan.release, reuse, self._is_kept)


def takes_workdir(function: Callable[..., Any]) -> bool:
    """Whether it has a parameter of that name, which no partial has bound."""
    try:
        return "workdir" in inspect.signature(function).parameters.keys() - getattr(function, "keywords", ())
    except (TypeError, ValueError):  # Some built-in functions have no signature.
        return False


def _bounded(changes: Changes) -> str | None:
    return cut_in_the_middle(changes.diff, MAX_DIFF_CHARS) or None
