"""The labelled paths that a critic learns from, and the tasks that are held out to judge it."""

from collections import Counter
from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from swarms_tot.errors import SettingsError
from swarms_tot.learn.critic.features import hashed, task_words
from swarms_tot.learn.labels import Label, label_tree
from swarms_tot.learn.results import Results, each_result
from swarms_tot.tree import Steps, ThoughtNode

MIN_TASKS = 10
MAX_EXAMPLES = 100_000
"""Of more, a random sample is kept, which bounds time and memory."""
HELD_OUT = 0.2


class LabelledPath(NamedTuple):
    task: str
    steps: Steps
    label: Label


def collect(results: Results, random: Random) -> list[LabelledPath]:
    examples: list[LabelledPath] = []
    met = 0
    for result in each_result(results):
        labels = {node: label for node, label in label_tree(result).items() if _can_be_rated(node)}
        for node, label in labels.items():
            met += 1
            place = len(examples) if met <= MAX_EXAMPLES else random.randrange(met)
            if place < MAX_EXAMPLES:
                examples[place : place + 1] = [LabelledPath(result.task, _path(node), label)]
    # Where no last step was left for a rating to tell apart, the winning ones would only flatter the report.
    if not any(each.steps.is_final and not each.label.good for each in examples):
        return [each for each in examples if not each.steps.is_final] or examples
    return examples


def hold_out(examples: Sequence[LabelledPath], random: Random) -> set[str]:
    """Some tasks, chosen so that both they and the rest have good steps and bad ones."""
    good = {each.task for each in examples if each.label.good}
    bad = {each.task for each in examples if not each.label.good}
    if not examples or len(good | bad) < MIN_TASKS:
        raise SettingsError(
            f"Too little data: a critic needs searches of {MIN_TASKS} or more different tasks with steps whose fate "
            f"is known, and these have {len(good | bad)}. Search more tasks; some hundreds are better."
        )
    if len(good) < 2:
        raise SettingsError(
            f"{'Only one' if good else 'None'} of these tasks was solved, so there is no success to learn from. "
            "Search with a larger budget, or add easier tasks."
        )
    if len(bad) < 2:
        raise SettingsError(
            "Hardly a valid step failed in these searches, so there is nothing to tell a good one from. "
            "Add harder tasks, or search on with a larger num_solutions."
        )
    held: set[str] = set()
    both = good & bad
    for kind in (both, good - both, bad - both) if len(both) > 1 else (good - both, bad - both):
        if kind:
            held.update(random.sample(sorted(kind), max(1, round(HELD_OUT * len(kind)))))
    return held


def boilerplate(examples: Sequence[LabelledPath]) -> frozenset[int]:
    """The words that nearly all tasks have."""
    tasks = {each.task for each in examples}
    counts = Counter(word for task in tasks for word in set(task_words(task)))
    return frozenset(hashed(word) for word, count in counts.items() if count >= 0.9 * len(tasks))


def _can_be_rated(node: ThoughtNode) -> bool:
    """A step that the verifier rules out never reaches an evaluator."""
    return not node.pruned or node.score is not None or node.answer is not None


def _path(node: ThoughtNode) -> Steps:
    """Without `tried`, which is empty when a node is rated and would give its outcome away."""
    path = node.path
    return Steps(path, path.state, (), path.is_final)
