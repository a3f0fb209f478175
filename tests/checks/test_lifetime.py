"""No process of a check outlives it."""

import asyncio
import os
import signal
import subprocess
import sys
import time
import uuid
from pathlib import Path

import psutil
import pytest

from swarms_tot import Sandbox, checks


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Sleeper:
    """A command that starts a child, which ignores a polite request to stop. Its name is this test's alone."""

    def __init__(self, folder, sandbox):
        self.name, self.mark, self.sandbox = f"sleeper-{uuid.uuid4().hex}", folder / "begun", sandbox
        self.folder = str(folder)
        child = f"setsid sh -c ': > {self.mark}; sleep 90; :' {self.name}"
        self.line = f"trap '' TERM INT; {child} & until [ -e {self.mark} ]; do sleep 0.01; done; echo begun"

    def check(self, then=":", **options):
        return checks.command(f"{self.line}; {then}", sandbox=self.sandbox and Sandbox(write=self.folder), **options)

    def started(self):
        return self.mark.exists()

    def ended(self):
        return not any(self.name in (one.info["cmdline"] or ()) for one in psutil.process_iter(["cmdline"]))


@pytest.fixture(params=[True, False], ids=["sandbox", "none"])
def sleeper(project, tmp_path, request):
    (tmp_path / "marks").mkdir()
    sleeper = Sleeper(tmp_path / "marks", request.param)
    yield sleeper
    assert sleeper.started()
    eventually(sleeper.ended)


@pytest.mark.parametrize("then", ["wait", "yes", "exec >&- 2>&-; wait"])
def test_the_time_limit_fails_the_answer_and_kills_the_group(sleeper, time_is_up, then):
    time_is_up("begun")
    verdict = sleeper.check(then, timeout=2)("task", "")
    assert not verdict and "time limit of 2 s.\nbegun" in verdict.reason


def test_a_child_left_behind_is_killed_and_not_waited_for(sleeper):
    assert sleeper.check()("task", "").kind == "solved"
    assert sleeper.ended()


def test_the_limit_is_in_real_seconds(project):
    assert "time limit of 0.1 s" in checks.command("sleep 90", timeout=0.1)("task", "").reason


def test_a_crash_is_named(project):
    assert "Killed" in checks.command("kill -9 $$")("task", "").reason


def test_cancelling_kills_it(sleeper):
    async def main():
        assert await checks.command("grep -q yes").acall("task", "yes")
        checking = asyncio.create_task(sleeper.check("wait").acall("task", ""))
        await asyncio.to_thread(eventually, sleeper.started)
        checking.cancel()
        with pytest.raises(asyncio.CancelledError):
            await checking

    asyncio.run(main())


HOST = """
import signal, sys, threading
from swarms_tot import checks
signal.signal(signal.SIGINT, signal.default_int_handler)
check = checks.command(sys.argv[1], sandbox=sys.argv[3] == "True" and checks.Sandbox(write=sys.argv[4]))
if sys.argv[2] == "None":
    threading.Thread(target=check, args=("task", ""), daemon=True).start()
    sys.stdin.read()
else:
    check("task", "")
"""


@pytest.mark.parametrize("how", [None, signal.SIGINT, signal.SIGKILL])
def test_it_ends_with_its_host(sleeper, tmp_path, how):
    words = [sys.executable, "-c", HOST, f"{sleeper.line}; wait", str(how), str(sleeper.sandbox), sleeper.folder]
    env = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[2])}
    with subprocess.Popen(words, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL, env=env) as host:
        eventually(sleeper.started)
        if how:
            host.send_signal(how)
    eventually(lambda: not any((tmp_path / "temporary").iterdir()))
