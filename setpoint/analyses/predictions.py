"""Predictions for given rows, with intervals and each row's standing against its limits."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from setpoint.arrays import Columns, Floats, Ints, stack_rows
from setpoint.data import Rows
from setpoint.data.history.clock import CLOCK, as_numbers
from setpoint.data.limits.resolution import OrderLimit
from setpoint.recommend.explain.attribution import Attribution, attribute_breaches
from setpoint.recommend.fitted_plant import FittedPlant
from setpoint.region.practice import Practice
from setpoint.scenarios import Scenario
from setpoint.surrogates.plant_model import PlantModel, model_terms
from setpoint.uncertainty.chance_constraints import ChanceConstraints, as_range
from setpoint.uncertainty.intervals import intervals
from setpoint.wording import listed, number

Ranges = dict[str, tuple[Floats, Floats]]

BATCH = 4096
MOST_TRACED = 50
CAUSES_NAMED = 3


@dataclass(frozen=True)
class Predictions:
    """`table` is `predictions.csv`. `traces` say which setpoints put rows outside their limits."""

    scenario: Scenario
    table: pd.DataFrame
    traces: list[Attribution]
    notes: tuple[str, ...]


def predicted_columns(plant: FittedPlant, rows: Rows) -> dict[str, Floats]:
    """Each outcome with its interval, each formula, for rows that were run; NaN for a bad row."""
    rows = _with_clock(rows)
    return _columns(plant, rows, _model_and_ranges(plant, rows)[0], {})


def _with_clock(rows: Rows) -> Rows:
    return rows if rows.time is None else replace(rows, columns=rows.columns | {CLOCK: as_numbers(rows.time)})


def _columns(plant: FittedPlant, rows: Rows, model: PlantModel, ranges: Ranges) -> dict[str, Floats]:
    scenario = plant.scenario
    outcomes = [name for name in scenario.outcomes if name in model.known]
    names = [f"{name}{end}" for name in outcomes for end in ("", ".low", ".high")]
    names += [name for name in scenario.expressions if name in model.known]
    # Only which sides exist is fixed here: each row brings its own values.
    some = {
        name: OrderLimit(
            min=0.0 if np.isfinite(low).any() else None, max=0.0 if np.isfinite(high).any() else None
        )
        for name, (low, high) in ranges.items()
    }
    caution = plant.caution(model)
    chance = ChanceConstraints(model, plant.calibration, some, caution)
    table = {name: np.full(len(rows.ids), np.nan) for name in names + ["pass_probability"] * bool(some)}
    for batch in _batches(rows):
        state = model(stack_rows(rows.columns, model.free, batch))
        for name in table.keys() & state.values.keys():
            table[name][batch] = state.values[name]
        limited = {
            name: np.isfinite(low[batch]) | np.isfinite(high[batch]) for name, (low, high) in ranges.items()
        }
        for name, ends in intervals(
            plant.calibration, model, state, outcomes, caution if some else None, limited
        ).items():
            table[f"{name}.low"][batch], table[f"{name}.high"][batch] = ends
        for name, column in model_terms(plant.surrogates.values(), state).items():
            table.setdefault(name, np.full(len(rows.ids), np.nan))[batch] = column
        if some:
            sides = np.column_stack([ranges[side.name][side.end == "max"][batch] for side in chance.sides])
            table["pass_probability"][batch] = chance.probabilities(state, sides).joint
    return table


def _batches(rows: Rows) -> Iterator[Ints]:
    readable = np.setdiff1d(np.arange(len(rows.ids)), list(rows.problems)).astype(np.int64)
    return (readable[start : start + BATCH] for start in range(0, len(readable), BATCH))


def _model_and_ranges(plant: FittedPlant, rows: Rows) -> tuple[PlantModel, Ranges]:
    """What these rows can predict, and each row's limits on that."""
    model = plant.model({}, plant.scenario.graph.roots(rows.columns) + [CLOCK] * (CLOCK in rows.columns))
    ranges = {}
    for name, ends in rows.limits.limits.items():
        low, high = as_range(ends.equals)
        ranges[name] = (
            np.fmin(ends.low, np.where(ends.low == ends.equals, low, np.nan)),
            np.fmax(ends.high, np.where(ends.high == ends.equals, high, np.nan)),
        )
    return model, {
        name: (low, high)
        for name, (low, high) in ranges.items()
        if name in model.known and np.isfinite([low, high]).any()
    }


