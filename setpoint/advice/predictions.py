"""Predictions for given rows, with intervals and each row's standing against its limits."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from setpoint.advice.estimates import intervals, model_terms
from setpoint.advice.experience import Experience
from setpoint.advice.judge import Judge
from setpoint.advice.process import Process, root_names, stack
from setpoint.advice.usual import usual_practice
from setpoint.advice.wording import listed, number
from setpoint.arrays import Columns, Floats, Ints
from setpoint.scenarios import Limit, Rows, Scenario, row_limits
from setpoint.surrogates.tracing import Trace, trace_breaches

Ranges = dict[str, tuple[Floats, Floats]]

BATCH = 4096
MOST_TRACED = 50
CAUSES_NAMED = 3


@dataclass(frozen=True)
class Predictions:
    """`table` is `predictions.csv`. `traces` say which setpoints put rows outside their limits."""

    scenario: Scenario
    table: pd.DataFrame
    traces: list[Trace]
    notes: tuple[str, ...]


def predicted_columns(experience: Experience, rows: Rows) -> dict[str, Floats]:
    """Each outcome with its interval, each formula, and the chance of passing; NaN for a bad row."""
    return _columns(experience, rows, *_process_and_ranges(experience, rows))


def _columns(experience: Experience, rows: Rows, process: Process, ranges: Ranges) -> dict[str, Floats]:
    scenario = experience.scenario
    outcomes = [name for name in scenario.outcomes if name in process.known]
    names = [f"{name}{end}" for name in outcomes for end in ("", ".low", ".high")]
    names += [name for name in scenario.expressions if name in process.known]
    # The judge needs only to know which sides exist: each row brings its own values.
    some = {
        name: Limit(min=0.0 if np.isfinite(low).any() else None, max=0.0 if np.isfinite(high).any() else None)
        for name, (low, high) in ranges.items()
    }
    judge = Judge(process, experience.calibration, some, {})
    table = {name: np.full(len(rows.ids), np.nan) for name in names + ["pass_probability"] * bool(some)}
    for batch in _batches(rows):
        state = process(stack(rows.columns, process.free, batch))
        for name in table.keys() & state.values.keys():
            table[name][batch] = state.values[name]
        for name, ends in intervals(experience.calibration, process, state, outcomes).items():
            table[f"{name}.low"][batch], table[f"{name}.high"][batch] = ends
        for name, column in model_terms(experience, state, outcomes).items():
            table.setdefault(name, np.full(len(rows.ids), np.nan))[batch] = column
        if some:
            edges = np.column_stack([ranges[edge.name][edge.side == "max"][batch] for edge in judge.edges])
            table["pass_probability"][batch] = judge.odds(state, judge.margins(state, edges)).joint
    return table


def _batches(rows: Rows) -> Iterator[Ints]:
    readable = np.setdiff1d(np.arange(len(rows.ids)), list(rows.problems)).astype(np.int64)
    return (readable[start : start + BATCH] for start in range(0, len(readable), BATCH))


def _process_and_ranges(experience: Experience, rows: Rows) -> tuple[Process, Ranges]:
    """What these rows can predict, and each row's limits on that. An exact sum is no range."""
    process = experience.process({}, root_names(experience.scenario, rows.columns))
    ranges = row_limits(experience.scenario, experience.history.categories, rows.columns)
    return process, {
        name: (low, high)
        for name, (low, high) in ranges.items()
        if name in process.known and np.isfinite([low, high]).any() and (low < high).any()
    }


def predict(experience: Experience, rows: Rows, earlier_notes: tuple[str, ...]) -> Predictions:
    process, ranges = _process_and_ranges(experience, rows)
    table = _columns(experience, rows, process, ranges)
    notes = [
        *earlier_notes,
        *rows.notes,
        *([f"{len(rows.problems)} rows can't be predicted: see `reason`."] if rows.problems else []),
    ]
    reasons = [rows.problems.get(index, "") for index in range(len(rows.ids))]
    traces, untraced = _traces(experience, rows, process, ranges, table)
    for trace in traces:
        reasons[trace.row] = f"{reasons[trace.row]} {_in_words(experience, trace)}".strip()
    for row in untraced:
        reasons[row] = "Predicted outside its limits."
    if len(untraced):
        notes.append(f"Only the first {MOST_TRACED} rows outside their limits are traced to their setpoints.")
    frame = pd.DataFrame(
        {"id": pd.Series(rows.ids, dtype="str"), **table, "reason": pd.Series(reasons, dtype="str")}
    )
    return Predictions(experience.scenario, frame, traces, tuple(notes))


def _traces(
    experience: Experience, rows: Rows, process: Process, ranges: Ranges, table: dict[str, Floats]
) -> tuple[list[Trace], Ints]:
    """Traces against usual practice for each row's context, and the broken rows that were left untraced."""
    roots = process.free
    ranges = {name: ends for name, ends in ranges.items() if name in process.sources}
    outside = np.zeros(len(rows.ids), dtype=bool)
    for name, (low, high) in ranges.items():
        outside |= (table[name] < low) | (table[name] > high)
    traced, untraced = np.split(np.flatnonzero(outside), [MOST_TRACED])
    if not len(traced):
        return [], untraced
    usual = np.array([_usual(experience, rows.columns, row) for row in traced])
    given = {name: rows.columns[name][traced] for name in roots}
    reference = {
        name: np.where(np.isnan(values), given[name], values)
        for name, values in zip(experience.setpoints, usual.T, strict=True)
        if name in given
    }
    limited = process.only(ranges)

    def evaluate(columns: Columns) -> Columns:
        state = limited(np.column_stack([columns[name] for name in roots]))
        return {name: state.column(name) for name in ranges}

    limits = {name: (low[traced], high[traced]) for name, (low, high) in ranges.items()}
    traces = trace_breaches(evaluate, given, limits, reference)
    return [replace(trace, row=int(traced[trace.row])) for trace in traces], untraced


def _usual(experience: Experience, columns: Columns, row: int) -> Floats:
    context = {
        name: float(columns[name][row]) if name in columns else np.nan for name in experience.scenario.context
    }
    like = experience.likeness.nearest(context, experience.complete, experience.scenario.region.rows)
    return (
        usual_practice(experience, context, like)[0]
        if len(like)
        else np.full(len(experience.setpoints), np.nan)
    )


def _in_words(experience: Experience, trace: Trace) -> str:
    unit, over = experience.scenario.unit(trace.name), trace.predicted > trace.limit
    side = "above" if over else "below"
    text = f"{trace.name} is {number(trace.predicted, unit)}, {side} {number(trace.limit)}"
    causes = [
        f"{cause.setpoint} at {number(experience.shown(cause.setpoint, cause.value))} instead of the usual "
        f"{number(experience.shown(cause.setpoint, cause.reference))} ({'+' * over}{number(cause.effect)})"
        for cause in trace.causes[:CAUSES_NAMED]
        if cause.effect and (cause.effect > 0) == over
    ]
    text += f", through {listed(causes)}" if causes else ""
    return text + (
        "; usual practice would miss it too." if (trace.at_reference > trace.limit) == over else "."
    )
