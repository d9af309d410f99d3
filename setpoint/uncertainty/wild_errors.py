"""Wild errors that gather on one side of history, as where a few rows went over a cliff.

A model takes so few rows for outliers and stays flat. Only the errors then show where the cliff is.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit

from setpoint.arrays import Floats

WILD = 4.0  # In robust standard deviations.
SHARPNESS = 4.0  # The prior on how fast the log odds rise, for one standard deviation across the plane.
NEWTON_STEPS = 15


class WildErrors(NamedTuple):
    """The log odds of a wild error are a plane in the inputs."""

    slopes: Floats
    level: float
    variance: float  # Their mean square, times the chance that they gather at all.


def wild_errors(inputs: Floats, errors: Floats, variances: Floats) -> WildErrors:
    """A Bayesian logistic regression of which errors are wild, weighed by its evidence (Laplace)."""
    sizes, (rows, width) = np.abs(errors) / np.sqrt(variances), inputs.shape
    wild = sizes > WILD * 1.48 * np.median(sizes)
    if not width or not wild.any():
        return WildErrors(np.zeros(width), 0.0, 0.0)
    centre = inputs.mean(axis=0)
    table, signs = np.column_stack([inputs - centre, np.ones(rows)]), 2.0 * wild - 1
    # Zellner's prior: a cliff is as likely across the narrow side of practice as along it.
    prior = np.pad((table.T @ table / rows)[:-1, :-1] + 1e-3 * np.eye(width), (0, 1)) * width / SHARPNESS**2
    prior[-1, -1] = 1e-3

    def fitted(free: slice) -> tuple[Floats, float]:
        x, precision = table[:, free], prior[free, free]
        weights = np.zeros(x.shape[1])
        for _ in range(NEWTON_STEPS):
            chances = expit(x @ weights)
            curvature = (x.T * (chances * (1 - chances))) @ x + precision
            weights += np.linalg.solve(curvature, x.T @ (wild - chances) - precision @ weights)
        complexity = np.linalg.slogdet(curvature)[1] - np.linalg.slogdet(precision)[1]
        return weights, log_expit(signs * (x @ weights)).sum() - (
            weights @ precision @ weights + complexity
        ) / 2

    (weights, evidence), (_, anywhere) = fitted(slice(None)), fitted(slice(-1, None))
    variance = expit(evidence - anywhere) * np.mean(errors[wild] ** 2)
    return WildErrors(weights[:-1], float(weights[-1] - centre @ weights[:-1]), float(variance))
