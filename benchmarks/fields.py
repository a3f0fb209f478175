"""Votes by field on recorded extractions, beside one call and votes on the whole answer.

python -m benchmarks.fields extractions.jsonl [--draws 3]
"""

import argparse
import asyncio
import json
import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import create_model

from swarms_tot.engine import Search, Settings
from swarms_tot.strategies import Consensus
from swarms_tot.testing import ScriptedModel

Items = frozenset[tuple[str, str]]


def items_of(answer: dict[str, Any]) -> Items:
    return frozenset((name, value) for name, values in answer.items() for value in values or ())


SEARCHES = {
    "consensus": "consensus",
    "auto": "auto",
    "consensus, whole answers": Consensus(same=lambda one, other: items_of(dict(one)) == items_of(dict(other))),
}


async def compare(rows: Sequence[Any], draws: int, seed: int) -> dict[str, Counter[str]]:
    """Each client's answers to a document are drawn from apart, with replacement. Every method reads the same draw."""
    pools = [(items_of(row["gold"]), pool) for row in rows for pool in row["samples"].values() if pool]
    names = sorted({name for _, pool in pools for answer in pool for name in answer})
    schema = create_model("Entities", **dict.fromkeys(names, (list[str] | None, None)))
    chance, totals, draw = random.Random(seed), defaultdict(Counter), []
    model = ScriptedModel(respond=lambda request: {"reasoning": "", **draw[request.sample]})
    searches = {
        name: Settings(model=model, search_algorithm=way, answer_schema=schema) for name, way in SEARCHES.items()
    }
    for gold, pool in pools * draws:
        draw[:] = chance.choices(pool, k=40)
        five = list(map(items_of, draw[:5]))
        found = {"one call": (five[0], 1, True), "5 votes, whole answers": (max(five, key=five.count), 5, True)}
        for name, settings in searches.items():
            result = await Search(settings, "A recorded document.").run()
            found[name] = items_of(dict(result.parsed)), result.llm_calls, result.solved
        model.requests.clear()
        for name, (items, calls, solved) in found.items():
            totals[name].update(hits=len(items & gold), sizes=len(items) + len(gold), calls=calls, searches=1)
            totals[name]["right" if items == gold else "wrong"] += solved
    return totals


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="a line for each document, with `gold` and each client's `samples`")
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args(arguments)
    rows = [json.loads(line) for line in options.file.read_text("utf-8-sig").split("\n") if line.strip()]
    print("| Method | F1 | Mean calls | Solved and all right, % | Solved and not, % |\n" + "| --- " * 5 + "|")
    for name, total in asyncio.run(compare(rows, options.draws, options.seed)).items():
        calls, right, wrong = (total[key] / total["searches"] for key in ("calls", "right", "wrong"))
        f1 = 200 * total["hits"] / total["sizes"]
        print(f"| {name} | {f1:.1f} | {calls:.2f} | {100 * right:.1f} | {100 * wrong:.1f} |")


if __name__ == "__main__":
    main()
