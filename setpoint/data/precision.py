"""How many decimals each setpoint is given to."""

from decimal import Decimal

import numpy as np

from setpoint.data.history.table import History
from setpoint.scenarios import Scenario
from setpoint.wording import decimals_for


def setpoint_decimals(scenario: Scenario, history: History) -> dict[str, int]:
    """The decimals of each setpoint: those of its step, or else enough for a thousandth of its range."""
    decimals = {}
    for name, setpoint in scenario.setpoints.items():
        if setpoint.step:
            decimals[name] = max(0, -int(Decimal(repr(setpoint.step)).normalize().as_tuple().exponent))
            continue
        ends = np.array([setpoint.min, setpoint.max], dtype=float)
        values = ends if np.isfinite(ends).all() else np.append(history.columns.get(name, []), ends)
        values = values[np.isfinite(values)]
        decimals[name] = decimals_for(float(np.ptp(values) or np.abs(values).max())) if len(values) else 3
    return decimals
