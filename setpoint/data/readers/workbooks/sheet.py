"""A sheet's filled rows, whatever kind of workbook held them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from setpoint.data.parsing.cells import Cells
from setpoint.data.readers.grid import Grid, Span, check_shape

# Empty columns keep their place, for `position`, but not those on the way to a stray cell.
_PLACED_COLUMNS = 256


@dataclass
class Sheet:
    """Rows and columns count from 0."""

    # Each filled row's values, in the order of `columns`.
    rows: dict[int, list[object]]
    columns: Sequence[int]
    merged: list[Span] = field(default_factory=list)

    def grid(self, place: str, name: str) -> Grid:
        numbers = np.array(sorted(self.rows), dtype=np.int64)
        values = zip(*(self.rows[number] for number in numbers.tolist()), strict=True)
        cells = dict(zip(self.columns, map(Cells.of_values, values), strict=False))
        filled = [index for index, column in cells.items() if column.filled.any()]
        near = max((index for index in filled if index < _PLACED_COLUMNS), default=-1)
        kept = np.union1d(np.arange(near + 1), filled).astype(np.int64)
        check_shape(place, len(numbers), len(kept))
        blank = Cells.of_numbers(np.full(len(numbers), np.nan))
        merged = [
            Span(
                *np.searchsorted(numbers, [span.top, span.bottom]).tolist(),
                *np.searchsorted(kept, [span.left, span.right]).tolist(),
            )
            for span in self.merged
            if span.top in self.rows and span.left in cells
        ]
        return Grid(place, [cells.get(i, blank) for i in kept.tolist()], numbers + 1, name, merged=merged)
