"""Seeded searches of every kind that release 1.0.0 could run. This file runs under that release too."""

import asyncio
import json
import random
import sys
from pathlib import Path

from pydantic import BaseModel

from swarms_tot import Budget, Example, Rating, Thought, Verdict
from swarms_tot.engine import Search, Settings, max_calls
from swarms_tot.models import FunctionCall
from swarms_tot.testing import ScriptedModel, paths_in

SEEDS = range(150)
ALGORITHMS = ["bfs", "dfs", "best_first", "astar", "mcts"]
NODE_FIELDS = ["id", "content", "status", "reason", "score", "asks", "merged_into", "answer", "is_final", "path_cost"]


class Code(BaseModel):
    """The code of the lock."""

    keys: str


def look(at: str = "it") -> str:
    """Look at the lock."""
    return f"{at} is made of brass"


def settings_for(seed):
    choose = random.Random(seed)
    depth = choose.randint(1, 4)
    code = "".join(choose.choices("abc", k=depth))

    def chance(*about):
        return random.Random(repr((seed, about))).random()

    def propose(steps):
        keys = sorted("abcd", key=lambda key: chance("order", key, *steps))
        return [Thought(key, chance("final", key, *steps) < 0.1) for key in keys]

    def rate(steps):
        score = 0.4 * code.startswith("".join(steps)) + 0.6 * chance("rate", *steps)
        return Rating(score, "So it\nseems. " * 30, dead_end=score < 0.05)

    def verify(task, steps):
        if "".join(steps) == code:
            return Verdict.solved()
        if chance("valid", *steps) < 0.2:
            return Verdict.invalid("It\n  jams. " * length)
        return Verdict.valid(state=sorted(steps) if seed % 2 else None)

    def respond(request):
        is_first_ask = request.role == "generator" and paths_in(request) == [()] and not request.sample
        if is_first_ask and len(request.functions) > 1 and "brass" not in request.prompt:
            return FunctionCall("look", "{}")
        return {"keys": "".join(*paths_in(request)[:1] or [()])} if request.functions[0].name == "Code" else None

    length = choose.choice([1, 40])
    settings = {
        "model": ScriptedModel(propose=propose, rate=rate, answer=lambda steps: "".join(steps) or "a", respond=respond),
        "search_algorithm": ALGORITHMS[seed % 5],
        "max_depth": depth,
        "breadth": choose.choice([1, 2, 5]),
        "num_thoughts": choose.randint(1, 4),
        "generation_strategy": choose.choice(["propose", "sample"]),
        "evaluation_strategy": choose.choice(["value", "value", "vote", "batch"]),
        "n_evaluate_samples": choose.choice([1, 1, 2]),
        "value_threshold": choose.choice([0.3, 0.5, 0.8]),
    }
    sometimes = {
        "verifier": verify,
        "check_answer": lambda task, answer: code in answer or Verdict.invalid(f"Not {answer}."),
        "budget": Budget(calls=choose.randint(0, 30)),
        "max_expansions": choose.randint(1, 12),
        "escalate": True,
        "num_solutions": 2,
        "good_enough": 0.8,
        "prune_repeats": True,
        "stages": choose.choice(["auto", ["Turn"] * depth]),
        "step_cost": lambda task, steps: chance("cost", *steps),
        "examples": [Example("Ring.", ["ding", "dong"]), Example("Ring.", ["dang"], 0.1)],
        "answer_schema": Code,
        "system_prompt": choose.choice(["Be a locksmith.", None]),
        "thought_description": "One key.",
        "evaluation_criteria": "Listen.",
        "temperature": 0.4,
        "agent_kwargs": {"rules": "No drills."},
    }
    settings |= {name: value for name, value in sometimes.items() if choose.random() < 0.3}
    role = choose.randrange(8)
    if role == 0:
        settings["generator"] = lambda task, steps: propose(steps)
    elif role == 1:
        settings["evaluator"] = lambda task, steps: rate(steps)
    elif role == 2 and "verifier" in settings and "good_enough" not in settings:
        settings["evaluation_strategy"] = "none"
    elif role in (3, 4) and settings["evaluation_strategy"] != "vote":
        settings["rubric"] = {"smooth": 2, "is it quiet?": 1}
    elif role == 5:
        settings["tools"] = [look]
    return settings


def run(seed, checkpoint=None, **more):
    settings = settings_for(seed) | more
    images = [b"\x89PNG of a lock"] if seed % 7 == 0 else None
    result = asyncio.run(Search(Settings(**settings), "Open it.", imgs=images, checkpoint=checkpoint).run())
    nodes = [[getattr(node, name) for name in NODE_FIELDS] for node in result.root.walk()]
    ending = [result.answer, result.solved, result.verified, result.stop_reason, result.route, result.steps]
    # A direct answer may now use the tools, which takes more calls.
    bound = None if "tools" in settings and "escalate" in settings else max_calls(Settings(**settings))
    calls, paid = result.llm_calls + result.cached_calls, len(settings["model"].requests)
    return {"nodes": nodes, "ending": ending, "calls": calls, "bound": bound, "paid": paid}


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    print(json.dumps([run(seed, folder / f"{seed}.ckpt", cache=folder / f"{seed}.cache") for seed in SEEDS]))
