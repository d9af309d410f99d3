"""Whether a row was run as advised, as far as the log can show."""

from functools import cached_property

import numpy as np

from setpoint.arrays import Floats
from setpoint.data.advice.earlier import Given, Values
from setpoint.data.history.table import History
from setpoint.data.parsing.labels import LabelIndex
from setpoint.scenarios import Scenario
from setpoint.wording import figure

# Of a setting's range in history. So small a gap leaves an operator no room to answer an unlogged cause.
_TRIFLE = 0.01
# In history's standard deviations. An order's context is often a forecast of what is later measured.
_OTHER_CONTEXT = 0.5


def logged_settings(scenario: Scenario, history: History) -> list[str]:
    """The setpoints that history logs, and the logged formulas that stand in for those that it doesn't."""
    logged = history.columns.keys() - history.derived
    unlogged = scenario.setpoints.keys() - logged
    graph = scenario.graph
    stand_ins = [n for n in scenario.formulas if n not in graph.predicted and unlogged & graph.behind([n])]
    return [name for name in (*scenario.setpoints, *stand_ins) if name in logged]


class Following:
    def __init__(self, scenario: Scenario, history: History) -> None:
        self.scenario, self.history = scenario, history
        self.settings = logged_settings(scenario, history)
        self._labels = {name: LabelIndex(labels) for name, labels in history.categories.items()}

    def code(self, name: str, value: float | str | None) -> float:
        """A value as history holds it."""
        if value is not None and name in self._labels:
            found = self._labels[name].find(value if isinstance(value, str) else figure(value))
            return np.nan if found is None else float(found)
        return value if isinstance(value, float) else np.nan

    def at(self, setpoints: Values, row: int) -> dict[str, float]:
        """What the log would hold, had this row been run at these setpoints."""
        scenario = self.scenario
        values = {name: self.code(name, setpoints.get(name)) for name in scenario.setpoints}
        if not set(self.settings) <= values.keys():
            values |= {name: self.history.columns[name][row] for name in scenario.context}
            columns = scenario.graph.with_formulas({n: np.array([v]) for n, v in values.items()}, 1)
            values = {name: float(column[0]) for name, column in columns.items()}
        return values

    def overridden(self, given: Given, row: int) -> tuple[str, ...]:
        """The settings that the row does not show to be as advised."""
        if not self.settings:
            return tuple(self.scenario.setpoints)
        advised, usual = (self._gaps(each, row) for each in (given.setpoints, given.reference))
        missed = ~(advised <= 1)
        # A move that is smaller than the slack is shown only by a row that lies nearer to it.
        if (
            not missed.any()
            and np.sum(usual**2) < np.sum(advised**2) - 1e-9
            and np.any(advised - usual > 0.5)
        ):
            missed = usual < advised
        return tuple(name for name, is_missed in zip(self.settings, missed, strict=True) if is_missed)

    def _gaps(self, setpoints: Values, row: int) -> Floats:
        values, columns = self.at(setpoints, row), self.history.columns
        return np.abs([values.get(name, np.nan) - columns[name][row] for name in self.settings]) / self._slack

    @cached_property
    def _slack(self) -> Floats:
        return np.array([self._slack_of(name) for name in self.settings])

    def _slack_of(self, name: str) -> float:
        values, setpoint = self._values(name), self.scenario.setpoints.get(name)
        if name in self._labels or not len(values):
            return 0.5
        decimals = next((n for n in range(9) if np.allclose(values, values.round(n), rtol=1e-12, atol=0)), 9)
        rounding = 0.5 * 10.0**-decimals
        if setpoint and setpoint.tolerance is not None:
            return max(rounding, setpoint.tolerance) * (1 + 1e-9)
        # Short of half a step, a value is nearer to this step than to the next.
        step = 0.499 * setpoint.step if setpoint and setpoint.step else 0.0
        span = float(np.ptp(np.quantile(values, [0.01, 0.99], method="nearest")))
        trifle = _TRIFLE * span if not step or step < rounding else 0.0
        return max(rounding * (1 + 1e-9), step, trifle)

    def is_same_order(self, given: Given, row: int) -> bool:
        """Whether the row has the context that the answer was for. A blank says nothing against it."""
        for name, slack in self._context_slack.items():
            value, logged = given.context.get(name), self.history.columns[name][row]
            if (
                value is not None
                and not np.isnan(logged)
                and not abs(self.code(name, value) - logged) <= slack
            ):
                return False
        return True

    @cached_property
    def _context_slack(self) -> dict[str, float]:
        held = {name: self._values(name) for name in self.scenario.context}
        return {
            name: 0.0 if name in self._labels else _OTHER_CONTEXT * values.std() + 1e-9 * np.abs(values).max()
            for name, values in held.items()
            if len(values)
        }

    def _values(self, name: str) -> Floats:
        values = self.history.columns[name]
        return np.asarray(values[np.isfinite(values)])
