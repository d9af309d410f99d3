"""Checks that a scenario's sections agree with one another."""

import math
from collections.abc import Collection, Iterable, Iterator
from graphlib import CycleError

from setpoint.errors import did_you_mean
from setpoint.scenarios.formulas import Formula
from setpoint.scenarios.scenario import PRICED, Scenario
from setpoint.scenarios.sections import Setpoint
from setpoint.scenarios.specs import Limit
from setpoint.scenarios.values import Keys

Faults = Iterator[tuple[Keys, str]]

RESULT_COLUMNS = ("scenario", "id", "status", "reason", "confidence", "pass_probability", "saving")


def check_consistency(scenario: Scenario) -> None:
    """Raises the first fault. Each check may rely on those before it."""
    for check in (
        _distinct_names,
        _setpoints,
        _arithmetic,
        _cycles,
        _outcomes,
        _aims,
        _money,
        _limits,
        _data,
    ):
        for keys, problem in check(scenario):
            raise scenario.error(keys, problem)


def _unknown(
    scenario: Scenario, keys: Keys, names: Iterable[str], allowed: Collection[str], kind: str
) -> Faults:
    for name in names:
        if name in allowed:
            continue
        if name == PRICED and name not in scenario.names:
            fix = "It exists once a setpoint has a `price`."
        elif name in scenario.constants:
            fix = "It is a constant, which only a `baseline` can use."
        elif name in scenario.setpoints and scenario.setpoints[name].numbers:
            fix = f"It is a choice. Add a formula such as `size: {name}`, and name that here."
        elif name in scenario.setpoints and scenario.setpoints[name].choices:
            fix = "It is a choice among categories."
        elif name in scenario.data.columns and name not in scenario.names:
            fix = "List it under context, setpoints or outcomes."
        else:
            fix = did_you_mean(name, allowed)
        yield keys, f"'{name}' is not {kind}. {fix}"


def _numeric(scenario: Scenario) -> Collection[str]:
    labelled = {name for name, each in scenario.setpoints.items() if each.choices}
    return dict.fromkeys(n for n in scenario.names if n not in labelled and n not in scenario.data.categories)


def _of_context(scenario: Scenario, keys: Keys, value: Formula | float | None) -> Faults:
    """What must be a number that the order's context settles."""
    if isinstance(value, Formula):
        fixed = [*scenario.context, *scenario.graph.computable(scenario.context, {})]
        allowed = dict.fromkeys(name for name in fixed if name not in scenario.data.categories)
        kind = "a number, a numeric context column or a formula of context"
        yield from _unknown(scenario, keys, sorted(value.names), allowed, kind)


def _distinct_names(scenario: Scenario) -> Faults:
    roles: dict[str, str] = {}
    for role in ("context", "setpoints", "outcomes", "formulas", "constants"):
        for name in getattr(scenario, role):
            if not name.strip():
                yield (role,), "Found an empty name. Name the column, or remove the entry."
            if name in roles:
                yield (role, name), f"'{name}' is already under {roles[name]}. Keep it in one place."
            if role != "context" and name in (*RESULT_COLUMNS, *["receipt"] * bool(scenario.data.advice)):
                yield (role, name), f"The results have their own column '{name}'. Choose another name."
            if name == PRICED and any(each.price is not None for each in scenario.setpoints.values()):
                yield (role, name), f"'{PRICED}' is the sum of price x setpoint. Choose another name."
            if name in scenario.distances:
                yield (role, name), f"'{name}' is the distance from a target. Choose another name."
            roles[name] = role


def _setpoints(scenario: Scenario) -> Faults:
    for name, setpoint in scenario.setpoints.items():
        for key, problem in _setpoint(setpoint):
            yield ("setpoints", name, key), problem
    if scenario.max_used is not None and not any(each.min_if_used for each in scenario.setpoints.values()):
        yield ("max_used",), "It counts setpoints that have `min_if_used`, and none has. Add that to them."


