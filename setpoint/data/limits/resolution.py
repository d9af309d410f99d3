"""Each row's limits: the scenario's, then each matching spec's, then the row's own."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from setpoint.arrays import Bools, Columns, Floats, finite
from setpoint.data.conditions import SpecMatches
from setpoint.data.history.pass_fail import code_of
from setpoint.data.history.table import History
from setpoint.scenarios import Limit, Scenario
from setpoint.scenarios.specs import Range
from setpoint.wording import figure, listed

Bounds = tuple[float | None, float | None]
Faults = Iterator[tuple[int, str]]
ENDS = ("min", "max", "equals")
# An end that is given as `none`.
FREE = {"min": -np.inf, "max": np.inf, "equals": np.inf}


class OrderLimit(NamedTuple):
    """One name's limit for one order. A pass-or-fail result is a `min` and `max` of 0 or 1."""

    min: float | None = None
    max: float | None = None
    equals: float | None = None


class Ends(NamedTuple):
    """One name's limit in each row. An end that is not given is NaN, and one that is `none` is infinite."""

    min: Floats
    max: Floats
    equals: Floats

    @classmethod
    def of(cls, where: Bools, given: Range | None = None) -> "Ends":
        """The `given` range in these rows, and nothing in the others."""
        ends = FREE.values() if getattr(given, "free", False) else (getattr(given, end, None) for end in ENDS)
        return cls(*(np.where(where, np.nan if end is None else end, np.nan) for end in ends))

    @property
    def exact(self) -> Floats:
        return np.where(np.isfinite(self.equals), self.equals, np.nan)

    @property
    def low(self) -> Floats:
        return np.fmax(np.fmax(self.min, self.exact), -np.inf)

    @property
    def high(self) -> Floats:
        return np.fmin(np.fmin(self.max, self.exact), np.inf)

    @property
    def given(self) -> Bools:
        return np.asarray(~np.isnan(self).all(axis=0))

    def overridden(self, other: "Ends") -> "Ends":
        """With the ends that `other` gives. Its `equals` replaces all, but its range leaves an `equals`."""
        exact = np.isfinite(other.equals)
        kept = (np.where(exact, np.nan, old) for old in self)
        return Ends(*(np.where(np.isnan(new), old, new) for old, new in zip(kept, other, strict=True)))

    def as_range(self, where: Bools | bool = True) -> "Ends":
        """In these rows, an `equals` as a `min` and a `max`."""
        where = where & np.isfinite(self.equals)
        low, high = np.where(where, [self.low, self.high], [self.min, self.max])
        return Ends(low, high, np.where(where, np.nan, self.equals))

    def plain(self) -> "Ends":
        """Only what binds: an `equals` or a range, and NaN for `none`."""
        low, high = np.where(np.isnan(self.exact) & np.isfinite(self[:2]), self[:2], np.nan)
        return Ends(low, high, self.exact)


@dataclass(frozen=True)
class RowLimits:
    """`limits` is by name, setpoints included. `bounds` is where each numeric setpoint may lie."""

    limits: dict[str, Ends]
    bounds: dict[str, tuple[Floats, Floats]]
    # Why some rows' limits are not all known. Nothing may be said of whether those rows pass.
    undecided: dict[int, str] = field(default_factory=dict)

    def of_row(self, row: int) -> tuple[dict[str, OrderLimit], dict[str, Bounds]]:
        """The row's limits, setpoints' included, and its bounds."""
        limits = {
            name: OrderLimit(*given)
            for name, ends in self.limits.items()
            if (given := [finite(end[row]) for end in ends]) != [None] * 3
        }
        return limits, {
            name: (finite(low[row]), finite(high[row])) for name, (low, high) in self.bounds.items()
        }


def resolve_limits(
    scenario: Scenario, history: History, columns: Columns, rows: int, own: Mapping[str, Ends]
) -> RowLimits:
    specs = SpecMatches(scenario, history.categories, columns, rows)
    general, blanks = _general_limits(scenario, history, specs, columns, rows)
    everywhere = np.ones(rows, dtype=bool)
    nothing = Ends.of(everywhere)
    numeric = [name for name in scenario.setpoints if name not in history.categories]
    limits, bounds, faults = {}, {}, list(specs.blanks())
    for name in dict.fromkeys([*general, *own, *numeric]):
        before, mine = general.get(name, nothing), own.get(name, nothing)
        declared = Ends.of(everywhere, scenario.setpoints.get(name))
        faults += _unspecified(scenario, name, specs, before.given | declared.given, mine)
        faults += _uncomputed(name, blanks.get(name, {}), mine)
        ends = before.overridden(mine)
        low, high = ends.low, ends.high
        if name in numeric:
            # A limit narrows a setpoint's bounds, and the row's own ends replace them.
            bound = declared.overridden(Ends(*(np.where(np.isfinite(end), end, np.nan) for end in mine)))
            out_of_stock = (mine.max == 0) & (bound.low > 0)
            low = np.fmax(low, np.where(out_of_stock, 0.0, bound.low))
            high = np.fmin(high, bound.high)
            bounds[name] = low, high
        elif name not in history.pass_fail:
            faults += _zeroed(name, before, mine)
        faults += _crossed(name, ends, low, high)
        if name in general or name in own:
            limits[name] = ends.as_range(name in history.pass_fail).plain()
    # A row's first fault is the one to tell.
    return RowLimits(limits, bounds, dict(sorted(dict(reversed(faults)).items())))


