"""Exports that were pasted together, each under its own header."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from setpoint.arrays import Bools, Ints
from setpoint.data.parsing.cells import Cells
from setpoint.data.parsing.numbers import is_number
from setpoint.data.parsing.spelling import NO_NUMBER, STATUS, header_key
from setpoint.data.readers.grid import Grid
from setpoint.data.readers.headers import Header, Wanted
from setpoint.errors import SetpointError
from setpoint.wording import first_few, shown

_FIX = "Save each part as a file of its own."
_SAMPLE_ROWS = 20
_STARTS_AS_NUMBER = r"[^\pL0-9]*[0-9].*"


def realigned(grid: Grid, header: Header, wanted: Wanted, rows: Ints) -> tuple[Grid, Header, Bools]:
    """The grid with each part's columns under the first header, and which of the rows only repeat it."""
    repeats = np.zeros(len(rows), dtype=bool)
    if not header.rows:
        return grid, header, repeats
    own = [grid.row(row) for row in header.rows]
    found = np.flatnonzero(_mostly_among(grid, rows, [cell for row in own for cell in row if cell]))
    if not len(found):
        return grid, header, repeats
    aligned, names = list(grid.columns), list(header.names)
    blank = Cells.of_numbers(np.broadcast_to(np.nan, grid.rows))
    for index, end in zip(found.tolist(), [*rows[found[1:]].tolist(), grid.rows], strict=False):
        row = int(rows[index])
        again, where = grid.row(row), f"{grid.place}, row {grid.row_numbers[row]}"
        repeats[index] = True
        same = _keys(again) in map(_keys, own)
        missing = [
            name for name in header.names if name in wanted and header_key(name) not in map(header_key, again)
        ]
        if not same and (len(own) > 1 or missing or any(span.top > row for span in grid.merged)):
            detail = f", without {shown(missing[0])}" if missing and len(own) == 1 else ""
            raise SetpointError(f"{where}: The header comes again with other columns{detail}. {_FIX}")
        places = {key: place for place, key in enumerate(_keys(names if same else again))}
        if not same:
            # A column that the first part lacks may be a limit, so it is kept.
            for key, name in zip(places, again, strict=True):
                if name and key not in _keys(names):
                    names.append(name)
                    aligned.append(blank)
            elsewhere = (np.arange(grid.rows) < row) | (np.arange(grid.rows) >= end)
            aligned = [
                cells.where(elsewhere, grid.columns[places[key]] if key in places else blank)
                for cells, key in zip(aligned, _keys(names), strict=True)
            ]
        if header.units and index + 1 < len(rows) and index + 1 not in found:
            units = grid.row(rows[index + 1])
            if not any(map(is_number, units)):
                repeats[index + 1] = True
                for key, name, unit in zip(_keys(names), names, header.units, strict=False):
                    if (
                        name in wanted
                        and key in places
                        and header_key(units[places[key]]) != header_key(unit)
                    ):
                        raise SetpointError(
                            f"{where}: {shown(name)} is in {shown(units[places[key]])} from here on, "
                            f"and in {shown(unit)} above. {_FIX}"
                        )
    units = header.units and header.units + [""] * (len(names) - len(header.units))
    return replace(grid, columns=aligned), replace(header, names=names, units=units), repeats


def check_no_other_header(grid: Grid, header: Header, rows: Ints) -> None:
    """Under a header in other words, nothing says which column is which."""
    sample = rows[:: 1 + len(rows) // _SAMPLE_ROWS]
    numeric = [
        index
        for index, column in enumerate(grid.columns)
        if sum(map(is_number, texts := column.take(sample).texts())) > max(0, (texts != "").sum() / 3)
    ]
    # Such a row is as full as the next, and has words where that one has numbers.
    worded = np.flatnonzero(grid.counts[rows[1:-1]] >= grid.counts[rows[2:]]) + 1
    for index in numeric:
        cells = grid.columns[index].take(rows[worded])
        worded = worded[np.isnan(cells.numbers) & ~cells.matching(_STARTS_AS_NUMBER)]
    above = [grid.row(row) for row in range(header.start)[-_SAMPLE_ROWS:]]
    for at in worded[:_SAMPLE_ROWS].tolist() if numeric else ():
        row, below = grid.row(rows[at]), grid.row(rows[at + 1])
        words = {
            row[index]
            for index in numeric
            if is_number(below[index])
            and not (NO_NUMBER.fullmatch(row[index]) or STATUS.fullmatch(row[index]))
        }
        is_apart = grid.row_numbers[rows[at]] > grid.row_numbers[rows[at - 1]] + 1
        if len(words) < 2 - is_apart or row in above:
            continue
        # A row of data with bad cells has a date or an id, or a grade that other rows have too.
        others = rows[~np.isin(np.arange(len(rows)), worded)]
        labels = [(grid.columns[i], cell) for i, cell in enumerate(row) if cell and i not in numeric]
        if not any(
            re.search("[0-9]", cell) or column.take(others).among([cell]).any() for column, cell in labels
        ):
            raise SetpointError(
                f"{grid.place}, row {grid.row_numbers[rows[at]]}: This looks like a header in other words "
                f"({first_few(map(shown, filter(None, row)))}), so the columns below it may differ. "
                f"{_FIX} If they don't differ, delete the row."
            )


def _keys(headers: list[str]) -> list[tuple[str, int]]:
    """Each header with its occurrence."""
    seen: Counter[str] = Counter()
    keys = []
    for key in map(header_key, headers):
        seen[key] += 1
        keys.append((key, seen[key]))
    return keys


def _mostly_among(grid: Grid, rows: Ints, words: list[str]) -> Bools:
    """The rows in which half of the cells or more are headers, and the rest no numbers."""
    names = [word for word in words if not is_number(word)]
    used = [column for column in grid.columns if column.filled.any()]
    found = np.logical_or.reduce([column.take(rows).among(names) for column in used[:4]])
    counts = sum(column.take(rows[found]).among(words).astype(int) for column in used)
    found[found] = (counts >= grid.counts[rows[found]] / 2) & (counts >= min(2, len(words)))
    for index in np.flatnonzero(found).tolist():
        found[index] = not any(is_number(cell) and cell not in words for cell in grid.row(rows[index]))
    return np.asarray(found)
