"""Which results are the latest, how the models did on them, and what to do about it."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from setpoint.analyses.monitoring.changes import change_points, standardised
from setpoint.analyses.monitoring.errors import errors_of, places_in
from setpoint.analyses.monitoring.faults import model_faults, record_faults
from setpoint.analyses.monitoring.inputs import input_drift
from setpoint.analyses.monitoring.proof import Proof, prove
from setpoint.arrays import Bools, Ints
from setpoint.data import History, Rows
from setpoint.data.history.clock import in_time_order
from setpoint.errors import SetpointError
from setpoint.recommend.fitted_plant import FittedPlant
from setpoint.scenarios import Scenario
from setpoint.surrogates import scores
from setpoint.surrogates.scoring import pass_fail_scores
from setpoint.wording import counted, first_few, listed, number

LATEST, FEW_ROWS = 100, 30
UNPREDICTED = 0.1  # The share of new rows that may lack a prediction before that needs a person.
OVERCLAIMED = "The advice passes less often than it claims. Look for the cause before relying on it."


@dataclass(frozen=True)
class Tracking:
    """`table` is `metrics.csv`. `findings` start with the verdict, and then give what led to it.

    `timeline` has a row for each result, history's included, in time order. `changes` has one for each
    change point, and `drift` one for each input.
    """

    scenario: Scenario
    table: pd.DataFrame
    timeline: pd.DataFrame
    changes: pd.DataFrame
    drift: pd.DataFrame
    pass_fail: dict[str, tuple[str, str]]
    attention: bool  # Whether something needs a person.
    retrain: bool  # Whether the models should learn from rows that they have not seen.
    findings: tuple[str, ...]
    notes: tuple[str, ...]
    advice: Proof | None = None  # What came of the answers under `data.advice`.
    source: str = ""  # Where the rows came from. Blank for history's own.

    @property
    def errors(self) -> pd.DataFrame:
        """The results that were judged."""
        return self.timeline[self.timeline["judged"]].reset_index(drop=True)


def track(plant: FittedPlant, history: History, given: Rows | None = None) -> Tracking:
    """Judges the `given` rows, or else `history`'s latest. The plant may be that of an earlier history."""
    scenario, known = plant.scenario, plant.history
    history = _in_order(history)
    rows, problems = _as_table(known, given) if given else _on_terms_of(plant, history)
    roots = scenario.graph.roots(known.columns.keys() & rows.columns.keys())
    latest = max(min(LATEST, history.rows // 4), 1)
    readable = ~np.isin(np.arange(rows.rows), list(problems))
    ordinary = ~_trials(rows)
    frames = {
        name: _timeline(plant, name, rows, np.flatnonzero(readable), roots, whole=given is not None)
        for name in scenario.outcomes
        if name in rows.columns
    }
    frames = {name: frame for name, frame in frames.items() if frame["judged"].any()}
    if not frames:
        wanted = listed(list(scenario.outcomes)) or "an outcome, and the scenario has none"
        raise SetpointError(f"No row to track has both readable inputs and a measurement of {wanted}.")

    metrics, faults = [], []
    for name, frame in frames.items():
        judged, usual = frame[frame["judged"]], frame[~frame["judged"] & ~frame["new"]]
        usual = usual if len(usual) >= FEW_ROWS else frame[~frame["new"]]
        found = model_faults(plant, name, judged, usual)
        flags = {"retrain": bool(found and judged["new"].any()), "attention": bool(found)}
        metrics.append(_scored(plant, name, judged, usual) | flags)
        faults += found
    table = pd.DataFrame(metrics)

    new = places_in(known, rows, roots) < 0
    looked_at = np.flatnonzero(
        ordinary & (new | (np.cumsum(ordinary[::-1])[::-1] <= (rows.rows if given else latest)))
    )
    earlier = np.setdiff1d(np.arange(known.rows), places_in(known, rows, roots)[looked_at])
    drift = input_drift(scenario, known.take(earlier), rows.take(looked_at))
    # Rows that the models have learned from are no longer beyond them.
    unseen = input_drift(scenario, known, rows.take(np.flatnonzero(new & ordinary)))
    beyond = unseen["column"][unseen["beyond_history"]].tolist()
    drift["beyond_history"] = drift["column"].isin(beyond)
    drift["drifted"] |= drift["beyond_history"]
    gaps = [f"Many new rows lie outside history's range of {listed(beyond)}."] if beyond else []
    if len(problems) > UNPREDICTED * len(looked_at):
        gaps.append(f"{counted(len(problems), 'row')} can't be predicted. {next(iter(problems.values()))}")
    records = {} if given else record_faults(history, list(scenario.outcomes), latest)
    table["attention"] |= table["outcome"].isin(list(records))

    retrain = bool(table["retrain"].any() or gaps)
    in_history = given is None or (known.digest != history.digest and _holds(plant, history, rows, roots))
    verdict = _verdict(scenario, retrain, in_history, bool(faults), bool(records), table["rows"].max())
    proof = None if given else prove(plant, history, rows)
    missed, came_of = (proof.faults, proof.findings) if proof else ((), ())
    if missed:
        verdict = f"{OVERCLAIMED} {verdict}" if faults or gaps or records else OVERCLAIMED
    changes = pd.DataFrame(
        [change for frame in frames.values() for change in _changes(frame)],
        columns=["outcome", "id", "time", "step", "judged"],
    )
    told = [_told(plant, change) for change in changes[changes["judged"].astype(bool)].to_dict("records")]
    if shifted := drift["column"][drift["drifted"] & ~drift["beyond_history"]].tolist():
        told.append(f"These inputs have shifted, but within history's range: {listed(shifted)}.")
    unmeasured = [f"{name}: {fault}" for name, fault in records.items()]
    return Tracking(
        scenario,
        table,
        pd.concat(frames.values(), ignore_index=True),
        changes,
        drift,
        known.pass_fail,
        bool(missed or faults or gaps or records),
        retrain,
        (verdict, *missed, *faults, *gaps, *unmeasured, *told, *came_of),
        tuple(dict.fromkeys([*(given or history).notes, *_sources(frames), *problems.values()])),
        proof,
        given.source if given else "",
    )


def _in_order(history: History) -> History:
    return history if history.time is None else history.take(in_time_order(history.time)[0])


def _trials(rows: History) -> Bools:
    """They go beyond what the models know on purpose, so their errors are no fault of the models."""
    tried = [
        each.row for each in rows.advice if each.role == "trial" and each.followed and each.row is not None
    ]
    return np.isin(np.arange(rows.rows), tried)


def _as_table(known: History, rows: Rows) -> tuple[History, dict[int, str]]:
    groups = np.arange(len(rows.ids))
    table = History(rows.columns, known.categories, rows.ids, groups, rows.time, censoring=rows.censoring)
    return table, rows.problems


def _on_terms_of(plant: FittedPlant, history: History) -> tuple[History, dict[int, str]]:
    """History with the models' own codes for its categories, and the rows that have no such code."""
    columns = dict(history.columns)
    problems: dict[int, str] = {}
    needed = plant.scenario.graph.behind(plant.surrogates)
    for name in history.categories.keys() & columns.keys():
        known, labels = plant.history.categories[name], history.categories[name]
        codes = np.array([known.index(each) if each in known else np.nan for each in labels] + [np.nan])
        columns[name] = codes[np.nan_to_num(history.columns[name], nan=-1).astype(np.int64)]
        lost = np.flatnonzero(np.isnan(columns[name]) & ~np.isnan(history.columns[name]) & (name in needed))
        unknown = first_few(each for each in labels if each not in known)
        problems |= dict.fromkeys(lost.tolist(), f"The stored models know no {name} {unknown}.")
    return replace(history, columns=columns, categories=plant.history.categories), problems


def _holds(plant: FittedPlant, history: History, rows: History, roots: list[str]) -> bool:
    return bool((places_in(_on_terms_of(plant, history)[0], rows, roots) >= 0).all())


def _timeline(
    plant: FittedPlant, name: str, rows: History, readable: Ints, roots: list[str], *, whole: bool
) -> pd.DataFrame:
    """One outcome's results in order. All of `rows` are judged if `whole`, or else the new and latest."""
    rows = rows.take(readable[np.isfinite(rows.columns[name][readable])])
    known, places = plant.history, places_in(plant.history, rows, [*roots, name])
    frame = errors_of(plant, name).assign(new=False, judged=whole & np.isin(np.arange(known.rows), places))
    frame = frame[~np.isin(np.arange(known.rows), places[trials := _trials(rows)])]
    if (unseen := (places < 0) & ~trials).any():
        new = errors_of(plant, name, rows.take(np.flatnonzero(unseen))).assign(new=True, judged=True)
        if known.time is not None and rows.time is None:
            new["time"] = frame["time"].max()
        frame = pd.concat([frame, new], ignore_index=True)
    if known.time is not None:
        frame = frame.sort_values("time", kind="stable", na_position="first")
    frame = frame.dropna(subset=["measured", "predicted", "score"]).reset_index(drop=True)
    if not whole:
        frame["judged"] |= frame.index >= len(frame) - min(LATEST, len(frame) // 4)
    moved = standardised(frame["moved"].to_numpy(), frame["score"][~frame["new"]].to_numpy())
    return frame.assign(change=frame.index.isin(change_points(moved)))


def _changes(frame: pd.DataFrame) -> list[tuple[object, ...]]:
    """`step` is how far the results moved against the model, in their own units."""
    errors = frame["measured"] - frame["predicted"] + frame["followed"]
    starts = [0, *np.flatnonzero(frame["change"]), len(frame)]
    steps = np.diff([errors.iloc[start:stop].mean() for start, stop in pairwise(starts)])
    return [
        (row["outcome"], row["id"], row["time"], step, row["judged"])
        for row, step in zip(frame[frame["change"]].to_dict("records"), steps, strict=True)
    ]


def _told(plant: FittedPlant, change: dict[Any, Any]) -> str:
    name, step, time = change["outcome"], change["step"], change["time"]
    words = plant.history.pass_fail.get(name)
    what = f"the share of {words[1]}" if words else "results"
    size = f"{100 * abs(step):.0f} points" if words else number(abs(step), plant.scenario.unit(name))
    when = f" ({time:%Y-%m-%d %H:%M})" if isinstance(time, pd.Timestamp) else ""
    moved = "rose" if step > 0 else "fell"
    return f"{name}: at like settings, {what} {moved} by {size} from {change['id']}{when} on."


def _scored(plant: FittedPlant, name: str, judged: pd.DataFrame, usual: pd.DataFrame) -> dict[str, object]:
    measured, predicted = judged["measured"].to_numpy(), judged["predicted"].to_numpy()
    return {
        "outcome": name,
        "model": plant.surrogates[name].model,
        **scores(measured, predicted, plant.scenario.outcomes[name].tolerance),
        **(pass_fail_scores(measured, predicted) if name in plant.history.pass_fail else {}),
        "expected_rmse": scores(usual["measured"].to_numpy(), usual["predicted"].to_numpy())["rmse"],
        "cover": judged["inside"].mean(),
    }


def _verdict(
    scenario: Scenario, retrain: bool, in_history: bool, faults: bool, records: bool, rows: int
) -> str:
    timed = scenario.data.time is not None
    if retrain:
        steps = "run `setpoint train`" if in_history else "add these rows to history and train again"
        return f"Retrain: {steps}." + " To follow a lasting change, set data.time." * (faults and not timed)
    if faults and timed:
        return (
            "The models have not kept up with the plant. Look for the cause before relying on their advice."
        )
    if faults:
        return "The models miss rows that they learned from. Set data.time, so that they follow the plant."
    if records:
        return "The latest rows are not being measured as before."
    if rows < FEW_ROWS:
        return "No sign of a need to retrain, but so few rows would show only a gross fault."
    return "Nothing needs a person: the models are following the plant." if timed else "No need to retrain."


def _sources(frames: dict[str, pd.DataFrame]) -> list[str]:
    judged = max((frame[frame["judged"]] for frame in frames.values()), key=len)
    held = int((~judged["new"]).sum())
    return [
        f"{held:,} of these rows are in the models' history. Each is judged by a prediction made without it."
    ] * (held > 0)
