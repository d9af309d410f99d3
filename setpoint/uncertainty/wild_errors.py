"""Wild results that gather on one side of history, as where a few rows went over a cliff.

A model takes so few rows for outliers, or spreads their cliff into a ramp. Either way its errors there are
unlike the rest.
"""

from typing import NamedTuple

import numpy as np

from setpoint.arrays import Bools, Floats

WILD = 4.0  # In robust standard deviations.
SHARPNESS = 4.0  # The prior on how fast the log odds rise, for one standard deviation across the plane.
NEWTON_STEPS, REWEIGHTINGS = 20, 6
MOST_ROWS = 3000  # Beyond these, the calm rows are sampled.


class WildErrors(NamedTuple):
    """The log odds of a wild result are a plane in the inputs."""

    slopes: Floats
    level: float
    variance: float  # What those results add to the squared errors, times the chance that they gather at all.


def is_wild(inputs: Floats, predicted: Floats, errors: Floats, noise: Floats) -> Bools:
    """The results that are far from their prediction, or from the plane on which most results lie."""
    table = np.column_stack([inputs, np.ones(len(inputs))])
    results, weights = predicted + errors - np.median(predicted), np.ones(len(inputs))
    missed = np.abs(errors) / np.sqrt(noise)
    usual = max(1.48 * np.median(missed), 1e-30)
    for _ in range(REWEIGHTINGS):
        weighted = table.T * weights
        slopes = np.linalg.solve(weighted @ table + 1e-3 * np.eye(table.shape[1]), weighted @ results)
        off = np.abs(results - table @ slopes) / np.sqrt(noise)
        # A plane fitted to few rows passes closer to them than a model that did not see them can.
        off /= max(1.48 * np.median(off), usual)
        weights = 1 / (1 + (off / 2) ** 2)
    return np.asarray(np.maximum(off, missed / usual) > WILD)


def wild_errors(inputs: Floats, predicted: Floats, errors: Floats, noise: Floats) -> WildErrors:
    """A Bayesian logistic regression of which results are wild, weighed by its evidence (Laplace)."""
    width = inputs.shape[1]
    if not width or not errors.any() or not (wild := is_wild(inputs, predicted, errors, noise)).any():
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
    variance = np.exp(_log_expit(evidence - anywhere)) * max(np.mean(errors[wild] ** 2 - noise[wild]), 0.0)
    return WildErrors(weights[:-1], float(weights[-1] - centre @ weights[:-1]), float(variance))


def _logistic(table: Floats, wild: Bools, counts: Floats, prior: Floats) -> tuple[Floats, float]:
    """The likeliest weights under this prior precision, and the log evidence."""
    weights = np.zeros(table.shape[1])
    for _ in range(NEWTON_STEPS):
        chances = np.exp(_log_expit(table @ weights))
        curvature = (table.T * (counts * chances * (1 - chances))) @ table + prior
        weights += (
            step := np.linalg.solve(curvature, table.T @ (counts * (wild - chances)) - prior @ weights)
        )
        if np.abs(table @ step).max() < 0.01:
            break
    complexity = weights @ prior @ weights + np.linalg.slogdet(curvature)[1] - np.linalg.slogdet(prior)[1]
    return weights, float(counts @ _log_expit((2.0 * wild - 1) * (table @ weights)) - complexity / 2)


def _log_expit(log_odds: Floats | float) -> Floats:
    # SciPy is slow to import, and stored models skip it.
    return np.asarray(-np.logaddexp(0, np.negative(log_odds)))
