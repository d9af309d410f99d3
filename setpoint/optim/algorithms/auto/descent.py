"""Sequential quadratic programming in a trust region, over one piece's polytope, ignoring the steps."""

from collections.abc import Callable, Generator, Sequence

import numpy as np

from setpoint.arrays import Floats
from setpoint.optim.algorithms.auto.trail import Trail
from setpoint.optim.quadratic import Goal, Measured, QuadraticModel, first_objective
from setpoint.optim.space.polytope import LIMIT_STIFFNESS

FIRST_RADIUS = 0.4
# Multipliers this large mean that the linearised limits can't be met, so the step only lessens violation.
RESTORING = 1e3
# A margin, on limits scaled to about 1, that no rounding can take away.
SURE = 1e-4
NEARLY_THERE = 1e-3  # Of the cost's swing across the region.

Descent = Generator[Floats, Measured, QuadraticModel]


def descend(
    trail: Trail,
    model: QuadraticModel,
    low: Floats,
    high: Floats,
    *,
    goal: Goal = first_objective,
    iterations: int,
    tolerance: float,
    known: Sequence[Floats] = (),
) -> QuadraticModel:
    """Improve the model's point within the bounds, and score real points near it.

    It ends early near a `known` optimum. The last real points may be left waiting on the trail.
    """
    # Far from the optimum, a real point is of use only if a budget or a jump may end the descent there.
    eager = trail.evaluator.exhaustive or trail.evaluator.problem.rough
    steps = descent(model, low, high, iterations, tolerance, known=known, propose=trail.propose, eager=eager)
    asked = advance(steps, None)
    while not isinstance(asked, QuadraticModel):
        asked = advance(steps, trail.measure(goal, model.piece, asked, low < high))
    return asked


def advance(steps: Descent, measured: Measured | None) -> Floats | QuadraticModel:
    """The next point that the descent wants measured, or else the model that it ends with."""
    try:
        return steps.send(measured) if measured else next(steps)
    except StopIteration as stop:
        model: QuadraticModel = stop.value
        return model


def descent(
    model: QuadraticModel,
    low: Floats,
    high: Floats,
    iterations: int,
    tolerance: float,
    *,
    precision: float = 0.0,
    known: Sequence[Floats] = (),
    propose: Callable[[Floats], None] | None = None,
    eager: bool = False,
) -> Descent:
    """It leaves the measuring to its caller, so that several descents can share their batches.

    It has converged once a step promises less than `tolerance`, or less than `precision` of the gain so far.
    """
    piece, scale, moving, start = model.piece, model.piece.polytope.scale, low < high, model.values[0]
    strides = piece.grid.steps / scale * moving
    radius, penalty = FIRST_RADIUS, 1.0
    errors = np.zeros(len(model.multipliers))  # By how much each limit was last misjudged, per move squared.
    for left in reversed(range(iterations if moving.any() and np.isfinite(model.values).all() else 0)):
        reach = radius * scale
        near = np.maximum(low, model.point - reach)[None], np.minimum(high, model.point + reach)[None]
        shaped, model, end = _step(model, *near)
        move, force = model.moves(end), model.force
        restoring = force > RESTORING
        penalty = max(2 * force, min(penalty / 2 + force, 1 + 10 * force))
        before = float(model.merit(model.values, penalty))
        length, promised = np.abs(move).max(), before - shaped.expected_merit(move, penalty)
        enough = max(tolerance, precision * (start - model.values[0]) / model.unit)
        done = abs(promised) < enough * (penalty if restoring else 1) or length < 1e-8

        offer = propose if eager or done or restoring or left < 2 or abs(promised) < NEARLY_THERE else None
        if offer or (model.learnt and not done):
            # Correct the step for the limits' Hessian. Real points keep further back, to be sure to pass.
            margins = np.zeros((1, len(errors)))
            if offer:
                doubt = errors * (move @ move)
                rounding = np.hypot.reduce(model.gradient[1:] * strides, axis=1) / 3
                margins = np.array([margins[0], doubt / 2, 3 * doubt + rounding + SURE])
            if not restoring:
                margins += _give(model) + model.bending(move[None])[:, 1:]
            ends, multipliers, _ = shaped.best_within(*near, margins)
            if offer:
                offer(ends[1:] if len(errors) else ends[:1])
            corrected = model.moves(ends[0])
            if multipliers[0] @ multipliers[0] < RESTORING**2 and np.abs(corrected - move).max() < length:
                end, move = ends[0], corrected
        if done:
            return model if restoring else model.converged_at(end)

        values, gradient = yield end
        if not np.isfinite(values).all():
            radius = length / 4
            continue
        errors = np.maximum(np.abs(values - model.expected(move))[1:] / (move @ move), errors / 4)
        model = model.updated(move, (gradient - model.gradient) * moving)
        gain = before - model.merit(values, penalty)
        if gain > 0:
            model = model.at(end, values, gradient)
        if gain < 0.1 * abs(promised):
            radius = length / 2
        elif gain > 0.6 * promised:
            radius = min(1.0, max(radius, 2 * length))
        if radius < 1e-6 or model.lies_near(known):
            break
    return model


def _step(model: QuadraticModel, low: Floats, high: Floats) -> tuple[QuadraticModel, QuadraticModel, Floats]:
    """The model's optimum, found again while its multipliers differ much from those that shaped it.

    Gives the model as it was shaped, the same with the optimum's multipliers, and the optimum.
    """
    for _ in range(3):
        shaped = model
        ends, multipliers, _ = shaped.best_within(low, high, np.array([[_give(shaped)]]))
        model = shaped.priced(multipliers[0])
        if not model.learnt or np.abs(multipliers[0] - shaped.multipliers).sum() <= multipliers[0].sum() / 2:
            break
    return shaped, model, ends[0]


def _give(model: QuadraticModel) -> float:
    """The margin that makes up for how far the limits yield to their multipliers.

    Parallel limits share a multiplier in no fixed way, so each is given the margin for all.
    """
    total = sum(map(abs, model.multipliers.tolist()))
    return 0.0 if model.force > RESTORING else 1e-10 + 1.05 * float(total) / LIMIT_STIFFNESS**2
