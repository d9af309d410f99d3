"""How one point stands against an order's limits."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from setpoint.arrays import Floats, finite
from setpoint.recommend.answers import Estimate, LimitCheck, Rating
from setpoint.recommend.objectives import objective_values
from setpoint.recommend.problem import OrderProblem
from setpoint.surrogates.plant_model import PlantState
from setpoint.uncertainty.chance_constraints import meets
from setpoint.uncertainty.intervals import intervals

SHARE_OF_RISK = 0.1  # A limit that takes less of the failures than this is not what holds a point back.


def rate(problem: OrderProblem, point: Floats) -> tuple[dict[str, Estimate], list[LimitCheck], float]:
    """A point's predictions, its standing against each limit, and its chance of meeting them all."""
    state = problem.model(point[None])
    ends = order_intervals(problem, state, problem.plant.scenario.results)
    predicted = {name: Estimate(*(finite(v[0]) for v in (state.column(name), *ends[name]))) for name in ends}
    if distances := problem.plant.scenario.distances:
        values = objective_values(problem.plant, problem.model, state)[0]
        for name, value in zip(problem.plant.scenario.objectives, values, strict=True):
            if name in distances:
                predicted[name] = replace(predicted[name], value=finite(value))
    return predicted, *_checks(problem, state)


def order_intervals(
    problem: OrderProblem, state: PlantState, names: Sequence[str]
) -> dict[str, tuple[Floats, Floats]]:
    limited = dict.fromkeys(problem.order.limits, True)
    return intervals(problem.plant.calibration, problem.model, state, names, problem.caution, limited)


def rate_reference(problem: OrderProblem, point: Floats) -> Rating | None:
    """For the plan or usual practice, where all of it is known."""
    if not problem.order.limits or np.isnan(point).any():
        return None
    checks, joint = _checks(problem, problem.chance.model(point[None]))
    if joint >= (problem.confidence or 0.5):
        return Rating(joint, [])
    missed = {check.name: 1 - (check.pass_probability or 0.0) for check in checks}
    worst_first = sorted(missed, key=lambda name: -missed[name])
    return Rating(joint, [name for name in worst_first if missed[name] >= SHARE_OF_RISK * (1 - joint)])


def _checks(problem: OrderProblem, state: PlantState) -> tuple[list[LimitCheck], float]:
    chances = problem.chance.probabilities(state)
    checks, joint = [], float(chances.joint[0])
    for name, limit in problem.order.limits.items():
        missed = float(chances.missed[0, [side.name == name for side in problem.chance.sides]].sum())
        if limit.equals is not None and not meets(state.column(name)[0], limit):
            missed, joint = 1.0, 0.0
        words = problem.plant.history.pass_fail.get(name, ())
        wanted = [word for code, word in enumerate(words) if meets(code, limit)]
        checks.append(LimitCheck(name, *limit, max(1 - missed, 0.0), wanted[0] if len(wanted) == 1 else None))
    for name, limit in problem.order.setpoint_limits.items():
        if not meets(state.column(name)[0], limit):
            checks, joint = [*checks, LimitCheck(name, *limit, 0.0)], 0.0
    return checks, joint
