"""Times as plain numbers, and history in their order."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from setpoint.arrays import Floats, Ints

# The name under which models get the time. A scenario's own names can't be blank.
CLOCK = " "


def as_numbers(times: NDArray[Any]) -> Floats:
    """Dates as seconds, and a blank as NaN."""
    if times.dtype.kind != "M":
        return times.astype(np.float64)
    return np.asarray((times - np.datetime64(0, "s")) / np.timedelta64(1, "s"))


def in_time_order(times: NDArray[Any]) -> tuple[Ints, Floats]:
    """The rows from the earliest on, and their times. A row with no time counts as the earliest."""
    numbers = as_numbers(times)
    numbers = np.where(np.isnan(numbers), np.fmin.reduce(numbers, initial=np.inf), numbers)
    numbers = np.nan_to_num(numbers, posinf=0.0)
    dated = ~np.isnan(as_numbers(times))
    order = np.lexsort([dated, numbers])
    return order, numbers[order]
