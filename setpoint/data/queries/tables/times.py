"""A long column of times, read quickly."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from setpoint.arrays import Bools
from setpoint.data.parsing.cells import Cells, mask
from setpoint.data.parsing.dates import Dates, Timestamps, read_dates

_ZONED = r"\d:\d\d(?::[\d.]+)? ?(?:Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)$"
_ANY_DAY = "2000-01-02"


def holds_times(sample: Cells) -> bool:
    few = sample.take(np.arange(0, len(sample), 1 + len(sample) // 50))
    return len(few) > 0 and bool(np.isnat(read_dates(few, None).values).mean() < 0.3)


def read_times(texts: pa.ChunkedArray, order: str | None) -> tuple[Dates, Bools]:
    """The times, and which of them state a zone. Those are in UTC."""
    nowhere = np.zeros(len(texts), dtype=bool)
    blank = pc.equal(texts, "")
    for zone in (None, "UTC"):
        with suppress(pa.ArrowInvalid):
            filled = pc.if_else(blank, None, texts) if pc.any(blank).as_py() else texts
            values = filled.cast(pa.timestamp("us", zone)).to_numpy()
            return Dates(values, nowhere, nowhere, None), ~np.isnat(values) if zone else nowhere
    # Days and clock times repeat though moments don't, and each distinct text is read only once.
    halves = pc.split_pattern(pc.binary_join_element_wise(texts, " ", ""), " ", max_splits=1)
    days = read_dates(Cells.of_text(pc.list_element(halves, 0)), order)
    codes, clocks = Cells.of_text(pc.list_element(halves, 1)).distinct()
    del halves
    on_any_day = Cells.of_text(pa.array([f"{_ANY_DAY} {clock}" for clock in clocks], pa.string()))
    values = days.values + (read_dates(on_any_day, None).values - np.datetime64(_ANY_DAY))[codes]
    dates = replace(days, values=values, unreadable=nowhere)
    if len(rest := np.flatnonzero(np.isnat(values) & ~mask(blank))):
        whole = read_dates(Cells.of_text(texts.take(rest)), order or days.order)
        values[rest], dates.unreadable[rest] = whole.values, whole.unreadable
        dates.ambiguous[rest] |= whole.ambiguous
    return dates, mask(pc.match_substring_regex(texts, _ZONED))


def in_utc(values: Timestamps, zone: str) -> Timestamps:
    """The hour that the clocks repeat or skip is blank."""
    local = pd.DatetimeIndex(values).tz_localize(zone, ambiguous="NaT", nonexistent="NaT")
    return local.tz_convert(None).as_unit("us").to_numpy()
