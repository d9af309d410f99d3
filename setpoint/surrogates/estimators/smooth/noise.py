"""How rows scatter about a model: some wildly, and those of one group together."""

import numpy as np
from scipy import sparse

from setpoint.arrays import Floats, Ints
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
        # Sums the rows of each group, once they are scaled by the roots of their weights.
        self.members = sparse.csr_array((self._roots, (self.groups, np.arange(len(groups)))))
        # Networks are trained in float32, and converting or transposing costs more than a small product.
        self._by_type: dict[np.dtype, tuple[sparse.csr_array, sparse.csc_array]] = {}

    def take(self, rows: Ints) -> "NoiseModel":
        return NoiseModel(self.groups[rows], self.weights[rows], self.shared)

    def whiten(self, table: Floats, *, transposed: bool = False) -> Floats:
        """Mix the table's rows, in place, so that their errors are independent and alike."""
        roots = self._roots.astype(table.dtype)[:, None]
        if not transposed:
            table *= roots
        if self.shared:
            shrink = (1 - 1 / np.sqrt(1 + self.shared * self.totals)) / self.totals
            if table.dtype not in self._by_type:
                members = self.members.astype(table.dtype)
                self._by_type[table.dtype] = members, members.T
            gather, hand_back = self._by_type[table.dtype]
            table -= hand_back @ (shrink.astype(table.dtype)[:, None] * (gather @ table))
        if transposed:
            table *= roots
        return table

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
