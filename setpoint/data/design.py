"""Columns as a centred, scaled matrix for linear algebra, with a column for each category."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from setpoint.arrays import Floats, Ints
from setpoint.data.history.table import History

MOST_LEVELS = 40


@dataclass(frozen=True)
class DesignMatrix:
    """`owner` gives each matrix column's name, and `level` its category (NaN for a number)."""

    names: list[str]
    owner: Ints
    level: Floats
    centre: Floats
    scale: Floats

    @classmethod
    def of(cls, history: History, names: Sequence[str], most_levels: int | None = None) -> "DesignMatrix":
        """With `most_levels`, only a category's commonest labels get a column."""
        parts: list[tuple[int, float, float, float]] = []
        for index, name in enumerate(names):
            column = history.columns[name]
            if name in history.categories:
                shares = [float(np.mean(column == level)) for level in range(len(history.categories[name]))]
                levels = np.sort(np.argsort(np.negative(shares), kind="stable")[:most_levels])
                parts += [(index, level, shares[level], 1.0) for level in levels]
            else:
                parts.append((index, np.nan, *centre_and_scale(column)))
        owner, level, centre, scale = np.array(parts, dtype=np.float64).reshape(-1, 4).T.copy()
        return cls(list(names), owner.astype(np.int64), level, centre, scale)

    def slots(self, names: Sequence[str]) -> Ints:
        """The matrix columns that belong to these names."""
        return np.flatnonzero(np.array([name in names for name in self.names], dtype=bool)[self.owner])

    def part(self, slots: Ints) -> "DesignMatrix":
        return DesignMatrix(
            self.names, self.owner[slots], self.level[slots], self.centre[slots], self.scale[slots]
        )

    def matrix(self, values: Mapping[str, Floats | float], size: int) -> Floats:
        """A blank counts as the column's mean."""
        matrix = np.empty((size, len(self.owner)))
        for slot, (owner, level) in enumerate(zip(self.owner.tolist(), self.level.tolist(), strict=True)):
            value = values[self.names[owner]]
            matrix[:, slot] = value if level != level else value == level
        matrix -= self.centre
        matrix /= self.scale
        matrix[~np.isfinite(matrix)] = 0.0
        return matrix


def centre_and_scale(column: Floats) -> tuple[float, float]:
    """Mean and standard deviation. A constant gets a tiny scale, so that any other value lies far out."""
    present = column[np.isfinite(column)]
    if not len(present):
        return 0.0, 1.0
    centre = float(present.mean())
    return centre, float(present.std()) if np.ptp(present) > 0 else 1e-3 * (abs(centre) or 1.0)


def with_intercept(history: History, names: Sequence[str]) -> Floats:
    """History's own rows, for a least-squares fit."""
    matrix = DesignMatrix.of(history, names, MOST_LEVELS).matrix(history.columns, history.rows)
    return np.column_stack([np.ones(history.rows), matrix])
