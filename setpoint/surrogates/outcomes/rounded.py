"""Results that the lab rounds by more than they scatter.

A flexible model learns their staircase, and then takes the far end of a tread to be as safe as its middle.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from setpoint.arrays import Bools, Floats, Ints
from setpoint.surrogates.estimators.base import Fitted, Sample, nothing_to_learn
from setpoint.surrogates.predictors import constant

# Rounding causes errors of 0.29 steps. With far less, the results are round only because the settings were.
LEAST_ROUNDING_ERROR = 0.1
MOST_COARSE_ERROR = 0.45  # In steps: that of a scatter of a third of a step, once it is rounded.


def is_coarse(errors: Floats, room: Floats) -> bool:
    """`room` has two rows: how far under and how far over its result each true value may be."""
    steps = room[1] - room[0]
    ranged = np.isfinite(steps) & (steps > 0)
    size = np.sqrt(np.mean(np.square(errors[ranged] / steps[ranged]))) if ranged.any() else 0.0
    return bool(LEAST_ROUNDING_ERROR <= size < MOST_COARSE_ERROR)


def fit_rounded(
    room: Floats, sample: Sample, subsets: Sequence[Bools], folds: Ints, seed: int
) -> Iterator[Fitted]:
    """As `Estimator.fit_subsets`, by a Gaussian process that takes each result as its range."""
    from setpoint.surrogates.estimators.smooth.censored_gp import fit_rounded_gp

    for rows in subsets:
        if nothing_to_learn(own := sample.take(rows)):
            yield Fitted(constant(float(own.y.mean())), {"scatter": float(sample.y.std())})
            continue
        low, high = own.y + room[:, rows]
        process = fit_rounded_gp(own, low, high, np.random.default_rng(seed))
        yield Fitted(process.predictor, {"scatter": process.scatter})
