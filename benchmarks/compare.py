"""Right answers against calls: our searches beside swarms.TreeOfThoughts and simpler baselines.

    python -m benchmarks.compare game24 --log LOG.json                  # on the replay of GPT-4
    python -m benchmarks.compare game24 --log LOG.json --model NAME     # the same puzzles, on a live model
    python -m benchmarks.compare lock                                   # a deep, simulated task

Both classes send their requests through litellm, a simulation being served on a loopback port.
docs/benchmarks.md says where to get the log.
"""

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from loguru import logger

from benchmarks import lock, report
from benchmarks.replay import Log, Replay
from benchmarks.report import Trial
from benchmarks.stand_in import StandIn
from swarms_tot import Budget
from swarms_tot.tasks import game24
from tests.support.server import Server

CAP = 200


@dataclass(frozen=True)
class Row:
    name: str
    settings: dict[str, Any] = field(default_factory=dict)
    verified: bool = False
    """Whether the search is given the task's verifier."""
    built_in: bool = False
    tries: int = 1
    """Over 1, it is run until the judge says that it is right, or the cap is reached."""
    plotted: bool = True


def ours(name: str, algorithm: str = "best_first", *, verified: bool = True, plotted: bool = True, **more: Any) -> Row:
    settings = {"search_algorithm": algorithm, "breadth": 1, "budget": Budget(calls=CAP), **more}
    return Row(name, settings, verified, plotted=plotted)


def built_in(name: str, **settings: Any) -> Row:
    return Row(f"built-in: {name}", settings, built_in=True)


def one_try(live: bool) -> dict[str, Any]:
    """One call. A simulation cannot answer in one, so there a chain of single steps stands for it."""
    if live:
        return {"budget": Budget(calls=1)}
    return {"search_algorithm": "dfs", "num_thoughts": 1, "evaluator": lambda task, steps: 1.0}


def rows(task: str, live: bool) -> list[Row]:
    wide = {"num_thoughts": 12, "breadth": 5, "n_evaluate_samples": 3, "value_threshold": 0.1}
    beams = {
        "game24": [built_in("bfs, 3 thoughts", num_thoughts=3, max_expansions=5), built_in("bfs, wide", **wide)],
        "lock": [built_in("bfs, beam 5", breadth=5, value_threshold=0.1)],
    }
    return [
        ours("best_first, verifier"),
        ours("best_first, verifier, breadth 8", breadth=8, plotted=False),
        ours("best_first, no verifier", verified=False),
        ours("mcts, verifier", "mcts"),
        ours("astar, verifier", "astar", plotted=False),
        ours("control: verifier, no ratings", evaluation_strategy="none"),
        Row("one call" if live else "one chain", one_try(live)),
        Row("best of N", one_try(live), tries=CAP),
        built_in("dfs", search_algorithm="dfs"),
        *beams[task],
    ]


@dataclass(frozen=True)
class Bench:
    task: str
    log: Path | None
    model: str | None
    base_url: str | None
    latency: float

    def puzzles(self) -> list[str]:
        return read_log(self.log).puzzles if self.task == "game24" else [f"lock {i}" for i in range(100)]

    def run(self, row_name: str, seed: int, puzzles: list[str]) -> list[Trial]:
        row = next(row for row in rows(self.task, bool(self.model)) if row.name == row_name)
        with Server(record=False) as server:
            return [self._trial(row, server, puzzle, seed) for puzzle in puzzles]

    def _trial(self, row: Row, server: Server, puzzle: str, seed: int) -> Trial:
        if self.task == "game24":
            simulation: Any = Replay(read_log(self.log), puzzle, seed)
            text, verify, settings = game24.task(puzzle), game24.verify, {"num_thoughts": 8, "max_depth": 3}
        else:
            simulation = lock.Lock(puzzle, seed)
            text, verify, settings = "Open the lock.", simulation.verify, {"num_thoughts": 4, "max_depth": lock.DEPTH}
        settings |= row.settings | ({"verifier": verify} if row.verified else {})
        stand_in = StandIn(simulation, settings["num_thoughts"], self.latency)
        server.handler = stand_in.handle
        if self.model:
            settings |= {"model_name": self.model, "agent_kwargs": {"llm_base_url": self.base_url}}
        else:
            settings |= {"model_name": "openai/stand-in", "agent_kwargs": server.agent_kwargs}
        agent = agent_class(row.built_in)(**settings)

        calls, each, began = 0, 0, time.perf_counter()
        for _ in range(row.tries):
            if calls + each > CAP:
                break
            agent.run(text)
            result = agent.last_result
            calls += result.llm_calls
            each = max(each, result.llm_calls)
            # The agent's own word is not taken: a live answer is checked, and a simulated path judged.
            right = bool(game24.check_answer(text, result.answer)) if self.model else simulation.is_right(result.steps)
            if right:
                break
        assert self.model or calls == stand_in.calls, "The agent's count of calls is not the server's."
        claims = result.solved and (row.built_in or row.settings.get("search_algorithm") != "dfs")
        return Trial(right, claims, calls, time.perf_counter() - began)


