"""Ridge regression, and its standard error for models that have no model variance of their own."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np
from pydantic import Field

from setpoint.arrays import Floats
from setpoint.surrogates.estimators.base import Estimator, Fitted, Sample, SearchRange
from setpoint.surrogates.estimators.encoding import Encoding, standard_encoding
from setpoint.surrogates.predictors import Dense, Predictor, Sum


class Linear(Estimator):
    alpha: float | None = Field(default=None, gt=0)  # Left out, it is chosen by leave-one-out error.

    space: ClassVar[Mapping[str, SearchRange]] = {"alpha": SearchRange(1e-3, 1e4, log=True)}
    monotone = True

    def seconds(self, rows: int) -> float:
        return rows / 200_000

    def fit(self, sample: Sample, seed: int) -> Fitted:
        ridge = Ridge(sample, self.alpha)
        return Fitted(ridge.with_variance(ridge.slopes, ridge.level), {"alpha": ridge.alpha})


def with_standard_error(predictor: Predictor, sample: Sample) -> Predictor:
    """`predictor`, its model variance widened by the standard error of a plane through the same rows."""
    ridge = Ridge(sample, 1.0)
    return Sum((predictor, ridge.with_variance(np.zeros_like(ridge.slopes), 0.0)), np.ones(2))


class Ridge:
    """A plane through standardised features, whose slopes obey the sample's directions."""

    def __init__(self, sample: Sample, alpha: float | None = None, encoding: Encoding | None = None) -> None:
        from setpoint.surrogates.estimators.smooth.algebra import cholesky, inverse_root, solve_signed

        self.encoding, self.level = encoding or standard_encoding(sample), float(sample.y.mean())
        features, centred = self.encoding(sample.x), sample.y - self.level
        products = features.T @ features
        self.alpha = alpha or _best_alpha(features, products, centred)
        root = cholesky(products + self.alpha * np.eye(len(products)))
        self.slopes = solve_signed(root, features.T @ centred, self.encoding.directions(sample))
        noise = float(np.std(centred - features @ self.slopes, ddof=1))
        self._slope_error, self._level_error = noise * inverse_root(root), noise / np.sqrt(len(centred))

    @property
    def plane(self) -> Predictor:
        """With no model variance."""
        return self.encoding.around(Dense.linear(self.slopes, self.level))

    def with_variance(self, slopes: Floats, level: float) -> Predictor:
        """The given plane, with this fit's standard error."""
        weights = np.ascontiguousarray(np.vstack([slopes, np.zeros_like(slopes), self._slope_error]))
        bias = np.append([level, self._level_error], np.zeros_like(slopes))
        return self.encoding.around(Dense((weights,), (bias,)))


def _best_alpha(features: Floats, products: Floats, centred: Floats) -> float:
    """By leave-one-out error, as `RidgeCV` chooses, without the seconds that importing it takes."""
    alphas = np.logspace(-4, 4, 17)
    strengths, axes = np.linalg.eigh(products)
    rotated, shrink = features @ axes, 1 / (np.maximum(strengths, 0)[:, None] + alphas)
    errors = centred[:, None] - rotated @ (shrink * (centred @ rotated)[:, None])
    freedom = np.maximum(1 - 1 / len(centred) - rotated**2 @ shrink, 1e-12)
    return float(alphas[((errors / freedom) ** 2).sum(axis=0).argmin()])
