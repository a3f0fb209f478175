"""Runs a program so that neither it nor its temporary folder outlives the work."""

import asyncio
import contextlib
import math
import os
import selectors
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event
from typing import IO, Self, TypeVar

from swarms_tot.errors import SettingsError
from swarms_tot.secrets import Secrets
from swarms_tot.temporary import WatchedFolder
from swarms_tot.text import brief
from swarms_tot.threads import in_thread

T = TypeVar("T")

PREFIX = "swarms-tot-check-"
KEPT_BYTES = 64 * 1024
"""By default this much of the output's beginning is held in memory, and as much of its end."""
POLL_SECONDS = 0.02
# A sandbox hides the user's own settings, and git makes no commit without a name.
_GIT_CONFIG = "[include]\npath = /etc/gitconfig\n[user]\nname = Sandbox\nemail = sandbox@localhost\n"


@dataclass(frozen=True)
class Ending:
    """How a program ended."""

    status: int | None
    """Its exit status, minus the signal that killed it, or None if its time ran out."""
    output: str
    """Standard output and error as they were written, without the middle of a very long one."""
    secrets: Secrets = field(default_factory=Secrets, compare=False)
    """What was hidden in the output. Whatever else it wrote, such as a report, needs the same."""
    hindrance: str | None = None
    """If it seems to have failed because of the sandbox, what to tell the user, with the flag that helps."""
    is_hindered: bool = False
    """Whether that is more than a guess."""


class Scratch(WatchedFolder):
    """A temporary folder for commands that run one after another. They may read and write all of it.

    Args:
        cancelled: Setting it kills the command, and `CancelledError` is raised.
        kept_bytes: How much to keep of each end of a long output.
    """

    def __init__(self, cancelled: Event | None = None, kept_bytes: int = KEPT_BYTES) -> None:
        super().__init__(PREFIX)
        self._cancelled, self._kept_bytes = cancelled or Event(), kept_bytes
        (self.path / "tmp").mkdir()
        (self.path / "gitconfig").write_text(_GIT_CONFIG, "utf-8")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def stop_if_cancelled(self) -> None:
        if self._cancelled.is_set():
            raise CancelledError

    def spawn(
        self, words: Sequence[str], cwd: Path, env: Mapping[str, str], stdin: bytes, timeout: float, *fds: int
    ) -> Ending:
        """Run a program as it is, in a process group that ends with it. It inherits the `fds`."""
        self.stop_if_cancelled()
        with tempfile.TemporaryFile() as given:  # A pipe would block when the program does not read it.
            given.write(stdin)
            given.seek(0)
            program = subprocess.Popen(
                words,
                bufsize=0,
                stdin=given,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                cwd=cwd,
                env=env,
                start_new_session=True,
                pass_fds=fds,
            )
        with program:
            assert program.stdout
            try:
                self.watch(program.pid)
                return self._follow(program, program.stdout, time.monotonic() + timeout)
            finally:
                _kill_group(program.pid)
                self.watch(None)

    def _follow(self, program: subprocess.Popen[bytes], pipe: IO[bytes], deadline: float) -> Ending:
        kept = bytearray()
        status = None
        with selectors.PollSelector() as selector:
            selector.register(pipe, selectors.EVENT_READ)
            while time.monotonic() < deadline:
                self.stop_if_cancelled()
                if status is None and (status := program.poll()) is not None:
                    _kill_group(program.pid)  # What it left running holds the pipe open.
                ready = selector.select(POLL_SECONDS)
                if chunk := ready and pipe.read(KEPT_BYTES):
                    kept += chunk
                    del kept[self._kept_bytes : -self._kept_bytes]
                elif status is not None:
                    break
                elif ready:  # The pipe is closed, so the end is near.
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        program.wait(POLL_SECONDS)
        return Ending(status, kept.decode(errors="backslashreplace"))


async def stoppable(work: Callable[[Event], T]) -> T:
    """Do work that gives the event to its `Scratch`. Cancelling this kills the program, and waits until it is gone."""
    cancelled = Event()
    running = asyncio.ensure_future(in_thread(work, cancelled))
    try:
        return await asyncio.shield(running)
    finally:
        cancelled.set()
        await asyncio.gather(running, return_exceptions=True)


def seconds_from(timeout: float, name: str) -> float:
    """The time limit of something that runs programs, which is refused where none can be run."""
    if os.name != "posix":
        raise SettingsError(f"{name} needs Linux or macOS. On Windows, run it under WSL.")
    if not (isinstance(timeout, int | float) and 0 < timeout < math.inf):
        raise SettingsError(f"timeout must be a number of seconds above 0, not {brief(timeout)}.")
    return float(timeout)


def ending_of(ending: Ending, timeout: float) -> str:
    """What a program did, as the end of a sentence."""
    if ending.status is None:
        return f"was stopped at its time limit of {timeout:g} s"
    return f"was killed by signal {-ending.status}" if ending.status < 0 else f"exited with status {ending.status}"


def _kill_group(leader: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)
