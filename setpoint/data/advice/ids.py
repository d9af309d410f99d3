"""Ids that are the same but for what a spreadsheet does to them."""

import re
from collections.abc import Collection
from decimal import Decimal
from functools import lru_cache

import numpy as np

from setpoint.data.advice.earlier import Mark
from setpoint.data.history.clock import as_numbers, in_time_order
from setpoint.data.history.table import History
from setpoint.data.parsing.spelling import normal

_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?(e[+-]?\d{1,3})?", re.ASCII)


def id_key(text: str) -> str | Decimal:
    """The same for 007 and 7, for 1E5 and 100000, and for '=A1 and =a1."""
    plain = normal(text).removeprefix("'").casefold()
    return Decimal(plain.replace(",", ".")) if _NUMBER.fullmatch(plain) else plain


@lru_cache(maxsize=2)  # A server asks again for each request.
def _rows_by_key(ids: tuple[str, ...]) -> dict[str | Decimal, list[int]]:
    rows: dict[str | Decimal, list[int]] = {}
    for row, each in enumerate(ids):
        rows.setdefault(id_key(each), []).append(row)
    return rows


class RowsById:
    """The rows that have been run, from the earliest on. A row that logs no setting is only booked."""

    def __init__(self, history: History, settings: Collection[str]) -> None:
        self.history = history
        run = np.zeros(history.rows, dtype=bool)
        for name in settings:
            run |= ~np.isnan(history.columns[name])
        order = np.arange(history.rows) if history.time is None else in_time_order(history.time)[0]
        self.times = np.full(history.rows, np.nan) if history.time is None else as_numbers(history.time)
        self.latest = float(np.fmax.reduce(self.times[run], initial=np.nan))
        self._run, self._rank, self._rows = run, np.argsort(order), _rows_by_key(history.ids)

    def rows(self, order_id: str) -> list[int]:
        rows = [row for row in self._rows.get(id_key(order_id), ()) if self._run[row]]
        return sorted(rows, key=self._rank.item)

    def mark(self, order_id: str) -> Mark:
        rows = self.rows(order_id)
        if np.isnan(self.latest):
            return Mark(self.history.rows, len(rows))
        return Mark(self.history.rows, len(rows), self.latest, int(np.sum(self.times[rows] == self.latest)))

    def since(self, order_id: str, mark: Mark) -> list[int]:
        """The rows with this id that have come since the mark."""
        rows = self.rows(order_id)
        if mark.time is None or np.isnan(self.times[rows]).all():
            return rows[mark.namesakes :]
        at_the_time = [row for row in rows if self.times[row] == mark.time]
        return at_the_time[mark.latest_namesakes :] + [row for row in rows if self.times[row] > mark.time]
