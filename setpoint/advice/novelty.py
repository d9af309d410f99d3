"""How unusual a setting is for one order's context.

A hull of like rows holds settings that were run for slightly different orders. For this order, some of them
lie beyond anything tried, and there a model's error grows much faster than its own doubt admits.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from setpoint.advice.process import State, stack
from setpoint.arrays import Floats, Ints
from setpoint.scenarios import History, Scenario

EDGE_OF_PRACTICE = 0.95  # The share of the rows that lie within a novelty of 1.
LEAST_SPREAD = 0.1  # Of each column's own: neither rounding nor a held direction counts as novelty.
EDGE_POWER = 3  # Errors that grow towards the edge are taken to grow with this power of the novelty.


class Novelty:
    """The squared Mahalanobis distance of `names` from what operators would do in one context.

    `shifts` carry each of `rows` to that context. Each combination of choices has its own centre.
    """

    def __init__(
        self,
        scenario: Scenario,
        history: History,
        rows: Ints,
        shifts: Mapping[str, Floats],
        names: Sequence[str],
    ) -> None:
        self._choices = [n for n in scenario.setpoints if n in history.categories and n in history.columns]
        self._names = [n for n in names if n not in self._choices and np.ptp(history.columns[n][rows]) > 0]
        logged = stack(history.columns, self._names, rows)
        adapted = logged + State(len(rows), {n: shifts.get(n, 0.0) for n in self._names}, {}).matrix(
            self._names
        )
        self._kinds, kind = np.zeros((1, 0)), np.zeros(len(rows), dtype=np.int64)
        if self._choices:
            self._kinds, kind = np.unique(
                stack(history.columns, self._choices, rows), axis=0, return_inverse=True
            )
        self._centres = np.array([adapted[kind == each].mean(axis=0) for each in range(len(self._kinds))])
        departures = adapted - self._centres[kind]
        steps = np.array(
            [n in scenario.setpoints and (scenario.setpoints[n].step or 0) for n in self._names], float
        )
        least = np.hypot(LEAST_SPREAD * logged.std(axis=0), steps / 2)
        covariance = departures.T @ departures / len(rows) + np.diag(least**2)
        whitening = np.linalg.inv(np.linalg.cholesky(covariance)).T
        distances = np.sum((departures @ whitening) ** 2, axis=1)
        edge = max(float(np.quantile(distances, EDGE_OF_PRACTICE)), len(self._names) + 1)
        self._whitening = whitening / np.sqrt(edge)
        self.of_rows: Floats = distances / edge

    def __call__(self, state: State) -> Floats:
        centres = self._centres
        if self._choices:
            unlike = state.matrix(self._choices)[:, None] != self._kinds
            centres = centres[unlike.sum(axis=2).argmin(axis=1)]
        departures = (state.matrix(self._names) - centres) @ self._whitening
        novelty: Floats = np.einsum("pc,pc->p", departures, departures)
        return novelty
