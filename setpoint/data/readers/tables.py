"""A grid as a table: its header, and the rows that hold data."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from setpoint.arrays import Ints
from setpoint.data.parsing.cells import MERGED, Cells
from setpoint.data.parsing.numbers import proven_mark
from setpoint.data.readers.footers import is_remark, is_rule, is_stray
from setpoint.data.readers.grid import Grid
from setpoint.data.readers.headers import Header, Wanted, find_header
from setpoint.data.readers.pasted import check_no_other_header, realigned
from setpoint.errors import SetpointError
from setpoint.scenarios.data_sections import Layout
from setpoint.wording import counted, first_few

_SAMPLE_ROWS = 2000


@dataclass(frozen=True)
class SourceTable:
    place: str
    headers: list[str]
    columns: list[Cells]
    # Each row's number as a spreadsheet shows it.
    row_numbers: Ints
    layout: Layout = field(default_factory=Layout)
    units: list[str] = field(default_factory=list)
    # Rows with more cells than the header, or fewer between spaces, whose values may have slipped sideways.
    overlong: frozenset[int] = frozenset()
    notes: tuple[str, ...] = ()
    separator: str | None = None
    guessed_encoding: str | None = None
    # How many cells each row has that ends early, unless the file drops its empty last cells as a rule.
    cut_short: dict[int, int] = field(default_factory=dict)
    # Of a query's result: each row's heat, each column's source, and the heats that its joins dropped.
    row_names: Sequence[str] = ()
    origins: Sequence[str] = ()
    left_out: dict[str, int] = field(default_factory=dict)

    @property
    def rows(self) -> int:
        return len(self.row_numbers)

    def row_name(self, row: int) -> str:
        return self.row_names[row] if self.row_names else f"row {self.row_numbers[row]}"

    def origin(self, column: int) -> str:
        return f" (from {self.origins[column]})" if self.origins and self.origins[column] else ""

    @cached_property
    def proven_decimal(self) -> str | None:
        """The decimal mark that the file's numbers show. Each column has one vote."""
        sample = np.arange(0, self.rows, 1 + self.rows // _SAMPLE_ROWS)
        marks = [proven_mark([column.take(sample)]) for column in self.columns]
        points, commas = marks.count("."), marks.count(",")
        return "." if points > commas else "," if commas > 2 * points else None


def grid_table(grid: Grid, layout: Layout, wanted: Wanted) -> SourceTable:
    if not grid.counts.any():
        raise SetpointError(
            f"{grid.place}: The table is empty. It needs a row of headers, and data below it."
        )
    header = find_header(grid, layout, wanted)
    numbers, filled = grid.row_numbers, np.flatnonzero(grid.counts)
    top = min([header.start, *header.rows])
    skipped = {"above the header" if header.rows else "above the data": filled[filled < top]}
    rows = filled[filled >= header.start]
    if header.units_row is not None:
        skipped["of units"] = np.array([header.units_row])
        skipped["of descriptions"] = filled[(filled > header.rows[-1]) & (filled < header.units_row)]
    for reason, test in (("of dashes", is_rule), ("with a stray cell", is_stray)):
        found = test(grid, rows)
        skipped[reason], rows = rows[found], rows[~found]
    aligned, whole, found = realigned(grid, header, wanted, rows)
    slipped, short = _uneven_rows(grid, header, rows, rows[found])
    grid, header = aligned, whole
    skipped["with the header again"], rows = rows[found], rows[~found]
    found = is_remark(grid, header, rows)
    skipped["of totals or remarks"], rows = rows[found], rows[~found]
    check_no_other_header(grid, header, rows)
    header = _spread(grid, header, rows)
    grid, merged = _unmerged(grid, header)
    places = {reason: numbers[found] for reason, found in skipped.items()}
    within = np.arange(numbers[top], numbers[rows[-1] if len(rows) else top])
    places["with nothing in it"] = np.setdiff1d(within, numbers[filled], assume_unique=True)
    notes = [
        f"{grid.place}: skipped {counted(len(found), 'row')} {reason} (row {first_few(found)})."
        for reason, found in places.items()
        if len(found)
    ]
    if not header.rows:
        notes.append(f"{grid.place}: found no header, so the data begins in row {numbers[top]}.")
    if len(short := np.intersect1d(short, rows)):
        notes.append(
            f"{grid.place}: found {counted(len(short), 'row')} shorter than the header "
            f"(row {first_few(numbers[short])}). The last cells count as blank."
        )
    if merged:
        notes.append(f"{grid.place}: gave the value of {counted(merged, 'merged cell')} to each row spanned.")
    return SourceTable(
        grid.place,
        header.names,
        [column.take(rows) for column in grid.columns],
        numbers[rows],
        layout,
        header.units,
        frozenset(np.flatnonzero(np.isin(rows, slipped)).tolist()),
        tuple(notes),
        grid.separator,
        cut_short=_cut_short(grid, rows, short),
    )


def _cut_short(grid: Grid, rows: Ints, short: Ints) -> dict[int, int]:
    if grid.widths is None or not len(short):
        return {}
    widths = grid.widths[rows]
    keeps_empty_cells = any(
        ((widths == i) & ~each.filled[rows]).any() for i, each in enumerate(grid.columns, 1)
    )
    if len(short) > 1 and not keeps_empty_cells:
        return {}
    return dict(zip(np.searchsorted(rows, short).tolist(), grid.widths[short].tolist(), strict=True))


def _uneven_rows(grid: Grid, header: Header, rows: Ints, repeats: Ints) -> tuple[Ints, Ints]:
    """The rows whose values may have slipped sideways, and those that only end early."""
    if grid.widths is None or not len(rows):
        return rows[:0], rows[:0]
    widths = grid.widths[rows]
    first = grid.widths[list(header.rows)].max() if header.rows else np.bincount(widths).argmax()
    part = np.searchsorted(repeats, rows, side="right")
    expected = np.r_[first, grid.widths[repeats]][part]
    # Nothing marks an empty cell between spaces, so a short row may lack any of its cells.
    if grid.separator == " ":
        return rows[widths != expected], rows[:0]
    last = max((index + 1 for index, name in enumerate(header.names) if name), default=first)
    named, longer = np.where(part, expected, last), widths > expected
    beyond = [
        (named[longer] <= i) & column.take(rows[longer]).filled for i, column in enumerate(grid.columns)
    ]
    return rows[longer][np.any(beyond, axis=0)], rows[widths < named]


def _spread(grid: Grid, header: Header, rows: Ints) -> Header:
    """A header merged across columns heads each of them that has numbers."""
    names = list(header.names)
    for top, bottom, left, right in grid.merged:
        if header.rows and top <= header.rows[-1] < bottom and not any(names[left + 1 : right]):
            for column in range(left + 1, right):
                if np.isfinite(grid.columns[column].numbers[rows]).any():
                    names[column] = header.names[left]
                    names[left] = names[left] if grid.columns[left].filled[rows].any() else ""
    return replace(header, names=names)


def _unmerged(grid: Grid, header: Header) -> tuple[Grid, int]:
    """A grade merged down its heats belongs to each. A value merged across headers may belong to any."""
    sources: dict[int, Ints] = {}
    doubtful: dict[int, dict[int, str]] = {}
    spans = [span for span in grid.merged if span.top >= header.start and span.left < span.right]
    for top, bottom, left, right in spans:
        named = [column for column in range(left, right) if header.names[column] or not header.rows]
        if len(named) > 1 or named not in ([], [left]):
            text = grid.columns[left][top]
            for column in named if text else ():
                doubtful.setdefault(column, {}).update(dict.fromkeys(range(top, bottom), text + MERGED))
        elif bottom > top + 1:
            if left not in sources:
                sources[left] = np.arange(grid.rows)
            sources[left][top:bottom] = top
    columns = [cells.take(sources[i]) if i in sources else cells for i, cells in enumerate(grid.columns)]
    for column, texts in doubtful.items():
        marks = Cells.of_text(pa.array([texts.get(row, "") for row in range(grid.rows)]))
        columns[column] = columns[column].where(~marks.filled, marks)
    count = sum(span.left in sources and span.bottom > span.top + 1 for span in spans)
    return replace(grid, columns=columns) if spans else grid, count
