"""Which rows match a condition, and the limits that follow for each."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import compress

import numpy as np

from setpoint.arrays import Bools, Columns, Floats
from setpoint.scenarios.labels import LabelIndex
from setpoint.scenarios.scenario import Scenario
from setpoint.scenarios.sections import Condition, Limit, Range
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


def with_expressions(scenario: Scenario, columns: Columns, rows: int) -> dict[str, Floats]:
    """The columns, and each expression that follows from them. A formula's own column comes first."""
    known = dict(columns)
    expressions = scenario.expressions
    for name in scenario.evaluation_order:
        if name in expressions and expressions[name].names <= known.keys():
            computed = expressions[name].on_rows(known, rows)
            known[name] = (
                np.where(np.isnan(known[name]), computed, known[name]) if name in known else computed
            )
    return known


def spec_matches(scenario: Scenario, categories: Categories, columns: Columns, rows: int) -> Bools:
    """Whether each spec (first axis) applies to each row."""
    if any(name not in columns for spec in scenario.specs for name in spec.when):
        columns = with_expressions(scenario, columns, rows)
    matches = np.ones((len(scenario.specs), rows), dtype=bool)
    for index, spec in enumerate(scenario.specs):
        for name, condition in spec.when.items():
            values = columns.get(name, np.full(rows, np.nan))
            keys = ("specs", index, "when", name)
            matches[index] &= matching(scenario, keys, condition, values, categories.get(name))
    return matches


def row_limits(
    scenario: Scenario, categories: Categories, columns: Columns
) -> dict[str, tuple[Floats, Floats]]:
    """Each limited name's low and high end for every row, infinite where there is none."""
    rows = len(next(iter(columns.values())))
    matches = spec_matches(scenario, categories, columns, rows)
    cases, case_of_row = np.unique(matches.T, axis=0, return_inverse=True)
    limited = dict.fromkeys([*scenario.limits, *(name for spec in scenario.specs for name in spec.limits)])
    ends = {name: np.tile([-np.inf, np.inf], (len(cases), 1)) for name in limited}
    for index, case in enumerate(cases):
        for name, limit in limits_under(scenario, case).items():
            for side, end in enumerate(limit.ends):
                if end is not None:
                    ends[name][index, side] = end
    return {name: (both[case_of_row, 0], both[case_of_row, 1]) for name, both in ends.items()}


def limits_under(scenario: Scenario, applies: Bools) -> dict[str, Limit]:
    """The scenario's limits, overridden by each spec that applies."""
    limits = dict(scenario.limits)
    for spec in compress(scenario.specs, applies):
        for name, limit in spec.limits.items():
            limits[name] = limits[name].overridden(limit) if name in limits else limit
    return limits


def missing_behind(scenario: Scenario, names: Iterable[str], held: Collection[str]) -> list[str]:
    """The context and setpoints that a table lacks for these names. A formula's own column will do."""
    needed = set(names)
    for name in reversed(scenario.evaluation_order):
        if name in needed and (name in scenario.outcomes or name not in held):
            needed.update(scenario.needs(name))
    return [name for name in (*scenario.context, *scenario.setpoints) if name in needed and name not in held]
