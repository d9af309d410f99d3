"""What an engineer should know about a history before trusting models of it."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, fields

import numpy as np
import pandas as pd

from setpoint.data.audit.leaks import find_leaks
from setpoint.data.audit.serious import MANY_BLANKS, Finding, by_column, serious_findings, set_aside_finding
from setpoint.data.audit.statistics import DUPLICATE, RESIDUAL_LIMIT, LinearFit, box_plots, correlations
from setpoint.data.design import with_intercept
from setpoint.data.history.headers import label
from setpoint.data.history.table import History, Reading
from setpoint.data.limits.resolution import resolve_limits
from setpoint.scenarios.scenario import Scenario
from setpoint.wording import counted, figure, first_few

_MOST_ROWS = 20_000
_BARELY_MOVED = 0.002
_NEARLY_ALWAYS = 0.95
_ROWS_PER_INPUT = 10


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
        *serious_findings(scenario, history),
        *_limits(scenario, history),
        *(set_aside_finding(scenario, *each) for each in by_column(history.set_aside).items()),
        *(
            Finding("warning", "leak", name, message)
            for name, message in find_leaks(scenario, history, {*inputs} - {*scenario.context})
        ),
        *_setpoints(scenario, history),
        *_amounts(scenario, history, inputs),
        *_duplicates(pearson, scenario),
        *_unusual(scenario, boxes, williams),
    ]
    return Audit(
        tuple(sorted(dict.fromkeys(findings), key=lambda finding: finding.level != "warning")),
        boxes,
        pearson,
        pearson.loc[[name for name in numeric if name in inputs], list(scenario.outcomes)],
        williams,
        pd.DataFrame(map(asdict, history.set_aside), columns=[each.name for each in fields(Reading)]),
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
        values, called = history.columns[name], label(scenario, name)
        known = ~np.isnan(values)
        if blanks := history.rows - int(known.sum()):
            share = blanks / history.rows
            message = f"{called} is blank in {counted(blanks, 'row')} ({share:.1%})."
            # An outcome's many blanks are among the serious findings.
            many = share > MANY_BLANKS and name not in scenario.outcomes
            yield Finding("warning" if many else "note", "blanks", name, message)
        distinct = np.unique(values[known])
        if len(distinct) == 1:
            value = (
                history.categories[name][int(distinct[0])]
                if name in history.categories
                else figure(distinct[0])
            )
            message = f"{called} is constant: always {value}. No other value can be judged."
            yield Finding("note" if name in scenario.context else "warning", "constant", name, message)
        elif name in history.categories and len(distinct) > history.rows / 5:
            message = (
                f"{called} has {len(distinct):,} categories in {counted(history.rows, 'row')}, so most "
                "orders will match little or nothing. If it is an id or a date, take it out of the inputs."
            )
            yield Finding("warning", "many categories", name, message)
        if name in scenario.outcomes:
            groups, width = len(np.unique(history.groups[known])), len(scenario.graph.inputs[name])
            if groups < _ROWS_PER_INPUT * width:
                message = (
                    f"{called} has {counted(groups, 'independent row')} for {counted(width, 'input')}. "
                    "Expect wide margins."
                )
                yield Finding("warning", "few rows", name, message)


def _duplicates(pearson: pd.DataFrame, scenario: Scenario) -> Iterator[Finding]:
    """Each column that repeats an earlier one, once. An input that repeats an outcome is a leak."""
    names, is_outcome = list(pearson.columns), pearson.columns.isin(list(scenario.outcomes))
    same = np.tril(pearson.abs().to_numpy() > DUPLICATE, -1) & (is_outcome == is_outcome[:, None])
    for at in np.flatnonzero(same.any(axis=1)):
        first, second = (label(scenario, names[each]) for each in (same[at].argmax(), at))
        message = f"{second} duplicates {first}, up to scale, so their effects can't be told apart."
        yield Finding("warning", "duplicate", names[at], message)


def _setpoints(scenario: Scenario, history: History) -> Iterator[Finding]:
    for name, setpoint in scenario.setpoints.items():
        if name not in history.columns:
            continue
        values, called = history.columns[name], label(scenario, name)
        distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
        if name in history.categories:
            for code, choice in enumerate(setpoint.choices or ()):
                if code not in distinct:
                    yield Finding("warning", "never run", name, f"History never ran {called} = {choice}.")
            continue
        low, high = distinct[0], distinct[-1]
        span = f"{low:g} to {high:g}"
        if (setpoint.min is not None and setpoint.min > high) or (
            setpoint.max is not None and setpoint.max < low
        ):
            message = f"The bounds of {called} lie outside its range in history, {span}. Check the unit."
            yield Finding("warning", "never run", name, message)
        if len(distinct) == 1:
            continue
        spread = np.nanstd(values)
        if counts.max() > _NEARLY_ALWAYS * counts.sum():
            others = counted(int(counts.sum() - counts.max()), "row")
            message = f"{called} barely moved: it is {distinct[counts.argmax()]:g} in all but {others}."
            yield Finding("warning", "barely moved", name, message)
        elif spread < max(_BARELY_MOVED * abs(np.nanmean(values)), 0.03 * _room(setpoint.min, setpoint.max)):
            message = f"{called} barely moved ({span}), so history says little about its effect."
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
                f"Only {share:.0%} of history meets the limit on {label(scenario, name)}, "
                f"which runs from {np.nanmin(values):g} to {np.nanmax(values):g}. "
                "Check the limit and its unit."
            )
            yield Finding("warning" if share < 0.05 else "note", "seldom met", name, message)


def _unusual(scenario: Scenario, boxes: pd.DataFrame, williams: dict[str, Williams]) -> Iterator[Finding]:
    for column, box in boxes[(boxes["outliers"] > 0) & (boxes["q1"] < boxes["q3"])].iterrows():
        message = (
            f"{label(scenario, str(column))} has {counted(int(box['outliers']), 'value')} beyond its "
            f"box-plot fences, {box['lower_fence']:.4g} to {box['upper_fence']:.4g}."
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
                f"For {label(scenario, name)}, the Williams plot shows {counted(int(levers.sum()), 'row')} "
                f"of high leverage (over {plot.leverage_limit:.3g}) and "
                f"{misfits.sum():,} far from a linear fit.{both}"
            )
            yield Finding("note", "leverage", name, message)
