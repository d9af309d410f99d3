"""Which rows match a condition, and which specs apply to each."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from setpoint.arrays import Bools, Columns, Floats
from setpoint.data.parsing.labels import LabelIndex
from setpoint.scenarios.scenario import Scenario
from setpoint.scenarios.specs import Condition, Range
from setpoint.scenarios.values import Keys, Misfit, as_number
from setpoint.wording import figure

Categories = Mapping[str, Sequence[str]]

_ROUNDING = 1e-14


def outside(values: Floats, allowed: Range) -> Bools:
    """A blank is not outside, nor is a value that only rounding puts there, as 0.1 + 0.2 is above 0.3."""
    low = -np.inf if allowed.min is None else allowed.min - _ROUNDING * abs(allowed.min)
    high = np.inf if allowed.max is None else allowed.max + _ROUNDING * abs(allowed.max)
    return (values < low) | (values > high)


def matching(
    scenario: Scenario, keys: Keys, condition: Condition, values: Floats, labels: Sequence[str] | None
) -> Bools:
    """A blank matches nothing. `keys` say where the scenario holds the condition."""
    if condition.one_of is None:
        if labels is not None:
            raise scenario.error(
                keys, f"'{keys[-1]}' holds categories, which have no range. List the values."
            )
        return ~np.isnan(values) & ~outside(values, condition)
    if labels is not None:
        index = LabelIndex(labels)
        return np.isin(values, [code for each in condition.one_of if (code := index.find(each)) is not None])
    try:
        wanted = np.array([as_number(each) for each in condition.one_of])
    except Misfit as misfit:
        raise scenario.error(keys, str(misfit)) from None
    return np.asarray(np.isclose(values[:, None], wanted, rtol=1e-9, atol=0).any(axis=1))


class SpecMatches:
    """`applies` says whether each spec (first axis) applies to each row."""

    def __init__(self, scenario: Scenario, categories: Categories, columns: Columns, rows: int) -> None:
        self._scenario, self._categories = scenario, categories
        looked_at = {name for spec in scenario.specs for name in spec.when}
        if not looked_at <= columns.keys() or not looked_at.isdisjoint(scenario.expressions):
            columns = scenario.graph.with_formulas(columns, rows)
        self._columns = {name: columns.get(name, np.full(rows, np.nan)) for name in looked_at}
        self.applies = np.ones((len(scenario.specs), rows), dtype=bool)
        self._could_apply = self.applies.copy()
        for index, spec in enumerate(scenario.specs):
            for name, condition in spec.when.items():
                values, keys = self._columns[name], ("specs", index, "when", name)
                holds = matching(scenario, keys, condition, values, categories.get(name))
                self.applies[index] &= holds
                self._could_apply[index] &= holds | np.isnan(values)

    def blanks(self) -> Iterator[tuple[int, str]]:
        """The rows in which a blank hides whether some spec applies, each with the reason."""
        hidden = self._could_apply & ~self.applies
        for row in np.flatnonzero(hidden.any(axis=0)).tolist():
            index = int(hidden[:, row].argmax())
            spec = self._scenario.specs[index]
            name = next(name for name in spec.when if np.isnan(self._columns[name][row]))
            fix = "Check what it is computed from" if name in self._scenario.expressions else "Fill it in"
            yield row, f"{name} is blank, so spec {index + 1} may or may not apply. {fix}."

    def value(self, name: str, row: int) -> str:
        """What a row holds where the specs look, in words."""
        value = self._columns[name][row]
        if np.isnan(value):
            return f"a blank {name}"
        labels = self._categories.get(name)
        return f"{name} {labels[int(value)] if labels else figure(value)}"
