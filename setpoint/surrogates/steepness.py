"""Where a model is steep, a small error in where it falls is a large error in what it predicts."""

from dataclasses import dataclass

import numpy as np

from setpoint.arrays import Floats
from setpoint.surrogates.predictors import Predictor

_CHUNK = 512  # Rows at a time, since each is copied for every move.


@dataclass(frozen=True)
class Steepness:
    nudges: dict[str, float]  # A small move of each numeric setpoint.
    weight: float = 1.0  # What a unit of squared change adds to the errors' variance, over that on the flat.
    flat: float = 1.0  # The factor on the flat, such that history's mean factor is 1.

    def squared_change(self, predictor: Predictor, inputs: tuple[str, ...], x: Floats) -> Floats:
        """The mean squared change in the prediction, over a nudge up and a nudge down of each setpoint."""
        nudges = np.diag([self.nudges.get(name, 0.0) for name in inputs])
        nudges = nudges[nudges.any(axis=1)]
        moves = np.vstack([np.zeros(len(inputs)), nudges, -nudges])
        means = np.empty((len(moves), len(x)))
        for start in range(0, len(x), _CHUNK):
            moved = (x[start : start + _CHUNK] + moves[:, None]).reshape(-1, len(inputs))
            means[:, start : start + _CHUNK] = predictor.predict(moved)[0].reshape(len(moves), -1)
        return np.asarray(np.nan_to_num((means[1:] - means[0]) ** 2).sum(axis=0) / (2 * len(self.nudges)))

    def __call__(self, predictor: Predictor, inputs: tuple[str, ...], x: Floats) -> Floats:
        return self.factor(self.squared_change(predictor, inputs, x))

    def factor(self, squared_changes: Floats) -> Floats:
        return self.flat * (1 + self.weight * squared_changes)
