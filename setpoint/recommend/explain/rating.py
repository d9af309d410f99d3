"""How one point stands against an order's limits."""

import numpy as np

from setpoint.arrays import Floats, finite
from setpoint.recommend.answers import Estimate, LimitCheck
from setpoint.recommend.problem import OrderProblem
from setpoint.uncertainty.intervals import intervals


def rate(problem: OrderProblem, point: Floats) -> tuple[dict[str, Estimate], list[LimitCheck], float]:
    """A point's predictions, its standing against each limit, and its chance of meeting them all."""
    plant, state = problem.plant, problem.model(point[None])
    chances = problem.chance.probabilities(state)
    checks, joint = [], float(chances.joint[0])
    for name, limit in problem.order.limits.items():
        missed = float(chances.missed[0, [side.name == name for side in problem.chance.sides]].sum())
        if limit.equals is not None and not np.isclose(state.column(name)[0], limit.equals, rtol=1e-6):
            missed, joint = 1.0, 0.0
        checks.append(LimitCheck(name, limit.min, limit.max, limit.equals, max(1 - missed, 0.0)))
    ends = intervals(plant.calibration, problem.model, state, plant.scenario.results)
    predicted = {name: Estimate(*(finite(v[0]) for v in (state.column(name), *ends[name]))) for name in ends}
    return predicted, checks, joint
