"""Functions that worker processes can import."""

import asyncio
import os
import time

from swarms_tot.testing import ScriptedModel


def rate(steps):
    return 0.9


def as_usual(request):
    return None


def sendable(respond=as_usual):
    return ScriptedModel(rate=rate, respond=respond, price=(1.0, 2.0))


async def hang(folder, request):
    if "hang" in request.prompt:
        (folder / "began").touch()
        try:
            await asyncio.sleep(600)
        finally:
            (folder / "ended").touch()


def die_once(folder, workers, request):
    """Leaves a byte for each request. The first worker to rate a step of the task "fatal" dies."""
    with open(folder / "requests", "a") as file:
        file.write(".")
    if "fatal" in request.prompt and request.role == "evaluator" and not (folder / "died").exists():
        assert os.getpid() in workers
        (folder / "died").touch()
        os._exit(1)


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


async def eventually(condition):
    """`until`, on an event loop."""
    async with asyncio.timeout(120):
        while not condition():
            await asyncio.sleep(0.005)


async def die_late(folder, workers, request):
    """Leaves a byte for each request, and dies during the tenth."""
    with open(folder / "requests", "a") as file:
        file.write(".")
    if (folder / "requests").stat().st_size == 10:
        from distributed import get_worker

        # This follows the reports of the first nine, so they have arrived once it is heard.
        get_worker().log_event("dying", None)
        await eventually((folder / "heard").exists)
        assert os.getpid() in workers
        (folder / "died").touch()
        os._exit(1)
