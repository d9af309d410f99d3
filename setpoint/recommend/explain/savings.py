"""What a recommendation gains over the plan or over usual practice, and how sure that is."""

from dataclasses import replace
from typing import Literal

import numpy as np

from setpoint.arrays import Floats
from setpoint.recommend.answers import OffSpec, Saving
from setpoint.recommend.objectives import miss_rate_margin, objective_margins, objective_values
from setpoint.recommend.problem import OrderProblem, usual_chance


def off_spec_at(problem: OrderProblem, point: Floats) -> OffSpec | None:
    plant, reference, chance = problem.plant, problem.reference, problem.chance
    if plant.scenario.off_spec_cost is None:
        return None
    state = chance.model(np.array([np.where(np.isnan(reference), point, reference), point]))
    before, after = chance.uncertain_chance(state).tolist()
    if np.isnan(reference).any() and chance.uncertain:
        chance = problem.with_limits({side.name: None for side in chance.uncertain}).chance
        order = replace(problem.order, limits={s.name: problem.order.limits[s.name] for s in chance.sides})
        before = usual_chance(plant, order, problem.region.like, chance)
    return OffSpec(problem.miss_price, 1 - after, 1 - before)


def savings_at(problem: OrderProblem, point: Floats, off_spec: OffSpec | None = None) -> list[Saving]:
    """Net of the expected cost of a miss, where that has a price."""
    scenario, reference = problem.plant.scenario, problem.reference
    unknown = {name for name, value in zip(scenario.setpoints, reference, strict=True) if np.isnan(value)}
    model = problem.model.only(scenario.objectives)
    state = model(points := np.array([np.where(np.isnan(reference), point, reference), point]))
    values, margins = (
        objective_values(problem.plant, model, state),
        objective_margins(problem.plant, model, state),
    )
    against: Literal["plan", "usual"] = "plan" if problem.order.plan else "usual"
    savings = []
    for index, name in enumerate(scenario.objectives):
        (before, after), sign, margin = values[:, index], problem.signs[index], float(margins[index])
        if unknown & scenario.graph.behind([name]):
            before = _as_logged(problem, name)
        if off_spec:
            before += sign * off_spec.price * off_spec.reference_rate
            after += sign * off_spec.price * off_spec.rate
            margin += off_spec.price * miss_rate_margin(problem.plant, problem.chance, points)
        gain = float(sign * (before - after)) + 0.0
        if not np.isfinite(gain + margin):
            break
        savings.append(Saving(name, against, float(before), gain, gain - margin, gain + margin))
    return savings


def _as_logged(problem: OrderProblem, objective: str) -> float:
    """Where history lacks the setpoints, it may still hold what like orders cost."""
    logged = problem.plant.history.columns.get(objective, np.full(problem.plant.history.rows, np.nan))
    like = logged[problem.region.like]
    return float(np.nanmean(like)) if np.isfinite(like).any() else np.nan
