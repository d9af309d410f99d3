"""Splitting rows so that a group is never on both sides."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from setpoint.arrays import Bools, Ints

FOLDS = 5


def assign_folds(groups: Ints, seed: int, count: int = FOLDS, usable: Bools | None = None) -> Ints:
    """Each row's fold, from 0. Folds are of about equal size, and fewer than `count` only if groups are.

    `usable`, rows by outcomes, says which rows measured what, so that a rarely measured outcome is
    spread over the folds too.
    """
    _, group_of, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    # Groups are dealt out in rounds of `count`, like with like: by what they measured, then by size.
    rng = np.random.default_rng(seed)
    keys = [rng.permutation(len(sizes)), -np.floor(np.log2(sizes))]
    if usable is not None:
        # Ties go by content, so that the outcomes' names and order decide nothing.
        commonest_first = sorted(usable.T, key=lambda rows: (-rows.sum(), rows.tobytes()))
        keys += [np.bincount(group_of, rows) == 0 for rows in commonest_first]
    fold_of = np.empty(len(sizes), dtype=np.int64)
    fold_of[np.lexsort(keys)] = np.arange(len(sizes)) % count
    return fold_of[group_of]


def latest_rows(time: NDArray[Any], groups: Ints) -> tuple[Bools, Bools]:
    """The earlier rows, and about the latest fifth.

    A group that runs across the divide is learned from up to it, and its later rows are in neither part.
    """
    dated = ~np.isnan(time)
    if not dated.any():
        return dated, dated
    earlier = time <= np.sort(time[dated])[(dated.sum() - 1) * (FOLDS - 1) // FOLDS]
    return earlier, dated & ~np.isin(groups, groups[earlier])


def some_rows(groups: Ints, count: int, rng: np.random.Generator) -> Ints:
    """Up to `count` rows at random, drawn in pieces of a group so that what a group shares still shows."""
    if len(groups) <= count:
        return np.arange(len(groups))
    order = np.lexsort([rng.random(len(groups)), groups])
    rank_in_group = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    piece = np.cumsum(rank_in_group % 16 == 0) - 1
    return np.sort(order[np.argsort(rng.random(piece[-1] + 1)[piece], kind="stable")[:count]])
