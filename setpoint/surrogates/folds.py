"""Splitting rows so that a group is never on both sides."""

import numpy as np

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
        commonest_first = np.argsort(-usable.sum(axis=0), kind="stable")
        keys += [np.bincount(group_of, usable[:, outcome]) == 0 for outcome in commonest_first]
    fold_of = np.empty(len(sizes), dtype=np.int64)
    fold_of[np.lexsort(keys)] = np.arange(len(sizes)) % count
    return fold_of[group_of]
