"""What history holds of the settings, under the setpoints' names."""

import math
from collections.abc import Mapping

import numpy as np

from setpoint.arrays import Floats, Ints
from setpoint.data import History
from setpoint.data.history.table import Value
from setpoint.data.precision import setpoint_decimals
from setpoint.scenarios import Scenario


class LoggedSettings:
    """A point has a value for each of `names`. History holds those `logged`, and `derived` formulas."""

    def __init__(self, scenario: Scenario, history: History) -> None:
        self._history = history
        self.names = list(scenario.setpoints)
        self.steps = np.array([setpoint.step or 0.0 for setpoint in scenario.setpoints.values()])
        # The step on which each value is shown: its own, or else its last decimal.
        self.decimals = np.array(list(setpoint_decimals(scenario, history).values()))
        self.shown_steps = np.where(self.steps > 0, self.steps, 10.0**-self.decimals)
        options = [each.choices or history.categories.get(n, ()) for n, each in scenario.setpoints.items()]
        self.choices = np.array(list(map(len, options)), dtype=np.int64)
        self._numbers = {name: scenario.setpoints[name].numbers for name in scenario.numeric_choices}
        self.logged = [name for name in self.names if name in history.columns]
        self.is_logged = np.isin(self.names, self.logged)
        learned_from = scenario.graph.behind(scenario.outcomes) & scenario.expressions.keys()
        self.derived = [name for name in scenario.graph.roots(history.columns) if name in learned_from]
        self.columns = self.logged + self.derived
        self.categorical = [name for name in self.logged if name in history.categories]
        # A row is no precedent if a setting is blank, or is a category that the scenario no longer offers.
        counts = dict(zip(self.names, self.choices, strict=True))
        self.complete = np.ones(history.rows, dtype=bool)
        for name in self.columns:
            self.complete &= history.columns[name] < (counts.get(name) or np.inf)

    def of(self, rows: Ints) -> Floats:
        """These rows' values of `columns`."""
        return self._history.matrix(self.columns, rows)

    def points(self, rows: Ints, fill: Floats | float = np.nan) -> Floats:
        """These rows as points, with `fill` for the setpoints that history lacks."""
        points = np.full((len(rows), len(self.names)), fill)
        points[:, self.is_logged] = self._history.matrix(self.logged, rows)
        return points

    def combinations(self, rows: Ints) -> tuple[Floats, Ints]:
        """The distinct combinations of choices among these rows, and which of them each row has."""
        if not self.categorical:
            return np.zeros((1, 0)), np.zeros(len(rows), dtype=np.int64)
        return np.unique(self._history.matrix(self.categorical, rows), axis=0, return_inverse=True)

    def point(self, given: Mapping[str, float]) -> Floats:
        return np.array([given.get(name, np.nan) for name in self.names])

    def named(self, point: Floats) -> dict[str, Value]:
        """A point as people read it, without the blanks."""
        return {
            n: self._numbers[n][int(v)]
            if 0 <= v < len(self._numbers.get(n, ()))
            else self._history.shown(n, v)
            for n, v in zip(self.names, point.tolist(), strict=True)
            if math.isfinite(v)
        }

    def unnamed(self, values: Mapping[str, Value]) -> Floats:
        """The point that `named` gave these values for."""
        options = {**self._history.categories, **self._numbers}
        return np.array(
            [options[n].index(values[n]) if n in options else values[n] for n in self.names], float
        )
