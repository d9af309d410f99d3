"""Sequential quadratic programming in a trust region, over one piece's polytope, ignoring the steps."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from setpoint.arrays import Floats
from setpoint.optim.algorithms.auto.model import Goal, Model, first_objective, measure
from setpoint.optim.algorithms.auto.trail import Trail
from setpoint.optim.polytope import LIMIT_STIFFNESS

FIRST_RADIUS = 0.4
# Multipliers this large mean that the linearised limits can't be met, so the step only lessens violation.
RESTORING = 1e3


def descend(
    trail: Trail,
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
    """Improve the model's point within the bounds, and score real points near it at each step.

    `wide` takes slopes across the trust region, which sees through a forest's terraces. The descent ends
    early near a `known` optimum.
    """
    piece, scale, moving = model.piece, model.piece.polytope.scale, low < high
    strides = piece.grid.steps / scale * moving
    radius, penalty, restoring = FIRST_RADIUS, 1.0, False
    errors = softness = np.zeros(len(model.values) - 1)
    previous = model.values
    for _ in range(iterations if moving.any() and np.isfinite(model.values).all() else 0):
        # Steps overshoot curved limits, so the real points keep back by what the last step overshot.
        rounding = np.hypot.reduce(model.slopes[1:] * strides, axis=1) / 3
        margins = softness + np.array([0 * errors, errors / 8, errors + rounding])
        near = np.maximum(low, model.point - radius * scale), np.minimum(high, model.point + radius * scale)
        ends, multipliers, _ = model.best_within(near[0][None], near[1][None], margins)
        end, forces = ends[0], multipliers[0]
        force = float(np.linalg.norm(forces))
        if restoring != (force > RESTORING):
            model, restoring, penalty = model.unlearnt(), not restoring, 1.0
        penalty = max(2 * force, (penalty + 2 * force) / 2)
        # The limits yield a little to their multipliers, which this margin gives back.
        softness = 0 * errors if restoring else 1e-10 + 1.001 * forces / LIMIT_STIFFNESS**2

        move, before = model.moves(end), float(model.merit(model.values, penalty))
        length, promised = np.abs(move).max(), before - model.expected_merit(end, penalty)
        if abs(promised) < tolerance * (penalty if restoring else 1) or length < 1e-8:
            margins = softness + errors * np.array([[1e-3], [0.03]])
            trail.evaluate(np.vstack([model.best_within(near[0][None], near[1][None], margins)[0], ends[2]]))
            break
        trail.evaluate(ends[1:] if margins[2].max(initial=0) > 1e-9 else ends[1:2])
        values, slopes = measure(trail.evaluator, goal, piece, end, moving, radius / 2 if wide else 0.0)
        if not np.isfinite(values).all():
            radius = length / 4
            continue
        errors = 1.5 * np.maximum(values - model.predict(end), 0)[1:]
        model = model.bent(
            move, np.concatenate([[1 / model.unit], forces]) @ (slopes - model.slopes) * moving
        )

        gain = before - model.merit(values, penalty)
        # A step along a curved limit may look worse for one iteration, so the one before also counts.
        if gain > 0 or model.merit(values, penalty) < model.merit(previous, penalty) - 0.1 * promised:
            previous, model = model.values, replace(model, point=end, values=values, slopes=slopes)
        if gain < 0.1 * promised:
            radius = length / 2 if model.point is end or wide else length / 3
        elif gain > 0.6 * promised:
            radius = min(1.0, max(radius, 2 * length))
        if radius < (0.01 if wide else 1e-6) or model.lies_near(known):
            break
    return model
