"""Whether noise can pass for a gain, in simulation: python -m benchmarks.noise

Real searches run in a real folder. The model is a script that makes a new edit in each attempt, and the objective is
the true cost that the files name, times seeded noise. If there is a true gain, the third attempt makes it.
"""

import argparse
import math
import random
import re
import tempfile
from itertools import count
from pathlib import Path
from statistics import median

from swarms_tot.engine import Search, Settings
from swarms_tot.models import FunctionCall
from swarms_tot.testing import ScriptedModel
from swarms_tot.threads import run_sync
from swarms_tot.tools import file_tools

NOISES = {
    "±15%": lambda value, rng, run: value,
    "±15%, drifting": lambda value, rng, run: value * (1 + 0.3 * math.cos(run / 30)),
    "±15%, 1 run in 20 twice as slow": lambda value, rng, run: value * (1 + (rng.random() < 0.05)),
    "±15%, on a clock of four ticks": lambda value, rng, run: round(value * 3.7),
}


def trial(folder: Path, noise: str, cost: float, seed: int):
    """The result, and how many runs it measured."""
    rng, runs, attempts = random.Random(f"{noise}{cost}{seed}"), count(), count(1)
    (folder / "cost.txt").write_text("1")

    def respond(request):
        if request.messages[-1]["role"] == "tool":
            return {"answer": "Done."}
        attempt = next(attempts)
        return FunctionCall("write_file", {"path": "cost.txt", "content": f"{cost if attempt >= 3 else 1} {attempt}"})

    def objective(task, answer, workdir):
        value = float((workdir / "cost.txt").read_text().split()[0]) * rng.uniform(0.85, 1.15)
        return NOISES[noise](value, rng, next(runs))

    settings = {"model": ScriptedModel(respond=respond), "tools": file_tools(), "minimize": objective}
    return run_sync(Search(Settings(workdir=folder, search_algorithm="refine", **settings), "Go.").run()), next(runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--searches", type=int, default=100)
    searches = parser.parse_args().searches
    print("| Noise | True gain | Solved | Most model calls | Median runs | Interval holds it |\n" + "|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as folder:
        for noise in NOISES:
            for cost in (1, 0.9, 0.5):
                results, runs = zip(*(trial(Path(folder), noise, cost, seed) for seed in range(searches)), strict=True)
                gains = [re.search(r"gain is (\S+)% ± (\S+)%", one.reason) for one in results if one.solved]
                held = sum(abs(float(gain[1]) - 100 * (1 - cost)) <= float(gain[2]) for gain in gains if gain)
                calls = max(one.llm_calls for one in results)
                print(
                    f"| {noise} | {1 - cost:.0%} | {len(gains)} of {searches} | {calls} | {median(runs):.0f} | {held} |"
                )


if __name__ == "__main__":
    main()
