"""The surroundings of a recommendation, for plotting."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from setpoint.arrays import Floats
from setpoint.recommend.explain.rating import order_intervals
from setpoint.recommend.problem import OrderProblem

CURVE_POINTS = 21


@dataclass(frozen=True)
class ResponseCurves:
    """`region` holds the rows that bound the answer; `curves` what each setpoint does, the others held."""

    region: pd.DataFrame
    curves: dict[str, pd.DataFrame]


def response_curves(problem: OrderProblem, point: Floats) -> ResponseCurves:
    plant, scenario = problem.plant, problem.plant.scenario
    region = plant.history.take(problem.region.rows).frame()[["id", *plant.settings.columns]]
    names = list(dict.fromkeys([*scenario.outcomes, *scenario.objectives, *problem.order.limits]))
    curves = {}
    for index, (name, low, high) in enumerate(zip(plant.settings.names, *problem.region.extent, strict=True)):
        values = (
            np.arange(low, high + 1)
            if plant.settings.choices[index]
            else np.linspace(low, high, CURVE_POINTS)
        )
        points = np.tile(point, (len(values), 1))
        points[:, index] = values
        state = problem.model(points)
        curve: dict[str, object] = {}
        for other, (below, above) in order_intervals(problem, state, names).items():
            curve |= {other: state.column(other), f"{other}.low": below, f"{other}.high": above}
        curve["pass_probability"] = problem.chance.probabilities(state).joint
        curves[name] = pd.DataFrame(curve | {name: [plant.history.shown(name, value) for value in values]})
    return ResponseCurves(region, curves)
