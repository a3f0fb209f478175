"""No process of a check outlives it."""

import asyncio
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from swarms_tot import checks


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Sleeper:
    """A command that starts a child, which ignores a polite request to stop."""

    def __init__(self, folder):
        self.file = folder / "pid"
        self.line = f"trap '' TERM INT; echo begun; sleep 90 & echo $! > {self.file}"

    def started(self):
        return self.file.exists() and self.file.read_text().endswith("\n")

    def ended(self):
        try:
            return psutil.Process(int(self.file.read_text())).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True


@pytest.fixture
def sleeper(project, tmp_path):
    sleeper = Sleeper(tmp_path)
    yield sleeper
    eventually(sleeper.ended)


@pytest.mark.parametrize("then", ["wait", "yes", "exec >&- 2>&-; wait"])
def test_the_time_limit_fails_the_answer_and_kills_the_group(sleeper, then):
    verdict = checks.command(f"{sleeper.line}; {then}", timeout=1)("task", "")
    assert not verdict and "time limit of 1 s.\nbegun" in verdict.reason


def test_a_child_left_behind_is_killed_and_not_waited_for(sleeper):
    assert checks.command(sleeper.line)("task", "").kind == "solved"


def test_a_crash_is_named(project):
    assert "Killed" in checks.command("kill -9 $$")("task", "").reason


def test_cancelling_kills_it(sleeper):
    async def main():
        assert await checks.command("grep -q yes").acall("task", "yes")
        checking = asyncio.create_task(checks.command(f"{sleeper.line}; wait").acall("task", ""))
        await asyncio.to_thread(eventually, sleeper.started)
        checking.cancel()
        with pytest.raises(asyncio.CancelledError):
            await checking

    asyncio.run(main())


HOST = """
import signal, sys, threading
from swarms_tot import checks
signal.signal(signal.SIGINT, signal.default_int_handler)
check = checks.command(sys.argv[1])
if sys.argv[2] == "None":
    threading.Thread(target=check, args=("task", ""), daemon=True).start()
    sys.stdin.read()
else:
    check("task", "")
"""


@pytest.mark.parametrize("how", [None, signal.SIGINT, signal.SIGKILL])
def test_it_ends_with_its_host(sleeper, tmp_path, how):
    words = [sys.executable, "-c", HOST, f"{sleeper.line}; wait", str(how)]
    env = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[2])}
    with subprocess.Popen(words, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL, env=env) as host:
        eventually(sleeper.started)
        if how:
            host.send_signal(how)
    eventually(lambda: not any((tmp_path / "temporary").iterdir()))
