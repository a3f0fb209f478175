"""Whether the sandbox gets in the way: python -m benchmarks.sandbox "FOLDER=COMMAND" ...

Each project must be installed as its own developers would have it, and each command must print a line for each test.
The suite runs in the project's folder as typed, and then in a copy, with and without the sandbox in turn.
"""

import argparse
import os
import re
import subprocess
import time
from collections import Counter
from pathlib import Path
from statistics import median

from swarms_tot.sandbox import Sandbox, Scratch, run
from swarms_tot.workdir import Snapshots, Workdir

# As pytest -rA, TAP, cargo, vitest and a plain C runner write a test that passed.
PASSED = re.compile(r"^PASSED:? (.*)|^\s*ok \d+ (.*)|^test (.*) \.\.\. ok$|^\s*✓ (.*?)(?: \d+ms)?$", re.MULTILINE)
LIMIT = 600


def passed(output: str) -> Counter[str]:
    return Counter("".join(groups) for groups in PASSED.findall(output))


def as_typed(folder: Path, line: str) -> str:
    env = os.environ | {"PATH": f"{folder}/.venv/bin:{os.environ['PATH']}", "NO_COLOR": "1", "COLUMNS": "200"}
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.run(line, shell=True, cwd=folder, env=env, timeout=LIMIT, **options).stdout.decode()


def in_a_copy(store: Snapshots, line: str, sandbox: Sandbox | None) -> tuple[float, str]:
    with store.lend(store.base) as copy, Scratch(kept_bytes=10**7) as scratch:
        began = time.perf_counter()
        ending = run(["/bin/sh", "-c", line], copy.path, store.origin, scratch, sandbox=sandbox, timeout=LIMIT)
        return time.perf_counter() - began, ending.output.replace(str(copy.path), ".")


def row(folder: Path, line: str, rounds: int) -> list[str]:
    outside = passed(as_typed(folder, line).replace(str(folder), "."))
    if not outside:
        raise SystemExit(f"No test passes in {folder} as it is, so there is nothing to compare.")
    with Snapshots(Workdir(folder)) as store:
        suites = [[in_a_copy(store, line, sandbox) for sandbox in (None, Sandbox())] for _ in range(rounds)]
        starts = [in_a_copy(store, ":", Sandbox())[0] - in_a_copy(store, ":", None)[0] for _ in range(10)]
    inside = passed(suites[-1][1][1])
    differing = sorted((outside - inside) + (inside - outside))
    seconds = [f"{min(pair[side][0] for pair in suites):.2f}" for side in (0, 1)]
    counts = [f"{outside.total():,}", f"{inside.total():,}", ", ".join(differing[:3]) or "none"]
    return [folder.name, *counts, *seconds, f"{median(starts):.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="+", metavar="FOLDER=COMMAND")
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    print("| Project | Pass outside | Pass inside | Differ | Best without, s | Best with, s | Added to a start, s |")
    print("|---|---:|---:|---|---:|---:|---:|")
    for folder, _, line in (project.partition("=") for project in given.projects):
        print(f"| {' | '.join(row(Path(folder).resolve(), line, given.rounds))} |", flush=True)


if __name__ == "__main__":
    main()
