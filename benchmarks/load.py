"""Many searches in one process, against a loopback server in another process.

python benchmarks/load.py [crowd] [limited] [limiters] [strays] [endurance] [cpu]
"""

import argparse
import asyncio
import gc
import math
import multiprocessing
import os
import random
import re
import statistics
import sys
import threading
import time
from collections import Counter
from contextlib import contextmanager, nullcontext
from pathlib import Path
from unittest import mock

os.environ.setdefault("SWARMS_TELEMETRY_ON", "false")
os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
sys.path.insert(0, str(Path(__file__).parents[1]))

import psutil

from tests.support.limiters import AtRandom, FixedWindow, SlidingWindow, TokenBucket
from tests.support.server import DROP, KEY, Response, Server, call, fail

NARROW = {"breadth": 1, "max_depth": 2}
FAILURES = [
    fail(500),
    fail(429),
    Response("<html>Bad Gateway</html>", 502),
    Response({"choices": []}),
    call("ProposeThoughts", '{"thoughts": [{"content": "ri', "length"),
    DROP,
]


def path_of(number):
    return [f"right {number}.1", f"right {number}.2"]


def solve(seen):
    """Each task has a path and an answer of its own, so a reply that reaches the wrong search shows."""
    number = re.search(r"maze (\d+)", seen.prompt)[1]
    steps = re.findall(r"^\d+\. (\w+ [\d.]+)$", seen.prompt, re.M)
    on_path = steps == path_of(number)[: len(steps)]
    if seen.function == "ProposeThoughts":
        ways = [f"{way} {number}.{len(steps) + 1}" for way in ("wrong", "right", "worse")]
        return {"thoughts": [{"content": way, "is_final": bool(steps)} for way in ways]}
    if seen.function == "EvaluateThought":
        return {"reasoning": "checked", "score": 0.9 if on_path else 0.1}
    return {"answer": f"exit {number}" if on_path else "lost"}


def serve(pipe, failure_rate, limiter, tells):
    chance, counts, lock = random.Random(0), Counter(), threading.Lock()
    bodies = []

    def handler(seen):
        with lock:
            failure = chance.choice(FAILURES) if chance.random() < failure_rate else None
            if limiter and (wait := limiter.wait(time.monotonic())):
                failure = fail(429, "Rate limit reached.", {"Retry-After": math.ceil(wait)} if tells else {})
            counts.update(requests=1, failed=failure is not None)
            if len(bodies) < 9:
                bodies.append(seen.body)
        return failure or solve(seen)

    with Server(handler, record=False) as server:
        pipe.send(server.url)
        while pipe.recv():
            pipe.send((counts, bodies))


@contextmanager
def served(failure_rate=0.0, limiter=None, tells=True, shape=NARROW):
    """An agent, its server's address, and a function that gives the server's counts and first requests."""
    from swarms_tot import TreeOfThoughts

    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=serve, args=(theirs, failure_rate, limiter, tells), daemon=True)
    process.start()
    url = ours.recv()
    kwargs = {"llm_base_url": url, "llm_api_key": KEY}
    agent = TreeOfThoughts(model_name="gpt-4o", agent_kwargs=kwargs, **shape)
    yield agent, url, lambda: ours.send(True) or ours.recv()
    ours.send(False)
    process.join()


def is_right(result, number):
    return (result.answer, result.steps, result.solved) == (f"exit {number}", path_of(number), True)


async def at_once(agent, searches):
    tasks = [agent.asearch(f"Leave maze {number}.") for number in range(searches)]
    return await asyncio.gather(*tasks, return_exceptions=True)


def crowd(searches=200):
    with served(failure_rate=0.1) as (agent, _, report):
        began = time.monotonic()
        results = asyncio.run(at_once(agent, searches))
        seconds, (counts, _) = time.monotonic() - began, report()
    done = {number: result for number, result in enumerate(results) if not isinstance(result, BaseException)}
    wrong = sum(not is_right(result, number) for number, result in done.items())
    crossed = sum(
        any(found != str(number) for found in re.findall(r"(?:right|wrong|worse) (\d+)", str(result.to_dict())))
        for number, result in done.items()
    )
    calls = sum(result.llm_calls for result in done.values())
    faults = sum(sum(result.faults.values()) for result in done.values())
    print(f"{searches} searches at once in {seconds:.1f} s")
    print(f"  wrong {wrong}, crossed {crossed}, lost {searches - len(done)}")
    for number, result in done.items():
        if not is_right(result, number):
            print(f"    maze {number}: solved={result.solved}, {result.faults}, {result.best_node}")
    print(f"  the server got {counts['requests']} requests and failed {counts['failed']}")
    print(f"  the results count {calls} calls and {faults} faults")
    return (len(done), wrong, crossed, calls, faults) == (searches, 0, 0, counts["requests"], counts["failed"])


