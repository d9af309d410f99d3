"""A grid as a table: its header, and the rows that hold data."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress

import numpy as np

from setpoint.arrays import Bools, Ints
from setpoint.data.parsing.cells import Cells
from setpoint.data.parsing.numbers import is_number, proven_mark
from setpoint.data.parsing.spelling import NO_NUMBER, header_key, is_unit
from setpoint.data.readers.grid import Grid
from setpoint.errors import SetpointError
from setpoint.scenarios.sections import Layout
from setpoint.wording import counted, first_few

_HEADER_WITHIN = 60
_SAMPLE_ROWS = 2000
_SUMMARY = re.compile(
    r"(grand |sub)?totals?|sum|average|avg|mean|median|min(imum)?|max(imum)?|st\.? ?d(ev)?|count"
    r"|summe|gesamt|mittelwert"
    r"|итого|всего|среднее|合计|总计|平均值?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class SourceTable:
    place: str
    headers: list[str]
    columns: list[Cells]
    # Each row's number as a spreadsheet shows it.
    row_numbers: Ints
    layout: Layout = field(default_factory=Layout)
    units: list[str] = field(default_factory=list)
    # Rows with cells beyond the header, whose values may have slipped sideways.
    overlong: frozenset[int] = frozenset()
    notes: tuple[str, ...] = ()
    separator: str | None = None
    guessed_encoding: str | None = None

    @property
    def rows(self) -> int:
        return len(self.row_numbers)

    @cached_property
    def proven_decimal(self) -> str | None:
        """The decimal mark that the file's numbers show. Each column has one vote."""
        sample = np.arange(0, self.rows, 1 + self.rows // _SAMPLE_ROWS)
        marks = [proven_mark([column.take(sample)]) for column in self.columns]
        points, commas = marks.count("."), marks.count(",")
        return "." if points > commas else "," if commas > 2 * points else None


def header_matches(grid: Grid, keys: set[str]) -> int:
    """How many of the wanted headers the grid's likeliest header row holds."""
    return max(_matches(row, keys) for row in _top_rows(grid))


def _top_rows(grid: Grid) -> list[list[str]]:
    return [grid.row(index) for index in range(min(grid.rows, _HEADER_WITHIN))]


def _matches(row: list[str], keys: set[str]) -> int:
    return len({header_key(cell) for cell in row if cell} & keys)


def _words(row: list[str]) -> list[str]:
    return [cell for cell in row if not NO_NUMBER.fullmatch(cell) and not is_number(cell)]


def _header_row(grid: Grid, layout: Layout, keys: set[str]) -> int:
    """The row with the most wanted headers; failing that, with the most distinct words above the data."""
    if layout.header:
        if not 0 <= layout.header - grid.first_row < grid.rows:
            raise SetpointError(f"{grid.place}: There is no row {layout.header} to take the header from.")
        return layout.header - grid.first_row
    rows = _top_rows(grid)
    matches = [_matches(row, keys) for row in rows]
    if max(matches):
        return max(range(len(rows)), key=lambda index: (matches[index], len(set(rows[index]))))
    words = [len({cell for cell in _words(row) if not is_unit(cell)}) for row in rows]
    width = max(sum(map(bool, row)) for row in rows)
    data = (i for i, row in enumerate(rows) if i and sum(map(is_number, row)) > width / 2)
    return int(np.argmax(words[: next(data, None)]))


def grid_table(grid: Grid, layout: Layout, keys: set[str]) -> SourceTable:
    filled = np.array([column.filled for column in grid.columns])
    if not filled.any():
        raise SetpointError(
            f"{grid.place}: The table is empty. It needs a row of headers, and data below it."
        )
    top = _header_row(grid, layout, keys)
    headers = grid.row(top)
    counts = filled.sum(axis=0)
    rows = np.flatnonzero(counts)
    skipped = {"above the header": rows[rows < top]}
    rows = rows[rows > top]
    skipped["with nothing in it"] = np.flatnonzero(counts[top : rows[-1] if len(rows) else top] == 0) + top
    units = grid.row(rows[0]) if len(rows) and _is_units_row(grid, rows) else []
    if units:
        skipped["of units"], rows = rows[:1], rows[1:]
    for reason, test in (("with the header again", _repeats_header), ("of totals or remarks", _is_remark)):
        found = test(grid, top, rows, counts)
        skipped[reason], rows = rows[found], rows[~found]
    notes = [
        f"{grid.place}: skipped {counted(len(found), 'row')} {reason} "
        f"(row {first_few(found + grid.first_row)})."
        for reason, found in skipped.items()
        if len(found)
    ]
    overlong: Ints = rows[:0]
    if grid.widths is not None:
        named = max((index + 1 for index, header in enumerate(headers) if header), default=0)
        longer = grid.widths[rows] > grid.widths[top]
        overlong = np.flatnonzero(longer & filled[named:, rows].any(axis=0))
        if len(short := rows[grid.widths[rows] < named]):
            notes.append(
                f"{grid.place}: found {counted(len(short), 'row')} shorter than the header "
                f"(row {first_few(short + grid.first_row)}). The last cells count as blank."
            )
    columns, merged = _unmerged(grid, top)
    if merged:
        notes.append(f"{grid.place}: gave the value of {counted(merged, 'merged cell')} to each row spanned.")
    return SourceTable(
        grid.place,
        headers,
        [column.take(rows) for column in columns],
        rows + grid.first_row,
        layout,
        units,
        frozenset(overlong.tolist()),
        tuple(notes),
        grid.separator,
    )


def _is_units_row(grid: Grid, rows: Ints) -> bool:
    """A first row with no number, whose words over the numeric columns are units."""
    first = grid.row(rows[0])
    if any(map(is_number, first)):
        return False
    below = [grid.row(row) for row in rows[1:6]]
    numeric = [any(is_number(row[i]) for row in below) for i in range(len(first))]
    words = _words(list(compress(first, numeric)))
    labels = _words([cell for cell, number in zip(first, numeric, strict=True) if not number])
    # A grade or an id beside them makes it a row of data with bad cells.
    if sum(not _looks_like_unit(label) for label in labels) > 1:
        return False
    return sum(map(_looks_like_unit, words)) > 0.3 * len(words) or len(set(words)) > 3


def _looks_like_unit(word: str) -> bool:
    return is_unit(word) or bool(re.fullmatch(r"\[.*\]|\(.*\)|[CFK]|(?i:text|date|time|yyyy.*|dd\W.*)", word))


def _repeats_header(grid: Grid, top: int, rows: Ints, counts: Ints) -> Bools:
    """Files that were pasted together repeat their header."""
    same = np.ones(len(rows), dtype=bool)
    named = [column for column in grid.columns if column[top]]
    for column in named[-4:]:
        same[same] = column.take(rows[same]).among([column[top]])
    return same if named else ~same


def _is_remark(grid: Grid, top: int, rows: Ints, counts: Ints) -> Bools:
    """Comment lines anywhere, and totals or a line of prose under the data."""
    if counts[top] < 2:
        return np.zeros(len(rows), dtype=bool)
    remark: Bools = grid.columns[0].take(rows).matching(r"(?:#|//) .*|```.*") & (counts[rows] < counts[top])
    for index in range(len(rows) - 1, max(-1, len(rows) - 10), -1):
        column = next(column for column in grid.columns if column[rows[index]])
        text = column[rows[index]]
        # A word that also stands higher up is a category.
        summary = _SUMMARY.fullmatch(text.rstrip(": ")) and not column.take(rows[:index]).among([text]).any()
        # An order may well be called "max".
        if header_key(column[top]) == "id" and "total" not in text.lower():
            summary = False
        prose = counts[rows[index]] == 1 and text.count(" ") > (0 if counts[rows[index] - 1] == 0 else 2)
        if not (summary or prose or remark[index]):
            break
        remark[index] = True
    return remark


def _unmerged(grid: Grid, top: int) -> tuple[list[Cells], int]:
    """A grade typed once and merged down its heats belongs to each of them."""
    sources: dict[int, Ints] = {}
    spans = [span for span in grid.merged if top < span[0] < grid.rows]
    for first, last, column in spans:
        if column not in sources:
            sources[column] = np.arange(grid.rows)
        sources[column][first : last + 1] = first
    return [cells.take(sources[i]) if i in sources else cells for i, cells in enumerate(grid.columns)], len(
        spans
    )
