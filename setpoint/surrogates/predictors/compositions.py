"""Predictors made of other predictors over the same columns."""

from dataclasses import dataclass, replace

import numpy as np

from setpoint.arrays import Bools, Floats
from setpoint.compiled import compiled
from setpoint.surrogates.predictors.base import Moments, Predictor, require, require_array, require_number


@dataclass(frozen=True, eq=False)
class Sum(Predictor, stored="Sum parts weights offset"):
    """offset + the weighted sum of the parts, whose model variances are taken to be independent."""

    parts: tuple[Predictor, ...]
    weights: Floats
    offset: float = 0.0

    continuous = True

    def predict(self, x: Floats) -> Moments:
        mean, variance = np.full(len(x), self.offset), np.zeros(len(x))
        for part, weight in zip(self.parts, self.weights.tolist(), strict=True):
            _add(mean, variance, *part.predict(x), weight)
        return mean, variance

    def bind(self, values: Floats, free: Bools) -> Predictor:
        return replace(self, parts=tuple(part.bind(values, free) for part in self.parts))

    def check(self, width: int) -> None:
        require_array(self.weights, np.float64, len(self.parts))
        require_number(self.offset)
        for part in self.parts:
            part.check(width)


@dataclass(frozen=True, eq=False)
class Blend(Sum, stored="Blend parts weights offset"):
    """Rival models of one thing, with weights that sum to 1. Their disagreement adds variance."""

    def predict(self, x: Floats) -> Moments:
        weights = self.weights.tolist()
        mean, variance = self.parts[0].predict(x)
        seen = weights[0]
        for part, weight in zip(self.parts[1:], weights[1:], strict=True):
            seen += weight
            _merge(mean, variance, *part.predict(x), weight / seen)
        return mean + self.offset if self.offset else mean, variance

    def check(self, width: int) -> None:
        super().check(width)
        require(
            (self.weights > 0).all() and abs(self.weights.sum() - 1) < 1e-6, "a blend's weights are wrong"
        )


def constant(value: float) -> Predictor:
    return Sum((), np.empty(0), float(value))


@compiled
def _add(mean: Floats, variance: Floats, part_mean: Floats, part_variance: Floats, weight: float) -> None:
    for row in range(len(mean)):
        mean[row] += weight * part_mean[row]
        variance[row] += weight * weight * part_variance[row]


@compiled
def _merge(mean: Floats, variance: Floats, part_mean: Floats, part_variance: Floats, share: float) -> None:
    """Mixing in one part at a time keeps the disagreement free of cancellation."""
    for row in range(len(mean)):
        gap = part_mean[row] - mean[row]
        mean[row] += share * gap
        variance[row] = (1 - share) * (variance[row] + share * gap * gap) + share * part_variance[row]
