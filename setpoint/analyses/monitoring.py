"""Newly measured rows held against the stored models: do they still hold?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from setpoint.analyses.predictions import predicted_columns
from setpoint.arrays import Floats, stack_rows
from setpoint.data import Rows
from setpoint.data.design import centre_and_scale
from setpoint.errors import SetpointError
from setpoint.recommend.fitted_plant import FittedPlant
from setpoint.scenarios import Scenario
from setpoint.surrogates import scores
from setpoint.uncertainty.intervals import COVER, inside
from setpoint.wording import listed, number

# A fault must be both beyond chance, in standard errors, and large enough to matter.
BEYOND_CHANCE = 3.0
LARGER_ERROR, BIAS, LOW_COVER, SHIFT, OUTSIDE = 1.25, 0.3, 0.82, 0.5, 0.1
FEW_ROWS = 30


@dataclass(frozen=True)
class Tracking:
    """`table` is `metrics.csv`; `errors` has a row for each measurement, and `drift` one for each input."""

    scenario: Scenario
    table: pd.DataFrame
    errors: pd.DataFrame
    drift: pd.DataFrame
    retrain: bool
    findings: tuple[str, ...]
    notes: tuple[str, ...]


def track(plant: FittedPlant, rows: Rows) -> Tracking:
    scenario, predicted = plant.scenario, predicted_columns(plant, rows)
    frames, metrics, findings = [], [], []
    for name in (name for name in scenario.outcomes if name in rows.columns and name in predicted):
        columns = {"measured": rows.columns[name], "predicted": predicted[name]}
        columns |= {end: predicted[f"{name}.{end}"] for end in ("low", "high")}
        # A prediction of 0.001 for a result of <0.002 is not an error.
        detected = plant.surrogates[name].measurement.detected
        columns = {key: values.clip(*detected) for key, values in columns.items()}
        columns["inside"] = inside(columns["measured"], None, columns["low"], columns["high"])
        frame = pd.DataFrame({"id": rows.ids, "time": rows.time, "outcome": name, **columns})
        if len(frame := frame.dropna(subset=list(columns))):
            scored, faults = _judged(plant, name, frame)
            frames.append(frame)
            metrics.append(scored | {"retrain": bool(faults)})
            findings += faults
    if not frames:
        wanted = listed(list(scenario.outcomes)) or "an outcome, and the scenario has none"
        raise SetpointError(f"No row to track has both readable inputs and a measurement of {wanted}.")
    drift = _drift(plant, rows)
    beyond = drift["column"][drift["beyond_history"]].tolist()
    retrain = bool(findings or beyond)
    findings += [f"Many new rows lie outside history's range of {listed(beyond)}."] if beyond else []
    if shifted := drift["column"][drift["drifted"] & ~drift["beyond_history"]].tolist():
        findings.append(f"These inputs have shifted, but within history's range: {listed(shifted)}.")
    verdict = "Retrain: add these rows to history and train again." if retrain else "No need to retrain."
    if not retrain and max(map(len, frames)) < FEW_ROWS:
        verdict = "No sign of a need to retrain, but so few rows would show only a gross fault."
    errors = pd.concat(frames, ignore_index=True)
    notes = (*rows.notes, *_seen_before(plant, rows), *rows.problems.values())
    return Tracking(scenario, pd.DataFrame(metrics), errors, drift, retrain, (verdict, *findings), notes)


def _judged(plant: FittedPlant, name: str, frame: pd.DataFrame) -> tuple[dict[str, object], list[str]]:
    surrogate, unit, count = plant.surrogates[name], plant.scenario.unit(name), len(frame)
    measured, predicted = frame["measured"].to_numpy(), frame["predicted"].to_numpy()
    scored = scores(measured, predicted, plant.scenario.outcomes[name].tolerance)
    past = surrogate.held_out.measured - surrogate.held_out.mean
    squares = past[np.isfinite(past)] ** 2
    expected, rmse, bias = float(np.sqrt(squares.mean())), scored["rmse"], scored["mbe"]
    cover = float(frame["inside"].mean())
    by_chance = BEYOND_CHANCE * np.sqrt(1 / count + 1 / len(squares))
    faults = []
    if rmse > LARGER_ERROR * expected and rmse**2 - expected**2 > by_chance * squares.std():
        faults.append(f"{name}: the error is {number(rmse, unit)}, against {number(expected)} in training.")
    if abs(bias) > max(BIAS, by_chance) * expected:
        side = "above" if bias > 0 else "below"
        faults.append(
            f"{name}: measurements lie {number(abs(bias), unit)} {side} the predictions on average."
        )
    if cover < min(LOW_COVER, COVER - by_chance * np.sqrt(COVER * (1 - COVER))):
        faults.append(f"{name}: the 90% intervals hold only {cover:.0%} of the measurements.")
    return {
        "outcome": name,
        "model": surrogate.model,
        **scored,
        "expected_rmse": expected,
        "cover": cover,
    }, faults


def _drift(plant: FittedPlant, rows: Rows) -> pd.DataFrame:
    """`shift` is in history's standard deviations; for a category, the share of rows that changed class."""
    history, found = plant.history, []
    for name in plant.scenario.graph.roots(history.columns.keys() & rows.columns.keys()):
        old, new = (_present(columns[name]) for columns in (history.columns, rows.columns))
        if not len(old) or not len(new):
            continue
        if name in history.categories:
            size = len(history.categories[name])
            before, after = (np.bincount(v.astype(np.int64), minlength=size) / len(v) for v in (old, new))
            shift, outside = float(np.abs(after - before).sum() / 2), float(after[before == 0].sum())
            moved = shift > max(SHIFT / 2, np.sqrt(size / len(new)))
        else:
            centre, scale = centre_and_scale(old)
            shift, outside = (
                float(new.mean() - centre) / scale,
                float(np.mean((new < old.min()) | (new > old.max()))),
            )
            moved = abs(shift) > max(SHIFT, BEYOND_CHANCE / np.sqrt(len(new)))
        beyond = outside > OUTSIDE + 2 / len(old) and outside * len(new) >= BEYOND_CHANCE
        found.append((name, shift, outside, bool(moved or beyond), bool(beyond)))
    frame = pd.DataFrame(found, columns=["column", "shift", "outside_share", "drifted", "beyond_history"])
    return frame.astype({"drifted": bool, "beyond_history": bool})


def _present(column: Floats) -> Floats:
    return column[np.isfinite(column)]


def _seen_before(plant: FittedPlant, rows: Rows) -> list[str]:
    history = plant.history
    shared = history.columns.keys() & rows.columns.keys()
    names = plant.scenario.graph.roots(shared) + [name for name in plant.surrogates if name in shared]
    old = {row.tobytes() for row in history.matrix(names, np.arange(history.rows))}
    count = sum(row.tobytes() in old for row in stack_rows(rows.columns, names, np.arange(len(rows.ids))))
    return [
        f"{count} of these rows are in history too. The models learned from them, which flatters the scores."
    ] * (count > 0)
