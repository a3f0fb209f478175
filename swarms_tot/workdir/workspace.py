"""Where attempts do their work. This one holds nothing, and `FolderWorkspace` holds the user's folder."""

import dis
import inspect
from collections.abc import Awaitable, Callable, Collection, Coroutine, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from swarms_tot.tree import Thought, ThoughtNode, ToolCall
from swarms_tot.workdir.changes import Changes
from swarms_tot.workers import Workers


@dataclass(frozen=True, slots=True)
class Project:
    """The user's folder before any attempt, as a writer is told of it."""

    files: Sequence[str]
    protected: Sequence[str] = ()
    only_tests: bool = False
    """Whether those globs are the check's own. No model is then shown them, but stored replies are keyed on them."""
    check: str | None = None
    failure: str | None = None
    """What the check says of it."""
    passes: bool = False
    instructions: str | None = None
    """From `AGENTS.md`."""
    measure: str | None = None
    """The command that gives the objective."""


class Branch:
    """The files of one attempt or check, as a context manager. Here there are none."""

    snapshot: str | None = None
    """The files as they were last kept."""
    fault: str | None = None
    """Why the latest could not be."""

    async def use(self, work: Callable[[Path], Awaitable[Any]], with_git: bool = False) -> Any:
        """Do some work in the branch's folder."""
        raise AssertionError("Only a workspace with a folder lends it to a function.")

    async def keep_call(self, call: ToolCall, written: Collection[str] | None, only_edits: bool) -> ToolCall:
        """Keep what a tool wrote. `written` has all the paths that it may have changed, if they are known."""
        return call

    async def move_to(self, snapshot: str | None, fault: str | None) -> None:
        """Set the branch to the files that a recorded call left."""

    def hide_path(self, text: str) -> str:
        """Without the folder's own path, which differs from run to run and so would spoil the keys of replies."""
        return text

    async def diff(self) -> str | None:
        """From the user's folder to the branch's files."""
        return None

    def edit(self, thought: Thought) -> Thought:
        """The thought, with the branch's files."""
        return thought

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *error: object) -> None:
        pass


class Workspace:
    """The files of every branch of one search, each known by its snapshot."""

    base: str | None = None
    """The snapshot that the search starts from."""

    def __init__(self, workers: Workers) -> None:
        self.workers = workers

    def lends_to(self, function: Callable[..., Any]) -> bool:
        """Whether the function is to be given a folder."""
        return False

    def check(
        self, name: str, function: Callable[..., Any], snapshot: str | None, *args: Any, timed: bool = True
    ) -> Coroutine[Any, Any, Any]:
        """Call a function of the user's that judges these files. Nothing that it writes is kept."""
        return self.workers.call(name, function, *args, timeout=self.workers.timeout if timed else None)

    async def start(self) -> None:
        """Learn what the checks say before any attempt. It raises if no attempt could pass them."""

    def alone(self) -> AbstractAsyncContextManager[None]:
        """Within this, one attempt or check at most is at work on files, so that none disturbs a measurement."""
        return nullcontext()

    def open(self, snapshot: str | None) -> Branch:
        return Branch()

    async def give_files(self, node: ThoughtNode, thought: Thought) -> str | None:
        """Put on a new node the files of its thought, or else its parent's. Gives the reason if they fail it."""
        return None

    async def project(self, with_verdict: bool) -> Project | None:
        return None

    async def changes(self, node: ThoughtNode | None) -> Changes | None:
        """All that the node has changed."""
        return None


def keyed(key: tuple[Any, ...], snapshot: str | None) -> tuple[Any, ...]:
    """The journal's key for work on these files."""
    return key if snapshot is None else (*key, snapshot)


def is_command(function: object) -> bool:
    """Whether it is from `checks.command` or `checks.measure`."""
    return hasattr(function, "for_folder")


def reads_answer(function: Callable[..., Any]) -> bool:
    """Whether a checker or an objective may go by its second argument, and so by more than the files."""
    if not inspect.isfunction(function):
        return True
    parameters = list(inspect.signature(function, follow_wrapped=False).parameters.values())
    names = {one.name for one in parameters[:2] if one is not parameters[0] or one.kind is one.VAR_POSITIONAL}
    for step in dis.get_instructions(function):
        used = step.argval if isinstance(step.argval, tuple) else [step.argval]
        wanted = {"locals", "vars", "eval", "exec"} if step.opname == "LOAD_GLOBAL" else names
        if any(isinstance(name, str) and name in wanted for name in used):
            return True
    return False


def takes_workdir(function: Callable[..., Any]) -> bool:
    """Whether it has a parameter of that name, which no partial has bound."""
    try:
        return "workdir" in inspect.signature(function).parameters.keys() - getattr(function, "keywords", ())
    except (TypeError, ValueError):  # Some built-in functions have no signature.
        return False
