"""The surroundings of a recommendation, for plotting."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from setpoint.advice.estimates import intervals
from setpoint.advice.posing import Posed
from setpoint.arrays import Floats

CURVE_POINTS = 21


@dataclass(frozen=True)
class Survey:
    """`region` holds the rows that bound the answer; `curves` what each setpoint does, the others held."""

    region: pd.DataFrame
    curves: dict[str, pd.DataFrame]


def survey(posed: Posed, point: Floats) -> Survey:
    experience, scenario = posed.experience, posed.experience.scenario
    region = experience.history.take(posed.territory.rows).frame()[
        ["id", *experience.logged, *experience.derived]
    ]
    names = list(dict.fromkeys([*scenario.outcomes, *scenario.objectives, *posed.order.limits]))
    curves = {}
    for index, (name, low, high) in enumerate(
        zip(experience.setpoints, *posed.territory.space.box, strict=True)
    ):
        values = (
            np.arange(low, high + 1) if experience.choices[index] else np.linspace(low, high, CURVE_POINTS)
        )
        points = np.tile(point, (len(values), 1))
        points[:, index] = values
        state = posed.process(points)
        curve: dict[str, object] = {}
        for other, (below, above) in intervals(experience.calibration, posed.process, state, names).items():
            curve |= {other: state.column(other), f"{other}.low": below, f"{other}.high": above}
        curve["pass_probability"] = posed.judge.odds(state, posed.judge.margins(state)).joint
        curves[name] = pd.DataFrame(curve | {name: [experience.shown(name, value) for value in values]})
    return Survey(region, curves)
