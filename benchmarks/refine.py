"""A simulation: `refine`, through the real engine, beside four other ways to spend the same calls on the same writers.

python -m benchmarks.refine [--trials 200] [--kinds main|harder|other]

AB-MCTS-A runs if treequest is installed. `--live` runs one task on the embedded model instead.
"""

import argparse
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from importlib.util import find_spec
from random import Random
from statistics import fmean

from benchmarks.refine_kinds import HARDER, MAIN, OTHER, Kind, Version
from swarms_tot import Budget, Verdict
from swarms_tot.engine import Search, Settings
from swarms_tot.threads import run_sync

Method = Callable[[Kind, int], bool]
"""Whether it solves the task with this seed."""


def refine(kind: Kind, seed: int) -> bool:
    random = Random(seed)
    versions: dict[str, Version] = {}

    async def write(writer, task, steps):  # Async, so that the draws are made in the order of the asks.
        text = f"version {len(versions)}"
        versions[text] = kind.write(versions[steps[-1]] if steps else None, writer, random)
        return [text]

    async def check(task, answer):
        return versions[answer].passes or Verdict.invalid("It fails.", score=versions[answer].score)

    writers = [partial(write, writer) for writer in range(len(kind.gains))]
    settings = Settings(
        search_algorithm="refine", generator=writers, check_answer=check, budget=Budget(calls=kind.calls)
    )
    result = run_sync(Search(settings, kind.name).run())
    assert len(versions) <= kind.calls
    return versions[result.answer].passes


def loop(follow: Callable[[Version | None, Version], Version | None], kind: Kind, seed: int) -> bool:
    """`follow` gives the next version to revise, from the last such and what came of it. The writers take turns."""
    random, before = Random(seed), None
    for call in range(kind.calls):
        version = kind.write(before, call % len(kind.gains), random)
        if version.passes:
            return True
        before = follow(before, version)
    return False


def the_better(before: Version | None, version: Version) -> Version:
    return version if before is None or (version.score or 0) >= (before.score or 0) else before


def ab_mcts(kind: Kind, seed: int) -> bool:
    import numpy
    import treequest

    numpy.random.seed(seed)
    random, search = Random(seed), treequest.ABMCTSA()
    written: list[Version] = []

    def write(writer, before):
        written.append(version := kind.write(before, writer, random))
        return version, version.score or 0.0

    writers = {str(writer): partial(write, writer) for writer in range(len(kind.gains))}
    state = search.init_tree()
    for _ in range(kind.calls):
        state = search.step(state, writers, inplace=True)
        if written[-1].passes:
            return True
    return False


RIVALS: dict[str, Method] = {
    "Best of N": partial(loop, lambda before, version: None),
    "Retry loop": partial(loop, lambda before, version: version),
    "Revise the best": partial(loop, the_better),
}


def table(kinds: Sequence[Kind], rivals: Mapping[str, Method], trials: int) -> str:
    """Tasks solved, in percent. The last column is our share of the best rival's figure."""
    methods = [refine, *rivals.values()]
    rows = {kind.name: [fmean(solves(kind, seed) for seed in range(trials)) for solves in methods] for kind in kinds}
    rows["Mean"] = [fmean(column) for column in zip(*rows.values(), strict=True)]
    lines = [["Kind", "`refine`", *rivals, "Of the best rival"], ["---"] * (len(methods) + 2)]
    for name, (ours, *others) in rows.items():
        share = f"{ours / max(others):.0%}" if any(others) else "-"
        lines.append([name, *(f"{100 * rate:.0f}" for rate in (ours, *others)), share])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def live() -> None:
    from swarms_tot.models.local import DEMO_MODEL, LocalModel

    words = ["fox", "river", "lantern"]

    def check(task, answer):
        faults = [f'The word "{word}" is missing.' for word in words if word not in answer.lower()]
        faults += ["It has more than 20 words."] * (len(answer.split()) > 20)
        return not faults or Verdict.invalid(" ".join(faults), score=1 - len(faults) / 4)

    model = LocalModel(DEMO_MODEL, seed=0, max_tokens=200)
    settings = Settings(search_algorithm="refine", model=model, check_answer=check, budget=Budget(calls=16))
    task = f"Write one sentence of at most 20 words that has the words {', '.join(words)}."
    for start in (None, "A fox ran home."):
        result = run_sync(Search(settings, task, start=start).run())
        for node in sorted(result.root.walk(), key=lambda node: node.id)[1:]:
            print(f"{node.id} (from {node.parent.id}): {node.content!r} {node.reason or node.status}")
        print(f"{DEMO_MODEL}: verified {result.verified}, {result.llm_calls} calls, {result.seconds:.0f} s")


def main() -> None:
    sets = {"main": MAIN, "harder": HARDER, "other": OTHER}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=200, help="of each kind")
    parser.add_argument("--kinds", choices=sets, default="main")
    parser.add_argument("--live", action="store_true")
    options = parser.parse_args()
    if options.live:
        live()
    else:
        rivals = RIVALS | ({"AB-MCTS-A": ab_mcts} if find_spec("treequest") else {})
        print(table(sets[options.kinds], rivals, options.trials))


if __name__ == "__main__":
    main()
