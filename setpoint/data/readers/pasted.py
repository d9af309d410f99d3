"""Exports that were pasted together, each under its own header."""

from collections import Counter
from dataclasses import replace

import numpy as np

from setpoint.arrays import Bools, Ints
from setpoint.data.parsing.cells import Cells
from setpoint.data.parsing.numbers import is_number
from setpoint.data.parsing.spelling import header_key
from setpoint.data.readers.grid import Grid
from setpoint.data.readers.headers import Header, Wanted
from setpoint.errors import SetpointError
from setpoint.wording import shown

_FIX = "Save each part as a file of its own."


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
