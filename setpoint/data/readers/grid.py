"""A grid of cells, with no idea yet of where the header is."""

from collections.abc import Sequence
from dataclasses import dataclass

from setpoint import caps
from setpoint.arrays import Ints
from setpoint.data.parsing.cells import Cells
from setpoint.errors import SetpointError


@dataclass(frozen=True)
class Grid:
    place: str
    columns: list[Cells]
    first_row: int = 1
    sheet: str | None = None
    separator: str | None = None
    # How many cells each row of a text file had, where that varies.
    widths: Ints | None = None
    # The first row, last row and column of each cell that is merged downwards.
    merged: Sequence[tuple[int, int, int]] = ()

    @property
    def rows(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def row(self, index: int) -> list[str]:
        return [column[index] for column in self.columns]


def check_shape(place: str, rows: int, columns: int, most_cells: int = caps.CELLS) -> None:
    for count, most, what in (
        (columns, caps.COLUMNS, "columns"),
        (rows, caps.ROWS, "rows"),
        (rows * columns, most_cells, "cells"),
    ):
        if count > most:
            raise SetpointError(
                f"{place}: The table spans more than the limit of {most:,} {what}. "
                "Remove what isn't needed, such as stray cells far from the data."
            )
