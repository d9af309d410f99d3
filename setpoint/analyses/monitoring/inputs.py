"""How the inputs of the latest rows differ from those before."""

import numpy as np
import pandas as pd

from setpoint.arrays import Floats
from setpoint.data import History
from setpoint.data.design import centre_and_scale
from setpoint.scenarios import Scenario

BEYOND_CHANCE = 3.0  # In standard errors.
SHIFT, OUTSIDE = 0.5, 0.1


def input_drift(scenario: Scenario, history: History, rows: History) -> pd.DataFrame:
    """`shift` is in history's standard deviations; for a category, the share of rows that changed class."""
    found = []
    for name in scenario.graph.roots(history.columns.keys() & rows.columns.keys()):
        old, new = (_present(columns[name]) for columns in (history.columns, rows.columns))
        if not len(old) or not len(new):
            continue
        if name in history.categories:
            size = len(history.categories[name])
            before, after = (np.bincount(v.astype(np.int64), minlength=size) / len(v) for v in (old, new))
            shift, outside = float(np.abs(after - before).sum() / 2), float(after[before == 0].sum())
            moved = shift > max(SHIFT / 2, np.sqrt(size / len(new)))
        else:
            centre, scale = centre_and_scale(old)
            shift, outside = (
                float(new.mean() - centre) / scale,
                float(np.mean((new < old.min()) | (new > old.max()))),
            )
            moved = abs(shift) > max(SHIFT, BEYOND_CHANCE / np.sqrt(len(new)))
        beyond = outside > OUTSIDE + 2 / len(old) and outside * len(new) >= BEYOND_CHANCE
        found.append((name, shift, outside, bool(moved or beyond), bool(beyond)))
    frame = pd.DataFrame(found, columns=["column", "shift", "outside_share", "drifted", "beyond_history"])
    return frame.astype({"drifted": bool, "beyond_history": bool})


def _present(column: Floats) -> Floats:
    return column[np.isfinite(column)]
