"""Wild errors that gather on one side of history, as where a few rows went over a cliff.

A model takes so few rows for outliers and stays flat. Only the errors then show where the cliff is.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit

from setpoint.arrays import Bools, Floats
from setpoint.uncertainty.error_model import is_wild

SHARPNESS = 4.0  # The prior on how fast the log odds rise, for one standard deviation across the plane.
NEWTON_STEPS = 20
MOST_ROWS = 3000  # Beyond these, the calm rows are sampled.


class WildErrors(NamedTuple):
    """The log odds of a wild error are a plane in the inputs."""

    slopes: Floats
    level: float
    variance: float  # Their mean square, times the chance that they gather at all.


def wild_errors(inputs: Floats, errors: Floats, variances: Floats) -> WildErrors:
    """A Bayesian logistic regression of which errors are wild, weighed by its evidence (Laplace)."""
    wild, width = is_wild(errors, variances), inputs.shape[1]
    if not width or not wild.any():
        return WildErrors(np.zeros(width), 0.0, 0.0)
    stride, centre = -(-len(wild) // MOST_ROWS), inputs.mean(axis=0)
    rows = wild | (np.arange(len(wild)) % stride == 0)
    table = np.column_stack([inputs[rows] - centre, np.ones(rows.sum())])
    counts = np.where(wild[rows], 1.0, stride)
    # Zellner's prior: a cliff is as likely across the narrow side of practice as along it.
    prior = ((table.T * counts) @ table / counts.sum() + 1e-3 * np.eye(width + 1)) * width / SHARPNESS**2
    prior[-1], prior[:, -1], prior[-1, -1] = 0.0, 0.0, 1e-3
    weights, evidence = _logistic(table, wild[rows], counts, prior)
    anywhere = _logistic(table[:, -1:], wild[rows], counts, prior[-1:, -1:])[1]
    variance = expit(evidence - anywhere) * np.mean(errors[wild] ** 2)
    return WildErrors(weights[:-1], float(weights[-1] - centre @ weights[:-1]), float(variance))


def _logistic(table: Floats, wild: Bools, counts: Floats, prior: Floats) -> tuple[Floats, float]:
    """The likeliest weights under this prior precision, and the log evidence."""
    weights = np.zeros(table.shape[1])
    for _ in range(NEWTON_STEPS):
        chances = expit(table @ weights)
        curvature = (table.T * (counts * chances * (1 - chances))) @ table + prior
        weights += (
            step := np.linalg.solve(curvature, table.T @ (counts * (wild - chances)) - prior @ weights)
        )
        if np.abs(table @ step).max() < 0.01:
            break
    complexity = weights @ prior @ weights + np.linalg.slogdet(curvature)[1] - np.linalg.slogdet(prior)[1]
    return weights, float(counts @ log_expit((2.0 * wild - 1) * (table @ weights)) - complexity / 2)
