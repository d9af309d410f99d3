"""How many of history's earliest rows the models learn from. It depends on the rows alone."""

import math

import numpy as np

from setpoint.data import History
from setpoint.scenarios import Scenario

GROWTH = 2 ** (1 / 6)  # Models are refitted each time that history has grown by about an eighth.
FEWEST_ROWS = 40
AWAITED = 50  # The latest rows may still get results, and each would then call for a refit.
# And when a category, the departures of a column that never varied, or an outcome that was not measured
# before, reaches one of these counts.
NEW_CATEGORY, NEW_OUTCOME = (1, 4, 16, 64), (8, 16, 32, 64)


def checkpoint(scenario: Scenario, history: History) -> int:
    """`history` is in time order."""
    if history.rows <= FEWEST_ROWS:
        return history.rows
    settled = max(history.rows - min(history.rows // 20, AWAITED), FEWEST_ROWS)
    count = math.floor(FEWEST_ROWS * GROWTH ** math.floor(math.log(settled / FEWEST_ROWS, GROWTH) + 1e-9))
    kinds = [(np.isfinite(history.columns[name]), NEW_OUTCOME) for name in scenario.outcomes]
    for name in history.columns.keys() & {*scenario.context, *scenario.setpoints, *scenario.outcomes}:
        values = history.columns[name]
        if len(first := values[np.isfinite(values)][:FEWEST_ROWS]):
            kinds.append((np.abs(values - np.median(first)) > 0, NEW_CATEGORY))
    for name in history.categories.keys() & history.columns.keys():
        codes = history.columns[name]
        kinds += [(codes == code, NEW_CATEGORY) for code in np.unique(codes[count:])]
    ends = [
        rows[n - 1] + 1
        for held, counts in kinds
        for rows in [np.flatnonzero(held)]
        for n in counts
        if n <= len(rows)
    ]
    return int(max([count, *ends]))
