"""Time and memory of a search by rules alone, as it grows: python -m benchmarks.speed

The rules do next to nothing, so what is measured is the engine. Each search runs in a process of its own.
"""

import argparse
import time
import zlib
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from statistics import median

import psutil

from swarms_tot import Steps, Verdict
from swarms_tot.engine import Search, Settings
from swarms_tot.strategies import STRATEGIES
from swarms_tot.threads import run_sync

MOVES = ["a", "b", "c", "d"]


def generate(task: str, steps: Steps) -> list[str]:
    return MOVES


def verify(task: str, steps: Steps) -> Verdict:
    return Verdict.valid(state=(steps.state or "") + steps[-1])


def rate(task: str, steps: Steps) -> float:
    return zlib.crc32(steps.state.encode()) / 2**32


def measure(algorithm: str, nodes: int) -> tuple[int, float, float, float]:
    """The nodes made, seconds on the clock, seconds of CPU, and the megabytes that the process grew by."""
    settings = Settings(
        generator=generate,
        verifier=verify,
        evaluator=rate,
        search_algorithm=algorithm,
        num_thoughts=len(MOVES),
        breadth=nodes if algorithm == "bfs" else 1,
        max_depth=12,
        value_threshold=0,
        max_expansions=nodes // len(MOVES),
    )
    process = psutil.Process()
    before, began, cpu = process.memory_info().rss, time.perf_counter(), time.process_time()
    search = Search(settings, "There is no solution.")
    result = run_sync(search.run())
    seconds, cpu = time.perf_counter() - began, time.process_time() - cpu
    return sum(1 for _ in result.root.walk()), seconds, cpu, (peak_bytes(process) - before) / 1e6


def peak_bytes(process: psutil.Process) -> int:
    if psutil.WINDOWS:
        return process.memory_info().peak_wset
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if psutil.MACOS else 1024)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--runs", type=int, default=3, help="the median of this many is shown")
    args = parser.parse_args()
    print("| Algorithm | Nodes | Seconds | CPU seconds | CPU µs per node | Peak MB |\n|---|---|---|---|---|---|")
    with ProcessPoolExecutor(1, mp_context=get_context("spawn"), max_tasks_per_child=1) as pool:
        for algorithm in (name for name, kind in STRATEGIES.items() if not kind.whole_answers):
            for size in args.nodes:
                runs = [pool.submit(measure, algorithm, size).result() for _ in range(args.runs)]
                nodes, seconds, cpu, megabytes = map(median, zip(*runs, strict=True))
                cells = f"{nodes:,.0f} | {seconds:.2f} | {cpu:.2f} | {cpu / nodes * 1e6:.0f} | {megabytes:.0f}"
                print(f"| {algorithm} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
