"""From models of history's earlier rows to models of now, with a forward prediction of every row."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from setpoint.arrays import Columns, Floats, Ints
from setpoint.data import History
from setpoint.data.design import DesignMatrix, centre_and_scale, with_intercept
from setpoint.scenarios import Scenario
from setpoint.surrogates import Surrogate
from setpoint.surrogates.drift import LONGEST_GAP, Drift, input_terms
from setpoint.surrogates.folds import FOLDS
from setpoint.surrogates.remembered import Remembered
from setpoint.surrogates.scoring import scores
from setpoint.surrogates.surrogate import HeldOut, stack
from setpoint.surrogates.training import with_predictions
from setpoint.surrogates.training_spec import baseline_values
from setpoint.uncertainty.drift.kalman import Filtered, block_starts, follow_scale, run_filters
from setpoint.uncertainty.drift.sensors import likely_shifts

RECENT_ROWS = 3000  # Before these, only the level is followed.
SENSOR_ROWS = 300
MOST_SETPOINTS, MOST_GRADES = 10, 8
COMING_ROWS = 5  # An order with no time is taken to be made this many rows after history's latest.


def follow(
    scenario: Scenario,
    history: History,
    times: Floats,
    learned: int,
    surrogates: Mapping[str, Surrogate],
    remembered: Remembered,
) -> dict[str, Surrogate]:
    """`history` is in time order, and the surrogates know its first `learned` rows.

    Nothing here lets a later row change what was predicted of those, so their calibration can be stored.
    """
    now = times[-1] + COMING_ROWS * usual_gap(times[:learned])
    followed: dict[str, Surrogate] = {}
    for name in (name for name in scenario.graph.formulas if name in surrogates):
        upstream = {each: followed[each] for each in followed if each in scenario.graph.behind([name])}
        columns = with_predictions(scenario, history, {n: _filled(s) for n, s in upstream.items()})
        latent, spread = np.full((2, history.rows), np.nan)
        surrogate, later = surrogates[name], _rows(columns, slice(learned, None))
        latent[learned:], spread[learned:] = surrogate.predict(later)
        latent[learned:] += _baseline(scenario, surrogate, later)
        moved = np.zeros(learned)
        if upstream:  # Its errors out of fold rest on its parents as they were before they were followed.
            before = {n: _filled(surrogates[n], history.rows) for n in upstream}
            after, frozen = (
                _recalled(scenario, surrogate, _rows(each, slice(learned)), remembered)
                for each in (columns, with_predictions(scenario, history, before))
            )
            moved = np.nan_to_num(after - frozen)
        latent[:learned], spread[:learned] = surrogate.held_out.latent + moved, surrogate.held_out.spread
        results = _results(history, times, learned, surrogate, latent)
        drift, correction, inflation = _drift(
            scenario, history, times, now, learned, surrogate, columns, results
        )
        # A row with no result is corrected as the last with one, so that other outcomes can learn from it.
        nearest = np.searchsorted(results.rows, np.arange(history.rows), side="right").clip(1) - 1
        followed[name] = _with_forward_errors(
            scenario,
            history,
            replace(surrogate, drift=drift),
            latent,
            spread,
            correction[nearest],
            inflation[nearest],
        )
    return {name: followed[name] for name in surrogates}


def usual_gap(times: Floats) -> float:
    """The mean time between rows, shutdowns aside."""
    gaps = np.diff(times)
    return float(np.minimum(gaps, np.quantile(gaps[gaps > 0], 0.95)).mean()) if gaps.any() else np.inf


def noise_size(errors: Floats) -> float:
    """From the differences between neighbours, which hold little drift."""
    differences = np.diff(errors[np.isfinite(errors)])
    return float(np.sqrt(np.mean(differences**2) / 2)) if differences.any() else 1e-9


def _filled(surrogate: Surrogate, rows: int = 0) -> Floats:
    mean = surrogate.held_out.mean
    return np.pad(mean, (0, max(rows - len(mean), 0)), constant_values=np.nan)


def _rows(columns: Columns, rows: slice) -> dict[str, Floats]:
    return {name: column[rows] for name, column in columns.items()}


def _baseline(scenario: Scenario, surrogate: Surrogate, columns: Columns) -> Floats:
    rows, constants = len(columns[surrogate.outcome]), surrogate.constants
    values = {name: np.full(rows, value) for name, value in (constants.values if constants else {}).items()}
    return baseline_values(scenario, surrogate.outcome, {**columns, **values})


def _recalled(scenario: Scenario, surrogate: Surrogate, columns: Columns, remembered: Remembered) -> Floats:
    x = stack(columns, surrogate.inputs)
    mean = remembered(f"mean of {surrogate.outcome}", lambda x: surrogate.predictor.predict(x)[0], x)
    return mean + _baseline(scenario, surrogate, columns)


class _Results(NamedTuple):
    """The rows that have a result, in time order. Errors are in units of the noise's `size`."""

    rows: Ints
    known: int  # How many of them the model learned from.
    errors: Floats
    sides: Floats
    size: float
    gap: float  # The usual time between two.


