"""Errors that run in streaks down a file with no `data.time`: the plant drifts, to nobody knows where."""

from dataclasses import replace

import numpy as np

from setpoint.arrays import Ints
from setpoint.surrogates import Surrogate

LAGS = range(1, 11)
BEYOND_CHANCE, WORTH_TELLING = 4.0, 0.05
# The end of a steady ramp lies √3 of its standard deviations from its middle, and all of that is bias.
END_OF_RAMP = 6.0
END_GROUPS = 40  # Either end of the file may be the plant as it is now.
MARGIN = 1.28  # In deviations, at a confidence of 0.9.


def widened_for_streaks(surrogate: Surrogate, groups: Ints) -> Surrogate:
    """The share of the errors' variance that is drift is their autocorrelation, a group at a time."""
    errors = surrogate.held_out.measured - surrogate.held_out.mean
    rows = np.flatnonzero(np.isfinite(errors))
    errors = errors[np.sort(rows[np.unique(groups[rows], return_index=True)[1]])]
    if len(errors) <= 3 * len(LAGS) or not np.ptp(errors):
        return surrogate
    errors = errors.clip(*np.quantile(errors, [0.01, 0.99]))
    errors -= errors.mean()
    share = np.mean([errors[lag:] @ errors[:-lag] for lag in LAGS]) / (errors @ errors + 1e-300)
    if share < max(WORTH_TELLING, BEYOND_CHANCE / np.sqrt(len(errors) * len(LAGS))):
        return surrogate
    count = min(END_GROUPS, len(errors) // 4)
    bias = max(abs(errors[:count].mean()), abs(errors[-count:].mean())) / errors.std()
    return replace(surrogate, streaks=float(max(1 + END_OF_RAMP * share, (1 + bias / MARGIN) ** 2)))
