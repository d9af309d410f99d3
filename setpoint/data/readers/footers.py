"""Rows among or under the data that hold none: rules, totals, remarks and stray cells."""

import re
from functools import cached_property

import numpy as np

from setpoint.arrays import Bools, Floats, Ints
from setpoint.data.parsing.numbers import proven_mark, read_numbers
from setpoint.data.parsing.spelling import RULE, header_key
from setpoint.data.readers.grid import Grid
from setpoint.data.readers.headers import Header

_TOTAL = (
    r"(?:grand |sub-? ?)?totals?|sum|averages?|avg|mean|(?:zwischen|gesamt)?summe|gesamt|mittelwert"
    r"|durchschnitt|moyenne|promedio|итого?|всего|средн[а-я]+"
)
_STATISTIC = r"median|min(?:imum)?|max(?:imum)?|st(?:d|andard)?\.? ?dev(?:iation)?|std|count"
# Total, Average of May, or May total. Min and max begin too many other things to count in a phrase.
_PHRASE = rf"(?i:(?:.*[\s(])?(?:{_TOTAL})(?:[\s:.,()].*)?|.*(?:合计|总计|小计|平均).*)"
_SUMMARY = rf"{_PHRASE}|(?i:(?:{_STATISTIC})[.: ]*)"
_LABEL_COLUMNS = 3
_COMPARED_COLUMNS = 20
_FOOT_ROWS = 10
_FAR_ROWS = 100


def is_rule(grid: Grid, rows: Ints) -> Bools:
    """A row of dashes, as databases and reports print under their header."""
    ruled = np.ones(len(rows), dtype=bool)
    for column in grid.columns:
        cells = column.take(rows[ruled])
        ruled[ruled] = cells.matching(RULE.pattern) | ~cells.filled
    return ruled


def is_stray(grid: Grid, rows: Ints) -> Bools:
    """Lone cells far below everything else."""
    lone = np.logical_and.accumulate(grid.counts[rows[::-1]] == 1)[::-1]
    far = np.diff(grid.row_numbers[rows], prepend=grid.row_numbers[rows[:1]]) > _FAR_ROWS
    return np.logical_or.accumulate(lone & far)


def is_remark(grid: Grid, header: Header, rows: Ints) -> Bools:
    """Comment lines and totals anywhere, and lines of prose under the data."""
    width = sum(map(bool, header.names)) or len(header.names)
    if width < 2 or not len(rows):
        return np.zeros(len(rows), dtype=bool)
    remark: Bools = grid.columns[0].take(rows).matching(r"(?:#|//) .*|```.*") & (grid.counts[rows] < width)
    end = len(rows)
    while end > max(0, len(rows) - _FOOT_ROWS) and (remark[end - 1] or _is_prose(grid, rows, end - 1)):
        end -= 1
    remark[end:] = True
    remark[~remark] = _Totals(grid, header, rows[~remark]).found()
    return remark


def _is_prose(grid: Grid, rows: Ints, index: int) -> bool:
    text = " ".join(grid.row(rows[index])).strip()
    apart = index and grid.row_numbers[rows[index]] - grid.row_numbers[rows[index - 1]] > 1
    is_one_text = grid.counts[rows[index]] == 1 or (grid.separator == " " and not re.search(r"\d", text))
    return bool(re.fullmatch(r"\(\d+ \D*\)", text) or (is_one_text and text.count(" ") > (0 if apart else 2)))


class _Totals:
    """A grade may be called Average, and an order Total 12, so a label alone doesn't always decide."""

    def __init__(self, grid: Grid, header: Header, rows: Ints) -> None:
        self.rows = rows
        self.counts = grid.counts[rows]
        used = [index for index, column in enumerate(grid.columns) if column.filled[rows].any()]
        self.names = [header.names[index] for index in used]
        self.columns = [grid.columns[index].take(rows) for index in used[:_COMPARED_COLUMNS]]

    def found(self) -> Bools:
        found, earlier = np.zeros(len(self.rows), dtype=bool), np.zeros(len(self.rows), dtype=bool)
        labels: dict[int, tuple[int, bool]] = {}
        for index, cells in enumerate(self.columns[:_LABEL_COLUMNS]):
            at = np.flatnonzero(cells.matching(_SUMMARY))
            codes = cells.take(at).distinct()[0]
            once = (np.bincount(codes)[codes] == 1) & ~earlier[at]
            # So many can only be a category.
            if len(at) <= max(_FOOT_ROWS, len(self.rows) / 4):
                labels = {row: (index, first) for row, first in zip(at.tolist(), once, strict=True)} | labels
            earlier |= cells.filled
        start = 0
        for row in sorted(labels):
            found[row] = self._is_total(row, *labels[row], start, found)
            if found[row] and row + 1 not in labels:
                start = row + 1
        # A row of sums at the foot may have no label.
        last = len(self.rows) - 1
        if last > 2 and not found[last] and not self.columns[0][last]:
            found[last] = self._adds_up(last, 0, found)
        return found

    def _is_total(self, row: int, column: int, once: bool, start: int, found: Bools) -> bool:
        if self._adds_up(row, start, found) or (row and found[row - 1]):
            return True
        cells = self.columns[column]
        is_plain = bool(re.fullmatch(rf"(?i)(?:{_TOTAL})(?::|\s(?:of|for|за|\d).*)?", cells[row]))
        at_foot = bool(cells.take(np.arange(row, min(len(cells), row + _FOOT_ROWS))).matching(_SUMMARY).all())
        # An order may well be called "max" or "average case".
        if header_key(self.names[column]) == "id" and self.counts[row] >= np.median(self.counts):
            return once and at_foot and bool(re.fullmatch(r"(?i)(?:grand )?totals?:?", cells[row]))
        return once and (is_plain or at_foot)

    @cached_property
    def _numbers(self) -> Floats:
        mark = proven_mark(cells.take(np.arange(min(len(cells), 200))) for cells in self.columns)
        return np.column_stack([read_numbers(cells, lambda: mark or ".").values for cells in self.columns])

    def _adds_up(self, row: int, start: int, found: Bools) -> bool:
        """Whether the row's numbers are the sums or means of the rows since the last total."""
        block, own = self._numbers[start:row][~found[start:row]], self._numbers[row]
        counts = np.isfinite(block).sum(axis=0)
        varied = np.fmax.reduce(block, initial=-np.inf) > np.fmin.reduce(block, initial=np.inf)
        compared = np.isfinite(own) & varied
        if compared.sum() < 2:
            return False
        sums, own = np.nansum(block, axis=0)[compared], own[compared]
        # A mean may be rounded, but lies far closer to the true one than an ordinary row does.
        error = np.nanstd(block[:, compared], axis=0) / 20
        agrees = (np.abs(own - sums) <= error) | (np.abs(own - sums / counts[compared]) <= error)
        return bool(agrees.mean() > 0.75)
