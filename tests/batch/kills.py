"""Kills the batch command at random moments, under random faults, and checks it against the server's own log."""

import json
import os
import random
import subprocess
import sys
import threading
import time
from collections import Counter

from tests.support.server import DROP, KEY, Server, fail


def run_with_kills(folder, seed, tasks, kills, in_flight):
    chance, lock, billed, answered = random.Random(seed), threading.Lock(), Counter(), threading.Semaphore(0)

    def handler(seen):
        with lock:
            if chance.random() < 0.1:
                return chance.choice([fail(500), fail(503), DROP])
            billed[json.dumps(seen.body["messages"])] += 1
        answered.release()
        return None

    texts, output = [f"Task number {number}." for number in range(tasks)], folder / "out.jsonl"
    (folder / "tasks.txt").write_text("\n".join(texts))
    moments, killed = random.Random(seed), 0
    with Server(handler, record=False) as server:
        command = [sys.executable, "-m", "swarms_tot", "batch", folder / "tasks.txt", "-o", output, "-m", "gpt-4o"]
        command += ["--base-url", server.url, "--max-in-flight", str(in_flight)]
        options = {"env": {**os.environ, "OPENAI_API_KEY": KEY}, "stderr": subprocess.DEVNULL}
        for _ in range(kills):
            while answered.acquire(blocking=False):
                pass
            with subprocess.Popen(command, **options) as running:
                for _ in range(moments.randint(in_flight, 2 * tasks // kills)):
                    while not answered.acquire(timeout=0.1) and running.poll() is None:
                        pass
                time.sleep(moments.random() / 100)
                killed += running.poll() is None
                running.kill()
        # A task that the faults left unfinished takes another run.
        assert any(subprocess.run(command, check=False, **options).returncode == 0 for _ in range(3))
    assert sorted(json.loads(line)["task"] for line in output.read_text().splitlines()) == sorted(texts)
    assert sorted(os.listdir(folder)) == ["out.jsonl", "tasks.txt"]
    twice = billed.total() - len(billed)
    assert len(billed) == 3 * tasks and twice <= killed * in_flight
    return {"kills": killed, "calls needed": len(billed), "paid twice": twice, "allowed": killed * in_flight}
