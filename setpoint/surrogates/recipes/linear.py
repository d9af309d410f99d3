"""Ridge regression, and its standard error for models that have no doubt of their own."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np
from pydantic import Field

from setpoint.arrays import Floats, Ints
from setpoint.surrogates.encoding import standard_encoding
from setpoint.surrogates.forms import Dense, Form, Sum
from setpoint.surrogates.recipe import Fitted, Range, Recipe, Sample


class Linear(Recipe):
    alpha: float | None = Field(None, gt=0)  # Left out, it is chosen by leave-one-out error.

    space: ClassVar[Mapping[str, Range]] = {"alpha": Range(1e-3, 1e4, log=True)}
    monotone = True

    def fit(self, sample: Sample, seed: int) -> Fitted:
        from sklearn.linear_model import RidgeCV

        encoding = standard_encoding(sample)
        features, level = encoding(sample.x), sample.y.mean()
        alpha = self.alpha or float(RidgeCV(np.logspace(-4, 4, 17)).fit(features, sample.y).alpha_)
        precision = features.T @ features + alpha * np.eye(features.shape[1])
        slopes = solve_signed(precision, features.T @ (sample.y - level), encoding.directions(sample))
        scatter = float(np.std(sample.y - level - features @ slopes, ddof=1))
        return Fitted(
            encoding.around(_plane(slopes, level, precision, scatter, len(features))), {"alpha": alpha}
        )


def with_standard_error(form: Form, sample: Sample) -> Form:
    """`form`, its doubt widened by the standard error of a plane through the same rows."""
    encoding = standard_encoding(sample)
    features, centred = encoding(sample.x), sample.y - sample.y.mean()
    precision = features.T @ features + np.eye(features.shape[1])
    scatter = float(np.std(centred - features @ np.linalg.solve(precision, features.T @ centred)))
    doubt = _plane(np.zeros(len(precision)), 0.0, precision, scatter, len(features))
    return Sum((form, encoding.around(doubt)), np.ones(2))


def solve_signed(precision: Floats, target: Floats, signs: Ints) -> Floats:
    """Minimise w'Pw / 2 - w't, where each w has its sign in `signs`, or any if that is 0."""
    if not signs.any():
        return np.linalg.solve(precision, target)
    from scipy.optimize import lsq_linear

    root = np.linalg.cholesky(precision)
    lower, upper = np.where(signs > 0, 0, -np.inf), np.where(signs < 0, 0, np.inf)
    solution = lsq_linear(root.T, np.linalg.solve(root, target), (lower, upper), method="bvls").x
    return np.asarray(np.clip(solution, lower, upper))


def _plane(slopes: Floats, level: float, precision: Floats, scatter: float, rows: int) -> Dense:
    doubt = scatter * np.linalg.inv(np.linalg.cholesky(precision))
    weights = np.vstack([slopes, np.zeros_like(slopes), doubt])
    bias = np.concatenate([[level, scatter / np.sqrt(rows)], np.zeros_like(slopes)])
    return Dense((np.ascontiguousarray(weights),), (bias,))
