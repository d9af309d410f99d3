"""Which rows are repeats of one another, and so must stay in one fold."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from setpoint.arrays import Columns, Floats, Ints
from setpoint.wording import counted, first_few

Hashes = NDArray[np.uint64]

# A join is refused if it leaves too little to validate on.
_FEWEST_GROUPS = 10
_FEWEST_DISTINCT_ROWS = 5
_LARGEST_SHARE = 0.25
# A recipe is several columns that repeat together far more often than chance would have it.
_FEWEST_COLUMNS = 3
_BEYOND_CHANCE = 30
_BEYOND_DECLARED = 5
# A column is no part of a recipe if ignoring it joins this share of the groups.
_JUMP = 0.05


def find_groups(
    columns: Columns,
    declared: Sequence[Floats],
    context: Sequence[str],
    settings: Sequence[str],
    samples: Mapping[str, Ints],
) -> tuple[Ints, list[str]]:
    """Each row's group, numbered as they first appear, and notes.

    `columns` also holds the outcomes. `samples` numbers the lab results that are copied to many rows.
    """
    rows = len(next(iter(columns.values())))
    groups = np.arange(rows)
    if declared:
        # Rows with no heat number are not all one heat.
        unnamed = np.isnan(declared).all(axis=0)
        keys = _RowHashes({str(place): values for place, values in enumerate(declared)}).everything
        groups = _numbered(np.where(unnamed, -1 - groups, _numbered(keys)))
    hashes = _RowHashes(columns)
    inputs = [name for name in (*context, *settings) if hashes.varies(name)]
    # Declared groups aren't chained together by rows that only happen to be alike.
    odds = _BEYOND_DECLARED if declared else 0
    candidates = []
    if hashes.are_repeated(list(columns), odds):
        candidates.append((list(columns), _FEWEST_DISTINCT_ROWS, 2 * _LARGEST_SHARE))
    if inputs and hashes.are_repeated(inputs, odds):
        candidates.append((inputs, _FEWEST_GROUPS, _LARGEST_SHARE))
    for start in (inputs, context, settings):
        found = hashes.within([name for name in start if name in inputs], inputs)
        candidates += [(names, _FEWEST_GROUPS, _LARGEST_SHARE) for names in found]
    # Samples that overlap, of one outcome and another, must not chain the whole log together.
    coarsest = min([groups.max() + 1, *(len(pd.unique(key)) for key in samples.values())])
    fewest = max(_FEWEST_DISTINCT_ROWS, coarsest // 2)
    keyed: list[tuple[list[str], NDArray[np.integer], int, float]] = [
        ([f"result of {name}"], key, fewest, _LARGEST_SHARE) for name, key in samples.items()
    ]
    keyed += [(names, hashes.key(names), fewest, share) for names, fewest, share in candidates]
    joins: list[list[str]] = []
    for names, key, fewest, share in keyed:
        joined = _joined(groups, key, share * rows)
        roomy = np.bincount(joined).max() <= max(np.bincount(groups).max(), share * rows)
        if roomy and fewest <= joined.max() + 1 <= groups.max():
            groups = joined
            joins = [*(each for each in joins if not set(names) <= set(each)), names]
    note = (
        f"Repeats are validated together, in {counted(groups.max() + 1, 'group')}: "
        f"rows with the same {'; or '.join(first_few(names, 20) for names in joins)}."
    )
    return groups, [note] if joins else []


class _RowHashes:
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

    def pairs(self, names: Sequence[str]) -> int:
        """How many ordered pairs of rows agree on these columns."""
        sizes = np.bincount(_numbered(self.key(names)))
        return int((sizes * (sizes - 1)).sum())

    def are_repeated(self, names: Sequence[str], odds: float, explained: int = 0) -> bool:
        """Whether more pairs agree than are explained, by `odds` times what independent columns give."""
        by_chance = len(self.everything) ** 2 * math.prod(self.coincidence[name] for name in names)
        return self.pairs(names) - explained > odds * max(by_chance, 0.1)

    def within(self, names: list[str], inputs: list[str]) -> Iterator[list[str]]:
        """Ever smaller sets of these columns that repeat as a recipe does, such as a mix without its age."""
        wider = inputs
        while len(names) >= _FEWEST_COLUMNS:
            if self.are_repeated(names, _BEYOND_CHANCE, self.pairs(wider)):
                yield names
            key = self.key(names)
            # If neither half of the columns repeats, then no set that lacks just one column does.
            if all(len(pd.unique(self.key(names[half::2]))) > (1 - _JUMP / 2) * len(key) for half in (0, 1)):
                return
            left = {name: len(pd.unique(key - self.hashes[name])) for name in names}
            loosest = min(left, key=lambda name: left[name])
            if left[loosest] > (1 - _JUMP) * len(pd.unique(key)):
                return
            wider, names = names, [name for name in names if name != loosest]


def _numbered(values: NDArray[np.generic]) -> Ints:
    return pd.factorize(values, use_na_sentinel=False)[0].astype(np.int64)


def _joined(groups: Ints, key: NDArray[np.integer], largest: float) -> Ints:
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
