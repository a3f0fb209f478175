"""What a trained critic saves: the same best-first search with the critic, with a table of states, and without.

    python -m benchmarks.critic game24 --log LOG.json --puzzles PUZZLES.csv    # on the replay of GPT-4
    python -m benchmarks.critic bill                                           # simulated; no state repeats

The training searches use no ratings, and a seed that no test uses. docs/benchmarks.md says where to get the files.
"""

import argparse
import csv
import json
import re
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, product
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Any

from benchmarks import report
from benchmarks.replay import Log, Replay
from benchmarks.stand_in import Simulation, StandIn
from swarms_tot import Budget, Steps, TreeOfThoughtsResult, Verdict
from swarms_tot.engine import Search, Settings
from swarms_tot.learn import Critic, read_results
from swarms_tot.learn.labels import label_tree
from swarms_tot.tasks import game24
from swarms_tot.threads import run_sync

CAP = 200
TRAINING_SEED = -1
THOUGHTS = 8


class Bill:
    """Which four of ten dishes make up the bill? The simulated model names dishes at random, and cannot rate."""

    ORDERED = 4

    def __init__(self, puzzle: str, seed: int) -> None:
        random = Random(puzzle)
        self._menu = sorted(random.sample(range(1000, 100_000), 10))
        self._total = sum(random.sample(self._menu, self.ORDERED))
        self._random = Random(repr((puzzle, seed)))
        self.task = f"Which four of the prices {' '.join(map(str, self._menu))} add up to {self._total}?"

    def verify(self, task: str, steps: Sequence[str]) -> Verdict:
        if self.is_right(steps):
            return Verdict.solved()
        due = self._total - sum(_prices(steps))
        if due <= 0:
            return Verdict.invalid("too much")
        return Verdict.valid({"due": due, "menu": [price for price in self._menu if price not in _prices(steps)]})

    def is_step(self, line: str) -> bool:
        return bool(_prices([line]))

    def is_final(self, path: Sequence[str]) -> bool:
        return len(path) == self.ORDERED

    def is_right(self, path: Sequence[str]) -> bool:
        return self.is_final(path) and sum(set(_prices(path)) & set(self._menu)) == self._total

    def propose(self, path: Sequence[str], tried: Sequence[str], count: int) -> list[str]:
        left = [price for price in self._menu if price not in _prices([*path, *tried])]
        return [f"order {price}" for price in self._random.sample(left, min(count, len(left)))]

    def rate(self, path: Sequence[str]) -> float:
        raise AssertionError("Nothing asks this simulation for a rating.")


def _prices(lines: Iterable[str]) -> list[int]:
    return [int(price) for line in lines for price in re.findall(r"order (\d+)", line)]


class Table:
    """The control: how often each state succeeded, by the critic's own labels. A new state gets its depth's rate."""

    calibrated = True

    def __init__(self) -> None:
        self.met: set[str] = set()
        """Every state in the training trees, with a label or not."""
        self._tallies: dict[str | int, list[float]] = defaultdict(lambda: [0.0, 0.0])

    def add(self, result: TreeOfThoughtsResult) -> None:
        self.met.update(open_states(result))
        for node, label in label_tree(result).items():
            for key in () if node.is_final or node.state is None else (node.depth, json.dumps(node.state)):
                self._tallies[key][0] += label.good * label.weight
                self._tallies[key][1] += label.weight

    def __call__(self, task: str, steps: Steps) -> float:
        wins, count = self._tallies.get(len(steps), (1, 2))
        own_wins, own_count = self._tallies.get(json.dumps(steps.state), (0, 0))
        return (own_wins + wins / count) / (own_count + 1)


def open_states(result: TreeOfThoughtsResult) -> list[str]:
    """Those that an evaluator could be asked about."""
    return [json.dumps(node.state) for node in result.root.walk() if node.state is not None and not node.is_final]


@dataclass
class Bench:
    title: str
    training: list[str]
    test: list[str]
    set_up: Callable[[str, int], tuple[Simulation, str, dict[str, Any]]]
    """For a puzzle and a seed: the simulation, the task's text and the settings."""
    model_rates: bool

    def search(self, puzzle: str, seed: int, **more: Any) -> tuple[TreeOfThoughtsResult, report.Trial]:
        simulation, task, settings = self.set_up(puzzle, seed)
        model = StandIn(simulation, THOUGHTS)
        settings |= {"search_algorithm": "best_first", "breadth": 1, "num_thoughts": THOUGHTS, **more}
        result = run_sync(Search(Settings(**settings, model=model, budget=Budget(calls=CAP)), task).run())
        right = simulation.is_right(result.steps)
        return result, report.Trial(right, result.solved, model.calls, result.seconds)


