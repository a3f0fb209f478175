"""Consensus on recorded answers, beside one call, fixed numbers of votes and its-hub's Beta stopping.

python -m benchmarks.votes FOLDER [--trials 10000] [--plot votes.png]
"""

import argparse
import asyncio
import json
import math
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from swarms_tot.checks import same_math
from swarms_tot.engine import Search, Settings
from swarms_tot.models import FunctionCall, Model, Reply, Request
from swarms_tot.strategies import Consensus
from swarms_tot.tree import Usage

CAP = 40
FIXED = {"one call": 1, "3 votes": 3, "5 votes": 5, "10 votes": 10, "20 votes": 20, "40 votes": CAP}
SEARCHES = {
    "consensus, margin 2": Consensus(margin=2),
    "consensus": Consensus(),
    "auto": "auto",
    "consensus, same_math": Consensus(same=same_math),
}
BETA = "its-hub, Beta stopping"
BANDS = {"Unanimous": 1.0, "0.75 to 1": 0.75, "0.5 to 0.75": 0.5, "Under 0.5": 0.0}
"""The least agreement in each."""

Draw = Sequence[tuple[str, int]]
"""Answers with their tokens, in the order in which every method gets them."""


class Question(NamedTuple):
    model: str
    gold: str
    answers: Draw


class Choice(NamedTuple):
    answer: str
    calls: int
    agreement: float
    solved: bool = True
    """A rival has no such flag, so it vouches for every answer."""


class Trial(NamedTuple):
    model: str
    choice: Choice
    tokens: int
    right: bool
    """As a string."""
    right_as_math: bool


def read_sets(folder: Path) -> dict[str, list[Question]]:
    """From files named analysis_SET_MODEL.jsonl. An answer that could not be extracted is never drawn."""
    sets = defaultdict(list)
    for path in sorted(folder.glob("analysis_*_*.jsonl")):
        _, name, model = path.stem.split("_", 2)
        for row in map(json.loads, filter(str.strip, path.read_text("utf-8-sig").split("\n"))):
            answers = [(str(answer), tokens) for answer, tokens in row["all_answers"] if answer is not None]
            if answers := [one for one in answers if one[0].strip() not in ("", "unextractable")]:
                sets[name].append(Question(model, str(row["gold_answer"]), answers))
    return sets


class Recording(Model):
    """Gives each sample its answer from the draw."""

    name = "recording"
    draw: Draw = ()

    async def complete(self, request: Request) -> Reply:
        answer, tokens = self.draw[request.sample]
        arguments = json.dumps({"reasoning": "", "answer": answer})
        return Reply("", (FunctionCall(request.functions[0].name, arguments),), Usage(0, tokens))


def vote(draw: Draw, calls: int) -> Choice:
    """A tie goes to the earliest answer, as it does in consensus."""
    ((answer, count),) = Counter(answer for answer, _ in draw[:calls]).most_common(1)
    return Choice(answer, calls, count / calls)


def vote_until(draw: Draw, is_enough: Callable[[int, int], bool]) -> Choice:
    """One at a time, until the two highest counts are enough."""
    counts = Counter[str]()
    for answer, _ in draw:
        counts[answer] += 1
        first, second, *_ = [count for _, count in counts.most_common(2)] + [0]
        if is_enough(first, second):
            break
    return vote(draw, counts.total())


def rivals() -> dict[str, Callable[[Draw], Choice]]:
    found = {name: partial(vote, calls=calls) for name, calls in FIXED.items()}
    if find_spec("its_hub"):
        from its_hub import BetaSelfConsistency

        # Its own loop sends the whole budget at once and cancels the rest. Here it pays only for what it reads.
        beta = BetaSelfConsistency(orchestrator=object())
        found[BETA] = partial(
            vote_until, is_enough=lambda a, b: beta.beta_stopping_probability(a, b) >= beta.confidence_threshold
        )
    return found


async def compare(questions: Sequence[Question], draws: int, seed: int) -> dict[str, list[Trial]]:
    recording, others, chance = Recording(), rivals(), random.Random(seed)
    searches = {name: Settings(model=recording, search_algorithm=strategy) for name, strategy in SEARCHES.items()}
    rows, known = defaultdict(list), {name: {} for name in searches}
    for model, gold, answers in questions:
        for _ in range(draws):
            recording.draw = draw = chance.choices(answers, k=CAP)
            choices = {name: choose(draw) for name, choose in others.items()}
            texts = tuple(answer for answer, _ in draw)
            for name, settings in searches.items():
                # A search depends only on the answers that it read, and most begin as an earlier one did.
                choice = next(filter(None, (known[name].get(texts[:calls]) for calls in range(1, CAP + 1))), None)
                if choice is None:
                    result = await Search(settings, "A recorded question.").run()
                    choice = Choice(result.answer, result.llm_calls, result.agreement, result.solved)
                choices[name] = known[name][texts[: choice.calls]] = choice
            for name, choice in choices.items():
                tokens, right = sum(tokens for _, tokens in draw[: choice.calls]), choice.answer == gold
                rows[name].append(Trial(model, choice, tokens, right, right or same_math(choice.answer, gold)))
    return rows


