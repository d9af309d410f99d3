"""A plant's history, as the models see it."""

import hashlib
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from setpoint.arrays import Bools, Floats, Ints, stack_rows
from setpoint.data.advice.earlier import EarlierAnswer
from setpoint.data.parsing.dates import Timestamps

Value = float | str | None

OUTSIDE_VALID = "outside data.valid"


@dataclass(frozen=True)
class Reading:
    """One cell of history, and why it is singled out."""

    id: str
    column: str
    value: float
    reason: str


@dataclass(frozen=True, eq=False)
class History:
    """A blank is NaN, and a category is its index in `categories`."""

    columns: dict[str, Floats]
    categories: dict[str, tuple[str, ...]]
    ids: tuple[str, ...]
    groups: Ints
    time: Timestamps | Floats | None = None
    notes: tuple[str, ...] = ()
    set_aside: tuple[Reading, ...] = ()
    # Columns that only follow from the others, so that a new price is no change of data.
    derived: frozenset[str] = frozenset()
    # Columns with blanks of their own, and those in which 0 stands for one.
    gappy: frozenset[str] = frozenset()
    zero_is_blank: frozenset[str] = frozenset()
    # Each pass-or-fail outcome's words for 0 and for 1.
    pass_fail: dict[str, tuple[str, str]] = field(default_factory=dict)
    # For outcomes with cells such as <0.002: -1 where the true value is under the number, and 1 where over.
    censoring: dict[str, Floats] = field(default_factory=dict)
    # The unit that each column is in, where the scenario or the files say.
    units: dict[str, str] = field(default_factory=dict)
    # Values far from the rest of their column that were kept, though nothing bears them out.
    far_out: tuple[Reading, ...] = ()
    # How many rows were lost, by reason. Those that data.where excludes were never wanted.
    left_out: dict[str, int] = field(default_factory=dict)
    # For each row, whether it was run at settings that an earlier answer chose, and not the plant.
    experiments: Bools = field(default_factory=lambda: np.zeros(0, dtype=bool))
    advice: tuple[EarlierAnswer, ...] = ()

    def __post_init__(self) -> None:
        if not len(self.experiments):
            object.__setattr__(self, "experiments", np.zeros(self.rows, dtype=bool))

    @property
    def rows(self) -> int:
        return len(self.ids)

    @cached_property
    def digest(self) -> str:
        """A hash of the values that were read, however the file was saved."""
        names = sorted(self.columns.keys() - self.derived)
        digest = hashlib.sha256(json.dumps([names, self.categories], sort_keys=True).encode())
        for name in names:
            digest.update(np.nan_to_num(self.columns[name], nan=np.inf).tobytes())
        for name in sorted(self.censoring):
            digest.update(self.censoring[name].tobytes())
        digest.update(self.groups.tobytes() + (b"" if self.time is None else self.time.tobytes()))
        if self.experiments.any():
            digest.update(self.experiments.tobytes())
        return digest.hexdigest()

    def typical(self, name: str) -> float | None:
        """The usual size of a numeric column's non-zero values."""
        values = self.columns.get(name, np.empty(0))[:: 1 + self.rows // 2000]
        sizes = np.abs(values[np.abs(values) > 0])
        return float(np.median(sizes)) if len(sizes) else None

    def matrix(self, names: Sequence[str], rows: Ints) -> Floats:
        return stack_rows(self.columns, names, rows)

    def shown(self, name: str, value: float) -> Value:
        """A value as people read it: a category by its label, a blank as None."""
        if not math.isfinite(value):
            return None
        labels = self.categories.get(name) or (self.pass_fail.get(name) if value in (0, 1) else None)
        return labels[int(value)] if labels else float(value) + 0.0

    def take(self, rows: Ints) -> "History":
        """These rows, with their groups numbered from 0 again."""
        kept = np.arange(self.rows)[rows].tolist() if self.advice else []
        places: dict[int | None, int] = {row: place for place, row in enumerate(kept)}
        return replace(
            self,
            columns={name: values[rows] for name, values in self.columns.items()},
            censoring={name: sides[rows] for name, sides in self.censoring.items()},
            ids=tuple(np.array(self.ids, dtype=object)[rows]),
            groups=pd.factorize(self.groups[rows])[0].astype(np.int64),
            time=None if self.time is None else self.time[rows],
            experiments=self.experiments[rows],
            advice=tuple(
                each if places.get(each.row) == each.row else replace(each, row=places.get(each.row))
                for each in self.advice
            ),
        )

    def frame(self) -> pd.DataFrame:
        """The rows as people read them: an id, and labels for categories."""
        decoded = {
            name: np.array([*labels, None], dtype=object)[
                np.nan_to_num(self.columns[name], nan=-1).astype(int)
            ]
            for name, labels in self.categories.items()
            if name in self.columns
        }
        return pd.DataFrame({"id": list(self.ids), **self.columns, **decoded})
