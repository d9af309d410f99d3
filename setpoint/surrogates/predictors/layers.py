"""The arithmetic that the smooth predictors share.

A batch is held as features by lanes, a lane for each point, so that SIMD runs across points and each
point sees the same operations in the same order, whatever its batch.
"""

import numpy as np

from setpoint.arrays import Floats
from setpoint.compiled import inner, lean
from setpoint.simd import LANES, UNITS, fill_squares, fill_tile
from setpoint.surrogates.predictors.base import Moments

CURVES = {"identity": 0, "relu": 1, "tanh": 2, "gaussian": 3, "cauchy": 4}
IDENTITY = CURVES["identity"]


def forward(
    x: Floats, weights: tuple[Floats, ...], biases: tuple[Floats, ...], curve: str, far_variance: float = 0.0
) -> Moments:
    """A network's first output is the mean, and the squares of its others sum to the variance.

    Each layer reads as many as it has weights for of: the units of the layers before it, the latest first,
    then `x`, then its squared length. `far_variance` is added as far as the last hidden units are all 0.
    """
    mean, variance = np.empty(len(x)), np.empty(len(x))
    layers, features = len(biases), np.empty((sum(map(len, biases)) + x.shape[1] + 1, LANES))
    if layers == 1:  # Each length of the tuples is compiled anew, and most have two.
        weights, biases = weights * 2, biases * 2
    _forward(x, weights, biases, layers, CURVES[curve], far_variance, features, mean, variance)
    return mean, variance


@lean
def _forward(
    x: Floats, weights: tuple[Floats, ...], biases: tuple[Floats, ...], layers: int, curve: int,
    far_variance: float, features: Floats, mean: Floats, variance: Floats,
) -> None:  # fmt: skip
    width, units, last = x.shape[1], len(features) - x.shape[1] - 1, layers - 1
    for start in range(0, len(x), LANES):
        count = LANES if start + LANES < len(x) else len(x) - start
        for lane in range(LANES):
            length = 0.0
            for column in range(width):
                cell = features[units + column, lane] = x[start + (lane if lane < count else 0), column]
                length += cell * cell
            features[units + width, lane] = length
        end = hidden = units
        for layer in range(last + 1):
            hidden, end = end, end - len(biases[layer])
            bend = curve if layer < last else IDENTITY
            fill_layer(weights[layer], biases[layer], features[hidden:], bend, features[end:hidden])
        for lane in range(count):
            mean[start + lane] = features[0, lane]
        fill_squares(features, 1, hidden)
        for lane in range(count):
            variance[start + lane] = features[0, lane]
        if far_variance:
            fill_squares(features, hidden, hidden + len(biases[last - 1]))
            for lane in range(count):
                variance[start + lane] += far_variance * (
                    0.0 if features[0, lane] > 1.0 else 1.0 - features[0, lane]
                )


@inner
def _decay(t: float) -> float:
    """exp(-t) to eleven digits, in a predictor that SIMD can run: a short series, squared eight times."""
    u = (40.0 if t > 40.0 else t) * (-1 / 256)
    tail = 1 / 24 + u * (1 / 120 + u * (1 / 720 + u * (1 / 5040)))
    power = 1.0 + u * (1.0 + u * (1 / 2 + u * (1 / 6 + u * tail)))
    for _ in range(8):
        power *= power
    return power


@lean
def fill_layer(weights: Floats, bias: Floats, inputs: Floats, curve: int, out: Floats) -> None:
    """curve(weights @ inputs + bias). The number of lanes must be a multiple of LANES."""
    for block in range(out.shape[1] // LANES):
        for unit in range(0, len(weights), UNITS):
            fill_tile(weights, bias, inputs, out, unit, block * LANES)
    flat = out.reshape(-1)
    if curve == 1:
        for i in range(len(flat)):
            flat[i] = 0.0 if flat[i] < 0.0 else flat[i]
    elif curve == 2:
        for i in range(len(flat)):
            decayed = _decay(2.0 * abs(flat[i]))
            size = (1.0 - decayed) / (1.0 + decayed)
            flat[i] = -size if flat[i] < 0.0 else size
    elif curve == 3:
        for i in range(len(flat)):
            flat[i] = _decay(flat[i])
    elif curve == 4:
        for i in range(len(flat)):
            flat[i] = 1.0 / (1.0 + flat[i])