def means(trials: Sequence[Trial]) -> list[float]:
    """Right, right as mathematics, calls, tokens, solved and right, solved and wrong. Each model weighs the same."""
    by_model = defaultdict(list)
    for trial in trials:
        spent, solved = (trial.choice.calls, trial.tokens), 100 * trial.choice.solved
        claims = solved * trial.right, solved * (not trial.right)
        by_model[trial.model].append((100 * trial.right, 100 * trial.right_as_math, *spent, *claims))
    each = [map(fmean, zip(*values, strict=True)) for values in by_model.values()]
    return list(map(fmean, zip(*each, strict=True)))


def table(rows: dict[str, list[Trial]]) -> str:
    """The gap to 40 votes has its standard error from the draws, for these same questions."""
    lines = [["Method", "Right, %", "Against 40 votes", "Right as mathematics, %", "Mean calls", "Mean tokens"]]
    lines[0] += ["Solved and right, %", "Solved and wrong, %"]
    for name, trials in rows.items():
        right, as_math, calls, tokens, *claims = means(trials)
        differing = sum(one.right != other.right for one, other in zip(trials, rows["40 votes"], strict=True))
        gap = f"{right - means(rows['40 votes'])[0]:+.2f} ± {100 * math.sqrt(differing) / len(trials):.2f}"
        lines.append(
            [name, f"{right:.1f}", gap if differing else "0", f"{as_math:.1f}", f"{calls:.2f}", f"{tokens:,.0f}"]
        )
        lines[-1] += [f"{share:.1f}" for share in claims]
    return _markdown(lines)


def bands(trials: Sequence[Trial]) -> str:
    groups: dict[str, list[bool]] = {name: [] for name in (*BANDS, "Solved", "Unsolved")}
    for trial in trials:
        groups[next(name for name, least in BANDS.items() if trial.choice.agreement >= least)].append(trial.right)
        groups["Solved" if trial.choice.solved else "Unsolved"].append(trial.right)
    lines = [
        [name, f"{100 * len(right) / len(trials):.1f}", f"{100 * fmean(right):.1f}"]
        for name, right in groups.items()
        if right
    ]
    return _markdown([["Agreement", "Share of searches, %", "Right, %"], *lines])


def plot(sets: dict[str, dict[str, list[Trial]]], path: Path) -> None:
    from matplotlib.figure import Figure
    from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

    figure = Figure(figsize=(9, 0.6 + 3 * len(sets)), layout="constrained")
    markers = {"consensus, margin 2": "^", "consensus": "o", BETA: "s"}
    grid = figure.subplots(len(sets), 2, sharey="row", squeeze=False)
    for (title, rows), pair in zip(sets.items(), grid, strict=True):
        points = {name: means(trials) for name, trials in rows.items()}
        for axes, column, cost in zip(pair, (2, 3), ("calls", "tokens"), strict=True):
            fixed = [(points[name][column], points[name][0]) for name in FIXED]
            axes.plot(*zip(*fixed, strict=True), ".-", color="0.45", label="a fixed number of votes")
            for point, calls in zip(fixed, FIXED.values(), strict=True):
                axes.annotate(str(calls), point, (3, -11), textcoords="offset points", color="0.35", fontsize=8)
            for name in filter(points.__contains__, markers):
                axes.plot(points[name][column], points[name][0], markers[name], markersize=8, label=name)
            axes.set(title=title, xlabel=f"Mean {cost} per question", xscale="log", ymargin=0.1)
            axes.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_formatter=NullFormatter())
            axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: f"{x / 1000:g}k" if x >= 1000 else f"{x:g}"))
            axes.grid(alpha=0.3)
        pair[0].set_ylabel("Right answers, %")
    figure.legend(*grid[0][0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    figure.savefig(path, dpi=110)


def _markdown(lines: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(line)} |" for line in [lines[0], ["---"] * len(lines[0]), *lines[1:]])


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds analysis_SET_MODEL.jsonl files")
    parser.add_argument("--trials", type=int, default=10_000, help="at least this many draws for each set")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--plot", type=Path)
    options = parser.parse_args(arguments)
    if not (sets := read_sets(options.folder)):
        parser.error(f"{options.folder} has no file named analysis_SET_MODEL.jsonl with answers in it.")
    if not find_spec("its_hub"):
        print("For the row of Beta stopping: pip install its-hub")
    results = {}
    for name, questions in sets.items():
        draws = max(1, math.ceil(options.trials / len(questions)))
        results[name] = rows = asyncio.run(compare(questions, draws, options.seed))
        models = len({question.model for question in questions})
        print(f"\n{name}: {models} models, {len(questions):,} questions in all, {draws} draws of each\n")
        print(table(rows), bands(rows["consensus"]), sep="\n\n", flush=True)
    if options.plot:
        plot(results, options.plot)


if __name__ == "__main__":
    main()
