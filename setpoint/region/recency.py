"""How usual practice has moved with time."""

import numpy as np

from setpoint.arrays import Floats
from setpoint.data import History
from setpoint.data.additive_fit import OperatorModel, operated_rows
from setpoint.data.history.clock import in_time_order
from setpoint.surrogates.drift import LONGEST_GAP
from setpoint.uncertainty.drift.following import noise_size, usual_gap
from setpoint.uncertainty.drift.kalman import block_starts, run_filters

RECENT_ROWS = 5000


def practice_trend(history: History, operators: OperatorModel) -> dict[str, Floats]:
    """For each numeric setting and row: how far practice then lay above practice now, in the same context."""
    if history.time is None:
        return {}
    order, times = in_time_order(history.time)
    older, recent, times = order[:-RECENT_ROWS], order[-RECENT_ROWS:], times[-RECENT_ROWS:]
    steps = (np.diff(times, prepend=times[0]) / usual_gap(times)).clip(max=LONGEST_GAP)
    starts, none = block_starts(times, history.groups[recent]), np.empty((len(recent), 0))
    expected, trend = operators.expected(history.columns, history.rows), {}
    for name, slot in operators.numeric.items():
        departures = np.where(operated_rows(history), history.columns[name] - expected[:, slot], np.nan)
        departures -= np.nanmean(departures)
        size, levels = noise_size(departures[recent]), np.zeros(history.rows)
        levels[recent] = (
            size * run_filters(departures[recent] / size, 0 * steps, steps, starts, none, True).level
        )
        levels[older] = np.nansum(departures[older]) / max(np.isfinite(departures[older]).sum(), 1)
        trend[name] = levels - levels[recent[-1]]
    return trend


def ages(history: History) -> Floats:
    """Each row's age, from 0 for the latest to 1 for the earliest. Without `data.time`, all are 0."""
    ages = np.zeros(history.rows)
    if history.time is not None:
        order, times = in_time_order(history.time)
        ages[order] = 1 - np.searchsorted(times, times, side="right") / history.rows
    return ages
