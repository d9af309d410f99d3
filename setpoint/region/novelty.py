"""How unusual a setting is for one order's context.

A hull of like rows holds settings that were run for slightly different orders. For this order, some of them
lie beyond anything tried, and there a model's error grows much faster than its own doubt admits.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from setpoint.arrays import Floats, Ints
from setpoint.region.practice import Practice
from setpoint.surrogates.plant_model import PlantState

EDGE_OF_PRACTICE = 0.95  # The share of the rows that lie within a novelty of 1.
LEAST_SPREAD = 0.1  # Of each column's own: neither rounding nor a held direction counts as novelty.


class Novelty:
    """The squared Mahalanobis distance of `names` from what operators would do in one context.

    `shifts` carry each of `rows` to that context. Each combination of choices has its own centre.
    """

    def __init__(
        self, practice: Practice, rows: Ints, shifts: Mapping[str, Floats], names: Sequence[str]
    ) -> None:
        history, settings = practice.history, practice.settings
        self._choices = settings.categorical
        self._names = [n for n in names if n not in self._choices and np.ptp(history.columns[n][rows]) > 0]
        logged = history.matrix(self._names, rows)
        adapted = logged + PlantState(len(rows), {n: shifts.get(n, 0.0) for n in self._names}, {}).matrix(
            self._names
        )
        self._kinds, kind = settings.combinations(rows)
        self._centres = np.array([adapted[kind == each].mean(axis=0) for each in range(len(self._kinds))])
        departures = adapted - self._centres[kind]
        steps = dict(zip(settings.names, settings.steps, strict=True))
        least = np.hypot(
            LEAST_SPREAD * logged.std(axis=0), [steps.get(name, 0.0) / 2 for name in self._names]
        )
        covariance = departures.T @ departures / len(rows) + np.diag(least**2)
        whitening = np.linalg.inv(np.linalg.cholesky(covariance)).T
        distances = np.sum((departures @ whitening) ** 2, axis=1)
        edge = max(float(np.quantile(distances, EDGE_OF_PRACTICE)), len(self._names) + 1)
        self._whitening = whitening / np.sqrt(edge)
        self.of_rows: Floats = distances / edge

    def __call__(self, state: PlantState) -> Floats:
        centres = self._centres
        if self._choices:
            unlike = state.matrix(self._choices)[:, None] != self._kinds
            centres = centres[unlike.sum(axis=2).argmin(axis=1)]
        departures = (state.matrix(self._names) - centres) @ self._whitening
        novelty: Floats = np.einsum("pc,pc->p", departures, departures)
        return novelty


def novelty_of_history(practice: Practice, rows: Ints) -> Floats:
    """How unusual each row's settings were for its own context; 0 where one is blank."""
    scenario, history = practice.scenario, practice.history
    names = scenario.graph.roots(history.columns)[len(scenario.context) :]
    complete = np.isfinite(history.matrix(names, rows)).all(axis=1)
    novelty = np.zeros(len(rows))
    if complete.any():
        shifts = practice.fit.operators.shift_to(
            dict.fromkeys(scenario.context, np.nan), history, rows[complete]
        )
        novelty[complete] = Novelty(practice, rows[complete], shifts, names).of_rows
    return novelty
