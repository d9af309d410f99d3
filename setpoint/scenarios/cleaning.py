"""The optional cleaning rules of `data.clean`, learned from training rows and then applied to any."""

import numpy as np

from setpoint.arrays import Bools, Floats
from setpoint.scenarios.sections import Clean

# The rules of a column: its two fences, what replaces a value beyond each, and what replaces a blank.
RULES = 5


def box_fences(values: Floats, reach: float = 1.5) -> tuple[float, float]:
    """Tukey's fences around the quartiles of the values that aren't blank."""
    lower, upper = np.nanquantile(values, [0.25, 0.75])
    return float(lower - reach * (upper - lower)), float(upper + reach * (upper - lower))


def learn_cleaning(clean: Clean, x: Floats, numeric: Bools) -> tuple[Floats, Bools]:
    """The rules for a model's training inputs, and which of these rows to train on. Categories stay."""
    low, high = np.full(x.shape[1], -np.inf), np.full(x.shape[1], np.inf)
    centre, median = np.full((2, x.shape[1]), np.nan)
    for column in np.flatnonzero(numeric & ~np.isnan(x).all(axis=0)):
        values = x[:, column]
        median[column] = np.nanmedian(values)
        fences = box_fences(values, clean.fence)
        # An addition that is mostly zero has no box, and every use of it would be an outlier.
        if clean.outliers != "keep" and fences[0] < fences[1]:
            low[column], high[column] = fences
        inside = values[(values >= low[column]) & (values <= high[column])]
        centre[column] = inside.mean() if clean.outliers == "mean" and len(inside) else median[column]
    keep = np.ones(len(x), dtype=bool)
    if clean.blanks == "drop":
        keep &= ~np.isnan(x).any(axis=1)
    if clean.outliers == "drop":
        keep &= ~((x < low) | (x > high)).any(axis=1)
        low, high = np.full_like(low, -np.inf), np.full_like(high, np.inf)
    under, over = (low, high) if clean.outliers == "clip" else (centre, centre)
    fill = median if clean.blanks == "median" else np.full_like(low, np.nan)
    return np.array([low, high, under, over, fill]), keep


def cleaned(x: Floats, rules: Floats) -> Floats:
    low, high, under, over, fill = rules
    return np.where(np.isnan(x), fill, np.where(x < low, under, np.where(x > high, over, x)))