def _general_limits(
    scenario: Scenario, history: History, specs: SpecMatches, columns: Columns, rows: int
) -> tuple[dict[str, Ends], dict[str, dict[tuple[str, int], str]]]:
    """What `limits` and the matching specs give; and, by end and row, each formula that has no value."""
    blanks: dict[str, dict[tuple[str, int], str]] = {}
    if scenario.limit_formulas:
        context = {name: columns.get(name, np.full(rows, np.nan)) for name in scenario.context}
        columns = scenario.graph.with_formulas({**columns, **context}, rows)
    everywhere = np.ones(rows, dtype=bool)
    layers = [(everywhere, scenario.limits)]
    layers += zip(specs.applies, (spec.limits for spec in scenario.specs), strict=True)
    limits: dict[str, Ends] = {}
    for where, layer in layers:
        for name, limit in layer.items():
            if name in history.pass_fail and isinstance(limit.equals, float | str):
                limit = Limit(equals=code_of(limit.equals, history.pass_fail[name]))
            computed = {end: formula.on_rows(columns, rows) for end, formula in limit.computed.items()}
            ends = Ends.of(where, limit.model_copy(update=computed))
            blanks[name] = {
                (end, row): text
                for (end, row), text in blanks.get(name, {}).items()
                if np.isnan(getattr(ends, end)[row])
            } | {
                (end, row): limit.computed[end].text
                for end, values in computed.items()
                for row in np.flatnonzero(where & np.isnan(values)).tolist()
            }
            # A spec may widen an exact value into a range, and the end that it leaves out stays put.
            limits[name] = limits[name].as_range(ends.given).overridden(ends) if name in limits else ends
    return limits, blanks


def _uncomputed(name: str, blanks: Mapping[tuple[str, int], str], own: Ends) -> Faults:
    for (end, row), text in blanks.items():
        if np.isnan(getattr(own, end)[row]):
            yield (
                row,
                f"The {end} of {name} is {text}, which has no value here. Fill that in, or {name}.{end}.",
            )


def _unspecified(scenario: Scenario, name: str, specs: SpecMatches, decided: Bools, own: Ends) -> Faults:
    """The rows that nothing gives a limit on `name`, though some spec limits it."""
    limiting = [spec for spec in scenario.specs if name in spec.limits and not spec.limits[name].free]
    if not limiting:
        return
    ends = [end for end in ENDS if any(getattr(spec.limits[name], end) is not None for spec in limiting)]
    least = [spec.limits[name].min or 0.0 for spec in limiting]
    if all(not isinstance(each, float) or each > 0 for each in least) and name not in scenario.setpoints:
        own = own._replace(min=np.where(own.min == 0, np.nan, own.min))  # It may be an empty field.
    # A row's own max says nothing of the min that the specs give to others.
    for end in ENDS if "equals" in ends or not ends else (*ends, "equals"):
        decided = decided | ~np.isnan(getattr(own, end))
    looked_at = list(dict.fromkeys(each for spec in limiting for each in spec.when))
    for row in np.flatnonzero(~decided).tolist():
        problem = (
            f"No spec gives a limit on {name} for {listed([specs.value(each, row) for each in looked_at])}. "
            f"Add a spec, fill in {name}.{(ends or ENDS)[0]}, or put `{name}: none` under limits "
            "if it is free wherever no spec limits it."
        )
        yield row, problem


def _zeroed(name: str, before: Ends, own: Ends) -> Faults:
    """Planning systems export an empty field as 0."""
    for row in np.flatnonzero(np.isfinite(own.min) & (own.min <= 0) & (before.min > 0)).tolist():
        problem = (
            f"{name}.min is {figure(own.min[row])}, which would lift the limit of {figure(before.min[row])}. "
            "Leave it blank to keep that limit, or write none to lift it."
        )
        yield row, problem


def _crossed(name: str, ends: Ends, low: Floats, high: Floats) -> Faults:
    for row in np.flatnonzero(low > high).tolist():
        lower, upper = (
            f"{name}.{'equals' if value == ends.equals[row] else end} {figure(value)}"
            for end, value in (("min", low[row]), ("max", high[row]))
        )
        yield row, f"{lower} is above {upper}. Correct one, in this row or in the scenario."
