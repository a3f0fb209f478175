"""Runs the engine without swarms, on small tasks whose right answers are known."""

import random

from swarms_tot import Verdict
from swarms_tot.engine import Search, Settings
from swarms_tot.testing import ScriptedModel
from swarms_tot.threads import run_sync

ALGORITHMS = ["bfs", "dfs", "best_first", "astar", "mcts"]
PERSISTENT = ["best_first", "astar", "mcts"]


def search(task="Open the lock.", *, checkpoint=None, messages=None, imgs=None, **settings):
    return run_sync(Search(Settings(**settings), task, checkpoint=checkpoint, messages=messages, imgs=imgs).run())


def nodes(result):
    return sorted(result.root.walk(), key=lambda node: node.id)


def find(result, *steps):
    (node,) = (node for node in result.root.walk() if node.steps == list(steps))
    return node


def timeless(result):
    return {**result.to_dict(), "seconds": None}


def asked(model, role):
    return [request for request in model.requests if request.role == role]


class Lock:
    """One code opens it. Ratings tell a right start from a wrong one, but for the noise."""

    def __init__(self, code="bca", noise=0.0, seed=0):
        self.code, self.noise, self.seed = code, noise, seed

    def propose(self, steps):
        return list("abc")

    def rate(self, steps):
        mean = 0.8 if self.code.startswith("".join(steps)) else 0.2
        return min(1, max(0, random.Random(f"{self.seed}{tuple(steps)}").gauss(mean, self.noise)))

    def answer(self, steps):
        return "".join(steps) or "No code."

    def verify(self, task, steps):
        return Verdict.solved(answer=self.code) if "".join(steps) == self.code else Verdict.valid()

    def model(self, **script):
        return ScriptedModel(**{"propose": self.propose, "rate": self.rate, "answer": self.answer, **script})
