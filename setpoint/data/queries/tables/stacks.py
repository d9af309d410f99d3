"""One table of a query: its files, sheets or blocks, one under another."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from setpoint import caps
from setpoint.arrays import Bools
from setpoint.data.parsing.cells import Cells
from setpoint.data.parsing.spelling import header_key, is_unit, tidy
from setpoint.data.parsing.units import split_header
from setpoint.data.queries.request import NamedTable, Request
from setpoint.data.queries.tables.blocks import as_text
from setpoint.data.queries.tables.long_files import read_parts
from setpoint.data.readers.tables import SourceTable
from setpoint.errors import SetpointError
from setpoint.wording import first_few

_SAMPLE_ROWS = 2000


@dataclass(frozen=True)
class StackedColumn:
    header: str
    # Each part, and the column's place in it, if it has the column.
    places: list[tuple[SourceTable, int | None]]

    @property
    def cells(self) -> list[Cells]:
        return [
            Cells.of_numbers(np.full(part.rows, np.nan)) if index is None else part.columns[index]
            for part, index in self.places
        ]

    @cached_property
    def sample(self) -> Cells:
        """Filled cells from all over the table, as text."""
        filled = [(cells, np.flatnonzero(cells.filled)) for cells in self.cells]
        step = 1 + sum(len(rows) for _, rows in filled) // _SAMPLE_ROWS
        texts = [text for cells, rows in filled for text in cells.take(rows[::step]).texts()]
        return Cells.of_text(pa.array(texts, pa.string()))

    @property
    def texts(self) -> pa.ChunkedArray:
        return pa.chunked_array([as_text(cells) for cells in self.cells], pa.string())


def stated_unit(part: SourceTable, index: int) -> str:
    in_row = tidy(part.units[index]).strip("[]() ") if part.units else ""
    _, in_header, is_sure = split_header(part.headers[index])
    return in_row if is_unit(in_row) else in_header if is_sure else ""


@dataclass(frozen=True)
class Stack:
    table: NamedTable
    parts: list[SourceTable]

    @property
    def rows(self) -> int:
        return sum(part.rows for part in self.parts)

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(note for part in self.parts for note in part.notes))

    @property
    def files(self) -> int:
        return len({part.place for part in self.parts})

    @property
    def source(self) -> str:
        return first_few(self.table.options.files, 2) or "a database"

    @cached_property
    def columns(self) -> dict[str, StackedColumn]:
        """By their names in lower case. Headers that differ only as retyped, or in unit, are one column."""
        found: dict[str, StackedColumn] = {}
        for number, part in enumerate(self.parts):
            names = _distinct(part.headers)
            stems = [
                header_key(stem if sure else name) for name in names for stem, _, sure in [split_header(name)]
            ]
            for index, (name, stem) in enumerate(zip(names, stems, strict=True)):
                key = stem if stems.count(stem) == 1 else name.lower()
                column = found.setdefault(key, StackedColumn(name, [(each, None) for each in self.parts]))
                column.places[number] = (part, index)
        return {column.header.lower(): column for column in found.values()}

    @cached_property
    def slipped(self) -> Bools:
        """The rows whose values may be under the wrong headers, or cut off."""
        rows = np.zeros(self.rows, dtype=bool)
        start = 0
        for part in self.parts:
            rows[[start + row for row in (*part.overlong, *part.cut_short)]] = True
            start += part.rows
        return rows

    def spot(self, row: int) -> str:
        for part in self.parts:
            if row < part.rows:
                break
            row -= part.rows
        return (
            f"The table {part.place}"
            if self.table.options.url
            else f"{part.place}, row {part.row_numbers[row]}"
        )

    def cell(self, column: str, row: int) -> str:
        for cells in self.columns[column].cells:
            if row < len(cells):
                break
            row -= len(cells)
        return cells[row]


def _distinct(headers: Iterable[str]) -> list[str]:
    """SQL needs a name for each column. A repeated header becomes Mn.1, Mn.2 and so on."""
    names: dict[str, str] = {}
    for place, header in enumerate(headers, 1):
        name = stem = tidy(header) or f"column_{place}"
        count = 0
        while name.lower() in names:
            name = f"{stem}.{(count := count + 1)}"
        names[name.lower()] = name
    return list(names.values())


def read_files(table: NamedTable, request: Request) -> Stack:
    parts: list[SourceTable] = []
    for file in table.place.files(table.options.path):
        try:
            for part in read_parts(
                file, table.options, request.headers, request.words, "data" if request.is_history else "rows"
            ):
                parts.append(part)
                if sum(each.rows for each in parts) > caps.EVENT_ROWS:
                    raise table.place.error(f"The table has over {caps.EVENT_ROWS:,} rows. Name fewer files.")
        except SetpointError as error:
            raise error if file.is_file() else table.place.error(str(error)) from None
    return Stack(table, parts)
