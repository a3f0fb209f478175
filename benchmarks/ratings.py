"""Ratings with no second look, and with one, and no verifier: python -m benchmarks.ratings [--log LOG.json]

The models are the simulated lock and, given the paper's log, the replay of GPT-4. They answer in process.
"""

import argparse
import asyncio
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks import lock, report
from benchmarks.replay import Log, Replay
from benchmarks.report import Trial
from benchmarks.stand_in import Simulation, StandIn
from swarms_tot import Budget
from swarms_tot.engine import Search, Settings
from swarms_tot.strategies import BestFirst

CAP = 200


class Unconfirmed(BestFirst):
    confirms = False


WAYS = {
    "one rating": {"search_algorithm": Unconfirmed()},
    "default": {},
}


async def trial(simulation: Simulation, **more: Any) -> Trial:
    settings = Settings(model=StandIn(simulation, more["num_thoughts"]), budget=Budget(calls=CAP), breadth=1, **more)
    result = await Search(settings, "Find the way.").run()
    right = simulation.is_right(result.steps)
    return Trial(right, result.solved, result.llm_calls, result.seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--log", type=Path, help="the paper's GPT-4 log")
    parser.add_argument("--algorithm", default="best_first")
    parser.add_argument("--puzzles", type=int, default=100)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--noise", type=float, default=lock.NOISE, help="the spread of the lock's ratings")
    parser.add_argument("--only", default="", metavar="TEXT", help="just the rows whose name holds this")
    args = parser.parse_args()
    locks, shape = [f"lock {i}" for i in range(100)], {"num_thoughts": 4, "max_depth": lock.DEPTH}
    tasks: dict[str, tuple[Callable[..., Simulation], list[str], dict[str, int]]] = {
        "lock, fresh noise": (partial(lock.Lock, fresh=True, noise=args.noise), locks, shape),
        "lock, fixed noise": (partial(lock.Lock, noise=args.noise), locks, shape),
    }
    if args.log:
        log = Log(args.log)
        tasks["Game of 24"] = partial(Replay, log), log.puzzles, {"num_thoughts": 8, "max_depth": 3}
    rows = {}
    with asyncio.Runner() as runner:
        for task, (simulated, puzzles, shape) in tasks.items():
            for way, more in WAYS.items():
                if args.only in (name := f"{task}: {way}"):
                    settings = {"search_algorithm": args.algorithm, **shape, **more}
                    rows[name] = [
                        [runner.run(trial(simulated(puzzle, seed), **settings)) for puzzle in puzzles[: args.puzzles]]
                        for seed in range(args.seeds)
                    ]
    print(report.table(rows, timed=False))


if __name__ == "__main__":
    main()
