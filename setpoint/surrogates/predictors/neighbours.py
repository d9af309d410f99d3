"""The mean of the nearest rows of history."""

from dataclasses import dataclass, replace

import numpy as np

from setpoint.arrays import Bools, Floats
from setpoint.compiled import compiled
from setpoint.simd import LANES
from setpoint.surrogates.predictors.base import Moments, Predictor, in_chunks, require, require_array
from setpoint.surrogates.predictors.layers import IDENTITY, fill_layer


@dataclass(frozen=True, eq=False)
class Neighbours(Predictor, stored="Neighbours points values count"):
    """Of equally near rows the earlier wins. The variance is that of the neighbours' mean."""

    points: Floats  # A column for each row of history: -2 x its inputs, then its squared length. Padded.
    values: Floats
    count: int

    @classmethod
    def of(cls, x: Floats, y: Floats, count: int) -> "Neighbours":
        points = np.zeros((x.shape[1] + 1, len(x) + -len(x) % LANES))
        points[:-1, : len(x)], points[-1, : len(x)] = -2 * x.T, (x * x).sum(axis=1)
        return cls(points, y.copy(), count)

    def predict(self, x: Floats) -> Moments:
        return in_chunks(self._predict, x, max(1, 2**17 // len(self.values)))

    def _predict(self, x: Floats) -> Moments:
        # Squared distances, less each query's own squared length, which does not change their order.
        queries = np.ones((len(x), x.shape[1] + 1))
        queries[:, :-1] = x
        mean, variance = np.zeros(len(x)), np.zeros(len(x))
        distances = np.empty((len(x), self.points.shape[1]))
        fill_layer(queries, mean, self.points, IDENTITY, distances)
        _average_nearest(distances, self.values, self.count, mean, variance)
        return mean, variance

    def bind(self, values: Floats, free: Bools) -> Predictor:
        points = self.points.compress(np.append(free, True), axis=0)
        points[-1] += (self.points[:-1][~free] * values[~free, None]).sum(axis=0)
        return replace(self, points=points)

    def check(self, width: int) -> None:
        require_array(self.values, np.float64, None)
        require_array(self.points, np.float64, width + 1, len(self.values) + -len(self.values) % LANES)
        require(type(self.count) is int and 0 < self.count <= len(self.values), "neighbours are missing")


@compiled
def _average_nearest(distances: Floats, values: Floats, count: int, mean: Floats, variance: Floats) -> None:
    nearest, found = np.empty(count), np.empty(count)
    for query in range(len(distances)):
        for rank in range(count):
            nearest[rank], found[rank] = np.inf, np.nan
        furthest = np.inf
        for row in range(len(values)):
            distance = distances[query, row]
            if distance < furthest:
                rank = count - 1
                while rank > 0 and nearest[rank - 1] > distance:
                    nearest[rank], found[rank] = nearest[rank - 1], found[rank - 1]
                    rank -= 1
                nearest[rank], found[rank] = distance, values[row]
                furthest = nearest[count - 1]
        for rank in range(count):
            mean[query] += found[rank] / count
        for rank in range(count):
            variance[query] += (found[rank] - mean[query]) ** 2 / (count * max(count - 1, 1))
