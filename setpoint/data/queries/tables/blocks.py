"""Rows whose numbers and times are already in SQL's types, which is the quick way through a long table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from setpoint.data.parsing.cells import Cells
from setpoint.data.readers.tables import SourceTable

TIME = pa.timestamp("us")
# A float can't tell longer whole numbers apart.
LONG = 1e15


class LazyCells(Sequence[Cells]):
    """The same columns as cells, made only for those that need the usual reader."""

    def __init__(self, arrays: list[pa.Array]) -> None:
        self.arrays = arrays
        self._made: dict[int, Cells] = {}

    def __len__(self) -> int:
        return len(self.arrays)

    def __getitem__(self, index: Any) -> Any:
        if index not in self._made:
            self._made[index] = _cells(self.arrays[index])
        return self._made[index]


def _cells(array: pa.Array) -> Cells:
    is_number = pa.types.is_float64(array.type) or pa.types.is_integer(array.type)
    if is_number and _size(array) < LONG:
        return Cells.of_numbers(array.cast(pa.float64()).to_numpy(zero_copy_only=False))
    return Cells.of_text(array.cast(pa.string()))


def _size(numbers: pa.Array) -> float:
    return float(max(abs(end or 0) for end in pc.min_max(numbers).as_py().values()))


@dataclass(frozen=True)
class Block(SourceTable):
    columns: LazyCells  # type: ignore[assignment]


def as_text(cells: Cells) -> pa.Array:
    if np.isnan(cells.numbers).all():
        return cells.text.cast(pa.string())
    codes, texts = cells.distinct()
    return pa.array(texts, pa.string()).take(codes)


def decimal_mark(part: SourceTable) -> str | None:
    return part.layout.decimal or part.proven_decimal


def plain_values(part: SourceTable, index: int) -> pa.Array | None:
    """The column, if each cell is blank or else just what it seems: a number, or an ISO time with no zone."""
    values = part.columns.arrays[index] if isinstance(part, Block) else None
    if values is None or pa.types.is_string(values.type):
        cells = part.columns[index]
        if cells.units is not None or not np.isnan(cells.numbers).all():
            return None
        values = _parsed(pc.if_else(pc.equal(cells.text, ""), None, cells.text), part)
    if values is None or values.type == TIME:
        return values
    if values.type not in (pa.int64(), pa.float64()) or not _size(values) < LONG:
        return None
    return None if pa.types.is_floating(values.type) and pc.any(pc.is_nan(values)).as_py() else values


def _parsed(texts: pa.Array, part: SourceTable) -> pa.Array | None:
    # Casting would also take 007 and 0x1F for numbers.
    is_code = pc.match_substring_regex(texts.filter(pc.starts_with(texts, "0")), r"^0[0-9xX]")
    for kind in () if pc.any(is_code).as_py() else (pa.int64(), pa.float64(), TIME):
        try:
            texts[:100].cast(kind)
            return texts.cast(kind) if kind != pa.float64() or decimal_mark(part) == "." else None
        except pa.ArrowInvalid:
            continue
    return None
