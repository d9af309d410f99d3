"""What a recommendation gains over the plan or over usual practice, and how sure that is."""

from typing import Literal

import numpy as np

from setpoint.arrays import Floats
from setpoint.recommend.answers import Saving
from setpoint.recommend.problem import OrderProblem
from setpoint.uncertainty.intervals import change_margins


def savings_at(problem: OrderProblem, point: Floats) -> list[Saving]:
    scenario, reference = problem.plant.scenario, problem.reference
    unknown = {name for name, value in zip(scenario.setpoints, reference, strict=True) if np.isnan(value)}
    model = problem.model.only(scenario.objectives)
    state = model(np.array([np.where(np.isnan(reference), point, reference), point]))
    margins = change_margins(problem.plant.calibration, model, state, scenario.objectives).tolist()
    against: Literal["plan", "usual"] = "plan" if problem.order.plan else "usual"
    savings = []
    for name, sign, margin in zip(scenario.objectives, problem.signs, margins, strict=True):
        before, after = state.column(name)
        if unknown & scenario.graph.behind([name]):
            before = _as_logged(problem, name)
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
