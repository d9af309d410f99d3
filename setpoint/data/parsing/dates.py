"""Cells as moments in time."""

import re
import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from setpoint.arrays import Bools, Floats
from setpoint.data.parsing.cells import Cells
from setpoint.data.parsing.spelling import NO_NUMBER

Timestamps = NDArray[np.datetime64]

_YEAR_FIRST = r"^(\d{4})[-/.年] ?(\d{1,2})[-/.月] ?(\d{1,2})日?"
_YEAR_LAST = r"^(\d{1,2})[-/.] ?(\d{1,2})[-/.] ?(\d{4}|\d{2})\b,?"
_DATED = re.compile(r"date|time|day|datum|zeit|fecha|[ _]at\b|дата|время|日期|时间", re.IGNORECASE)
_MONTH_NAME = re.compile(
    r"(?=.*\d.*\d)(?=.*\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))", re.IGNORECASE
)


@dataclass(frozen=True)
class Dates:
    values: Timestamps
    unreadable: Bools
    # Cells such as 01/02/2026, where nothing tells the day from the month.
    ambiguous: Bools
    # How such cells were read, if there were any.
    order: str | None


def read_dates(cells: Cells, order: str | None) -> Dates:
    codes, texts = cells.distinct()
    text = pd.Series(texts, dtype="str").str.replace(_YEAR_FIRST, r"\1-\2-\3", regex=True)
    year_last = text.str.contains(_YEAR_LAST.replace("(", "(?:")).to_numpy(dtype=bool)
    ambiguous = np.zeros(len(cells), dtype=bool)
    if year_last.any():
        readings = {
            "day_first": _moments(_year_first(text, r"\3-\2-\1"))[codes],
            "month_first": _moments(_year_first(text, r"\3-\1-\2"))[codes],
        }
        dotted = bool(text[year_last].str.contains(r"^\d+\.").all())
        order = order or _evident_order(readings, dotted)
        if order is None:
            ambiguous = year_last[codes] & (readings["day_first"] != readings["month_first"])
        values = readings[order or "day_first"]
    else:
        values, order = _moments(text)[codes], None
    blank = np.zeros(len(texts), dtype=bool)
    for code in np.unique(codes[np.isnat(values)]):
        blank[code] = bool(NO_NUMBER.fullmatch(texts[code]))
    return Dates(values, np.isnat(values) & ~blank[codes], ambiguous, order)


def serial_dates(numbers: Floats, header: str) -> Timestamps | None:
    """A date that has lost its format is the days since 1899. Those from 1982 to 2064 are recognised."""
    if not _DATED.search(header) or ((numbers < 30_000) | (numbers > 60_000)).any():
        return None
    moments = pd.to_datetime(np.round(numbers * 86_400), unit="s", origin="1899-12-30")
    return moments.as_unit("us").to_numpy()


def _year_first(text: "pd.Series[str]", parts: str) -> "pd.Series[str]":
    century = text.str.replace(r"^(\d{1,2}[-/.] ?\d{1,2}[-/.] ?)([0-6]\d)\b", r"\1 20\2", regex=True)
    century = century.str.replace(r"^(\d{1,2}[-/.] ?\d{1,2}[-/.] ?)([7-9]\d)\b", r"\1 19\2", regex=True)
    return century.str.replace(r"([-/.]) +", r"\1", regex=True).str.replace(_YEAR_LAST, parts, regex=True)


def _moments(text: "pd.Series[str]") -> Timestamps:
    dated = text.str.contains(r"^\d{4}-\d")
    moments = pd.to_datetime(text.where(dated), format="ISO8601", errors="coerce", utc=True).dt.as_unit("us")
    values: Timestamps = moments.dt.tz_localize(None).to_numpy(copy=True)
    # Month names and AM/PM need the slow parser, which would also swap an impossible month with the day.
    rest = text[np.isnat(values)]
    rest = rest[rest.str.contains(r"^\d{4}-(?:0?[1-9]|1[0-2])-") | rest.map(_MONTH_NAME.match).notna()]
    if len(rest):
        with warnings.catch_warnings(action="ignore"):
            slow = pd.to_datetime(rest, format="mixed", errors="coerce", utc=True)
        values[rest.index] = slow.dt.tz_localize(None).to_numpy()
    return values


def _evident_order(readings: dict[str, Timestamps], dotted: bool) -> str | None:
    """The order under which more cells are dates at all, or else the one that keeps a log in sequence."""
    failures = {order: int(np.isnat(values).sum()) for order, values in readings.items()}
    if len(set(failures.values())) > 1:
        return min(failures, key=lambda order: failures[order])
    if dotted:
        return "day_first"
    steps = {order: np.diff(values[~np.isnat(values)]).astype(np.int64) for order, values in readings.items()}
    in_sequence = [order for order, step in steps.items() if (step >= 0).all() or (step <= 0).all()]
    # Where both are in sequence the rows sort the same either way, and the denser log is the likelier.
    return min(in_sequence, key=lambda order: abs(steps[order].sum()), default=None)
