"""A predictor behind the step that turns plant columns into its features."""

import math
from dataclasses import dataclass

import numpy as np

from setpoint.arrays import Bools, Floats, Ints
from setpoint.compiled import compiled
from setpoint.surrogates.predictors.base import Moments, Predictor, require, require_array

# The columns of `Encoded.rules`. A feature is SHIFT + SCALE * f(x), or BLANK where x is blank.
# f is (x == LEVEL) if LEVEL is set, else asinh(BEND * (x - ORIGIN)) if BEND is, else x - ORIGIN.
LEVEL, ORIGIN, BEND, SCALE, SHIFT, BLANK = range(6)
AS_IS = np.array([np.nan, 0.0, 0.0, 1.0, 0.0, np.nan])


@dataclass(frozen=True, eq=False)
class Encoded(Predictor, stored="Encoded source rules form"):
    source: Ints  # The column that each feature is made from.
    rules: Floats
    predictor: Predictor

    continuous = True

    def predict(self, x: Floats) -> Moments:
        return self.predictor.predict(encode(x, self.source, self.rules))

    def bind(self, values: Floats, free: Bools) -> Predictor:
        kept = free[self.source]
        predictor = self.predictor.bind(encode(np.array([values]), self.source, self.rules)[0], kept)
        source, rules = (np.cumsum(free) - 1)[self.source[kept]], self.rules[kept]
        unchanged = rules.tobytes() == AS_IS.tobytes() * len(rules)
        if unchanged and np.array_equal(source, np.arange(free.sum())):
            return predictor
        return Encoded(source, rules, predictor)

    def check(self, width: int) -> None:
        require_array(self.source, np.int64, None)
        require_array(self.rules, np.float64, len(self.source), len(AS_IS), finite=False)
        require(np.isfinite(self.rules[:, ORIGIN:BLANK]).all(), "a feature's scale is not finite")
        require(((self.source >= 0) & (self.source < width)).all(), "a feature's column does not exist")
        self.predictor.check(len(self.source))


def encode(x: Floats, source: Ints, rules: Floats) -> Floats:
    _fill_features(x, source, rules, features := np.empty((len(x), len(source))))
    return features


@compiled
def _fill_features(x: Floats, source: Ints, rules: Floats, features: Floats) -> None:
    for row in range(len(x)):
        for feature in range(len(source)):
            cell = x[row, source[feature]]
            if cell != cell:
                features[row, feature] = rules[feature, BLANK]
                continue
            if rules[feature, LEVEL] >= 0.0:
                cell = 1.0 if cell == rules[feature, LEVEL] else 0.0
            else:
                cell -= rules[feature, ORIGIN]
                if rules[feature, BEND] > 0.0:
                    size = abs(cell) * rules[feature, BEND]
                    cell = math.copysign(math.log(size + math.sqrt(size * size + 1.0)), cell)
            features[row, feature] = rules[feature, SHIFT] + rules[feature, SCALE] * cell
