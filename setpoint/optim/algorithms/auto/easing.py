"""What easing a solved problem would gain: descents from its optimum, side by side in shared batches."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from setpoint.arrays import Floats
from setpoint.cancelling import checkpoint
from setpoint.optim.algorithms.auto.descent import advance, descent
from setpoint.optim.algorithms.auto.variants import held
from setpoint.optim.problem import Problem, Solution
from setpoint.optim.quadratic import Measured, QuadraticModel, nudged, slopes
from setpoint.optim.space.space import Space

ITERATIONS = 8
PRECISION = 0.1  # The last step is left to the model once it promises under this share of the gain.
# These are shares of the cost's swing across the region.
FINE_STEPS = 0.05
TOLERANCE, DOUBT = 1e-4, 1e-3

Evaluate = Callable[[Floats], tuple[Floats, Floats]]


def gains_between_steps(
    problem: Problem, solution: Solution, spaces: Sequence[Space], side_by_side: Callable[[int], Evaluate]
) -> list[float | None]:
    """How much better each eased problem's optimum is, steps aside. None where that would mislead.

    Each has one of the `spaces`, which may differ in their bounds. `side_by_side(count)` scores `count`
    points of each in turn.
    """
    point, chosen = solution.point, problem.space.choices > 0
    sign, piece = -1.0 if problem.maximize[0] else 1.0, problem.space.piece_at(point)
    ends = (space.piece_at(point).bounds_at(point[None]) for space in (problem.space, *spaces))
    own, *bounds = (held(low[0], high[0], point, chosen) for low, high in ends)
    moving = np.any([low < high for low, high in bounds], axis=0)

    def measure(evaluate: Evaluate, points: list[Floats]) -> list[Measured]:
        checkpoint()
        probes = np.array([nudged(piece, each, moving) for each in points])
        objectives, constraints = evaluate(probes.reshape(-1, len(point)))
        values = np.concatenate([sign * objectives, constraints], axis=1).reshape(*probes.shape[:2], -1)
        return [slopes(piece, *each, moving) for each in zip(probes, values, strict=True)]

    with np.errstate(all="ignore"):
        model = solution.optimum
        # On terraces, or with other additions, the deepest descent need not be the one behind the best point.
        if model is None or problem.rough or piece.cardinality.apply or (model.point != point)[chosen].any():
            start = piece.relaxed(point, *own, off_steps=problem.rough)
            model = QuadraticModel.first(piece, start, *measure(problem.evaluate, [start])[0])
            if _coarseness(model) <= FINE_STEPS:
                (model,) = _descend(partial(measure, problem.evaluate), [model], [own], 0.0)
        gap = abs(sign * solution.objectives[0] - model.least_cost) / model.unit
        if not (model.converged and gap - DOUBT <= _coarseness(model) <= FINE_STEPS):
            return [None] * len(spaces)
        if problem.rough:  # A jump that was taken for curvature would stop every descent short.
            model = replace(model, hessian=0 * model.hessian, learnt=False)
        measure_all = partial(measure, side_by_side(1 + int(moving.sum())))
        starts = [model.at(model.point, *each) for each in measure_all([model.point] * len(spaces))]
        gains = [_gain(model, eased) for eased in _descend(measure_all, starts, bounds, PRECISION)]
    # On terraces, a descent that gains nothing may only have met an edge.
    return [gain or None for gain in gains] if problem.rough else gains


def _descend(
    measure: Callable[[list[Floats]], list[Measured]],
    models: list[QuadraticModel],
    bounds: list[tuple[Floats, Floats]],
    precision: float,
) -> list[QuadraticModel]:
    descents = [
        descent(model, low, high, ITERATIONS, TOLERANCE, precision=precision)
        for model, (low, high) in zip(models, bounds, strict=True)
    ]
    asked = [advance(steps, None) for steps in descents]
    while len(ended := [each for each in asked if isinstance(each, QuadraticModel)]) < len(asked):
        points = [each.point if isinstance(each, QuadraticModel) else each for each in asked]
        asked = [
            each if isinstance(each, QuadraticModel) else advance(steps, measured)
            for each, steps, measured in zip(asked, descents, measure(points), strict=True)
        ]
    return ended


def _coarseness(model: QuadraticModel) -> float:
    """As its `rounding`, but for steps that keep the sums."""
    return replace(model, gradient=model.gradient @ model.piece.polytope.along_sums).rounding


def _gain(model: QuadraticModel, eased: QuadraticModel) -> float | None:
    """None if the descent did not settle, lost ground, or leaves much of the gain to its multipliers."""
    gain, unmeasured = model.least_cost - eased.least_cost, abs(eased.least_cost - eased.values[0])
    if not (
        eased.converged and unmeasured <= PRECISION * gain + DOUBT * model.unit and gain > -DOUBT * model.unit
    ):
        return None
    return gain if gain > TOLERANCE * model.unit else 0.0
