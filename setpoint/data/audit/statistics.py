"""Statistics of a history: box plots, correlations, leverage, and how well some columns explain another."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from setpoint.arrays import Floats
from setpoint.data.history.table import History

RESIDUAL_LIMIT = 3.0
# Columns that correlate this well are one column.
DUPLICATE = 0.9995
_BOX_COLUMNS = [
    "rows",
    "blanks",
    "distinct",
    "min",
    "lower_fence",
    "q1",
    "median",
    "q3",
    "upper_fence",
    "max",
    "outliers",
]


def box_plots(history: History, names: Sequence[str]) -> pd.DataFrame:
    boxes = {}
    for name in names:
        values = history.columns[name]
        if len(known := values[~np.isnan(values)]):
            low, high = box_fences(known)
            least, lower, median, upper, most = np.quantile(known, [0, 0.25, 0.5, 0.75, 1])
            counts = (len(known), len(values) - len(known), len(np.unique(known)))
            outliers = int(((known < low) | (known > high)).sum())
            boxes[name] = (*counts, least, low, lower, median, upper, high, most, outliers)
    return pd.DataFrame(list(boxes.values()), index=list(boxes), columns=_BOX_COLUMNS)


def correlations(history: History, names: Sequence[str]) -> pd.DataFrame:
    table = history.matrix(names, np.arange(history.rows))
    return pd.DataFrame(pearson(table, table), index=list(names), columns=list(names))


def pearson(first: Floats, second: Floats, fewest: int = 3) -> Floats:
    """Pearson's r between two tables' columns, each pair over the rows that hold both.

    By matrix products, since pandas takes the pairs one by one.
    """
    (x, has_x), (y, has_y) = _centred(first), _centred(second)
    if has_x.all() and has_y.all():
        has_x, has_y = has_x[:, :1], has_y[:, :1]
    rows, sum_x, sum_y = has_x.T @ has_y, x.T @ has_y, has_x.T @ y
    squares_x, squares_y = rows * ((x**2).T @ has_y), rows * (has_x.T @ y**2)
    spread_x, spread_y = squares_x - sum_x**2, squares_y - sum_y**2
    defined = (rows >= fewest) & (spread_x > 1e-10 * squares_x) & (spread_y > 1e-10 * squares_y)
    r = (rows * (x.T @ y) - sum_x * sum_y) / np.sqrt(np.where(defined, spread_x * spread_y, np.nan))
    return np.asarray(r.clip(-1, 1))


def _centred(table: Floats) -> tuple[Floats, Floats]:
    """The columns less their means, with 0 for a blank; and 1 for each cell that isn't blank."""
    known = ~np.isnan(table)
    return np.nan_to_num(table - np.nansum(table, axis=0) / known.sum(axis=0).clip(1)), known * 1.0


class LinearFit:
    """Least squares through an orthonormal basis, so that redundant columns do no harm."""

    def __init__(self, design: Floats) -> None:
        sizes, directions = np.linalg.eigh(design.T @ design)
        kept = sizes > 1e-10 * sizes.max()
        self.basis: Floats = design @ (directions[:, kept] / np.sqrt(sizes[kept]))
        self.leverage: Floats = (self.basis**2).sum(axis=1)
        self.rows = len(design)
        self.rank = int(kept.sum())

    @property
    def has_room(self) -> bool:
        """Whether there are enough rows for the residuals to mean something."""
        return self.rows >= self.rank + 5

    @property
    def leverage_limit(self) -> float:
        """3(inputs + 1) / rows."""
        return 3 * self.rank / self.rows

    def residuals(self, values: Floats) -> Floats:
        centred = values - values.mean()
        return np.asarray(centred - self.basis @ (self.basis.T @ centred))

    def explained(self, values: Floats) -> float:
        """R², adjusted for the number of columns."""
        scatter = (self.residuals(values) ** 2).sum() / (self.rows - self.rank)
        return float(1 - scatter / values.var(ddof=1)) if np.ptp(values) > 0 else 0.0

    def standardised_residuals(self, values: Floats) -> Floats:
        residuals = self.residuals(values)
        scatter = np.sqrt((residuals**2).sum() / (self.rows - self.rank))
        if scatter <= 1e-9 * np.abs(values).max():
            return np.zeros(self.rows)
        return np.asarray(residuals / (scatter * np.sqrt(np.maximum(1 - self.leverage, 1e-9))))


def box_fences(values: Floats, reach: float = 1.5) -> tuple[float, float]:
    """Tukey's fences around the quartiles of the values that aren't blank."""
    lower, upper = np.nanquantile(values, [0.25, 0.75])
    return float(lower - reach * (upper - lower)), float(upper + reach * (upper - lower))
