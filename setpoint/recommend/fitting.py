"""From a scenario and its history to a fitted plant, through the store where it can be."""

import hashlib
import json
import math
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from setpoint.arrays import Bools
from setpoint.data import History
from setpoint.data.additive_fit import OperatorModel
from setpoint.data.design import DesignMatrix
from setpoint.data.history.clock import CLOCK, check_latest, in_time_order
from setpoint.optim.space.polytope import compile_search
from setpoint.recommend.fitted_plant import FittedPlant
from setpoint.region.experiments.falls import Cliff, find_cliffs, without_falls
from setpoint.region.practice import Practice, PracticeFit
from setpoint.scenarios import Scenario
from setpoint.surrogates import Store, Surrogate, fit_surrogates, stored_surrogates
from setpoint.surrogates.remembered import Remembered
from setpoint.uncertainty.cliffs import with_steepness
from setpoint.uncertainty.drift.checkpoint import GROWTH, checkpoint
from setpoint.uncertainty.drift.edges import with_edges_followed
from setpoint.uncertainty.drift.following import follow
from setpoint.uncertainty.drift.streaks import widened_for_streaks
from setpoint.uncertainty.error_model import Calibration
from setpoint.workers import Workers

# Raise this when the same history would give another calibration or practice: stored ones are then refitted.
METHOD = 14


def fit_plant(
    scenario: Scenario, history: History, store: Store | None, workers: Workers, models: Mapping[str, object]
) -> FittedPlant:
    """Trains whatever the store lacks."""
    cliffs = find_cliffs(scenario, history)
    learned = _learned_rows(scenario, without_falls(history, cliffs))
    workers = replace(workers, meanwhile=compile_search)
    surrogates = fit_surrogates(scenario, learned, store=store, workers=workers, custom=models)
    return _assembled(scenario, history, cliffs, learned, surrogates, None if models else store)


def stored_plant(scenario: Scenario, history: History, store: Store) -> FittedPlant | None:
    """The same plant, if the store has all its models."""
    cliffs = find_cliffs(scenario, history)
    learned = _learned_rows(scenario, without_falls(history, cliffs))
    surrogates = stored_surrogates(scenario, learned, store)
    return None if surrogates is None else _assembled(scenario, history, cliffs, learned, surrogates, store)


def _learned_rows(scenario: Scenario, history: History) -> History:
    """With `data.time`, the rows up to the checkpoint. Each gets its place among them, from 0 to 1."""
    if history.time is None:
        return history
    check_latest(scenario, history)
    order, times = in_time_order(history.time)
    if times[0] == times[-1]:  # One time for all the rows doesn't say which are the latest.
        return replace(history, time=None)
    count = max(checkpoint(scenario, history.take(order)), _through_experiments(history.experiments[order]))
    learned, places = history.take(order[:count]), np.searchsorted(times, times[:count])
    return replace(
        learned, columns=learned.columns | {CLOCK: places / places[-1] if places[-1] else np.ones(count)}
    )


def _through_experiments(experiments: Bools) -> int:
    """Experiments are few and teach much, so the models are also refitted as their own count grows."""
    if not len(places := np.flatnonzero(experiments)):
        return 0
    return int(places[int(GROWTH ** int(math.log(len(places), GROWTH) + 1e-9) + 1e-9) - 1]) + 1


def _assembled(
    scenario: Scenario,
    history: History,
    cliffs: list[Cliff],
    learned: History,
    surrogates: dict[str, Surrogate],
    store: Store | None,
) -> FittedPlant:
    key = _key(scenario, learned, surrogates)
    stored = store.load_as(key, _restored) if store else None
    remembered = stored.remembered if stored else Remembered()

    def calibrated(surrogates: dict[str, Surrogate]) -> _Calibrated:
        if stored:
            return stored
        # SciPy is slow to import, and stored models skip it.
        from setpoint.uncertainty.fitting import calibrate

        made = _Calibrated(
            PracticeFit.of(scenario, learned), calibrate(scenario, learned, surrogates), remembered
        )
        if store:
            store.save(key, _content(made))
        return made

    with threadpool_limits(1):  # Sums on several threads differ in their last digits.
        early_rows, seen = np.arange(learned.rows), np.ones(history.rows, dtype=bool)
        if history.time is None or learned.time is None:
            surrogates = {
                n: with_steepness(scenario, history, s, early_rows, remembered) for n, s in surrogates.items()
            }
            fit, calibration, _ = calibrated(surrogates)
            surrogates = {
                name: widened_for_streaks(each, history.groups) for name, each in surrogates.items()
            }
        else:
            order, times = in_time_order(history.time)
            ground = without_falls(history, cliffs)
            followed = follow(
                scenario, ordered := ground.take(order), times, learned.rows, surrogates, remembered
            )
            followed = {
                n: with_steepness(scenario, ordered, s, early_rows, remembered) for n, s in followed.items()
            }
            early, surrogates = (
                {name: replace(each, held_out=each.held_out.take(rows)) for name, each in followed.items()}
                for rows in (early_rows, np.argsort(order))
            )
            fit, calibration, _ = calibrated(early)
            calibration = with_edges_followed(scenario, ground, order, surrogates, calibration)
            seen[order[learned.rows :]] = False
    if cliffs and scenario.region.kind == "box":  # The models know nothing of the ground beyond a cliff.
        region = scenario.region.model_copy(update={"kind": "similar"})
        scenario = scenario.model_copy(update={"region": region})
    practice = Practice(scenario, history, fit, seen)
    return FittedPlant(scenario, history, surrogates, practice, calibration, cliffs)


class _Calibrated(NamedTuple):
    """What the store keeps beside the models."""

    practice: PracticeFit
    calibration: Calibration
    remembered: Remembered


def _key(scenario: Scenario, history: History, surrogates: dict[str, Surrogate]) -> str:
    models = [(name, surrogate.key, repr(surrogate.measurement)) for name, surrogate in surrogates.items()]
    subject = [METHOD, history.digest, scenario.context, list(scenario.setpoints), models]
    return hashlib.sha256(json.dumps(subject).encode()).hexdigest()


def _content(calibrated: _Calibrated) -> dict[str, Any]:
    fit, calibration, remembered = calibrated
    return {
        "calibration": asdict(calibration),
        "practice": asdict(fit.operators),
        "context_influence": fit.influence,
        "usual_gap": fit.usual_gap,
        "remembered": remembered.values,
    }


def _restored(stored: dict[str, Any]) -> _Calibrated:
    def with_designs(part: dict[str, Any], *keys: str) -> dict[str, Any]:
        return part | {key: DesignMatrix(**part[key]) for key in keys}

    operators = OperatorModel(**with_designs(stored["practice"], "context", "setpoints"))
    calibration = Calibration(**with_designs(stored["calibration"], "design"))
    fit = PracticeFit(operators, stored["context_influence"], stored["usual_gap"])
    return _Calibrated(fit, calibration, Remembered(stored["remembered"]))