def against(limiter, rate, searches, *, tells=True, shape=NARROW, paced=True):
    """Whether all searches end right with every node rated, the share refused, and the time over the ideal."""
    from swarms_tot.calls import throttle

    # The control only honours Retry-After, and backs off.
    unpaced = mock.patch.multiple(throttle.Throttle, opens_at=lambda self: self.paused_until)
    with served(shape=shape) as (agent, _, _):
        calls = agent.search("Leave maze 0.").llm_calls
    with served(0, limiter, tells, shape) as (agent, _, report), nullcontext() if paced else unpaced:
        began = time.monotonic()
        results = asyncio.run(at_once(agent, searches))
        seconds, (counts, _) = time.monotonic() - began, report()
    whole = sum(
        not isinstance(result, BaseException)
        and is_right(result, number)
        and all(node.score is not None for node in result.root.walk() if node is not result.root)
        for number, result in enumerate(results)
    )
    refused, slowness = counts["failed"] / counts["requests"], seconds / (searches * calls / rate)
    print(
        f"  {type(limiter).__name__}, {'Retry-After' if tells else 'no header'}, {'paced' if paced else 'not paced'}: "
        f"{whole} of {searches} whole, {refused:.1%} of {counts['requests']} requests refused, "
        f"{seconds:.0f} s, {slowness:.2f} times the ideal",
        flush=True,
    )
    return whole == searches, refused, slowness


def limited():
    print("200 searches against 20 requests a second")
    against(TokenBucket(20), 20, 200, paced=False)
    whole, refused, slowness = against(TokenBucket(20), 20, 200)
    print("60 searches with default settings against 5 a second")
    against(TokenBucket(5), 5, 60, shape={}, paced=False)
    return against(TokenBucket(5), 5, 60, shape={})[0] and whole and refused < 0.1 and slowness <= 1.3


def limiters():
    print("200 searches against 20 requests a second, or 600 a minute")
    runs = [against(kind(20), 20, 200) for kind in (FixedWindow, SlidingWindow)]
    runs += [against(kind(20), 20, 200, tells=False) for kind in (TokenBucket, FixedWindow, SlidingWindow)]
    runs += [against(SlidingWindow(600, 60), 10, 200, tells=tells) for tells in (True, False)]
    return all(whole for whole, _, _ in runs)


def strays():
    print("200 searches, with one request in ten refused at random; the ideal is taken as 100 requests a second")
    runs = [against(AtRandom(0.1), 100, 200, tells=tells) for tells in (True, False)]
    return all(whole for whole, _, _ in runs)


def endurance(searches=1000):
    process, wrong = psutil.Process(), 0
    print(f"{searches} searches in a row, each on an event loop of its own")
    with served() as (agent, _, _):
        for number in range(1, searches + 1):
            wrong += not is_right(agent.search(f"Leave maze {number}."), number)
            if number in (100, searches // 2, searches):
                gc.collect()
                print(
                    f"  after {number:4}: {process.memory_info().rss / 2**20:.1f} MiB, "
                    f"{len(gc.get_objects())} objects, {process.num_threads()} threads, "
                    f"{len(process.net_connections())} sockets"
                )
    return not wrong


def cpu(rounds=9, searches=20):
    """The control sends the requests of one search as bare litellm calls, one by one, on one loop."""
    import litellm

    async def bare(bodies, url):
        for body in bodies * searches:
            await litellm.acompletion(**body, base_url=url, api_key=KEY, max_retries=0)
        await asyncio.sleep(0.05)  # litellm logs each call afterwards, in the background.
        return len(bodies) * searches

    def per_call(work):
        began = time.process_time()
        calls = work()
        return (time.process_time() - began) / calls * 1000

    with served() as (agent, url, report), asyncio.Runner() as runner:
        agent.search("Leave maze 0.")
        bodies = report()[1]
        contenders = {
            "bare litellm": lambda: runner.run(bare(bodies, url)),
            "whole search": lambda: sum(agent.search(f"Leave maze {n}.").llm_calls for n in range(searches)),
        }
        timings = [[per_call(work) for work in contenders.values()] for _ in range(rounds + 1)][1:]
    print(f"CPU per call, all threads: median (range) of {rounds} alternating rounds")
    for name, times in zip(contenders, zip(*timings, strict=True), strict=True):
        print(f"  {name}: {statistics.median(times):.2f} ms ({min(times):.2f} to {max(times):.2f})")
    return statistics.median(ours - control for control, ours in timings) <= 1


def main():
    parts = {part.__name__: part for part in (crowd, limited, limiters, strays, endurance, cpu)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; all by default")
    chosen = parser.parse_args().parts or list(parts)
    if unknown := set(chosen) - set(parts):
        parser.error(f"no such part: {', '.join(unknown)}")
    failed = [name for name in chosen if not parts[name]()]
    sys.exit(f"Missed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
