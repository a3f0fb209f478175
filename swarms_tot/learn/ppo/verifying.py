"""Puts steps to the user's verifier, sync or async."""

import asyncio
import inspect
import json
import threading
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from swarms_tot.errors import CallbackError
from swarms_tot.threads import in_thread, run_sync
from swarms_tot.tree import Steps, Verdict

Verifier = Callable[[str, Steps], Verdict | Awaitable[Verdict]]
Judge = Callable[[Sequence[tuple[str, Steps]]], list[Verdict]]

AT_ONCE = 16


@contextmanager
def judge_with(verifier: Verifier) -> Iterator[Judge]:
    """One event loop serves the whole training, since an async verifier's client is bound to its loop."""
    loop, done, slots = asyncio.new_event_loop(), asyncio.Event(), asyncio.Semaphore(AT_ONCE)

    def serve() -> None:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(done.wait())

    async def in_turn(task: str, steps: Steps) -> Verdict:
        async with slots:
            return await _verdict(verifier, task, steps)

    async def judge_all(paths: Sequence[tuple[str, Steps]]) -> list[Verdict]:
        jobs = [asyncio.run_coroutine_threadsafe(in_turn(*path), loop) for path in paths]
        return await asyncio.gather(*map(asyncio.wrap_future, jobs))

    threading.Thread(target=serve, name="swarms-tot", daemon=True).start()
    try:
        yield lambda paths: run_sync(judge_all(paths))
    finally:
        loop.call_soon_threadsafe(done.set)


async def _verdict(verifier: Verifier, task: str, steps: Steps) -> Verdict:
    if not steps[-1]:
        return Verdict.invalid("the step is empty")  # A search would never show it to the verifier.
    try:
        verdict = await in_thread(verifier, task, steps)
        if inspect.isawaitable(verdict):
            verdict = await verdict
    except Exception as error:
        raise CallbackError(
            f"The verifier raised {error!r} on the step {steps[-1][:200]!r}. "
            "Return Verdict.invalid(reason) for a step that it cannot read."
        ) from error
    if not isinstance(verdict, Verdict):
        raise CallbackError(f"The verifier must return a Verdict, not a {type(verdict).__name__}.")
    try:  # Through JSON now, so that a resumed run sees just what this one does.
        return replace(verdict, state=json.loads(json.dumps(verdict.state, allow_nan=False)))
    except (TypeError, ValueError) as error:
        raise CallbackError(f"The verifier's state must be a JSON value: {error}.") from error
