"""A kernel expansion with a linear trend: support vector regression and Gaussian processes."""

from dataclasses import dataclass

import numpy as np

from setpoint.arrays import Bools, Floats
from setpoint.surrogates.predictors.base import Moments, Predictor, require, require_array, require_number
from setpoint.surrogates.predictors.dense import fold_constants
from setpoint.surrogates.predictors.layers import CURVES, forward


@dataclass(frozen=True, eq=False)
class Kernel(Predictor, stored="Kernel distance distance_bias weights bias curve far_variance"):
    """weights @ [curve(squared distance to each centre), x] + bias, its outputs read as `Dense` reads its."""

    distance: Floats  # The squared distances are distance @ [x, |x|²] + distance_bias.
    distance_bias: Floats
    weights: Floats
    bias: Floats
    curve: str  # "gaussian", exp(-d²), or "cauchy", 1 / (1 + d²).
    far_variance: float  # The model variance that is added out of reach of every centre.

    continuous = True

    @classmethod
    def of(
        cls,
        centres: Floats,
        gamma: float,
        weights: Floats,
        bias: Floats,
        curve: str,
        far_variance: float = 0.0,
    ) -> "Kernel":
        """Squared distances are multiplied by `gamma`."""
        distance = np.ascontiguousarray(gamma * np.column_stack([-2 * centres, np.ones(len(centres))]))
        lengths = gamma * (centres**2).sum(axis=1)
        return cls(distance, lengths, np.ascontiguousarray(weights), bias.copy(), curve, float(far_variance))

    def predict(self, x: Floats) -> Moments:
        weights, biases = (self.distance, self.weights), (self.distance_bias, self.bias)
        return forward(x, weights, biases, self.curve, self.far_variance)

    def bind(self, values: Floats, free: Bools) -> Predictor:
        held = np.where(free, 0.0, values)
        # The held columns add to the squared length too, which the last column of `distance` weighs.
        distance = self.distance.compress(np.concatenate([free, [True]]), axis=1)
        distance_bias = self.distance_bias + self.distance @ np.concatenate([held, [held @ held]])
        count = len(self.distance)
        trend, bias = fold_constants(self.weights[:, count:], self.bias, values, free)
        weights = np.concatenate([self.weights[:, :count], trend], axis=1)
        return Kernel(distance, distance_bias, weights, bias, self.curve, self.far_variance)

    def check(self, width: int) -> None:
        require_array(self.distance, np.float64, None, width + 1)
        require_array(self.distance_bias, np.float64, len(self.distance))
        require_array(self.weights, np.float64, None, len(self.distance) + width)
        require_array(self.bias, np.float64, len(self.weights))
        require_number(self.far_variance)
        require(self.curve in CURVES and len(self.bias) and self.far_variance >= 0, "a kernel is incomplete")