read_log: Callable[[Any], Log] = cache(Log)


def agent_class(is_built_in: bool) -> Any:
    import swarms

    import swarms_tot

    return swarms.TreeOfThoughts if is_built_in else swarms_tot.TreeOfThoughts


@contextmanager
def workers(count: int) -> Iterator[ProcessPoolExecutor]:
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(SWARMS_TELEMETRY_ON="false", LITELLM_LOCAL_MODEL_COST_MAP="True", WORKSPACE_DIR=folder)
        with ProcessPoolExecutor(count, mp_context=get_context("spawn"), initializer=_warm_up) as pool:
            yield pool


def _warm_up() -> None:
    """Imports and first connections are no part of a search's time."""
    agent_class(True)
    logger.remove()  # The built-in class warns of the unknown model at every call.
    with Server() as server:
        for is_built_in in (False, True):
            agent_class(is_built_in)(model_name="openai/stand-in", agent_kwargs=server.agent_kwargs).run("Warm up.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("task", choices=["game24", "lock"])
    parser.add_argument("--log", type=Path, help="the paper's GPT-4 log, which also lists puzzles 901-1000")
    parser.add_argument("--model", help="a litellm model to use in place of the replay; this costs money")
    parser.add_argument("--base-url")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--puzzles", type=int, default=100, help="how many, from the first")
    parser.add_argument("--latency", type=float, default=0.0, help="seconds for each simulated reply")
    parser.add_argument("--only", action="append", metavar="TEXT", help="just the rows whose name holds this")
    parser.add_argument("--processes", type=int, default=os.cpu_count())
    parser.add_argument("--table", type=Path, help="write the table here too")
    parser.add_argument("--plot", type=Path, help="write the plot here")
    args = parser.parse_args()
    if args.task == "game24" and not (args.log and args.log.is_file()):
        parser.error("game24 needs --log, the path of the paper's log. docs/benchmarks.md says where to get it.")
    if args.task == "lock" and args.model:
        parser.error("the lock is a simulation, so it takes no --model")

    bench = Bench(args.task, args.log, args.model, args.base_url, args.latency)
    chosen = [row for row in rows(args.task, bool(args.model)) if any(text in row.name for text in args.only or [""])]
    run = partial(bench.run, puzzles=bench.puzzles()[: args.puzzles])
    trials = {}
    with workers(args.processes) as pool:
        running = {row.name: [pool.submit(run, row.name, seed) for seed in range(args.seeds)] for row in chosen}
        for name, seeds in running.items():
            trials[name] = [seed.result() for seed in seeds]
            print(f"done: {name}", file=sys.stderr)

    source = f"live, {args.model}" if args.model else "replay of GPT-4" if args.task == "game24" else "simulation"
    title = f"{args.task} ({source}): {len(trials[name][0])} puzzles, {args.seeds} seeds"
    table = f"{title}\n\n{report.table(trials, timed=bool(args.latency or args.model))}"
    print(table)
    if args.table:
        args.table.write_text(table + "\n", "utf-8")
    if args.plot:
        curves = {row.name for row in chosen if not row.built_in and row.name not in ("one call", "one chain")}
        report.plot({row.name: trials[row.name] for row in chosen if row.plotted}, curves, CAP, title, args.plot)


if __name__ == "__main__":
    main()
