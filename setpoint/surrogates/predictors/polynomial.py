"""A sum of products of columns: a fitted curve, or a mass balance."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from setpoint.arrays import Floats, Ints
from setpoint.surrogates.predictors.base import Moments, Predictor, require, require_array


@dataclass(frozen=True, eq=False)
class Polynomial(Predictor, stored="Polynomial coefficients factors floored"):
    """It has no model variance of its own, and is blank where a column that it reads is."""

    coefficients: Floats
    factors: tuple[Ints, ...]  # For each coefficient, the columns that multiply it.
    floored: bool  # At 0.

    continuous = True

    @classmethod
    def of(cls, terms: Iterable[tuple[float, Sequence[int]]], *, floored: bool = False) -> "Polynomial":
        coefficients, factors = zip(*terms, strict=True)
        columns = tuple(np.array(each, dtype=np.int64) for each in factors)
        return cls(np.array(coefficients, dtype=np.float64), columns, floored)

    def predict(self, x: Floats) -> Moments:
        total = np.zeros(len(x))
        for term, columns in zip(self.coefficients.tolist(), self.factors, strict=True):
            for column in columns.tolist():
                term = term * x[:, column]
            total += term
        return np.maximum(total, 0.0) if self.floored else total, np.zeros(len(x))

    def check(self, width: int) -> None:
        require_array(self.coefficients, np.float64, len(self.factors))
        require(isinstance(self.floored, bool), "a polynomial is incomplete")
        for columns in self.factors:
            require_array(columns, np.int64, None)
            require(((columns >= 0) & (columns < width)).all(), "a term's column does not exist")
