"""One attempt's own copy of the user's folder."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from swarms_tot.errors import WorkdirError
from swarms_tot.storage.journal import Journal
from swarms_tot.text import cut_in_the_middle, one_line
from swarms_tot.threads import in_thread
from swarms_tot.tree import Thought, ToolCall
from swarms_tot.workdir.changes import Changes
from swarms_tot.workdir.losses import loss_in
from swarms_tot.workdir.snapshots import Loan, Snapshots
from swarms_tot.workdir.workspace import Branch
from swarms_tot.workers import OverrunError

MAX_DIFF_CHARS = 20_000
MAX_PATCH_CHARS = 500_000
ADVICE = (
    "Tests may be added, but old ones must stay as they are. Do the task by changing other files. If it cannot be done "
    "so, say which file the user must free with --allow-edit, or Workdir(allow=[...])."
)


@dataclass(frozen=True, slots=True)
class Edit(Thought):
    """A step or an answer, with the files that were written for it."""

    snapshot: str | None = None
    fault: str | None = None
    """Why its files could not be kept."""


class FolderBranch(Branch):
    """A copy is borrowed only when one is first needed.

    Args:
        copies: Bounds those on disk. A copy is always taken before a worker's slot, so none can deadlock.
    """

    snapshot: str

    def __init__(self, store: Snapshots, journal: Journal, copies: asyncio.Semaphore, snapshot: str) -> None:
        self.snapshot = snapshot
        self._store, self._journal, self._copies = store, journal, copies
        self._loan: Loan | None = None
        self._has_room = False
        self._is_kept = True

    async def use(self, work: Callable[[Path], Awaitable[Any]], with_git: bool = False) -> Any:
        """If the work overruns, what it wrote is lost."""
        if not self._has_room:
            self._has_room = await self._copies.acquire()
        self._loan = self._loan or await in_thread(self._store.lend, self.snapshot, with_git)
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

    async def keep_call(self, call: ToolCall, written: Collection[str] | None, only_edits: bool) -> ToolCall:
        before = self.snapshot
        await self.keep(written)
        if not (call.failed or self.fault):
            call = await self._guarded(call, before, only_edits)
        await self.remember(self.snapshot, before)
        return call

    async def move_to(self, snapshot: str | None, fault: str | None) -> None:
        """Call it straight after `keep`. The copy stays where it is."""
        assert snapshot
        await self.recall(snapshot, self.snapshot)
        if self._loan:
            await in_thread(self._loan.reset, snapshot)
        self.snapshot, self.fault = snapshot, fault

    async def remember(self, snapshot: str, since: str) -> None:
        """Put in the checkpoint how one snapshot came from another. It is saved with the work that made it."""
        if self._journal.is_open and snapshot != since:
            await self._recorded(snapshot, since)

    async def recall(self, snapshot: str, since: str) -> None:
        """On resuming, make a snapshot again from what was remembered."""
        if snapshot not in self._store:
            changes = await self._recorded(snapshot, since)
            await in_thread(lambda: self._store.rebuild(Changes.from_dict(changes), since))

    def hide_path(self, text: str) -> str:
        """It also hides the user's secrets, which a function of theirs may have read."""
        text = self._store.origin.secrets().scrub_source(text)
        return text.replace(f"{self._loan.path}{os.sep}", "").replace(str(self._loan.path), ".") if self._loan else text

    async def diff(self) -> str | None:
        return await in_thread(lambda: bounded_diff(self._store.changes(self.snapshot).diff, self._store))

    def edit(self, thought: Thought) -> Edit:
        fault = (thought.fault if isinstance(thought, Edit) else None) or self.fault
        return Edit(thought.content, thought.is_final, thought.reason, thought.tool_calls, self.snapshot, fault)

    async def __aexit__(self, kind: type[BaseException] | None, *error: object) -> None:
        try:
            await self._give_back(reuse=kind is None and self.fault is None)
        finally:
            if self._has_room:
                self._copies.release()

    async def _guarded(self, call: ToolCall, before: str, only_edits: bool) -> ToolCall:
        """An edit is judged once it is made, since only parts of some files are protected."""
        if (after := self.snapshot) == before:
            said = "But no change is kept: the file held that already, or the project ignores it."
            return replace(call, observation=f"{call.observation} {said}") if only_edits else call
        store, typed = self._store, "\n".join(map(str, call.arguments.values()))
        if not only_edits and (  # The file tools look before they write.
            loss := await in_thread(lambda: loss_in(store.changes(after, before).files, typed, store.origin.secrets()))
        ):
            return await self._undone(call, before, f"Refused, and all that the call wrote is undone: {loss}")
        protected = store.protected
        if not (paths := await in_thread(lambda: {*protected(after)} - {*protected(before)})):
            return call
        if not only_edits:  # It may be for a moment, as with a print in a test.
            said = f"That changed what is protected in {one_line(', '.join(sorted(paths)), 500)}."
            return replace(call, observation=f"{call.observation}\n[{said} Undo it before you finish, or you fail.]")
        said = f"Refused: that changes what is protected in {', '.join(sorted(paths))}. {ADVICE}"
        return await self._undone(call, before, said)

    async def _undone(self, call: ToolCall, before: str, said: str) -> ToolCall:
        await self.move_to(before, None)
        return replace(call, observation=said, failed=True)

    async def _recorded(self, snapshot: str, since: str) -> Any:
        read = partial(in_thread, lambda: self._store.changes(snapshot, since).to_dict())
        return await self._journal.once(("files", since, snapshot), read, paid=False)

    async def _give_back(self, reuse: bool) -> None:
        loan, self._loan = self._loan, None
        if loan:
            await in_thread(loan.release, reuse, self._is_kept)


def bounded_diff(diff: str, store: Snapshots) -> str | None:
    """As a model is shown it. A line beside a change may hold a key."""
    return cut_in_the_middle(store.origin.secrets().scrub_source(diff), MAX_DIFF_CHARS) or None


def diff_and_patch(changes: Changes, store: Snapshots) -> tuple[str | None, str | None]:
    """A node's `total_diff` and `patch`. Mostly they are one text, which is then made once."""
    patch, scrub = changes.patch, store.origin.secrets().scrub_source
    is_packed = "\nGIT binary patch\n" in patch  # It then holds whole files, in which a secret would not be seen.
    files = [file.after.data.decode(errors="replace") for file in changes.files if is_packed and file.after]
    diff = bounded_diff(changes.diff if changes.prefix or is_packed else patch, store)
    if any(scrub(text) != text for text in (patch, *files)):
        return diff, ""
    return diff, patch if 0 < len(patch) <= MAX_PATCH_CHARS else None
