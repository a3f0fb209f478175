"""The statistics of `evaluate` on simulated tasks whose truth is known, the size of its page, and its marking.

python -m benchmarks.evaluation [--trials 2000] [--page FOLDER] [--gsm8k test.jsonl]
"""

import argparse
import random
import re
import time
from pathlib import Path
from statistics import fmean

from swarms_tot import evaluate
from swarms_tot.batch import TaskFile
from swarms_tot.evaluation import marker_for
from swarms_tot.evaluation.statistics import choose, difference, share
from swarms_tot.testing import ScriptedModel


def simulated(chance, accuracies, tasks):
    """Whether each method is right on each task. They often share their luck, as on one model they do."""
    luck = [chance.random() for _ in range(tasks)]
    return [[(one if chance.random() < 0.7 else chance.random()) < truth for one in luck] for truth in accuracies]


def coverage(tasks, trials, seed=0):
    """How often the interval of a share holds the truth, and that of a difference."""
    chance, shares, differences = random.Random(seed), [], []
    for _ in range(trials):
        first = chance.uniform(0.1, 0.9)
        second = first + chance.uniform(-0.1, 0.1)
        one, other = simulated(chance, [first, second], tasks)
        alone, paired = share(sum(one), tasks), difference(one, other)
        shares.append(alone.low <= first <= alone.high)
        differences.append(paired.low <= first - second <= paired.high)
    return fmean(shares), fmean(differences)


def choices(accuracies, tasks, trials, seed=0):
    """Among methods that are listed cheapest first, and named by their places."""
    chance, cost = random.Random(seed), {place: place for place in range(len(accuracies))}
    return [choose(dict(enumerate(simulated(chance, accuracies, tasks))), cost) for _ in range(trials)]


def guessing(request):
    """A model that is right on sums as often as each is easy."""
    if request.role == "evaluator" or request.functions[0].name == "ProposeThoughts":
        return None
    number = int(request.prompt.partition("What is ")[2].split()[0])
    chance = random.Random(f"{number} {request.role} {request.sample}")
    right = chance.random() < 0.25 + 0.75 * random.Random(number).random()
    return {"reasoning": "Add them.", "answer": str(2 * number + (0 if right else chance.randint(1, 4)))}


def marking(path):
    """GSM8K's worked solutions are right answers in sentences, once their `####` lines and `<<sums>>` are gone."""
    rows = list(TaskFile(path).read().rows())
    worked = [re.sub(r"<<.*?>>|####.*", "", row.fields["answer"]) for row in rows]
    for name in ("same_answer", "same_text"):
        marker = marker_for(name)
        marks = list(map(marker.is_right, worked, rows, marker.expected(rows)))
        print(f"{name} marks {marks.count(True):,} of {len(rows):,} right, and cannot read {marks.count(None):,}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    parser.add_argument("--page", type=Path, help="in place of that, write the report of a scripted model here")
    parser.add_argument("--tasks", type=int, default=1000, help="for --page")
    parser.add_argument("--gsm8k", help="in place of that, mark this file's own worked solutions")
    options = parser.parse_args()
    if options.gsm8k:
        marking(options.gsm8k)
        return
    if options.page:
        rows = [{"question": f"What is {n} + {n}?", "answer": 2 * n} for n in range(options.tasks)]
        began = time.process_time()
        found = evaluate(rows, model=ScriptedModel(respond=guessing, price=(1, 4)), output=options.page)
        size = (options.page / "report.html").stat().st_size
        print(f"{found}\n\n{len(found.differing)} differ, {size / 1e6:.1f} MB, {time.process_time() - began:.0f} CPU s")
        return
    print("| Tasks | Share covered | Difference covered | Dearer of 2 equal | Of 5 | Better chosen | Or too few |")
    for tasks in (20, 100, 500):
        equal = [choices([0.7] * methods, tasks, options.trials) for methods in (2, 5)]
        unequal = choices([0.7, 0.8], tasks, options.trials)
        shares = [*coverage(tasks, options.trials), *(fmean(c.method > 0 for c in made) for made in (*equal, unequal))]
        shares.append(fmean(c.method == 0 and c.too_few_tasks for c in unequal))
        print(f"| {tasks} |", *(f"{one:.1%} |" for one in shares))


if __name__ == "__main__":
    main()
