"""The critic as its user sees it."""

import os
import zlib
from collections.abc import Sequence
from random import Random
from typing import Self

from swarms_tot.errors import SettingsError
from swarms_tot.learn.critic import saving
from swarms_tot.learn.critic.examples import boilerplate, collect, hold_out
from swarms_tot.learn.critic.features import Features, view
from swarms_tot.learn.critic.report import Report, judge
from swarms_tot.learn.results import Results
from swarms_tot.tree import Steps


class Critic:
    """An `evaluator` learned from finished searches. Make one with `fit` or `load`.

    `critic(task, steps)` is the estimated chance that the search finds a solution through this path. It calls no model,
    and never declares a dead end. On a hard task even the best first step may have a chance of 0.1, so use it with
    `best_first`, `astar` or `mcts`. With `bfs` or `dfs`, which prune below `value_threshold`, set that near 0. A critic
    fits one kind of task, generator and `max_depth`.

    It reads the words and numbers of the task, the steps and the verifier's state, how they overlap, and the state as a
    whole. Linear models learn from the words, and a random forest weighs their opinions beside the numbers. It does no
    arithmetic and understands no prose, so a state that says what remains to be done helps it most. It reads the last
    2,000 characters of a task, the first 2,000 of each step, and 200 words of a state.

    It never changes, so threads can share it, and it gives the same scores in every process. It pickles, to Dask
    workers for example, if its `features` function does.
    """

    calibrated = True
    """Tells best-first search to take the scores as chances."""

    def __init__(self, saved: saving.Saved, features: Features | None) -> None:
        self._saved, self._features = saved, features

    @classmethod
    def fit(cls, results: Results, *, features: Features | None = None, seed: int = 0) -> Self:
        """Learn from finished searches. Needs the `learn` extra.

        A fifth of the tasks are held out from a trial fit, which gives the `report`. The critic is then fitted on all.
        Of more than 100,000 labelled steps it learns from a random sample.

        The searches should have a verifier or `check_answer`. Otherwise the critic learns a model's opinion, and its
        own score then decides what counts as a solution. They should also have made mistakes, since a step that was
        never explored teaches nothing: `evaluation_strategy="none"` suits it well.

        Args:
            results: Results, their dictionaries, or the pairs of `search_many`.
            features: `features(task, steps)`, a plain function and not async, gives what else the critic should see: a
                dictionary of numbers and strings, with None for a missing value, or a list of numbers.
            seed: The same results and seed give the same critic.

        Raises:
            SettingsError: There are fewer than 10 different tasks, fewer than two with a success, or fewer than two
                with a valid step that failed.
        """
        from swarms_tot.learn.critic.training import fit

        _check(features)
        if type(seed) is not int or not 0 <= seed < 2**32:
            raise SettingsError(f"seed must be a whole number from 0 to {2**32 - 1}; got {seed!r}.")
        random = Random(seed)
        examples = collect(results, random)
        held_out = hold_out(examples, random)
        examples.sort(key=lambda each: each.task in held_out)
        cut = sum(each.task not in held_out for each in examples)
        common = boilerplate(examples[:cut])
        views = [view(each.task, each.steps, common, features) for each in examples]
        trial = fit(examples[:cut], views[:cut], common, seed)
        report = judge(examples[:cut], list(zip(examples[cut:], map(trial.score, views[cut:]), strict=True)))
        scorer = fit(examples, views, common, seed)
        return cls(saving.Saved(own_features=features is not None, report=report, scorer=scorer), features)

    @classmethod
    def load(cls, path: str | os.PathLike[str], *, features: Features | None = None) -> Self:
        """Read what `save` wrote. Needs no extra. A file holds no code, so give the same `features` again.

        Raises:
            FormatError: The file is missing, damaged, not a critic, or of a newer version.
        """
        _check(features)
        saved = saving.read(path)
        if saved.own_features and features is None:
            raise SettingsError(
                f"{path} was trained with a features function, which is not saved. "
                "Give it again, in Python: Critic.load(path, features=...)."
            )
        if features is not None and not saved.own_features:
            raise SettingsError(f"{path} was trained without features. Leave them out, or train it again with them.")
        return cls(saved, features)

    @property
    def report(self) -> Report:
        """Its ranking and calibration on held-out tasks. Print it."""
        return self._saved.report

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one JSON file, whole or not at all.

        It is an object with `kind`, `format_version` (1), a `sha256` of its values, and the `critic`: its report,
        weights and trees. Words are stored as 32-bit hashes, so the file quotes no task. That is not encryption: a
        guessed word can be looked up in it.
        """
        saving.write(path, self._saved)

    def __call__(self, task: str, steps: Sequence[str]) -> float:
        scorer = self._saved.scorer
        path = steps if isinstance(steps, Steps) else Steps(steps)
        return scorer.score(view(task, path, scorer.boilerplate, self._features))

    def __repr__(self) -> str:
        # A batch tells one critic from another by this.
        mark = zlib.crc32(repr(self._saved.scorer.forest).encode())
        return f"<Critic {mark:08x}, trained on {self.report.tasks:,} tasks>"


def _check(features: object) -> None:
    if features is not None and not callable(features):
        raise SettingsError("features must be a function of (task, steps), or None.")