def _setpoint(setpoint: Setpoint) -> Iterator[tuple[str, str]]:
    low, high, step = setpoint.min, setpoint.max, setpoint.step
    if setpoint.choices:
        for key in ("min", "max", "step", "price", "min_if_used", "max_move"):
            if getattr(setpoint, key) is not None and not (key == "price" and setpoint.numbers):
                kind = "takes only those values" if setpoint.numbers else "is a category"
                yield key, f"A setpoint with `choices` {kind}, so it has no `{key}`. Remove one."
        if len({choice.strip() for choice in setpoint.choices}) < len(setpoint.choices):
            yield "choices", f"Found a choice twice in {', '.join(setpoint.choices)}. List each once."
    if step and low is not None and high is not None:
        if not math.isfinite((abs(low) + abs(high)) / step):
            yield "step", f"A step of {step:g} is too fine for these bounds. Leave it out."
        if math.ceil(low / step - 1e-9) > math.floor(high / step + 1e-9):
            yield "step", f"No multiple of {step:g} lies from {low:g} to {high:g}. Steps count from 0."
    if setpoint.min_if_used and high and setpoint.min_if_used > high:
        yield "min_if_used", f"{setpoint.min_if_used:g} is above max {high:g}. Lower it, or raise max."


def _arithmetic(scenario: Scenario) -> Faults:
    numeric = dict.fromkeys([*_numeric(scenario), *(n for n, s in scenario.setpoints.items() if s.numbers)])
    kind = "a number in this scenario"
    movable = dict.fromkeys(name for name in numeric if name not in scenario.context)
    for name in scenario.target:
        yield from _unknown(
            scenario, ("target", name), [name], movable, "an outcome, a formula or a setpoint"
        )
    for name, formula in scenario.formulas.items():
        yield from _unknown(scenario, ("formulas", name), sorted(formula.names), numeric, kind)
    for name, outcome in scenario.outcomes.items():
        if outcome.baseline:
            used = sorted(outcome.baseline.names)
            yield from _unknown(
                scenario, ("outcomes", name, "baseline"), used, [*numeric, *scenario.constants], kind
            )
    for name, bounds in scenario.constants.items():
        users = [outcome for outcome in scenario.outcomes if name in scenario.fitted_terms(outcome)]
        if len(users) != 1:
            yield (
                ("constants", name),
                f"A constant belongs in one outcome's `baseline`, and {len(users)} use it.",
            )
        if bounds.min is not None and bounds.min == bounds.max:
            yield ("constants", name), "Its bounds leave nothing to fit. Write the number into the baseline."


def _cycles(scenario: Scenario) -> Faults:
    try:
        _ = scenario.graph
    except CycleError as error:
        cycle = error.args[1][::-1]
        yield (
            ("outcomes" if cycle[0] in scenario.outcomes else "formulas", cycle[0]),
            f"Found a cycle, in which each needs the next: {' -> '.join(cycle)}. Remove one of the links.",
        )


def _outcomes(scenario: Scenario) -> Faults:
    names, numeric = dict.fromkeys(scenario.names), _numeric(scenario)
    for name, outcome in scenario.outcomes.items():
        keys = ("outcomes", name)
        listed = outcome.inputs or ()
        yield from _unknown(scenario, (*keys, "inputs"), listed, names, "a name in this scenario")
        learned = [each for each in scenario.graph.inputs[name] if each in numeric]
        for key in ("rises_with", "falls_with"):
            kind = f"a numeric input of the model of {name}"
            yield from _unknown(scenario, (*keys, key), getattr(outcome, key), learned, kind)
        for both in sorted(set(outcome.rises_with) & set(outcome.falls_with)):
            yield (*keys, "falls_with"), f"'{both}' is also under rises_with. Keep it in one."


