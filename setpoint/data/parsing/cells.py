"""A column's cells as they were saved, before anyone asks what they mean."""

import datetime
import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from numbers import Integral, Real
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from python_calamine import CellError

from setpoint.arrays import Bools, Floats, Ints
from setpoint.wording import figure

TextArray = NDArray[np.object_]

# A cell that holds something, though the file doesn't say what, is text with one of these endings.
UNSAVED = " (a formula with no saved value)"
MERGED = " (merged across columns)"
_EXACT = 2**53


class Quantity(NamedTuple):
    """A number that its cell's format shows with a unit."""

    number: float
    unit: str


@dataclass(frozen=True)
class Cells:
    """A cell is trimmed text, or a number that the file itself holds as one, or blank."""

    text: pa.Array
    numbers: Floats
    # The unit that each number is shown with, if any is.
    units: TextArray | None = None

    @classmethod
    def of_text(cls, text: pa.Array | pa.ChunkedArray) -> Self:
        trimmed = pc.utf8_trim_whitespace(pc.fill_null(text, ""))
        whole = trimmed.combine_chunks() if isinstance(trimmed, pa.ChunkedArray) else trimmed
        return cls(whole, np.broadcast_to(np.nan, len(whole)))

    @classmethod
    def of_numbers(cls, numbers: Floats) -> Self:
        return cls(pa.repeat("", len(numbers)), numbers)

    @classmethod
    def of_values(cls, values: Sequence[Any]) -> Self:
        if set(map(type, values)) <= {float}:
            return cls.of_numbers(np.array(values, dtype=float))
        if Quantity in set(map(type, values)):
            plain = cls.of_values([each.number if type(each) is Quantity else each for each in values])
            units = np.array([each.unit if type(each) is Quantity else "" for each in values], dtype=object)
            return cls(plain.text, plain.numbers, units)
        typed = [value if type(value) in (float, str) else _typed(value) for value in values]
        text = pa.array([value if isinstance(value, str) else "" for value in typed], pa.string())
        numbers = np.array([np.nan if isinstance(value, str) else value for value in typed], dtype=float)
        return cls(pc.utf8_trim_whitespace(text), numbers)

    @classmethod
    def of_series(cls, series: pd.Series) -> Self:
        if series.dtype == np.float32:
            # By way of text, 1.39 stays 1.39 and doesn't become 1.38999999.
            return cls.of_numbers(series.astype("str").to_numpy(dtype=float))
        if series.dtype.kind == "f" or (series.dtype.kind in "iu" and not series.abs().gt(_EXACT).any()):
            return cls.of_numbers(series.to_numpy(dtype=float, na_value=np.nan))
        if series.dtype.kind in "Miu" or isinstance(series.dtype, pd.StringDtype):
            return cls.of_text(pa.array(series.astype("str")))
        return cls.of_values(series.tolist())

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, row: int) -> str:
        number = self.numbers[row]
        if np.isnan(number):
            return str(self.text[row])
        return _spelled(number, "" if self.units is None else self.units[row])

    def take(self, rows: Ints) -> "Cells":
        units = None if self.units is None else self.units[rows]
        if len(rows) and (np.diff(rows) == 1).all():
            return Cells(self.text[rows[0] : rows[-1] + 1], self.numbers[rows[0] : rows[-1] + 1], units)
        return Cells(self.text.take(rows), self.numbers[rows], units)

    def where(self, keep: Bools, other: "Cells") -> "Cells":
        """These cells where `keep` holds, and the other's elsewhere."""
        own, others = ("" if each.units is None else each.units for each in (self, other))
        return Cells(
            pc.if_else(keep, self.text, other.text),
            np.where(keep, self.numbers, other.numbers),
            None if self.units is None and other.units is None else np.where(keep, own, others),
        )

    @property
    def unresolved(self) -> Bools:
        return mask(pc.ends_with(self.text, UNSAVED)) | mask(pc.ends_with(self.text, MERGED))

    @property
    def filled(self) -> Bools:
        return mask(pc.not_equal(self.text, "")) | ~np.isnan(self.numbers)

    def matching(self, pattern: str) -> Bools:
        """Which cells' text matches, whole."""
        return mask(pc.match_substring_regex(self.text, f"^(?:{pattern})$"))

    def among(self, words: Sequence[str]) -> Bools:
        """Which cells' text is one of the words, in any case."""
        return mask(pc.is_in(pc.utf8_lower(self.text), pc.utf8_lower(pa.array(words, self.text.type))))

    def distinct(self) -> tuple[Ints, list[str]]:
        """Each cell's index among the distinct texts, and those texts. Numbers are spelled out."""
        if self.units is not None:
            return Cells.of_text(pa.array([self[row] for row in range(len(self))], pa.string())).distinct()
        encoded = self.text.dictionary_encode()
        index, numbers = pd.factorize(self.numbers)
        codes = np.where(index < 0, encoded.indices.to_numpy(), index + len(encoded.dictionary))
        return codes, [*encoded.dictionary.to_pylist(), *map(_spelled, numbers.tolist())]

    def texts(self) -> TextArray:
        codes, texts = self.distinct()
        return np.array(texts, dtype=object)[codes]


def mask(flags: pa.Array) -> Bools:
    return np.asarray(flags.to_numpy(zero_copy_only=False), dtype=bool)


def _spelled(number: float, unit: str = "") -> str:
    digits = f"{number:.0f}" if 1e15 <= abs(number) <= _EXACT else figure(number)
    return f"{digits}{unit}" if unit in ("", "%") else f"{digits} {unit}"


def _typed(value: object) -> float | str:
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, CellError):
        return value.value
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds()), 3), 60)
        sign = "-" * (value.total_seconds() < 0)
        return f"{sign}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, Real | Decimal):
        # A long id would lose its last digits as a float.
        is_long = isinstance(value, Integral | Decimal) and _EXACT <= abs(float(value)) < math.inf
        return f"{Decimal(str(value)):.0f}" if is_long else float(value)
    return str(value)
