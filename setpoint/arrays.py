"""Names for the arrays that pass between the layers."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

# A table by column name. A blank is NaN, and a category is its index among the column's labels.
Columns = Mapping[str, Floats]


def stack_rows(columns: Columns, names: Sequence[str], rows: Ints) -> Floats:
    """These rows of these columns, as a matrix."""
    matrix = np.empty((len(rows), len(names)))
    for index, name in enumerate(names):
        matrix[:, index] = columns[name][rows]
    return matrix


def finite(value: float) -> float | None:
    return float(value) + 0.0 if math.isfinite(value) else None


def chance_of(log_odds: Floats) -> Floats:
    """Never quite 0 or 1. SciPy has this too, but is slow to import, and stored models skip it."""
    return np.asarray(1 / (1 + np.exp(-log_odds.clip(-30, 30))))
