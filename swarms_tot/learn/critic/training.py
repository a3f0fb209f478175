"""Trains a scorer. This is the only part of the critic that needs scikit-learn."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import Any

from swarms_tot.errors import needs_extra
from swarms_tot.learn.critic.examples import LabelledPath
from swarms_tot.learn.critic.features import GROUPS, View
from swarms_tot.learn.critic.scorer import ABSENT, Scorer, Split

with needs_extra("learn"):
    import numpy as np
    from scipy.sparse import csr_matrix
    from sklearn.ensemble import RandomForestRegressor
    from sklearn.linear_model import Ridge
    from sklearn.model_selection import GroupKFold

FOLDS = 5
MAX_MEASURES = 1000
MAX_TERMS = 100_000
"""In each group. Of more, the commonest are kept."""
TREES = 40
ROWS_PER_TREE = 20_000


def fit(examples: Sequence[LabelledPath], views: Sequence[View], boilerplate: frozenset[int], seed: int) -> Scorer:
    good = np.array([each.label.good for each in examples], dtype=float)
    weight = np.array([each.label.weight for each in examples])
    depth = np.array([len(each.steps) for each in examples])
    # The terms need only explain what the depth does not.
    surprise = good - np.bincount(depth, good * weight)[depth] / np.bincount(depth, weight)[depth]
    numbers: dict[str, int] = {}
    tasks = [numbers.setdefault(each.task, len(numbers)) for each in examples]
    folds = list(GroupKFold(min(FOLDS, len(numbers))).split(tasks, groups=tasks))

    measures = [name for name, _ in Counter(chain(*(view.measures for view in views))).most_common(MAX_MEASURES)]
    columns = [np.array([view.measures.get(name, ABSENT) for view in views], np.float32) for name in measures]
    weights = []
    for group in range(len(GROUPS)):
        found, opinion, known = _linear([view.terms[group] for view in views], surprise, weight, folds)
        weights.append(found)
        columns += opinion, known

    forest = RandomForestRegressor(
        TREES,
        min_samples_leaf=10,
        max_leaf_nodes=256,
        max_features=0.33,
        max_samples=min(len(examples), ROWS_PER_TREE),
        random_state=seed,
    ).fit(np.column_stack(columns), good, weight)
    trees = [_nodes(each.tree_) for each in forest.estimators_]
    return Scorer(boilerplate=boilerplate, measures=measures, weights=weights, forest=trees)


def _linear(rows: list[Sequence[int]], target: Any, weight: Any, folds: list[Any]) -> tuple[dict[int, float], Any, Any]:
    """A weight for each term; then each row's sum, and its share of known terms, as learned from other tasks.

    The forest must see what the terms say of a task that is new to them, or it would trust them too much.
    """
    opinion, known = np.zeros((2, len(rows)))
    lengths = np.array(list(map(len, rows)))
    if not lengths.any():
        return {}, opinion, known
    terms, places, counts = np.unique(np.fromiter(chain(*rows), np.uint32), return_inverse=True, return_counts=True)
    kept = np.sort(np.argsort(-counts, kind="stable")[:MAX_TERMS])
    scale = 1 / np.sqrt(np.maximum(lengths, 1))
    matrix = csr_matrix((np.repeat(scale, lengths), places, np.r_[0, lengths.cumsum()]))[:, kept]

    def solve(chosen: Any) -> Any:
        ridge = Ridge(fit_intercept=False, solver="lsqr", tol=1e-3)
        return ridge.fit(matrix[chosen], target[chosen], weight[chosen]).coef_

    for others, fold in folds:
        opinion[fold] = matrix[fold] @ solve(others)
        known[fold] = matrix[fold] @ (matrix[others].getnnz(axis=0) > 0) * scale[fold]
    return dict(zip(terms[kept].tolist(), solve(slice(None)).round(5).tolist(), strict=True)), opinion, known


def _nodes(tree: Any) -> list[Split | float]:
    splits = zip(
        *(part.tolist() for part in (tree.feature, tree.threshold, tree.children_left, tree.children_right)),
        strict=True,
    )
    values = tree.value.ravel().clip(0, 1).round(5).tolist()
    return [value if split[2] < 0 else split for split, value in zip(splits, values, strict=True)]
