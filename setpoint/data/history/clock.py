"""Times as plain numbers, and history in their order."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from setpoint.arrays import Floats, Ints
from setpoint.data.history.table import History
from setpoint.scenarios import Scenario
from setpoint.wording import counted, first_few

# The name under which models get the time. A scenario's own names can't be blank.
CLOCK = " "
MOST_UNDATED = 10  # At the file's latest end. So few do no more harm than results that come late.
LEAP = 20  # Times a long gap between rows.


def as_numbers(times: NDArray[Any]) -> Floats:
    """Dates as seconds, and a blank as NaN."""
    if times.dtype.kind != "M":
        return times.astype(np.float64)
    return np.asarray((times - np.datetime64(0, "s")) / np.timedelta64(1, "s"))


def in_time_order(times: NDArray[Any]) -> tuple[Ints, Floats]:
    """The rows from the earliest on, and their times. A row with no time counts as the earliest.

    Rows of one time, such as a day's, go the way that the file does.
    """
    numbers = as_numbers(times)
    numbers = np.where(np.isnan(numbers), np.fmin.reduce(numbers, initial=np.inf), numbers)
    numbers = np.nan_to_num(numbers, posinf=0.0)
    dated = ~np.isnan(as_numbers(times))
    order = np.lexsort([np.argsort(_as_written(as_numbers(times))), dated, numbers])
    return order, numbers[order]


def _as_written(numbers: Floats) -> Ints:
    """The file's rows from the top, or from the bottom if it has the newest first."""
    steps, rows = np.diff(numbers[~np.isnan(numbers)]), np.arange(len(numbers))
    return rows[::-1] if (steps < 0).sum() > 3 * (steps > 0).sum() else rows


def check_latest(scenario: Scenario, history: History) -> None:
    """The latest rows stand for now, so there must be no doubt which they are."""
    if history.time is None:
        return
    rows = _as_written(numbers := as_numbers(history.time))
    dated = np.flatnonzero(~np.isnan(numbers[rows]))
    if not len(dated):
        return
    times, name = numbers[rows[dated]], scenario.data.time
    undated = rows[dated[-1] + 1 :]
    if len(undated) > MOST_UNDATED:
        raise scenario.error(
            ("data", "time"),
            f"{name} is blank in {counted(len(undated), 'row')} that may be the latest "
            f"({first_few(history.ids[row] for row in undated)}). Fill it in, or leave those rows out.",
        )
    if len(ahead := rows[dated[_out_of_sequence(times)]]):
        raise scenario.error(
            ("data", "time"),
            f"{name} is far later in {first_few(history.ids[row] for row in ahead)} than in the rows on both "
            f"sides, and than in any other. Correct it. If it is right, sort the file by {name}.",
        )


def _out_of_sequence(times: Floats) -> Ints:
    """The latest rows, if they are far ahead of the rest and break into its sequence, as after a typo."""
    distinct = np.unique(times)
    gaps = np.diff(distinct)
    if len(gaps) and len(leaps := np.flatnonzero(gaps > LEAP * np.quantile(gaps, 0.9))):
        ahead, rest = (np.flatnonzero((times > distinct[leaps[-1]]) == side) for side in (True, False))
        after = np.searchsorted(rest, ahead)
        if after.min() > 0 and after.max() < len(rest):
            ranks = np.searchsorted(distinct, times[rest])
            if np.isin(ranks[after] - ranks[after - 1], (0, 1)).all():
                return ahead
    return np.empty(0, dtype=np.int64)
