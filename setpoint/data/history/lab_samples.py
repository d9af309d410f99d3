"""One lab result copied to many rows, as when hourly assays are joined to readings taken each minute.

Rounded results repeat by chance as well, so a copy needs more evidence than an equal value.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from setpoint.arrays import Columns, Floats, Ints

_MOST_COMPARED = 5000
_BEYOND_CHANCE = 5
_FLOOR = 0.3


def find_samples(results: Columns, context: Sequence[Floats], time: NDArray[Any] | None) -> dict[str, Ints]:
    """For each outcome whose results are copied, a number that rows share if they share a result."""
    samples = {}
    for name, values in results.items():
        # A value that very many rows hold is a floor, such as no scrap, even if it comes in runs.
        shares = pd.Series(values).value_counts(normalize=True)
        rows = np.flatnonzero(~np.isnan(values) & ~np.isin(values, shares.index[shares > _FLOOR]))
        codes, levels = pd.factorize(values[rows], sort=True)
        if len(levels) < 3 or len(levels) > 0.8 * len(rows):
            continue
        others = [*context, *(each for other, each in results.items() if other != name)]
        orders = [np.arange(len(rows))]
        if time is not None:
            others, orders = [time, *others], [*orders, np.argsort(time[rows], kind="stable")]
        key = codes if _is_off_grid(levels, codes) else _runs(codes, orders)
        if key is None:
            key = _shared(codes, rows, others)
        if key is not None:
            samples[name] = -1 - np.arange(len(values))
            samples[name][rows] = key
    return samples


def _is_off_grid(levels: Floats, codes: Ints) -> bool:
    """Whether the values recur about equally often, yet are spaced unevenly. Rounding does neither."""
    tail, sizes = len(levels) // 10, np.bincount(codes)
    lower, upper = np.quantile(np.diff(levels[tail : len(levels) - tail]), [0.25, 0.75])
    fewest, most = np.quantile(sizes, [0.2, 0.95])
    return bool(len(levels) >= 10 and upper > 2.5 * lower and fewest > 2 and most < 4 * fewest)


def _runs(codes: Ints, orders: Sequence[Ints]) -> Ints | None:
    """Runs of one value, if in either order a row repeats the last far more often than by chance."""
    chance = _coincidence(codes)
    for order in orders:
        steps = np.diff(codes[order], prepend=-1)
        # A table that is sorted by the result has runs of any value that recurs.
        is_sorted = min((steps > 0).sum(), (steps < 0).sum()) < 0.2 * np.count_nonzero(steps)
        if not is_sorted and (steps == 0).mean() > chance + 0.3 * (1 - chance):
            return np.cumsum(steps != 0)[np.argsort(order)]
    return None


def _shared(codes: Ints, rows: Ints, others: Sequence[NDArray[Any]]) -> Ints | None:
    """The result together with each column, such as the hour, that mostly repeats when it does."""
    some, key = codes[:_MOST_COMPARED], None
    for values in others:
        other = _numbered(values[rows[:_MOST_COMPARED]])
        own, its, both = (_coincidence(each) for each in (some, other, _numbered(some * len(rows) + other)))
        if both > max(0.4 * min(own, its), _BEYOND_CHANCE * own * its, 0.3 / len(some)):
            key = _numbered((codes if key is None else key) * len(rows) + _numbered(values[rows]))
    return key


def _coincidence(codes: Ints) -> float:
    """The chance that two rows agree."""
    sizes = np.bincount(codes)
    return float((sizes * (sizes - 1)).sum() / len(codes) ** 2)


def _numbered(values: NDArray[Any]) -> Ints:
    return pd.factorize(values, use_na_sentinel=False)[0].astype(np.int64)
