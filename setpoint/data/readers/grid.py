"""A grid of cells, with no idea yet of where the header is."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from setpoint import caps
from setpoint.arrays import Ints
from setpoint.data.parsing.cells import Cells
from setpoint.errors import SetpointError


class Span(NamedTuple):
    """A merged cell. `bottom` and `right` are the first row and column past it."""

    top: int
    bottom: int
    left: int
    right: int


@dataclass(frozen=True)
class Grid:
    place: str
    columns: list[Cells]
    # Each row's number as a spreadsheet shows it. Empty rows may be left out.
    row_numbers: Ints
    sheet: str | None = None
    separator: str | None = None
    # How many cells each row of a text file had, where that varies.
    widths: Ints | None = None
    merged: Sequence[Span] = ()

    @property
    def rows(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    @cached_property
    def counts(self) -> Ints:
        """How many cells each row fills."""
        return sum(
            (column.filled.astype(np.int64) for column in self.columns), np.zeros(self.rows, dtype=np.int64)
        )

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
                "Remove stray cells and what isn't needed, or split the table."
            )
