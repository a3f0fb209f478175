"""What `swarms-tot serve` adds to a search. The real command, with rules in place of a model.

python benchmarks/serve.py [requests]
"""

import asyncio
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

os.environ.setdefault("SWARMS_TELEMETRY_ON", "false")
sys.path.insert(0, ROOT := str(Path(__file__).parents[1]))

import aiohttp
import psutil

from swarms_tot import Verdict
from swarms_tot.engine import Search, Settings


async def steps(task, path):
    await asyncio.sleep(float(task.startswith("slow")))
    return [task]


def check(task, path):
    return Verdict.solved(answer=path[-1])


async def measure(address, process, count):
    async def ask(task):
        body = {"model": "bfs", "messages": [{"role": "user", "content": task}]}
        async with session.post(f"{address}/v1/chat/completions", json=body) as reply:
            return reply.status == 200 and (await reply.json())["choices"][0]["message"]["content"] == task

    async def timed(work):
        began = time.perf_counter()
        assert await work
        return 1000 * (time.perf_counter() - began)

    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        settings = Settings(generator=steps, verifier=check, evaluation_strategy="none")
        pairs = [(await timed(ask("a")), await timed(Search(settings, "a").run())) for _ in range(500)]
        served, direct = map(statistics.median, zip(*pairs, strict=True))
        print(f"Median: {served:.2f} ms served, {direct:.2f} ms direct, so {served - direct:.2f} ms added")

        began = time.perf_counter()
        right = Counter(await asyncio.gather(*(ask(f"slow {number}") for number in range(200))))
        print(f"200 at once, of 1 s each: {right[True]} got their own answer, in {time.perf_counter() - began:.1f} s")

        for done in range(20, count + 1, 20):
            assert all(await asyncio.gather(*(ask(f"task {done + number}") for number in range(20))))
            if done % (count // 5) == 0:
                print(f"After {done:,} more: {process.memory_info().rss / 2**20:.1f} MiB")


def main(count=10_000):
    rules = ["--generator", "benchmarks.serve:steps", "--verifier", "benchmarks.serve:check", "-e", "none"]
    line = [sys.executable, "-m", "swarms_tot", "serve", "--port", "0", *rules]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(line, cwd=folder, env=os.environ | {"PYTHONPATH": ROOT}, stdout=-1, text=True) as server,
    ):
        try:
            asyncio.run(measure(server.stdout.readline().strip(), psutil.Process(server.pid), count))
        finally:
            server.terminate()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
