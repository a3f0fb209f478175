"""What a branch costs in a large project, beside a full copy: python -m benchmarks.workdir

A branch borrows a copy at another branch's snapshot, changes one file, and captures the result. A check of that
branch borrows a copy once more, and leaves a cache in it. No model is called, and no check is run.
"""

import argparse
import os
import random
import shutil
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

from swarms_tot.workdir import Snapshots, Workdir


def make_project(folder: Path, files: int, rng: random.Random) -> list[str]:
    paths = [f"package_{i // 500}/part_{i // 25}/module_{i}.py" for i in range(files)]
    for path in paths:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text("".join(f"value_{n} = {rng.random()}\n" for n in range(rng.randrange(20, 400))))
    return paths


def megabytes(folder: Path) -> float:
    return sum(os.lstat(f"{top}/{name}").st_size for top, _, names in os.walk(folder) for name in names) / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=5_000)
    parser.add_argument("--rounds", type=int, default=5, help="each has one full copy and 15 branches")
    parser.add_argument("--workers", type=int, default=4)
    args = parser.parse_args()
    rng = random.Random(0)
    with tempfile.TemporaryDirectory() as temporary:
        project, control, private = (Path(temporary, name) for name in ("project", "control", "private"))
        paths = make_project(project, args.files, rng)
        private.mkdir()
        tempfile.tempdir = str(private)
        began = time.perf_counter()
        with Snapshots(Workdir(project)) as store:
            opening, snapshots = time.perf_counter() - began, [store.base]

            def branch(number: int) -> float:
                began = time.perf_counter()
                with store.lend(rng.choice(snapshots)) as copy:
                    (copy.path / rng.choice(paths)).write_text(f"value = {number}\n")
                    snapshots.append(copy.capture())
                return time.perf_counter() - began

            def checked_branch(number: int) -> float:
                began = time.perf_counter()
                branch(number)
                with store.lend(snapshots[-1]) as copy:
                    (copy.path / ".pytest_cache").mkdir()
                return time.perf_counter() - began

            first, copies, branches, checked = branch(0), [], [], []
            for _ in range(args.rounds):
                began = time.perf_counter()
                shutil.copytree(project, control)
                copies.append(time.perf_counter() - began)
                shutil.rmtree(control)
                branches += map(branch, range(10))
                checked += map(checked_branch, range(5))
            print(f"{args.files:,} files, {megabytes(project):.0f} MB\n\n| Step | ms | Of a full copy |\n|---|---|---|")
            rows = {"Full copy, median": median(copies), "Branch, median": median(branches)}
            rows |= {"Branch and the copy for its check, median": median(checked)}
            rows |= {"First snapshot, once": opening, "First branch of each worker": first}
            for name, seconds in rows.items():
                print(f"| {name} | {seconds * 1000:.0f} | {seconds / median(copies):.1%} |")

            print("\n| Workers | Branches so far | MB on disk |\n|---|---|---|")
            print(f"| 1 | {len(snapshots) - 1} | {megabytes(private):.0f} |")
            with ThreadPoolExecutor(args.workers) as pool:
                for count in (20, 100):
                    list(pool.map(branch, range(count)))
                    print(f"| {args.workers} | {len(snapshots) - 1} | {megabytes(private):.0f} |")


if __name__ == "__main__":
    main()
