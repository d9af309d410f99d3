"""Whether rows of history met their limits, as measured."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from setpoint.data import History
from setpoint.data.advice.earlier import EarlierAnswer
from setpoint.data.limits.resolution import OrderLimit, RowLimits, resolve_limits
from setpoint.scenarios import Scenario
from setpoint.uncertainty.chance_constraints import meets


def has_passed(
    scenario: Scenario, record: History, row: int, limits: Mapping[str, OrderLimit]
) -> bool | None:
    """None unless every limited result is known: counting only known misses would inflate their rate."""
    verdicts = []
    for name, limit in limits.items():
        if name not in record.columns and name not in scenario.graph.predicted:
            continue
        value = record.columns[name][row] if name in record.columns else np.nan
        side = record.censoring[name][row] if name in record.censoring else 0.0
        if np.isnan(value):
            return None
        met = meets(value + 1e-6 * abs(value) * side, limit)
        # A result of <0.002 meets a max of 0.005, but says nothing of a max of 0.001.
        if side and any(end and (end - value) * side > 0 for end in (limit.min, limit.max)):
            return None
        verdicts.append(met)
    return all(verdicts) if verdicts else None


class Verdicts:
    """A row's limits are those of its answer's receipt, or else the scenario's."""

    def __init__(self, scenario: Scenario, history: History) -> None:
        self.scenario, self.history = scenario, history

    @cached_property
    def _specs(self) -> RowLimits:
        return resolve_limits(self.scenario, self.history, self.history.columns, self.history.rows, {})

    def _limits(self, row: int, answer: EarlierAnswer | None) -> dict[str, OrderLimit]:
        if answer and answer.limits is not None:
            return {name: OrderLimit(*ends) for name, ends in answer.limits.items()}
        limits = {} if row in self._specs.undecided else self._specs.of_row(row)[0]
        return {name: each for name, each in limits.items() if name in self.scenario.graph.predicted}

    def passed(self, row: int, answer: EarlierAnswer | None = None) -> float:
        """1, 0, or NaN if that is unknown."""
        if not (limits := self._limits(row, answer)).keys() <= self.history.columns.keys():
            return np.nan
        verdict = has_passed(self.scenario, self.history, row, limits)
        return np.nan if verdict is None else float(verdict)

    def missed(self, row: int, answer: EarlierAnswer | None = None) -> bool:
        """Whether it is known to have missed a limit, even if its other tests were then never made."""
        limits = self._limits(row, answer).items()
        return any(has_passed(self.scenario, self.history, row, dict([each])) is False for each in limits)
