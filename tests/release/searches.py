"""Seeded searches of every kind. This file runs under each release too."""

import asyncio
import io
import json
import random
import sys
from contextlib import redirect_stdout
from pathlib import Path
from unittest import mock

from pydantic import BaseModel

from swarms_tot import Budget, Example, Rating, Thought, Verdict
from swarms_tot.engine import Search, Settings
from swarms_tot.models import FunctionCall, Reply
from swarms_tot.testing import ScriptedModel, paths_in

ALGORITHMS = ["bfs", "dfs", "best_first", "astar", "mcts"]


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


def whole_answers(name, folder):
    """Those that store version 2."""
    from swarms_tot import checks, tools

    def calling(*rounds):
        def respond(request):
            if request.role == "generator" and len(request.functions) > 1:
                attempt = request.prompt.rpartition("Summary of the attempt")[2]
                return next((reply for seen, reply in rounds if seen not in attempt), None)
            return None

        return respond

    def check(task, answer):
        return answer.count("revised") > 2 or Verdict.invalid(f"Not {answer}.", score=answer.count("revised") / 3)

    if name == "project":
        (project := folder / "project").mkdir(exist_ok=True)
        (project / "lock.py").write_text("CODE = 1\n")
        (project / "test_lock.py").write_text("import lock\ndef test_code(): assert lock.CODE == 3\n")

        def respond(request):
            code = 3 if paths_in(request) else 2
            write = FunctionCall("write_file", {"path": "lock.py", "content": f"CODE = {code}\n"})
            read = Reply("First I read.", (FunctionCall("read_file", {"path": "test_lock.py"}),))
            return calling(("import lock", read), ("write_file(", write))(request)

        check = checks.command([sys.executable, "-m", "pytest", "-q"])
        settings = {"workdir": project, "tools": tools.file_tools(), "check_answer": check}
        return {"model": ScriptedModel(respond=respond), "search_algorithm": "refine", **settings}
    looking = calling(("brass", Reply("A plan.", (FunctionCall("look", {}), FunctionCall("other", {})))))
    return {"model": ScriptedModel(respond=looking)} | {
        "checked": {"search_algorithm": "refine", "check_answer": check, "tools": [look], "max_tool_rounds": 1},
        "rated": {"search_algorithm": "refine", "rubric": {"smooth": 1}, "escalate": True, "lockstep": False},
        "measured": {"search_algorithm": "refine", "maximize": lambda _, answer: len(answer), "max_expansions": 6},
        "votes": {"search_algorithm": "consensus", "answer_schema": Code, "tools": [look], "lockstep": False},
        "synthesis": {"synthesize": True, "n_evaluate_samples": "auto"},
    }[name]


def run(name, folder, checkpoint=None, **more):
    """The requests that it paid for, each by what tells it from the others."""
    settings = (settings_for(int(name)) if name.isdigit() else whole_answers(name, folder)) | more
    images = [b"\x89PNG of a lock"] if name.endswith("7") else None
    asyncio.run(Search(Settings(**settings), "Open it.", imgs=images, checkpoint=checkpoint).run())
    return [f"{one.functions[0].name} {one.sample} {paths_in(one)}" for one in settings["model"].requests]


COMMANDS = {
    "steps": "run Open. -n 1 -d 1 --checkpoint {to}/steps.kept",
    "refined": "run Open. -a refine --checkpoint {to}/refined.kept",
    "cached": "run Open. -a refine --cache {to}/cached.kept",
    "batch": "batch {folder}/tasks.txt -a refine -o {to}/batch.jsonl",
}


def command_line(name, folder, to, *more):
    """The exit code, and how many requests were paid for, under the defaults that `--workdir` brings."""
    from swarms_tot.cli import config, main

    folder.mkdir(exist_ok=True)
    model, read = whole_answers("project", folder)["model"], config.settings_from
    (folder / "project/AGENTS.md").write_text("Be brief.")
    (folder / "tasks.txt").write_text("Open it.\n")
    words = [word.format(folder=folder, to=to) for word in COMMANDS[name].split()]
    words += ["--workdir", str(folder / "project"), "--check-command", "grep -q 3 lock.py", "-q", *more]
    scripted = mock.patch.object(config, "settings_from", lambda given: read(given | {"model": model}))
    with scripted, redirect_stdout(io.TextIOWrapper(io.BytesIO())):
        return main(words), len(model.requests)


if __name__ == "__main__":
    folder, names = Path(sys.argv[1]), [str(seed) for seed in range(50)]
    names += ["checked", "rated", "measured", "votes", "synthesis", "project"] if sys.argv[2] != "1" else []
    print(json.dumps({n: run(n, folder, folder / f"{n}.ckpt", cache=folder / f"{n}.cache") for n in names}))
    for name in COMMANDS if sys.argv[2] != "1" else ():  # The batch is cut short in its first attempt.
        _, paid = command_line(name, folder / "commands", folder / "commands", *["--total-calls=3"] * (name == "batch"))
        assert paid >= 2, name
