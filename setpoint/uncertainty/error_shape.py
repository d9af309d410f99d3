"""The skew and tails of an outcome's errors, where some are known only to lie in a range."""

import numpy as np
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from setpoint.arrays import Floats
from setpoint.surrogates.estimators.smooth.student import fit_student
from setpoint.uncertainty.error_model import ERROR_GRID

FREEDOMS = (1.5, 2.5, 3.0, 4.0, 5.0, 6.0, 8.0, 12.0, 20.0, 50.0, 200.0)
# With this many rows, the errors' own distribution counts as much as the fitted Student's t.
ROWS_TO_TRUST_SHAPE = 1000
# Where its tail is the heavier, this many errors in that tail are enough.
ERRORS_TO_TRUST_TAIL = 3
RANGE_FREEDOMS, RANGE_SCALES, RANGE_ROWS = (1.5, 3.0, 8.0, 200.0), np.geomspace(1 / 8, 4, 61), 5000
NARROWEST = 0.05


def normal_scores(scaled: Floats) -> Floats:
    """The errors' smoothed distribution, leaning on a Student's t where rows are few and in the far tails."""
    rows = len(scaled)
    student = fit_student(scaled**2, FREEDOMS, steps=12)
    scale = max(np.sqrt(student.variance), 0.05) * np.sqrt(1 + 1 / rows)
    freedom = min(student.freedom, max(rows - 1.0, 2.0))  # Few rows leave the scale itself unsure.
    width = 0.8 * scale * rows ** (-1 / 3)
    bins, counts = np.unique(np.round(8 * scaled / width), return_counts=True)
    tails = []
    for sign in (1, -1):
        seen, fitted = (
            ndtr(sign * (ERROR_GRID[:, None] / width - bins / 8)) @ counts / rows,
            stdtr(freedom, sign * ERROR_GRID / scale),
        )
        trust = rows / (rows + ROWS_TO_TRUST_SHAPE)
        # Only an excess that is beyond chance: a few brittle plates among sound ones, say.
        excess = (rows * (seen - fitted) - np.sqrt(rows * fitted)).clip(0)
        trust += (1 - trust) * excess / (excess + ERRORS_TO_TRUST_TAIL) * (1 - 2 * seen).clip(0)
        tails.append((trust * seen + (1 - trust) * fitted).clip(1e-300))
    return np.maximum.accumulate(np.where(tails[0] < 0.5, ndtri(tails[0]), -ndtri(tails[1])))


def drawn_within(low: Floats, high: Floats, rng: np.random.Generator) -> Floats:
    """An error in each range, drawn from the Student's t that makes the ranges likeliest."""
    pad = (NARROWEST - (high - low)).clip(0) / 2
    ranges = np.array([low - pad, high + pad])[:, :: -(-len(low) // RANGE_ROWS)]
    # Mirrored, a range lies in the lower tail, where small chances keep their digits.
    ranges = np.where(ranges[0] > 0, -ranges[::-1], ranges)
    grid = np.sinh(np.linspace(-9, 9, 1801))
    fits = []
    for freedom in RANGE_FREEDOMS:
        below = np.interp(ranges[:, None] / RANGE_SCALES[:, None], grid, stdtr(freedom, grid))
        likelihoods = np.log((below[1] - below[0]).clip(1e-300)).sum(axis=1) - np.log(RANGE_SCALES) ** 2 / 2
        fits.append((likelihoods.max(), freedom, RANGE_SCALES[likelihoods.argmax()]))
    _, freedom, scale = max(fits)
    signs = np.where(low > 0, -1.0, 1.0)
    start, stop = stdtr(freedom, np.sort(signs * np.array([low, high]), axis=0) / scale)
    shares = (rng.permutation(len(low)) + 0.5) / len(low)
    drawn = signs * scale * stdtrit(freedom, (start + shares * (stop - start)).clip(1e-15, 1 - 1e-15))
    return np.asarray(drawn.clip(ERROR_GRID[0], ERROR_GRID[-1]).clip(low, high))
