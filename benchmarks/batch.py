"""Batches: throughput by the number of workers, memory by the number of tasks, and the time that help takes.

    python benchmarks/batch.py throughput
    python benchmarks/batch.py memory
    python benchmarks/batch.py tables
    python benchmarks/batch.py help
    python -m benchmarks.batch kills

No live model is called. Throughput uses a scripted one that waits before each reply, and the others use rules only.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from swarms_tot import Budget, Verdict
from swarms_tot.batch import search_many
from swarms_tot.engine import Settings
from swarms_tot.testing import ScriptedModel

LATENCY = 0.2
THREADS = 4
COMMAND = [sys.executable, "-m", "swarms_tot"]


def steps(task, path):
    return [task]


def verify(task, path):
    return Verdict.solved()


def rate(label, in_flight, **options):
    """Each search makes 5 calls, one after another, and there are 10 searches for each request allowed in flight."""
    settings = Settings(model=ScriptedModel(latency=LATENCY), num_thoughts=1, max_depth=2)
    list(search_many(settings, ["Warm up."] * 2 * in_flight, max_in_flight=in_flight, **options))
    tasks = [f"Task {number}" for number in range(10 * in_flight)]
    began = time.perf_counter()
    results = [result for _, result in search_many(settings, tasks, max_in_flight=in_flight, **options)]
    seconds = time.perf_counter() - began
    assert len(results) == len(tasks) and all(result.solved for result in results)
    busy = sum(result.llm_calls for result in results) * LATENCY / seconds / in_flight
    print(f"{label:<36} {in_flight:>3} in flight {len(tasks) / seconds:6.1f} tasks/s {busy:5.0%} of ideal", flush=True)


def throughput(counts):
    import dask
    from distributed import Client, LocalCluster

    dask.config.set({"distributed.worker.profile.enabled": False})  # It can deadlock Python 3.11.
    for count in counts:
        rate("one process", count * THREADS)
        options = {"threads_per_worker": THREADS, "host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
        options["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0"}
        with LocalCluster(n_workers=count, **options) as cluster, Client(cluster) as client:
            rate(f"Dask, {count} x {THREADS} threads", count * THREADS, executor=client)
    rate("one process", 32)
    rate("one process, with an overall budget", 32, budget=Budget(calls=10**6))


def measured(label, tasks, output, *flags):
    rules = ["--generator", f"{__file__}:steps", "--verifier", f"{__file__}:verify", "-e", "none"]
    began = time.perf_counter()
    child = subprocess.Popen([*COMMAND, "batch", tasks, "-o", output, *rules, *flags], stderr=subprocess.DEVNULL)
    _, status, used = os.wait4(child.pid, 0)
    assert status == 0
    seconds, cpu = time.perf_counter() - began, used.ru_utime + used.ru_stime
    peak = used.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(f"{label}: {peak:.0f} MiB, {seconds:.1f} s ({cpu:.1f} s of CPU)", flush=True)


def memory(counts):
    for count in counts:
        with tempfile.TemporaryDirectory() as folder:
            tasks, output = Path(folder, "tasks.txt"), Path(folder, "results.jsonl")
            with tasks.open("w") as file:
                file.writelines(f"Task {number}: {'word ' * 20}\n" for number in range(count))
            for run in ("first run", "run again"):
                measured(f"{count:>7,} tasks, {run}", tasks, output)
                with output.open("rb") as file:
                    assert sum(1 for _ in file) == count


def tables(counts):
    """The workbook's run is given the CSV's results, so it measures reading and writing alone."""
    import openpyxl

    template = ["--template", "{subject}: {body}"]
    for count in counts:
        with tempfile.TemporaryDirectory() as name:
            folder, book = Path(name), openpyxl.Workbook(write_only=True)
            sheet = book.create_sheet()
            with (folder / "in.csv").open("w") as file:
                for number in range(-1, count):
                    row = ["id", "subject", "body"] if number < 0 else [f"{number:07}", f"No. {number}", "word " * 20]
                    sheet.append(row)
                    print(*row, sep=",", file=file)
            book.save(folder / "in.xlsx")
            measured(f"{count:>7,} rows, CSV", folder / "in.csv", folder / "out.csv", *template)
            with (folder / "out.csv").open("rb") as file:
                assert sum(b",false," in line for line in file) == count
            (folder / "out.csv.jsonl").rename(folder / "out.xlsx.jsonl")
            measured(f"{count:>7,} rows, xlsx, no searches", folder / "in.xlsx", folder / "out.xlsx", *template)


def kills(seeds):
    """The command, over litellm and a loopback server that fails one request in ten."""
    from tests.batch.kills import run_with_kills

    for seed in seeds:
        with tempfile.TemporaryDirectory() as folder:
            print(f"seed {seed}: {run_with_kills(Path(folder), seed, tasks=60, kills=20, in_flight=8)}", flush=True)


def help_time():
    times = []
    for _ in range(15):
        began = time.perf_counter()
        subprocess.run([*COMMAND, "--help"], stdout=subprocess.DEVNULL, check=True)
        times.append(time.perf_counter() - began)
    print(f"--help: median {statistics.median(times):.2f} s, least {min(times):.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["throughput", "memory", "tables", "help", "kills"])
    parser.add_argument("counts", nargs="*", type=int, help="of workers or of tasks, or seeds")
    arguments = parser.parse_args()
    if arguments.what == "throughput":
        throughput(arguments.counts or [1, 2, 4])
    elif arguments.what == "memory":
        memory(arguments.counts or [1000, 10_000, 100_000])
    elif arguments.what == "tables":
        tables(arguments.counts or [10_000, 100_000])
    elif arguments.what == "kills":
        kills(arguments.counts or [1, 2, 3])
    else:
        help_time()
