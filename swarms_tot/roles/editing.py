"""A generator of the user's that takes `workdir`, and so writes files as well as steps."""

import inspect
from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from swarms_tot.roles.base import Ask, Proposal, Session
from swarms_tot.roles.code import Page, as_thought
from swarms_tot.threads import in_thread
from swarms_tot.tree import Thought
from swarms_tot.workdir.branch import Edit, FolderBranch

_EDITS = TypeAdapter(tuple[list[Edit], bool])
_END = object()


@dataclass
class EditingGenerator:
    """Each step has the files as they were when it was given. Between two yields, the copy is set back."""

    function: Callable[..., Any]
    count: int
    session: Session

    async def propose(self, ask: Ask) -> Proposal:
        branch = self.session.workspace.open(ask.node.snapshot)
        assert isinstance(branch, FolderBranch)
        start = branch.snapshot

        async def draw() -> Any:
            if ask.whole and not self.session.meter.admit_work():
                return None
            async with branch:
                drawn = await branch.use(partial(self.session.workers.call, "generator", self._draw, ask, branch), True)
            for edit in drawn[0]:
                await branch.remember(edit.snapshot, start)
            return _EDITS.dump_python(drawn, mode="json")

        key = ask.kind, ask.path[-1:] if ask.whole else ask.path, ask.path.feedback, ask.number, start
        entry = await self.session.journal.once(key, draw)
        edits, more = _EDITS.validate_python(entry) if entry else ([], False)
        for edit in edits:
            await branch.recall(edit.snapshot or start, start)
        return Proposal(edits, more)

    async def _draw(self, ask: Ask, branch: FolderBranch, folder: Path) -> tuple[list[Thought], bool]:
        """The first new steps, and whether there are more."""
        steps = await in_thread(partial(self.function, self.session.task.text, ask.path, workdir=folder))
        steps = await steps if inspect.isawaitable(steps) else steps
        await branch.keep()  # What it wrote before it returned a list is common to all in the list.
        common, fault = branch.snapshot, branch.fault
        page = Page(self.count, [] if ask.whole else [(step.content, step.snapshot) for step in ask.tried])
        async for step in _each([steps] if ask.whole and isinstance(steps, str | Thought) else steps):
            thought = as_thought(step)
            await branch.keep(() if isinstance(steps, list | tuple | str) else None)
            if page.is_full_after(branch.edit(thought), branch.snapshot) or ask.whole:
                break
            await branch.move_to(common, fault)
        return page.thoughts, page.more


async def _each(steps: Any) -> AsyncIterator[Any]:
    if isinstance(steps, AsyncIterable):
        async for step in steps:
            yield step
    elif isinstance(steps, Iterable) and not isinstance(steps, str):
        rest = iter(steps)
        while (step := await in_thread(next, rest, _END)) is not _END:
            yield step
    else:
        raise TypeError(f"it must return a list or another iterable of steps, not {steps!r}")
