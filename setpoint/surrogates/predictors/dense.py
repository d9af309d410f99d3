"""A dense network. With one layer it is a linear model."""

from dataclasses import dataclass, replace

import numpy as np

from setpoint.arrays import Bools, Floats
from setpoint.compiled import lean
from setpoint.surrogates.predictors.base import Moments, Predictor, require, require_array
from setpoint.surrogates.predictors.layers import CURVES, forward


@dataclass(frozen=True, eq=False)
class Dense(Predictor, stored="Dense weights biases curve"):
    """The first output is the mean. The squares of any further outputs sum to the variance."""

    weights: tuple[Floats, ...]  # Each is outputs by inputs, in C order.
    biases: tuple[Floats, ...]
    curve: str = "identity"  # Of the hidden layers: "relu" or "tanh".

    continuous = True

    @classmethod
    def linear(cls, slopes: Floats, intercept: float) -> "Dense":
        """A plane, with no model variance of its own."""
        return cls((np.array([slopes], dtype=np.float64),), (np.array([float(intercept)]),))

    def predict(self, x: Floats) -> Moments:
        if len(self.biases) == len(self.biases[0]) == 1:
            _fill_plane(x, self.weights[0], self.biases[0], mean := np.empty(len(x)))
            return mean, np.zeros(len(x))
        return forward(x, self.weights, self.biases, self.curve)

    def bind(self, values: Floats, free: Bools) -> Predictor:
        weights, bias = fold_constants(self.weights[0], self.biases[0], values, free)
        return replace(self, weights=(weights, *self.weights[1:]), biases=(bias, *self.biases[1:]))

    def check(self, width: int) -> None:
        require(self.curve in CURVES and 0 < len(self.weights) == len(self.biases), "a network is incomplete")
        for weights, bias in zip(self.weights, self.biases, strict=True):
            require_array(weights, np.float64, None, width)
            width = len(weights)
            require_array(bias, np.float64, width)
        require(width, "a network has no output")


def fold_constants(weights: Floats, bias: Floats, values: Floats, free: Bools) -> tuple[Floats, Floats]:
    """A layer over its free inputs alone, the others moved into the bias."""
    return weights.compress(free, axis=1), bias + weights @ np.where(free, 0.0, values)


@lean
def _fill_plane(x: Floats, weights: Floats, bias: Floats, out: Floats) -> None:
    """For a single output, turning rows into lanes would cost more than the arithmetic."""
    for row in range(len(x)):
        total = bias[0]
        for column in range(x.shape[1]):
            total += weights[0, column] * x[row, column]
        out[row] = total
