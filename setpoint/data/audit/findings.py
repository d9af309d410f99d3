"""What an engineer should know about a history before trusting models of it."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, fields
from itertools import combinations
from typing import Literal

import numpy as np
import pandas as pd

from setpoint.data.audit.statistics import RESIDUAL_LIMIT, LinearFit, box_plots, correlations
from setpoint.data.design import with_intercept
from setpoint.data.history.table import History, SetAside
from setpoint.data.limits import resolve_limits
from setpoint.scenarios.scenario import Scenario
from setpoint.wording import counted, figure, first_few

_MOST_ROWS = 20_000
_DUPLICATE = 0.9995
_LEAK = 0.98
_BARELY_MOVED = 0.002
_NEARLY_ALWAYS = 0.95
_ROWS_PER_INPUT = 10


@dataclass(frozen=True)
class Finding:
    """A warning may make recommendations wrong or weak. A note is only worth knowing."""

    level: Literal["warning", "note"]
    kind: str
    column: str
    message: str


@dataclass(frozen=True, eq=False)
class Williams:
    """Leverage against standardised residual, for a linear fit of one outcome."""

    # id, leverage, residual, flagged
    points: pd.DataFrame
    leverage_limit: float
    residual_limit: float = RESIDUAL_LIMIT


@dataclass(frozen=True, eq=False)
class Audit:
    findings: tuple[Finding, ...]
    # A row for each numeric column: counts, quartiles, fences and how many values lie beyond them.
    boxes: pd.DataFrame
    correlations: pd.DataFrame
    # Pearson's r of each numeric input (rows) with each outcome (columns).
    relevancy: pd.DataFrame
    williams: dict[str, Williams]
    # id, column, value, reason
    set_aside: pd.DataFrame

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(map(asdict, self.findings), columns=[each.name for each in fields(Finding)])


def audit(scenario: Scenario, history: History) -> Audit:
    modelled = {name for outcome in scenario.outcomes for name in scenario.graph.inputs[outcome]}
    inputs = [
        name
        for name in scenario.names
        if name in history.columns
        and name not in scenario.outcomes
        and (name not in scenario.expressions or name in modelled)
    ]
    numeric = [name for name in (*inputs, *scenario.outcomes) if name not in history.categories]
    sample = history.take(np.arange(0, history.rows, 1 + history.rows // _MOST_ROWS))
    boxes, pearson = box_plots(history, numeric), correlations(sample, numeric)
    williams = {name: plot for name in scenario.outcomes if (plot := _williams(scenario, sample, name))}
    findings = [
        *_amounts(scenario, history, inputs),
        *_duplicates(pearson, scenario),
        *_leaks(scenario, sample, pearson),
        *_setpoints(scenario, history),
        *_limits(scenario, history),
        *_unusual(history, boxes, williams),
    ]
    return Audit(
        tuple(sorted(findings, key=lambda finding: finding.level != "warning")),
        boxes,
        pearson,
        pearson.loc[[name for name in numeric if name in inputs], list(scenario.outcomes)],
        williams,
        pd.DataFrame(map(asdict, history.set_aside), columns=[each.name for each in fields(SetAside)]),
    )


def _measured(history: History, name: str) -> History:
    return history.take(np.flatnonzero(~np.isnan(history.columns[name])))


def _williams(scenario: Scenario, history: History, outcome: str) -> Williams | None:
    rows = _measured(history, outcome)
    if not rows.rows:
        return None
    fit = LinearFit(
        with_intercept(rows, [name for name in scenario.graph.needs[outcome] if name in rows.columns])
    )
    if not fit.has_room:
        return None
    residuals = fit.standardised_residuals(rows.columns[outcome])
    flagged = (fit.leverage > fit.leverage_limit) | (np.abs(residuals) > RESIDUAL_LIMIT)
    points = {"id": list(rows.ids), "leverage": fit.leverage, "residual": residuals, "flagged": flagged}
    return Williams(pd.DataFrame(points), fit.leverage_limit)


def _amounts(scenario: Scenario, history: History, inputs: list[str]) -> Iterator[Finding]:
    for name in (*inputs, *scenario.outcomes):
        values = history.columns[name]
        known = ~np.isnan(values)
        if blanks := history.rows - int(known.sum()):
            share = blanks / history.rows
            message = f"{name} is blank in {counted(blanks, 'row')} ({share:.1%})."
            yield Finding("warning" if share > 0.3 else "note", "blanks", name, message)
        distinct = np.unique(values[known])
        if len(distinct) == 1:
            value = (
                history.categories[name][int(distinct[0])]
                if name in history.categories
                else figure(distinct[0])
            )
            message = f"{name} is constant: always {value}. Nothing can be learned about other values."
            yield Finding("note" if name in scenario.context else "warning", "constant", name, message)
        elif name in history.categories and len(distinct) > history.rows / 5:
            message = (
                f"{name} has {len(distinct):,} categories in {counted(history.rows, 'row')}, so most orders "
                "will match little or nothing. If it is an id or a date, take it out of the inputs."
            )
            yield Finding("warning", "many categories", name, message)
        if name in scenario.outcomes:
            groups, width = len(np.unique(history.groups[known])), len(scenario.graph.inputs[name])
            if groups < _ROWS_PER_INPUT * width:
                message = (
                    f"{name} has {counted(groups, 'independent row')} for {counted(width, 'input')}. "
                    "Expect wide margins."
                )
                yield Finding("warning", "few rows", name, message)


def _duplicates(pearson: pd.DataFrame, scenario: Scenario) -> Iterator[Finding]:
    strength = pearson.abs().to_numpy()
    for (row, first), (column, second) in combinations(enumerate(pearson.columns), 2):
        if strength[row, column] > _DUPLICATE and (first in scenario.outcomes) == (
            second in scenario.outcomes
        ):
            message = f"{second} duplicates {first}, up to scale, so their effects can't be told apart."
            yield Finding("warning", "duplicate", second, message)


def _leaks(scenario: Scenario, history: History, pearson: pd.DataFrame) -> Iterator[Finding]:
    """An input that all but gives an outcome was probably measured after it, or computed from it."""
    for outcome in scenario.outcomes:
        rows = _measured(history, outcome)
        inputs = [
            name
            for name in scenario.graph.inputs[outcome]
            if name in pearson and name not in scenario.outcomes
        ]
        for name in inputs:
            pair = pd.DataFrame({"input": rows.columns[name], "outcome": rows.columns[outcome]}).dropna()
            if len(pair) < 20:
                continue
            strength = max(pair.corr().abs().to_numpy()[0, 1], pair.rank().corr().abs().to_numpy()[0, 1])
            # A setpoint may well drive an outcome alone, but never without scatter.
            if strength > (_DUPLICATE if name in scenario.setpoints else _LEAK):
                how = f"it alone tracks {outcome} (r = {strength:.3f})"
            elif partner := _exact_partner(rows, outcome, name, inputs):
                how = f"together with {partner} it gives {outcome} almost exactly"
            else:
                continue
            message = f"{name} may leak {outcome}: {how}. If it is known only afterwards, remove it."
            yield Finding("warning", "leak", name, message)


def _exact_partner(rows: History, outcome: str, name: str, inputs: list[str]) -> str | None:
    """Another input with which this one gives the outcome as a sum, difference, product or ratio."""
    step = 1 + rows.rows // 500
    for other in inputs[: inputs.index(name)]:
        block = np.array([rows.columns[each][::step] for each in (outcome, name, other)])
        measured, first, second = block[:, ~np.isnan(block).any(axis=0)]
        if len(measured) < 20:
            continue
        terms = np.column_stack([first, second, first * second])
        spreads = terms.std(axis=0)
        scaled = (terms - terms.mean(axis=0)) / np.where(spreads > 0, spreads, 1)
        design = np.column_stack([np.ones(len(measured)), scaled])
        alone = max(LinearFit(design[:, [0, column]]).explained(measured) for column in (1, 2))
        if alone < _LEAK**2 and LinearFit(design).explained(measured) > _DUPLICATE**2:
            return other
    return None


def _setpoints(scenario: Scenario, history: History) -> Iterator[Finding]:
    for name, setpoint in scenario.setpoints.items():
        if name not in history.columns:
            continue
        values = history.columns[name]
        distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
        if name in history.categories:
            for code, choice in enumerate(setpoint.choices or ()):
                if code not in distinct:
                    yield Finding("warning", "never run", name, f"History never ran {name} = {choice}.")
            continue
        low, high = distinct[0], distinct[-1]
        span = f"{low:g} to {high:g}"
        if (setpoint.min is not None and setpoint.min > high) or (
            setpoint.max is not None and setpoint.max < low
        ):
            message = f"The bounds of {name} lie outside its range in history, {span}. Check the unit."
            yield Finding("warning", "never run", name, message)
        if len(distinct) == 1:
            continue
        spread = np.nanstd(values)
        if counts.max() > _NEARLY_ALWAYS * counts.sum():
            others = counted(int(counts.sum() - counts.max()), "row")
            message = f"{name} barely moved: it is {distinct[counts.argmax()]:g} in all but {others}."
            yield Finding("warning", "barely moved", name, message)
        elif spread < max(_BARELY_MOVED * abs(np.nanmean(values)), 0.03 * _room(setpoint.min, setpoint.max)):
            message = f"{name} barely moved ({span}), so history says little about its effect."
            yield Finding("warning", "barely moved", name, message)


def _room(low: float | None, high: float | None) -> float:
    return 0.0 if low is None or high is None else high - low


def _limits(scenario: Scenario, history: History) -> Iterator[Finding]:
    for name, ends in resolve_limits(scenario, history, history.columns, history.rows, {}).limits.items():
        low, high = ends.low, ends.high
        values = history.columns.get(name, np.full(history.rows, np.nan))
        judged = ~np.isnan(values) & (low < high) & (np.isfinite(low) | np.isfinite(high))
        if judged.any() and (share := ((values >= low) & (values <= high))[judged].mean()) < 0.5:
            message = (
                f"Only {share:.0%} of history meets the limit on {name}, which runs from "
                f"{np.nanmin(values):g} to {np.nanmax(values):g}. Check the limit and its unit."
            )
            yield Finding("warning" if share < 0.05 else "note", "seldom met", name, message)


def _unusual(history: History, boxes: pd.DataFrame, williams: dict[str, Williams]) -> Iterator[Finding]:
    for name in dict.fromkeys(each.column for each in history.set_aside):
        values = [f"{figure(each.value)} ({each.id})" for each in history.set_aside if each.column == name]
        yield Finding(
            "note",
            "set aside",
            name,
            f"{counted(len(values), 'value')} of {name} set aside: {first_few(values)}.",
        )
    for column, box in boxes[(boxes["outliers"] > 0) & (boxes["q1"] < boxes["q3"])].iterrows():
        message = (
            f"{column} has {counted(int(box['outliers']), 'value')} beyond its box-plot fences, "
            f"{box['lower_fence']:.4g} to {box['upper_fence']:.4g}."
        )
        yield Finding("note", "outliers", str(column), message)
    for name, plot in williams.items():
        points = plot.points
        levers, misfits = points["leverage"] > plot.leverage_limit, points["residual"].abs() > RESIDUAL_LIMIT
        if points["flagged"].any():
            both = (
                f" Both, and worth a look: {first_few(points['id'][levers & misfits])}."
                if (levers & misfits).any()
                else ""
            )
            message = (
                f"For {name}, the Williams plot shows {counted(int(levers.sum()), 'row')} of high leverage "
                f"(over {plot.leverage_limit:.3g}) and {misfits.sum():,} far from a linear fit.{both}"
            )
            yield Finding("note", "leverage", name, message)
