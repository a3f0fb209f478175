"""Runs a program so that neither it nor its temporary folder outlives the check."""

import contextlib
import errno
import os
import selectors
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass
from pathlib import Path
from threading import Event
from typing import IO, Self

from tenacity import retry, retry_if_exception, stop_after_delay, wait_fixed

PREFIX = "swarms-tot-check-"
KEPT_BYTES = 64 * 1024
"""This much of the output's beginning is held in memory, and as much of its end."""
POLL_SECONDS = 0.02

# Its input ends when the host does, however that happens. No handler in the host could see `kill -9`.
_WATCHDOG = 'read group; read end; [ "$group" ] && kill -s KILL -- "-$group"; rm -rf "$1" || { sleep 1; rm -rf "$1"; }'


@dataclass(frozen=True)
class Ending:
    """How a program ended."""

    status: int | None
    """Its exit status, minus the signal that killed it, or None if its time ran out."""
    output: str
    """Standard output and error as they were written, without the middle of a very long one."""


class Scratch:
    """A temporary folder, and the one program that runs with it."""

    def __init__(self, cancelled: Event) -> None:
        self.cancelled = cancelled
        self._folder = tempfile.TemporaryDirectory(prefix=PREFIX, ignore_cleanup_errors=True)
        self.path = Path(self._folder.name).resolve()

    def __enter__(self) -> Self:
        self._watchdog = subprocess.Popen(
            ["/bin/sh", "-c", _WATCHDOG, "watchdog", self.path],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={"PATH": os.defpath},
            start_new_session=True,
        )
        return self

    def __exit__(self, *error: object) -> None:
        with self._watchdog:
            self._folder.cleanup()
            self._watchdog.kill()

    def stop_if_cancelled(self) -> None:
        if self.cancelled.is_set():
            raise CancelledError

    def run(self, words: Sequence[str], cwd: Path, env: Mapping[str, str], stdin: bytes, timeout: float) -> Ending:
        self.stop_if_cancelled()
        # A file, since a pipe would block when the program does not read it.
        (given := self.path / "input").write_bytes(stdin)
        with given.open("rb") as source, _start(words, cwd, env, source) as program:
            assert self._watchdog.stdin and program.stdout
            try:
                self._watchdog.stdin.write(b"%d\n" % program.pid)
                return self._follow(program, program.stdout, time.monotonic() + timeout)
            finally:
                _kill_group(program.pid)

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
                    del kept[KEPT_BYTES:-KEPT_BYTES]
                elif status is not None:
                    break
                elif ready:  # The pipe is closed, so the end is near.
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        program.wait(POLL_SECONDS)
        return Ending(status, kept.decode(errors="replace"))


# A script just written is "busy" while another thread's new process still holds it open.
@retry(
    retry=retry_if_exception(lambda error: isinstance(error, OSError) and error.errno == errno.ETXTBSY),
    wait=wait_fixed(POLL_SECONDS),
    stop=stop_after_delay(2),
    reraise=True,
)
def _start(words: Sequence[str], cwd: Path, env: Mapping[str, str], stdin: IO[bytes]) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        words,
        bufsize=0,
        stdin=stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        cwd=cwd,
        env=env,
        start_new_session=True,
    )


def _kill_group(leader: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)
