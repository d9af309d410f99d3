"""Sequential quadratic programming in a trust region, over one piece's polytope, ignoring the steps."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from setpoint.arrays import Bools, Floats
from setpoint.optim.batch import Batch
from setpoint.optim.evaluator import Evaluator
from setpoint.optim.piece import Piece
from setpoint.optim.polytope import LIMIT_STIFFNESS

# What a descent minimises, in column 0, and what it holds at or below zero, in the others.
Goal = Callable[[Batch], Floats]

NUDGE = 1e-6
FIRST_RADIUS = 0.4
FIRST_CURVATURE = 0.5
# Multipliers this large mean that the linearised limits can't be met, so the step only lessens violation.
RESTORING = 1e3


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

    def best_within(self, low: Floats, high: Floats, margins: Floats) -> tuple[Floats, Floats]:
        """The model's optimum and multipliers for each row of bounds or of margins on the limits."""
        # The ridge keeps the factor well conditioned along directions that have proved straight.
        ridge = 1e-6 + 1e-10 * np.trace(self.curvature)
        root = np.linalg.cholesky(self.curvature + ridge * np.eye(len(self.point)))
        aim = np.linalg.solve(root, -self.slopes[0] / self.unit)
        # A stepped variable that is held on a step may lie half a step from the hull.
        slack = np.where(
            (low == high).all(axis=0) & ~self.piece.grid.in_sums, 0.4999 * self.piece.grid.steps, 0
        )
        room = -self.values[1:] - margins
        return self.piece.polytope.descend(self.point, low, high, slack, root.T, aim, self.slopes[1:], room)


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


def first_model(
    evaluator: Evaluator, goal: Goal, piece: Piece, point: Floats, moving: Bools, width: float = 0.0
) -> Model:
    values, slopes = measure(evaluator, goal, piece, point, moving, width)
    unit = float(np.linalg.norm(slopes[0])) or 1.0
    return Model(piece, point, values, slopes, FIRST_CURVATURE * np.eye(len(point)), unit)


def descend(
    evaluator: Evaluator,
    model: Model,
    low: Floats,
    high: Floats,
    *,
    goal: Goal = first_objective,
    iterations: int,
    tolerance: float,
    wide: bool = False,
    known: Sequence[Floats] = (),
) -> Model:
    """Improve the model's point within the bounds, and hand the evaluator a real point at each step.

    `wide` takes slopes across the trust region, which sees through a forest's terraces. The descent ends
    early near a `known` optimum.
    """
    piece, scale, moving = model.piece, model.piece.polytope.scale, low < high
    strides = piece.grid.steps / scale * moving
    radius, penalty, learnt, restored = FIRST_RADIUS, 1.0, False, False
    errors = softness = np.zeros(len(model.values) - 1)
    previous = model.values
    for _ in range(iterations if moving.any() and np.isfinite(model.values).all() else 0):
        # Steps overshoot curved limits, so the real points keep back by what the last step overshot.
        rounding = np.hypot.reduce(model.slopes[1:] * strides, axis=1) / 3
        margins = softness + np.array([0 * errors, errors / 8, errors + rounding])
        near = np.maximum(low, model.point - radius * scale), np.minimum(high, model.point + radius * scale)
        ends, multipliers = model.best_within(near[0][None], near[1][None], margins)
        end, forces = ends[0], multipliers[0]
        force = float(np.linalg.norm(forces))
        restoring = force > RESTORING
        if restoring != restored:
            model = replace(model, curvature=FIRST_CURVATURE * np.eye(len(end)))
            learnt, restored, penalty = False, restoring, 1.0
        penalty = max(2 * force, (penalty + 2 * force) / 2)
        softness = 0 * errors if restoring else 1e-10 + forces / LIMIT_STIFFNESS**2
        evaluator.evaluate(ends[1:] if margins[2].max(initial=0) > 1e-9 else ends[1:2])

        move, before = model.moves(end), float(model.merit(model.values, penalty))
        length, promised = np.abs(move).max(), before - model.expected_merit(end, penalty)
        if abs(promised) < tolerance * (penalty if restoring else 1) or length < 1e-8:
            if softness.max(initial=0) > 1e-9:
                evaluator.evaluate(
                    model.best_within(near[0][None], near[1][None], (1.01 * softness + errors / 64)[None])[0]
                )
            break
        if any(np.abs((end - other) / scale).max() < 0.02 for other in known):
            break
        values, slopes = measure(evaluator, goal, piece, end, moving, radius / 2 if wide else 0.0)
        if not np.isfinite(values).all():
            radius = length / 4
            continue
        errors = 1.5 * np.maximum(values - model.predict(end), 0)[1:]
        change = np.concatenate([[1 / model.unit], forces]) @ (slopes - model.slopes) * moving
        model = replace(model, curvature=_bent(model.curvature, move, change, learnt))
        learnt = True

        gain = before - model.merit(values, penalty)
        # A step along a curved limit may look worse for one iteration, so the one before also counts.
        if gain > 0 or model.merit(values, penalty) < model.merit(previous, penalty) - 0.1 * promised:
            previous, model = model.values, replace(model, point=end, values=values, slopes=slopes)
        if gain < 0.1 * promised:
            radius = length / 2 if model.point is end or wide else length / 3
        elif gain > 0.6 * promised:
            radius = min(1.0, max(radius, 2 * length))
        if radius < (0.01 if wide else 1e-6):
            break
    return model


def _bent(curvature: Floats, move: Floats, change: Floats, learnt: bool) -> Floats:
    """The BFGS update, with Powell's damping to keep it positive."""
    along = move @ change
    if not learnt:
        curvature = max(along / (move @ move), 0.02) * np.eye(len(move))
    pushed = curvature @ move
    expected = move @ pushed
    if along < 0.2 * expected:
        change = pushed + 0.8 * expected / (expected - along) * (change - pushed)
    bent: Floats = (
        curvature + np.outer(change, change) / (move @ change) - np.outer(pushed, pushed) / expected
    )
    return bent if np.isfinite(bent).all() else curvature
