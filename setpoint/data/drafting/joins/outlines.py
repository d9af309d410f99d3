"""What each of several tables holds, and the key that they share."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from setpoint.arrays import Floats
from setpoint.data.drafting.names import short_names
from setpoint.data.parsing.dates import Timestamps
from setpoint.data.parsing.labels import holds_labels
from setpoint.data.parsing.numbers import read_numbers
from setpoint.data.parsing.spelling import header_key
from setpoint.data.queries.keys import plain_keys
from setpoint.data.queries.tables.stacks import Stack, StackedColumn
from setpoint.data.queries.tables.times import holds_times, read_times

_KEYLIKE = re.compile(
    r"(?:^|[\W_])(?:id|no|nr|num|number|key)$|heat|batch|melt|cast|charge|schmelze|coil|slab|[#№号]|плавк|номер",
    re.IGNORECASE,
)
_SAME_SHAPE = 0.75
_SHARED_KEYS = 0.5


@dataclass(eq=False)
class Field:
    column: StackedColumn
    name: str

    @property
    def header(self) -> str:
        return self.column.header

    @cached_property
    def sample(self) -> Floats:
        return read_numbers(self.column.sample, lambda: ".").values

    @cached_property
    def kind(self) -> Literal["number", "time", "text", "blank"]:
        sample = self.column.sample
        if not len(sample):
            return "blank"
        if holds_times(sample):
            return "time"
        return "text" if holds_labels([(sample, read_numbers(sample, lambda: "."))]) else "number"

    @cached_property
    def filled(self) -> int:
        return sum(int(cells.filled.sum()) for cells in self.column.cells)

    @cached_property
    def labels(self) -> list[str]:
        return sorted(filter(None, pc.unique(self.column.texts).to_pylist()))

    @cached_property
    def keys(self) -> frozenset[str]:
        """Its distinct values, if it could be a key."""
        if self.kind != "text" and (self.kind != "number" or (self.sample > np.floor(self.sample)).any()):
            return frozenset()
        return frozenset(plain_keys(pa.array(self.labels, pa.string())).to_pylist())

    @cached_property
    def times(self) -> Timestamps:
        return read_times(self.column.texts, None)[0].values

    @property
    def counts_rows(self) -> bool:
        """An event's own serial number."""
        return bool(self.keys) and bool(re.search(r"(?i)(?:^|[\W_])(?:id|no|nr|seq|index)$", self.header))


@dataclass(eq=False)
class Outline:
    stack: Stack

    @property
    def name(self) -> str:
        return self.stack.table.name

    @cached_property
    def fields(self) -> list[Field]:
        columns = list(self.stack.columns.values())
        return [Field(*each) for each in zip(columns, short_names([c.header for c in columns]), strict=True)]

    def of_kind(self, kind: str, but: Field | None = None) -> list[Field]:
        return [each for each in self.fields if each.kind == kind and each is not but]

    @cached_property
    def span(self) -> tuple[Field, Field] | None:
        """A start and an end, where one time follows another."""
        times = self.of_kind("time")
        for start, end in ((a, b) for a in times[:4] for b in times[:4] if a is not b):
            if (end.times >= start.times).mean() > 0.8 and (end.times > start.times).mean() > 0.5:
                return start, end
        return None

    @cached_property
    def repeated_rows(self) -> int:
        table = pa.table({str(place): each.column.texts for place, each in enumerate(self.fields)})
        return self.stack.rows - len(table.group_by(table.column_names, use_threads=False).aggregate([]))

    def has_shape_of(self, other: "Outline") -> bool:
        """Amounts and the times that they were added may have the same headers, but not the same kinds."""
        own, others = ({_stem(each.header): each.kind for each in one.fields} for one in (self, other))
        shared = own.keys() & others.keys()
        return len(shared) >= _SAME_SHAPE * max(len(own), len(others)) and (
            (len(shared) == min(len(own), len(others)) or len(shared) > 4)
            and not any({own[name], others[name]} == {"time", "number"} for name in shared)
        )


def _stem(header: str) -> str:
    return header_key(re.sub(r"\s*[(\[].*[)\]]$", "", header))


def shared_key(tables: Sequence[Outline]) -> dict[Outline, Field]:
    """Each table's column of the key that the most tables have. It may be headed differently in each."""
    best: tuple[float, dict[Outline, Field]] = (0.0, {})
    for table in tables:
        for anchor in (each for each in table.fields if len(each.keys) > 1):
            found, score = {table: anchor}, 0.0
            for other in (each for each in tables if each is not table):
                fits = {each: _fit(table, anchor, other, each) for each in other.fields}
                if fits[own := max(fits, key=lambda each: fits[each])]:
                    found[other], score = own, score + fits[own]
            best = max(best, (score * math.log(1 + len(anchor.keys)), found), key=lambda each: each[0])
    return best[1]


def _fit(table: Outline, anchor: Field, other: Outline, field: Field) -> float:
    shared = len(anchor.keys & field.keys)
    if not shared or shared < _SHARED_KEYS * min(len(anchor.keys), len(field.keys)):
        return 0.0
    likeness = shared / len(anchor.keys | field.keys)
    headers = [header_key(each.header) for each in (anchor, field)]
    # Any two tables' serial numbers overlap, and so do whole readings.
    if headers[0] == headers[1] == "id":
        return likeness if likeness > 0.8 else 0.0
    refers = (
        table.name.lower().removesuffix("s") in headers[1]
        or other.name.lower().removesuffix("s") in headers[0]
    )
    is_named = all(_KEYLIKE.search(each.header) for each in (anchor, field))
    if headers[0] == headers[1] or (refers and is_named):
        return likeness + 1 + is_named
    is_likely = "id" not in headers and (is_named or "text" in (anchor.kind, field.kind))
    return likeness if is_likely or likeness > 0.8 else 0.0


def lone_key(table: Outline) -> Field | None:
    """The column that seems to name a table's heats, where no other table bears it out."""
    named = [each for each in table.fields if _KEYLIKE.search(each.header)]
    return next((each for each in named if len(each.keys) == table.stack.rows), None)
