"""The real rows behind a recommendation."""

import math

import numpy as np

from setpoint.arrays import Floats
from setpoint.data.history.table import History, Value
from setpoint.recommend.answers import Precedent
from setpoint.recommend.problem import OrderProblem
from setpoint.uncertainty.chance_constraints import meets
from setpoint.wording import figure

NEAREST = 5
TRACE = 1e-4  # A smaller weight is rounding.


def precedent(problem: OrderProblem, point: Floats) -> list[Precedent]:
    """The rows that the point blends, heaviest first; without a hull, the like rows that lie nearest."""
    plant = problem.plant
    members, weights = problem.space.blend(point)
    chosen: list[tuple[int, float | None]] = [
        (row, weight)
        for row, weight in zip(problem.region.rows[members].tolist(), weights.tolist(), strict=True)
        if weight > TRACE
    ]
    if not chosen:
        like = problem.region.like
        settings = plant.settings.of(like)
        here = problem.model.only(plant.settings.derived)(point[None]).matrix(plant.settings.columns)
        gaps = np.sum(((settings - here) / settings.std(axis=0).clip(1e-12)) ** 2, axis=1)
        chosen = [(row, None) for row in like[np.argsort(gaps, kind="stable")[:NEAREST]].tolist()]
    history, scenario = plant.history, plant.scenario
    names = [*scenario.context, *plant.settings.columns, *scenario.outcomes]
    return [
        Precedent(
            history.ids[row],
            weight,
            {n: _as_written(history, n, row) for n in names},
            _missed(problem, row),
        )
        for row, weight in chosen
    ]


def _as_written(history: History, name: str, row: int) -> Value:
    value = history.columns[name][row]
    if name in history.censoring and (side := history.censoring[name][row]) and np.isfinite(value):
        return f"{'>' if side > 0 else '<'}{figure(value)}"
    return history.shown(name, value)


def _missed(problem: OrderProblem, row: int) -> list[str]:
    """The limits on results that this row's own did not meet."""
    history, missed = problem.plant.history, []
    for name, limit in problem.order.limits.items():
        if name in problem.model.sources and name in history.columns:
            value, side = (
                history.columns[name][row],
                history.censoring[name][row] if name in history.censoring else 0,
            )
            # A result of >50 is just over 50.
            if math.isfinite(value) and not meets(value + 1e-6 * abs(value) * side, limit):
                missed.append(name)
    return missed
