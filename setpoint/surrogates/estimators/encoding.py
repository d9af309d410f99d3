"""Learning how to turn a sample's columns into features: categories, blanks and scale."""

from dataclasses import dataclass

import numpy as np

from setpoint.arrays import Bools, Floats, Ints
from setpoint.surrogates.estimators.base import Sample, varies
from setpoint.surrogates.predictors import Encoded, Predictor
from setpoint.surrogates.predictors.encoded import AS_IS, BEND, BLANK, LEVEL, ORIGIN, SCALE, SHIFT, encode

# Only a column's commonest categories get a feature each. The rest are learned together.
MOST_LEVELS = 40


@dataclass(frozen=True)
class Encoding:
    source: Ints
    rules: Floats

    def __call__(self, x: Floats) -> Floats:
        return encode(np.require(x, np.float64, ("W", "C", "E")), self.source, self.rules)

    def around(self, predictor: Predictor) -> Predictor:
        """A predictor over the features, as a predictor over the columns."""
        return Encoded(self.source, self.rules, predictor)

    @property
    def numeric(self) -> Bools:
        """Which features are measurements, and not flags for a category or a blank."""
        return np.asarray(np.isnan(self.rules[:, LEVEL]) & (self.rules[:, SCALE] != 0))

    @property
    def labels(self) -> list[tuple[int, str]]:
        """What tells each feature from the others, also in an encoding of other rows."""
        kinds = np.where(self.numeric, "number", self.rules[:, LEVEL].astype(str))
        return list(zip(self.source.tolist(), kinds.tolist(), strict=True))

    def directions(self, sample: Sample) -> Ints:
        return np.where(self.numeric, sample.directions[self.source], 0)

    def rescaled(self, factor: Floats, shift: Floats | float = 0.0) -> "Encoding":
        """Each feature times `factor`, plus `shift`."""
        rules = self.rules.copy()
        rules[:, [SCALE, SHIFT, BLANK]] *= factor[:, None]
        rules[:, SHIFT] += shift
        rules[:, BLANK] += shift
        return Encoding(self.source, rules)

    def spreads(self, features: Floats) -> Floats:
        """Each measurement's standard deviation. A flag counts a half, or a rare one would blow up."""
        return np.where(self.numeric, features.std(axis=0), 0.5)

    def standardised(self, x: Floats) -> "Encoding":
        features = self(x)
        factor = 1 / self.spreads(features)
        return self.rescaled(factor, -features.mean(axis=0) * factor)

    def bent(self, origins: Floats, bends: Floats) -> "Encoding":
        """Where `bends` is positive, a filled and unscaled feature becomes asinh(bend * (x - origin))."""
        rules, chosen = self.rules.copy(), bends > 0
        rules[chosen, ORIGIN], rules[chosen, BEND] = origins[chosen], bends[chosen]
        rules[chosen, BLANK] = np.arcsinh(bends * (rules[:, BLANK] - origins))[chosen]
        return Encoding(self.source, rules)


def plain_encoding(sample: Sample, *, fill: bool = False) -> Encoding:
    """Numbers as they are, and a flag for each category. Columns that never vary are left out.

    With `fill`, a blank number becomes its column's median, and a flag says that it was blank.
    """
    source: list[int] = []
    rules: list[Floats] = []
    for index, column in enumerate(sample.x.T):
        made = _category_rules(column) if sample.levels[index] else _number_rules(column, fill)
        source += [index] * len(made)
        rules += made
    return Encoding(np.array(source, dtype=np.int64), np.array(rules).reshape(-1, len(AS_IS)))


def standard_encoding(sample: Sample) -> Encoding:
    """Filled, centred and scaled."""
    return plain_encoding(sample, fill=True).standardised(sample.x)


def _rule(changes: dict[int, float]) -> Floats:
    rule = AS_IS.copy()
    rule[list(changes)] = list(changes.values())
    return rule


def _number_rules(column: Floats, fill: bool) -> list[Floats]:
    known = column[~np.isnan(column)]
    rules = []
    if varies(known):
        rules.append(_rule({BLANK: float(np.median(known)) if fill else np.nan}))
    if 0 < len(known) < len(column) and (fill or not varies(known)):
        rules.append(_rule({SCALE: 0.0, BLANK: 1.0}))
    return rules


def _category_rules(column: Floats) -> list[Floats]:
    levels, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    commonest = np.sort(np.argsort(-counts, kind="stable")[:MOST_LEVELS])
    return [_rule({LEVEL: levels[at], BLANK: 0.0}) for at in commonest if counts[at] < len(column)]
