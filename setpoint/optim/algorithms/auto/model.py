"""A quadratic model of the problem near one point, measured by finite differences."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from setpoint.arrays import Bools, Floats
from setpoint.optim.batch import Batch
from setpoint.optim.evaluator import Evaluator
from setpoint.optim.piece import Piece

# What a descent minimises, in column 0, and what it holds at or below zero, in the others.
Goal = Callable[[Batch], Floats]

NUDGE = 1e-6
FIRST_CURVATURE = 0.5


def first_objective(batch: Batch) -> Floats:
    return np.column_stack([batch.cost, batch.constraints])


@dataclass(frozen=True, eq=False)
class Model:
    """The goal near `point`: values, slopes (a row each, per unit of the piece's scale) and curvature."""

    piece: Piece
    point: Floats
    values: Floats
    slopes: Floats
    curvature: Floats
    unit: float  # The cost that counts as 1 beside the constraints.
    learnt: bool = False

    @classmethod
    def first(cls, piece: Piece, point: Floats, values: Floats, slopes: Floats) -> "Model":
        unit = float(np.linalg.norm(slopes[0])) or 1.0
        return cls(piece, point, values, slopes, FIRST_CURVATURE * np.eye(len(point)), unit)

    def unlearnt(self) -> "Model":
        return replace(self, curvature=FIRST_CURVATURE * np.eye(len(self.point)), learnt=False)

    def bent(self, move: Floats, change: Floats) -> "Model":
        """The BFGS update for slopes that `change` over `move`, damped as by Powell to stay positive."""
        along, curvature = move @ change, self.curvature
        if not self.learnt:
            curvature = max(float(along) / float(move @ move), 0.02) * np.eye(len(move))
        pushed = curvature @ move
        expected = move @ pushed
        if along < 0.2 * expected:
            change = pushed + 0.8 * expected / (expected - along) * (change - pushed)
        bent = curvature + change[:, None] * change / (move @ change) - pushed[:, None] * pushed / expected
        return replace(self, curvature=bent, learnt=True) if np.isfinite(bent).all() else self

    def lies_near(self, others: Sequence[Floats]) -> bool:
        return any(np.abs(self.moves(other)).max() < 0.03 for other in others)

    def predict(self, points: Floats) -> Floats:
        return self.values + self.moves(points) @ self.slopes.T

    def moves(self, points: Floats) -> Floats:
        return (points - self.point) / self.piece.polytope.scale

    def merit(self, values: Floats, penalty: float) -> Floats:
        violation = np.hypot.reduce(np.maximum(values[..., 1:], 0), axis=-1, initial=0.0)
        merit: Floats = (values[..., 0] - self.values[0]) / self.unit + penalty * violation
        return merit

    def expected_merit(self, points: Floats, penalty: float) -> Floats:
        moves = self.moves(points)
        bend: Floats = ((moves @ self.curvature) * moves).sum(axis=-1) / 2
        return self.merit(self.predict(points), penalty) + bend

    def best_within(self, low: Floats, high: Floats, margins: Floats) -> tuple[Floats, Floats, Floats]:
        """For each row of bounds, or of margins on the limits: as `Polytope.descend`."""
        # The floor keeps the step well conditioned along directions that have proved straight.
        bends, axes = np.linalg.eigh(self.curvature)
        roots = np.sqrt(np.maximum(bends, 1e-6 + 1e-10 * bends[-1]))
        root, aim = (axes * roots).T, -self.slopes[0] / self.unit @ axes / roots
        # A stepped variable that is held on a step may lie half a step from the hull.
        slack = np.where(
            (low == high).all(axis=0) & ~self.piece.grid.in_sums, 0.4999 * self.piece.grid.steps, 0
        )
        room = -self.values[1:] - margins
        return self.piece.polytope.descend(self.point, low, high, slack, root, aim, self.slopes[1:], room)


def measure(
    evaluator: Evaluator, goal: Goal, piece: Piece, point: Floats, moving: Bools, width: float = 0.0
) -> tuple[Floats, Floats]:
    """Values and slopes at `point`, from one nudge each or, given a width, from a stride to either side."""
    scale, axes = piece.polytope.scale, np.flatnonzero(moving)
    nudges = np.eye(len(point))[axes] * scale
    if width:
        ahead, behind = (np.clip(point + way * nudges, piece.lower, piece.upper) for way in (width, -width))
        points = np.vstack([point, ahead, behind])
    else:
        ways = np.where(piece.upper - point >= point - piece.lower, NUDGE, -NUDGE)
        points = np.vstack([point, point + ways * nudges])
    batch = evaluator.probe(points)
    values = goal(batch)
    values[:, 1:] = np.clip(values[:, 1:], -1e6, 1e6)
    first, second = slice(1, len(axes) + 1), slice(len(axes) + 1, None) if width else slice(1)
    runs = ((batch.points[first] - batch.points[second]) / scale).sum(axis=1)
    slopes = np.zeros((values.shape[1], len(point)))
    slopes[:, axes] = (values[first] - values[second]).T / runs
    slopes[~np.isfinite(slopes)] = 0.0
    return values[0], slopes
