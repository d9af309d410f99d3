"""How rows scatter about a model: some wildly, and those of one group together."""

import numpy as np

from setpoint.arrays import Floats, Ints
from setpoint.compiled import vectorised
from setpoint.surrogates.estimators.smooth.student import fit_student

# Student's t replaces the normal law only if it is likelier by this many nats.
TAILS_EVIDENCE = 3.0
FREEDOMS = (30, 12, 6, 4)


class NoiseModel:
    """Errors with covariance diag(1 / weights) + shared * (same group), up to one overall factor.

    Without the shared part, a model would bend to fit each heat's own offset, which no new heat has.
    """

    def __init__(self, groups: Ints, weights: Floats | None = None, shared: float = 0.0) -> None:
        self.groups: Ints = np.unique(groups, return_inverse=True)[1]
        self.weights = np.ones(len(groups)) if weights is None else weights
        self.totals = np.bincount(self.groups, self.weights)
        self.grouped = len(self.totals) < len(groups)
        self.shared = shared
        self._roots = np.sqrt(self.weights)

    def take(self, rows: Ints) -> "NoiseModel":
        return NoiseModel(self.groups[rows], self.weights[rows], self.shared)

    def whiten(self, table: Floats) -> Floats:
        """Mix the table's rows, in place, so that their errors are independent and alike."""
        self.mix(table)
        return table

    def mix(self, table: Floats, *, transposed: bool = False) -> Floats:
        """Whiten in place, or apply that step's transpose. Gives each group's weighted sum from before."""
        sums = np.zeros((len(self.totals), table.shape[1]), table.dtype)
        shrink = (1 - 1 / np.sqrt(1 + self.shared * self.totals)) / self.totals
        gathered, handed_back = (self._roots, self.weights) if transposed else (self.weights, self._roots)
        _mix_rows(table, self.groups, gathered, self._roots, handed_back * shrink[self.groups], sums)
        return sums

    def robust(self, errors: Floats) -> "NoiseModel":
        """Reweighted by the likeliest Student's t for these errors, so that a wild row loses its pull."""
        offsets = (
            np.bincount(self.groups, self.weights * errors) * self.shared / (1 + self.shared * self.totals)
        )
        squares = (errors - offsets[self.groups]) ** 2
        squares /= squares.mean() + 1e-20
        student, normal = (
            fit_student(squares, FREEDOMS, steps=8),
            -0.5 * len(errors) * np.log(2 * np.pi * np.e),
        )
        weights = (
            student.weights if student.log_likelihood > normal + TAILS_EVIDENCE else np.ones(len(errors))
        )
        return NoiseModel(self.groups, weights / weights.mean(), self.shared)


@vectorised
def _mix_rows(
    table: Floats, groups: Ints, gathered: Floats, kept: Floats, taken: Floats, sums: Floats
) -> None:
    for row in range(len(table)):
        group, share = groups[row], gathered[row]
        for column in range(table.shape[1]):
            sums[group, column] += share * table[row, column]
    for row in range(len(table)):
        group, own, common = groups[row], kept[row], taken[row]
        for column in range(table.shape[1]):
            table[row, column] = own * table[row, column] - common * sums[group, column]
