"""The optional cleaning rules of `data.clean`, learned from training rows and then applied to any."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from setpoint.arrays import Bools, Floats
from setpoint.scenarios.sections import Clean


def box_fences(values: Floats, reach: float = 1.5) -> tuple[float, float]:
    """Tukey's fences around the quartiles of the values that aren't blank."""
    lower, upper = np.nanquantile(values, [0.25, 0.75])
    return float(lower - reach * (upper - lower)), float(upper + reach * (upper - lower))


@dataclass(frozen=True, eq=False)
class Cleaning:
    """For each input column: below `low` becomes `under`, above `high` becomes `over`, a blank `fill`."""

    low: Floats
    high: Floats
    under: Floats
    over: Floats
    fill: Floats
    # Which of the rows that it was learned from are to be trained on.
    keep: Bools

    @classmethod
    def learn(cls, rules: Clean, x: Floats, numeric: Bools) -> Self:
        """`x` is a model's training inputs. Outcomes are never rewritten, nor are categories."""
        low, high = np.full(x.shape[1], -np.inf), np.full(x.shape[1], np.inf)
        centre, median = np.full((2, x.shape[1]), np.nan)
        for column in np.flatnonzero(numeric & ~np.isnan(x).all(axis=0)):
            values = x[:, column]
            median[column] = np.nanmedian(values)
            fences = box_fences(values, rules.fence)
            # An addition that is mostly zero has no box, and every use of it would be an outlier.
            if rules.outliers != "keep" and fences[0] < fences[1]:
                low[column], high[column] = fences
            inside = values[(values >= low[column]) & (values <= high[column])]
            centre[column] = inside.mean() if rules.outliers == "mean" and len(inside) else median[column]
        keep = np.ones(len(x), dtype=bool)
        if rules.blanks == "drop":
            keep &= ~np.isnan(x).any(axis=1)
        if rules.outliers == "drop":
            keep &= ~((x < low) | (x > high)).any(axis=1)
            low, high = np.full_like(low, -np.inf), np.full_like(high, np.inf)
        under, over = (low, high) if rules.outliers == "clip" else (centre, centre)
        return cls(
            low, high, under, over, median if rules.blanks == "median" else np.full_like(low, np.nan), keep
        )

    def apply(self, x: Floats) -> Floats:
        fenced = np.where(x < self.low, self.under, np.where(x > self.high, self.over, x))
        return np.where(np.isnan(x), self.fill, fenced)
