"""A predictor behind the cleaning rules that it was trained with."""

from dataclasses import dataclass

import numpy as np

from setpoint.arrays import Bools, Floats
from setpoint.surrogates.predictors.base import Moments, Predictor, require_array

# The rules of a column: its two fences, what replaces a value beyond each, and what replaces a blank.
RULES = 5


@dataclass(frozen=True, eq=False)
class Fenced(Predictor, stored="Fenced rules form"):
    rules: Floats
    predictor: Predictor

    def predict(self, x: Floats) -> Moments:
        return self.predictor.predict(cleaned(x, self.rules))

    def bind(self, values: Floats, free: Bools) -> Predictor:
        inner = self.predictor.bind(cleaned(values, self.rules), free)
        return Fenced(np.ascontiguousarray(self.rules[:, free]), inner)

    def check(self, width: int) -> None:
        require_array(self.rules, np.float64, RULES, width, finite=False)
        self.predictor.check(width)


def cleaned(x: Floats, rules: Floats) -> Floats:
    low, high, under, over, fill = rules
    return np.where(np.isnan(x), fill, np.where(x < low, under, np.where(x > high, over, x)))
