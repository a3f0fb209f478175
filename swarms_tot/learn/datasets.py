"""Finished searches as JSON Lines, with the columns that TRL and other trainers read."""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Literal

from swarms_tot.errors import SettingsError
from swarms_tot.learn.labels import Label, label_tree
from swarms_tot.learn.results import Results, each_result
from swarms_tot.learn.saving import replacing
from swarms_tot.result import TreeOfThoughtsResult
from swarms_tot.text import whole_characters
from swarms_tot.tree import ThoughtNode

FORMAT_VERSIONS = {"stepwise": 2, "preference": 1, "completion": 1}
MIN_WEIGHT = 0.5
"""A step that was explored counts as bad when this share of what follows it is known to fail."""

Row = dict[str, Any]
Labels = Mapping[ThoughtNode, Label]

_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def export(
    results: Results,
    path: str | os.PathLike[str],
    form: Literal["stepwise", "preference", "completion"],
    *,
    code_only: bool = False,
) -> int:
    """Write training data to `path` as JSON Lines, and return the number of rows. It needs no extra.

    Rows are in [TRL's standard format](https://huggingface.co/docs/trl/dataset_formats), with further columns that say
    where each label came from:

    - `"stepwise"` (stepwise supervision) has a row for each longest path on which every step has a label: `prompt`,
      `completions` and `labels`, with a `labelled_by` and a `basis` for each step.
    - `"preference"` has a row for each winning step and failed sibling: `prompt`, `chosen` and `rejected`, with
      `chosen_by`, `rejected_by` and the rejected step's `basis`.
    - `"completion"` (prompt-completion) has a row for each solution: `prompt` and `completion`, which has one step a
      line, with `answer` and `labelled_by`.

    A `prompt` is the task and, in a preference row, any earlier steps, each ending in a newline. A whole answer is a
    path of one step, and a winning one is set against every answer that failed.

    Each row has a `format_version`: 2 for stepwise rows, and 1 for the others. A stepwise row of version 1 has the same
    columns, and no newline after its prompt.

    Args:
        results: Results, their dictionaries, or the pairs of `search_many`. They are read one at a time.
        path: The file, which is written whole or not at all.
        form: Which kind of row to write.
        code_only: Leave out every label that rests on the word of a model or a person.

    Raises:
        SettingsError: The results give no rows. Nothing is written.
    """
    if not isinstance(form, str) or form not in _FORMS:
        raise SettingsError(f"form must be one of {', '.join(_FORMS)}; got {form!r}.")
    count = 0
    with replacing(path) as file:
        for result in each_result(results):
            labels = {node: label for node, label in label_tree(result).items() if label.by == "code" or not code_only}
            for row in _FORMS[form](result, labels):
                line = json.dumps({**row, "format_version": FORMAT_VERSIONS[form]}, ensure_ascii=False)
                # Loaders refuse half of a surrogate pair, and some end a line at these separators.
                line = whole_characters(line).translate(_LINE_BREAKS)
                file.write(f"{line}\n".encode())
                count += 1
        if not count:
            raise SettingsError(
                f"These results give no {form} rows, so {path} was not written. "
                f"Give searches that {'code verified' if code_only else 'were solved'}, and in which some steps failed."
            )
    return count


def _stepwise(result: TreeOfThoughtsResult, labels: Labels) -> Iterator[Row]:
    """One row for each longest path on which every step has a label. A whole answer is a path of one step."""
    reached = {result.root: None}
    for node, label in labels.items():
        if (node.whole or node.parent in reached) and label.weight >= MIN_WEIGHT:
            reached[node] = None
    for node in reached:
        if node.whole or (node.parent and not any(child in reached for child in node.children)):
            path = [labels[step] for step in _path(node)]
            yield {
                "prompt": _lines(result.task),
                "completions": [step.content for step in _path(node)],
                "labels": [label.good for label in path],
                "labelled_by": [label.by for label in path],
                "basis": [label.basis for label in path],
            }


def _preference(result: TreeOfThoughtsResult, labels: Labels) -> Iterator[Row]:
    for chosen, won in labels.items():
        for rejected in _rivals(chosen, labels) if won.good else ():
            lost = labels.get(rejected)
            if lost and not lost.good and lost.weight >= MIN_WEIGHT:
                yield {
                    "prompt": _lines(result.task, *(step.content for step in _path(chosen)[:-1])),
                    "chosen": chosen.content,
                    "rejected": rejected.content,
                    "chosen_by": won.by,
                    "rejected_by": lost.by,
                    "basis": lost.basis,
                }


def _completion(result: TreeOfThoughtsResult, labels: Labels) -> Iterator[Row]:
    for node, label in labels.items():
        if node.status == "solved":
            yield {
                "prompt": _lines(result.task),
                "completion": "\n".join(step.content for step in _path(node)),
                "answer": node.answer or (result.answer if node is result.best_node else node.content),
                "labelled_by": label.by,
            }


def _path(node: ThoughtNode) -> list[ThoughtNode]:
    """The versions before a whole answer are no part of it."""
    return [node] if node.whole else node.lineage()


def _rivals(node: ThoughtNode, labels: Labels) -> list[ThoughtNode]:
    """What could have stood in its place: a step's siblings, or every other answer to the task, each once."""
    assert node.parent
    if not node.whole:
        return node.parent.children
    others = {other.content: other for other in labels if other.whole or other.parent is node.parent}
    return [other for text, other in others.items() if text != node.content]


def _lines(*lines: str) -> str:
    """Trainers join a prompt and what follows it with nothing between."""
    return "".join(f"{line}\n" for line in lines)


_FORMS: dict[str, Callable[[TreeOfThoughtsResult, Labels], Iterator[Row]]] = {
    "stepwise": _stepwise,
    "preference": _preference,
    "completion": _completion,
}