def predict(plant: FittedPlant, rows: Rows, earlier_notes: tuple[str, ...]) -> Predictions:
    rows = _with_clock(rows)
    model, ranges = _model_and_ranges(plant, rows)
    table = _columns(plant, rows, model, ranges)
    notes = [
        *earlier_notes,
        *rows.notes,
        *([f"{len(rows.problems)} rows can't be predicted: see `reason`."] if rows.problems else []),
    ]
    if unrated := _unknown_inputs(plant, rows, model, ranges) | rows.limits.undecided:
        table.setdefault("pass_probability", np.full(len(rows.ids), np.nan))[list(unrated)] = np.nan
    reasons = [rows.problems.get(index) or unrated.get(index, "") for index in range(len(rows.ids))]
    for spot in plant.blind_spots:
        if spot.column in rows.columns and any(
            spot.outcome in model.sources.get(name, ()) for name in ranges
        ):
            for row in np.flatnonzero(
                (rows.columns[spot.column] > spot.low) & (rows.columns[spot.column] < spot.high)
            ):
                reasons[row] = reasons[row] or spot.reason
    for cliff in plant.cliffs:
        for row in np.flatnonzero(cliff.chance(rows.columns, len(reasons)) > 0.5):
            reasons[row] = reasons[row] or cliff.reason
    traces, untraced = _traces(plant, rows, model, ranges, table)
    for trace in traces:
        reasons[trace.row] = f"{reasons[trace.row]} {_in_words(plant, trace)}".strip()
    for row in untraced:
        reasons[row] = f"{reasons[row]} Predicted outside its limits.".strip()
    if len(untraced):
        notes.append(f"Only the first {MOST_TRACED} rows outside their limits are traced to their setpoints.")
    frame = pd.DataFrame(
        {"id": pd.Series(rows.ids, dtype="str"), **table, "reason": pd.Series(reasons, dtype="str")}
    )
    return Predictions(plant.scenario, frame, traces, tuple(notes))


def _unknown_inputs(plant: FittedPlant, rows: Rows, model: PlantModel, ranges: Ranges) -> dict[int, str]:
    """The errors that the chance rests on say nothing of a blank that history never had."""
    blanks: dict[int, list[str]] = {}
    behind = {name: plant.scenario.graph.behind([name]) for name in ranges}
    for name in model.free:
        if name not in plant.history.gappy:
            limited = [np.isfinite(ends).any(axis=0) for each, ends in ranges.items() if name in behind[each]]
            for row in np.flatnonzero(np.isnan(rows.columns[name]) & np.any(limited, axis=0)).tolist():
                blanks.setdefault(row, []).append(name)
    return {row: f"No pass probability without {listed(names)}." for row, names in blanks.items()}


def _traces(
    plant: FittedPlant, rows: Rows, model: PlantModel, ranges: Ranges, table: dict[str, Floats]
) -> tuple[list[Attribution], Ints]:
    """Traces against usual practice for each row's context, and the broken rows that were left untraced."""
    roots = model.free
    ranges = {
        name: ends
        for name, ends in ranges.items()
        if name in model.sources and name not in plant.history.pass_fail
    }
    outside = np.zeros(len(rows.ids), dtype=bool)
    for name, (low, high) in ranges.items():
        outside |= (table[name] < low) | (table[name] > high)
    traced, untraced = np.split(np.flatnonzero(outside), [MOST_TRACED])
    if not len(traced):
        return [], untraced
    usual = np.array([usual_point(plant.practice, rows.columns, row) for row in traced])
    given = {name: rows.columns[name][traced] for name in roots}
    reference = {
        name: np.where(np.isnan(values), given[name], values)
        for name, values in zip(plant.settings.names, usual.T, strict=True)
        if name in given
    }
    limited = model.only(ranges)

    def evaluate(columns: Columns) -> Columns:
        state = limited(np.column_stack([columns[name] for name in roots]))
        return {name: state.column(name) for name in ranges}

    limits = {name: (low[traced], high[traced]) for name, (low, high) in ranges.items()}
    traces = attribute_breaches(evaluate, given, limits, reference)
    return [replace(trace, row=int(traced[trace.row])) for trace in traces], untraced


def usual_point(practice: Practice, columns: Columns, row: int) -> Floats:
    context = {
        name: float(columns[name][row]) if name in columns else np.nan for name in practice.scenario.context
    }
    like = practice.like(context)
    return practice.usual(context, like).point if len(like) else practice.settings.point({})


def _in_words(plant: FittedPlant, trace: Attribution) -> str:
    unit, over = plant.scenario.unit(trace.name), trace.predicted > trace.limit
    side = "above" if over else "below"
    text = f"{trace.name} is {number(trace.predicted, unit)}, {side} {number(trace.limit)}"
    causes = [
        f"{cause.setpoint} at {number(plant.history.shown(cause.setpoint, cause.value))} "
        f"instead of the usual {number(plant.history.shown(cause.setpoint, cause.reference))} "
        f"({'+' * over}{number(cause.effect)})"
        for cause in trace.causes[:CAUSES_NAMED]
        if cause.effect and (cause.effect > 0) == over
    ]
    text += f", through {listed(causes)}" if causes else ""
    return text + (
        "; usual practice would miss it too." if (trace.at_reference > trace.limit) == over else "."
    )
