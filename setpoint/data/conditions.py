"""Which rows match a condition, and which specs apply to each."""

from collections.abc import Mapping, Sequence

import numpy as np

from setpoint.arrays import Bools, Columns, Floats
from setpoint.data.parsing.labels import LabelIndex
from setpoint.scenarios.scenario import Scenario
from setpoint.scenarios.specs import Condition, Range
from setpoint.scenarios.values import Keys, Misfit, as_number

Categories = Mapping[str, Sequence[str]]


def outside(values: Floats, allowed: Range) -> Bools:
    """A blank is not outside."""
    low = -np.inf if allowed.min is None else allowed.min
    high = np.inf if allowed.max is None else allowed.max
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


def spec_matches(scenario: Scenario, categories: Categories, columns: Columns, rows: int) -> Bools:
    """Whether each spec (first axis) applies to each row."""
    if any(name not in columns for spec in scenario.specs for name in spec.when):
        columns = scenario.graph.with_formulas(columns, rows)
    matches = np.ones((len(scenario.specs), rows), dtype=bool)
    for index, spec in enumerate(scenario.specs):
        for name, condition in spec.when.items():
            values = columns.get(name, np.full(rows, np.nan))
            keys = ("specs", index, "when", name)
            matches[index] &= matching(scenario, keys, condition, values, categories.get(name))
    return matches
