"""Which rows are repeats of one another, and so must stay in one fold."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from setpoint.arrays import Columns, Floats, Ints
from setpoint.scenarios.wording import counted, listed

Hashes = NDArray[np.uint64]

# A join is refused if it leaves too little to validate on.
_FEWEST_GROUPS = 10
_FEWEST_DISTINCT_ROWS = 5
_LARGEST_SHARE = 0.25
# A recipe is several columns that repeat together far more often than chance would have it.
_FEWEST_COLUMNS = 3
_BEYOND_CHANCE = 30
# A column is no part of a recipe if ignoring it joins this share of the groups.
_JUMP = 0.1


def find_groups(
    columns: Columns, declared: Sequence[Floats], context: Sequence[str], settings: Sequence[str]
) -> tuple[Ints, list[str]]:
    """Each row's group, numbered as they first appear, and notes. `columns` also holds the outcomes."""
    rows = len(next(iter(columns.values())))
    groups = np.arange(rows)
    if declared:
        # Rows with no heat number are not all one heat.
        unnamed = np.isnan(declared).all(axis=0)
        keys = _Recipes({str(place): values for place, values in enumerate(declared)}).everything
        groups = _numbered(np.where(unnamed, -1 - groups, _numbered(keys)))
    recipes = _Recipes(columns)
    inputs = [name for name in (*context, *settings) if recipes.varies(name)]
    candidates = [("every value", recipes.everything, _FEWEST_DISTINCT_ROWS)]
    if inputs:
        candidates.append(("every input", recipes.key(inputs), _FEWEST_GROUPS))
    for start in (inputs, context, settings):
        for names in recipes.within([name for name in start if name in inputs]):
            candidates.append((listed(names, 20), recipes.key(names), _FEWEST_GROUPS))
    notes = []
    for what, key, fewest in candidates:
        joined = _joined(groups, key, rows if fewest == _FEWEST_DISTINCT_ROWS else _LARGEST_SHARE * rows)
        before, after = groups.max() + 1, joined.max() + 1
        roomy = np.bincount(joined).max() <= max(np.bincount(groups).max(), 2 * _LARGEST_SHARE * rows)
        if fewest <= after < before and roomy:
            groups = joined
            notes.append(f"Rows that repeat {what} are validated together: {counted(after, 'group')} remain.")
    return groups, notes


class _Recipes:
    """Rows hashed column by column, so that the key of any set of columns is a sum."""

    def __init__(self, columns: Columns) -> None:
        self.hashes: dict[str, Hashes] = {}
        self.coincidence: dict[str, float] = {}
        for place, (name, values) in enumerate(columns.items()):
            # A copy that was saved with fewer digits is still a copy.
            codes = _numbered(values.astype(np.float32))
            self.hashes[name] = pd.util.hash_array(codes + (place << 32))
            self.coincidence[name] = float(((np.bincount(codes) / len(codes)) ** 2).sum())
        self.everything = self.key(list(columns))

    def varies(self, name: str) -> bool:
        return self.coincidence[name] < 1

    def key(self, names: Sequence[str]) -> Hashes:
        return sum((self.hashes[name] for name in names[1:]), self.hashes[names[0]])

    def within(self, names: list[str]) -> Iterator[list[str]]:
        """Ever smaller sets of these columns that repeat as a recipe does, such as a mix without its age."""
        while len(names) >= _FEWEST_COLUMNS:
            key = self.key(names)
            sizes = np.bincount(_numbered(key))
            by_chance = len(key) ** 2 * np.prod([self.coincidence[name] for name in names])
            if (sizes * (sizes - 1)).sum() > _BEYOND_CHANCE * max(by_chance, 0.1):
                yield names
            # Two columns that are each nearly unique leave nothing to find.
            if sum(self.coincidence[name] * len(key) < 1 + _JUMP for name in names) > 1:
                return
            left = {name: len(pd.unique(key - self.hashes[name])) for name in names}
            loosest = min(left, key=lambda name: left[name])
            if left[loosest] > (1 - _JUMP) * len(sizes):
                return
            names = [name for name in names if name != loosest]


def _numbered(values: NDArray[np.generic]) -> Ints:
    return pd.factorize(values, use_na_sentinel=False)[0].astype(np.int64)


def _joined(groups: Ints, key: Hashes, largest: float) -> Ints:
    """Joins groups that share a key. A key held by very many rows is standard practice, not a repeat."""
    codes = _numbered(key)
    sizes = np.bincount(codes)[codes]
    repeated = (sizes > 1) & (sizes <= largest)
    members, codes = groups[repeated], codes[repeated]
    roots = np.arange(groups.max() + 1)
    while True:
        lowest = np.full(len(key), len(key))
        np.minimum.at(lowest, codes, roots[members])
        if (lowest[codes] == roots[members]).all():
            return _numbered(roots[groups])
        np.minimum.at(roots, roots[members], lowest[codes])
        while (roots[roots] != roots).any():
            roots = roots[roots]