def _aims(scenario: Scenario) -> Faults:
    numeric = _numeric(scenario)
    for key in ("minimize", "maximize"):
        yield from _unknown(scenario, (key,), getattr(scenario, key), numeric, "a number in this scenario")
        for name in getattr(scenario, key):
            if scenario.objectives.count(name) > 1:
                yield (key,), f"'{name}' is an objective twice. Keep one."
    for name in scenario.weights:
        yield from _unknown(scenario, ("weights", name), [name], scenario.objectives, "an objective")
    if scenario.weights and not any(scenario.weights.get(name, 1) for name in scenario.objectives):
        yield ("weights",), "Every weight is 0. Make at least one positive."
    names = dict.fromkeys(scenario.names)
    for name in scenario.units:
        yield from _unknown(scenario, ("units", name), [name], names, "a name in this scenario")


def _money(scenario: Scenario) -> Faults:
    for name, aim in scenario.target.items():
        yield from _of_context(scenario, ("target", name), aim)
    count = len(scenario.objectives)
    if (price := scenario.off_spec_cost) is not None:
        yield from _of_context(scenario, ("off_spec_cost",), price)
        if count != 1:
            yield ("off_spec_cost",), f"It is added to one objective, and there are {count}. Give just one."
        if not price.names and not price.on_rows({}, 1)[0] > 0:
            yield ("off_spec_cost",), f"Found {price.text}. Give what a miss costs, as a number above 0."
    if scenario.totals and count > 1:
        yield (
            ("totals",),
            f"A book is planned for one objective, and there are {count}. Join them in a formula.",
        )
    allowed = dict.fromkeys(name for name in _numeric(scenario) if name not in scenario.context)
    for name, total in scenario.totals.items():
        yield from _unknown(
            scenario, ("totals", name), [name], allowed, "an outcome, a formula or a setpoint"
        )
        if total.per in scenario.names and total.per not in scenario.context:
            yield ("totals", name, "per"), f"'{total.per}' is not fixed by the order. Name its day or line."


def _limits(scenario: Scenario) -> Faults:
    allowed = dict.fromkeys(name for name in _numeric(scenario) if name not in scenario.context)
    yield from _limit_set(scenario, ("limits",), scenario.limits, allowed)
    fixed = dict.fromkeys([*scenario.context, *scenario.graph.computable(scenario.context, {})])
    for index, spec in enumerate(scenario.specs):
        for name in spec.when:
            keys = ("specs", index, "when", name)
            yield from _unknown(scenario, keys, [name], fixed, "context, or a formula of context")
        yield from _limit_set(scenario, ("specs", index, "limits"), spec.limits, allowed)


def _limit_set(scenario: Scenario, keys: Keys, limits: dict[str, Limit], allowed: Collection[str]) -> Faults:
    for name, limit in limits.items():
        kind = "an outcome, a formula or a numeric setpoint"
        yield from _unknown(scenario, (*keys, name), [name], allowed, kind)
        for end, formula in limit.computed.items():
            yield from _of_context(scenario, (*keys, name, end), formula)
        if name in scenario.outcomes:
            continue  # Whether `equals` suits it depends on its column.
        if limit.equals is not None and name in scenario.graph.predicted:
            yield (
                (*keys, name, "equals"),
                f"'{name}' is predicted, so it can never be an exact value. Give min and max.",
            )


def _data(scenario: Scenario) -> Faults:
    data = scenario.data
    labelled = [*scenario.context, *(name for name, each in scenario.setpoints.items() if each.choices)]
    kind = "context, or a setpoint with choices"
    yield from _unknown(scenario, ("data", "categories"), data.categories, labelled, kind)
    yield from _unknown(scenario, ("data", "trust"), data.trust, scenario.names, "a name in this scenario")
    if data.query and not data.tables:
        yield ("data", "query"), "A query needs `tables` to read. Name its files and databases there."
    if scenario.source and not data.path and not data.tables:
        yield ("data",), "The history's file is missing. Add `data: {path: history.xlsx}`."
    files = [scenario.locate(path) for path in data.path]
    for index, file in enumerate(files):
        if file in files[:index]:
            yield ("data", "path", index), f"'{data.path[index]}' is listed twice. Keep one."
