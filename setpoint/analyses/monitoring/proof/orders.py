"""Each earlier answer beside the row that came of it."""

from functools import cached_property

import numpy as np
import pandas as pd

from setpoint.analyses.pass_rates import has_passed
from setpoint.data import History
from setpoint.data.advice.earlier import EarlierAnswer
from setpoint.data.advice.following import Following
from setpoint.data.limits.resolution import OrderLimit, RowLimits, resolve_limits
from setpoint.scenarios import Scenario

MADE = ("followed", "overridden")


class Verdicts:
    """Whether rows met their limits: those of their answer's receipt, or else the scenario's."""

    def __init__(self, scenario: Scenario, history: History) -> None:
        self.scenario, self.history = scenario, history

    @cached_property
    def _specs(self) -> RowLimits:
        return resolve_limits(self.scenario, self.history, self.history.columns, self.history.rows, {})

    def passed(self, row: int, answer: EarlierAnswer | None = None) -> float:
        """1, 0, or NaN if that is unknown."""
        if answer and answer.limits is not None:
            limits = {name: OrderLimit(*ends) for name, ends in answer.limits.items()}
        elif row in self._specs.undecided:
            return np.nan
        else:
            limits = {
                n: each
                for n, each in self._specs.of_row(row)[0].items()
                if n in self.scenario.graph.predicted
            }
        if not limits.keys() <= self.history.columns.keys():
            return np.nan
        verdict = has_passed(self.scenario, self.history, row, limits)
        return np.nan if verdict is None else float(verdict)


def order_table(history: History, verdicts: Verdicts) -> pd.DataFrame:
    """A row for each answer that stands, in the order that they were given."""
    rows = [
        {
            "id": each.id,
            "file": each.file,
            "role": each.role,
            "fate": each.fate,
            "pending": each.pending,
            "overridden": each.overridden,
            "claimed": np.nan if each.pass_probability is None else each.pass_probability,
            "passed": verdicts.passed(each.row, each)
            if each.row is not None and each.fate in MADE
            else np.nan,
        }
        for each in history.advice
        if each.fate != "replaced"
    ]
    return pd.DataFrame(rows)


def override_table(scenario: Scenario, history: History) -> pd.DataFrame:
    """A row for each setting that was not run as advised. `change` is what was run less the advice."""
    following, rows = Following(scenario, history), []
    for each in history.advice:
        if each.row is not None and each.overridden:
            advised = following.at(each.setpoints, each.row)
            for name in each.overridden:
                run = history.columns[name][each.row] if name in history.columns else np.nan
                said = each.setpoints.get(name, advised.get(name))
                change = np.nan if name in history.categories else run - advised.get(name, np.nan)
                rows.append((each.id, each.file, each.role, name, said, history.shown(name, run), change))
    return pd.DataFrame(rows, columns=["id", "file", "role", "setpoint", "advised", "run", "change"])
