"""A one-dimensional convolutional network: convolution, ReLU, dense layer, ReLU, linear output."""

from typing import NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from setpoint.arrays import Floats
from setpoint.surrogates.predictors import Dense

_BATCH_ROWS = 64
_PATIENCE_EPOCHS = 25


class ConvNet(NamedTuple):
    """The weights. The filters slide along the inputs, in their order, without padding."""

    filters: Floats  # width x filters
    filter_bias: Floats
    dense: Floats  # (positions x filters) x units
    dense_bias: Floats
    output: Floats  # units x 1
    output_bias: Floats

    @classmethod
    def random(cls, inputs: int, filters: int, width: int, units: int, rng: np.random.Generator) -> Self:
        width = min(width, inputs)
        weights = []
        for fan_in, fan_out in (width, filters), ((inputs - width + 1) * filters, units), (units, 1):
            weights += [rng.normal(0, np.sqrt(2 / (fan_in + fan_out)), (fan_in, fan_out)), np.zeros(fan_out)]
        return cls(*weights)

    def predict(self, x: Floats) -> Floats:
        return self._forward(x)[-1]

    def gradient(self, x: Floats, y: Floats) -> tuple[Floats, ...]:
        """Of the mean squared error, for each of the weights."""
        windows, maps, hidden, predicted = self._forward(x)
        at_output = (2 * (predicted - y) / len(y))[:, None]
        at_hidden = at_output @ self.output.T * (hidden > 0)
        at_maps = (at_hidden @ self.dense.T * (maps > 0)).reshape(len(windows), -1)
        return (
            windows.T @ at_maps,
            at_maps.sum(axis=0),
            maps.T @ at_hidden,
            at_hidden.sum(axis=0),
            hidden.T @ at_output,
            at_output.sum(axis=0),
        )

    def unrolled(self) -> Dense:
        """The same function as three dense layers, since a convolution is a banded matrix."""
        width, filters = self.filters.shape
        positions = len(self.dense) // filters
        banded = np.zeros((positions, filters, positions + width - 1))
        for position in range(positions):
            banded[position, :, position : position + width] = self.filters.T
        weights = banded.reshape(len(self.dense), -1), self.dense.T.copy(), self.output.T.copy()
        biases = np.tile(self.filter_bias, positions), self.dense_bias.copy(), self.output_bias.copy()
        return Dense(weights, biases, "relu")

    def _forward(self, x: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        width = len(self.filters)
        windows = sliding_window_view(x, width, axis=1).reshape(-1, width)
        maps = np.maximum(windows @ self.filters + self.filter_bias, 0).reshape(len(x), -1)
        hidden = np.maximum(maps @ self.dense + self.dense_bias, 0)
        return windows, maps, hidden, (hidden @ self.output + self.output_bias)[:, 0]


def train(
    start: ConvNet,
    rows: tuple[Floats, Floats],
    checks: tuple[Floats, Floats],
    epochs: int,
    rate: float,
    rng: np.random.Generator,
) -> ConvNet:
    """Adam on the squared error of `rows`. Returns the weights of the epoch that did best on `checks`."""
    x, y = rows
    flat = np.concatenate([weights.ravel() for weights in start])
    views = np.split(flat, np.cumsum([weights.size for weights in start])[:-1])
    network = ConvNet(*(view.reshape(weights.shape) for view, weights in zip(views, start, strict=True)))
    momentum, power = np.zeros_like(flat), np.zeros_like(flat)
    best, best_error, best_epoch, step = flat.copy(), np.inf, 0, 0
    for epoch in range(epochs):
        for batch in np.array_split(rng.permutation(len(y)), max(1, len(y) // _BATCH_ROWS)):
            gradient = np.concatenate([part.ravel() for part in network.gradient(x[batch], y[batch])])
            step += 1
            momentum += 0.1 * (gradient - momentum)
            power += 0.001 * (gradient * gradient - power)
            flat -= rate * np.sqrt(1 - 0.999**step) / (1 - 0.9**step) * momentum / (np.sqrt(power) + 1e-8)
        error = float(np.mean((network.predict(checks[0]) - checks[1]) ** 2))
        if error < best_error:
            best, best_error, best_epoch = flat.copy(), error, epoch
        elif epoch - best_epoch >= _PATIENCE_EPOCHS:
            break
    flat[:] = best
    return network
