"""Kills the batch command at random moments, under random faults, and checks it against the server's own log."""

import json
import os
import random
import subprocess
import sys
import threading
import time
from collections import Counter

from swarms_tot.storage.store import digest
from tests.support.server import DROP, KEY, Server, default_arguments, fail

CALLS_A_TASK = 21
"""Far more than are in flight, so a search that started over would pay well above what is allowed."""
FAULTS = [DROP, *(fail(status, headers={"Retry-After": 0}) for status in (429, 500, 503))]


class Provider:
    """Fails one request in ten, and logs those that it bills."""

    def __init__(self, seed):
        self.requests, self.billed = 0, Counter()
        self._chance, self._lock = random.Random(seed), threading.Lock()

    def __call__(self, seen):
        question, reply = digest(seen.body["messages"]), default_arguments(seen)
        with self._lock:
            self.requests += 1
            if self._chance.random() < 0.1:
                return self._chance.choice(FAULTS)
            self.billed[question] += 1
        if "thoughts" in reply:
            return {"thoughts": [{"content": f"Idea {question[:6]}-{n}.", "is_final": False} for n in range(3)]}
        return {**reply, "answer": question} if "answer" in reply else reply

    def paid(self):
        with self._lock:
            return self.billed.total()


def run_with_kills(folder, seed, tasks, kills, in_flight):
    texts, output = [f"Task number {number}." for number in range(tasks)], folder / "out.jsonl"
    (folder / "tasks.txt").write_text("\n".join(texts))
    provider, moments, killed = Provider(seed), random.Random(seed), 0
    share = tasks * CALLS_A_TASK // (kills + 1)
    with Server(provider, record=False) as server:
        command = [sys.executable, "-m", "swarms_tot", "batch", folder / "tasks.txt", "-o", output, "-m", "gpt-4o"]
        command += ["--base-url", server.url, "--max-in-flight", str(in_flight)]
        options = {"env": {**os.environ, "OPENAI_API_KEY": KEY}, "stderr": subprocess.DEVNULL}
        for _ in range(kills):
            moment = provider.paid() + moments.randint(share // 2, share)
            with subprocess.Popen(command, **options) as running:
                while provider.paid() < moment and running.poll() is None:
                    time.sleep(0.002)
                time.sleep(moments.random() / 100)
                killed += running.poll() is None
                running.kill()
        # A task that the faults left unfinished takes another run.
        assert any(subprocess.run(command, check=False, **options).returncode == 0 for _ in range(3))
    lines = [json.loads(line) for line in output.read_text().splitlines()]
    assert sorted(line["task"] for line in lines) == sorted(texts), "A task was lost, or written twice."
    assert all(line["answer"] in provider.billed for line in lines), "An answer is not the server's."
    assert sorted(os.listdir(folder)) == ["out.jsonl", "tasks.txt"]
    twice, allowed = provider.paid() - len(provider.billed), killed * in_flight
    assert twice <= allowed, f"{twice} calls were paid for twice, and at most {allowed} were in flight."
    assert sum(line["llm_calls"] for line in lines) >= provider.requests, "A request went uncounted."
    return {"kills": killed, "calls needed": len(provider.billed), "paid twice": twice, "allowed": allowed}
