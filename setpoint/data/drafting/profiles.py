"""What each column of an unknown table seems to be."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np

from setpoint.arrays import Floats
from setpoint.data.drafting.names import short_names, unit_of
from setpoint.data.parsing.cells import Cells
from setpoint.data.parsing.dates import read_dates
from setpoint.data.parsing.labels import encode_labels, holds_labels
from setpoint.data.parsing.spelling import tidy
from setpoint.data.parsing.units import split_header
from setpoint.data.readers.columns import column_numbers
from setpoint.data.readers.tables import SourceTable
from setpoint.wording import first_few

Kind = Literal["number", "category", "id", "batch", "time", "unusable"]

_ID = re.compile(
    r"(?:^|[\W_])(?:id|no|nr|num|number|index|key)$|^[#№]|номер|[序炉批编]号|unnamed: 0", re.IGNORECASE
)
_BATCH = re.compile(
    r"(?:heat|batch|lot|melt|cast|charge|schmelze|coil|slab|order|sample|№ ?плавки|плавка|炉号)"
    r"[\W_]*(?:id|no|nr|num|number)?\W*",
    re.IGNORECASE,
)
_MOST_CATEGORIES = 100


@dataclass(frozen=True)
class Contents:
    kind: Kind
    summary: str
    labels: tuple[str, ...] = ()
    blank_share: float = 0.0
    # The 5th and 95th percentiles of a numeric column.
    middle: tuple[float, float] | None = None


@dataclass(frozen=True, kw_only=True)
class Profile(Contents):
    name: str
    header: str
    position: int
    # Which of several columns with this header it is.
    occurrence: int | None
    unit: str


def profile_columns(table: SourceTable) -> list[Profile]:
    headers = [tidy(header) for header in table.headers]
    return [
        Profile(
            name=name,
            header=header,
            position=index + 1,
            occurrence=headers[: index + 1].count(header) if header and headers.count(header) > 1 else None,
            unit=(tidy(table.units[index]).strip("[]()-") if table.units else "")
            or _cell_unit(table, index)
            or unit_of(header),
            **vars(_contents(table, index, header)),
        )
        for index, (name, header) in enumerate(zip(short_names(headers), headers, strict=True))
        if header or table.columns[index].filled.any()
    ]


def _cell_unit(table: SourceTable, index: int) -> str:
    """The unit that most of a numeric column's cells show, unless the header gives one."""
    numbers = column_numbers(table, index)
    if not numbers.units or split_header(table.headers[index]).unit:
        return ""
    return "" if holds_labels([(table.columns[index], numbers)]) else numbers.usual_unit


def _contents(table: SourceTable, index: int, header: str) -> Contents:
    cells, numbers = table.columns[index], column_numbers(table, index)
    if holds_labels([(cells, numbers)]):
        if dates := _as_dates(cells):
            return dates
        labels = encode_labels(cells.texts())
        return _described(header, labels.codes, labels.labels)
    if numbers.ambiguous.any():
        example = cells[int(numbers.ambiguous.argmax())]
        return Contents("unusable", f"numbers such as {example}: set data.decimal to use them")
    return _described(header, numbers.values, ())


def _as_dates(cells: Cells) -> Contents | None:
    sample = cells.take(np.flatnonzero(cells.filled)[:50])
    if np.isnat(read_dates(sample, None).values).mean() > 0.3:
        return None
    if read_dates(cells, None).ambiguous.any():
        return Contents("unusable", f"dates such as {sample[0]}: set data.dates to use them")
    return Contents("time", f"dates such as {sample[0]}")


def _described(header: str, values: Floats, labels: tuple[str, ...]) -> Contents:
    known = values[~np.isnan(values)]
    distinct, blanks = len(np.unique(known)), len(values) - len(known)
    if distinct < 2:
        only = (labels[0] if labels else f"{known[0]:g}") if distinct else "blank"
        return Contents("unusable", f"always {only}", labels)
    summary = (
        f"{distinct:,} values: {first_few(labels, 4)}"
        if labels
        else f"{known.min():.6g} to {known.max():.6g}"
    )
    summary += f"; {blanks:,} blank" if blanks else ""
    counts_rows = not labels and len(known) > 5 and (np.diff(known) == 1).mean() > 0.8
    many = distinct > min(_MOST_CATEGORIES, max(10, len(known) / 5))
    named = not (known % 1).any() and (_ID.search(header) or _BATCH.fullmatch(header) or not header)
    if counts_rows or header.lower() == "id" or (many and (labels or named)):
        return Contents(
            "batch" if distinct < 0.9 * len(known) and _BATCH.fullmatch(header) else "id", summary
        )
    if labels:
        return Contents("category", summary, labels, blanks / len(values))
    low, high = np.quantile(known, [0.05, 0.95])
    return Contents("number", summary, (), blanks / len(values), (low, high))
