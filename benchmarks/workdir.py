"""What a branch costs in a large project, beside a full copy: python -m benchmarks.workdir

Real searches run, in which each step starts from the last, changes one file, and is checked on a fresh copy.
The model is a script that replies at once, and the check only leaves a cache behind. A branch's cost is the time from
one node to the next.
"""

import argparse
import json
import os
import random
import resource
import shutil
import tempfile
import time
from contextlib import suppress
from itertools import count, pairwise, product
from pathlib import Path
from statistics import median

from swarms_tot import Verdict
from swarms_tot.engine import Search, Settings
from swarms_tot.models import FunctionCall
from swarms_tot.testing import ScriptedModel
from swarms_tot.threads import run_sync
from swarms_tot.tools import file_tools, shell

TOOLS = ("write_file", "own_tool", "run_command")


def make_project(folder: Path, files: int, rng: random.Random) -> list[str]:
    paths = [f"package_{i // 500}/part_{i // 25}/module_{i}.py" for i in range(files)]
    for path in paths:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text("".join(f"value_{n} = {rng.random()}\n" for n in range(rng.randrange(20, 400))))
    return paths


def megabytes(folder: Path) -> float:
    size = 0
    for top, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):  # Other branches are at work.
                size += os.lstat(f"{top}/{name}").st_size
    return size / 1e6


def own_tool(path: str, content: str, workdir: Path) -> str:
    """Write a file. Unlike with write_file, the search must look through the copy to see what changed."""
    (workdir / path).write_text(content)
    return f"Wrote {path}."


def cpu() -> float:
    """Seconds that this process and git have used. Unlike the clock, it does not count waiting for a busy core."""
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def run(
    project: Path, paths: list[str], tool: str, timer=time.perf_counter, on_check=lambda: None, **settings
) -> list[float]:
    """Seconds by the timer, from the start to each new node."""
    rng, began, times = random.Random(0), timer(), []

    def respond(request):
        if request.role != "generator" or "Wrote " in request.prompt:
            return None
        if tool == "run_command":
            return FunctionCall(
                tool, {"command": f"echo 'value = {rng.random()}' > {rng.choice(paths)}; echo Wrote it."}
            )
        return FunctionCall(tool, json.dumps({"path": rng.choice(paths), "content": f"value = {rng.random()}\n"}))

    def verifier(task, steps, workdir):
        (workdir / ".pytest_cache").mkdir()
        on_check()
        return Verdict.valid()

    def listen(event):
        if event.type == "node_added":
            times.append(timer() - began)

    model, tools = ScriptedModel(respond=respond), [*file_tools(), own_tool, shell()]
    settings |= {
        "workdir": project,
        "model": model,
        "tools": tools,
        "verifier": verifier,
        "evaluation_strategy": "none",
    }
    run_sync(Search(Settings(**settings), "Change a file.", listeners=[listen]).run())
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=5_000)
    parser.add_argument("--rounds", type=int, default=5, help="each has one full copy, and 15 branches for each tool")
    parser.add_argument("--cpu", action="store_true", help="count CPU time, for a machine that is shared")
    parser.add_argument("--nodes", type=int, nargs="*", default=[20, 100], help="the searches whose disk is measured")
    args = parser.parse_args()
    timer = cpu if args.cpu else time.perf_counter
    with tempfile.TemporaryDirectory() as temporary:
        project, control, private = (Path(temporary, name) for name in ("project", "control", "private"))
        paths = make_project(project, args.files, random.Random(0))
        private.mkdir()
        tempfile.tempdir = str(private)
        rows = {name: [] for name in ("Full copy", *(f"Branch, by {tool}" for tool in TOOLS), "Start and first branch")}
        for _ in range(args.rounds):
            began = timer()
            shutil.copytree(project, control)
            rows["Full copy"].append(timer() - began)
            shutil.rmtree(control)
            for tool in TOOLS:
                times = run(project, paths, tool, timer, num_thoughts=1, max_depth=16)
                rows[f"Branch, by {tool}"] += [later - earlier for earlier, later in pairwise(times)]
                rows["Start and first branch"].append(times[0])
        print(
            f"{args.files:,} files, {megabytes(project):.0f} MB\n\n| Step | Median ms | Of a full copy |\n|---|---|---|"
        )
        for name, seconds in rows.items():
            print(f"| {name} | {median(seconds) * 1000:.0f} | {median(seconds) / median(rows['Full copy']):.1%} |")

        print("\n| max_workers | Nodes | MB on disk at the end |\n|---|---|---|")
        for workers, nodes in product((1, 4), args.nodes):
            checks, sizes = count(1), []

            def measure(checks=checks, sizes=sizes, nodes=nodes):
                if next(checks) == nodes:
                    sizes.append(megabytes(private))

            run(project, paths, "write_file", timer, measure, num_thoughts=nodes, max_depth=1, max_workers=workers)
            print(f"| {workers} | {nodes} | {sizes[0]:.0f} |")


if __name__ == "__main__":
    main()