def game24_bench(log_path: Path, puzzles_path: Path) -> Bench:
    log = Log(log_path)
    with puzzles_path.open(encoding="utf-8-sig", newline="") as file:
        puzzles = [row["Puzzles"] for row in csv.DictReader(file)]
    assert puzzles[900:1000] == log.puzzles, "The list and the log do not agree on puzzles 901-1000."

    def set_up(puzzle: str, seed: int) -> tuple[Simulation, str, dict[str, Any]]:
        return Replay(log, puzzle, seed), game24.task(puzzle), {"verifier": game24.verify, "max_depth": 3}

    return Bench("game24 (replay of GPT-4)", puzzles[:900] + puzzles[1100:], log.puzzles, set_up, model_rates=True)


def bill_bench() -> Bench:
    def set_up(puzzle: str, seed: int) -> tuple[Simulation, str, dict[str, Any]]:
        bill = Bill(puzzle, seed)
        return bill, bill.task, {"verifier": bill.verify, "max_depth": Bill.ORDERED}

    training, test = [f"training {i}" for i in range(200)], [f"test {i}" for i in range(100)]
    return Bench("bill (simulation)", training, test, set_up, model_rates=False)


def search_training(bench: Bench, path: Path) -> None:
    """In a shuffled order, so that the first few are a fair sample. What the file holds already is kept."""
    puzzles = Random(0).sample(bench.training, len(bench.training))
    with path.open("a+", encoding="utf-8") as file:
        file.seek(0)
        for puzzle in puzzles[sum(1 for _ in file) :]:
            result, _ = bench.search(puzzle, TRAINING_SEED, evaluation_strategy="none")
            file.write(json.dumps(result.to_dict()) + "\n")


def train(path: Path, count: int | None) -> tuple[Critic, Table]:
    table, calls = Table(), []
    for result in islice(read_results(path), count):
        table.add(result)
        calls.append(result.llm_calls)
    began = time.process_time()
    critic = Critic.fit(islice(read_results(path), count))
    seconds = time.process_time() - began
    print(f"{len(calls):,} training searches took {sum(calls):,} calls, and the fit {seconds:.0f} s of CPU.")
    print(critic.report, flush=True)
    return critic, table


def compare(bench: Bench, critic: Critic, table: Table, seeds: int, only: list[str]) -> None:
    rows: dict[str, dict[str, Any]] = {
        "critic": {"evaluator": critic},
        "control: table of states": {"evaluator": table},
        **({"model ratings": {}} if bench.model_rates else {}),
        "control: no ratings": {"evaluation_strategy": "none"},
    }
    trials = {name: [[] for _ in range(seeds)] for name in rows if any(text in name for text in only)}
    met = []
    for name, seed, puzzle in product(trials, range(seeds), bench.test):
        result, trial = bench.search(puzzle, seed, **rows[name])
        trials[name][seed].append(trial)
        if name == "critic":
            met += [state in table.met for state in open_states(result)]
    print(f"\n{bench.title}: {len(bench.test)} puzzles, {seeds} seeds\n\n{report.table(trials, timed=False)}")
    if met:
        print(f"\n{fmean(met):.1%} of the states in the critic's test searches were met in training.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("task", choices=["game24", "bill"])
    parser.add_argument("--log", type=Path, help="the paper's GPT-4 log")
    parser.add_argument("--puzzles", type=Path, help="the paper's list of 1,362 puzzles")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--train", type=int, help="train on a random sample of this many puzzles")
    parser.add_argument("--searches", type=Path, help="keep the training searches in this file, for later runs")
    parser.add_argument("--only", action="append", metavar="TEXT", help="just the rows whose name holds this")
    args = parser.parse_args()
    if args.task == "game24" and not all(path and path.is_file() for path in (args.log, args.puzzles)):
        parser.error("game24 needs the files --log and --puzzles. docs/benchmarks.md says where to get them.")
    bench = game24_bench(args.log, args.puzzles) if args.task == "game24" else bill_bench()
    with tempfile.TemporaryDirectory() as folder:
        path = args.searches or Path(folder, "searches.jsonl")
        search_training(bench, path)
        compare(bench, *train(path, args.train), args.seeds, args.only or [""])


if __name__ == "__main__":
    main()
