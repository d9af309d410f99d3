"""Each row's limits: the scenario's, then each matching spec's, then the row's own."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from setpoint.arrays import Bools, Columns, Floats, finite
from setpoint.data.conditions import spec_matches
from setpoint.data.history.pass_fail import code_of
from setpoint.data.history.table import History
from setpoint.scenarios import Limit, Scenario
from setpoint.scenarios.specs import Range

Bounds = tuple[float | None, float | None]
ENDS = ("min", "max", "equals")


class OrderLimit(NamedTuple):
    """One name's limit for one order. A pass-or-fail result is a `min` and `max` of 0 or 1."""

    min: float | None = None
    max: float | None = None
    equals: float | None = None


class Ends(NamedTuple):
    """One name's limit in each row. An end that is not given is NaN."""

    min: Floats
    max: Floats
    equals: Floats

    @classmethod
    def of(cls, where: Bools, given: Range | None = None) -> "Ends":
        """The `given` range in these rows, and nothing in the others."""
        ends = (getattr(given, end, None) for end in ENDS)
        return cls(*(np.where(where, np.nan if end is None else end, np.nan) for end in ends))

    @property
    def low(self) -> Floats:
        return np.fmax(np.fmax(self.min, self.equals), -np.inf)

    @property
    def high(self) -> Floats:
        return np.fmin(np.fmin(self.max, self.equals), np.inf)

    def overridden(self, other: "Ends") -> "Ends":
        """With the ends that `other` gives. They may cross, and then nothing meets the limit."""
        exact, ranged = ~np.isnan(other.equals), ~(np.isnan(other.min) & np.isnan(other.max))
        low, high = (np.where(np.isnan(new), old, new) for old, new in zip(self[:2], other[:2], strict=True))
        equals = np.where(exact | ranged, other.equals, self.equals)
        return Ends(np.where(exact, np.nan, low), np.where(exact, np.nan, high), equals)


@dataclass(frozen=True)
class RowLimits:
    """`limits` is by name, setpoints included. `bounds` is where each numeric setpoint may lie."""

    limits: dict[str, Ends]
    bounds: dict[str, tuple[Floats, Floats]]
    # Why some rows' limits are not all known. Nothing may be said of whether those rows pass.
    undecided: dict[int, str] = field(default_factory=dict)

    def of_row(self, row: int) -> tuple[dict[str, OrderLimit], dict[str, Bounds]]:
        """The row's limits on outcomes and formulas, and its bounds."""
        limits = {
            name: OrderLimit(*given)
            for name, ends in self.limits.items()
            if name not in self.bounds and (given := [finite(end[row]) for end in ends]) != [None] * 3
        }
        return limits, {
            name: (finite(low[row]), finite(high[row])) for name, (low, high) in self.bounds.items()
        }


def resolve_limits(
    scenario: Scenario, history: History, columns: Columns, rows: int, own: Mapping[str, Ends]
) -> RowLimits:
    everywhere, categories = np.ones(rows, dtype=bool), history.categories

    def ends_of(name: str, where: Bools, limit: Limit) -> Ends:
        if name in history.pass_fail and limit.equals is not None:
            code = code_of(limit.equals, history.pass_fail[name])
            limit = Limit(min=code, max=code)
        return Ends.of(where, limit)

    limits = {name: ends_of(name, everywhere, limit) for name, limit in scenario.limits.items()}
    none = Ends.of(everywhere)
    for spec, matches in zip(scenario.specs, spec_matches(scenario, categories, columns, rows), strict=True):
        for name, limit in spec.limits.items():
            limits[name] = limits.get(name, none).overridden(ends_of(name, matches, limit))
    bounds = {}
    for name, setpoint in scenario.setpoints.items():
        if name not in categories:
            # A limit narrows a setpoint's bounds, and the row's own ends replace them.
            declared, limited = Ends.of(everywhere, setpoint), limits.get(name, none)
            narrowed = Ends(
                np.fmax(declared.low, limited.low), np.fmin(declared.high, limited.high), none.equals
            )
            ends = narrowed.overridden(own.get(name, none))
            out_of_stock = (own.get(name, none).max == 0) & (ends.low > 0)
            bounds[name] = np.where(out_of_stock, 0.0, ends.low), ends.high
    for name, ends in own.items():
        limits[name] = limits.get(name, none).overridden(ends)
    return RowLimits(limits, bounds)
