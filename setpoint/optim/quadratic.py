"""A quadratic model of the problem near one point, measured by finite differences."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from setpoint.arrays import Bools, Floats
from setpoint.optim.batch import Batch
from setpoint.optim.space.piece import Piece
from setpoint.optim.space.wolfe import FIRST_ATOM, Face

# What a descent minimises, in column 0, and what it holds at or below zero, in the others.
Goal = Callable[[Batch], Floats]
Measured = tuple[Floats, Floats]  # A goal's values at a point, and their gradients.

NUDGE = 1e-6
FIRST_CURVATURE = 0.5
LEAST_CURVATURE = 1e-3


def first_objective(batch: Batch) -> Floats:
    return np.concatenate([batch.costs[:, :1], batch.constraints], axis=1)


@dataclass(eq=False)
class QuadraticModel:
    """The goal near `point`: each column's value, gradients and Hessian, per unit of the piece's scale.

    Each limit keeps its own Hessian, so what one step teaches holds whichever limits come to bind.
    """

    piece: Piece
    point: Floats
    values: Floats
    gradient: Floats
    hessian: Floats
    multipliers: Floats
    unit: float  # The cost that counts as 1 beside the constraints.
    learnt: bool = False
    face: Face = FIRST_ATOM  # Of the hull: where the last step ended, and the search for the next sets out.
    converged: bool = False  # Whether a descent found `point` to be an optimum, within the limits.

    @classmethod
    def first(cls, piece: Piece, point: Floats, values: Floats, gradient: Floats) -> "QuadraticModel":
        unit = max(piece.polytope.swing(gradient[0]), 1e-3 * float(np.linalg.norm(gradient[0]))) or 1.0
        hessian = np.zeros((*gradient.shape, len(point)))
        return cls(piece, point, values, gradient, hessian, np.zeros(len(values) - 1), unit)

    def at(self, point: Floats, values: Floats, gradient: Floats) -> "QuadraticModel":
        """Elsewhere, with the Hessian already learnt."""
        return QuadraticModel(
            self.piece,
            point,
            values,
            gradient,
            self.hessian,
            self.multipliers,
            self.unit,
            self.learnt,
            self.face,
        )

    def gradient_at(self, point: Floats) -> Floats:
        gradient: Floats = self.gradient + self.hessian @ self.moves(point)
        return gradient

    def converged_at(self, point: Floats) -> "QuadraticModel":
        """As it expects to be at an optimum that is too near to be worth measuring."""
        model = self.at(point, self.expected(self.moves(point)), self.gradient_at(point))
        model.converged = True
        return model

    @property
    def least_cost(self) -> float:
        """At an optimum: the cost, were the limits that bind met exactly."""
        return float(self.values[0] + self.unit * (self.multipliers @ self.values[1:]))

    def priced(self, multipliers: Floats) -> "QuadraticModel":
        model = self.at(self.point, self.values, self.gradient)
        model.multipliers = multipliers
        return model

    def expected(self, move: Floats) -> Floats:
        values: Floats = self.values + (self.gradient + self.hessian @ move / 2) @ move
        return values

    @property
    def force(self) -> float:
        """How hard the limits push back, all together."""
        return math.hypot(*self.multipliers.tolist())

    def updated(self, move: Floats, changes: Floats) -> "QuadraticModel":
        """Update the Hessian for gradients that changed so over `move`: by rank one where that is safe."""
        hessian, length = self.hessian, move @ move
        if not self.learnt:
            hessian = (changes @ move / length).clip(0)[:, None, None] * np.eye(len(move))
        missed = changes - hessian @ move
        along = missed @ move
        ways = np.where((along**2 > 0.01 * length * (missed**2).sum(axis=1))[:, None], missed, move)
        ways /= (ways @ move)[:, None]
        half = (missed - along[:, None] / 2 * ways)[:, :, None] * ways[:, None]
        hessian = hessian + half + half.transpose(0, 2, 1)
        model = self.at(self.point, self.values, self.gradient)
        if math.isfinite(hessian.sum()):
            model.hessian, model.learnt = hessian, True
        return model

    @property
    def weights(self) -> Floats:
        """What each column counts for in the Lagrangian."""
        return np.concatenate([[1 / self.unit], self.multipliers])

    @cached_property
    def _shape(self) -> tuple[Floats, Floats]:
        """Orthogonal rows that square to the Lagrangian's Hessian made positive, and its eigenvalues."""
        size = len(self.point)
        if not self.learnt:
            return FIRST_CURVATURE**0.5 * np.eye(size), np.full(size, FIRST_CURVATURE)
        hessian, axes = np.linalg.eigh(
            (self.weights @ self.hessian.reshape(-1, size * size)).reshape(size, size)
        )
        floor = LEAST_CURVATURE + 1e-9 * max(-hessian[0], hessian[-1])
        curvatures = np.maximum(np.maximum(hessian, -0.1 * hessian), floor)
        return (axes * np.sqrt(curvatures)).T, curvatures

    def moves(self, points: Floats) -> Floats:
        moves: Floats = (points - self.point) / self.piece.polytope.scale
        return moves

    @property
    def rounding(self) -> float:
        """The most that a step of each variable can change the cost by, in its `unit`."""
        return float(
            np.abs(self.gradient[0]) @ (self.piece.grid.steps / self.piece.polytope.scale) / self.unit
        )

    def lies_near(self, others: Sequence[Floats]) -> bool:
        return any(np.abs(self.moves(other)).max() < 0.03 for other in others)

    def bending(self, moves: Floats) -> Floats:
        """What the Hessian add to each column over each move."""
        added: Floats = (self.hessian @ moves.T * moves.T).sum(axis=1).T / 2
        return added

    def merit(self, values: Floats, penalty: float) -> Floats:
        violation = np.hypot.reduce(np.maximum(values[..., 1:], 0), axis=-1, initial=0.0)
        merit: Floats = (values[..., 0] - self.values[0]) / self.unit + penalty * violation
        return merit

    def expected_merit(self, moves: Floats, penalty: float) -> Floats:
        bend: Floats = ((moves @ self._shape[0].T) ** 2).sum(axis=-1) / 2
        return self.merit(self.values + moves @ self.gradient.T, penalty) + bend

    def best_within(self, low: Floats, high: Floats, margins: Floats) -> tuple[Floats, Floats, Floats]:
        """For each row of bounds, or of margins on the limits: the optimum, the limits' multipliers, and by
        how far it misses the polytope."""
        (root, curvatures), grid = self._shape, self.piece.grid
        aim = root @ self.gradient[0] / (-self.unit * curvatures)
        # A stepped variable that is held on a step may lie half a step from the hull.
        slack = 0.4999 * grid.steps * ((low == high).all(axis=0) & ~grid.in_sums)
        room = -self.values[1:] - margins
        ends, multipliers, misses, self.face = self.piece.polytope.descend(
            self.point, low, high, slack, root, aim, self.gradient[1:], room, self.face
        )
        return ends, multipliers, misses


def nudged(piece: Piece, point: Floats, moving: Bools) -> Floats:
    """The point, and then one nudge of each moving variable."""
    ways = np.where(piece.upper - point >= point - piece.lower, NUDGE, -NUDGE) * piece.polytope.scale
    nudges = (moving.nonzero()[0][:, None] == np.arange(len(point))) * ways
    return np.concatenate([point[None], point + nudges])


def slopes(piece: Piece, points: Floats, values: Floats, moving: Bools) -> Measured:
    """From the goal's `values` at the `nudged` points."""
    values[:, 1:] = np.minimum(np.maximum(values[:, 1:], -1e6), 1e6)
    runs = (points[1:] - points[0]) @ (1 / piece.polytope.scale)
    gradient = np.zeros((values.shape[1], len(moving)))
    gradient[:, moving] = (values[1:] - values[0]).T / runs
    gradient[~np.isfinite(gradient)] = 0.0
    return values[0], gradient
