"""Each earlier answer beside the row that came of it."""

import numpy as np
import pandas as pd

from setpoint.data import History
from setpoint.data.advice.following import Following
from setpoint.scenarios import Scenario
from setpoint.uncertainty.verdicts import Verdicts

MADE = ("followed", "overridden")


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
