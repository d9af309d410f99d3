"""The arithmetic that the smooth predictors share.

A batch is held as features by lanes, a lane for each point, so that SIMD runs across points and each
point sees the same operations in the same order, whatever its batch.
"""

import numpy as np

from setpoint.arrays import Floats
from setpoint.compiled import compiled, vectorised
from setpoint.surrogates.predictors.base import Moments
from setpoint.surrogates.predictors.simd import LANES, UNITS, fill_tile

CURVES = {"identity": 0, "relu": 1, "tanh": 2, "gaussian": 3, "cauchy": 4}
IDENTITY = CURVES["identity"]
CHUNK = 31 * LANES  # At a power of two, a lane's features would all compete for one place in the cache.


def as_lanes(x: Floats, spare: int = 0) -> Floats:
    """`spare` unset features, then the columns of `x`, then each point's squared length."""
    lanes = np.empty((spare + x.shape[1] + 1, len(x) + -len(x) % LANES))
    _transpose(x, lanes[spare:])
    return lanes


def layer(weights: Floats, bias: Floats, inputs: Floats, curve: int) -> Floats:
    """curve(weights @ inputs + bias). Features beyond the weights' columns are ignored."""
    out = np.empty((len(weights), inputs.shape[1]))
    fill_layer(weights, bias, inputs, curve, out)
    return out


def moments(outputs: Floats, count: int) -> Moments:
    """The first output is the mean, and the squares of the others sum to the variance."""
    return outputs[0, :count], square_sum(outputs[1:], count)


@vectorised
def square_sum(features: Floats, count: int) -> Floats:
    total = np.empty(count)
    for lane in range(count):
        total[lane] = 0.0
    for feature in range(len(features)):
        for lane in range(count):
            total[lane] += features[feature, lane] * features[feature, lane]
    return total


@compiled
def _transpose(x: Floats, out: Floats) -> None:
    width = x.shape[1]
    for lane in range(out.shape[1]):
        length = 0.0
        for column in range(width):
            cell = x[lane, column] if lane < len(x) else 0.0
            out[column, lane] = cell
            length += cell * cell
        out[width, lane] = length


@vectorised
def _decay(t: float) -> float:
    """exp(-t) to eleven digits, in a predictor that SIMD can run: a short series, squared eight times."""
    u = (40.0 if t > 40.0 else t) * (-1 / 256)
    tail = 1 / 24 + u * (1 / 120 + u * (1 / 720 + u * (1 / 5040)))
    power = 1.0 + u * (1.0 + u * (1 / 2 + u * (1 / 6 + u * tail)))
    for _ in range(8):
        power *= power
    return power


@vectorised
def fill_layer(weights: Floats, bias: Floats, inputs: Floats, curve: int, out: Floats) -> None:
    """As `layer`. The number of lanes must be a multiple of LANES."""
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
