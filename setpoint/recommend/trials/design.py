"""Choosing a book's trials in turn, each where it adds most to what is known or already under way.

It is a D-optimal design for a quadratic in the departures from usual practice, weighed by promise.
"""

from collections.abc import Iterable, Mapping

import numpy as np

from setpoint.arrays import Floats
from setpoint.data.advice.earlier import EarlierAnswer
from setpoint.data.advice.following import Following
from setpoint.recommend.fitted_plant import FittedPlant
from setpoint.recommend.trials.candidates import Candidates
from setpoint.recommend.trials.pace import FIRST_STEP
from setpoint.recommend.trials.ranges import Ranges

MOST_ROWS = 2000


class Design:
    def __init__(self, plant: FittedPlant, ranges: Ranges, pending: Iterable[EarlierAnswer]) -> None:
        self._plant, self._ranges = plant, ranges
        history, settings, context = plant.history, plant.settings, plant.scenario.context
        rows = np.flatnonzero(settings.complete & (plant.practice.operated | history.experiments))
        rows = rows[np.argsort(~history.experiments[rows], kind="stable")][:MOST_ROWS]
        departures = self._departures(settings.points(rows), {n: history.columns[n][rows] for n in context})
        self._centre = np.median(departures, axis=0)
        terms = self._terms(departures)
        self._information = terms.T @ terms + np.eye(terms.shape[1])
        self._taken: set[bytes] = set()
        code = Following(plant.scenario, history).code
        for answer in pending:
            if answer.role != "control":
                point = np.array([code(name, answer.setpoints.get(name)) for name in settings.names])
                self._take(point, {name: code(name, answer.context.get(name)) for name in context})

    def choose(self, offered: Candidates, context: Mapping[str, float], advice: Floats) -> Floats | None:
        """None if all that is offered is taken, or is only the advice."""
        free = [_key(point) not in self._taken and _key(point) != _key(advice) for point in offered.points]
        if not any(free):
            return None
        terms = self._terms(self._departures(offered.points, context))
        leverage = np.sum(terms * np.linalg.solve(self._information, terms.T).T, axis=1)
        point: Floats = offered.points[np.argmax(np.where(free, np.log1p(leverage) * offered.promise, -1))]
        self._take(point, context)
        return point

    def _take(self, point: Floats, context: Mapping[str, float]) -> None:
        terms = self._terms(self._departures(point[None], context))
        self._information += terms.T @ terms
        self._taken.add(_key(point))

    def _departures(self, points: Floats, context: Mapping[str, Floats | float]) -> Floats:
        operators, movable = self._plant.practice.fit.operators, self._ranges.movable
        slots = [operators.numeric[name] for name in np.array(self._plant.settings.names)[movable]]
        gaps = points[:, movable] - operators.expected(context, len(points))[:, slots]
        return np.asarray(gaps / (FIRST_STEP * self._ranges.unit[movable]))

    def _terms(self, departures: Floats) -> Floats:
        moves = np.nan_to_num(departures - self._centre)
        return np.column_stack([np.ones(len(moves)), moves, moves**2])


def _key(point: Floats) -> bytes:
    return (point.round(9) + 0.0).tobytes()
