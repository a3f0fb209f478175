"""What a few slow calls cost, in and out of lockstep: python -m benchmarks.slow_calls --log LOG.json

The replay of GPT-4 answers in process. Each call takes about 0.1 s, and one in fifty takes forty times as long.
The clock is simulated, so the machine's load does not show; --real-clock waits for real.
"""

import argparse
import asyncio
import selectors
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Any

from benchmarks import lock
from benchmarks.replay import Log, Replay
from benchmarks.stand_in import Simulation, StandIn
from swarms_tot import Budget
from swarms_tot.engine import Search, Settings
from swarms_tot.models import Reply, Request
from swarms_tot.tasks import game24

SECONDS, JITTER, SLOW_SHARE, SLOWDOWN = 0.1, 0.1, 1 / 50, 40


class _Skipping(selectors.DefaultSelector):
    now = 0.0

    def select(self, timeout: float | None = None) -> Any:
        self.now += timeout or 0
        return []


class SimulatedLoop(asyncio.SelectorEventLoop):
    """Goes straight to its next timer. It can wait for nothing else, so all functions must be async."""

    def __init__(self) -> None:
        self._clock = _Skipping()
        super().__init__(self._clock)

    def time(self) -> float:
        return self._clock.now


class Delayed(StandIn):
    def __init__(self, simulation: Simulation, thoughts: int, slow_share: float, seed: object) -> None:
        super().__init__(simulation, thoughts)
        self._slow_share, self._random = slow_share, Random(repr(seed))

    async def complete(self, request: Request) -> Reply:
        seconds = SECONDS * self._random.uniform(1 - JITTER, 1 + JITTER)
        reply = await super().complete(request)
        await asyncio.sleep(seconds * SLOWDOWN if self._random.random() < self._slow_share else seconds)
        return reply


async def trial(log: Log | None, puzzle: str, seed: int, slow_share: float, verified: bool, **more: Any) -> list[float]:
    """Whether it was right, its calls with the cancelled ones, and its seconds."""
    if log:
        simulation: Any = Replay(log, puzzle, seed)
        task, check, thoughts, depth = game24.task(puzzle), game24.verify, 8, 3
    else:
        simulation = lock.Lock(puzzle, seed)
        task, check, thoughts, depth = "Open the lock.", simulation.verify, 4, lock.DEPTH

    async def verify(task: str, steps: Any) -> Any:
        return check(task, steps)

    settings = Settings(
        model=Delayed(simulation, thoughts, slow_share, (puzzle, seed)),
        verifier=verify if verified else None,
        num_thoughts=thoughts,
        max_depth=depth,
        budget=Budget(calls=200),
        **more,
    )
    clock = asyncio.get_running_loop().time
    began = clock()
    result = await Search(settings, task).run()
    return [simulation.is_right(result.steps), result.llm_calls, clock() - began]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--log", type=Path, help="the paper's GPT-4 log; without it, the simulated lock is used")
    parser.add_argument("--algorithm", default="best_first")
    parser.add_argument("--breadth", type=int, default=8)
    parser.add_argument("--puzzles", type=int, default=100)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--no-verifier", action="store_true")
    parser.add_argument("--real-clock", action="store_true")
    args = parser.parse_args()
    log = args.log and Log(args.log)
    puzzles = (log.puzzles if log else [f"lock {i}" for i in range(100)])[: args.puzzles]
    print(
        "| lockstep | Slow calls | Right, % | Mean calls | Mean seconds | Against the first row |\n" + "|---" * 6 + "|"
    )
    control = None
    for lockstep, slow_share in ((True, 0), (True, SLOW_SHARE), (False, 0), (False, SLOW_SHARE)):
        settings = {"search_algorithm": args.algorithm, "breadth": args.breadth, "lockstep": lockstep}
        with asyncio.Runner(loop_factory=None if args.real_clock else SimulatedLoop) as runner:
            trials = [
                runner.run(trial(log, puzzle, seed, slow_share, not args.no_verifier, **settings))
                for seed in range(args.seeds)
                for puzzle in puzzles
            ]
        right, calls, seconds = map(fmean, zip(*trials, strict=True))
        control = control or seconds
        cells = f"{100 * right:.1f} | {calls:.1f} | {seconds:.2f} | {seconds / control:.2f}"
        print(f"| {lockstep} | {'1 in 50' if slow_share else 'None'} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