def _results(history: History, times: Floats, learned: int, surrogate: Surrogate, latent: Floats) -> _Results:
    name, measurement = surrogate.outcome, surrogate.measurement
    rows = np.flatnonzero(np.isfinite(history.columns[name] - latent))
    values, sides = measurement.to_learn(
        history.columns[name], history.censoring.get(name), measurement.scatter > 0
    )
    errors, known = (values - latent)[rows], int(np.searchsorted(rows, learned))
    size = measurement.scatter or noise_size(errors[:known])
    # One lab result that is copied to several rows is one piece of evidence.
    same_group = np.diff(history.groups[rows], prepend=-1) == 0
    errors[same_group & (np.diff(history.columns[name][rows], prepend=np.nan) == 0)] = np.nan
    return _Results(rows, known, errors / size, sides[rows], size, usual_gap(times[rows[:known]]))


def _drift(
    scenario: Scenario,
    history: History,
    times: Floats,
    now: float,
    learned: int,
    surrogate: Surrogate,
    columns: dict[str, Floats],
    results: _Results,
) -> tuple[Drift, Floats, Floats]:
    """The state after the latest result, and each result's expected error and its factor on the variance."""
    (rows, known, errors, sides, size, gap), measurement = results, surrogate.measurement
    steps = (np.diff(times[rows], prepend=times[rows[0]]) / gap).clip(max=LONGEST_GAP)
    starts, split = block_starts(times[rows], history.groups[rows]), max(known - RECENT_ROWS, 0)
    starts[split] = True

    setpoints = tuple(n for n in surrogate.inputs if n in scenario.setpoints and n not in history.categories)
    # Pass or fail says too little to follow more than a level.
    setpoints = setpoints[:MOST_SETPOINTS] if surrogate.skilled and not measurement.pass_fail else ()
    centre, scale = np.reshape([centre_and_scale(columns[n][:learned]) for n in setpoints], (-1, 2)).T
    grades = () if measurement.pass_fail else _grades(history, surrogate.inputs, rows[split:known])
    inputs = history.matrix([*setpoints, *(column for column, _ in grades)], rows[split:])

    def filtered(part: slice, terms: Floats, count: int) -> Filtered:
        return run_filters(
            errors[part], sides[part], steps[part], starts[part], terms, not measurement.scatter, count
        )

    older = filtered(slice(split), np.empty((split, 0)), 0)
    recent = filtered(slice(split, None), input_terms(inputs, centre, scale, grades), len(grades))
    predicted, variance = (np.append(old, new) for old, new in zip(older[:2], recent[:2], strict=True))
    scales = follow_scale(
        (errors - predicted) ** 2 / variance * (np.nan if measurement.scatter else 1.0), starts
    )
    variance, last = variance * scales[:-1], slice(-SENSOR_ROWS, None)
    typical = float(np.median(variance[:known]))
    calm = min(typical, float(np.median(variance[last])))
    model = surrogate.bind({}).shifted(stack(columns, surrogate.inputs)[rows[last]], setpoints)
    spreads = _free_spreads(scenario, history, setpoints)
    shifts, weights = likely_shifts(
        model, spreads, errors[last], sides[last], predicted[last], variance[last], calm, size
    )
    drift = Drift(
        setpoints,
        grades,
        centre,
        scale,
        size,
        recent.mean,
        recent.covariance,
        recent.rates,
        recent.lasting_rates,
        recent.noise,
        shifts,
        weights,
        scales[-1],
        typical,
        calm,
        times[rows[-1]],
        gap,
        now if np.isfinite(now) else times[-1],
    )
    return drift, size * predicted, variance / typical


def _with_forward_errors(
    scenario: Scenario,
    history: History,
    surrogate: Surrogate,
    latent: Floats,
    spread: Floats,
    correction: Floats,
    inflation: Floats,
) -> Surrogate:
    name, measurement, folds = surrogate.outcome, surrogate.measurement, surrogate.held_out.fold
    measured = np.where(np.isfinite(latent), history.columns[name], np.nan)
    span = measurement.span(measured, history.censoring.get(name))
    mean = measurement.mean(latent + correction).clip(*measurement.detected)
    folds = np.append(folds, np.where(np.isfinite(measured), history.groups % FOLDS, -1)[len(folds) :])
    return replace(
        surrogate,
        held_out=HeldOut(measured, mean, spread, folds, latent + correction, span, correction, inflation),
        metrics=surrogate.metrics | scores(measured, mean, scenario.outcomes[name].tolerance),
    )


def _grades(history: History, inputs: tuple[str, ...], rows: Ints) -> tuple[tuple[str, float], ...]:
    """The commonest categories in these rows, of the inputs that have several."""
    counts: dict[tuple[str, float], int] = {}
    for name in (name for name in inputs if name in history.categories):
        codes = history.columns[name][rows]
        if len(found := Counter(codes[np.isfinite(codes)].tolist())) > 1:
            counts |= {(name, code): count for code, count in found.items()}
    return tuple(grade for grade, _ in Counter(counts).most_common(MOST_GRADES))


def _free_spreads(scenario: Scenario, history: History, setpoints: tuple[str, ...]) -> Floats:
    """Each setpoint's standard deviation about a plane in the context, in the latest rows."""
    recent = history.take(np.arange(history.rows)[-RECENT_ROWS:])
    context, settings = with_intercept(recent, scenario.context), DesignMatrix.of(recent, setpoints)
    values = settings.matrix(recent.columns, recent.rows)
    return np.asarray((values - context @ np.linalg.lstsq(context, values)[0]).std(axis=0) * settings.scale)
