"""The real rows behind a recommendation."""

import numpy as np

from setpoint.advice.answers import Precedent
from setpoint.advice.posing import Posed
from setpoint.arrays import Floats

NEAREST = 5
TRACE = 1e-4  # A smaller weight is rounding.


def precedent(posed: Posed, point: Floats) -> list[Precedent]:
    """The rows that the point blends, heaviest first; without a hull, the like rows that lie nearest."""
    experience = posed.experience
    members, weights = posed.space.blend(point)
    chosen: list[tuple[int, float | None]] = [
        (row, weight)
        for row, weight in zip(posed.territory.rows[members].tolist(), weights.tolist(), strict=True)
        if weight > TRACE
    ]
    if not chosen:
        like = posed.territory.like
        settings = experience.settings[like]
        here = posed.process.only(experience.derived)(point[None]).matrix(
            experience.logged + experience.derived
        )
        gaps = np.sum(((settings - here) / settings.std(axis=0).clip(1e-12)) ** 2, axis=1)
        chosen = [(row, None) for row in like[np.argsort(gaps, kind="stable")[:NEAREST]].tolist()]
    history, scenario = experience.history, experience.scenario
    names = [*scenario.context, *experience.logged, *experience.derived, *scenario.outcomes]
    return [
        Precedent(history.ids[row], weight, {n: experience.shown(n, history.columns[n][row]) for n in names})
        for row, weight in chosen
    ]
