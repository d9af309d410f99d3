"""What easing a solved problem would gain: descents from its optimum, side by side in shared batches."""

from collections.abc import Callable, Sequence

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
# Both are shares of the cost's swing across the region.
FINE_STEPS = 0.05
TOLERANCE = 1e-4

Evaluate = Callable[[Floats], tuple[Floats, Floats]]


def gains_between_steps(
    problem: Problem, solution: Solution, spaces: Sequence[Space], side_by_side: Callable[[int], Evaluate]
) -> list[float | None]:
    """How much better each eased problem's optimum is, steps aside. None where that would mislead.

    Each has one of the `spaces`, which may differ in their bounds. `side_by_side(count)` scores `count`
    points of each in turn.
    """
    sign, model = -1.0 if problem.maximize[0] else 1.0, solution.optimum
    if model is None or not _stands_for(model, problem, solution.point, sign * solution.objectives[0]):
        return [None] * len(spaces)
    piece, chosen = model.piece, problem.space.choices > 0
    bounds = [held(space.lower, space.upper, model.point, chosen) for space in spaces]
    moving = np.any([low < high for low, high in bounds], axis=0)
    evaluate = side_by_side(1 + int(moving.sum()))

    def measure(points: list[Floats]) -> list[Measured]:
        checkpoint()
        probes = np.array([nudged(piece, point, moving) for point in points])
        objectives, constraints = evaluate(probes.reshape(-1, len(moving)))
        values = np.concatenate([sign * objectives, constraints], axis=1).reshape(*probes.shape[:2], -1)
        return [slopes(piece, own, each, moving) for own, each in zip(probes, values, strict=True)]

    with np.errstate(all="ignore"):
        descents = [
            descent(model.at(model.point, *measured), low, high, ITERATIONS, TOLERANCE, precision=PRECISION)
            for measured, (low, high) in zip(measure([model.point] * len(spaces)), bounds, strict=True)
        ]
        asked = [advance(steps, None) for steps in descents]
        while len(ended := [each for each in asked if isinstance(each, QuadraticModel)]) < len(asked):
            points = [each.point if isinstance(each, QuadraticModel) else each for each in asked]
            asked = [
                each if isinstance(each, QuadraticModel) else advance(steps, measured)
                for each, steps, measured in zip(asked, descents, measure(points), strict=True)
            ]
    gains = [model.least_cost - each.least_cost if each.converged else None for each in ended]
    return [gain if gain is None or gain > TOLERANCE * model.unit else 0.0 for gain in gains]


def _stands_for(model: QuadraticModel, problem: Problem, point: Floats, cost: float) -> bool:
    """Whether nothing but fine steps parts the model's optimum from the best point."""
    space = problem.space
    return bool(
        not (problem.rough or space.cardinality.apply)
        and (model.point == point)[space.choices > 0].all()
        and abs(cost - model.least_cost) / model.unit - 10 * TOLERANCE <= model.rounding <= FINE_STEPS
    )
